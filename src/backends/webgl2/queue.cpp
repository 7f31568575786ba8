// A browser lets a page wait for nothing but `readPixels`, and shows a fence as reached only once
// the page has returned to its event loop. So whatever asks for work to be done reads a texel.
#include "backends/webgl2/queue.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstring>

#include "backends/webgl2/program.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::webgl2 {
namespace {

/// Its words are the log2 of the source's width, the offsets in target and source, and the size.
constexpr std::string_view copy_shader = R"(#version 300 es
precision highp float;
precision highp int;
uniform uvec4 scalars[2];
uniform highp usampler2D buffer0, buffer1;
out uvec4 colour;

uvec4 fetch(highp usampler2D from, int texel, uint shift) {
  ivec2 place = ivec2(texel & ((1 << shift) - 1), texel >> shift);
  return texelFetch(from, clamp(place, ivec2(0), textureSize(from, 0) - 1), 0);
}

void main() {
  int texel = int(scalars[0].x + (uint(gl_FragCoord.y) << scalars[0].y) + uint(gl_FragCoord.x));
  int done = 16 * texel - int(scalars[0].w), size = int(scalars[1].y);
  int from = int(scalars[1].x) + done;
  colour = fetch(buffer1, from >> 4, scalars[0].z);
  if ((from & 15) != 0) {
    uvec4 next = fetch(buffer1, (from >> 4) + 1, scalars[0].z);
    if ((from & 8) != 0) { colour = uvec4(colour.zw, next.xy); next = next.zwzw; }
    if ((from & 4) != 0) { colour = uvec4(colour.yzw, next.x); next = next.yyyy; }
    int bits = 8 * (from & 3);
    if (bits != 0) colour = colour >> bits | uvec4(colour.yzw, next.x) << (32 - bits);
  }
  if (done < 0 || done + 16 > size) {
    uvec4 mask = uvec4(0u);
    for (int i = 0; i < 4; ++i) {
      uvec4 at = uvec4(done + i + ivec4(0, 4, 8, 12));
      mask |= uvec4(lessThan(at, uvec4(size))) * (0xffu << 8 * i);
    }
    colour = colour & mask | fetch(buffer0, texel, scalars[0].y) & ~mask;
  }
}
)";

constexpr std::array<GLuint, 4> zeros{};

Texture& texture_of(hal::Place place) { return static_cast<Texture&>(place.allocation); }

/// Null for device memory.
std::byte* on_host(hal::Place place) {
  auto* const pinned = dynamic_cast<Pinned*>(&place.allocation);
  return pinned != nullptr ? pinned->memory.data() + place.offset : nullptr;
}

/// A browser takes texels as a typed array, which must start at a multiple of its element.
bool is_aligned(const std::byte* data) {
  return reinterpret_cast<std::uintptr_t>(data) % sizeof(GLuint) == 0;
}

std::size_t bytes_of(const Rectangle& area) {
  return static_cast<std::size_t>(area.width) * static_cast<std::size_t>(area.height) * texel_bytes;
}

class Event final : public hal::Event {
 public:
  Event(Queue& queue, hal::Timing timing) : queue_(queue) {
    if (timing == hal::Timing::timed) wait();
    time_ = std::chrono::steady_clock::now();
  }

  bool is_done() override {
    wait();
    return true;
  }
  void wait() override {
    if (!done_) queue_.synchronize();
    done_ = true;
  }
  double seconds_since(hal::Event& earlier) override {
    return std::chrono::duration<double>(time_ - static_cast<Event&>(earlier).time_).count();
  }

 private:
  Queue& queue_;
  std::atomic<bool> done_ = false;
  std::chrono::steady_clock::time_point time_;
};

}  // namespace

Queue::Queue(gl::Context& context)
    : context_(context), painter_(context), edge_(context, {}), beacon_(context, {}) {}

std::unique_ptr<Texture> Queue::allocate(std::uint64_t bytes) {
  try {
    return std::make_unique<Texture>(context_, Shape::holding(bytes));
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory || !painter_.trim()) throw;
  }
  return allocate(bytes);
}

void Queue::clear(hal::Allocation& memory, std::uint64_t bytes) {
  if (std::byte* const host = on_host(memory)) {
    std::memset(host, 0, static_cast<std::size_t>(bytes));
    return;
  }
  const Texture& texture = texture_of(memory);
  context_.post(
      [this, name = texture.name(), areas = texture.shape().rectangles(0, bytes / texel_bytes)] {
        const gl::Functions& gl = context_.functions();
        painter_.attach(name);
        gl.Enable(GL_SCISSOR_TEST);
        for (const Rectangle& area : areas) {
          gl.Scissor(area.x, area.y, area.width, area.height);
          gl.ClearBufferuiv(GL_COLOR, 0, zeros.data());
        }
        gl.Disable(GL_SCISSOR_TEST);
      });
}

void Queue::copy(hal::Place to, hal::Place from, std::uint64_t bytes) {
  const auto size = static_cast<std::size_t>(bytes);
  if (const std::byte* const host = on_host(from)) return write(to, {host, size});
  if (std::byte* const host = on_host(to)) return read(from, {host, size});
  if (!copier_) copier_.emplace(context_, copy_shader, 2, "a copy");
  Texture& target = texture_of(to);
  const Texture& source = texture_of(from);
  const Draw draw{&*copier_,
                  &target,
                  to.offset,
                  to.offset + bytes - 1,
                  {target.name(), source.name()},
                  {source.shape().width_log2, static_cast<GLuint>(to.offset),
                   static_cast<GLuint>(from.offset), static_cast<GLuint>(bytes)}};
  painter_.draw({&draw, 1});
}

void Queue::launch(hal::Program& program, const ir::Size3& groups,
                   std::span<const hal::Argument> arguments) {
  painter_.draw(static_cast<Program&>(program).draws(groups, arguments));
}

void Queue::upload(const Texture& to, std::uint64_t first, std::span<const std::byte> from) {
  if (from.empty()) return;
  if (!is_aligned(from.data())) return upload(to, first, std::vector(from.begin(), from.end()));
  context_.run([&] {
    const gl::Functions& gl = context_.functions();
    gl.BindTexture(GL_TEXTURE_2D, to.name());
    for (const Rectangle& area : to.shape().rectangles(first, from.size() / texel_bytes)) {
      gl.TexSubImage2D(GL_TEXTURE_2D, 0, area.x, area.y, area.width, area.height, GL_RGBA_INTEGER,
                       GL_UNSIGNED_INT, from.data());
      from = from.subspan(bytes_of(area));
    }
  });
}

void Queue::download(const Texture& from, std::uint64_t first, std::span<std::byte> to) {
  if (to.empty()) return;
  context_.run([&] {
    painter_.attach(from.name());
    for (const Rectangle& area : from.shape().rectangles(first, to.size() / texel_bytes)) {
      context_.functions().ReadPixels(area.x, area.y, area.width, area.height, GL_RGBA_INTEGER,
                                      GL_UNSIGNED_INT, to.data());
      to = to.subspan(bytes_of(area));
    }
  });
}

void Queue::write(hal::Place to, std::span<const std::byte> from) {
  if (std::byte* const host = on_host(to)) {
    std::memcpy(host, from.data(), from.size());
    return;
  }
  for (std::uint64_t at = to.offset; !from.empty();) {
    std::size_t size = from.size() / texel_bytes * texel_bytes;
    if (at % texel_bytes == 0 && size != 0) {
      upload(texture_of(to), at / texel_bytes, from.first(size));
    } else {
      size = std::min<std::size_t>(from.size(), texel_bytes - at % texel_bytes);
      std::array<GLuint, 4> texel{};
      std::memcpy(texel.data(), from.data(), size);
      upload(edge_, 0, std::as_bytes(std::span(texel)));
      copy({to.allocation, at}, edge_, size);
    }
    from = from.subspan(size);
    at += size;
  }
}

void Queue::read(hal::Place from, std::span<std::byte> to) {
  if (const std::byte* const host = on_host(from)) {
    std::memcpy(to.data(), host, to.size());
    return;
  }
  const auto skipped = static_cast<std::size_t>(from.offset % texel_bytes);
  const std::size_t direct = skipped == 0 && is_aligned(to.data()) ? to.size() / texel_bytes : 0;
  download(texture_of(from), from.offset / texel_bytes, to.first(direct * texel_bytes));
  to = to.subspan(direct * texel_bytes);
  std::vector<std::byte> rest(round_up(skipped + to.size(), texel_bytes));
  download(texture_of(from), from.offset / texel_bytes + direct, rest);
  std::ranges::copy(std::span(rest).subspan(skipped, to.size()), to.begin());
}

void Queue::replay(hal::Recording& /*recording*/) { internal_error("webgl2 records nothing"); }

std::shared_ptr<hal::Event> Queue::mark(hal::Timing timing) {
  return std::make_shared<Event>(*this, timing);
}

void Queue::synchronize() {
  context_.run([&] {
    const gl::Functions& gl = context_.functions();
    std::array<GLuint, 4> texel{};
    painter_.attach(beacon_.name());
    gl.ClearBufferuiv(GL_COLOR, 0, zeros.data());
    gl.Finish();
    gl.ReadPixels(0, 0, 1, 1, GL_RGBA_INTEGER, GL_UNSIGNED_INT, texel.data());
  });
}

}  // namespace wavekiln::webgl2
