// The webgpu back end's device in a browser. webgpu.js does the work.
#include "backends/webgpu/gpu.h"
#include "browser/glue.h"
#include "browser/promise.h"
#include "support/error.h"

// Sizes pass as doubles, which are JavaScript's numbers.
extern "C" {
int wavekiln_gpu_new_id();
void wavekiln_gpu_release(int id);
double wavekiln_gpu_number(const char* name);
char* wavekiln_gpu_text(const char* name);
bool wavekiln_gpu_is_lost(int device);
void wavekiln_gpu_clear(int device, int buffer, double offset, double size);
void wavekiln_gpu_copy(int device, int to, double to_offset, int from, double from_offset,
                       double size);
void wavekiln_gpu_dispatch(int device, int kernel, const double* slices, std::size_t count,
                           std::uint32_t x, std::uint32_t y, std::uint32_t z);
bool wavekiln_gpu_write_timestamp(int device, int id);
void wavekiln_gpu_write(int device, int buffer, double offset, double size, const void* from);
double wavekiln_gpu_submit(int device);
bool wavekiln_gpu_is_pending(int device, double serial);

// Each of these starts a promise, for `browser::wait`.
void wavekiln_gpu_find_adapter();
void wavekiln_gpu_open(int id);
void wavekiln_gpu_create_buffer(int device, int id, double size, bool uniform);
void wavekiln_gpu_create_pipeline(int device, int id, const char* name, const char* wgsl,
                                  const void* types, std::size_t count);
void wavekiln_gpu_seconds_between(int device, int earlier, int later, double* seconds);
void wavekiln_gpu_read(int device, int buffer, double offset, double size, void* to);
void wavekiln_gpu_wait(int device, double serial);
void wavekiln_gpu_yield();
}

namespace wavekiln::webgpu {
namespace {

/// Owns the JavaScript object that the glue puts under `id`.
template <class Base>
class Object : public Base {
 public:
  Object() = default;
  ~Object() override { wavekiln_gpu_release(id); }

  const int id = wavekiln_gpu_new_id();
};

template <class Base>
int id_of(Base& object) {
  return static_cast<Object<Base>&>(object).id;
}

class BrowserGpu final : public Object<Gpu> {
 public:
  BrowserGpu() {
    wavekiln_gpu_open(id);
    browser::wait();
  }

  std::unique_ptr<Buffer> create_buffer(std::uint64_t bytes, BindingType type) override {
    auto buffer = std::make_unique<Object<Buffer>>();
    wavekiln_gpu_create_buffer(id, buffer->id, bytes, type == BindingType::uniform);
    browser::wait();
    return buffer;
  }

  std::unique_ptr<Pipeline> create_pipeline(const std::string& name, const std::string& wgsl,
                                            std::span<const BindingType> bindings) override {
    auto pipeline = std::make_unique<Object<Pipeline>>();
    wavekiln_gpu_create_pipeline(id, pipeline->id, name.c_str(), wgsl.c_str(), bindings.data(),
                                 bindings.size());
    browser::wait();
    return pipeline;
  }

  void clear(const Slice& slice) override {
    wavekiln_gpu_clear(id, id_of(*slice.buffer), slice.offset, slice.bytes);
  }

  void copy(const Slice& to, const Slice& from) override {
    wavekiln_gpu_copy(id, id_of(*to.buffer), to.offset, id_of(*from.buffer), from.offset, to.bytes);
  }

  void dispatch(Pipeline& pipeline, std::span<const Slice> bindings,
                const ir::Size3& groups) override {
    slices_.clear();
    for (const Slice& slice : bindings) {
      slices_.push_back(id_of(*slice.buffer));
      slices_.push_back(slice.offset);
      slices_.push_back(slice.bytes);
    }
    wavekiln_gpu_dispatch(id, id_of(pipeline), slices_.data(), bindings.size(), groups[0],
                          groups[1], groups[2]);
  }

  std::unique_ptr<Timestamp> write_timestamp() override {
    auto timestamp = std::make_unique<Object<Timestamp>>();
    if (!wavekiln_gpu_write_timestamp(id, timestamp->id)) return nullptr;
    return timestamp;
  }

  void write(const Slice& to, const std::byte* from) override {
    wavekiln_gpu_write(id, id_of(*to.buffer), to.offset, to.bytes, from);
  }

  Serial submit() override { return static_cast<Serial>(wavekiln_gpu_submit(id)); }

  void read(const Slice& from, std::byte* to) override {
    wavekiln_gpu_read(id, id_of(*from.buffer), from.offset, from.bytes, to);
    browser::wait();
  }

  double seconds_between(Timestamp& earlier, Timestamp& later) override {
    double seconds = 0;
    wavekiln_gpu_seconds_between(id, id_of(earlier), id_of(later), &seconds);
    browser::wait();
    return seconds;
  }

  /// News arrives only between the page's tasks, so a caller that polls would never hear any.
  bool is_done(Serial submission) override {
    if (wavekiln_gpu_is_pending(id, submission)) {
      wavekiln_gpu_yield();
      browser::wait();
    }
    if (is_lost()) wait(submission);
    return !wavekiln_gpu_is_pending(id, submission);
  }

  void wait(Serial submission) override {
    wavekiln_gpu_wait(id, submission);
    browser::wait();
  }

  [[nodiscard]] bool is_lost() const override { return wavekiln_gpu_is_lost(id); }

 private:
  std::vector<double> slices_;
};

/// A limit, a feature or a field of `GPUAdapterInfo`; 0 or empty if the adapter has none.
template <class T = std::uint32_t>
T number(const char* name) {
  return static_cast<T>(wavekiln_gpu_number(name));
}
std::string words(const char* name) { return browser::take_text(wavekiln_gpu_text(name)); }

Limits adapter_limits() {
  return {
      .max_buffer_size = number<std::uint64_t>("maxBufferSize"),
      .max_storage_buffer_binding_size = number<std::uint64_t>("maxStorageBufferBindingSize"),
      .max_storage_buffers_per_shader_stage = number("maxStorageBuffersPerShaderStage"),
      .min_storage_buffer_offset_alignment = number("minStorageBufferOffsetAlignment"),
      .min_uniform_buffer_offset_alignment = number("minUniformBufferOffsetAlignment"),
      .max_compute_workgroup_storage_size = number("maxComputeWorkgroupStorageSize"),
      .max_compute_invocations_per_workgroup = number("maxComputeInvocationsPerWorkgroup"),
      .max_compute_workgroup_size = {number("maxComputeWorkgroupSizeX"),
                                     number("maxComputeWorkgroupSizeY"),
                                     number("maxComputeWorkgroupSizeZ")},
      .max_compute_workgroups_per_dimension = number("maxComputeWorkgroupsPerDimension"),
  };
}

/// A browser does not say whether a GPU is a card of its own.
DeviceKind adapter_kind() {
  const std::string architecture = words("architecture");
  if (number<bool>("isFallbackAdapter") || architecture == "swiftshader" ||
      architecture == "software") {
    return DeviceKind::software;
  }
  return words("vendor") == "nvidia" ? DeviceKind::discrete_gpu : DeviceKind::integrated_gpu;
}

/// To keep pages from telling machines apart, a browser may leave any of the names empty.
std::string adapter_name() {
  if (std::string name = words("description"); !name.empty()) return name;
  std::vector<std::string> parts{words("vendor"), words("architecture")};
  std::erase(parts, "");
  return parts.empty() ? "WebGPU adapter" : join(parts, " ");
}

}  // namespace

std::vector<Adapter> find_adapters() {
  if (!browser::can_wait()) {
    fail(ErrorCode::unavailable,
         "waiting for WebGPU needs WebAssembly's JavaScript Promise Integration, which this "
         "browser lacks; update it");
  }
  wavekiln_gpu_find_adapter();
  browser::wait();
  return {{.name = adapter_name(),
           .vendor = words("vendor"),
           .driver = "the browser's WebGPU",
           .kind = adapter_kind(),
           .limits = adapter_limits(),
           .f16 = number<bool>("shader-f16"),
           .subgroups = number<bool>("subgroups"),
           .min_subgroup_size = number("subgroupMinSize"),
           .max_subgroup_size = number("subgroupMaxSize")}};
}

std::unique_ptr<Gpu> open_gpu(std::size_t /*index*/) { return std::make_unique<BrowserGpu>(); }

}  // namespace wavekiln::webgpu
