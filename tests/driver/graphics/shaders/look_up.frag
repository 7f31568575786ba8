#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(location = 0) in vec4 color;
void main() { result = vec4(counts[int(color.x)], dFdx(color.y), 0, 0); }
