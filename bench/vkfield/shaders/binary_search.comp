#version 450
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Sorted { uint sorted[]; };
layout(binding = 1) readonly buffer Queries { uint queries[]; };
layout(binding = 2) writeonly buffer Places { uint places[]; };
layout(push_constant) uniform Constants { uint count; };

void main() {
  uint i = gl_GlobalInvocationID.x;
  if (i >= count) return;
  uint wanted = queries[i];
  uint low = 0;
  uint high = sorted.length();
  while (low < high) {
    uint middle = (low + high) / 2;
    if (sorted[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  places[i] = low;
}
