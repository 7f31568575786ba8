#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
// One subgroup multiplies two matrices that lie one after the other.
layout(local_size_x_id = 0) in;
layout(constant_id = 1) const uint m = 16;
layout(constant_id = 2) const uint n = 16;
layout(constant_id = 3) const uint k = 16;
layout(binding = 0) readonly buffer Factors { float factors[]; };
layout(binding = 1) writeonly buffer Product { float product[]; };

void main() {
  coopmat<float, gl_ScopeSubgroup, m, k, gl_MatrixUseA> a;
  coopmat<float, gl_ScopeSubgroup, k, n, gl_MatrixUseB> b;
  coopMatLoad(a, factors, 0, k, gl_CooperativeMatrixLayoutRowMajor);
  coopMatLoad(b, factors, m * k, n, gl_CooperativeMatrixLayoutRowMajor);
  coopMatStore(coopMatMulAdd(a, b, coopmat<float, gl_ScopeSubgroup, m, n, gl_MatrixUseAccumulator>(0)),
               product, 0, n, gl_CooperativeMatrixLayoutRowMajor);
}
