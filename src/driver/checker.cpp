// The interpreter stops at a shader's first fault. It therefore works on copies, and the machine
// code then does the real work, so that the application carries on with whole results.
#include <list>

#include "driver/program.h"
#include "interp/interpreter.h"
#include "ir/verify.h"
#include "passes/keep_visible.h"
#include "passes/promote_variables.h"
#include "spirv/reader/limits.h"
#include "support/error.h"
#include "support/log.h"

namespace wavekiln::driver {
namespace {

spirv::reader::Translation read_to_check(const ShaderSource& source) {
  spirv::reader::Options options = source.options;
  options.check_indices = options.fences_in_place = options.as_written = true;
  return spirv::reader::read(*source.words, options);
}

/// Arguments that overlap must be parts of one block, or races between them would go unseen. A
/// block that may be written is replaced by a copy, which lasts as long as what this gives.
/// Arguments beyond the parameters are buffers that are reached by address.
std::list<HostMemory> isolate(std::span<interp::Argument> arguments,
                              std::span<const ir::Param> params) {
  std::vector<std::size_t> order;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments[i].memory.empty()) order.push_back(i);
  }
  std::ranges::sort(order, {}, [&](std::size_t i) { return arguments[i].memory.data(); });
  std::list<HostMemory> copies;
  for (auto first = order.begin(), last = first; first != order.end(); first = last) {
    std::byte* const begin = arguments[*first].memory.data();
    std::byte* end = begin + 1;
    bool written = false;
    for (; last != order.end() && arguments[*last].memory.data() < end; ++last) {
      end = std::max(end, std::to_address(arguments[*last].memory.end()));
      written = written || *last >= params.size() || !params[*last].read_only;
    }
    std::byte* const block = written ? copies.emplace_back(end - begin).data() : begin;
    if (written) std::copy(begin, end, block);
    for (const std::size_t i : std::span(first, last)) {
      interp::Argument& argument = arguments[i];
      argument.start = argument.memory.data() - begin;
      argument.memory = {block, argument.start + argument.memory.size()};
    }
  }
  return copies;
}

}  // namespace

Checker::Checker(const ShaderSource& source) : Checker(read_to_check(source), source) {
  module_.subgroup_size = source.options.subgroup_size;
}

Checker::Checker(spirv::reader::Translation read, const ShaderSource& source)
    : parameters_(read, source.layouts),
      by_address_(spirv::reader::unbounded_parameters(read)),
      addresses_(*source.addresses),
      module_(std::move(read.module)) {
  passes::keep_unwritten_variables(module_);
  passes::promote_variables(module_);
  ir::verify(module_);
}

void Checker::check(const Bindings& bindings, const Grid& grid) {
  if (grid.first != ir::Size3{})
    return report("base", module_.name + ": a dispatch with a base workgroup is not checked");
  // An unused descriptor may have outlived its memory, which therefore cannot be copied.
  if (parameters_.look_descriptors_up()) {
    return report("table", text("{}: a computed index into more than {} descriptors is not checked",
                                module_.name, spirv::reader::limits::descriptors_in_array));
  }
  std::vector<interp::Argument> arguments;
  for (std::size_t i = 0; i < parameters_.count(); ++i) {
    const auto [memory, bits] = parameters_.argument(i, bindings);
    arguments.push_back({memory, bits});
  }
  for (const std::size_t index : by_address_) arguments[index].by_address = true;
  std::list<HostMemory> copies;
  addresses_.with_ranges([&](AddressBook::Ranges ranges) {
    for (const std::span<std::byte> range : by_address_.empty() ? ranges.first(0) : ranges)
      arguments.push_back({range, reinterpret_cast<std::uintptr_t>(range.data())});
    copies = isolate(arguments, module_.params);
  });
  const std::span all(arguments);
  try {
    interp::run(module_, grid.groups, all.first(parameters_.count()),
                all.subspan(parameters_.count()));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kernel_fault) throw;
    report(text("{}:{}", error.where().file, error.where().line), error.what());
  }
}

void Checker::report(const std::string& place, std::string_view message) {
  const std::scoped_lock lock(mutex_);
  if (reported_.insert(place).second) log_line(LogLevel::warning, "check: {}", message);
}

}  // namespace wavekiln::driver
