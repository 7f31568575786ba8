#version 450
#pragma use_vulkan_memory_model
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
// Each subgroup works out a times b plus its own matrix of sums. The lines of every matrix in a
// buffer are 64 elements apart.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const int which = 0;
layout(constant_id = 2) const uint m = 16;
layout(constant_id = 3) const uint n = 16;
layout(constant_id = 4) const uint k = 16;
layout(constant_id = 5) const int a_layout = 0;
layout(constant_id = 6) const int b_layout = 0;
layout(constant_id = 7) const int sum_layout = 0;

layout(binding = 0) readonly buffer HalfA { float16_t half_a[]; };
layout(binding = 0) readonly buffer PackedA { uvec4 packed_a[]; };
layout(binding = 1) readonly buffer HalfB { float16_t half_b[]; };
layout(binding = 1) readonly buffer PackedB { uint packed_b[]; };
layout(binding = 2) buffer Floats { float floats[]; };
layout(binding = 2) buffer Halves { f16vec2 halves[]; };
layout(binding = 2) buffer Integers { int integers[]; };

shared uint staged[2 * 256];

#define A(T) coopmat<T, gl_ScopeSubgroup, m, k, gl_MatrixUseA>
#define B(T) coopmat<T, gl_ScopeSubgroup, k, n, gl_MatrixUseB>
#define SUM(T) coopmat<T, gl_ScopeSubgroup, m, n, gl_MatrixUseAccumulator>

void main() {
  const uint own = gl_SubgroupID * 64 * 64;
  if (which < 2) {
    A(float16_t) a;
    B(float16_t) b;
    coopMatLoad(a, half_a, 0, 64, a_layout);
    coopMatLoad(b, half_b, 0, 64, b_layout);
    if (which == 0) {
      SUM(float) sum;
      coopMatLoad(sum, floats, own, 64, sum_layout);
      coopMatStore(coopMatMulAdd(a, b, sum), floats, own, 64, sum_layout);
    } else {
      // By way of words in shared memory, and then 2 x + (3 - |c|) for a product x and a sum c.
      subgroupBarrier();
      coopMatStore(b, staged, gl_SubgroupID * 256, 8, sum_layout);
      subgroupBarrier();
      coopMatLoad(b, staged, gl_SubgroupID * 256, 8, sum_layout);
      SUM(float16_t) sums[2];
      sums[0] = coopMatMulAdd(a, b, SUM(float16_t)(0)) * 2.0hf;
      coopMatLoad(sums[1], halves, own / 2, 32, sum_layout);
      for (int i = 0; i < sums[1].length(); ++i) sums[1][i] = abs(sums[1][i]);
      const SUM(float) all = SUM(float)(sums[0]) + (SUM(float)(3) - SUM(float)(sums[1]));
      coopMatStore(SUM(float16_t)(all), halves, own / 2, 32, sum_layout);
    }
    return;
  }
  A(int8_t) a;
  B(uint8_t) b;
  SUM(int) sum;
  coopMatLoad(a, packed_a, 0, 4, a_layout);
  coopMatLoad(b, packed_b, 0, 16, b_layout);
  coopMatLoad(sum, integers, own, 64, sum_layout);
  if (which == 2) {
    sum = coopMatMulAdd(a, b, sum);
  } else {
    sum = coopMatMulAdd(a, b, sum, gl_MatrixOperandsSaturatingAccumulation);
  }
  coopMatStore(sum, integers, own, 64, sum_layout);
}
