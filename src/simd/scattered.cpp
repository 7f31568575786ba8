// Chooses among gathers and scatters, a row for each lane, and a loop over the lanes.
#include "simd/scattered.h"

#include <algorithm>

#include "ir/bit_types.h"
#include "simd/vector_ops.h"

namespace wavekiln::simd {

using namespace ir;

Values Scattered::load(const Piece& piece, bool is_rare) {
  Address::Distances distances = address_.distances();
  if (is_rare && (piece.size() < 4 || !lanes_.target.gathers))
    return load_in_loop(piece, distances);
  distances.indices = like_first_on(distances.indices);
  if (piece.count == 2 && (piece.size() < 4 || (piece.size() == 4 && lanes_.target.lanes() == 16)))
    return gather_pairs(piece, distances);
  // Rows are faster, but take much longer to compile.
  if (piece.count > 1 && !is_rare) {
    return read_places(builder_, lanes_.target, places_at(piece, distances, {0}), piece.type,
                       piece.count);
  }
  Values vectors;
  for (std::uint32_t i = 0; i < piece.count; ++i) {
    vectors.push_back(builder_.emit(Op::gather, lanes_.vector_type(piece.type),
                                    {address_.start(piece.at(i), piece.type), distances.indices},
                                    {distances.scale}));
  }
  return vectors;
}

void Scattered::store(std::span<const FilledPiece> pieces, bool is_rare) {
  const Address::Distances distances = address_.distances();
  const auto scatters = [&](const FilledPiece& filled) {
    return filled.piece.count == 1 && filled.piece.size() >= 4 && lanes_.target.scatters;
  };
  // Written out, a row takes code for each lane, and more to do no harm where that is off.
  if ((is_rare || !mask_.full()) && !std::ranges::all_of(pieces, scatters))
    return store_in_loop(pieces, distances);
  for (const auto& [piece, vectors] : pieces) {
    if (piece.count > 1) {
      write_places(builder_, places_at(piece, distances, {0}), vectors);
      continue;
    }
    const ValueId start = address_.start(piece.bytes, piece.type);
    builder_.emit_void(Op::scatter, {start, distances.indices, vectors[0], lanes_.vector(mask_)},
                       {distances.scale});
  }
}

std::vector<Place> Scattered::places_at(const Piece& piece, const Address::Distances& distances,
                                        const Offsets& steps) const {
  const ValueId start = address_.start(piece.bytes, piece.type);
  std::vector<Place> places;
  while (places.size() < width_) {
    const ValueId index =
        builder_.extract(distances.indices, static_cast<std::uint32_t>(places.size()));
    const ValueId origin = offset(builder_, start, byte_offset(builder_, index, distances.scale),
                                  scalar_type(piece.type));
    for (const std::int64_t step : steps) {
      places.push_back({origin, step * static_cast<std::int64_t>(distances.scale)});
    }
  }
  return places;
}

/// Lanes that are off do what the first that is on does, which needs no branch for each lane.
ValueId Scattered::like_first_on(ValueId vector) const {
  if (mask_.full()) return vector;
  return lanes_.blend(mask_, vector, broadcast(builder_, lanes_.first_on(vector, mask_), width_));
}

/// Two neighbours move as one integer. Of rows that short, LLVM makes slow and long code for
/// narrow scalars, and for words on AVX-512.
Values Scattered::gather_pairs(const Piece& piece, const Address::Distances& distances) {
  const DType half = unsigned_of_size(size_of(piece.type));
  const DType whole = unsigned_of_size(2 * size_of(piece.type));
  const ValueId pairs =
      builder_.emit(Op::gather, lanes_.vector_type(whole),
                    {address_.start(piece.bytes, whole), distances.indices}, {distances.scale});
  const ValueId high = builder_.with_constant(Op::shift_right, pairs, 8 * piece.size());
  return {builder_.bitcast(builder_.convert(pairs, half), piece.type),
          builder_.bitcast(builder_.convert(high, half), piece.type)};
}

/// Where the processor has no gather or scatter, LLVM would write out every lane. This is a loop
/// over `visit(lane, its distance in bytes)` instead.
void Scattered::for_each_lane(const Address::Distances& distances,
                              const std::function<void(ValueId, ValueId)>& visit) {
  const LaneArray indices(builder_, distances.indices);
  lanes_.for_each_on(mask_, [&](ValueId lane) {
    visit(lane, byte_offset(builder_, builder_.load(indices[lane]), distances.scale));
  });
}

Values Scattered::load_in_loop(const Piece& piece, const Address::Distances& distances) {
  std::vector<LaneArray> arrays;
  while (arrays.size() < piece.count) {
    arrays.emplace_back(builder_, builder_.constant_bits(lanes_.vector_type(piece.type), 0));
  }
  for_each_lane(distances, [&](ValueId lane, ValueId bytes) {
    for (std::uint32_t i = 0; i < piece.count; ++i) {
      const ValueId start = address_.start(piece.at(i), piece.type);
      builder_.store(arrays[i][lane],
                     builder_.load(offset(builder_, start, bytes, scalar_type(piece.type))));
    }
  });
  Values vectors;
  for (const LaneArray& array : arrays) vectors.push_back(array.vector());
  return vectors;
}

void Scattered::store_in_loop(std::span<const FilledPiece> pieces,
                              const Address::Distances& distances) {
  std::vector<std::pair<std::int64_t, StagedRows>> staged;
  for (const auto& [piece, vectors] : pieces) {
    const std::uint32_t count = std::min(piece.count, width_);
    for (std::uint32_t i = 0; i < piece.count; i += count) {
      const auto first = vectors.begin() + i;
      staged.emplace_back(piece.at(i), StagedRows(builder_, {first, first + count}));
    }
  }
  for_each_lane(distances, [&](ValueId lane, ValueId bytes) {
    const ValueId record = offset(builder_, address_.start(0, DType::u8), bytes, u8_type);
    for (const auto& [within, rows] : staged) {
      const ValueId row = rows.row(lane);
      builder_.store(
          offset(builder_, record, builder_.integer(i64_type, within), builder_.type_id(row)), row);
    }
  });
}

}  // namespace wavekiln::simd
