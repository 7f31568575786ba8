// One thread's shaded vertices. A vertex is the number of its record's first word.
#pragma once

#include <bit>
#include <cstring>

#include "support/host_memory.h"

namespace wavekiln::render {

using Vertex = std::uint32_t;

class Records {
 public:
  /// Gives the first of so many new words, whose values are undefined. All records may move.
  Vertex add(std::size_t words) {
    if ((size_ + words) * 4 > memory_.size()) {
      HostMemory larger(std::bit_ceil((size_ + words) * 4));
      if (size_ != 0) std::memcpy(larger.data(), memory_.data(), size_ * 4);
      memory_ = std::move(larger);
    }
    size_ += words;
    return static_cast<Vertex>(size_ - words);
  }
  Vertex add_copy(Vertex of, std::size_t words) {
    const Vertex copy = add(words);
    std::memcpy(data() + copy, data() + of, words * 4);
    return copy;
  }
  /// Drops the words from `end` on.
  void truncate(Vertex end) { size_ = end; }

  [[nodiscard]] std::size_t bytes() const { return size_ * 4; }
  [[nodiscard]] std::uint32_t* data() const {
    return reinterpret_cast<std::uint32_t*>(memory_.data());
  }

  template <class T = float>
  [[nodiscard]] T get(Vertex vertex, std::uint32_t word) const {
    return std::bit_cast<T>(data()[vertex + word]);
  }
  template <class T>
  void set(Vertex vertex, std::uint32_t word, T value) {
    data()[vertex + word] = std::bit_cast<std::uint32_t>(value);
  }

 private:
  HostMemory memory_;
  std::size_t size_ = 0;
};

}  // namespace wavekiln::render
