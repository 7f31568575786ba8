// Addresses, loads, stores and atomics. Every pointer is a plain address, moved in bytes.
#include "jit/writer.h"

namespace wavekiln::jit {
namespace {

using ir::Op;

/// Neighbouring bytes and halves move as words, wherever they start.
constexpr unsigned alignment = 1;

class MemoryWriter {
 public:
  MemoryWriter(const Writer& writer, const ir::Inst& inst) : writer_(writer), inst_(inst) {}

  [[nodiscard]] Value write() const {
    switch (inst_.op) {
      case Op::offset: return writer_.offset(operand(0), operand(1));
      case Op::element: return scaled(operand(1), pointee().stride);
      case Op::member:
        return writer_.offset(operand(0),
                              writer_.number(64, pointee().members[inst_.immediate(0)].offset));
      case Op::load:
      case Op::masked_load:
      case Op::gather: return load(writer_.source.type(inst_.result()));
      case Op::store:
      case Op::masked_store: return store(1);
      case Op::scatter: return store(2);
      case Op::atomic: return atomic();
      case Op::compare_exchange: return compare_exchange();
      case Op::fence: return LLVMBuildFence(writer_, ordering(), 0, "");
      default:  // A prefetch: to be read, to be kept in cache, as data.
        return writer_.call("llvm.prefetch", {writer_.pointer()},
                            {operand(0), word(0), word(3), word(1)});
    }
  }

 private:
  [[nodiscard]] Value operand(std::size_t index) const { return writer_.operand(inst_, index); }
  [[nodiscard]] Value word(std::uint64_t value) const { return writer_.number(32, value); }
  [[nodiscard]] const ir::Type& pointee() const {
    return writer_.source.types[writer_.source.type(inst_.operands[0]).element];
  }
  [[nodiscard]] Value mask() const {
    return writer_.to_condition(operand(inst_.operands.size() - 1));
  }

  /// With a vector of indices, a vector of addresses. LLVM reads indices as signed, as we do.
  [[nodiscard]] Value scaled(Value index, std::uint64_t bytes) const {
    return LLVMBuildGEP2(writer_, LLVMArrayType2(writer_.integer(8), bytes), operand(0), &index, 1,
                         "");
  }

  [[nodiscard]] Value load(const ir::Type& type) const {
    LLVMTypeRef stored = writer_.stored_type(type);
    Value loaded = nullptr;
    if (inst_.op == Op::load) {
      loaded = LLVMBuildLoad2(writer_, stored, operand(0), "");
      LLVMSetAlignment(loaded, alignment);
    } else if (inst_.op == Op::masked_load) {
      loaded = writer_.call("llvm.masked.load", {stored, writer_.pointer()},
                            {operand(0), word(alignment), mask(), LLVMConstNull(stored)});
    } else {
      Value addresses = scaled(operand(1), inst_.immediates[0]);
      Value all = LLVMConstAllOnes(Writer::like(stored, writer_.integer(1)));
      loaded = writer_.call("llvm.masked.gather", {stored, LLVMTypeOf(addresses)},
                            {addresses, word(alignment), all, LLVMGetPoison(stored)});
    }
    return writer_.from_stored(loaded, type);
  }

  [[nodiscard]] Value store(std::size_t index) const {
    const ir::Type& type = writer_.source.type(inst_.operands[index]);
    Value value = writer_.to_stored(operand(index), type);
    if (inst_.op == Op::store) {
      Value stored = LLVMBuildStore(writer_, value, operand(0));
      LLVMSetAlignment(stored, alignment);
      return stored;
    }
    const bool scatters = inst_.op == Op::scatter;
    Value to = scatters ? scaled(operand(1), inst_.immediates[0]) : operand(0);
    return writer_.call(scatters ? "llvm.masked.scatter" : "llvm.masked.store",
                        {LLVMTypeOf(value), LLVMTypeOf(to)}, {value, to, word(alignment), mask()});
  }

  /// The order is the last immediate of all that have one.
  [[nodiscard]] LLVMAtomicOrdering ordering() const {
    constexpr std::array orderings{LLVMAtomicOrderingMonotonic, LLVMAtomicOrderingAcquire,
                                   LLVMAtomicOrderingRelease, LLVMAtomicOrderingAcquireRelease};
    return orderings[inst_.immediates.back()];
  }

  [[nodiscard]] LLVMAtomicRMWBinOp update() const {
    const DType type = pointee().scalar;
    const bool is_signed = is_signed_integer(type);
    switch (inst_.immediate<ir::Combine>(0)) {
      case ir::Combine::add: return is_float(type) ? LLVMAtomicRMWBinOpFAdd : LLVMAtomicRMWBinOpAdd;
      case ir::Combine::min: return is_signed ? LLVMAtomicRMWBinOpMin : LLVMAtomicRMWBinOpUMin;
      case ir::Combine::max: return is_signed ? LLVMAtomicRMWBinOpMax : LLVMAtomicRMWBinOpUMax;
      case ir::Combine::bit_and: return LLVMAtomicRMWBinOpAnd;
      case ir::Combine::bit_or: return LLVMAtomicRMWBinOpOr;
      case ir::Combine::bit_xor: return LLVMAtomicRMWBinOpXor;
      case ir::Combine::exchange: return LLVMAtomicRMWBinOpXchg;
      case ir::Combine::multiply: break;
    }
    internal_error("no atomic multiplies");
  }

  [[nodiscard]] Value atomic() const {
    return LLVMBuildAtomicRMW(writer_, update(), operand(0), operand(1), ordering(), 0);
  }

  [[nodiscard]] Value compare_exchange() const {
    const LLVMAtomicOrdering success = ordering();
    const bool acquires =
        success == LLVMAtomicOrderingAcquire || success == LLVMAtomicOrderingAcquireRelease;
    Value pair = LLVMBuildAtomicCmpXchg(
        writer_, operand(0), operand(1), operand(2), success,
        acquires ? LLVMAtomicOrderingAcquire : LLVMAtomicOrderingMonotonic, 0);
    return LLVMBuildExtractValue(writer_, pair, 0, "");
  }

  const Writer& writer_;
  const ir::Inst& inst_;
};

}  // namespace

Value write_memory_op(const Writer& writer, const ir::Inst& inst) {
  return MemoryWriter(writer, inst).write();
}

}  // namespace wavekiln::jit
