#version 460
#extension GL_GOOGLE_include_directive : require
#include "scene_outputs.glsl"
void main() { shift_and_pass_on(); }
