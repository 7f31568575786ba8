// HIP is CUDA C++ without PTX, and with other operations between lanes.
//
// A wavefront has one program counter, so those operations take no mask, but act on whichever lanes
// the compiler has brought together. That may be more than the structured control flow says: to
// LLVM, the code before a `break` lies after the loop, where lanes of different trips meet. So the
// printer's masks are kept, and each operation leaves out the lanes that are not in its own.
#include "emit/hip/source.h"

#include "emit/cuda/dialect.h"
#include "emit/printer.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

constexpr std::string_view f16_to_f32 = R"(__device__ __forceinline__ f32 f16_to_f32(f16 x) {
  return __builtin_bit_cast(_Float16, x);
})";

constexpr std::string_view f32_to_f16 = R"(__device__ __forceinline__ f16 f32_to_f16(f32 x) {
  asm("" : "+v"(x));  // Or the steps on both sides could be fused, and this rounding lost.
  return __builtin_bit_cast(f16, (_Float16)x);
})";

constexpr std::string_view f32_to_bf16 = R"(__device__ __forceinline__ bf16 f32_to_bf16(f32 x) {
  const u32 bits = __float_as_uint(x);
  return x != x ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
})";

constexpr std::string_view wavefront_sizes = R"(using Lanes = u{0};
constexpr int wavefront = {0};
constexpr Lanes all_lanes = ~(Lanes)0;)";

// Both fall back on visiting the lanes one by one when some are missing.
constexpr std::string_view subgroup_reduce = R"(template <class T, class Combine>
__device__ __forceinline__ T subgroup_reduce(Lanes lanes, T x, Combine combine) {
  if (lanes == all_lanes) {
    for (int distance = wavefront / 2; distance > 0; distance /= 2) {
      x = combine(x, (T)__shfl_xor(x, distance, wavefront));
    }
    return x;
  }
  T total = __shfl(x, __builtin_ctzll(lanes), wavefront);
#pragma unroll 1
  for (Lanes rest = lanes & (lanes - 1); rest != 0; rest &= rest - 1) {
    total = combine(total, (T)__shfl(x, __builtin_ctzll(rest), wavefront));
  }
  return total;
})";

constexpr std::string_view subgroup_scan = R"(template <bool exclusive, class T, class Combine>
__device__ __forceinline__ T subgroup_scan(Lanes lanes, T x, T identity, Combine combine) {
  const int lane = __lane_id();
  if (lanes == all_lanes) {
    for (int distance = 1; distance < wavefront; distance *= 2) {
      const T before = __shfl_up(x, distance, wavefront);
      if (lane >= distance) x = combine(before, x);
    }
    if (!exclusive) return x;
    const T before = __shfl_up(x, 1, wavefront);
    return lane == 0 ? identity : before;
  }
  T total = identity;
#pragma unroll 1
  for (Lanes rest = lanes; rest != 0; rest &= rest - 1) {
    const int other = __builtin_ctzll(rest);
    const T theirs = __shfl(x, other, wavefront);
    if (other + exclusive <= lane) total = rest == lanes ? theirs : combine(total, theirs);
  }
  return total;
})";

constexpr std::string_view sync_wavefront = R"(__device__ __forceinline__ void sync_wavefront() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
})";

/// What gives the hardware's own approximation; empty for any other opcode.
std::string_view special_function(Op op) {
  switch (op) {
    case Op::fast_exp2: return "__builtin_amdgcn_exp2f";
    case Op::fast_log2: return "__builtin_amdgcn_logf";
    case Op::fast_sin: return "__sinf";
    case Op::fast_cos: return "__cosf";
    default: return {};
  }
}

class HipDialect final : public CudaDialect {
 public:
  explicit HipDialect(const Module& printed) : CudaDialect(printed, hip) {}

  std::string arithmetic(Op op, DType operand, DType result, const Expressions& operands) override {
    if (const std::string_view function = special_function(op); !function.empty()) {
      return text("{}({})", function, operands[0]);
    }
    if (op == Op::convert && operand != result) {
      if (operand == DType::f16) return call(f16_to_f32, "f16_to_f32", operands[0]);
      if (result == DType::f16) return call(f32_to_f16, "f32_to_f16", operands[0]);
      if (result == DType::bf16) return call(f32_to_bf16, "f32_to_bf16", operands[0]);
    }
    return CudaDialect::arithmetic(op, operand, result, operands);
  }

  std::string builtin(Builtin which, unsigned axis, DType type) override {
    if (which == Builtin::group_id) return text("blockIdx.{}", "xyz"[axis]);
    if (which == Builtin::group_count) return text("gridDim.{}", "xyz"[axis]);
    return CudaDialect::builtin(which, axis, type);
  }

  std::optional<std::string> first_lanes() override {
    require(text(wavefront_sizes, module.subgroup_size));
    const std::uint32_t threads = module.group_threads();
    const std::uint32_t spare = threads % module.subgroup_size;
    if (spare == 0) return "all_lanes";
    return text("{} < {}u ? all_lanes : (Lanes){:#x}", builtin(Builtin::local_index, 0, DType::u32),
                threads - spare, (std::uint64_t{1} << spare) - 1);
  }

  std::string ballot(const std::string& lanes, const std::string& condition) override {
    return text("(Lanes)__ballot({}) & {}", condition, lanes);
  }

  std::string subgroup(const Inst& inst, const std::string& lanes) override {
    const std::string& value = code.operand(inst, 0);
    if (inst.op == Op::subgroup_shuffle) {
      return text("__shfl({}, {}, wavefront)", value, code.operand(inst, 1));
    }
    if (inst.op == Op::subgroup_reduce && module.type(inst.result()).scalar == DType::boolean) {
      const auto combine = inst.immediate<Combine>(0);
      if (combine == Combine::bit_and) return text("({}) == {}", ballot(lanes, value), lanes);
      if (combine == Combine::bit_or) return text("({}) != 0", ballot(lanes, value));
    }
    require(inst.op == Op::subgroup_reduce ? subgroup_reduce : subgroup_scan);
    return fold(inst, lanes);
  }

  bool own_instruction(const Inst& /*inst*/) override { return false; }

 private:
  static constexpr Language hip{
      .name = "HIP",
      .opening =
          "// It reads memory as more than one type, so compile it with -fno-strict-aliasing.\n",
      .static_shared_limit = UINT64_MAX};

  std::string subgroup_barrier(const std::string& /*lanes*/) override {
    return call(sync_wavefront, "sync_wavefront", "");
  }

  std::string call(std::string_view definition, std::string_view name, const std::string& value) {
    require(definition);
    return text("{}({})", name, value);
  }
};

}  // namespace

CudaSource print_hip(Module module, std::uint32_t wavefront) {
  legalise_for_cuda(module, wavefront);
  HipDialect dialect(module);
  print_body(dialect);
  return dialect.finish();
}

}  // namespace wavekiln::emit
