#version 460
layout(binding = 0) buffer Counts { uint counts[]; };
void main() { atomicAdd(counts[int(gl_FragCoord.y) * 137 + int(gl_FragCoord.x)], 1); }
