// Reads cases and chooses their defaults.
#include "cli/bench/cases.h"

#include "cli/console.h"
#include "cli/options.h"

namespace wavekiln::cli {
namespace {

bool is_wide_float(DType type) { return is_float(type) && !is_float8(type); }

Arguments arguments_of(const CaseRequest& request) {
  std::vector<std::string> assignments = request.workload->fixed_arguments;
  for (const std::string& option : request.options) {
    assignments.push_back(option.find('=') == std::string::npos ? option + "=true" : option);
  }
  return find_operation(request.workload->name).parse_arguments(assignments);
}

void check_request(const CaseRequest& request, std::string_view word) {
  const bool is_matmul = request.workload->name == "matmul";
  const DType type = request.type.value_or(DType::f32);
  if (!is_wide_float(type) && !(is_matmul && (is_float8(type) || type == DType::i8))) {
    wrong_usage("{}: bench takes f16, bf16, f32 or f64, and for matmul i8 and 8-bit floats", word);
  }
  if (!is_wide_float(request.arguments.type("dtype").value_or(DType::f32))) {
    wrong_usage("{}: the result's type may be f16, bf16, f32 or f64", word);
  }
  if (!request.size) return;
  for (const Shape& shape : request.workload->shapes(*request.size, request.arguments).inputs) {
    if (std::ranges::count(shape, 0) != 0) wrong_usage("{}: there is nothing to time", word);
  }
}

CaseRequest parse_case(std::string_view word) {
  const std::vector<std::string_view> parts = split(word, ':');
  CaseRequest request{&find_workload(parts.front())};
  const std::vector<std::string_view>& known = request.workload->options;
  for (const std::string_view part : std::span(parts).subspan(1)) {
    const bool is_size = part.find_first_of("0123456789-") == 0;
    if (std::ranges::count(known, split(part, '=').front()) != 0) {
      request.options.emplace_back(part);
    } else if (is_size && !request.size) {
      request.size = parse_shape(part);
    } else if (!is_size && !request.type && part.find('=') == std::string_view::npos) {
      request.type = parse_type(part);
    } else {
      wrong_usage("\"{}\" is no case; write OP[:TYPE][:SIZE][:OPTION]..., and {} has {}", word,
                  parts.front(), known.empty() ? "no options" : join(known, ", "));
    }
  }
  request.arguments = arguments_of(request);
  check_request(request, word);
  return request;
}

bool is_large_gpu(const DeviceInfo& device) {
  return device.kind == DeviceKind::discrete_gpu && device.memory_bytes >= std::uint64_t{6} << 30 &&
         device.max_buffer_bytes >= std::uint64_t{1} << 30;
}

std::string_view default_sizes(const Workload& workload, const DeviceInfo& device) {
  if (device.kind == DeviceKind::simulator) return workload.sizes.simulator;
  if (device.kind == DeviceKind::software) return workload.sizes.software;
  return is_large_gpu(device) ? workload.sizes.large_gpu : workload.sizes.processor;
}

DType default_type(const CaseRequest& request, const DeviceInfo& device) {
  if (request.workload->prefers_halves && is_large_gpu(device) && !request.arguments.flag("tf32")) {
    for (const DType type : {DType::bf16, DType::f16}) {
      if (device.supports(type)) return type;
    }
  }
  return DType::f32;
}

Lap lap_for(const Case& of, const DeviceInfo& device) {
  if (!device.is_gpu()) return {};
  constexpr unsigned calls = 8;
  // Packed weights are so small that a large cache would hold a part of four sets.
  if (of.is("quantized_matmul")) return {calls, 8};
  double bytes = 0;
  for (const Shape& shape : of.shapes().inputs) {
    auto each = static_cast<double>(size_of(of.type));
    for (const std::uint64_t length : shape) each *= static_cast<double>(length);
    bytes += each;
  }
  // No cache holds a useful part of the largest inputs, and the device may not hold copies.
  return {calls, bytes >= 0x1p29 ? 1U : bytes >= 0x1p28 ? 2U : 4U};
}

}  // namespace

std::string Case::name() const {
  std::string whole = text("{}:{}:{}", workload->name, to_string(type), to_string(size));
  for (const std::string& option : options) whole += ":" + option;
  return whole;
}

DType Case::result_type() const {
  return arguments.type("dtype").value_or(type == DType::i8 ? DType::i32
                                          : is_float8(type) ? DType::f32
                                                            : type);
}

std::vector<CaseRequest> parse_cases(const std::vector<std::string>& words) {
  std::vector<CaseRequest> requests;
  for (const std::string& word : words) requests.push_back(parse_case(word));
  if (words.empty()) {
    for (const Workload& workload : workloads()) requests.push_back(parse_case(workload.name));
  }
  return requests;
}

std::vector<Case> complete_cases(const std::vector<CaseRequest>& requests,
                                 const DeviceInfo& device) {
  std::vector<Case> cases;
  for (const CaseRequest& request : requests) {
    const auto add = [&](const Shape& size) {
      Case next{request.workload, request.type.value_or(default_type(request, device)), size,
                request.options, request.arguments};
      next.lap = lap_for(next, device);
      cases.push_back(std::move(next));
    };
    if (request.size) {
      add(*request.size);
      continue;
    }
    for (const std::string_view usual : split(default_sizes(*request.workload, device), ',')) {
      add(parse_shape(usual));
    }
  }
  return cases;
}

}  // namespace wavekiln::cli
