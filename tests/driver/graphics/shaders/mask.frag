#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
void main() {
  gl_SampleMask[0] = pixel.x + pixel.y;
  result = vec4(1);
}
