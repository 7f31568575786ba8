#version 460
#extension GL_GOOGLE_include_directive : require
#include "vertex.glsl"
out float gl_ClipDistance[6];
out float gl_CullDistance[2];
void main() {
  pass_on();
  for (int i = 0; i < 6; ++i) gl_ClipDistance[i] = color[i % 2] + 1 + i + i % 2;
  gl_CullDistance = float[](1, color.y - 20);
}
