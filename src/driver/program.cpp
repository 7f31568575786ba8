// From SPIR-V to machine code, by the same passes as a kernel of the library takes.
#include "driver/program.h"

#include "ir/verify.h"
#include "passes/keep_halves_wide.h"
#include "passes/optimize.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"

namespace wavekiln::driver {
namespace {

/// Vulkan lets a driver ignore debugPrintfEXT, and an access out of bounds is not to be reported.
void drop_reports(ir::Region& region) {
  std::erase_if(region.body, [](const ir::Inst& inst) {
    return inst.op == ir::Op::print || inst.op == ir::Op::fail;
  });
  for (ir::Inst& inst : region.body) std::ranges::for_each(inst.regions, drop_reports);
}

}  // namespace

Program::Program(spirv::reader::Translation read, const ShaderSource& source,
                 native::CodeStore* cache)
    : name_(read.module.name),
      group_threads_(read.module.group_threads()),
      parameters_(read, source.layouts) {
  ir::Module& module = read.module;
  if (source.robust) {
    parameters_.add_lengths(passes::guard_accesses(
        module, {.reports = false, .unbounded = spirv::reader::unbounded_parameters(read)}));
  }
  drop_reports(module.body);
  passes::promote_variables(module);
  ir::verify(module);
  passes::simplify(module);
  passes::optimize(module);
  if (!read.has_precise) passes::keep_halves_wide(module);
  code_.emplace(std::move(module), simd::Options{native::host_target()}, cache);
}

void Program::dispatch(Execution& run, const Grid& grid) const {
  run.arguments.resize(parameters_.count());
  for (std::size_t i = 0; i < run.arguments.size(); ++i) {
    const auto [memory, bits] = parameters_.argument(i, run.bindings);
    run.arguments[i] =
        memory.data() != nullptr ? reinterpret_cast<std::uintptr_t>(memory.data()) : bits;
  }
  const ir::Size3& groups = grid.groups;
  run.compute_invocations += std::uint64_t{group_threads_} * groups[0] * groups[1] * groups[2];
  counted(run.counters, {.dispatches = 1}, name_, [&] {
    run.traced(
        name_, "kernel", [&] { return text("{} workgroups", join(groups, "x")); },
        [&] { run.runner.run(*code_, run.arguments, groups, grid.first); });
  });
}

}  // namespace wavekiln::driver
