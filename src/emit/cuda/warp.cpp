// mma.sync, ldmatrix and cp.async as inline PTX.
#include <algorithm>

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

/// The operands of one asm statement, numbered as they are added.
class AsmOperands {
 public:
  /// Gives them as a PTX vector.
  std::string add(const Expressions& values, std::string_view constraint) {
    Expressions& list = constraint.size() > 1 ? outputs_ : inputs_;
    Expressions numbers;
    for (const std::string& value : values) {
      numbers.push_back(text("%{}", outputs_.size() + inputs_.size()));
      list.push_back(text("\"{}\"({})", constraint, value));
    }
    return text("{{{}}}", join(numbers, ", "));
  }
  [[nodiscard]] std::string str() const {
    return text(": {} : {}", join(outputs_, ", "), join(inputs_, ", "));
  }

 private:
  Expressions outputs_;
  Expressions inputs_;
};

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
  const std::string given = operands.add(names, text("={}", constraint_for(result.scalar)));
  if (inst.op == Op::load_matrices) {
    operands.add({text("(u32)__cvta_generic_to_shared({})", address(inst.operands[0]))}, "r");
    code.line(R"(asm volatile("ldmatrix.sync.aligned.m8n8.x{0}{1}.shared.b16 {2}, [%{0}];" {3})"
              R"( : "memory");)",
              names.size(), inst.immediate(0) != 0 ? ".trans" : "", given, operands.str());
  } else {
    const auto add_factor = [&](ValueId share) {
      const Type& type = module.type(share);
      if (type.scalar == DType::f64) return operands.add(code[share], "d");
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
      return operands.add(words, "r");
    };
    const std::string a = add_factor(inst.operands[0]);
    const std::string b = add_factor(inst.operands[1]);
    const std::string sums = operands.add(code[inst.operands[2]], constraint_for(result.scalar));
    code.line(R"(asm volatile("mma.sync.aligned.m{0}n8k{1}.row.col.{2}.{3}.{3}.{2} )"
              R"({4}, {5}, {6}, {7};" {8});)",
              inst.immediate(1), inst.immediate(2),
              is_float(result.scalar) ? to_string(result.scalar) : "s32",
              factor_name(inst.immediate<DType>(0)), given, a, b, sums, operands.str());
  }
  code[inst.result()] = std::move(names);
}

}  // namespace wavekiln::emit
