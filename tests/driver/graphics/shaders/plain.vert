#version 460
#extension GL_GOOGLE_include_directive : require
#include "vertex.glsl"
void main() { pass_on(); }
