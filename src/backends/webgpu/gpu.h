// All that the back end asks of a WebGPU implementation. native/ gives it through wgpu-native's
// webgpu.h, and a web build through the browser's navigator.gpu.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "hal/resources.h"

namespace wavekiln::webgpu {

/// WebGPU's limits of the same names, with the values that every implementation has.
struct Limits {
  std::uint64_t max_buffer_size = 256 << 20;
  std::uint64_t max_storage_buffer_binding_size = 128 << 20;
  std::uint32_t max_storage_buffers_per_shader_stage = 8;
  std::uint32_t min_storage_buffer_offset_alignment = 256;
  std::uint32_t min_uniform_buffer_offset_alignment = 256;
  std::uint32_t max_compute_workgroup_storage_size = 16384;
  std::uint32_t max_compute_invocations_per_workgroup = 256;
  ir::Size3 max_compute_workgroup_size{256, 256, 64};
  std::uint32_t max_compute_workgroups_per_dimension = 65535;
};

/// Whose compiler reads the WGSL.
enum class Implementation : std::uint8_t { browser, wgpu };

struct Adapter {
  std::string name;    ///< "NVIDIA H200"
  std::string vendor;  ///< "NVIDIA"
  std::string driver;  ///< "wgpu-native 27.0.4.0"
  std::string api;     ///< What lies beneath: "Vulkan", "Metal". Empty if it is not known.
  DeviceKind kind = DeviceKind::software;
  Implementation implementation = Implementation::browser;
  Limits limits;  ///< The adapter's best, which `open_gpu` asks for.
  // The optional features that it has, which `open_gpu` asks for too.
  bool f16 = false;
  bool subgroups = false;
  bool i64 = false;  ///< This and the next are wgpu's own.
  bool f64 = false;
  /// Both 0 if the implementation does not say.
  std::uint32_t min_subgroup_size = 0;
  std::uint32_t max_subgroup_size = 0;
};

// Each of these may be destroyed once the commands that name it have been submitted.
class Buffer : public hal::Resource {};
class Pipeline : public hal::Resource {};
class Timestamp : public hal::Resource {};

enum class BindingType : std::uint8_t { uniform, read_only_storage, storage };

/// Offsets and sizes are multiples of 4, and of whatever more `Limits` asks of a binding.
struct Slice {
  Buffer* buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;
};

/// Counts a device's submissions from 1.
using Serial = std::uint64_t;

/// A device, its queue, and the command encoder that is being filled. Calls come from one thread at
/// a time, but for those that say otherwise. Failures throw `Error`: `out_of_memory`,
/// `compile_failed`, `device_lost` or `device_failure`. One that is found late is thrown by the
/// next call that waits.
class Gpu : public hal::Resource {
 public:
  /// It can be copied from and to, and bound as `uniform` or else as both kinds of storage.
  virtual std::unique_ptr<Buffer> create_buffer(std::uint64_t bytes, BindingType type) = 0;
  /// The entry point is `main`, and bindings 0, 1, 2... of group 0 have these types. The source
  /// need not use them all. Any thread may call this one at any time.
  virtual std::unique_ptr<Pipeline> create_pipeline(const std::string& name,
                                                    const std::string& wgsl,
                                                    std::span<const BindingType> bindings) = 0;

  // Commands, which wait in the encoder for `submit`.
  virtual void clear(const Slice& slice) = 0;
  /// The two are of one size, and in different buffers.
  virtual void copy(const Slice& to, const Slice& from) = 0;
  virtual void dispatch(Pipeline& pipeline, std::span<const Slice> bindings,
                        const ir::Size3& groups) = 0;
  /// Notes when the commands before it have ended. Null if the device has no timestamp queries.
  virtual std::unique_ptr<Timestamp> write_timestamp() = 0;

  /// As `GPUQueue.writeBuffer`: after all that was submitted, and ahead of the encoder's commands.
  virtual void write(const Slice& to, const std::byte* from) = 0;
  /// Submits the writes and the encoder's commands, if only none.
  virtual Serial submit() = 0;
  /// The encoder is empty. Waits for all that was written and submitted, and copies to the host.
  virtual void read(const Slice& from, std::byte* to) = 0;
  /// The encoder is empty, and both timestamps have been reached.
  virtual double seconds_between(Timestamp& earlier, Timestamp& later) = 0;

  // Any thread may call these at any time.
  virtual bool is_done(Serial submission) = 0;
  virtual void wait(Serial submission) = 0;
  [[nodiscard]] virtual bool is_lost() const = 0;
};

/// Best first. Throws `unavailable`, with the reason and the remedy, rather than give none.
std::vector<Adapter> find_adapters();

/// Opens the adapter that `find_adapters` gave at `index`.
std::unique_ptr<Gpu> open_gpu(std::size_t index);

}  // namespace wavekiln::webgpu
