// Each load is a fast form under a test, and a gather or a short loop over the lanes for when that
// fails.
#include "simd/array_load.h"

#include <algorithm>

#include "simd/vector_ops.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

/// Masked loads serve for places within so many times the registers that their scalars fill.
constexpr std::int64_t sparsest_clipped = 4;

}  // namespace

ArrayLoad::ArrayLoad(Lanes& lanes, ValueId pointer, const Mask& mask, std::uint32_t count)
    : lanes_(lanes), builder_(lanes.builder), mask_(mask), count_(count) {
  const Inst* element = lanes.definition(pointer);
  if (element == nullptr || element->op != Op::element ||
      lanes.definition(element->operands[0]) != nullptr) {
    return;
  }
  array_ = element->operands[0];
  index_ = element->operands[1];
  const Type& array = builder_.types()[builder_.type(array_).element];
  const Type& item = builder_.types()[array.element];
  if (item.kind != TypeKind::scalar || array.stride != size_of(item.scalar) ||
      size_of(builder_.type(index_).scalar) != 4) {
    return;
  }
  scalar_ = item.scalar;
  size_ = array.stride;
  length_ = lanes.length(array_);
  const Shape shape = lanes.shape(index_);
  if (shape.uniform() || (length_ == no_value && (!shape.varying || !mask.full()))) return;
  forecast_ = forecast(lanes, index_, mask);
  // Single scalars that lie apart might as well be gathered.
  if (forecast_ && forecast_->holds != no_value && count == 1 &&
      !has_neighbours(forecast_->offsets, array.stride, block_bytes)) {
    forecast_.reset();
  }
}

ValueId ArrayLoad::pointer_at(ValueId index, DType type) const {
  return offset(builder_, array_, byte_offset(builder_, index, static_cast<std::uint64_t>(size_)),
                scalar_type(type));
}

ValueId ArrayLoad::load_if_inside(ValueId index, DType type) const {
  const auto load = [&] { return Values{builder_.load(pointer_at(index, type))}; };
  return builder_.if_else(builder_.less(index, length_), load,
                          [&] { return Values{builder_.constant_bits(scalar_type(type), 0)}; })[0];
}

/// How many indices have so many scalars from there on inside the array.
ValueId ArrayLoad::starts_for(std::int64_t scalars) const {
  if (scalars == 1) return length_;
  return builder_.with_constant(Op::subtract, builder_.with_constant(Op::max, length_, scalars - 1),
                                scalars - 1);
}

ValueId ArrayLoad::lowest_index() const {
  return builder_.with_constant(Op::add, builder_.bitcast(forecast_->base, DType::u32),
                                std::ranges::min(forecast_->offsets));
}

/// Whether the places of all lanes, on or off, are inside the array.
ValueId ArrayLoad::forecast_fits() const {
  const auto [least, most] = std::ranges::minmax(forecast_->offsets);
  return builder_.less(lowest_index(), starts_for(most - least + count_));
}

Values ArrayLoad::read_forecast(const Piece& piece, bool clipped) const {
  const std::int64_t least = std::ranges::min(forecast_->offsets);
  const ValueId lowest = lowest_index();
  const ValueId origin = pointer_at(lowest, scalar_);
  std::vector<Place> places;
  for (const std::int64_t step : forecast_->offsets)
    places.push_back({origin, (step - least) * size_ + piece.bytes});
  if (!clipped) return read_places(builder_, lanes_.target, places, piece.type, piece.count);

  const auto load_inside = [&](const Place& start, ValueId pointer, std::uint32_t length) {
    if (length == 1)
      return load_if_inside(builder_.with_constant(Op::add, lowest, start.offset / size_),
                            piece.type);
    Offsets steps;
    for (std::int64_t i = 0; i < length; ++i)
      steps.push_back((start.offset + i * piece.size()) / size_);
    const ValueId indices = builder_.add(broadcast(builder_, lowest, length),
                                         constant_vector(builder_, DType::u32, steps));
    const ValueId inside = builder_.less(indices, broadcast(builder_, length_, length));
    return builder_.emit(Op::masked_load, builder_.type(pointer).element, {pointer, inside});
  };
  return read_places(builder_, lanes_.target, places, piece.type, piece.count, load_inside);
}

Values ArrayLoad::read_if_inside(const Piece& piece, const std::function<Values()>& inside) const {
  if (length_ == no_value) return inside();
  const ValueId outside =
      builder_.op(Op::less_equal, {broadcast(builder_, starts_for(count_), lanes_.width),
                                   builder_.bitcast(lanes_.vector(index_), DType::u32)});
  return builder_.if_else(no_lane_on(builder_, builder_.bit_and(outside, lanes_.vector(mask_))),
                          inside, [&] { return read_by_lane(piece); });
}

/// The piece is of the array's own scalars.
Values ArrayLoad::gather_inside(const Piece& piece) const {
  const ValueId zero = builder_.constant_bits(lanes_.vector_type(scalar_), 0);
  const auto gather = [&] {
    const ValueId first = builder_.bitcast(recompute(lanes_, index_), DType::u32);
    const ValueId last =
        broadcast(builder_, builder_.with_constant(Op::subtract, length_, 1), lanes_.width);
    Values vectors;
    for (std::uint32_t i = 0; i < piece.count; ++i) {
      const ValueId wanted = builder_.with_constant(Op::add, first, piece.at(i) / size_);
      const ValueId taken = builder_.op(Op::min, {wanted, last});
      const ValueId found =
          builder_.emit(Op::gather, builder_.type_id(zero),
                        {pointer_at(builder_.u32(0), scalar_), builder_.bitcast(taken, DType::i32)},
                        immediates(size_));
      vectors.push_back(builder_.select(builder_.equal(wanted, taken), found, zero));
    }
    return vectors;
  };
  return builder_.if_else(
      builder_.with_constant(Op::equal, length_, 0), [&] { return Values(piece.count, zero); },
      gather);
}

/// What it gives for lanes that are off is left over from earlier.
Values ArrayLoad::read_by_lane(const Piece& piece) const {
  const LaneArray indices(builder_, builder_.bitcast(recompute(lanes_, index_), DType::u32));
  const std::int64_t in_each = piece.size() / size_;
  const std::int64_t vector_bytes = piece.size() * lanes_.width;
  const ValueId gathered = builder_.variable(
      Space::thread, builder_.types().array(scalar_type(piece.type), piece.count * lanes_.width));
  lanes_.for_each_on({lanes_.vector(mask_)}, [&](ValueId lane) {
    const ValueId first =
        builder_.with_constant(Op::add, builder_.load(indices[lane]), piece.bytes / size_);
    const auto move = [&](ValueId k) {
      const auto scaled = [&](Op op, std::int64_t by) {
        return builder_.with_constant(Op::multiply, builder_.with_constant(op, k, in_each), by);
      };
      const ValueId bytes = builder_.add(
          builder_.with_constant(Op::multiply, lane, piece.size()),
          builder_.add(scaled(Op::divide, vector_bytes), scaled(Op::remainder, size_)));
      const ValueId value = load_if_inside(builder_.add(first, k), scalar_);
      builder_.store(
          offset(builder_, gathered, byte_offset(builder_, bytes, 1), scalar_type(scalar_)), value);
    };
    const auto scalars = static_cast<std::uint64_t>(in_each * piece.count);
    scalars == 1 ? move(builder_.u32(0)) : builder_.repeat(builder_.u32(scalars), move);
  });
  Values vectors;
  for (std::uint32_t i = 0; i < piece.count; ++i) {
    const ValueId bytes = builder_.integer(i64_type, i * vector_bytes);
    vectors.push_back(
        builder_.load(offset(builder_, gathered, bytes, lanes_.vector_type(piece.type))));
  }
  return vectors;
}

/// Whether the forecast's places are worth reading under masks that end with the array.
bool ArrayLoad::clips(const Piece& piece) const {
  const Target& target = lanes_.target;
  const Offsets& offsets = forecast_->offsets;
  const auto [least, most] = std::ranges::minmax(offsets);
  const auto is_whole = [&](std::int64_t step) { return step * size_ % piece.size() == 0; };
  if (length_ == no_value || most == least || !std::ranges::all_of(offsets, is_whole) ||
      !(target.mask_registers || (target.gathers && piece.size() >= 4))) {
    return false;
  }
  const std::int64_t span = most - least + count_;
  // With all lanes on, only an access that is itself out of bounds meets the array's end. Masks
  // then pay only where they are less code than the loop.
  if (mask_.full()) return forecast_->holds == no_value && span <= lanes_.width;
  return span * size_ <=
         sparsest_clipped * lanes_.width * std::max<std::int64_t>(count_ * size_, 4);
}

Values ArrayLoad::read(const Piece& piece, const Unaided& unaided) const {
  if (!forecast_) return read_if_inside(piece, [&] { return unaided(false); });
  const auto and_holds = [&](ValueId condition) {
    return forecast_->holds == no_value ? condition : builder_.bit_and(forecast_->holds, condition);
  };
  const auto plain = [&] { return read_forecast(piece, false); };
  const auto clipped = [&] { return read_forecast(piece, true); };
  // A forecast may fail often, as for a clamped index or for short rows.
  const bool gathers = forecast_->holds != no_value && size_ >= 4 && lanes_.target.gathers;
  const auto by_lane = [&] { return gathers ? gather_inside(piece) : read_by_lane(piece); };
  if (length_ == no_value)
    return builder_.if_else(forecast_->holds, plain, [&] { return unaided(true); });
  if (!clips(piece)) return builder_.if_else(and_holds(forecast_fits()), plain, by_lane);
  const auto at_edge = [&] {
    if (piece.size() == size_) {
      return forecast_->holds == no_value ? clipped()
                                          : builder_.if_else(forecast_->holds, clipped, by_lane);
    }
    // No word may lie across either end.
    const ValueId ends = builder_.bit_or(lowest_index(), length_);
    const ValueId whole = builder_.with_constant(
        Op::equal, builder_.with_constant(Op::bit_and, ends, piece.size() / size_ - 1), 0);
    return builder_.if_else(and_holds(whole), clipped, by_lane);
  };
  // Masks cost as much as the loads, and AMD's processors do not fetch ahead of them.
  if (mask_.is_rare && forecast_->holds == no_value) return at_edge();
  return builder_.if_else(and_holds(forecast_fits()), plain, at_edge);
}

Values ArrayLoad::read_shared(const std::function<Values()>& unaided) const {
  if (length_ == no_value) return unaided();
  const ValueId first = builder_.bitcast(lanes_.held(index_), DType::u32);
  if (count_ == 1) return {load_if_inside(first, scalar_)};
  return builder_.if_else(builder_.less(first, starts_for(count_)), unaided, [&] {
    Values scalars;
    for (std::uint32_t i = 0; i < count_; ++i)
      scalars.push_back(load_if_inside(builder_.with_constant(Op::add, first, i), scalar_));
    return scalars;
  });
}

}  // namespace wavekiln::simd
