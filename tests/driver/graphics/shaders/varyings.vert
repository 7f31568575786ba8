#version 460
#extension GL_GOOGLE_include_directive : require
#define WAY out
#include "varyings.glsl"
layout(location = 0) in vec4 position;
layout(location = 1) in vec4 color;
layout(location = 2) in vec4 ones;
void main() {
  gl_Position = position;
  float x = color.x;
  lone = x;
  beside = x + vec3(1, 2, 3);
  doubles = dvec3(1e100lf, 1.0000000000001lf, -3) * ones.x;
  last_double = 1e-200lf;
  matrix = mat3x2(4, 5, 6, 7, 8, 9) + x;
  for (int i = 0; i < 3; ++i) array[i] = x + vec2(10 + i, 20 + i);
  pair = Pair(x + vec2(30, 31), float[](x + 32, x + 33));
  block.integers = ivec2(-1, 0x7FC00001);
  block.linear = position.x / position.w;
  block.highest = 0x80000001u;
}
