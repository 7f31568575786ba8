#version 450
#extension GL_EXT_nonuniform_qualifier : require
layout(local_size_x = 4) in;
// Each thread reads `which` of the buffers at `place`, and gives back four results.
layout(binding = 0) buffer Jobs { uvec4 jobs[]; };
layout(binding = 1) buffer Any { uint visits; uvec2 pairs[]; } all_of[];
void main() {
  uint which = jobs[gl_LocalInvocationIndex].x;
  uint place = jobs[gl_LocalInvocationIndex].y;
  uvec2 pair = all_of[nonuniformEXT(which)].pairs[place];
  all_of[nonuniformEXT(which)].pairs[place] = pair.yx;
  uint before = atomicAdd(all_of[nonuniformEXT(which)].visits, 1);
  jobs[gl_LocalInvocationIndex] = uvec4(pair, all_of[nonuniformEXT(which)].pairs.length(), before);
}
