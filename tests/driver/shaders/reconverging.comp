#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_EXT_subgroup_uniform_control_flow : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Told { uint words[]; };

uint steps(uint lane) {
  for (uint i = 0;; ++i) {
    if (i == lane % 5) return i;
  }
}

// Every other subgroup parts and meets again three times, and counts who is there.
void main() [[subgroup_uniform_control_flow]] {
  if (gl_SubgroupID % 2 == 1) return;
  uint lane = gl_SubgroupInvocationID;
  uint work = 0;
  for (uint i = 0; i < 8; ++i) {
    if (i < lane % 3) continue;
    if (i > lane) break;
    ++work;
  }
  uint present = subgroupAdd(1u);
  switch (lane % 4) {
    case 0: work += 10;
    case 1: work += 100; break;
  }
  present += subgroupAdd(1u);
  work += 1000 * steps(lane);
  present += subgroupAdd(1u);
  words[2 * gl_LocalInvocationIndex] = present;
  words[2 * gl_LocalInvocationIndex + 1] = work;
}
