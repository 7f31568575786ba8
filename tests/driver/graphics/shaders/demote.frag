#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_demote_to_helper_invocation : require
#include "fragment.glsl"
void main() {
  count(1);
  if (is_dropped()) demote;
  count(10);
  float is_helper = helperInvocationEXT() ? 1 : 0;
  result = vec4(dFdx(3 * gl_FragCoord.x), dFdy(5 * gl_FragCoord.y), is_helper,
                abs(dFdxFine(is_helper)));
}
