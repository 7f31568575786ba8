#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_multiview : require
#include "vertex.glsl"
void main() {
  pass_on();
  gl_Position.x += gl_ViewIndex * 20.0 / 137;
}
