// The vector loops that consume tiles.
#pragma once

#include "simd/target.h"
#include "simd/tiles/tile.h"

namespace wavekiln::simd {

class TileLoops {
 public:
  TileLoops(ir::Builder& output, const Target& processor) : builder(output), target(processor) {}

  ir::Builder& builder;
  const Target& target;

  [[nodiscard]] std::uint32_t register_width(DType element) const;

  /// Unless it is one column and `whole_vectors` is false, each row is a whole number of registers.
  [[nodiscard]] TilePointer new_buffer(DType element, std::array<std::uint32_t, 2> sides,
                                       bool whole_vectors = false) const;
  [[nodiscard]] TilePointer buffered(const Tile& tile) const;
  void copy(const Tile& from, const Tile& buffer) const;
  void store(const Tile& tile, const Window& window) const;
  [[nodiscard]] TilePointer reduce(const Tile& tile, ir::Combine combine, unsigned axis) const;
  /// Adds the product of `a` and `b` to the buffer `sum`, as dot products of rows and columns.
  void add_dots(const Tile& a, const Tile& b, const Tile& sum) const;

  /// Where one thread's code is to store the element at a position.
  using Destination = std::function<ir::ValueId(ir::ValueId position)>;
  /// Stores a whole row, converted to what `to` points at, in vectors of at most `widest`.
  void write_row(const Tile& tile, ir::ValueId row, std::uint32_t widest,
                 const Destination& to) const;

 private:
  /// One thread's code for an element. It takes and gives its own part of what the walk carries.
  using Step = std::function<ir::Values(ir::ValueId element, ir::ValueId position,
                                        const ir::Values& carried)>;
  /// The same before the element is formed, which must be `checked` against edges or need not.
  using Visit =
      std::function<ir::Values(ir::ValueId position, bool checked, const ir::Values& carried)>;
  using Pointer = std::function<ir::ValueId(ir::ValueId row, ir::ValueId col)>;

  [[nodiscard]] std::uint32_t width_for(const Tile& tile, unsigned axis) const;
  /// `length` may be no value, for the whole line.
  ir::Values walk(const Tile& tile, const Line& line, ir::ValueId length, std::uint32_t width,
                  const ir::Values& carried, const Step& step) const;
  ir::Values walk_positions(const Tile& tile, const Line& line, ir::ValueId length,
                            std::uint32_t width, const ir::Values& carried,
                            const Visit& visit) const;
  /// Stores the first `extent` rows and columns. No value stands for all.
  void write(const Tile& tile, std::array<ir::ValueId, 2> extent, const Pointer& to) const;
  [[nodiscard]] ir::ValueId reduce_line(const Tile& tile, const Line& line,
                                        ir::Combine combine) const;
  void reduce_columns(const Tile& tile, ir::Combine combine, const Tile& result) const;
  void add_band(const Tile& a, const Tile& columns, const Tile& sum, ir::ValueId first_row,
                std::uint32_t rows) const;
};

}  // namespace wavekiln::simd
