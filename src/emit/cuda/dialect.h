// The CUDA dialect, on which HIP's builds. Each group of its methods has a source file of its own.
#pragma once

#include "emit/cpp_syntax.h"
#include "emit/cuda/source.h"
#include "emit/dialect.h"
#include "ir/bit_types.h"

namespace wavekiln::emit {

class CudaDialect : public Dialect {
 public:
  explicit CudaDialect(const ir::Module& printed) : CudaDialect(printed, cuda) {}

  // arithmetic.cpp
  std::string literal(DType type, ir::Bits bits) override;
  std::string arithmetic(ir::Op op, DType operand, DType result,
                         const Expressions& operands) override;

  // memory.cpp
  std::string place(const ir::Inst& inst) override;
  Expressions load(const ir::Inst& inst) override;
  void store(const ir::Inst& inst) override;
  std::string atomic(const ir::Inst& inst) override;

  // threads.cpp
  std::string builtin(ir::Builtin which, unsigned axis, DType type) override;
  std::optional<std::string> first_lanes() override;
  std::string ballot(const std::string& lanes, const std::string& condition) override;
  std::string subgroup(const ir::Inst& inst, const std::string& lanes) override;
  void barrier(const ir::Inst& inst, const std::string& lanes) override;

  // hopper.cpp
  void annotate_loop(const ir::Inst& loop) override;
  bool own_instruction(const ir::Inst& inst) override;

  // source.cpp
  std::string declaration(DType type, const std::string& name, bool constant) override;
  std::string parameter(std::size_t index) override;
  /// Puts the helpers and the signature around the printed body.
  CudaSource finish();

 protected:
  /// Where the languages of this family differ by no more than a word.
  struct Language {
    std::string_view name;
    std::string_view opening;       ///< Stands ahead of the names of the types.
    std::string_view group_atomic;  ///< Ends the name of an atomic for one workgroup.
    std::uint64_t static_shared_limit = 0;
    bool rounds_pairs = false;  ///< One instruction rounds two floats to 16 bits.
  };
  CudaDialect(const ir::Module& printed, const Language& language);

  /// Adds a definition ahead of the kernel, once.
  void require(std::string_view definition);
  /// Calls `subgroup_reduce` or `subgroup_scan`, which the caller has required.
  std::string fold(const ir::Inst& inst, const std::string& lanes);
  virtual std::string subgroup_barrier(const std::string& lanes);

 private:
  static const Language cuda;

  std::string convert(DType from, DType to, const std::string& value);
  std::string unrounded(ir::ValueId vector, std::size_t index);
  /// The bits of `count` elements of a vector as one integer, the first lowest.
  std::string pack(ir::ValueId vector, std::size_t first, std::size_t count);

  std::string variable(const ir::Inst& inst);
  std::string address(ir::ValueId pointer);
  void fence(ir::Scope scope);

  /// In warp.cpp: prints an opcode of `Rule::warp`.
  void warp_instruction(const ir::Inst& inst);

  std::string arguments(const ir::Inst& inst, std::size_t first);
  std::string tensor_map(const ir::Inst& inst);
  std::string wgmma_helper(const ir::Inst& inst);

  const Language& language_;
  ir::ValueMap<const ir::Inst*> sources_;  ///< The instruction that gives each value.
  CudaSource source_;
  std::vector<std::string> definitions_;
  bool dynamic_shared_ = false;
  bool takes_grid_part_ = false;
  bool sets_registers_ = false;
};

/// Runs the passes that leave only what this family of dialects prints.
void legalise_for_cuda(ir::Module& module, std::uint32_t subgroup_size);

/// `value`, which needs no brackets, with its bits read as another type of the same size.
std::string bitcast(DType from, DType to, const std::string& value);

}  // namespace wavekiln::emit
