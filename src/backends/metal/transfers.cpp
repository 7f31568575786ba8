// On macOS a blit moves only whole words, so a kernel copies the rest.
#include "backends/metal/transfers.h"

#include <cstring>

#include "ir/builder.h"
#include "support/math.h"

namespace wavekiln::metal {
namespace {

constexpr std::uint64_t block_bytes = 4 << 20;
/// The host waits rather than stage more.
constexpr std::size_t most_blocks = 8;
constexpr std::uint32_t copy_threads = 256;

/// (to, from, count), with a thread for each byte.
ir::Module byte_copy() {
  using namespace ir;
  Module module;
  module.name = "copy_bytes";
  module.group_size = {copy_threads, 1, 1};
  const TypeId bytes = module.types.pointer(Space::global, module.types.array(u8_type, 0));
  const ValueId to = module.add_param(bytes, "to");
  const ValueId from = module.add_param(bytes, "from", /*read_only=*/true);
  const ValueId count = module.add_param(u64_type, "count");
  Builder b(module, module.body);
  const ValueId i = b.emit(Op::builtin, u64_type, {}, immediates(Builtin::global_id, 0));
  b.if_then(b.less(i, count), [&] { b.store(b.element(to, i), b.load(b.element(from, i))); });
  b.return_();
  return module;
}

Binding advanced(Binding place, std::uint64_t bytes) {
  return {place.buffer, place.offset + bytes};
}

std::byte* host_address(Binding place) { return place.buffer->host + place.offset; }

}  // namespace

void Transfers::copy(Binding to, Binding from, std::uint64_t bytes) {
  const std::uint64_t blitted = (to.offset | from.offset) % 4 == 0 ? bytes / 4 * 4 : 0;
  if (blitted != 0) stream_.blit(to, from, blitted);
  const std::uint64_t rest = bytes - blitted;
  if (rest == 0) return;
  if (!copy_bytes_) copy_bytes_ = std::make_unique<Program>(gpu_, byte_copy());
  const std::array<hal::Argument, 3> arguments{{{to.buffer, rest, to.offset + blitted},
                                                {from.buffer, rest, from.offset + blitted},
                                                {.bits = rest}}};
  copy_bytes_->launch(stream_, {static_cast<std::uint32_t>(ceil_div(rest, copy_threads)), 1, 1},
                      arguments);
}

Binding Transfers::stage(std::uint64_t bytes) {
  if (blocks_.empty() || filled_ + bytes > block_bytes) {
    if (blocks_.size() == most_blocks && !stream_.is_idle(*blocks_.front())) stream_.synchronize();
    if (!blocks_.empty() && stream_.is_idle(*blocks_.front())) {
      blocks_.push_back(std::move(blocks_.front()));
      blocks_.pop_front();
    } else {
      blocks_.push_back(gpu_.allocate(block_bytes, Storage::shared));
    }
    filled_ = 0;
  }
  return {blocks_.back().get(), std::exchange(filled_, round_up(filled_ + bytes, 16))};
}

void Transfers::write(Binding to, std::span<const std::byte> from) {
  if (to.buffer->host != nullptr && stream_.is_idle(*to.buffer)) {
    std::memcpy(host_address(to), from.data(), from.size());
    return;
  }
  for (std::uint64_t done = 0; done < from.size(); done += block_bytes) {
    const std::uint64_t bytes = std::min<std::uint64_t>(from.size() - done, block_bytes);
    const Binding staged = stage(bytes);
    std::memcpy(host_address(staged), &from[done], bytes);
    copy(advanced(to, done), staged, bytes);
  }
}

void Transfers::read(Binding from, std::span<std::byte> to) {
  if (from.buffer->host != nullptr) {
    stream_.synchronize();
    std::memcpy(to.data(), host_address(from), to.size());
    return;
  }
  for (std::uint64_t done = 0; done < to.size();) {
    // The whole words around the bytes, which the allocation always has.
    const std::uint64_t ahead = (from.offset + done) % 4;
    const std::uint64_t bytes = std::min<std::uint64_t>(to.size() - done, block_bytes - ahead);
    const std::uint64_t words = round_up(ahead + bytes, 4);
    const Binding staged = stage(words);
    stream_.blit(staged, {from.buffer, from.offset + done - ahead}, words);
    stream_.synchronize();
    std::memcpy(&to[done], host_address(staged) + ahead, bytes);
    done += bytes;
  }
}

}  // namespace wavekiln::metal
