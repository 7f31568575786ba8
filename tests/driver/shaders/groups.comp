#version 450
layout(push_constant) uniform Push { uint a, b; };
layout(binding = 0) buffer Out { uint y[]; };
void main() { y[gl_WorkGroupID.y * 3 + gl_WorkGroupID.x] += a + b + gl_NumWorkGroups.x; }
