#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
#define WAY in
#include "varyings.glsl"
int wrong = 0;
void expect(bool holds) { wrong += holds ? 0 : 1; }
void expect(vec2 found, float x, float y) { expect(distance(found - lone, vec2(x, y)) < 0.01); }
void main() {
  uint one = constants.x;
  expect(beside.xz, 1, 3);
  expect(doubles == dvec3(1e100lf, 1.0000000000001lf, -3) && last_double == 1e-200lf);
  expect(matrix[one], 6, 7);
  expect(matrix[2], 8, 9);
  expect(array[0], 10, 20);
  expect(array[one + pixel.x % 2], 11 + pixel.x % 2, 21 + pixel.x % 2);
  expect(pair.first, 30, 31);
  expect(vec2(pair.rest[0], pair.rest[one]), 32, 33);
  expect(block.integers == ivec2(-1, 0x7FC00001) && block.highest == 0x80000001u);
  expect(abs(block.linear - (2 * gl_FragCoord.x / 137 - 1)) < 1e-4);
  result = vec4(wrong, lone, 0, 1);
}
