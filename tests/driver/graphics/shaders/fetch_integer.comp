#version 460
#extension GL_GOOGLE_include_directive : require
#define IMAGE utexture2DArray
#define SAMPLES 1
#define BITS uvec4
#include "fetch.glsl"
