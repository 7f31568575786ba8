#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 3) in;
layout(binding = 0) buffer Out { uint y[]; };
layout(binding = 1) uniform Factor { uint factor; } factors[2];
layout(binding = 2) readonly buffer In { uint x; } inputs[];
void main() {
  uint i = gl_LocalInvocationID.x;
  y[i] = inputs[nonuniformEXT(y[i])].x * factors[nonuniformEXT(i % 2)].factor;
}
