#version 450
#define BLOCK 512
layout(local_size_x = BLOCK / 2) in;
layout(binding = 0) buffer Keys { uint keys[]; };
layout(push_constant) uniform Constants { uint count; };

shared uint block[BLOCK];

void main() {
  uint local = gl_LocalInvocationID.x;
  uint first = gl_WorkGroupID.x * BLOCK;
  for (uint i = local; i < BLOCK; i += BLOCK / 2)
    block[i] = first + i < count ? keys[first + i] : 0xffffffffu;
  barrier();
  for (uint size = 2; size <= BLOCK; size <<= 1) {
    for (uint stride = size >> 1; stride > 0; stride >>= 1) {
      uint low = 2 * local - (local & (stride - 1));
      uint a = block[low];
      uint b = block[low + stride];
      if ((a > b) == ((low & size) == 0)) {
        block[low] = b;
        block[low + stride] = a;
      }
      barrier();
    }
  }
  for (uint i = local; i < BLOCK; i += BLOCK / 2)
    if (first + i < count) keys[first + i] = block[i];
}
