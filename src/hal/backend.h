// A back end: what can be asked of it with no device open.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hal/device.h"

namespace wavekiln {
struct SpirvModule;
struct SpirvOptions;
}  // namespace wavekiln

namespace wavekiln::hal {

/// Generates a back end's code with neither driver nor device, for `wavekiln compile`.
struct CodeGenerator {
  DeviceInfo device;  ///< The typical device that the code is meant for.
  /// Takes what `Device::compile` takes; gives source text or the bytes of a binary.
  std::string (*generate)(ir::Module module, const DeviceInfo& device);

  /// The arguments' allocations need only differ in their addresses.
  using OfLaunch = std::function<std::string(const ir::Size3&, std::span<const Argument>)>;
  /// Takes the place of `generate` where code stands for one launch, with its grid and arguments.
  OfLaunch (*for_launch)(ir::Module module) = nullptr;
};

/// The same for wavekiln/spirv.h.
struct SpirvExporter {
  /// Throws `invalid_argument` for options that describe no device.
  DeviceInfo (*device)(const SpirvOptions& options);
  /// Leaves `tile_grid` unset. `defaults` are the bits of the specialised parameters, in order.
  SpirvModule (*write)(ir::Module module, const SpirvOptions& options,
                       std::span<const std::uint64_t> defaults);
};

/// Its calls may come from several threads at once. Constructing one must load nothing.
class Backend : public Resource {
 public:
  /// Asks the driver. The runtime fills in `id` and `backend`. Throws `unavailable`, with the
  /// reason and the remedy, rather than give no device.
  virtual std::vector<DeviceInfo> list_devices() = 0;

  /// The number in the id of the device at `index`.
  virtual std::size_t number_of(std::size_t index) { return index; }

  /// Opens the device that `list_devices` gave at `index` as `info`.
  virtual std::unique_ptr<Device> open(std::size_t index, const DeviceInfo& info) = 0;

  /// Nothing, if the sides that suit `tile::lower_generic` will do.
  virtual std::optional<MmaSchedule> mma_schedule(const DeviceInfo&, DType, const MmaProblem&) {
    return std::nullopt;
  }

  /// Nothing, for a back end whose code is of no use outside it.
  virtual std::optional<CodeGenerator> code_generator() { return std::nullopt; }
  virtual std::optional<SpirvExporter> spirv_exporter() { return std::nullopt; }
};

}  // namespace wavekiln::hal
