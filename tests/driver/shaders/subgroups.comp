#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_shuffle : require
// Each thread tells what its subgroup is like.
layout(local_size_x = 64) in;
layout(binding = 0) writeonly buffer Results { uint results[64][6]; };

void main() {
  const uint thread = gl_LocalInvocationIndex;
  results[thread] = uint[](gl_SubgroupSize, gl_NumSubgroups, gl_SubgroupID, subgroupAdd(thread),
                           subgroupBallot(thread % 2 == 1).x,
                           subgroupShuffle(thread, gl_SubgroupSize - 1 - gl_SubgroupInvocationID));
}
