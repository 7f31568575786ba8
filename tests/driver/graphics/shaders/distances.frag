#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
in float gl_ClipDistance[6];
in float gl_CullDistance[2];
void main() { result = vec4(gl_ClipDistance[0], gl_ClipDistance[5], gl_CullDistance[1], 1); }
