#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(early_fragment_tests) in;
void main() {
  count(1);
  if (is_dropped()) discard;
  gl_FragDepth = 0;
  result = vec4(1);
}
