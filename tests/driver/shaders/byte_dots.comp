#version 450
#extension GL_EXT_integer_dot_product : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_shader_subgroup_basic : require
// Sums of the products of two words' bytes, and sums that only look like those.
layout(local_size_x = 64) in;
layout(binding = 0) readonly buffer Pairs { uvec2 pairs[]; };
layout(binding = 1) writeonly buffer Results { int results[][9]; };

void main() {
  const uint t = gl_SubgroupID * gl_SubgroupSize + gl_SubgroupInvocationID;
  const uint a = pairs[t].x, b = pairs[t].y;
  const ivec4 x = ivec4(unpack8(int(a))), y = ivec4(unpack8(b));
  const ivec4 z = ivec4(uvec4(a, a >> 8, a >> 16, a >> 24) & 255u);
  results[t] = int[](dotPacked4x8EXT(int(a), int(b)), int(dotPacked4x8EXT(a, b)),
                     dotPacked4x8EXT(int(a), b), dotPacked4x8EXT(int(a & 0x7F7F7F7Fu), int(b)),
                     dotPacked4x8EXT(int(a), int(b & 0x8F7F7F7Fu)),
                     int(t) + x.w * y.w + y.z * x.z + x.y * y.y + x.x * y.x,
                     z.x * y.x + z.y * y.y + z.z * y.z + z.w * y.w,
                     x.x * y.y + x.y * y.x + x.z * y.z + x.w * y.w,
                     x.x * y.x + x.y * y.y + z.z * y.z + x.w * y.w);
}
