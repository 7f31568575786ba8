#version 460
#extension GL_GOOGLE_include_directive : require
#define IMAGE texture2DArray
#define SAMPLES 1
#define BITS floatBitsToUint
#include "fetch.glsl"
