// Kernels that can be made in any size, and a measure of the memory that compiling them takes.
#pragma once

#include <wavekiln/wavekiln.h>

using Grown = wavekiln::Kernel<wavekiln::Span<const float>, wavekiln::Span<float>>;

struct Shape {
  const char* name;
  /// At a scale of 1 it has a few hundred instructions, as a usual kernel does.
  Grown (*make)(int scale);
};

std::span<const Shape> shapes();

/// The most that `new` has had out since the last call, beyond what it had out then.
std::size_t take_peak_bytes();
