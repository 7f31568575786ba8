// Pipelined loops whose factors travel from a matrix to a ring of stages in shared memory, in
// pieces of 16 bytes. One barrier in each trip tells both that its stage is full and that the stage
// of the trip before is free.
#include <algorithm>
#include <bit>
#include <numeric>

#include "support/math.h"
#include "tile/subgroup/lowering.h"

namespace wavekiln::tile::subgroup {

using namespace ir;

/// One tile on its way.
struct Lowering::Source {
  MatrixParam matrix;
  Type tile;
  std::uint32_t width = 0;  ///< Elements in a piece.
  std::uint32_t turns = 0;  ///< Pieces for each thread.
  ValueId origin;           ///< The index of its first element.
  ValueId rows;             ///< Of those in the matrix; 0 if it lies outside.
  ValueId cols;
  ValueId fill;
  ValueId zero_filled;
  ValueId fetchable;   ///< It is in the matrix at least partly, and no piece is only partly so.
  bool whole = false;  ///< All of it is known to be in the matrix.
  Placed to;
};

struct Lowering::Piece {
  ValueId exists;
  ValueId index;  ///< In the matrix.
  ValueId count;  ///< Its elements that are in the matrix.
  ValueId to;     ///< A pointer.
};

std::vector<Lowering::Source> Lowering::sources_for(const Ring& ring, const Trips& trips,
                                                    ValueId trip, ValueId stage, bool whole) {
  Builder& b = builder_;
  Cloner ahead = scalars_;
  ahead.bind(ring.index, trips.index(trip));
  const ValueId wanted = b.less(trip, trips.count());
  for (const Inst& inst : ring.placing) ahead.copy(b, inst);

  std::vector<Source> sources;
  for (const Inst& load : ring.loads) {
    Source source{module_.matrix(load.operands[0]), module_.type(load.result())};
    const MatrixParam& matrix = source.matrix;
    const Type& tile = source.tile;
    const Values at = ahead(Values(load.operands.begin() + 1, load.operands.end()));
    // Tile indices are compared before they are scaled, since a wild one could wrap into range.
    const auto starts_within = [&](ValueId number, std::uint32_t side, ValueId length) {
      return b.less(number,
                    b.with_constant(Op::divide, b.with_constant(Op::add, length, side - 1), side));
    };
    const ValueId meets = b.bit_and(b.bit_and(wanted, b.less(at[0], matrix.batches)),
                                    b.bit_and(starts_within(at[1], tile.rows, matrix.rows),
                                              starts_within(at[2], tile.cols, matrix.cols)));
    const ValueId top = b.with_constant(Op::multiply, at[1], tile.rows);
    const ValueId left = b.with_constant(Op::multiply, at[2], tile.cols);
    source.width = 16 / static_cast<std::uint32_t>(size_of(tile.scalar));
    source.turns = ceil_div(tile.rows * tile.cols / source.width, threads_);
    source.origin = b.add(b.add(b.multiply(at[0], matrix.batch_stride), left),
                          b.multiply(top, matrix.row_stride));
    source.rows = b.select(meets, b.subtract(matrix.rows, top), b.u32(0));
    source.cols = b.with_constant(Op::min, b.subtract(matrix.cols, left), tile.cols);
    source.fill = at[3];
    source.whole = whole;
    constexpr std::array bits{DType::u8, DType::u16, DType::u32, DType::u64};
    source.zero_filled = b.with_constant(
        Op::equal, b.bitcast(at[3], bits.at(std::countr_zero(size_of(tile.scalar)))), 0);
    const ValueId whole_pieces =
        b.with_constant(Op::equal, b.with_constant(Op::remainder, source.cols, source.width), 0);
    source.fetchable = b.bit_and(b.bit_and(meets, whole_pieces), source.zero_filled);
    source.to = placed_.at(load.result());
    source.to.start =
        b.with_constant(Op::multiply, stage, plan_.storage.at(load.result()).elements());
    sources.push_back(std::move(source));
  }
  return sources;
}

Lowering::Piece Lowering::piece(const Source& source, ValueId turn) {
  Builder& b = builder_;
  const std::uint32_t in_row = source.tile.cols / source.width;
  // Where all of a thread's pieces lie in one column, they share most of the arithmetic.
  const bool even = threads_ % in_row == 0;
  const ValueId number =
      b.add(thread_index(), b.with_constant(Op::multiply, turn, even ? 0 : threads_));
  ValueId row = b.with_constant(Op::divide, number, in_row);
  if (in_row < 8 && even && source.tile.rows % 8 == 0 && threads_ >= 8 * in_row &&
      !source.to.swizzled) {
    // Eight lanes store at once, and short padded rows meet all banks only if they are this far
    // apart.
    const ValueId within = b.with_constant(Op::remainder, row, 8);
    const ValueId turn_of = b.with_constant(Op::remainder, within, 8 / in_row);
    row = b.add(b.add(b.subtract(row, within), b.with_constant(Op::divide, within, 8 / in_row)),
                b.with_constant(Op::multiply, turn_of, in_row));
  }
  row = b.add(row, b.with_constant(Op::multiply, turn, even ? threads_ / in_row : 0));
  const ValueId col =
      b.with_constant(Op::multiply, b.with_constant(Op::remainder, number, in_row), source.width);
  // A compiler that indexes by whole pieces can then drop the division that gets it there.
  const std::uint32_t unit = source.matrix.aligned && !pipeline_.async ? source.width : 1;
  const auto in_units = [&](ValueId elements) {
    return b.with_constant(Op::divide, elements, unit);
  };
  const ValueId own = b.add(in_units(col), b.multiply(row, in_units(source.matrix.row_stride)));
  const ValueId beyond = b.subtract(b.op(Op::max, {source.cols, col}), col);
  return {.exists = source.turns * threads_ == source.tile.rows * in_row
                        ? b.boolean(true)
                        : b.with_constant(Op::less, row, source.tile.rows),
          .index = b.with_constant(Op::multiply, b.add(in_units(source.origin), own), unit),
          .count = source.whole
                       ? b.u32(source.width)
                       : b.select(b.less(row, source.rows),
                                  b.with_constant(Op::min, beyond, source.width), b.u32(0)),
          .to = pointer(source.to, row, col)};
}

/// For what wide accesses cannot take: rows that are not aligned, and a fill other than zero.
void Lowering::copy_singly(const Source& source) {
  Builder& b = builder_;
  const auto copy = [&](ValueId first, std::uint32_t together, bool reads) {
    std::vector<std::pair<Piece, Values>> pieces;
    for (std::uint32_t turn = 0; turn < together; ++turn) {
      auto& [part, elements] =
          pieces.emplace_back(piece(source, b.with_constant(Op::add, first, turn)), Values{});
      elements.assign(source.width, source.fill);
      for (std::uint32_t i = 0; reads && i < source.width; ++i) {
        const ValueId inside = b.less(b.u32(i), part.count);
        const ValueId at = b.select(inside, b.with_constant(Op::add, part.index, i), source.origin);
        elements[i] = b.select(inside, b.load(b.element(source.matrix.data, at)), source.fill);
      }
    }
    for (const auto& copied : pieces) {
      b.if_then(copied.first.exists, [&] { b.store(copied.first.to, b.compose(copied.second)); });
    }
  };
  const auto copy_all = [&](std::uint32_t together, bool reads) {
    return b.for_loop(b.u32(0), b.u32(source.turns), b.u32(together), {},
                      [&](ValueId first, const Values&) {
                        copy(first, together, reads);
                        return Values{};
                      });
  };
  // Where this is the usual way, many loads should be in flight together.
  const std::uint32_t together =
      source.matrix.aligned ? 1 : std::gcd(source.turns, 32 / source.width);
  b.if_else(
      b.with_constant(Op::equal, source.rows, 0), [&] { return copy_all(1, false); },
      [&] { return copy_all(together, true); });
}

void Lowering::copy_async(const Source& source) {
  Builder& b = builder_;
  if (!source.matrix.aligned) return copy_singly(source);
  const auto in_pieces = [&] {
    for (std::uint32_t turn = 0; turn < source.turns; ++turn) {
      const Piece part = piece(source, b.u32(turn));
      b.if_then(part.exists, [&] {
        b.emit_void(Op::async_copy, {part.to, b.element(source.matrix.data, part.index),
                                     b.with_constant(Op::multiply, part.count, 16 / source.width)});
      });
    }
    return Values{};
  };
  b.if_else(source.whole ? b.boolean(true) : source.zero_filled, in_pieces, [&] {
    copy_singly(source);
    return Values{};
  });
}

/// Nothing here uses what it loads, so no thread waits for that before `deposit`.
Values Lowering::fetch(const Source& source) {
  Builder& b = builder_;
  if (!source.matrix.aligned) return {};
  const TypeId words = b.types().vector(DType::u32, 4);
  const auto load = [&] {
    Values fetched;
    for (std::uint32_t turn = 0; turn < source.turns; ++turn) {
      const Piece part = piece(source, b.u32(turn));
      const ValueId inside = b.bit_and(part.exists, b.less(b.u32(0), part.count));
      const ValueId at = b.select(inside, part.index, source.origin);
      fetched.push_back(b.emit(Op::load, words, {b.element(source.matrix.data, at)}));
    }
    return fetched;
  };
  if (source.whole) return load();
  return b.if_else(source.fetchable, load,
                   [&] { return Values(source.turns, b.constant_bits(words, 0)); });
}

void Lowering::deposit(const Source& source, const Values& fetched) {
  Builder& b = builder_;
  if (fetched.empty()) return copy_singly(source);
  const auto store = [&] {
    for (std::uint32_t turn = 0; turn < source.turns; ++turn) {
      const Piece part = piece(source, b.u32(turn));
      const ValueId words = b.select(b.with_constant(Op::equal, part.count, 0),
                                     b.constant_bits(b.type_id(fetched[turn]), 0), fetched[turn]);
      b.if_then(part.exists, [&] { b.store(part.to, words); });
    }
    return Values{};
  };
  b.if_else(source.whole ? b.boolean(true) : source.fetchable, store, [&] {
    copy_singly(source);
    return Values{};
  });
}

void Lowering::start_copies(const std::vector<Source>& sources) {
  for (const Source& source : sources) copy_async(source);
  builder_.emit_void(Op::async_commit, {});
}

/// Runs `work` while the tiles are on their way through registers.
void Lowering::copy_around(const std::vector<Source>& sources, ValueId wanted,
                           const std::function<void()>& work) {
  std::vector<Values> fetched;
  fetched.reserve(sources.size());
  for (const Source& source : sources) fetched.push_back(fetch(source));
  work();
  builder_.if_then(wanted, [&] {
    for (std::size_t i = 0; i < sources.size(); ++i) deposit(sources[i], fetched[i]);
  });
}

/// The trips whose copies need no checks get a loop of their own. Where that only multiplies it is
/// unrolled, since a compiler fills the wait at a barrier only from straight code.
void Lowering::lower_ring(const Inst& loop, const Ring& ring) {
  Builder& b = builder_;
  const Region& body = loop.regions[0];
  const Region work{{}, {body.body.begin(), body.body.end() - 1}};
  const std::uint32_t stages =
      ring.stages != 0 ? std::min(ring.stages, pipeline_.stages) : pipeline_.stages;
  const std::uint32_t ahead = pipeline_.async ? stages - 1 : 1;
  const Trips trips(b, scalars_, loop);
  Values tiles;
  bool steady = true;
  for (const Inst& load : ring.loads) {
    tiles.push_back(load.result());
    reserve(load.result(), stages);
    steady &= trips.is_steady(load.result()) && module_.matrix(load.operands[0]).aligned;
  }
  const auto stage_of = [&](ValueId trip) { return b.with_constant(Op::remainder, trip, stages); };

  const auto sources_of = [&](ValueId trip) {
    return sources_for(ring, trips, trip, stage_of(trip), /*whole=*/false);
  };
  if (pipeline_.async) {
    barrier(/*buffers_too=*/false);
    b.repeat(b.u32(ahead), [&](ValueId trip) { start_copies(sources_of(trip)); });
  } else {
    copy_around(sources_of(b.u32(0)), b.less(b.u32(0), trips.count()),
                [&] { barrier(/*buffers_too=*/false); });
  }

  // `phase` is the trip's number but for a multiple of the stages.
  const auto lower_trip = [&](ValueId trip, ValueId phase, bool whole) {
    scalars_.bind(ring.index, trips.index(trip));
    for (const ValueId tile : tiles) {
      placed_.at(tile).start =
          b.with_constant(Op::multiply, stage_of(phase), plan_.storage.at(tile).elements());
    }
    const ValueId coming = b.with_constant(Op::add, trip, ahead);
    const std::vector<Source> sources =
        sources_for(ring, trips, coming, stage_of(b.with_constant(Op::add, phase, ahead)), whole);
    if (pipeline_.async) {
      b.emit_void(Op::async_wait, {}, {stages - 2});
      barrier(/*buffers_too=*/false);
      // Last, so that the products hide their arithmetic, if another stage covers the delay.
      const bool late = stages > 2;
      if (!late) start_copies(sources);
      lower_region(work);
      if (late) start_copies(sources);
      return;
    }
    copy_around(sources, whole ? b.boolean(true) : b.less(coming, trips.count()), [&] {
      barrier(/*buffers_too=*/false);
      lower_region(work);
      if (stages == 1) barrier(/*buffers_too=*/false);
    });
  };
  const Values params(body.params.begin() + 1, body.params.end());
  Values carried = flatten(Values(loop.operands.begin() + 3, loop.operands.end()));
  const auto run = [&](ValueId from, ValueId to, std::uint32_t step, bool whole) {
    carried = b.for_loop(from, to, b.u32(step), carried, [&](ValueId first, Values values) {
      for (std::uint32_t i = 0; i < step; ++i) {
        const ValueId trip = b.with_constant(Op::add, first, i);
        unflatten(params, values);
        lower_trip(trip, step % stages == 0 ? b.u32(i) : trip, whole);
        values = flatten(body.body.back().operands);
      }
      return values;
    });
  };
  ValueId split = b.u32(0);
  if (steady) {
    const bool only_multiplies = std::ranges::count(work.body, Op::tile_map, &Inst::op) == 0;
    const std::uint32_t together = only_multiplies ? pipeline_.unrolled : 1;
    split =
        b.with_constant(Op::subtract, b.with_constant(Op::max, trips.whole(tiles), ahead), ahead);
    split = b.subtract(split, b.with_constant(Op::remainder, split, together));
    run(b.u32(0), split, together, /*whole=*/true);
  }
  run(split, trips.count(), 1, /*whole=*/false);
  unflatten(loop.results, carried);
  if (pipeline_.async) b.emit_void(Op::async_wait, {}, {0});
}

}  // namespace wavekiln::tile::subgroup
