#version 460
#extension GL_GOOGLE_include_directive : require
#define IMAGE texture2DMSArray
#define SAMPLES 4
#define BITS floatBitsToUint
#include "fetch.glsl"
