// What is not whole words goes through a kernel, in which each thread owns a word of the target.
#include "backends/webgpu/transfers.h"

#include <algorithm>

#include "support/math.h"

namespace wavekiln::webgpu {
namespace {

constexpr std::uint64_t group_threads = 64;
constexpr std::uint64_t most_groups = 16384;

constexpr const char* copy_source = R"(
struct Bytes { target_start: u32, source_start: u32, count: u32 }
@group(0) @binding(0) var<storage, read_write> target_words: array<u32>;
@group(0) @binding(1) var<storage, read> source_words: array<u32>;
@group(0) @binding(2) var<uniform> bytes: Bytes;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(num_workgroups) groups: vec3<u32>) {
  let end = (bytes.target_start + bytes.count + 3u) / 4u;
  for (var i = bytes.target_start / 4u + id.x; i < end; i += 64u * groups.x) {
    var word = target_words[i];
    for (var place = 0u; place < 4u; place++) {
      let nth = 4u * i + place - bytes.target_start;  // Before the start it wraps.
      if (nth < bytes.count) {
        let at = bytes.source_start + nth;
        word = insertBits(word, source_words[at / 4u] >> (8u * (at % 4u)), 8u * place, 8u);
      }
    }
    target_words[i] = word;
  }
}
)";

bool is_whole_words(const Span& span) { return span.offset % 4 == 0 && span.bytes % 4 == 0; }

/// The least run of whole words that holds `span` and starts at a multiple of `alignment`.
Span widened(const Span& span, std::uint64_t alignment = 4) {
  const std::uint64_t before = span.offset % alignment;
  return {span.buffer, span.offset - before, round_up(before + span.bytes, 4)};
}

}  // namespace

void Transfers::copy(const Span& to, const Span& from) {
  if (to.buffer == from.buffer) {
    const Span words = widened(from);
    const Span between = stream_.allocate(words.bytes);
    stream_.copy(between, words);
    copy(to, between.part(from.offset - words.offset, from.bytes));
  } else if (is_whole_words(to) && is_whole_words(from)) {
    stream_.copy(to, from);
  } else {
    copy_by_kernel(to, from);
  }
}

void Transfers::copy_by_kernel(const Span& to, const Span& from) {
  if (!kernel_) {
    constexpr std::array bindings{BindingType::storage, BindingType::read_only_storage,
                                  BindingType::uniform};
    kernel_ = gpu_.create_pipeline("copy", copy_source, bindings);
  }
  const std::array buffers{widened(to, binding_alignment_), widened(from, binding_alignment_)};
  const std::array scalars{static_cast<std::uint32_t>(to.offset - buffers[0].offset),
                           static_cast<std::uint32_t>(from.offset - buffers[1].offset),
                           static_cast<std::uint32_t>(to.bytes)};
  const std::uint64_t groups = std::min(ceil_div(to.bytes, 4 * group_threads), most_groups);
  stream_.dispatch(kernel_, buffers, scalars, {static_cast<std::uint32_t>(groups), 1, 1});
}

void Transfers::write(const Span& to, const std::byte* from) {
  const std::uint64_t head = std::min(round_up(to.offset, 4) - to.offset, to.bytes);
  const std::uint64_t tail = head + (to.bytes - head) / 4 * 4;
  if (tail > head) stream_.write(to.part(head, tail - head), from + head);
  if (head > 0) write_within_word(to.part(0, head), from);
  if (tail < to.bytes) write_within_word(to.part(tail, to.bytes - tail), from + tail);
}

void Transfers::write_within_word(const Span& to, const std::byte* from) {
  if (!word_.buffer) word_ = stream_.allocate(4);
  std::array<std::byte, 4> bytes{};
  std::copy_n(from, to.bytes, bytes.begin());
  stream_.write(word_, bytes.data());
  copy_by_kernel(to, word_.part(0, to.bytes));
}

void Transfers::read(const Span& from, std::byte* to) {
  if (is_whole_words(from)) return stream_.read(from, to);
  const Span words = widened(from);
  std::vector<std::byte> bytes(static_cast<std::size_t>(words.bytes));
  stream_.read(words, bytes.data());
  std::copy_n(bytes.data() + (from.offset - words.offset), from.bytes, to);
}

}  // namespace wavekiln::webgpu
