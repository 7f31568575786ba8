#include "metal_cpu/encoders.h"

#include <algorithm>
#include <cstring>

#include "metal_cpu/commands.h"
#include "metal_cpu/library.h"
#include "support/math.h"

namespace wavekiln::metal_cpu {
namespace {

constexpr UInt max_inline_bytes = 4096;

struct Range {
  UInt location;
  UInt length;
};

struct Encoder : Object {
  Ref<CommandBuffer> buffer;  ///< Null once it has ended.

  ~Encoder() { require(!buffer, "a command encoder was released without endEncoding"); }
  void require_open() const {
    require(static_cast<bool>(buffer), "the encoder has had endEncoding");
  }
  void add(std::function<void()> command) const {
    require_open();
    buffer->commands.push_back(std::move(command));
  }
};

/// Aligned for any of Metal's types.
struct alignas(32) Block {
  std::array<std::byte, 32> bytes;
};

std::shared_ptr<std::byte> make_block(UInt size) {
  const auto blocks = std::make_shared<std::vector<Block>>(size / sizeof(Block) + 1);
  return {blocks, reinterpret_cast<std::byte*>(blocks->data())};
}

/// An entry of the table of buffers.
struct Bound {
  Ref<Buffer> buffer;
  std::shared_ptr<std::byte> copy;  ///< From setBytes.
  std::span<std::byte> bytes;
  UInt offset = 0;
};

struct ComputeEncoder : Encoder {
  Ref<Pipeline> pipeline;
  std::array<Bound, table_entries> buffers;
  std::array<UInt, table_entries> threadgroup_lengths{};

  [[nodiscard]] UInt checked(UInt index) const {
    require_open();
    require(index < table_entries, "index {} is not between 0 and 30", index);
    return index;
  }
};

struct BlitEncoder : Encoder {};

template <class Kind>
Ref<Kind> begin_encoding(CommandBuffer& buffer) {
  buffer.require_open();
  buffer.encoding = true;
  Ref<Kind> encoder = make<Kind>();
  encoder->buffer = &buffer;
  return encoder;
}

Bound bind(Buffer* buffer, UInt offset) {
  if (buffer == nullptr) return {};
  const UInt length = buffer->bytes.size();
  require(offset < length, "offset {} must be less than the buffer's length, {}", offset, length);
  return {buffer, nullptr, buffer->bytes.subspan(offset), offset};
}

Bound resolve(const ComputeEncoder& encoder, const Binding& binding) {
  if (binding.space == Space::threadgroup) {
    const UInt length = encoder.threadgroup_lengths[binding.index];
    require(length != 0, "no threadgroup memory length is set at index {} for {}", binding.index,
            binding.name);
    const std::shared_ptr<std::byte> memory = make_block(length);
    std::memset(memory.get(), 0xff, length);
    return {nullptr, memory, {memory.get(), length}};
  }
  const Bound& bound = encoder.buffers[binding.index];
  require(bound.bytes.data() != nullptr, "no buffer is bound at index {} for {}", binding.index,
          binding.name);
  const UInt least = encoder.pipeline->device->profile->constant_alignment;
  const UInt alignment = std::max(binding.alignment, binding.space == Space::constant ? least : 1);
  require(bound.offset % alignment == 0, "offset {} of {} must be a multiple of {}", bound.offset,
          binding.name, alignment);
  require(bound.bytes.size() >= binding.element_bytes, "{} needs {} bytes, and {} are bound",
          binding.name, binding.element_bytes, bound.bytes.size());
  return bound;
}

void dispatch(const ComputeEncoder& encoder, Size size, Size group, bool counts_threads) {
  encoder.require_open();
  require(static_cast<bool>(encoder.pipeline), "no compute pipeline state is set");
  const Pipeline& pipeline = *encoder.pipeline;
  const std::array counts{size.width, size.height, size.depth};
  lockstep::Grid grid{.subgroup_size = pipeline.device->profile->simd_width};
  Arguments arguments{.group_threads{group.width, group.height, group.depth}};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const UInt width = arguments.group_threads[axis];
    require(width != 0 && counts[axis] != 0, "no size of a dispatch may be 0");
    require(width <= max_group_threads, "a threadgroup cannot be {} threads long", width);
    require(counts[axis] <= UINT32_MAX, "a grid cannot be {} long", counts[axis]);
    grid.group_size[axis] = width;
    grid.groups[axis] = counts_threads ? ceil_div(counts[axis], width) : counts[axis];
    grid.threads[axis] = counts_threads ? counts[axis] : counts[axis] * width;
  }
  arguments.grid_threads = grid.threads;
  const UInt threads = group.width * group.height * group.depth;
  require(threads <= pipeline.max_threads, "{} threads are over maxTotalThreadsPerThreadgroup, {}",
          threads, pipeline.max_threads);

  std::vector<Bound> used;
  UInt threadgroup_bytes = pipeline.threadgroup_bytes;
  for (const Binding& binding : pipeline.kernel.bindings) {
    used.push_back(resolve(encoder, binding));
    arguments.addresses[used.size() - 1] = used.back().bytes.data();
    if (binding.space == Space::threadgroup) threadgroup_bytes += used.back().bytes.size();
  }
  require(threadgroup_bytes <= max_threadgroup_bytes, "{} bytes of threadgroup memory are over {}",
          threadgroup_bytes, max_threadgroup_bytes);
  encoder.add([state = encoder.pipeline, grid, arguments, used] {
    state->program->run(state->kernel.entry(), grid, &arguments);
  });
}

void define_compute() {
  Define<ComputeEncoder>("WKMetalComputeCommandEncoder", class_of<Encoder>)
      .on("setComputePipelineState:",
          [](ComputeEncoder& self, Pipeline& pipeline) {
            self.require_open();
            self.pipeline = &pipeline;
          })
      .on("setBuffer:offset:atIndex:",
          [](ComputeEncoder& self, Buffer* buffer, UInt offset, UInt index) {
            self.buffers[self.checked(index)] = bind(buffer, offset);
          })
      .on("setBytes:length:atIndex:",
          [](ComputeEncoder& self, const void* bytes, UInt length, UInt index) {
            require(bytes != nullptr, "the bytes are null");
            require(length <= max_inline_bytes, "length {} is over {}", length, max_inline_bytes);
            const std::shared_ptr<std::byte> copy = make_block(length);
            std::memcpy(copy.get(), bytes, length);
            self.buffers[self.checked(index)] = {nullptr, copy, {copy.get(), length}};
          })
      .on("setThreadgroupMemoryLength:atIndex:",
          [](ComputeEncoder& self, UInt length, UInt index) {
            require(length % 16 == 0 && length <= max_threadgroup_bytes,
                    "length {} must be a multiple of 16, up to {}", length, max_threadgroup_bytes);
            self.threadgroup_lengths[self.checked(index)] = length;
          })
      .on("dispatchThreadgroups:threadsPerThreadgroup:",
          [](ComputeEncoder& self, Size groups, Size group) {
            dispatch(self, groups, group, false);
          })
      .on("dispatchThreads:threadsPerThreadgroup:",
          [](ComputeEncoder& self, Size threads, Size group) {
            dispatch(self, threads, group, true);
          });
}

/// By macOS's rule, which is stricter than that of iOS.
std::span<std::byte> blit_part(const Buffer& buffer, UInt offset, UInt size) {
  require(offset % 4 == 0 && size % 4 == 0, "offset {} and size {} must be multiples of 4", offset,
          size);
  return buffer.part(offset, size);
}

void define_blit() {
  Define<BlitEncoder>("WKMetalBlitCommandEncoder", class_of<Encoder>)
      .on("fillBuffer:range:value:",
          [](BlitEncoder& self, Buffer& buffer, Range range, std::uint8_t value) {
            require(range.length != 0, "the range is empty");
            const std::span<std::byte> part = blit_part(buffer, range.location, range.length);
            self.add([kept = Ref(&buffer), part, value] {
              std::memset(part.data(), value, part.size());
            });
          })
      .on("copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:",
          [](BlitEncoder& self, Buffer& source, UInt from, Buffer& target, UInt to, UInt size) {
            const std::span<std::byte> read = blit_part(source, from, size);
            const std::span<std::byte> written = blit_part(target, to, size);
            require(&source != &target || from + size <= to || to + size <= from,
                    "the ranges overlap, so the result is undefined");
            self.add([kept = std::pair(Ref(&source), Ref(&target)), read, written] {
              std::ranges::copy(read, written.begin());
            });
          });
}

}  // namespace

void define_encoders(Definition& command_buffer) {
  command_buffer
      .on("computeCommandEncoder",
          [](CommandBuffer& self) { return begin_encoding<ComputeEncoder>(self); })
      .on("blitCommandEncoder",
          [](CommandBuffer& self) { return begin_encoding<BlitEncoder>(self); });
  Define<Encoder>("WKMetalCommandEncoder").on("endEncoding", [](Encoder& self) {
    self.require_open();
    self.buffer->encoding = false;
    self.buffer = nullptr;
  });
  define_compute();
  define_blit();
}

}  // namespace wavekiln::metal_cpu
