// Runs a kernel's C++ function once and gives the IR that it recorded.
#pragma once

#include <wavekiln/detail/signature.h>

#include "ir/module.h"

namespace wavekiln::dsl {

inline constexpr std::uint64_t not_given = UINT64_MAX;

/// What a launch fixes about a kernel at compile time.
struct Specialisation {
  bool tiles = false;  ///< Launched without a grid.
  ir::Size3 group_size{1, 1, 1};
  std::uint64_t aligned = 0;       ///< A bit for each of the first 64 parameters; see `ir::Param`.
  std::uint64_t column_major = 0;  ///< The same, for matrices that are transposed views.
  /// For each constant, image, sampler and `Any` parameter in turn. For the last, its `DType`, or
  /// `not_given`.
  std::vector<std::uint64_t> constants;
  /// Constants stay parameters, marked as `specialised`.
  bool exported = false;
  /// Variables stay in memory and nothing is simplified.
  bool as_written = false;
  auto operator<=>(const Specialisation&) const = default;
};

}  // namespace wavekiln::dsl

struct wavekiln::detail::KernelDefinition {
  std::string name;
  std::vector<Parameter> parameters;
  /// Gives a module that is verified and simplified, unless it is wanted `as_written`. Its
  /// parameters are, for each of the kernel's in turn: a scalar (a bool as a u32); a composite's
  /// scalars; a span's pointer and size; those of an `ir::MatrixParam`; or none for a constant
  /// or an `Any` that was not given.
  std::function<ir::Module(const KernelDefinition&, const DeviceInfo&, const dsl::Specialisation&)>
      build;
  /// Set for a kernel that was given no name, so that an error of its launch says which it is.
  SourceLine where{};
};
