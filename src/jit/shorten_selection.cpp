// Both run last, since LLVM's other passes would undo them.
#include "jit/shorten_selection.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>

#include <algorithm>
#include <array>
#include <vector>

namespace wavekiln::jit {
namespace {

class HideConstants final : public llvm::FunctionPass {
 public:
  explicit HideConstants(bool words_too) : FunctionPass(id), words_too_(words_too) {}

  bool runOnFunction(llvm::Function& function) override {
    llvm::DenseMap<llvm::Constant*, llvm::Value*> hidden;
    const auto place = function.getEntryBlock().getTerminator()->getIterator();
    for (llvm::Instruction& inst : llvm::instructions(function)) {
      if (inst.getParent()->isEntryBlock() || !is_indifferent(inst)) continue;
      for (llvm::Use& use : inst.operands()) {
        auto* constant = llvm::dyn_cast<llvm::ConstantDataVector>(use.get());
        if (constant == nullptr || constant->isAllOnesValue()) continue;
        const llvm::Type* element = constant->getElementType();
        if (!element->isFloatTy() && !(words_too_ && element->isIntegerTy(32))) continue;
        llvm::Value*& value = hidden[constant];
        if (value == nullptr)
          value = llvm::CastInst::Create(llvm::Instruction::BitCast, constant, constant->getType(),
                                         "", place);
        use.set(value);
      }
    }
    return !hidden.empty();
  }

 private:
  static bool is_indifferent(const llvm::Instruction& inst) {
    using llvm::Instruction;
    if (const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&inst)) {
      return llvm::isa<llvm::MinMaxIntrinsic>(call) ||
             call->getIntrinsicID() == llvm::Intrinsic::fma;
    }
    constexpr std::array<unsigned, 11> opcodes{
        Instruction::And,  Instruction::Or,   Instruction::Xor,   Instruction::Add,
        Instruction::Sub,  Instruction::FAdd, Instruction::FSub,  Instruction::FMul,
        Instruction::FCmp, Instruction::ICmp, Instruction::Select};
    return std::ranges::count(opcodes, inst.getOpcode()) != 0;
  }

  static inline char id = 0;
  bool words_too_;
};

class FenceSources final : public llvm::FunctionPass {
 public:
  FenceSources() : FunctionPass(id) {}

  bool runOnFunction(llvm::Function& function) override {
    std::vector<llvm::Instruction*> sources;
    for (llvm::Instruction& inst : llvm::instructions(function)) {
      if (is_taken_apart(inst)) sources.push_back(&inst);
    }
    for (llvm::Instruction* source : sources) {
      const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(source->uses()));
      llvm::IRBuilder<> builder(source->getNextNode());
      llvm::Type* floats = source->getType()->getWithNewType(builder.getFloatTy());
      llvm::Value* fenced = builder.CreateBitCast(
          builder.CreateArithmeticFence(builder.CreateBitCast(source, floats), floats),
          source->getType());
      for (llvm::Use* use : uses) use->set(fenced);
    }
    return !sources.empty();
  }

 private:
  static bool is_taken_apart(const llvm::Instruction& inst) {
    constexpr int least_pieces = 4;
    const auto* type = llvm::dyn_cast<llvm::FixedVectorType>(inst.getType());
    if (type == nullptr || type->getScalarSizeInBits() != 32 ||
        llvm::isa<llvm::PHINode, llvm::LoadInst>(inst)) {
      return false;
    }
    const auto takes_piece = [](const llvm::User* user) {
      const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(user);
      return shuffle != nullptr ? shuffle->changesLength() && !shuffle->increasesLength()
                                : llvm::isa<llvm::ExtractElementInst>(user);
    };
    return llvm::count_if(inst.users(), takes_piece) >= least_pieces;
  }

  static inline char id = 0;
};

}  // namespace

std::unique_ptr<llvm::Pass> hide_constants(bool words_too) {
  return std::make_unique<HideConstants>(words_too);
}

std::unique_ptr<llvm::Pass> fence_sources() { return std::make_unique<FenceSources>(); }

}  // namespace wavekiln::jit
