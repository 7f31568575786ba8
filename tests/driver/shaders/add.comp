#version 450
layout(local_size_x = 4) in;
layout(constant_id = 7) const uint factor = 1;
layout(binding = 0) readonly buffer In { uint x[]; };
layout(binding = 1) buffer Out { uint y[]; };
void main() { y[gl_GlobalInvocationID.x] += factor * x[gl_GlobalInvocationID.x]; }
