#version 460
#extension GL_GOOGLE_include_directive : require
#define TYPE ivec4
#define BITS uvec4
#include "attributes.glsl"
