#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(location = 0) centroid in vec4 color;
void main() { result = constants.x == 0 ? color : interpolateAtCentroid(color); }
