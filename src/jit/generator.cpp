// This needs LLVM's C++ interface. The C interface builds the code generator anew for
// each module, cannot leave a pass out of it, and would link every pass that LLVM has.
#include "jit/generator.h"

#include <llvm/Analysis/TargetTransformInfo.h>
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
#include "jit/shorten_selection.h"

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
  explicit Passes(bool hoists) : hoists_(hoists) {}

  void add(llvm::Pass* given) override {
    std::unique_ptr<llvm::Pass> pass(given);
    const llvm::PassInfo* info = llvm::Pass::lookupPassInfo(pass->getPassID());
    if (info == nullptr || is_wanted(info->getPassArgument())) PassManager::add(pass.release());
  }

 private:
  [[nodiscard]] bool is_wanted(std::string_view name) const {
    return name == "early-machinelicm" ? hoists_ : std::ranges::count(left_out, name) == 0;
  }

  bool hoists_;
};

}  // namespace

struct Generator::State {
  explicit State(bool hoists) : passes(hoists) {}

  std::unique_ptr<llvm::TargetMachine> machine;
  llvm::SmallString<0> file;
  llvm::raw_svector_ostream stream{file};
  Passes passes;
};

Generator::Generator(Settings wanted) : settings(std::move(wanted)) {
  const Machine& machine = settings.machine;
  std::string message;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(machine.triple, message);
  if (target == nullptr) llvm_failed("find the processor's target", message.c_str());
  // Owned only once it is whole: half made, LLVM's objects do not survive their destructors.
  auto* const state = new State(settings.hoists_constants);
  state->machine.reset(target->createTargetMachine(
      machine.triple, machine.processor, machine.features, {}, llvm::Reloc::PIC_,
      llvm::CodeModel::Small,
      settings.optimizes ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::None));

  Passes& passes = state->passes;
  passes.add(llvm::createTargetTransformInfoWrapperPass(state->machine->getTargetIRAnalysis()));
  if (settings.optimizes) {
    // Not instcombine: it would undo the way in which masks are held.
    passes.add(llvm::createSROAPass());
    passes.add(llvm::createCFGSimplificationPass());
    passes.add(llvm::createLICMPass());
    passes.add(llvm::createEarlyCSEPass(/*UseMemorySSA=*/true));
    passes.add(llvm::createCFGSimplificationPass());
    passes.add(fence_sources().release());
    if (settings.hoists_constants) passes.add(hide_constants(machine.mask_registers).release());
  }
  const auto kind = settings.kind == LLVMObjectFile ? llvm::CodeGenFileType::ObjectFile
                                                    : llvm::CodeGenFileType::AssemblyFile;
  if (state->machine->addPassesToEmitFile(passes, state->stream, nullptr, kind)) {
    llvm_failed("generate machine code", "the target cannot write such a file");
  }
  state_.reset(state);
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
