#version 450
// SHA-256's compression function on one 64-byte block for each thread.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Parameters { uint initial[8]; uint round_constants[64]; };
layout(binding = 1) readonly buffer Blocks { uint blocks[][16]; };
layout(binding = 2) writeonly buffer Digests { uint digests[][8]; };
layout(push_constant) uniform Constants { uint count; };

uint rotate(uint x, uint n) { return (x >> n) | (x << (32 - n)); }

void main() {
  uint id = gl_GlobalInvocationID.x;
  if (id >= count) return;
  uint w[64];
  for (int i = 0; i < 16; ++i) w[i] = blocks[id][i];
  for (int i = 16; i < 64; ++i) {
    uint s0 = rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ (w[i - 15] >> 3);
    uint s1 = rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ (w[i - 2] >> 10);
    w[i] = w[i - 16] + s0 + w[i - 7] + s1;
  }
  uint s[8];
  for (int i = 0; i < 8; ++i) s[i] = initial[i];
  for (int i = 0; i < 64; ++i) {
    uint t1 = s[7] + (rotate(s[4], 6) ^ rotate(s[4], 11) ^ rotate(s[4], 25)) +
              ((s[4] & s[5]) ^ (~s[4] & s[6])) + round_constants[i] + w[i];
    uint t2 = (rotate(s[0], 2) ^ rotate(s[0], 13) ^ rotate(s[0], 22)) +
              ((s[0] & s[1]) ^ (s[0] & s[2]) ^ (s[1] & s[2]));
    for (int j = 7; j > 0; --j) s[j] = s[j - 1];
    s[4] += t1;
    s[0] = t1 + t2;
  }
  for (int i = 0; i < 8; ++i) digests[id][i] = initial[i] + s[i];
}
