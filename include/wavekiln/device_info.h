// What a machine offers: its devices, why other back ends are missing, and the host.
#pragma once

#include <wavekiln/dtype.h>
#include <wavekiln/shape.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace wavekiln {

/// What does the work.
enum class DeviceKind : std::uint8_t {
  discrete_gpu,    ///< With memory of its own.
  integrated_gpu,  ///< It shares the host's memory.
  cpu,
  software,   ///< A GPU interface served by the CPU, such as lavapipe.
  simulator,  ///< Made for checking, not for speed.
};

/// What the hardware does natively, as far as this back end's driver shows. Kernels may use more
/// types than these; see `DeviceInfo::types`.
struct DeviceFeatures {
  bool f16 = false;
  bool bf16 = false;
  bool tf32 = false;
  bool fp8 = false;   ///< Products of 8-bit floats.
  bool int8 = false;  ///< Dot products of 8-bit integers.
  bool f64 = false;
  bool tensor_cores = false;
  bool ray_tracing_cores = false;
  bool mesh_shaders = false;

  bool operator==(const DeviceFeatures&) const = default;
};

/// What a kernel may do on a device. One that does more is refused as `unsupported`, with the
/// reason and its line. The built-in operations keep within these by themselves.
struct Capabilities {
  bool barriers = true;          ///< And shared memory.
  bool atomics = true;           ///< Those of 32 bits.
  bool wide_atomics = true;      ///< Those of 64 bits.
  bool scattered_writes = true;  ///< Without them, each thread writes only elements of its own.
  bool reports = true;           ///< `print`, assertions and bounds checks.
  std::uint32_t max_buffers = UINT32_MAX;  ///< How many one kernel may use.

  bool operator==(const Capabilities&) const = default;
};

/// What a device is, and its limits.
struct DeviceInfo {
  std::string id;                           ///< What `open_device` takes: "cuda:0".
  std::string backend;                      ///< "cuda"
  std::string name;                         ///< "NVIDIA H200"
  std::string architecture;                 ///< "sm_90", "avx2", "Vulkan 1.4"
  DeviceKind kind = DeviceKind::simulator;  ///< What does the work.
  std::uint32_t compute_units = 0;  ///< Multiprocessors or cores; 0 if the driver does not say.
  std::uint64_t memory_bytes = 0;
  std::uint64_t max_buffer_bytes = 0;
  std::uint32_t max_shared_bytes = 0;   ///< For one workgroup.
  std::uint32_t max_group_threads = 0;  ///< The product of a workgroup's sides.
  Extent max_group_size;                ///< Each side alone.
  /// Threads in a subgroup, which are neighbours by `local_index`. 0 if the device cannot
  /// promise that, and then it refuses subgroup operations.
  std::uint32_t subgroup_size = 0;
  /// Subgroup operations go through shared memory, so they are no faster than that.
  bool emulates_subgroups = false;
  std::vector<DType> types;  ///< The element types that kernels may use.
  Capabilities capabilities;
  /// The range that the hardware has; 0 if the driver does not say.
  std::uint32_t min_subgroup_size = 0;
  std::uint32_t max_subgroup_size = 0;  ///< The upper end of that range.
  DeviceFeatures features;
  std::string vendor;  ///< "NVIDIA"
  std::string family;  ///< "Hopper"; empty where it is not known.
  std::string driver;  ///< "CUDA 13.0"
  /// The same for one card under every back end; empty for a device that is no GPU.
  std::string uuid;

  /// Whether it is a discrete or an integrated one.
  [[nodiscard]] bool is_gpu() const { return kind <= DeviceKind::integrated_gpu; }
  /// Whether both are one GPU, perhaps under two back ends.
  [[nodiscard]] bool is_same_card(const DeviceInfo& other) const {
    return !uuid.empty() && uuid == other.uuid;
  }
  /// Whether kernels may use the type. 8-bit floats go wherever bytes do.
  [[nodiscard]] bool supports(DType type) const {
    return std::find(types.begin(), types.end(), is_float8(type) ? DType::u8 : type) != types.end();
  }
};

/// A back end that has no device here.
struct UnavailableBackend {
  std::string backend;
  std::string reason;  ///< What is missing, and what would mend it.
};

/// What this process may use of the host: limits set by a container count.
struct HostInfo {
  std::uint32_t cores = 0;
  std::uint64_t memory_bytes = 0;
};

/// How much work an application can ask of this machine.
enum class Tier : std::uint8_t { low, medium, high, ultra };

/// All that `detect_platform` finds.
struct Platform {
  std::vector<DeviceInfo> devices;  ///< Best first; never empty.
  std::vector<UnavailableBackend> unavailable;
  HostInfo host;
  Tier tier = Tier::low;
};

/// Asks every back end's driver what it has.
WK_API Platform detect_platform();

/// Whether a back end, such as "cuda", has a device here. It asks no other back end's driver.
WK_API bool is_available(std::string_view backend);

/// One line for a log or a bug report. Each card is named once, with its back ends.
WK_API std::string describe(const Platform& platform);

/// Settings that suit a machine, for an application that has no better knowledge.
struct AccelerationPlan {
  bool use_gpu = false;             ///< Whether `device` is one.
  std::string device;               ///< What `open_device` takes.
  std::uint32_t threads = 1;        ///< For work on the host.
  DType element_type = DType::f32;  ///< For weights and activations.
  /// Whether the device has the subgroups, 16-bit floats and shared memory for flash attention.
  bool flash_attention = false;
  std::string label;  ///< For people: "GPU: NVIDIA H200 (CUDA)", "CPU: 8 threads".
};

/// Plans for the platform's first device.
WK_API AccelerationPlan plan_acceleration(const Platform& platform);

/// The enumerator's own name.
WK_API std::string_view to_string(DeviceKind kind) noexcept;
WK_API std::string_view to_string(Tier tier) noexcept;

/// Tile sides for a product of an m-by-k and a k-by-n tile. It keeps its three fields, so
/// `auto [m, n, k]` is safe.
struct MmaSchedule {
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t k = 0;
  bool operator==(const MmaSchedule&) const = default;
};

/// The sizes of a whole matrix product, by which small ones get smaller tiles. One that is left
/// out counts as large.
struct MmaProblem {
  Count m = 8192;
  Count n = 8192;
  Count k = 8192;
  Count batches = 1;
  bool tf32 = false;  ///< The product is formed with `MmaPrecision::tf32`.
};

/// The tile sides at which `device` multiplies elements of `type` fastest.
WK_API MmaSchedule mma_schedule(const DeviceInfo& device, DType type,
                                const MmaProblem& problem = {});

}  // namespace wavekiln
