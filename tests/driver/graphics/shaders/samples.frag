#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(location = 0) sample in vec4 color;
void main() {
  result = constants.x == 0 ? vec4(gl_SampleID, gl_SamplePosition, gl_SampleMaskIn[0]) : color;
}
