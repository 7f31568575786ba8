#version 460
#extension GL_GOOGLE_include_directive : require
#include "scene_inputs.glsl"
layout(location = 0) out vec4 first;
layout(location = 1) out vec4 second;
layout(location = 2) out uvec4 integers;
void main() {
  first = color_for(0);
  second = color_for(1);
  integers = floatBitsToUint(level) & integer_mask;
}
