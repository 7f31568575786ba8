// All of b is packed into panels two registers wide, and stays in the second cache level. Then a
// few rows of a at a time, a strip, are packed into the first level and meet each panel in a block
// of the sum that is held in registers. Packing is where edges, conversions and fused maps happen.
#include "simd/tiles/multiply.h"

#include <algorithm>

#include "simd/vector_ops.h"
#include "support/math.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

constexpr std::uint32_t unrolled_steps = 4;
constexpr std::uint32_t prefetched_rows = 4;

class Product {
 public:
  Product(const TileLoops& loops, const Tile& a, const Tile& b, const Tile& sum)
      : loops_(loops),
        builder_(loops.builder),
        a_(a),
        b_(b),
        sum_(sum),
        depth_(a.sides[1]),
        width_(loops.register_width(sum.element)),
        panel_cols_(panel_vectors * width_),
        // Strips of even height leave no thin one at the end.
        strip_rows_(ceil_div(a.sides[0], ceil_div(a.sides[0], strip_rows(loops.target)))),
        vector_(builder_.types().vector(sum.element, width_)),
        // A row for each panel. Buffers are padded so that rows do not compete for cache sets.
        panels_(loops.new_buffer(sum.element,
                                 {ceil_div(b.sides[1], panel_cols_), depth_ * panel_cols_})),
        strip_(loops.new_buffer(sum.element, {strip_rows_, depth_})),
        needed_depth_(builder_.convert(
            builder_.op(Op::max, {zeros_from(builder_, a, 1), zeros_from(builder_, b, 0)}),
            DType::i64)) {}

  void emit() const {
    b_.is(Op::tile_transpose) ? pack_turned_panels(*b_.inputs[0]) : pack_panels();
    const std::uint32_t rows = sum_.sides[0];
    const std::uint32_t last_rows = rows % strip_rows_;
    builder_.repeat(builder_.u32(ceil_div(rows, strip_rows_)), [&](ValueId strip) {
      const ValueId first_row = times(strip, strip_rows_);
      const ValueId left = builder_.subtract(builder_.u32(rows), first_row);
      pack_strip(first_row, builder_.with_constant(Op::min, left, strip_rows_));
      const auto with_rows = [&](std::uint32_t count) {
        multiply_strip(first_row, count);
        return Values{};
      };
      if (last_rows == 0) {
        with_rows(strip_rows_);
        return;
      }
      builder_.if_else(
          builder_.with_constant(Op::less, left, strip_rows_), [&] { return with_rows(last_rows); },
          [&] { return with_rows(strip_rows_); });
    });
  }

 private:
  [[nodiscard]] ValueId times(ValueId value, std::uint32_t factor) const {
    return builder_.with_constant(Op::multiply, value, factor);
  }

  /// A pointer to a `type`, so many elements on.
  [[nodiscard]] ValueId beyond(ValueId pointer, std::uint64_t elements, TypeId type) const {
    return offset(builder_, pointer,
                  builder_.constant_bits(i64_type, elements * size_of(sum_.element)), type);
  }

  [[nodiscard]] ValueId in_panels(ValueId row, ValueId col) const {
    const ValueId within = builder_.with_constant(Op::remainder, col, panel_cols_);
    return panels_->pointer(builder_, builder_.with_constant(Op::divide, col, panel_cols_),
                            builder_.add(times(row, panel_cols_), within));
  }

  void pack_panels() const {
    builder_.repeat(builder_.u32(depth_), [&](ValueId row) {
      prefetch_row(builder_, b_, builder_.with_constant(Op::add, row, prefetched_rows));
      loops_.write_row(b_, row, panel_cols_, [&](ValueId col) { return in_panels(row, col); });
    });
  }

  /// For a b that is the transpose of `source`, whose rows are read as they lie in memory, as many
  /// at a time as a register has elements, and then turned over in squares.
  void pack_turned_panels(const Tile& source) const {
    const TilePointer band = loops_.new_buffer(sum_.element, {width_, depth_}, true);
    builder_.repeat(builder_.u32(ceil_div(source.sides[0], width_)), [&](ValueId number) {
      const ValueId col = times(number, width_);
      const ValueId left = builder_.subtract(builder_.u32(source.sides[0]), col);
      builder_.repeat(builder_.with_constant(Op::min, left, width_), [&](ValueId line) {
        const ValueId row = builder_.add(col, line);
        prefetch_row(builder_, source, builder_.with_constant(Op::add, row, prefetched_rows));
        loops_.write_row(source, row, UINT32_MAX,
                         [&](ValueId k) { return band->pointer(builder_, line, k); });
      });
      const auto turn = [&](ValueId first, std::uint32_t count) {
        const ValueId from = band->pointer(builder_, builder_.u32(0), first);
        const ValueId to = in_panels(first, col);
        Values square;
        for (std::uint64_t i = 0; i < width_; ++i)
          square.push_back(builder_.load(beyond(from, i * band->pitch, vector_)));
        transpose(builder_, square);
        for (std::uint64_t i = 0; i < count; ++i)
          builder_.store(beyond(to, i * panel_cols_, vector_), square[i]);
      };
      builder_.repeat(builder_.u32(depth_ / width_),
                      [&](ValueId square) { turn(times(square, width_), width_); });
      if (depth_ % width_ != 0) turn(builder_.u32(depth_ - depth_ % width_), depth_ % width_);
    });
  }

  void pack_strip(ValueId first_row, ValueId rows) const {
    builder_.repeat(rows, [&](ValueId row) {
      loops_.write_row(a_, builder_.add(first_row, row), UINT32_MAX,
                       [&](ValueId col) { return strip_->pointer(builder_, row, col); });
    });
  }

  /// Each panel asks for its share of the rows, so that the waits for memory are hidden.
  void prefetch_next_strip(ValueId first_row, ValueId panel) const {
    const std::uint32_t share = ceil_div(strip_rows_, ceil_div(sum_.sides[1], panel_cols_));
    const ValueId next = builder_.with_constant(Op::add, first_row, strip_rows_);
    builder_.repeat(builder_.u32(share), [&](ValueId i) {
      const ValueId row = builder_.add(times(panel, share), i);
      builder_.if_then(builder_.with_constant(Op::less, row, strip_rows_),
                       [&] { prefetch_row(builder_, a_, builder_.add(next, row)); });
    });
  }

  void multiply_strip(ValueId first_row, std::uint32_t rows) const {
    const std::uint32_t whole_panels = sum_.sides[1] / panel_cols_;
    if (whole_panels > 0) {
      builder_.repeat(builder_.u32(whole_panels), [&](ValueId panel) {
        prefetch_next_strip(first_row, panel);
        multiply_block(first_row, rows, panel, panel_cols_);
      });
    }
    if (const std::uint32_t cols = sum_.sides[1] % panel_cols_; cols != 0) {
      prefetch_next_strip(first_row, builder_.u32(whole_panels));
      multiply_block(first_row, rows, builder_.u32(whole_panels), cols);
    }
  }

  /// Rows of memory that a block's inner loop asks for, a little of each in every trip.
  struct Ahead {
    Values rows;
    std::uint32_t row_bytes = 0;
  };

  /// A block's share of the tile that follows b along the inner axis, which the next product will
  /// most likely pack. Where the matrix has no such row, it asks for one that is already here.
  [[nodiscard]] Ahead ahead_of(ValueId first_row, ValueId panel) const {
    constexpr std::uint32_t most_rows = 3;
    const auto [load, turned] = sole_load(b_);
    if (load == nullptr) return {};
    Builder& b = builder_;
    const auto [height, width] = load->sides;
    const Window& window = load->window;
    const ValueId zero = b.u32(0);
    const ValueId rows = turned ? b.select(b.equal(window.beyond[1], zero), zero, window.inside[0])
                                : b.with_constant(Op::min, window.beyond[0], height);
    const std::uint32_t panels = ceil_div(sum_.sides[1], panel_cols_);
    const std::uint32_t blocks = panels * ceil_div(sum_.sides[0], strip_rows_);
    const std::uint32_t count = std::min(ceil_div(height, blocks), most_rows);
    // The last blocks ask, so that it is still in the cache when it is wanted.
    const std::uint32_t idle = blocks - std::min(blocks, ceil_div(height, count));
    const ValueId block =
        b.add(times(b.with_constant(Op::divide, first_row, strip_rows_), panels), panel);
    const ValueId first = times(b.with_constant(Op::subtract, block, idle), count);

    Ahead ahead{.row_bytes = static_cast<std::uint32_t>(width * size_of(load->element))};
    for (std::uint32_t i = 0; i < count; ++i) {
      const ValueId row = b.with_constant(Op::add, first, i);
      const ValueId exists = b.less(row, rows);
      ahead.rows.push_back(window.pointer(
          b, b.select(exists, b.with_constant(Op::add, row, turned ? 0 : height), zero),
          b.select(exists, b.u32(turned ? width : 0), zero)));
    }
    return ahead;
  }

  /// Loads a register of which only the first `cols` elements may mean anything. The rest become
  /// zeros: left alone they could be denormal, which is slow.
  [[nodiscard]] ValueId load_cols(ValueId pointer, std::uint32_t cols) const {
    const ValueId loaded = builder_.load(pointer);
    if (cols >= width_) return loaded;
    const ValueId meant =
        builder_.with_constant(Op::less, lane_numbers(builder_, DType::u32, width_), cols);
    return builder_.select(meant, loaded, builder_.constant_bits(vector_, 0));
  }

  void multiply_block(ValueId first_row, std::uint32_t rows, ValueId panel,
                      std::uint32_t cols) const {
    const std::uint32_t vectors = ceil_div(cols, width_);
    const ValueId corner = sum_.pointer(builder_, first_row, times(panel, panel_cols_));
    Values places;
    for (std::uint32_t i = 0; i < rows * vectors; ++i) {
      places.push_back(beyond(
          corner, std::uint64_t{i / vectors} * sum_.pitch + std::uint64_t{i % vectors} * width_,
          vector_));
      builder_.emit_void(Op::prefetch, {places.back()});
    }
    const ValueId panel_start = panels_->pointer(builder_, panel, builder_.u32(0));
    Values block(places.size(), builder_.constant_bits(vector_, 0));
    const std::uint32_t looped = depth_ - depth_ % unrolled_steps;
    const auto step = [&](std::uint32_t number) {
      return builder_.constant_bits(i64_type, number);
    };
    if (looped > 0) {
      const Ahead ahead = ahead_of(first_row, panel);
      const auto trip = [&](ValueId first, const Values& so_far) {
        const ValueId bytes = builder_.multiply(first, step(ceil_div(ahead.row_bytes, looped)));
        for (const ValueId row : ahead.rows)
          builder_.emit_void(Op::prefetch, {offset(builder_, row, bytes, u8_type)});
        return add_steps(so_far, panel_start, first, unrolled_steps, cols);
      };
      const ValueId end = builder_.with_constant(Op::min, needed_depth_, looped);
      block = builder_.for_loop(step(0), end, step(unrolled_steps), block, trip);
    }
    block = add_steps(block, panel_start, step(looped), depth_ - looped, cols);
    for (std::uint32_t i = 0; i < block.size(); ++i) {
      const ValueId before = load_cols(places[i], cols - i % vectors * width_);
      builder_.store(places[i], builder_.add(before, block[i]));
    }
  }

  /// Adds the outer products of `count` columns of the strip and rows of the panel, from `first`.
  [[nodiscard]] Values add_steps(Values block, ValueId panel_start, ValueId first,
                                 std::uint32_t count, std::uint32_t cols) const {
    const std::uint32_t vectors = ceil_div(cols, width_);
    const TypeId scalar = scalar_type(sum_.element);
    const ValueId from_a = builder_.element(strip_->buffer, first);
    const ValueId from_b =
        offset(builder_, panel_start,
               byte_offset(builder_, first, panel_cols_ * size_of(sum_.element)), scalar);
    for (std::uint64_t step = 0; step < count; ++step) {
      Values panel_row;
      for (std::uint32_t col = 0; col < cols; col += width_) {
        panel_row.push_back(
            load_cols(beyond(from_b, step * panel_cols_ + col, vector_), cols - col));
      }
      for (std::size_t row = 0; row < block.size() / vectors; ++row) {
        const ValueId factor = broadcast(
            builder_, builder_.load(beyond(from_a, row * strip_->pitch + step, scalar)), width_);
        for (std::uint32_t i = 0; i < vectors; ++i) {
          ValueId& total = block[row * vectors + i];
          total = builder_.add(builder_.multiply(factor, panel_row[i]), total);
        }
      }
    }
    return block;
  }

  const TileLoops& loops_;
  Builder& builder_;
  const Tile& a_;
  const Tile& b_;
  const Tile& sum_;
  std::uint32_t depth_;
  std::uint32_t width_;
  std::uint32_t panel_cols_;
  std::uint32_t strip_rows_;
  TypeId vector_;
  TilePointer panels_;
  TilePointer strip_;
  ValueId needed_depth_;  ///< Beyond it both factors are zeros.
};

}  // namespace

// Besides the block, registers must hold a row of the panel, elements of a, and unfused products.
std::uint32_t strip_rows(const Target& target) {
  const std::uint32_t others = panel_vectors + (target.has_fma ? 2 : 6);
  return std::min((target.registers - others) / panel_vectors, 12U);
}

// A dot product ends in a sum across its lanes, and needs b in columns. Times are counted in
// instructions.
bool takes_dots(std::uint64_t rows, std::uint64_t cols, std::uint64_t depth, std::uint32_t width) {
  constexpr std::uint64_t across_lanes = 16;
  constexpr std::uint64_t turning = 8;
  return rows * cols * (ceil_div(depth, width) + across_lanes) + turning * depth < rows * depth;
}

void multiply_tiles(const TileLoops& loops, const Tile& a, const Tile& b, const Tile& sum) {
  if (takes_dots(sum.sides[0], sum.sides[1], a.sides[1], loops.register_width(sum.element))) {
    return loops.add_dots(a, b, sum);
  }
  Product(loops, a, b, sum).emit();
}

}  // namespace wavekiln::simd
