#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 2, input_attachment_index = 0) uniform subpassInput first;
layout(binding = 3, input_attachment_index = 1) uniform subpassInput second;
void main() { result = subpassLoad(first) + subpassLoad(second).r; }
