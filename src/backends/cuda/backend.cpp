// Describes devices, real and typical.
#include "backends/cuda/backend.h"

#include "backends/backends.h"
#include "backends/cuda/device.h"
#include "backends/cuda/generations.h"
#include "backends/cuda/lower.h"
#include "hal/uuid.h"
#include "support/error.h"

namespace wavekiln::cuda {
namespace {

/// The first with scoped atomics and an atomic add of f64.
constexpr std::uint32_t oldest_capability = 60;

/// An H200, which is also what all CUDA devices have in common.
DeviceInfo typical_device() {
  DeviceInfo info{.id = "cuda:0",
                  .backend = "cuda",
                  .name = "an sm_90 GPU",
                  .architecture = "sm_90",
                  .kind = DeviceKind::discrete_gpu,
                  .compute_units = 132,
                  .memory_bytes = std::uint64_t{140} << 30,
                  .max_buffer_bytes = std::uint64_t{140} << 30,
                  .max_shared_bytes = 227 * 1024,
                  .max_group_threads = 1024,
                  .max_group_size = {1024, 1024, 64},
                  .subgroup_size = emit::cuda_subgroup_size,
                  .min_subgroup_size = emit::cuda_subgroup_size,
                  .max_subgroup_size = emit::cuda_subgroup_size,
                  .features = generation_of(90, "").features,
                  .vendor = "NVIDIA"};
  for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
    info.types.push_back(static_cast<DType>(type));
  }
  return info;
}

DeviceInfo describe(const Driver& driver, int handle, std::uint32_t capability) {
  const auto attribute = [&](int which) { return driver.attribute(handle, which); };
  std::array<char, 256> name{};
  std::size_t memory = 0;
  Uuid uuid;
  driver.check(driver.get_device_uuid(&uuid, handle), "describing a device");
  driver.check(driver.get_device_name(name.data(), name.size() - 1, handle), "describing a device");
  driver.check(driver.get_device_memory(&memory, handle), "describing a device");

  DeviceInfo info = typical_device();
  info.name = name.data();
  info.architecture = text("sm_{}", capability);
  const Generation generation = generation_of(capability, info.name);
  info.family = generation.family;
  info.features = generation.features;
  info.driver = "CUDA " + to_string(driver.version());
  info.uuid = hal::uuid_text(uuid.bytes);
  if (attribute(attribute_integrated) != 0) info.kind = DeviceKind::integrated_gpu;
  info.compute_units = attribute(attribute_multiprocessors);
  info.memory_bytes = info.max_buffer_bytes = memory;
  info.max_shared_bytes =
      std::max(attribute(attribute_shared_bytes), attribute(attribute_shared_opt_in));
  info.max_group_threads = attribute(attribute_group_threads);
  info.max_group_size = {attribute(attribute_group_x), attribute(attribute_group_y),
                         attribute(attribute_group_z)};
  return info;
}

std::string generate(ir::Module module, const DeviceInfo& device) {
  return lower(std::move(module), device, tile_lowering(device)).source.text;
}

}  // namespace

int Backend::count_cards(const Driver& driver) {
  int count = 0;
  driver.check(driver.count_devices(&count), "counting devices");
  return count;
}

Backend::Card Backend::examine(const Driver& driver, int ordinal, std::string& name) {
  int handle = 0;
  driver.check(driver.get_device(&handle, ordinal), "describing a device");
  const std::uint32_t capability =
      10 * driver.attribute(handle, attribute_major) + driver.attribute(handle, attribute_minor);
  const DeviceInfo info = describe(driver, handle, capability);
  name = info.name;
  if (capability < oldest_capability) {
    fail(ErrorCode::unavailable, "it is sm_{} ({}), and sm_{} or later is needed; try vulkan",
         capability, info.family, oldest_capability);
  }
  return {handle, info, Compiler(capability, driver.version())};
}

std::unique_ptr<hal::Device> Backend::open_card(const Driver& driver, const Card& card,
                                                const DeviceInfo& info) {
  return open_device(driver, card.compiler, card.handle, info);
}

std::optional<MmaSchedule> Backend::mma_schedule(const DeviceInfo& device, DType type,
                                                 const MmaProblem& problem) {
  return tile_schedule(device, type, problem);
}

std::optional<hal::CodeGenerator> Backend::code_generator() {
  return hal::CodeGenerator{typical_device(), generate};
}

}  // namespace wavekiln::cuda

wavekiln::hal::Backend& wavekiln::backends::cuda() {
  // Never destroyed: a device may be held by a static object of the user's.
  static auto& backend = *new wavekiln::cuda::Backend;
  return backend;
}
