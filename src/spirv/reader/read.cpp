// The reader from top to bottom.
#include "spirv/reader/read.h"

#include "ir/verify.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"
#include "spirv/reader/instructions.h"
#include "spirv/reader/limits.h"
#include "spirv/reader/resources.h"
#include "spirv/reader/tidy.h"
#include "support/error.h"

namespace wavekiln::spirv::reader {
namespace {

void settle_group_size(Reader& reader) {
  const Extent size = reader.out.description.group_size;
  const std::array sides{size.x, size.y, size.z};
  std::uint64_t threads = 1;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    threads *= sides[axis];
    if (threads == 0 || threads > limits::group_threads) {
      reader.refuse(threads == 0 ? ErrorCode::invalid_kernel : ErrorCode::limit_exceeded,
                    text("a workgroup of {} is outside the limit of 1 to {} threads",
                         join(sides, "x"), limits::group_threads));
    }
    reader.out.module.group_size[axis] = static_cast<std::uint32_t>(sides[axis]);
  }
}

void translate(Reader& reader) {
  ir::Module& module = reader.out.module;
  module.name = reader.options.name;
  module.stage = reader.options.stage;
  settle_group_size(reader);
  read_code(reader);
  settle_fences(reader);
  settle_writes(reader);
  carry_escaping_values(module);
  hoist_tables(reader.out, reader.options.tables_in_buffers);
  reader.limit(count_carried_values(module), limits::carried_values,
               "values that branches and loops carry");
  ir::verify(module);
  if (reader.options.as_written) return;
  passes::promote_variables(module);
  passes::simplify(module);
}

/// Gives errors the module's name and the source line that was being read.
Translation run(std::span<const std::uint32_t> words, const Options& options, bool with_code,
                Targets& targets) {
  Translation result;
  std::optional<Binary> binary;
  std::optional<Reader> reader;
  try {
    reader.emplace(binary.emplace(words), options, result, targets);
    read_declarations(*reader);
    reader->builder.line = ir::no_line;
    if (with_code) translate(*reader);
  } catch (const Error& error) {
    const ir::LineId line = reader ? reader->builder.line : ir::no_line;
    throw_error(error.code(), text("{}: {}", options.name, error.what()),
                result.module.lines[static_cast<std::size_t>(line)]);
  }
  return result;
}

}  // namespace

ShaderInterface describe(std::span<const std::uint32_t> words, const Options& options) {
  Targets targets;
  return run(words, options, false, targets).description;
}

Translation read(std::span<const std::uint32_t> words, const Options& options) {
  Targets targets;
  while (true) {
    Translation result = run(words, options, true, targets);
    if (!std::exchange(targets.came_late, false)) return result;
    targets.followed.clear();
    ++targets.readings;
  }
}

std::vector<std::size_t> unbounded_parameters(const Translation& translation) {
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < translation.sources.size(); ++i) {
    if (translation.sources[i].kind == Source::Kind::memory) found.push_back(i);
  }
  return found;
}

}  // namespace wavekiln::spirv::reader
