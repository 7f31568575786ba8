// Gathers the families of operations, and describes them.
#include <algorithm>

#include "cli/console.h"
#include "cli/operations/families.h"

namespace wavekiln::cli {

const std::vector<Operation>& operations() {
  static const std::vector<Operation> table = [] {
    std::vector<Operation> all;
    for (const auto family : {product_operations, elementwise_operations, reduction_operations,
                              layer_operations, image_operations}) {
      for (Operation& operation : family()) all.push_back(std::move(operation));
    }
    return all;
  }();
  return table;
}

const Operation& find_operation(std::string_view name) {
  const auto found = std::ranges::find(operations(), name, &Operation::name);
  if (found == operations().end()) {
    wrong_usage("\"{}\" is no operation; the operations are {}", name,
                join(operations(), ", ", [](const Operation& known) { return known.name; }));
  }
  return *found;
}

std::string operations_help() {
  constexpr std::size_t width = 100;
  std::string help = "Operations, with their inputs, and their arguments' defaults in brackets:";
  for (const Operation& operation : operations()) {
    const std::string inputs =
        join(operation.inputs, " ", [](const Input& input) { return input.name; });
    help += text("\n  {:<28}{}", text("{} {}", operation.name, inputs), operation.summary);
    std::size_t column = width;
    for (const Option& option : operation.options) {
      const std::string usage = "  --arg " + option.usage();
      if (column + usage.size() > width) {
        help += "\n    ";
        column = 4;
      }
      help += usage;
      column += usage.size();
    }
  }
  return help;
}

}  // namespace wavekiln::cli
