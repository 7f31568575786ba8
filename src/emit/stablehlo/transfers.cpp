#include "emit/stablehlo/transfers.h"

#include <array>

#include "emit/stablehlo/writer.h"

namespace wavekiln::emit::stablehlo {

std::string zeros_source(std::uint64_t bytes, std::uint32_t unit) {
  Writer writer;
  return writer.module("zeros", {}, {}, [&](const Tensors& /*params*/) {
    return Tensors{writer.broadcast(writer.constant(unsigned_type(unit), 0), {bytes / unit})};
  });
}

std::string recast_source(std::uint64_t bytes, std::uint32_t from, std::uint32_t to) {
  // The narrower type has a last axis for the parts of a wider unit.
  const auto sides = [&](std::uint32_t unit, std::uint32_t other) {
    return unit < other ? Sides{bytes / other, other / unit} : Sides{bytes / unit};
  };
  Writer writer;
  return writer.module(
      "recast", {{"", unsigned_type(from), {bytes / from}}}, {}, [&](const Tensors& params) {
        const Tensor cast =
            writer.op("bitcast_convert", {writer.reshape(params[0], sides(from, to))},
                      unsigned_type(to), sides(to, from));
        return Tensors{writer.reshape(cast, {bytes / to})};
      });
}

std::string copy_source(std::uint64_t to_bytes, std::uint64_t from_bytes, std::uint64_t bytes,
                        std::uint32_t unit) {
  const DType type = unsigned_type(unit);
  Writer writer;
  return writer.module(
      "copy",
      {{"", type, {to_bytes / unit}}, {"", type, {from_bytes / unit}}, {"", DType::u64, {2}}},
      std::array<std::size_t, 1>{0}, [&](const Tensors& params) {
        const auto start = [&](std::int64_t which) {
          return writer.reshape(
              writer.window(params[2], {1}, writer.constant(DType::u64, 0), which), {});
        };
        const Tensor part = writer.dynamic_slice(params[1], {start(1)}, {bytes / unit});
        return Tensors{writer.update(params[0], part, start(0))};
      });
}

}  // namespace wavekiln::emit::stablehlo
