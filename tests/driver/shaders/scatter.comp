#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { uint places[]; };
layout(binding = 1) buffer Out { uint y[]; };
void main() { y[places[gl_LocalInvocationID.x]] += 1; }
