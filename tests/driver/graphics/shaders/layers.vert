#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_shader_viewport_layer_array : require
#include "vertex.glsl"
void main() {
  pass_on();
  gl_Layer = int(color.x);
}
