// A kernel as StableHLO. That has arrays of fixed shapes and no threads, so a program stands for a
// whole launch: it takes the buffers and gives the new contents of those that are written.
#pragma once

#include "ir/module.h"

namespace wavekiln::emit::stablehlo {

/// How a parameter reaches the program.
struct Use {
  enum Kind : std::uint8_t {
    buffer,
    fixed,   ///< An integer on which addresses or branches depend. It is part of the program.
    passed,  ///< Any other scalar.
  };
  Kind kind = passed;
  std::uint32_t unit = 0;  ///< The bytes of a buffer's smallest scalar.
  bool written = false;
};

/// All that the program for a launch depends on.
struct Launch {
  /// An allocation, which several parameters may share.
  struct Storage {
    std::uint64_t bytes = 0;  ///< A multiple of 16.
    std::uint32_t unit = 0;   ///< It is an array of unsigned integers of this size.
    bool written = false;
    auto operator<=>(const Storage&) const = default;
  };
  struct Argument {
    std::size_t storage = 0;
    std::uint64_t bits = 0;  ///< A buffer's offset in bytes, or a fixed scalar.
    auto operator<=>(const Argument&) const = default;
  };

  ir::Size3 groups{};
  std::vector<Storage> storages;
  std::vector<Argument> arguments;
  auto operator<=>(const Launch&) const = default;
};

class Kernel {
 public:
  /// Takes what `hal::Device::compile` takes. Throws `unsupported`, with the line, for what needs
  /// threads that work together.
  explicit Kernel(ir::Module module);

  [[nodiscard]] const ir::Module& module() const { return module_; }
  [[nodiscard]] const std::vector<Use>& uses() const { return uses_; }
  /// The parameter or variable that a pointer leads into.
  [[nodiscard]] ir::ValueId root(ir::ValueId pointer) const { return roots_.get(pointer); }

  /// `main` takes the storages and then, if any scalars are passed, two u32 for each. It gives the
  /// storages that are written, in their own memory.
  [[nodiscard]] std::string source(const Launch& launch) const;

 private:
  ir::Module module_;
  std::vector<Use> uses_;
  ir::ValueMap<ir::ValueId> roots_;
};

/// The bytes of the smallest scalar in a type.
std::uint32_t smallest_scalar(const ir::Types& types, ir::TypeId id);

}  // namespace wavekiln::emit::stablehlo
