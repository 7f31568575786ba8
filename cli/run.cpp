// `wavekiln run`: an operation from .npy files to a .npy file.
#include <algorithm>
#include <optional>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/job.h"
#include "cli/npy.h"
#include "cli/options.h"
#include "support/file.h"

namespace wavekiln::cli {
namespace {

void check_outputs(const Job& job, const std::string& output) {
  std::vector<std::string> paths{output};
  for (const Option& option : job.operation.options) {
    const std::optional<std::string> path = job.arguments.word(option.name);
    if (option.kind != Kind::result || !path) continue;
    if (is_same_destination(*path, output))
      wrong_usage("{} and the result need a file each", option.name);
    paths.push_back(*path);
  }
  if (std::ranges::any_of(paths, leads_to_terminal)) {
    wrong_usage("a .npy file is binary and stdout is a terminal; give -o a file");
  }
}

Array read_as(const std::string& path, Role role, std::optional<DType> asked) {
  Array array = read_npy(path);
  const std::optional<DType> type = asked ? type_under(role, *asked) : std::nullopt;
  if (!type || type == array.type) return array;
  return about(path, [&] { return convert(array, *type); });
}

}  // namespace

void run(const RunOptions& options) {
  const Operation& operation = find_operation(options.operation);
  const std::size_t count = operation.inputs.size();
  if (options.inputs.size() != count) {
    wrong_usage("{} takes {} input {}, not {}", operation.name, count,
                count == 1 ? "file" : "files", options.inputs.size());
  }
  Job job{operation, operation.parse_arguments(options.arguments)};
  std::optional<DType> type;
  if (!options.type.empty()) type = parse_type(options.type);
  check_outputs(job, options.output);

  for (std::size_t i = 0; i < count; ++i) {
    job.inputs.push_back(read_as(options.inputs[i], operation.inputs[i].role, type));
  }
  for (const Option& option : operation.options) {
    const std::optional<std::string> path = job.arguments.word(option.name);
    if (option.kind == Kind::tensor && path) {
      job.named[option.name] = read_as(*path, option.role, type);
    }
  }
  Results results;
  on_chosen_device(options.device, [&](const Device& device) { results = run_on(device, job); });
  for (const auto& [name, array] : results.named) write_npy(*job.arguments.word(name), array);
  write_npy(options.output, results.main);
}

}  // namespace wavekiln::cli
