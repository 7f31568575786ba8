// mma.sync, ldmatrix and cp.async as inline PTX.
#include <algorithm>

#include "emit/cuda/asm_operands.h"
#include "emit/cuda/dialect.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

constexpr std::string_view async_copy =
    R"(__device__ __forceinline__ void async_copy(void* to, const void* from, u32 bytes) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
               :: "r"((u32)__cvta_generic_to_shared(to)), "l"(from), "r"(bytes) : "memory");
})";

/// The tensor cores would cut the other bits off.
constexpr std::string_view to_tf32 = R"(__device__ __forceinline__ u32 to_tf32(u32 bits) {
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(bits) : "f"(__uint_as_float(bits)));
  return bits;
})";

std::string_view constraint_for(DType type) {
  if (type == DType::f64) return "d";
  return type == DType::f32 ? "f" : "r";
}

std::string_view factor_name(DType type) {
  if (type == DType::f32) return "tf32";
  return type == DType::i8 ? "s8" : to_string(type);
}

}  // namespace

void CudaDialect::warp_instruction(const Inst& inst) {
  if (inst.op == Op::async_commit) {
    return code.line(R"(asm volatile("cp.async.commit_group;" ::: "memory");)");
  }
  if (inst.op == Op::async_wait) {
    return code.line(R"(asm volatile("cp.async.wait_group {};" ::: "memory");)", inst.immediate(0));
  }
  if (inst.op == Op::async_copy) {
    require(async_copy);
    return code.line("async_copy({}, {}, {});", address(inst.operands[0]),
                     address(inst.operands[1]), code.operand(inst, 2));
  }

  const Type& result = module.type(inst.result());
  Expressions names;
  for (std::uint32_t i = 0; i < result.width(); ++i) names.push_back(code.new_name());
  code.line("{} {};", to_string(result.scalar), join(names, ", "));
  AsmOperands operands;
  const std::string given = operands.add(text("={}", constraint_for(result.scalar)), names);
  if (inst.op == Op::load_matrices) {
    operands.add("r", {text("(u32)__cvta_generic_to_shared({})", address(inst.operands[0]))});
    operands.print(code,
                   text("ldmatrix.sync.aligned.m8n8.x{0}{1}.shared.b16 {2}, [%{0}]", names.size(),
                        inst.immediate(0) != 0 ? ".trans" : "", given),
                   AsmOperands::Effects::on_memory);
  } else {
    const auto add_factor = [&](ValueId share) {
      const Type& type = module.type(share);
      if (type.scalar == DType::f64) return operands.add("d", code[share]);
      const std::size_t per_word = 4 / size_of(type.scalar);
      Expressions words;
      for (std::size_t i = 0; i < type.width(); i += per_word) {
        words.push_back(per_word == 1 ? bitcast(type.scalar, DType::u32, code[share][i])
                                      : pack(share, i, per_word));
      }
      if (inst.immediate<DType>(0) == DType::f32) {
        require(to_tf32);
        for (std::string& word : words) word = text("to_tf32({})", word);
      }
      return operands.add("r", words);
    };
    const std::string a = add_factor(inst.operands[0]);
    const std::string b = add_factor(inst.operands[1]);
    const std::string sums = operands.add(constraint_for(result.scalar), code[inst.operands[2]]);
    operands.print(code,
                   text("mma.sync.aligned.m{0}n8k{1}.row.col.{2}.{3}.{3}.{2} {4}, {5}, {6}, {7}",
                        inst.immediate(1), inst.immediate(2),
                        is_float(result.scalar) ? to_string(result.scalar) : "s32",
                        factor_name(inst.immediate<DType>(0)), given, a, b, sums),
                   AsmOperands::Effects::some);
  }
  code[inst.result()] = std::move(names);
}

}  // namespace wavekiln::emit
