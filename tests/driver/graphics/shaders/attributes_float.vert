#version 460
#extension GL_GOOGLE_include_directive : require
#define TYPE vec4
#define BITS floatBitsToUint
#include "attributes.glsl"
