// A long array of descriptors as shaders look it up: a column of numbers for each thing that they
// ask of a descriptor. A column is made when it is first wanted. From then on it stays where it is
// and follows each update, so neither a dispatch nor an update takes longer in a longer array.
#pragma once

#include "driver/descriptors.h"
#include "spirv/reader/read.h"

namespace wavekiln::driver {

/// The caller holds the lock of its set. One with no rows never changes, and needs none.
class DescriptorTable {
 public:
  using Column = spirv::reader::Source::Column;
  using States = std::vector<spirv::reader::DescriptorState>;

  explicit DescriptorTable(std::span<const Descriptor> descriptors) : descriptors_(descriptors) {}

  /// After that descriptor has changed. An update cannot report that memory has run out, so the
  /// next reader then does the work.
  void refresh(std::size_t row) noexcept;

  [[nodiscard]] std::size_t rows() const { return descriptors_.size(); }
  /// It has one more row, for a null descriptor.
  std::span<std::uint64_t> column(Column which, raster::Argument argument = {});
  /// The different ones. None is ever dropped: code that has a branch for it need not change back.
  const States& states();

 private:
  using Key = std::pair<Column, raster::Argument>;

  void write_row(std::size_t row);
  std::uint64_t value(const Descriptor& descriptor, Key key);

  std::span<const Descriptor> descriptors_;
  std::map<Key, std::vector<std::uint64_t>> columns_;
  States states_;
  bool is_behind_ = false;
};

}  // namespace wavekiln::driver
