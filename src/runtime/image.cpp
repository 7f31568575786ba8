// An image lies in the device's texture hardware if that takes it, and otherwise in a buffer.
#include "runtime/image.h"

#include <wavekiln/image.h>

#include <bit>

#include "ir/image.h"
#include "passes/lower_images.h"
#include "passes/texels.h"
#include "runtime/commands.h"
#include "support/error.h"

namespace wavekiln {
namespace {

/// Beyond this a float cannot tell neighbouring texels apart.
constexpr std::uint64_t longest_side = 1 << 24;

std::string sides_text(std::span<const std::uint64_t> sides) { return join(sides, "x"); }

hal::ImageDescription describe(ImageFormat format, std::initializer_list<std::uint64_t> sides) {
  if (static_cast<unsigned>(format) >= ir::image_format_count) {
    fail(ErrorCode::invalid_argument, "{} is no image format", static_cast<unsigned>(format));
  }
  if (std::ranges::min(sides) == 0) {
    fail(ErrorCode::invalid_argument, "an image of {} has no texels", sides_text(sides));
  }
  hal::ImageDescription description{format, 0};
  const std::uint64_t most_texels = INT32_MAX / passes::texel_words(format);
  std::uint64_t texels = 1;
  for (const std::uint64_t side : sides) {
    texels *= side;
    if (side > longest_side || texels > most_texels) {
      fail(ErrorCode::limit_exceeded,
           "an image of {} is over the limits of {} for a side and {} texels of {} in all",
           sides_text(sides), longest_side, most_texels, to_string(format));
    }
    description.size.at(description.dimensions++) = static_cast<std::uint32_t>(side);
  }
  return description;
}

/// What a kernel is compiled for, of one image.
struct Fixed {
  ImageFormat format{};
  std::uint8_t dimensions = 0;
  bool in_buffer = false;
  std::array<std::uint8_t, 5> unused{};
};

}  // namespace

struct detail::ImageState {
  ImageState(const Device& owner, const hal::ImageDescription& wanted)
      : device(owner),
        description(wanted),
        bytes(std::uint64_t{wanted.size[0]} * wanted.size[1] * wanted.size[2] *
              ir::texel_bytes(wanted.format)),
        memory(std::make_shared<Block>(Access::shared_state(owner), bytes, Block::Kind::image)) {
    runtime::MemoryPool::Piece& piece = memory.block()->piece;
    {
      DeviceState& state = Access::state(device);
      const auto lock = state.enter();
      state.pool.with_room(
          [&](bool /*last_try*/) { piece.allocation = state.device->create_image(description); });
      state.queues.use_on_main(piece.uses);
    }
    if (!piece.allocation) memory = Access::memory(device.empty<std::uint8_t>(bytes));
  }

  [[nodiscard]] bool in_buffer() const { return memory.block()->kind != Block::Kind::image; }

  /// For a copy, which the main queue makes. The device's lock is held.
  [[nodiscard]] hal::Image& begin_copy(bool writes) const {
    const Touch touch = touch_of(memory, writes);
    runtime::begin_command(Access::state(device), runtime::main_queue, {&touch, 1});
    return static_cast<hal::Image&>(*touch.block->piece.allocation);
  }

  void require_bytes(std::uint64_t on_host) const {
    if (on_host == bytes) return;
    fail(ErrorCode::invalid_argument,
         "an image of {} {} texels takes {} bytes, but the host has {}",
         join(std::span(description.size).first(description.dimensions), "x"),
         to_string(description.format), bytes, on_host);
  }

  const Device device;
  const hal::ImageDescription description;
  const std::uint64_t bytes;
  Memory memory;
};

detail::Argument detail::argument(const Image& image) { return {.object = &image}; }
detail::Argument detail::argument(const Sampler& sampler) { return {.object = &sampler}; }

Image::Image(const Device& device, ImageFormat format, Count width, Count height)
    : state_(std::make_shared<detail::ImageState>(device, describe(format, {width, height}))) {}

Image::Image(const Device& device, ImageFormat format, Count width, Count height, Count depth)
    : state_(
          std::make_shared<detail::ImageState>(device, describe(format, {width, height, depth}))) {}

Device Image::device() const { return state_->device; }
ImageFormat Image::format() const noexcept { return state_->description.format; }
unsigned Image::dimensions() const noexcept { return state_->description.dimensions; }
std::uint64_t Image::bytes() const noexcept { return state_->bytes; }

Extent Image::size() const noexcept {
  const auto [width, height, depth] = state_->description.size;
  return {width, height, depth};
}

void Image::require_channels(DType type, std::size_t unit) const {
  if (type != channel_type(format())) {
    fail(ErrorCode::invalid_argument,
         "the channels of {} are {}, not {}; convert them, or use upload_bytes or download_bytes "
         "for texels that are packed already",
         to_string(format()), to_string(channel_type(format())), to_string(type));
  }
  if (bytes() % unit != 0) {
    fail(ErrorCode::invalid_argument,
         "the image's {} bytes are no whole number of vectors of {} bytes", bytes(), unit);
  }
}

void Image::upload_bytes(std::span<const std::byte> from) const {
  state_->require_bytes(from.size());
  detail::DeviceState& owner = detail::Access::state(state_->device);
  const runtime::Route route = runtime::route_for(owner);
  runtime::refuse_in_graph(route, "an image's upload");
  if (state_->in_buffer()) return state_->memory.write(from);
  if (route.prepares) return;
  const auto lock = owner.enter();
  owner.device->queue().write_image(state_->begin_copy(/*writes=*/true), from);
}

void Image::download_bytes(std::span<std::byte> to) const {
  state_->require_bytes(to.size());
  if (state_->in_buffer()) return state_->memory.read(to);
  detail::DeviceState& owner = detail::Access::state(state_->device);
  const runtime::Route route = runtime::route_for(owner);
  runtime::require_data(route, "a download");
  const auto lock = owner.enter();
  owner.device->queue().read_image(state_->begin_copy(/*writes=*/false), to);
  owner.reports.deliver(route.owner);
}

namespace runtime {
namespace {

using detail::ParameterKind;

std::uint64_t bind_sampler(const Sampler& sampler, std::vector<hal::Argument>& bound) {
  if (sampler.filter > Filter::linear ||
      std::max({sampler.x, sampler.y, sampler.z}) > Addressing::border) {
    fail(ErrorCode::invalid_argument, "a sampler holds a number that is no Filter or Addressing");
  }
  bound.push_back({.bits = ir::sampler_bits(sampler)});
  return bound.back().bits;
}

std::string image_misfit(const Fixed& image, const ir::Type& type) {
  if (image.dimensions != type.count) {
    return text("the image has {} dimensions, but the kernel takes {}", image.dimensions,
                type.count);
  }
  if (type.format && type.format != image.format) {
    return text("the image holds {}, but the kernel takes {}", to_string(image.format),
                to_string(*type.format));
  }
  return format_misfit(image.format, type.scalar);
}

}  // namespace

std::string format_misfit(ImageFormat format, DType scalar) {
  if (ir::texel_scalar(format) == scalar) return "";
  return text("the texels of {} are four {}, but the kernel takes four {}", to_string(format),
              to_string(ir::texel_scalar(format)), to_string(scalar));
}

std::uint64_t bind_image(const detail::Parameter& parameter, const detail::Argument& argument,
                         detail::DeviceState& device) {
  std::vector<hal::Argument>& bound = device.arguments;
  if (parameter.kind == ParameterKind::sampler) {
    return bind_sampler(*static_cast<const Sampler*>(argument.object), bound);
  }
  const detail::ImageState& image =
      detail::Access::state(*static_cast<const Image*>(argument.object));
  const auto& [format, dimensions, size] = image.description;
  bound.push_back({image.memory.block()->piece.allocation.get(), image.bytes});
  device.touches.push_back(detail::touch_of(image.memory, !parameter.read_only));
  for (const std::uint32_t side : std::span(size).first(dimensions))
    bound.push_back({.bits = side});
  return std::bit_cast<std::uint64_t>(
      Fixed{format, static_cast<std::uint8_t>(dimensions), image.in_buffer()});
}

void settle_images(ir::Module& module, const detail::KernelDefinition& kernel,
                   const dsl::Specialisation& variant) {
  std::vector<std::uint64_t> arguments;
  auto constant = variant.constants.begin();
  for (const detail::Parameter& parameter : kernel.parameters) {
    if (parameter.any || parameter.kind == ParameterKind::constant) ++constant;
    if (parameter.kind == ParameterKind::image || parameter.kind == ParameterKind::sampler) {
      arguments.push_back(*constant++);
    }
  }
  if (arguments.empty()) return;

  passes::ImagePlan plan;
  std::size_t next = 0;
  for (const ir::Param& param : module.params) {
    ir::Type type = module.type(param.value);
    if (type.kind == ir::TypeKind::sampler)
      plan.samplers[param.value] = ir::sampler_of(arguments.at(next++));
    if (type.kind != ir::TypeKind::image) continue;
    const auto image = std::bit_cast<Fixed>(arguments.at(next++));
    if (const std::string problem = image_misfit(image, type); !problem.empty()) {
      throw_error(ErrorCode::invalid_argument, text("{}: {}: {}", module.name, param.name, problem),
                  kernel.where);
    }
    type.format = image.format;
    module.set_type(param.value, module.types.intern(type));
    if (image.in_buffer) plan.in_buffers.insert(param.value);
  }
  passes::lower_images(module, plan);
}

}  // namespace runtime
}  // namespace wavekiln
