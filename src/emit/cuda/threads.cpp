// Thread coordinates, barriers and subgroup operations in CUDA C++.
#include "emit/cuda/dialect.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

constexpr std::string_view grid_part =
    R"(// A grid of over 65,535 blocks along y or z is launched in parts.
struct GridPart {
  u32 first_y, first_z;  // Where this part starts.
  u32 count_y, count_z;  // The size of the whole.
};)";

// Both fall back on visiting the lanes one by one when some are missing.
constexpr std::string_view subgroup_reduce = R"(template <class T, class Combine>
__device__ __forceinline__ T subgroup_reduce(u32 lanes, T x, Combine combine) {
  if (lanes == 0xffffffffu) {
    for (int distance = 16; distance > 0; distance /= 2) {
      x = combine(x, (T)__shfl_xor_sync(0xffffffffu, x, distance));
    }
    return x;
  }
  T total = __shfl_sync(lanes, x, __ffs(lanes) - 1);
#pragma unroll 1
  for (u32 rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1) {
    total = combine(total, (T)__shfl_sync(lanes, x, __ffs(rest) - 1));
  }
  return total;
})";

constexpr std::string_view subgroup_scan = R"(template <bool exclusive, class T, class Combine>
__device__ __forceinline__ T subgroup_scan(u32 lanes, T x, T identity, Combine combine) {
  int lane;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  if (lanes == 0xffffffffu) {
    for (int distance = 1; distance < 32; distance *= 2) {
      const T before = __shfl_up_sync(0xffffffffu, x, distance);
      if (lane >= distance) x = combine(before, x);
    }
    if (!exclusive) return x;
    const T before = __shfl_up_sync(0xffffffffu, x, 1);
    return lane == 0 ? identity : before;
  }
  T total = identity;
#pragma unroll 1
  for (u32 rest = lanes; rest != 0; rest &= rest - 1) {
    const int other = __ffs(rest) - 1;
    const T theirs = __shfl_sync(lanes, x, other);
    if (other + exclusive <= lane) total = rest == lanes ? theirs : combine(total, theirs);
  }
  return total;
})";

}  // namespace

std::string CudaDialect::builtin(Builtin which, unsigned axis, DType type) {
  const char name = "xyz"[axis];
  const Size3& size = module.group_size;
  switch (which) {
    case Builtin::local_id: return size[axis] == 1 ? "0u" : text("threadIdx.{}", name);
    case Builtin::local_index:
      if (size[1] == 1 && size[2] == 1) return "threadIdx.x";
      return text("threadIdx.x + {}u * (threadIdx.y + {}u * threadIdx.z)", size[0], size[1]);
    case Builtin::global_id:
      return text("({}) * {} + threadIdx.{}", builtin(Builtin::group_id, axis, type),
                  literal(type, size[axis]), name);
    default: break;
  }
  if (axis == 0) return which == Builtin::group_id ? "blockIdx.x" : "gridDim.x";
  require(grid_part);
  takes_grid_part_ = true;
  return which == Builtin::group_id ? text("grid.first_{0} + blockIdx.{0}", name)
                                    : text("grid.count_{}", name);
}

std::optional<std::string> CudaDialect::first_lanes() {
  const std::uint32_t threads = module.group_threads();
  const std::uint32_t spare = threads % cuda_subgroup_size;
  if (spare == 0) return "0xffffffffu";
  return text("{} < {} ? 0xffffffffu : {:#x}u", builtin(Builtin::local_index, 0, DType::u32),
              threads - spare, (1U << spare) - 1);
}

std::string CudaDialect::ballot(const std::string& lanes, const std::string& condition) {
  return text("__ballot_sync({}, {})", lanes, condition);
}

std::string CudaDialect::subgroup(const Inst& inst, const std::string& lanes) {
  const std::string& value = code.operand(inst, 0);
  if (inst.op == Op::subgroup_shuffle) {
    return text("__shfl_sync({}, {}, {})", lanes, value, code.operand(inst, 1));
  }
  const DType type = module.type(inst.result()).scalar;
  const auto combine = inst.immediate<Combine>(0);
  if (inst.op == Op::subgroup_reduce && type == DType::boolean && combine != Combine::bit_xor) {
    return text("__{}_sync({}, {})", combine == Combine::bit_and ? "all" : "any", lanes, value);
  }
  require(inst.op == Op::subgroup_reduce ? subgroup_reduce : subgroup_scan);
  return fold(inst, lanes);
}

std::string CudaDialect::fold(const Inst& inst, const std::string& lanes) {
  const std::string& value = code.operand(inst, 0);
  const DType type = module.type(inst.result()).scalar;
  const auto combine = inst.immediate<Combine>(0);
  const std::string function = text("[]({0} a, {0} b) -> {0} {{ return {1}; }}", to_string(type),
                                    arithmetic(op_for(combine), type, type, {"a", "b"}));
  if (inst.op == Op::subgroup_reduce) {
    return text("subgroup_reduce<{}>({}, {}, {})", to_string(type), lanes, value, function);
  }
  return text("subgroup_scan<{}, {}>({}, {}, {}, {})", inst.immediate(1) != 0, to_string(type),
              lanes, value, literal(type, identity_bits(combine, type)), function);
}

std::string CudaDialect::subgroup_barrier(const std::string& lanes) {
  return text("__syncwarp({})", lanes);
}

/// CUDA's barriers order all memory among the threads that wait; a wider scope takes a fence.
void CudaDialect::barrier(const Inst& inst, const std::string& lanes) {
  const auto waiting = inst.immediate<Scope>(0);
  const auto seeing = inst.immediate<Scope>(1);
  const auto order = inst.immediate<Order>(2);
  if (waiting == Scope::device) {
    fail_at(module, inst, ErrorCode::unsupported,
            text("{} has no barrier for a whole launch", language_.name));
  }
  const bool wider = seeing > waiting;
  if (wider && (order == Order::release || order == Order::acquire_release)) fence(seeing);
  code.line("{};", waiting == Scope::workgroup ? "__syncthreads()" : subgroup_barrier(lanes));
  if (wider && (order == Order::acquire || order == Order::acquire_release)) fence(seeing);
}

}  // namespace wavekiln::emit
