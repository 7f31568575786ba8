// wgpu-native has no way to report a failure to submit or to poll but to end the process. So both
// come only after a check that the commands are valid, and that the device is still there.
#include "backends/webgpu/native/native_gpu.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <deque>
#include <mutex>

#include "backends/webgpu/native/context.h"
#include "support/error.h"

namespace wavekiln::webgpu {
namespace {

constexpr std::uint64_t largest_read = 16 << 20;
constexpr std::uint32_t queries_in_a_set = 256;
/// WebGPU resolves queries only to multiples of this.
constexpr std::uint64_t resolve_alignment = 256;

struct NativeBuffer final : Buffer {
  Owned<abi::Buffer> handle;
};

struct NativePipeline final : Pipeline {
  Owned<abi::BindGroupLayout> layout;
  Owned<abi::ComputePipeline> handle;
};

struct Query {
  abi::QuerySet set = nullptr;
  std::uint32_t index = 0;
};

struct Queries {
  std::mutex mutex;
  std::vector<Owned<abi::QuerySet>> sets;
  std::vector<Query> unused;  ///< It has room for all, so giving one back cannot throw.
};

struct NativeTimestamp final : Timestamp {
  NativeTimestamp(Queries& from, Query taken) : pool(from), query(taken) {}
  ~NativeTimestamp() override {
    const std::scoped_lock lock(pool.mutex);
    pool.unused.push_back(query);
  }

  Queries& pool;
  Query query;
};

abi::Buffer handle_of(const Slice& slice) {
  return static_cast<NativeBuffer&>(*slice.buffer).handle.get();
}

abi::Enum native_type(BindingType type) {
  if (type == BindingType::uniform) return abi::binding_uniform;
  return type == BindingType::storage ? abi::binding_storage : abi::binding_read_only_storage;
}

class NativeGpu final : public Gpu {
 public:
  NativeGpu(const Library& library, abi::Adapter adapter, std::string name)
      : api_(library), context_(library, adapter, std::move(name)) {}

  ~NativeGpu() override {
    end_pass();
    // No callback may be left to come.
    if (!context_.is_lost()) api_.wgpuDevicePoll(context_.device(), 1, nullptr);
  }

  std::unique_ptr<Buffer> create_buffer(std::uint64_t bytes, BindingType type) override {
    auto buffer = std::make_unique<NativeBuffer>();
    buffer->handle = context_.create_buffer(
        bytes, abi::usage_copy_source | abi::usage_copy_target |
                   (type == BindingType::uniform ? abi::usage_uniform : abi::usage_storage));
    return buffer;
  }

  std::unique_ptr<Pipeline> create_pipeline(const std::string& name, const std::string& wgsl,
                                            std::span<const BindingType> bindings) override {
    abi::Device device = context_.device();
    std::vector<abi::BindGroupLayoutEntry> entries;
    for (const BindingType type : bindings) {
      entries.push_back({.binding = static_cast<std::uint32_t>(entries.size()),
                         .visibility = abi::stage_compute,
                         .buffer = {.type = native_type(type)}});
    }
    auto pipeline = std::make_unique<NativePipeline>();
    const abi::BindGroupLayoutDescriptor group{.count = entries.size(), .entries = entries.data()};
    abi::BindGroupLayout group_layout = api_.wgpuDeviceCreateBindGroupLayout(device, &group);
    pipeline->layout = own(group_layout, api_.wgpuBindGroupLayoutRelease);
    const abi::PipelineLayoutDescriptor groups{.count = 1, .groups = &group_layout};
    const auto layout =
        own(api_.wgpuDeviceCreatePipelineLayout(device, &groups), api_.wgpuPipelineLayoutRelease);

    const abi::ShaderSourceWGSL source{{.type = abi::chained_wgsl}, view_of(wgsl)};
    const abi::ShaderModuleDescriptor code{.next = &source.chain};
    const auto module =
        own(api_.wgpuDeviceCreateShaderModule(device, &code), api_.wgpuShaderModuleRelease);
    context_.check(name, ErrorCode::compile_failed);

    const abi::ComputePipelineDescriptor whole{
        .layout = layout.get(),
        .compute = {.module = module.get(), .entry_point = view_of("main")}};
    pipeline->handle =
        own(api_.wgpuDeviceCreateComputePipeline(device, &whole), api_.wgpuComputePipelineRelease);
    context_.check(name, ErrorCode::compile_failed);
    return pipeline;
  }

  void clear(const Slice& slice) override {
    api_.wgpuCommandEncoderClearBuffer(encoder(), handle_of(slice), slice.offset, slice.bytes);
    context_.check("clearing a buffer");
  }

  void copy(const Slice& to, const Slice& from) override {
    api_.wgpuCommandEncoderCopyBufferToBuffer(encoder(), handle_of(from), from.offset,
                                              handle_of(to), to.offset, to.bytes);
    context_.check("copying a buffer");
  }

  void dispatch(Pipeline& pipeline, std::span<const Slice> bindings,
                const ir::Size3& groups) override {
    const auto& native = static_cast<NativePipeline&>(pipeline);
    std::vector<abi::BindGroupEntry> entries;
    entries.reserve(bindings.size());
    for (const Slice& slice : bindings) {
      entries.push_back({.binding = static_cast<std::uint32_t>(entries.size()),
                         .buffer = handle_of(slice),
                         .offset = slice.offset,
                         .size = slice.bytes});
    }
    const abi::BindGroupDescriptor description{
        .layout = native.layout.get(), .count = entries.size(), .entries = entries.data()};
    const auto group = own(api_.wgpuDeviceCreateBindGroup(context_.device(), &description),
                           api_.wgpuBindGroupRelease);
    context_.check("binding a kernel's buffers");

    if (!pass_) begin_pass(nullptr);
    api_.wgpuComputePassEncoderSetPipeline(pass_.get(), native.handle.get());
    api_.wgpuComputePassEncoderSetBindGroup(pass_.get(), 0, group.get(), 0, nullptr);
    api_.wgpuComputePassEncoderDispatchWorkgroups(pass_.get(), groups[0], groups[1], groups[2]);
    context_.check("launching a kernel");
  }

  std::unique_ptr<Timestamp> write_timestamp() override {
    if (!context_.has_timestamps()) return nullptr;
    auto timestamp = std::make_unique<NativeTimestamp>(queries_, take_query());
    const abi::ComputePassTimestampWrites writes{timestamp->query.set, abi::query_undefined,
                                                 timestamp->query.index};
    begin_pass(&writes);
    end_pass();
    context_.check("writing a timestamp");
    return timestamp;
  }

  void write(const Slice& to, const std::byte* from) override {
    api_.wgpuQueueWriteBuffer(context_.queue(), handle_of(to), to.offset, from, to.bytes);
    context_.check("copying to the device");
  }

  Serial submit() override {
    abi::CommandBuffer commands = api_.wgpuCommandEncoderFinish(encoder(), nullptr);
    const auto finished = own(commands, api_.wgpuCommandBufferRelease);
    encoder_.reset();
    context_.check("submitting work");
    const Serial serial = api_.wgpuQueueSubmitForIndex(context_.queue(), 1, &commands);
    {
      const std::scoped_lock lock(progress_mutex_);
      in_flight_.push_back(serial);
    }
    api_.wgpuQueueOnSubmittedWorkDone(context_.queue(), {.callback = on_done, .first = this});
    return serial;
  }

  void read(const Slice& from, std::byte* to) override {
    for (std::uint64_t done = 0; done < from.bytes; done += largest_read) {
      read_part(handle_of(from), from.offset + done, std::min(from.bytes - done, largest_read),
                to + done);
    }
  }

  double seconds_between(Timestamp& earlier, Timestamp& later) override {
    std::array<std::uint64_t, resolve_alignment / 8 + 1> ticks{};
    if (!resolved_) {
      resolved_ =
          context_.create_buffer(sizeof ticks, abi::usage_query_resolve | abi::usage_copy_source);
    }
    const auto resolve = [&](Timestamp& timestamp, std::uint64_t offset) {
      const Query& query = static_cast<NativeTimestamp&>(timestamp).query;
      api_.wgpuCommandEncoderResolveQuerySet(encoder(), query.set, query.index, 1, resolved_.get(),
                                             offset);
    };
    resolve(earlier, 0);
    resolve(later, resolve_alignment);
    read_part(resolved_.get(), 0, sizeof ticks, ticks.data());
    const double nanoseconds_each = api_.wgpuQueueGetTimestampPeriod(context_.queue());
    const auto count = static_cast<std::int64_t>(ticks.back() - ticks.front());
    return static_cast<double>(count) * nanoseconds_each * 1e-9;
  }

  bool is_done(Serial submission) override {
    poll(submission, false);
    return done_ >= submission;
  }
  void wait(Serial submission) override { poll(submission, true); }
  [[nodiscard]] bool is_lost() const override { return context_.is_lost(); }

 private:
  /// Outside any pass.
  abi::CommandEncoder encoder() {
    end_pass();
    if (!encoder_) {
      encoder_ = own(api_.wgpuDeviceCreateCommandEncoder(context_.device(), nullptr),
                     api_.wgpuCommandEncoderRelease);
    }
    return encoder_.get();
  }

  void begin_pass(const abi::ComputePassTimestampWrites* timestamps) {
    const abi::ComputePassDescriptor description{.timestamps = timestamps};
    abi::ComputePassEncoder pass = api_.wgpuCommandEncoderBeginComputePass(encoder(), &description);
    pass_ = own(pass, api_.wgpuComputePassEncoderRelease);
  }

  void end_pass() {
    if (pass_) api_.wgpuComputePassEncoderEnd(pass_.get());
    pass_.reset();
  }

  Query take_query() {
    const std::scoped_lock lock(queries_.mutex);
    if (queries_.unused.empty()) {
      const abi::QuerySetDescriptor description{.type = abi::query_timestamp,
                                                .count = queries_in_a_set};
      auto set = own(api_.wgpuDeviceCreateQuerySet(context_.device(), &description),
                     api_.wgpuQuerySetRelease);
      context_.check("making timestamps");
      queries_.unused.reserve((queries_.sets.size() + 1) * queries_in_a_set);
      abi::QuerySet added = queries_.sets.emplace_back(std::move(set)).get();
      for (std::uint32_t i = 0; i < queries_in_a_set; ++i) queries_.unused.push_back({added, i});
    }
    const Query query = queries_.unused.back();
    queries_.unused.pop_back();
    return query;
  }

  void read_part(abi::Buffer from, std::uint64_t offset, std::uint64_t bytes, void* to) {
    if (bytes > staging_bytes_) {
      const std::uint64_t size = std::max<std::uint64_t>(std::bit_ceil(bytes), 64 << 10);
      staging_ = context_.create_buffer(size, abi::usage_map_read | abi::usage_copy_target);
      staging_bytes_ = size;
    }
    api_.wgpuCommandEncoderCopyBufferToBuffer(encoder(), from, offset, staging_.get(), 0, bytes);
    const Serial copied = submit();

    const auto on_mapped = [](abi::Enum status, abi::StringView, void* result, void*) {
      *static_cast<std::atomic<abi::Enum>*>(result) = status;
    };
    map_status_ = 0;
    api_.wgpuBufferMapAsync(staging_.get(), abi::map_read, 0, bytes,
                            {.callback = on_mapped, .first = &map_status_});
    // Callbacks come within a poll, which may be another thread's.
    do {
      context_.check("copying from the device");
      api_.wgpuDevicePoll(context_.device(), 1, &copied);
    } while (map_status_ == 0);
    context_.check("copying from the device");
    if (map_status_ != abi::map_success) {
      fail(ErrorCode::device_failure, "copying from the device: WebGPU could not map the buffer");
    }
    std::memcpy(to, api_.wgpuBufferGetConstMappedRange(staging_.get(), 0, bytes), bytes);
    api_.wgpuBufferUnmap(staging_.get());
  }

  void poll(Serial submission, bool waits) {
    context_.check("waiting");
    while (done_ < submission) {
      api_.wgpuDevicePoll(context_.device(), waits ? 1 : 0, &submission);
      context_.check("waiting");
      if (!waits) return;
    }
  }

  /// One call comes for each submission, once it has ended.
  static void on_done(abi::Enum /*status*/, void* gpu, void* /*second*/) noexcept {
    auto& self = *static_cast<NativeGpu*>(gpu);
    const std::scoped_lock lock(self.progress_mutex_);
    self.done_ = self.in_flight_.front();
    self.in_flight_.pop_front();
  }

  const Library& api_;
  // What callbacks write to outlives the context.
  std::mutex progress_mutex_;
  std::deque<Serial> in_flight_;
  std::atomic<Serial> done_ = 0;
  std::atomic<abi::Enum> map_status_ = 0;

  Context context_;
  Queries queries_;
  Owned<abi::Buffer> resolved_;
  Owned<abi::Buffer> staging_;
  std::uint64_t staging_bytes_ = 0;
  Owned<abi::CommandEncoder> encoder_;
  Owned<abi::ComputePassEncoder> pass_;  ///< Dispatches that follow each other share one.
};

}  // namespace

std::unique_ptr<Gpu> open_native_gpu(const Library& library, abi::Adapter adapter,
                                     std::string name) {
  return std::make_unique<NativeGpu>(library, adapter, std::move(name));
}

}  // namespace wavekiln::webgpu
