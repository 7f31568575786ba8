// LLVM's passes for one kind of processor, from its IR to a file.
#pragma once

#include <llvm-c/TargetMachine.h>

#include <memory>
#include <string>

namespace wavekiln::jit {

/// A processor, in LLVM's words. Its target must have been initialised.
struct Machine {
  std::string triple;
  std::string processor;
  std::string features;
  bool mask_registers = false;

  bool operator==(const Machine&) const = default;
};

/// Making one takes as long as compiling a small kernel, so it serves many modules, one at a time.
class Generator {
 public:
  struct Settings {
    Machine machine;
    bool optimizes = true;
    /// Whether constants are made once, before the loops and branches that use them.
    bool hoists_constants = true;
    LLVMCodeGenFileType kind = LLVMObjectFile;

    bool operator==(const Settings&) const = default;
  };

  explicit Generator(Settings wanted);
  Generator(const Generator&) = delete;
  Generator& operator=(const Generator&) = delete;
  ~Generator();

  const Settings settings;

  /// Gives an empty module the machine's triple and layout of data.
  void prepare(LLVMModuleRef module) const;
  /// Gives an object file or assembly text.
  std::string run(LLVMModuleRef module);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace wavekiln::jit
