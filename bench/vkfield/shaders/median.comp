#version 450
// The median of each channel over 3x3 pixels, with clamped edges.
layout(local_size_x = 8, local_size_y = 8) in;
layout(binding = 0) readonly buffer Source { uint source[]; };
layout(binding = 1) writeonly buffer Result { uint result[]; };
layout(push_constant) uniform Constants { ivec2 size; };

void order(inout vec4 a, inout vec4 b) {
  vec4 low = min(a, b);
  b = max(a, b);
  a = low;
}

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(pixel, size))) return;
  vec4 window[9];
  for (int i = 0; i < 9; ++i) {
    ivec2 tap = clamp(pixel + ivec2(i % 3, i / 3) - 1, ivec2(0), size - 1);
    window[i] = unpackUnorm4x8(source[tap.y * size.x + tap.x]);
  }
  for (int pass = 0; pass < 5; ++pass)
    for (int i = 0; i < 8 - pass; ++i) order(window[i], window[i + 1]);
  result[pixel.y * size.x + pixel.x] = packUnorm4x8(window[4]);
}
