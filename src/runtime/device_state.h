// What stands behind the public `Device`, `Buffer` and `Tensor` handles.
#pragma once

#include <wavekiln/device.h>

#include <atomic>
#include <map>
#include <mutex>
#include <set>

#include "dsl/trace_kernel.h"
#include "runtime/debug_options.h"
#include "runtime/foreign_memory.h"
#include "runtime/memory_pool.h"
#include "runtime/prepare.h"

namespace wavekiln::detail {

struct CompiledKernel {
  /// Tells when the kernel is gone, and with that when its address may belong to another.
  std::weak_ptr<const KernelDefinition> definition;
  std::unique_ptr<hal::Program> program;
  runtime::LaunchPlan plan;
};

/// A command's use of a block.
struct Touch {
  Block* block = nullptr;
  runtime::Reach reach;
  auto operator<=>(const Touch&) const = default;
};

class DeviceState {
 public:
  DeviceState(DeviceInfo description, std::unique_ptr<hal::Device> opened)
      : info(std::move(description)),
        device(std::move(opened)),
        queues(*device),
        foreign(queues),
        pool(*device, queues, info),
        reports(*device, queues),
        options(runtime::initial_debug_options(info)) {}

  /// Locks `mutex`, for a call that needs the device to be there.
  [[nodiscard]] std::unique_lock<std::mutex> enter();
  [[nodiscard]] bool is_lost() const { return pretends_loss || device->is_lost(); }
  /// For a message that also names `other`.
  [[nodiscard]] std::string name_beside(const DeviceState& other) const {
    if (info.id != other.info.id) return info.id;
    return info.id + (is_lost() ? " as it was before it was lost" : " as another call opened it");
  }
  /// Destroys the owners of wrapped memory whose work is done. Call it without the lock.
  void release_owners(bool all) noexcept;

  const DeviceInfo info;
  std::atomic<bool> pretends_loss = false;

  /// Guards all that follows. No block may be destroyed while it is held.
  std::mutex mutex;
  const std::unique_ptr<hal::Device> device;
  runtime::Queues queues;
  runtime::ForeignMemory foreign;
  runtime::MemoryPool pool;
  runtime::Reports reports;  ///< Every call that waits ends by delivering them.
  DebugOptions options;
  /// The flag is `Route::checked`. Graphs share the values.
  std::map<std::tuple<const KernelDefinition*, bool, dsl::Specialisation>,
           std::shared_ptr<const CompiledKernel>, std::less<>>
      kernels;
  // What other code's graphs name. Their end is not seen, so these last as long as the device.
  std::set<std::shared_ptr<const CompiledKernel>> captured_kernels;
  std::set<std::shared_ptr<hal::Allocation>> captured_memory;
  // Kept between launches, so that one allocates nothing.
  dsl::Specialisation variant;
  std::vector<hal::Argument> arguments;
  std::vector<Touch> touches;
  std::vector<ir::Bits> scratch;
};

struct Block final : hal::Resource, std::enable_shared_from_this<Block> {
  enum class Kind : std::uint8_t {
    pooled,
    pinned,
    image,        ///< In the texture hardware. Its maker fills in the allocation.
    placeholder,  ///< Made while preparing, with no memory.
    /// Other code's memory. The block starts at address 0, and only its end may be used.
    wrapped,
  };

  Block(std::shared_ptr<DeviceState> owner, std::uint64_t size, Kind of_kind);
  Block(std::shared_ptr<DeviceState> owner, const runtime::Reach& addresses,
        std::shared_ptr<const void> keeper);
  ~Block() override;

  /// Sets `address`, if the device has any. The lock is held.
  void expose();
  /// Whether an offset means the same byte in both.
  [[nodiscard]] bool shares_offsets_with(const Block& other) const {
    return this == &other ||
           (kind == Kind::wrapped && other.kind == Kind::wrapped && state == other.state);
  }
  /// Those that may conflict with `reach`. The lock is held.
  runtime::Uses& uses_at(const runtime::Reach& reach) {
    return kind == Kind::wrapped ? state->foreign.uses_at(reach) : piece.uses;
  }

  const std::shared_ptr<DeviceState> state;
  const std::uint64_t bytes;
  const Kind kind;
  runtime::MemoryPool::Piece piece;
  std::byte* on_host = nullptr;  ///< Of pinned memory.
  std::uint64_t version = 0;     ///< Counts the commands that may have written to it.
  /// Other code has its address, and so may write to it whatever `version` says.
  std::atomic<bool> is_exposed = false;
  std::uint64_t address = 0;

 private:
  void retire() noexcept;

  /// One element if it is wrapped, made early so that the destructor need not allocate it.
  std::list<runtime::ForeignMemory::Retired> wrapping_;
};

/// Releases owners when a call that has waited ends, however it ends. It is made before the lock.
class ReleaseOwners : public hal::Resource {
 public:
  explicit ReleaseOwners(DeviceState& state) : state_(state) {}
  ~ReleaseOwners() override { state_.release_owners(/*all=*/true); }

 private:
  DeviceState& state_;
};

inline Touch touch_of(const Memory& memory, bool writes) {
  return {memory.block().get(), {memory.offset(), memory.offset() + memory.bytes(), writes}};
}

}  // namespace wavekiln::detail
