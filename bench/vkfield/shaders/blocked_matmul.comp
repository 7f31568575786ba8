#version 450
#define SIDE 64
#define DEPTH 16
#define OWN 4
layout(local_size_x = 256) in;
layout(binding = 0) readonly buffer A { float a[]; };
layout(binding = 1) readonly buffer B { float b[]; };
layout(binding = 2) writeonly buffer C { float c[]; };
layout(push_constant) uniform Constants { uint n; };  // A multiple of SIDE.

shared float tile_a[SIDE * DEPTH];
shared float tile_b[DEPTH * SIDE];

void main() {
  uint local = gl_LocalInvocationIndex;
  uint own_row = local / (SIDE / OWN) * OWN;
  uint own_column = local % (SIDE / OWN) * OWN;
  uvec2 corner = gl_WorkGroupID.xy * SIDE;

  float sums[OWN * OWN];
  for (uint i = 0; i < OWN * OWN; ++i) sums[i] = 0.0;
  for (uint start = 0; start < n; start += DEPTH) {
    for (uint i = local; i < SIDE * DEPTH; i += 256) {
      tile_a[i] = a[(corner.y + i / DEPTH) * n + start + i % DEPTH];
      tile_b[i] = b[(start + i / SIDE) * n + corner.x + i % SIDE];
    }
    barrier();
    for (uint k = 0; k < DEPTH; ++k) {
      float left[OWN], right[OWN];
      for (uint i = 0; i < OWN; ++i) {
        left[i] = tile_a[(own_row + i) * DEPTH + k];
        right[i] = tile_b[k * SIDE + own_column + i];
      }
      for (uint i = 0; i < OWN; ++i)
        for (uint j = 0; j < OWN; ++j) sums[i * OWN + j] = fma(left[i], right[j], sums[i * OWN + j]);
    }
    barrier();
  }
  for (uint i = 0; i < OWN; ++i)
    for (uint j = 0; j < OWN; ++j)
      c[(corner.y + own_row + i) * n + corner.x + own_column + j] = sums[i * OWN + j];
}
