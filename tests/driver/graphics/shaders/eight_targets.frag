#version 460
#extension GL_GOOGLE_include_directive : require
#include "scene_inputs.glsl"
layout(location = 0) out vec4 colors[8];
void main() {
  for (int i = 0; i < 8; ++i) colors[i] = color_for(i);
}
