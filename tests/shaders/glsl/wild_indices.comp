#version 450
// Every kind of array, at an index that the host chooses for each thread.
layout(local_size_x = 32) in;

layout(binding = 0) readonly buffer Indices { int indices[]; };
layout(binding = 1) writeonly buffer Results { uint results[]; };
layout(binding = 2) buffer Quads { uvec4 quads[]; };
layout(binding = 3) buffer Counters { uint counters[]; };
layout(binding = 4) buffer Several { uint value; } several[2];
layout(push_constant) uniform Constants { uint pushed[4]; };

shared uint common_words[4];

void main() {
  const uint i = gl_LocalInvocationIndex;
  const int at = indices[i];
  uint own[4] = uint[](1, 2, 3, 4);
  if (i < 4) common_words[i] = 10 + i;
  barrier();
  const uint seen = common_words[at];
  barrier();
  common_words[at] = 0;
  own[at] += 20;
  results[8 * i] = seen;
  results[8 * i + 1] = own[at];
  results[8 * i + 2] = own[0] + own[1] + own[2] + own[3];
  results[8 * i + 3] = quads[at].x;
  results[8 * i + 4] = atomicAdd(counters[at], 1);
  results[8 * i + 5] = several[at].value;
  results[8 * i + 6] = pushed[at];
  results[8 * i + 7] = quads.length();
  quads[at] = uvec4(7);
}
