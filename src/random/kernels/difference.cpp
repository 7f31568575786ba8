// Compares the buffers that two runs of a random kernel leave.
#include <cmath>
#include <cstring>
#include <limits>

#include "ir/evaluate.h"
#include "random/kernels/random_kernel.h"
#include "support/format.h"

namespace wavekiln::test {
namespace {

ir::Bits element(const std::vector<std::uint32_t>& words, DType type, std::size_t index) {
  ir::Bits bits = 0;
  std::memcpy(&bits, &std::as_bytes(std::span(words))[index * size_of(type)], size_of(type));
  return bits;
}

double tolerance(DType type) {
  if (type == DType::f32) return float_tolerance * std::numeric_limits<float>::epsilon();
  if (type == DType::f64) return float_tolerance * std::numeric_limits<double>::epsilon();
  return 0x1p-100;
}

bool agree(DType type, ir::Bits a, ir::Bits b) {
  if (!is_float(type)) return a == b;
  return std::abs(ir::to_double(type, a) - ir::to_double(type, b)) <= tolerance(type);
}

std::string show(DType type, ir::Bits bits) {
  return is_float(type) ? text("{}", ir::to_double(type, bits)) : text("{:#x}", bits);
}

}  // namespace

std::optional<std::string> find_difference(const RandomKernel& kernel, const Buffers& expected,
                                           const Buffers& actual) {
  for (std::size_t buffer = 0; buffer < expected.size(); ++buffer) {
    const DType type = kernel.scalars[buffer];
    for (std::size_t i = 0; i < expected[buffer].size() * 4 / size_of(type); ++i) {
      const ir::Bits wanted = element(expected[buffer], type, i);
      const ir::Bits got = element(actual[buffer], type, i);
      if (agree(type, wanted, got)) continue;
      return text("{} {} of \"{}\" (parameter {}) is {}, not {}", to_string(type), i,
                  kernel.module.params[buffer].name, buffer, show(type, got), show(type, wanted));
    }
  }
  return std::nullopt;
}

}  // namespace wavekiln::test
