#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(location = 0) centroid in vec4 color;
void main() {
  result = vec4(interpolateAtSample(color, int(constants.x)).xy,
                interpolateAtOffset(color, vec2(-0.25, constants.x / 8.0)).xy);
}
