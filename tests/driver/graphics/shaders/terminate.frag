#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_terminate_invocation : require
#include "fragment.glsl"
void main() {
  count(1);
  for (int i = 0; i < 10; ++i) {
    if (is_dropped()) terminateInvocation;
    count(1);
  }
  result = vec4(1);
}
