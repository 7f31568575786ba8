#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_ARB_shader_stencil_export : require
#include "fragment.glsl"
void main() {
  gl_FragDepth = gl_FragCoord.y / 128;
  gl_FragStencilRefARB = 3 * pixel.x;
  result = vec4(1);
}
