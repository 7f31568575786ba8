// What `bench` measures: an operation, an element type, a size and options.
#pragma once

#include <wavekiln/device_info.h>

#include "cli/array.h"
#include "cli/bench/workloads.h"

namespace wavekiln::cli {

/// A case as it was typed: OP[:TYPE][:SIZE][:OPTION]...
struct CaseRequest {
  const Workload* workload = nullptr;
  std::optional<DType> type;
  std::optional<Shape> size;
  std::vector<std::string> options;
  Arguments arguments;
};

/// The unit of timing. On a GPU it is a graph, so that launching costs nothing, of calls that take
/// turns among copies of the inputs, so that none finds the last one's in the cache.
struct Lap {
  unsigned calls = 1;
  unsigned sets = 1;
};

struct Case {
  const Workload* workload = nullptr;
  DType type = DType::f32;
  Shape size;
  std::vector<std::string> options;  ///< As typed.
  Arguments arguments;
  Lap lap;

  /// "matmul:bf16:4096x4096x4096:transpose_b", which can be typed again.
  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool is(std::string_view operation) const { return workload->name == operation; }
  [[nodiscard]] Shapes shapes() const { return workload->shapes(size, arguments); }
  [[nodiscard]] DType result_type() const;
};

/// A case with its inputs. It outlives its contenders.
struct Problem : Case {
  std::vector<Array> inputs;
  Shape result_shape;
};

/// No words at all ask for every workload. Throws `UsageError`.
std::vector<CaseRequest> parse_cases(const std::vector<std::string>& words);

/// Fills in what was left out with what suits the device.
std::vector<Case> complete_cases(const std::vector<CaseRequest>& requests,
                                 const DeviceInfo& device);

/// Its inputs are the same every time. Floats are close to a standard normal distribution.
Problem random_problem(const Case& of);

}  // namespace wavekiln::cli
