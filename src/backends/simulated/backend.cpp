// The simulated back end: host memory and the interpreter. It is always there.
#include <algorithm>
#include <bit>
#include <new>

#include "backends/backends.h"
#include "hal/host_device.h"
#include "hal/sharing.h"
#include "interp/interpreter.h"
#include "ir/text.h"
#include "support/error.h"
#include "support/host.h"
#include "tile/generic/lower.h"

namespace wavekiln::backends {
namespace {

struct Allocation : hal::Allocation {
  std::vector<std::byte> bytes;
  interp::Initialised initialised;
  /// The host may write it, which is not seen, so all of it counts as written.
  bool exposed = false;
};

struct Program : hal::Program {
  ir::Module module;
};

std::byte* pointer_to(hal::Place place) {
  const auto start =
      std::bit_cast<std::uintptr_t>(static_cast<Allocation&>(place.allocation).bytes.data());
  return std::bit_cast<std::byte*>(start + static_cast<std::uintptr_t>(place.offset));
}

/// Null for memory that is exposed.
interp::Initialised* initialised_of(hal::Allocation& memory) {
  auto& allocation = static_cast<Allocation&>(memory);
  return allocation.exposed ? nullptr : &allocation.initialised;
}

void note_written(hal::Place place, std::uint64_t bytes) {
  if (auto* const initialised = initialised_of(place.allocation)) {
    initialised->set_range(place.offset, bytes, true);
  }
}

struct Sharing final : hal::Sharing {
  Sharing() { everything.exposed = true; }
  hal::Allocation& foreign_memory() override { return everything; }
  std::uint64_t expose(hal::Allocation& memory) override {
    static_cast<Allocation&>(memory).exposed = true;
    return std::bit_cast<std::uintptr_t>(pointer_to(memory));
  }
  Allocation everything;
};

/// Where the interpreter takes a wrapped argument's memory to start: at an aligned address that is
/// the same for all that overlap, so that it finds races between them.
std::uint64_t origin_of(const hal::Argument& argument, std::span<const hal::Argument> all) {
  for (const hal::Argument& other : all) {
    if (other.buffer == argument.buffer && other.offset < argument.offset &&
        argument.offset < other.offset + other.bits) {
      return origin_of(other, all);
    }
  }
  return argument.offset / 16 * 16;
}

class Device : public hal::HostDevice {
 public:
  explicit Device(DeviceInfo info) : info_(std::move(info)) {}

  std::unique_ptr<hal::Allocation> allocate(std::uint64_t bytes) override {
    auto memory = std::make_unique<Allocation>();
    try {
      // A NaN in every float type, so that an element that nothing wrote shows.
      memory->bytes.resize(bytes, std::byte{0xFF});
      memory->initialised = interp::Initialised(bytes);
    } catch (const std::bad_alloc&) {
      fail(ErrorCode::out_of_memory, "{}: the host has no {} bytes to spare", info_.id, bytes);
    }
    return memory;
  }

  hal::Pinned allocate_pinned(std::uint64_t bytes) override {
    hal::Pinned pinned = HostDevice::allocate_pinned(bytes);
    sharing_.expose(*pinned.allocation);
    return pinned;
  }

  void clear(hal::Allocation& memory, std::uint64_t bytes) override {
    HostDevice::clear(memory, bytes);
    note_written(memory, bytes);
  }
  void copy(hal::Place to, hal::Place from, std::uint64_t bytes) override {
    HostDevice::copy(to, from, bytes);
    interp::Initialised* const target = initialised_of(to.allocation);
    const interp::Initialised* const source = initialised_of(from.allocation);
    if (target == nullptr || source == nullptr) return note_written(to, bytes);
    target->copy_range(to.offset, *source, from.offset, bytes);
  }
  void write(hal::Place to, std::span<const std::byte> from) override {
    HostDevice::write(to, from);
    note_written(to, from.size());
  }

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    if (module.level == ir::Level::tile) tile::lower_generic(module, info_);
    // Subgroup barriers need a size too.
    if (module.subgroup_size == 0) module.subgroup_size = info_.subgroup_size;
    interp::require_runnable(module);
    auto program = std::make_unique<Program>();
    program->module = std::move(module);
    // Few, so that a workgroup's second and later tiles are exercised too.
    program->max_tile_groups = 3;
    return program;
  }

  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    std::vector<interp::Argument> values;
    for (const hal::Argument& argument : arguments) {
      interp::Argument& value = values.emplace_back(interp::Argument{.bits = argument.bits});
      if (argument.buffer == nullptr) continue;
      const std::uint64_t origin =
          argument.buffer == &sharing_.everything ? origin_of(argument, arguments) : 0;
      value.start = argument.offset - origin;
      value.memory = {pointer_to({*argument.buffer, origin}),
                      static_cast<std::size_t>(value.start + argument.bits)};
      value.initialised = initialised_of(*argument.buffer);
    }
    interp::run(static_cast<Program&>(program).module, groups, values);
  }

  hal::Sharing* sharing() override { return &sharing_; }

 private:
  std::byte* address_of(hal::Place place) override { return pointer_to(place); }

  DeviceInfo info_;
  Sharing sharing_;
};

class Backend : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override {
    DeviceInfo info{.name = "IR interpreter",
                    .architecture = "interpreter",
                    .kind = DeviceKind::simulator,
                    .compute_units = 1,
                    .memory_bytes = host_info().memory_bytes,
                    .max_shared_bytes = 64 << 10,
                    .max_group_threads = 1024,
                    .max_group_size = {1024, 1024, 64},
                    .subgroup_size = 32,
                    .min_subgroup_size = 1,
                    .max_subgroup_size = 64,
                    .vendor = "Wavekiln"};
    info.max_buffer_bytes = info.memory_bytes;
    for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
      info.types.push_back(static_cast<DType>(type));
    }
    return {info};
  }

  std::unique_ptr<hal::Device> open(std::size_t /*index*/, const DeviceInfo& info) override {
    return std::make_unique<Device>(info);
  }

  std::optional<hal::CodeGenerator> code_generator() override {
    // NOLINTNEXTLINE(performance-unnecessary-value-param): other generators consume the module
    const auto print = [](ir::Module module, const DeviceInfo&) { return ir::print(module); };
    return hal::CodeGenerator{list_devices()[0], print};
  }
};

}  // namespace

hal::Backend& simulated() {
  static Backend backend;
  return backend;
}

}  // namespace wavekiln::backends
