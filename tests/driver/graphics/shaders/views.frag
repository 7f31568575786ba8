#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_EXT_multiview : require
#include "fragment.glsl"
void main() { result = vec4(gl_ViewIndex + 1); }
