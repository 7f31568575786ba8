#version 460
#extension GL_GOOGLE_include_directive : require
#include "vertex.glsl"
layout(binding = 1) uniform sampler2D image;
void main() {
  pass_on();
  passed = texture(image, color.xy);
}
