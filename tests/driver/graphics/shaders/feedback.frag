#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 1) uniform sampler2D image;
void main() { result = 2 * texelFetch(image, pixel, 0) + 1; }
