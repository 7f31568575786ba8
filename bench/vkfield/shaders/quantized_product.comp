#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 32) in;  // One workgroup for each row.
struct Block {  // 32 weights, each scale * nibble + offset.
  uint scale_and_offset;
  uint nibbles[4];
};
layout(binding = 0) readonly buffer Weights { Block blocks[]; };
layout(binding = 1) readonly buffer X { vec4 x[]; };
layout(binding = 2) writeonly buffer Y { float y[]; };
layout(push_constant) uniform Constants { uint columns; };

shared float partial[gl_WorkGroupSize.x];

vec4 low_nibbles(uint word) { return vec4((uvec4(word) >> uvec4(0, 8, 16, 24)) & 15u); }

void main() {
  uint first = gl_WorkGroupID.x * (columns / 32);
  float sum = 0.0;
  for (uint i = gl_LocalInvocationID.x; i < columns / 8; i += gl_WorkGroupSize.x) {
    vec2 line = unpackHalf2x16(blocks[first + i / 4].scale_and_offset);
    uint word = blocks[first + i / 4].nibbles[i % 4];
    sum += dot(low_nibbles(word) * line.x + line.y, x[2 * i]);
    sum += dot(low_nibbles(word >> 4) * line.x + line.y, x[2 * i + 1]);
  }
  sum = subgroupAdd(sum);
  if (subgroupElect()) partial[gl_SubgroupID] = sum;
  barrier();
  if (gl_LocalInvocationID.x == 0) {
    for (uint s = 1; s < gl_NumSubgroups; ++s) sum += partial[s];
    y[gl_WorkGroupID.x] = sum;
  }
}
