// The values come from a buffer, so that the device converts them and not its compiler.
#include "backends/webgpu/half_check.h"

#include <algorithm>
#include <cmath>

#include "ir/evaluate.h"

namespace wavekiln::webgpu {
namespace {

constexpr const char* source = R"(
struct Trial { wide: f32, narrow: u32 }
@group(0) @binding(0) var<storage, read_write> trials: array<Trial>;

@compute @workgroup_size(1)
fn main(@builtin(workgroup_id) id: vec3<u32>) {
  let given = trials[id.x];
  trials[id.x] = Trial(unpack2x16float(given.narrow).x, pack2x16float(vec2(given.wide, 0f)));
}
)";

struct Trial {
  float wide;
  std::uint32_t narrow;
};

double value_of(std::uint32_t half) { return ir::to_double(DType::f16, half); }

std::uint32_t rounded(float value) {
  return static_cast<std::uint32_t>(ir::bits_of(DType::f16, value));
}

bool is_same(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

bool converts_f16_exactly(Gpu& gpu, Stream& stream) {
  std::vector<Trial> given;
  // Ties both ways, just past a tie, denormals, the edge of overflow, and the special values.
  for (const float size : {0x1.002p0F, 0x1.006p0F, 0x1.002002p0F, 0x1p-25F, 0x1.8p-24F,
                           0x1.ffcp-15F, 65519.0F, 65520.0F, 1e30F, 0.0F, INFINITY, NAN}) {
    for (const float value : {size, -size}) given.push_back({value, rounded(value)});
  }
  const Span buffer = stream.allocate(std::span(given).size_bytes());
  stream.write(buffer, std::as_bytes(std::span(given)).data());
  stream.dispatch(gpu.create_pipeline("the check of f16", source, std::array{BindingType::storage}),
                  std::array{buffer}, {}, {static_cast<std::uint32_t>(given.size()), 1, 1});
  std::vector<Trial> found(given.size());
  stream.read(buffer, std::as_writable_bytes(std::span(found)).data());

  return std::ranges::equal(given, found, [](const Trial& before, const Trial& after) {
    const double expected = value_of(before.narrow);
    return is_same(expected, after.wide) && after.narrow <= 0xffff &&
           is_same(expected, value_of(after.narrow));
  });
}

}  // namespace wavekiln::webgpu
