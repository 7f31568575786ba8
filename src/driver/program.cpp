// From SPIR-V to machine code, by the same passes as a kernel of the library takes.
#include "driver/program.h"

#include "ir/verify.h"
#include "passes/keep_halves_wide.h"
#include "passes/optimize.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"

namespace wavekiln::driver {

Program::Program(spirv::reader::Translation read, const ShaderSource& source,
                 native::CodeStore* cache)
    : name_(read.module.name),
      group_threads_(read.module.group_threads()),
      parameters_(prepare(read, source.layouts, source.robust, /*leaves_loads=*/true)) {
  ir::Module& module = read.module;
  passes::promote_variables(module);
  ir::verify(module);
  passes::simplify(module);
  passes::optimize(module);
  if (!read.has_precise) passes::keep_halves_wide(module);
  const simd::Options options{.target = native::host_target(),
                              .lengths = parameters_.lengths_of_left_loads(module)};
  code_.emplace(std::move(module), options, cache);
}

void Program::dispatch(Execution& run, const Grid& grid) const {
  parameters_.write_words(run.compute, run.arguments);
  const ir::Size3& groups = grid.groups;
  run.compute_invocations += std::uint64_t{group_threads_} * groups[0] * groups[1] * groups[2];
  counted(run.counters, {.dispatches = 1}, name_, [&] {
    run.traced(
        name_, "kernel", [&] { return text("{} workgroups", join(groups, "x")); },
        [&] { run.runner.run(*code_, run.arguments, groups, grid.first); });
  });
}

}  // namespace wavekiln::driver
