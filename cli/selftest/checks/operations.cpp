// Every operation of the command's table, on each type and on sizes that fit no tile or vector. It
// is held to float64 on the host where `bench` has such a reference, and else to the interpreter.
#include <cmath>
#include <random>

#include "cli/bench/check.h"
#include "cli/bench/references.h"
#include "cli/bench/resident.h"
#include "cli/job.h"
#include "cli/options.h"
#include "cli/selftest/checks/checks.h"
#include "support/error.h"

namespace wavekiln::cli {
namespace {

using enum DType;

struct Plan {
  std::string_view operation;
  /// Each is SIZE[:OPTION]..., as in a case of `bench`. f32 takes all, and other types the first.
  std::vector<std::string_view> variants{"5x67", "3x1031"};
  std::vector<DType> more_types;  ///< Beside the floats of 16 bits or more.
};

Plan plan_for(std::string_view operation) {
  const std::vector<std::string_view> usual = Plan{}.variants;
  const std::vector<std::string_view> along_axes{"5x67:axis=1", "67x5:axis=0", "3x1031"};
  const std::vector integers{i8, u16, i32, u64};
  const std::vector<Plan> plans{
      {"matmul",
       {"136x72x80", "33x17x65", "1x67x131:transpose_b", "72x40x48:transpose_b:tf32"},
       {i8, f8e4m3, f8e5m2}},
      {"quantized_matmul", {"1x37x96", "19x37x96:format=q8_0"}},
      {"quantize", {"5x96", "3x160:format=q8_0"}},
      {"quantize_scaled", {"5x96", "3x160:axis=1"}},
      {"dequantize", {"5x96", "3x160:format=q8_0"}},
      {"attention", {"1x2x37x64:causal", "2x1x19x24"}},
      {"conv2d", {"2x5x7x9"}},
      {"max_pool2d", {"2x3x7x9", "1x2x9x8:window=3:stride=2:padding=1"}},
      {"avg_pool2d", {"2x3x7x9", "1x2x9x8:window=3:stride=2:padding=1"}},
      {"batch_norm", {"2x3x7x9"}},
      {"rope", {"3x5x34", "3x5x34:interleaved=true"}},
      {"index_copy", {"5x67", "3x131:axis=1"}},
      {"fill", {"5x67:value=3"}, integers},
      {"cast", {"5x67:dtype=i32", "3x1031:dtype=f16"}, {i8}},
      {"add", usual, integers},
      {"mul", usual, integers},
      {"transpose", usual, integers},
      {"sum", {"5x67", "70001"}, {i32}},
      {"dot", {"5x67", "70001"}},
      {"cumsum", {"5x67", "20011"}, {i32}},
      {"prod", along_axes},
      {"max", along_axes, integers},
      {"min", along_axes},
      {"argmax", along_axes, {i32}},
  };
  const auto found = std::ranges::find(plans, operation, &Plan::operation);
  return found == plans.end() ? Plan{operation} : *found;
}

void check_against_host(const Device& device, const std::string& name) {
  Case of = complete_cases(parse_cases({name}), device.info()).front();
  of.lap = {};
  require(device, of.type);
  require(device, of.result_type());
  const Problem problem = random_problem(of);
  check_result(problem, download(ResidentProblem(problem, device).call()));
}

/// Its result is exact only on inputs that are made for it.
bool is_rounding(std::string_view operation) {
  return operation.ends_with("quantize") || operation == "quantize_scaled";
}

/// A number that every float type holds exactly, from a draw of 1 to 127 with either sign.
double float_for(const Job& job, std::size_t index, int draw) {
  const std::string_view operation = job.operation.name;
  if (operation == "prod") return 1 + draw % 8 / 128.0;  // No product overflows.
  if (!is_rounding(operation)) return draw / 64.0;
  // A block's first weight makes its scale a power of two, and no other lies between two steps.
  if (job.arguments.word("format") != "q4_0") return (index % 32 == 0 ? 127 : draw) / 64.0;
  return index % 32 == 0 ? 2 : draw % 8 / 4.0;
}

Array random_input(const Job& job, DType type, const Shape& shape, int limit = 127) {
  std::minstd_rand random(job.inputs.size() + 1);
  Array numbers = Array::zeros(f64, shape);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const int size = 1 + static_cast<int>(random() % limit);
    const int draw = random() % 2 == 0 && limit == 127 && type != u16 && type != u64 ? -size : size;
    numbers.set<double>(i, is_float(type) ? float_for(job, i, draw) : draw);
  }
  return convert(numbers, type);
}

/// Distinct indices: `count - 1` down to 0.
Array descending(std::uint64_t count) {
  Array numbers = Array::zeros(i32, {count});
  for (std::size_t i = 0; i < count; ++i) numbers.set(i, static_cast<std::int32_t>(count - 1 - i));
  return numbers;
}

Job job_for(const Operation& operation, DType type, std::string_view variant,
            const Device& interpreter) {
  const std::vector<std::string_view> parts = split(variant, ':');
  const std::vector<std::string> options(parts.begin() + 1, parts.end());
  const Shape shape = parse_shape(parts.front());
  Job job{operation, operation.parse_arguments(options)};
  for (const Input& input : operation.inputs) {
    if (input.role == Role::indices && operation.name == "index_copy") {
      job.inputs.push_back(descending(input.shape_beside(shape, job.arguments)[0]));
    } else if (input.role == Role::indices) {
      job.inputs.push_back(random_input(job, i32, {37}, static_cast<int>(shape[0]) - 1));
    } else if (input.role == Role::blocks) {
      const Operation& quantize = find_operation("quantize");
      job.inputs.push_back(run_on(interpreter, job_for(quantize, f32, variant, interpreter)).main);
    } else {
      job.inputs.push_back(random_input(job, type, shape));
    }
  }
  return job;
}

/// Integers must be equal. A float gets its own rounding, and some tens of roundings of numbers
/// near 1 in the type that it is computed in, as the references of `bench` allow a row.
void compare(const Array& actual, const Array& expected) {
  const double slack = 64 * epsilon_of(actual.type == f64 ? f64 : f32);
  const std::size_t width = size_of(actual.type);
  for (std::size_t i = 0; i < expected.size(); ++i) {
    const double size = std::abs(expected[i]);
    const bool right =
        is_float(actual.type)
            ? std::abs(actual[i] - expected[i]) <=
                  epsilon_of(actual.type) * size + slack * std::max(size, 1.0)
            : std::memcmp(&actual.bytes[i * width], &expected.bytes[i * width], width) == 0;
    if (right) continue;
    fail(ErrorCode::internal, "wrong result: element {} is {}, not {}", i, actual[i], expected[i]);
  }
}

/// The interpreter computes in f64 if the operation can, so that it is the more exact of the two.
void check_against_interpreter(const Device& device, const Operation& operation, DType type,
                               std::string_view variant) {
  require(device, type);
  const Device interpreter = open_device("simulated");
  const Job job = job_for(operation, type, variant, interpreter);
  const bool widens = is_float(type) && !is_rounding(operation.name);
  const Array expected =
      run_on(interpreter, widens ? job_for(operation, f64, variant, interpreter) : job).main;
  const DType result_type = widens && expected.type == f64 ? type : expected.type;
  require(device, result_type);
  const Array actual = run_on(device, job).main;
  if (actual.type != result_type || actual.shape != expected.shape) {
    fail(ErrorCode::internal, "wrong result: it is {} {}, not {} {}", to_string(actual.shape),
         to_string(actual.type), to_string(expected.shape), to_string(result_type));
  }
  compare(actual, expected);
}

Check check_of(const Operation& operation, DType type, std::string_view variant) {
  const std::string name = text("{}:{}:{}", operation.name, to_string(type), variant);
  const bool on_host = std::ranges::count(workloads(), operation.name, &Workload::name) != 0 &&
                       (is_float(type) || operation.name == "matmul");
  return {"operation/" + name, [=, &operation](const Device& device) {
            on_host ? check_against_host(device, name)
                    : check_against_interpreter(device, operation, type, variant);
          }};
}

}  // namespace

void add_operation_checks(std::vector<Check>& checks) {
  for (const Operation& operation : operations()) {
    const Plan plan = plan_for(operation.name);
    for (const std::string_view variant : plan.variants) {
      checks.push_back(check_of(operation, f32, variant));
    }
    if (operation.inputs.front().role == Role::blocks) continue;
    std::vector types{f16, bf16};
    // Blocks are made from, and multiplied in, no more than 32 bits.
    if (!operation.name.starts_with("quantize")) types.push_back(f64);
    types.insert(types.end(), plan.more_types.begin(), plan.more_types.end());
    for (const DType type : types) checks.push_back(check_of(operation, type, plan.variants[0]));
  }
}

}  // namespace wavekiln::cli
