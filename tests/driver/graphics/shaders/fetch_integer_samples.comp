#version 460
#extension GL_GOOGLE_include_directive : require
#define IMAGE utexture2DMSArray
#define SAMPLES 4
#define BITS uvec4
#include "fetch.glsl"
