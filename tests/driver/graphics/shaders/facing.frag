#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(location = 0) flat in vec4 color;
void main() { result = vec4(color.rgb, gl_FrontFacing ? 1 : -1); }
