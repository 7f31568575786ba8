// Runs a piece of raster's IR in the interpreter, which faults on any access outside a buffer.
#pragma once

#include <bit>
#include <map>

#include "interp/interpreter.h"
#include "ir/verify.h"
#include "raster/sample_code.h"

namespace wavekiln::raster::testing {

using Row = std::vector<std::uint32_t>;

inline std::uint32_t bits(double value) {
  return std::bit_cast<std::uint32_t>(static_cast<float>(value));
}
inline float real(std::uint32_t word) { return std::bit_cast<float>(word); }

/// Channels of one kind, from the lowest bits up.
inline Format packed(Numeric numeric, std::initializer_list<int> widths) {
  Format format;
  int offset = 0;
  std::size_t channel = 0;
  for (const int width : widths) {
    format.channels[channel++] = {static_cast<std::uint8_t>(offset),
                                  static_cast<std::uint8_t>(width), numeric};
    offset += width;
  }
  format.bytes = static_cast<std::uint8_t>((offset + 7) / 8);
  return format;
}

/// Gives what `code` makes of each row, whose words it gets as u32.
inline std::vector<Row> run_code(const std::vector<Row>& rows,
                                 const std::function<Terms(const Terms&, const Parameters&)>& code,
                                 const View& view = {}, const Sampler& sampler = {},
                                 std::uint32_t subgroup_size = 0) {
  ir::Module module;
  module.name = "test";
  module.subgroup_size = subgroup_size;
  ir::Builder builder(module, module.body);
  const ir::TypeId words =
      module.types.pointer(ir::Space::global, module.types.array(ir::u32_type, 0));
  const ir::ValueId in = module.add_param(words, "in", true);
  const ir::ValueId out = module.add_param(words, "out");
  module.group_size[0] = static_cast<std::uint32_t>(rows.size());
  const Term thread(builder, builder.builtin(ir::Builtin::global_id));

  std::vector<interp::Argument> arguments(2);
  std::map<Argument, ir::ValueId> made;
  const Parameters parameters = [&](Argument which, ir::TypeId type) {
    if (made.contains(which)) return made[which];
    const ArgumentValue value =
        which < Argument::lod_bias ? value_of(view, which) : value_of(sampler, which);
    arguments.push_back(
        {{static_cast<std::byte*>(const_cast<void*>(value.memory)), value.bytes}, value.bits});
    return made[which] = module.add_param(type, "argument");
  };
  const auto word = [&](ir::ValueId buffer, std::size_t count, std::size_t i) {
    return builder.element(buffer, (thread * count + i).id());
  };
  Terms given;
  for (std::size_t i = 0; i < rows[0].size(); ++i) {
    given.emplace_back(builder, builder.load(word(in, rows[0].size(), i)));
  }
  const Terms results = code(given, parameters);
  for (std::size_t i = 0; i < results.size(); ++i) {
    builder.store(word(out, results.size(), i), results[i].as_unsigned().id());
  }
  builder.return_();
  ir::verify(module);

  Row input;
  for (const Row& row : rows) input.insert(input.end(), row.begin(), row.end());
  Row output(rows.size() * results.size());
  arguments[0].memory = std::as_writable_bytes(std::span(input));
  arguments[1].memory = std::as_writable_bytes(std::span(output));
  interp::run(module, {1, 1, 1}, arguments);
  std::vector<Row> found;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const auto part = std::span(output).subspan(i * results.size(), results.size());
    found.emplace_back(part.begin(), part.end());
  }
  return found;
}

}  // namespace wavekiln::raster::testing
