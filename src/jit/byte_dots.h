// Finds sums of the products of two words' four bytes, for which x86 has instructions.
#pragma once

#include <optional>

#include "jit/writer.h"

namespace wavekiln::jit {

class ByteDots {
 public:
  /// `features` are LLVM's: "+avx2,-avx512f".
  ByteDots(const Writer& writer, const ir::ValueMap<const ir::Inst*>& definitions,
           std::string_view features);

  /// Writes an `add` of vectors that completes such a sum; gives null for any other instruction.
  [[nodiscard]] Value write(const ir::Inst& inst) const;

 private:
  struct Byte {
    ir::ValueId word;
    unsigned place;
    bool is_signed;
  };

  [[nodiscard]] const ir::Inst* made_by(ir::ValueId value) const;
  [[nodiscard]] std::optional<std::uint64_t> constant_operand(const ir::Inst* inst,
                                                              ir::Op op) const;
  [[nodiscard]] std::optional<Byte> byte_at(ir::ValueId shifted, bool is_signed) const;
  [[nodiscard]] std::optional<Byte> byte_of(ir::ValueId value) const;
  [[nodiscard]] bool has_small_bytes(ir::ValueId word) const;
  [[nodiscard]] Value by_words(const std::string& intrinsic, const std::vector<Value>& in,
                               unsigned element_bits) const;
  [[nodiscard]] Value write_fused(Byte a, Byte b) const;
  [[nodiscard]] Value write_in_pairs(const Byte& a, const Byte& b) const;

  const Writer& writer_;
  const ir::ValueMap<const ir::Inst*>& definitions_;
  unsigned widest_ = 0;  ///< Words in a register; 0 if there are no such instructions.
  bool has_vnni_ = false;
};

}  // namespace wavekiln::jit
