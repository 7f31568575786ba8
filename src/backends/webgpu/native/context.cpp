// wgpu-native reports an error during the call that causes it, and ends the process if no callback
// takes it. Its error scopes are shared by all threads, so the callback files errors by thread.
#include "backends/webgpu/native/context.h"

#include <optional>
#include <utility>
#include <vector>

#include "support/error.h"

namespace wavekiln::webgpu {
namespace {

struct Failure {
  bool lacks_memory = false;
  std::string message;
};

/// The first since the last check; later ones only follow from it.
std::optional<Failure>& own_failure() {
  thread_local std::optional<Failure> failure;
  return failure;
}

/// wgpu-native 27 gives most losses and lacks of memory the type of a validation error, so only
/// their words tell them apart.
void on_error(const abi::Device* /*device*/, abi::Enum type, abi::StringView message, void* lost,
              void* /*second*/) noexcept {
  std::string words = string_of(message);
  const auto has_line = [&](const char* line) { return words.find(line) != std::string::npos; };
  if (has_line("  Parent device is lost\n")) *static_cast<std::atomic<bool>*>(lost) = true;
  const bool lacks_memory =
      type == abi::error_out_of_memory || has_line("  Not enough memory left");
  if (!own_failure()) own_failure() = {lacks_memory, std::move(words)};
}

void on_loss(const abi::Device* /*device*/, abi::Enum /*reason*/, abi::StringView /*message*/,
             void* lost, void* /*second*/) noexcept {
  *static_cast<std::atomic<bool>*>(lost) = true;
}

void on_device(abi::Enum /*status*/, abi::Device device, abi::StringView message, void* given,
               void* reason) noexcept {
  *static_cast<abi::Device*>(given) = device;
  *static_cast<std::string*>(reason) = string_of(message);
}

}  // namespace

Context::Context(const Library& library, abi::Adapter adapter, std::string adapter_name)
    : api(library),
      name_(std::move(adapter_name)),
      has_timestamps_(api.wgpuAdapterHasFeature(adapter, abi::feature_timestamps) != 0) {
  std::vector<abi::Enum> features{abi::feature_timestamps, abi::feature_f16, abi::feature_f64,
                                  abi::feature_i64, abi::feature_subgroups};
  std::erase_if(features,
                [&](abi::Enum it) { return api.wgpuAdapterHasFeature(adapter, it) == 0; });
  abi::Limits limits{};
  api.wgpuAdapterGetLimits(adapter, &limits);
  const abi::DeviceDescriptor description{.feature_count = features.size(),
                                          .features = features.data(),
                                          .limits = &limits,
                                          .on_loss = {.callback = on_loss, .first = &lost_},
                                          .on_error = {.callback = on_error, .first = &lost_}};
  abi::Device given = nullptr;
  std::string reason;
  api.wgpuAdapterRequestDevice(adapter, &description,
                               {.callback = on_device, .first = &given, .second = &reason});
  if (given == nullptr) fail(ErrorCode::unavailable, "{} could not be opened: {}", name_, reason);
  device_ = own(given, api.wgpuDeviceRelease);
  queue_ = own(api.wgpuDeviceGetQueue(given), api.wgpuQueueRelease);
}

Context::~Context() {
  own_failure().reset();
  if (!lost_) return;
  // Releasing either waits for the device, and wgpu-native ends the process if that fails.
  std::ignore = queue_.release();
  std::ignore = device_.release();
}

void Context::check(std::string_view doing, ErrorCode code) const {
  const std::optional<Failure> failure = std::exchange(own_failure(), std::nullopt);
  if (lost_) fail(ErrorCode::device_lost, "{} was lost, and its data with it", name_);
  if (!failure) return;
  if (failure->lacks_memory) {
    fail(ErrorCode::out_of_memory, "{}: {} has too little memory left", doing, name_);
  }
  fail(code, "{}: WebGPU on {} refused: {}", doing, name_, failure->message);
}

Owned<abi::Buffer> Context::create_buffer(std::uint64_t bytes, abi::Flags usage) const {
  const abi::BufferDescriptor description{.usage = usage, .size = bytes};
  auto buffer = own(api.wgpuDeviceCreateBuffer(device(), &description), api.wgpuBufferRelease);
  check(text("allocating {} bytes", bytes));
  return buffer;
}

}  // namespace wavekiln::webgpu
