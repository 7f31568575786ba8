#version 450
// One generation of Conway's game on a torus, with 32 cells in each word.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Before { uint before[]; };
layout(binding = 1) writeonly buffer After { uint after[]; };
layout(push_constant) uniform Constants { uint words; uint rows; };

uint ones = 0, twos = 0, crowded = 0;

void count(uint neighbours) {
  uint carry = ones & neighbours;
  ones ^= neighbours;
  crowded |= twos & carry;
  twos ^= carry;
}

void main() {
  uint x = gl_GlobalInvocationID.x;
  uint y = gl_GlobalInvocationID.y;
  if (x >= words || y >= rows) return;
  for (uint dy = 0; dy < 3; ++dy) {
    uint row = (y + rows + dy - 1) % rows * words;
    uint middle = before[row + x];
    count(middle << 1 | before[row + (x + words - 1) % words] >> 31);
    count(middle >> 1 | before[row + (x + 1) % words] << 31);
    if (dy != 1) count(middle);
  }
  after[y * words + x] = ~crowded & twos & (ones | before[y * words + x]);
}
