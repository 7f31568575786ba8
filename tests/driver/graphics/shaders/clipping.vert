#version 460
#extension GL_GOOGLE_include_directive : require
#include "scene_outputs.glsl"
void main() {
  shift_and_pass_on();
  gl_ClipDistance[0] = size_and_distances.y;
  gl_ClipDistance[1] = size_and_distances.z;
  gl_CullDistance[0] = size_and_distances.w;
}
