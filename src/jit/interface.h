// The boundary of the module library that holds LLVM. No exception crosses it, and no LLVM type.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ir/module.h"

namespace wavekiln::jit {

/// Runs the workgroups from `begin_x` up to `end_x` of one row. `arguments` has a word for each
/// parameter: an address, or a scalar's bits. `scratch` is aligned to a cache line.
using Entry = void (*)(const std::uint64_t* arguments, std::byte* scratch,
                       const std::uint32_t* group_count, std::uint32_t begin_x, std::uint32_t end_x,
                       std::uint32_t y, std::uint32_t z);

struct Object {
  std::string file;                 ///< An object file.
  std::uint64_t scratch_bytes = 0;  ///< What each thread that calls its `Entry` must bring.
};

/// All may be called from any thread. Those that can fail give an empty result and leave the
/// reason in `failure`, which stays empty if memory is short.
struct Compiler {
  /// The running processor, in full: objects suit no other.
  std::string (*describe_machine)() noexcept;
  /// Takes a lane-level module that `simd::lower` made for a target with or without mask registers.
  /// `name` is that of its function, and must differ for different code.
  Object (*compile)(const ir::Module& module, bool mask_registers, const std::string& name,
                    std::string& failure) noexcept;
  /// Each `load` that succeeds needs a `release`. Loads of one name share their code.
  Entry (*load)(std::string_view file, const std::string& name, bool for_debugger,
                std::string& failure) noexcept;
  void (*release)(const std::string& name) noexcept;
};

/// A module is passed as it lies in memory, so both sides must be of one version and agree on the
/// opcodes and on the standard library's layout.
struct Version {
  std::array<char, 32> release{WAVEKILN_VERSION};
  std::uint64_t opcodes = ir::op_table().size();
  std::uint64_t module_bytes = sizeof(ir::Module);
  bool operator==(const Version&) const = default;
};

/// The library's one symbol. It gives null to a caller of another version.
using GetCompiler = const Compiler*(const Version* caller) noexcept;
inline constexpr const char* get_compiler_symbol = "wavekiln_jit_compiler";

}  // namespace wavekiln::jit
