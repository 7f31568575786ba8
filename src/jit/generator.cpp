// The one file that uses LLVM's C++ interface. The C interface builds the code generator anew for
// each module, cannot leave a pass out of it, and would link every pass that LLVM has.
#include "jit/generator.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Pass.h>
#include <llvm/PassInfo.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/Transforms/Scalar.h>

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "jit/handles.h"

namespace wavekiln::jit {
namespace {

/// Passes of the code generator that take time, and gain nothing on straight vector code for a
/// processor that reorders instructions by itself.
constexpr std::array<std::string_view, 19> left_out{"consthoist",
                                                    "early-ifcvt",
                                                    "early-tailduplication",
                                                    "expand-memcmp",
                                                    "machine-combiner",
                                                    "machine-latecleanup",
                                                    "machine-sink",
                                                    "mergeicmps",
                                                    "post-RA-sched",
                                                    "postra-machine-sink",
                                                    "shrink-wrap",
                                                    "stack-coloring",
                                                    "tailduplication",
                                                    "x86-avoid-SFB",
                                                    "x86-cmov-conversion",
                                                    "x86-domain-reassignment",
                                                    "x86-execution-domain-fix",
                                                    "x86-optimize-LEAs",
                                                    "x86-partial-reduction"};

class Passes final : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* given) override {
    std::unique_ptr<llvm::Pass> pass(given);
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info == nullptr ||
        std::ranges::count(left_out, std::string_view(info->getPassArgument())) == 0) {
      PassManager::add(pass.release());
    }
  }
};

/// Instruction selection takes a vector constant apart again at every look at each of its users.
/// Where knowing it would bring no better instruction, this pass makes it a value of the first
/// block, which other blocks cannot see into. It ends up in a register or in memory as before.
class HideConstants final : public llvm::FunctionPass {
 public:
  /// Without AVX-512, unsigned comparisons and conversions depend on what is known of integers.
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

}  // namespace

struct Generator::State {
  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::SmallString<0> file;
  llvm::raw_svector_ostream stream{file};
  Passes passes;
};

Generator::Generator(Settings wanted)
    : settings(std::move(wanted)), state_(std::make_unique<State>()) {
  const Machine& machine = settings.machine;
  std::string message;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(machine.triple, message);
  if (target == nullptr) llvm_failed("find the processor's target", message.c_str());
  state_->machine.reset(target->createTargetMachine(
      machine.triple, machine.processor, machine.features, {}, llvm::Reloc::PIC_,
      llvm::CodeModel::Small,
      settings.optimizes ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));

  Passes& passes = state_->passes;
  passes.add(llvm::createTargetTransformInfoWrapperPass(state_->machine->getTargetIRAnalysis()));
  if (settings.optimizes) {
    // Not instcombine: it would undo the way in which masks are held.
    passes.add(llvm::createSROAPass());
    passes.add(llvm::createCFGSimplificationPass());
    passes.add(llvm::createLICMPass());
    passes.add(llvm::createEarlyCSEPass(/*UseMemorySSA=*/true));
    passes.add(llvm::createCFGSimplificationPass());
    passes.add(new HideConstants(machine.mask_registers));
  }
  const auto kind = settings.kind == LLVMObjectFile ? llvm::CodeGenFileType::ObjectFile
                                                    : llvm::CodeGenFileType::AssemblyFile;
  if (state_->machine->addPassesToEmitFile(passes, state_->stream, nullptr, kind)) {
    llvm_failed("generate machine code", "the target cannot write such a file");
  }
}

Generator::~Generator() = default;

void Generator::prepare(LLVMModuleRef module) const {
  llvm::unwrap(module)->setTargetTriple(settings.machine.triple);
  llvm::unwrap(module)->setDataLayout(state_->machine->createDataLayout());
}

std::string Generator::run(LLVMModuleRef module) {
  state_->file.clear();
  state_->passes.run(*llvm::unwrap(module));
  return std::string(state_->file);
}

}  // namespace wavekiln::jit
