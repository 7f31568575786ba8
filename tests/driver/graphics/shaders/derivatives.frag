#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(location = 0) in vec4 color;
void main() {
  float v = color.x * color.y / 100;
  result = constants.x == 0 ? vec4(dFdxFine(v), dFdyFine(v), fwidthFine(v), 1)
                            : vec4(dFdxCoarse(v), dFdy(v), fwidth(v), 1);
}
