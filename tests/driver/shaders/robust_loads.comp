#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
// Each thread that is on reads neighbouring words and halves, at an index of the chosen form.
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint form = 0;
layout(constant_id = 1) const uint neighbours = 1;
layout(push_constant) uniform Numbers { uint start, row, threads_on, skipped; };
layout(binding = 0) readonly buffer Words { uint words[]; };
layout(binding = 0) readonly buffer Halves { uint16_t halves[]; };
layout(binding = 1) writeonly buffer Results { uvec2 results[64][4]; };

uint index_of(uint t) {
  switch (form) {
    case 0: return start;
    case 1: return start + t;
    case 2: return start - 4 * t;
    case 3: return (start + 8 * t) / 32 * 9 + t % 4 * 2;
    case 4: return (start + t) / row * 3 + (start + t) % row;
    case 5: return ((start + t) & 15) + ((start + t) & ~7) * 2;
    case 6: return min(start + t, row);
    case 7: return start + t / 4 * row + t % 4;
    default: return start + t * t % 61;
  }
}

void main() {
  const uint t = gl_LocalInvocationIndex;
  if (t >= threads_on || t == skipped) return;
  const uint first = index_of(t);
  uvec2 found[neighbours];
  for (uint i = 0; i < neighbours; ++i) found[i] = uvec2(words[first + i], halves[first + i]);
  for (uint i = 0; i < neighbours; ++i) results[t][i] = found[i];
}
