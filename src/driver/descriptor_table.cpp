// The first states are sorted, so that sets with the same ones in other places share their code.
#include "driver/descriptor_table.h"

#include <algorithm>

#include "support/error.h"

namespace wavekiln::driver {

void DescriptorTable::refresh(std::size_t row) noexcept try {
  write_row(row);
} catch (const std::bad_alloc&) {
  is_behind_ = true;
}

void DescriptorTable::write_row(std::size_t row) {
  for (auto& [key, values] : columns_) values[row] = value(descriptors_[row], key);
}

std::span<std::uint64_t> DescriptorTable::column(Column which, raster::Argument argument) {
  static constinit std::uint64_t no_state = UINT32_MAX, zero = 0;  // Shaders only read them.
  std::uint64_t& null_row = which == Column::state ? no_state : zero;
  if (rows() == 0) return {&null_row, 1};
  for (std::size_t row = 0; is_behind_ && row < rows(); ++row) write_row(row);
  is_behind_ = false;
  const Key key{which, argument};
  if (const auto found = columns_.find(key); found != columns_.end()) return found->second;
  if (which == Column::state) {
    for (const Descriptor& descriptor : descriptors_) value(descriptor, key);
    std::ranges::sort(states_);
  }
  std::vector<std::uint64_t> values;
  values.reserve(rows() + 1);
  for (const Descriptor& descriptor : descriptors_) values.push_back(value(descriptor, key));
  values.push_back(null_row);
  return columns_[key] = std::move(values);
}

const DescriptorTable::States& DescriptorTable::states() {
  column(Column::state);
  return states_;
}

std::uint64_t DescriptorTable::value(const Descriptor& descriptor, Key key) {
  switch (key.first) {
    case Column::state: {
      const States::value_type state{descriptor.view.state, descriptor.sampler.state};
      const auto place =
          static_cast<std::size_t>(std::ranges::find(states_, state) - states_.begin());
      if (place == states_.size()) states_.push_back(state);
      return place;
    }
    case Column::address: return reinterpret_cast<std::uintptr_t>(descriptor.bytes.data());
    case Column::bytes: return std::min<std::uint64_t>(descriptor.bytes.size(), INT32_MAX);
    case Column::image: {
      const raster::ArgumentValue found = value_of(descriptor.view, key.second);
      return found.memory != nullptr ? reinterpret_cast<std::uintptr_t>(found.memory) : found.bits;
    }
    case Column::sampler: return value_of(descriptor.sampler, key.second).bits;
  }
  internal_error("a table has no such column");
}

}  // namespace wavekiln::driver
