// Describes the runtime's devices.
#include "backends/hip/backend.h"

#include "backends/backends.h"
#include "backends/hip/architectures.h"
#include "backends/hip/device.h"
#include "backends/hip/lower.h"
#include "hal/uuid.h"
#include "support/host.h"

namespace wavekiln::hip {
namespace {

std::string text_of(const std::array<char, 256>& letters) {
  return {letters.begin(), std::ranges::find(letters, '\0')};
}

/// HIP's own is a serial number, which many cards lack. Mesa's drivers give the PCI address, so
/// that is what shows the card to be the same under Vulkan and OpenGL.
std::string uuid_of(const Properties& card) {
  const std::array words{card.pci_domain, card.pci_bus, card.pci_device, 0};
  return hal::uuid_text(std::bit_cast<std::array<std::uint8_t, 16>>(words));
}

DeviceInfo describe(const Installation& rocm, const Properties& card) {
  const std::string target = text_of(card.target);
  std::optional<DeviceInfo> typical = typical_device(target.substr(0, target.find(':')));
  if (!typical || (card.wavefront != 32 && card.wavefront != 64)) {
    fail(ErrorCode::unavailable,
         "it is \"{}\" with wavefronts of {}, and an AMD GPU with 32 or 64 is needed", target,
         card.wavefront);
  }
  DeviceInfo info = *std::move(typical);
  if (const std::string name = text_of(card.name); !name.empty()) info.name = name;
  if (card.integrated != 0) info.kind = DeviceKind::integrated_gpu;
  if (rocm.is_stand_in) info.kind = DeviceKind::simulator;
  info.driver = text("HIP {}.{}", rocm.major, rocm.minor);
  if (info.is_gpu()) info.uuid = uuid_of(card);
  info.compute_units = card.compute_units;
  info.memory_bytes = info.max_buffer_bytes = card.memory_bytes;
  info.max_shared_bytes = card.shared_bytes;
  info.max_group_threads = card.group_threads;
  info.max_group_size = {card.group_size[0], card.group_size[1], card.group_size[2]};
  info.subgroup_size = card.wavefront;
  return info;
}

std::string generate(ir::Module module, const DeviceInfo& device) {
  return lower(std::move(module), device).text;
}

}  // namespace

int Backend::count_cards(const Runtime& runtime) { return runtime.start(); }

Backend::Card Backend::examine(const Runtime& runtime, int ordinal, std::string& name) {
  Properties card;
  runtime.check(runtime.get_properties(&card, ordinal), "describing a device");
  const DeviceInfo info = describe(runtime.installation(), card);
  name = info.name;
  return {ordinal, info, Compiler(runtime.installation(), text_of(card.target))};
}

std::unique_ptr<hal::Device> Backend::open_card(const Runtime& runtime, const Card& card,
                                                const DeviceInfo& info) {
  return open_device(runtime, card.compiler, card.handle, info);
}

std::optional<hal::CodeGenerator> Backend::code_generator() {
  const std::string target = environment("WAVEKILN_HIP_TARGET").value_or("gfx90a");
  std::optional<DeviceInfo> device = typical_device(target);
  if (!device) {
    fail(ErrorCode::invalid_argument,
         "WAVEKILN_HIP_TARGET is \"{}\"; it takes a name such as gfx90a or gfx1100", target);
  }
  return hal::CodeGenerator{*std::move(device), generate};
}

}  // namespace wavekiln::hip

wavekiln::hal::Backend& wavekiln::backends::hip() {
  // Never destroyed: a device may be held by a static object of the user's.
  static auto& backend = *new wavekiln::hip::Backend;
  return backend;
}
