#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
void main() {
  if (is_dropped()) discard;
  result = vec4(1);
}
