// The operations that can be timed, each with its sizes, its count of work and its reference.
#pragma once

#include <functional>

#include "cli/operations.h"
#include "cli/outcome.h"

namespace wavekiln::cli {

struct Problem;

/// Takes an element's index in the result, its true value, and how far from that a right answer may
/// be before it is rounded to the result's type.
using Expect = std::function<void(std::size_t index, double value, double slack)>;

/// Sizes that keep each class of device busy for a moment. Commas stand between several.
struct DefaultSizes {
  std::string_view large_gpu;
  std::string_view processor;  ///< A CPU, or a small GPU.
  std::string_view software;
  std::string_view simulator;
};

struct Shapes {
  /// The operation's inputs, and then any tensor that `Workload::named_input` names.
  std::vector<Shape> inputs;
  Shape result;
};

struct Workload {
  std::string_view name;       ///< The operation's.
  std::string_view size_form;  ///< For people: "MxNxK".
  /// Those of the operation's arguments that a case may give, since the reference knows them.
  std::vector<std::string_view> options;
  std::vector<std::string> fixed_arguments;
  std::string_view named_input;
  /// Throws `UsageError` for a size that it cannot take.
  Shapes (*shapes)(const Shape& size, const Arguments& arguments);
  DefaultSizes sizes;
  /// On a GPU it is mostly run in 16-bit floats.
  bool prefers_halves = false;

  Work (*work)(const Problem& problem);
  /// Computes the result, or a sample of it, in float64.
  void (*reference)(const Problem& problem, const Expect& expect);
};

const std::vector<Workload>& workloads();

/// Throws `UsageError` for an unknown name.
const Workload& find_workload(std::string_view name);

/// Each with the form of its size, and its options.
std::string workloads_help();

}  // namespace wavekiln::cli
