// Random clears, copies, writes and reads at any offsets, held against a model on the host.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "hal/device.h"

namespace wavekiln::test {

/// One pinned allocation joins those of `sizes`. `disturb` may move any other about.
inline void expect_transfers_as_on_the_host(
    hal::Device& device, std::vector<std::size_t> sizes, int steps,
    const std::function<void(hal::Allocation&)>& disturb = {}) {
  hal::Queue& queue = device.queue();
  std::vector<std::unique_ptr<hal::Allocation>> memories;
  std::vector<std::vector<std::byte>> models;
  sizes.push_back(512);
  for (const std::size_t size : sizes) {
    const bool pinned = memories.size() + 1 == sizes.size();
    memories.push_back(pinned ? device.allocate_pinned(size).allocation : device.allocate(size));
    models.emplace_back(size);
    queue.clear(*memories.back(), size);
  }
  std::mt19937 random(1);
  const auto below = [&](std::size_t end) { return random() % end; };
  for (int step = 0; step < steps; ++step) {
    const std::size_t to = below(models.size());
    if (disturb && to < sizes.size() - 1) disturb(*memories[to]);
    const std::size_t from = below(models.size());
    const std::size_t size = 1 + below(std::min(models[to].size(), models[from].size()));
    const std::size_t at = below(models[to].size() - size + 1);
    const std::size_t source = below(models[from].size() - size + 1);
    const std::span target = std::span(models[to]).subspan(at, size);
    std::vector<std::byte> storage(size + 3);
    const std::span host = std::span(storage).subspan(below(4), size);
    const std::size_t kind = below(10);
    if (kind == 0 && size >= 16) {
      queue.clear(*memories[to], size / 16 * 16);
      std::fill_n(models[to].begin(), size / 16 * 16, std::byte{});
    } else if (kind < 5 && (to != from || at + size <= source || source + size <= at)) {
      queue.copy({*memories[to], at}, {*memories[from], source}, size);
      std::ranges::copy(std::span(models[from]).subspan(source, size), target.begin());
    } else if (kind < 7) {
      for (std::byte& byte : host) byte = static_cast<std::byte>(random());
      queue.write({*memories[to], at}, host);
      std::ranges::copy(host, target.begin());
    } else {
      queue.read({*memories[to], at}, host);
      ASSERT_TRUE(std::ranges::equal(host, target)) << "step " << step;
    }
  }
}

}  // namespace wavekiln::test
