#version 450
#pragma use_vulkan_memory_model
#extension GL_EXT_expect_assume : require
#extension GL_EXT_maximal_reconvergence : require
#extension GL_EXT_null_initializer : require
#extension GL_KHR_memory_scope_semantics : require
// The Vulkan memory model, and extensions that only promise or hint.
layout(local_size_x_id = 0) in;
layout(binding = 0) devicecoherent buffer Results { uint results[]; };
layout(binding = 1) volatile buffer Flag { uint flag; };

shared uint total = {};

void main() [[maximally_reconverges]] {
  const uint i = gl_LocalInvocationIndex;
  assumeEXT(i < 1024);
  while (flag == 0) {}
  if (expectEXT(i % 2, 0u) == 0) {
    atomicAdd(total, i, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
  }
  controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared,
                 gl_SemanticsAcquireRelease | gl_SemanticsMakeAvailable | gl_SemanticsMakeVisible);
  results[i] = total + flag;
}
