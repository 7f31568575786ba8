#version 450
#extension GL_EXT_buffer_reference2 : require
#extension GL_EXT_buffer_reference_uvec2 : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Each case reaches memory only through the two addresses.
layout(local_size_x = 32) in;
layout(constant_id = 0) const int which = 0;

layout(buffer_reference) buffer Node;
layout(buffer_reference, buffer_reference_align = 16) buffer Node {
  Node next;
  uint value;
};
layout(buffer_reference, buffer_reference_align = 4) buffer Word { uint value; };
layout(buffer_reference, buffer_reference_align = 4) buffer Words { uint at[]; };
layout(buffer_reference, buffer_reference_align = 16) buffer Quads { uvec4 at[]; };
layout(buffer_reference, buffer_reference_align = 1) buffer Bytes { uint8_t at[]; };
layout(buffer_reference, buffer_reference_align = 4) buffer Rows { uint at[][4]; };
layout(push_constant) uniform Constants {
  uint64_t from;
  Words to;
};

struct Pair { Word low, high; };
Word larger(Pair pair) { return pair.low.value > pair.high.value ? pair.low : pair.high; }

void main() {
  const uint i = gl_GlobalInvocationID.x;
  if (which == 0) {
    Quads(to).at[i] = Quads(from).at[i].wzyx + 1;
  } else if (which == 1) {
    // The sum of a list from its node i on, beside a pointer to that node.
    Node node = Node(from) + i;
    uint sum = 0;
    for (Node at = node; uint64_t(at) != 0; at = at.next) sum += at.value;
    to.at[4 * i + 2] = sum;
    (Node(to) + i).next = node;
  } else if (which == 2) {
    Word last = Word(uvec2(Word(from + 4 * 63)));
    to.at[i] = larger(Pair(Word(from) + i, last - i)).value;
  } else if (which == 3) {
    atomicAdd(to.at[i % 3], uint(Bytes(from + 65).at[-1 - int(i)]));
  } else if (which == 4) {
    to.at[i] = i < 16 ? Words(from).at[i] : Rows(from - (1ul << 34) + 4 * i).at[1 << 30][0];
  } else {
    to.at[i / 2] = i;
  }
}
