// A range check is a branch and no clamp, so that neighbouring threads' addresses stay neighbours.
#include "raster/view_code.h"

#include <bit>
#include <utility>

namespace wavekiln::raster {
namespace {

DType unit_type(const Format& format) {
  return format.unit() == 4 ? DType::u32 : format.unit() == 2 ? DType::u16 : DType::u8;
}

unsigned units_in(const Format& format) { return format.bytes / format.unit(); }

/// How many of a texel's units move at once.
unsigned access_width(const Format& format) {
  return std::has_single_bit(units_in(format)) ? units_in(format) : 1;
}

/// As an unsigned number, a negative one is too large.
Term is_below(Term index, Term count) { return index.as_unsigned() < count.as_unsigned(); }

}  // namespace

ViewCode::ViewCode(ir::Builder& builder, const ViewState& state, ImageKind kind,
                   Parameters parameters)
    : builder_(&builder), state_(state), kind_(kind), parameters_(std::move(parameters)) {}

Term ViewCode::integer(std::int32_t value) const {
  return {*builder_, builder_->integer(ir::i32_type, value)};
}

Term ViewCode::argument(Argument which) const {
  if (which == Argument::levels && !state_.mipmapped) return integer(1);
  return {*builder_, parameters_(which, ir::i32_type)};
}

ViewCode::Level ViewCode::level(std::optional<Term> number) const {
  Level found{{argument(Argument::width), argument(Argument::height), argument(Argument::depth)},
              integer(0)};
  if (!number || !state_.mipmapped) return found;
  for (unsigned axis = 0; axis < (state_.volume ? 3U : 2U); ++axis) {
    found.sides[axis] = max(found.sides[axis] >> *number, 1);
  }
  const ir::ValueId starts = parameters_(
      Argument::level_starts, buffer_of(builder_->types(), DType::i32, LevelStarts().size()));
  found.start = number->with(builder_->load(builder_->element(starts, number->id())));
  return found;
}

ViewCode::Level ViewCode::nearest_level(std::optional<Term> number) const {
  return number ? level(min(max(*number, 0), argument(Argument::levels) - 1)) : level();
}

Term ViewCode::texel_number(const Level& level, const std::array<Term, 3>& at) {
  return (at[2] * level.sides[1] + at[1]) * level.sides[0] + level.start + at[0];
}

ViewCode ViewCode::plane(unsigned index) const {
  const Ycbcr& ycbcr = state_.ycbcr.value();
  const ViewState plain{.format = index == 0 ? state_.format : ycbcr.chroma.at(index - 1),
                        .block_lanes = state_.block_lanes};
  if (index == 0) return {*builder_, plain, kind_, parameters_};
  const auto of_plane = [whole = *this, halved = ycbcr.halved, index](Argument which,
                                                                      ir::TypeId type) {
    if (which == Argument::texels) {
      which = index == 1 ? Argument::first_chroma : Argument::second_chroma;
    }
    if ((which == Argument::width && halved[0]) || (which == Argument::height && halved[1])) {
      return ((whole.argument(which) + 1) >> 1).id();
    }
    return whole.parameters_(which, type);
  };
  return {*builder_, plain, kind_, of_plane};
}

Terms ViewCode::size(std::optional<Term> level_number) const {
  const std::array<Term, 3> sides = nearest_level(level_number).sides;
  Terms lengths(sides.begin(), sides.begin() + kind_.axes);
  if (kind_.arrayed) lengths.push_back(kind_.cube ? sides[2] / 6 : sides[2]);
  return lengths;
}

ViewCode::Located ViewCode::locate(const TexelPlace& place) const {
  const Level found = nearest_level(place.level);
  std::array<Term, 3> at{integer(0), integer(0), integer(0)};
  Term inside(*builder_, builder_->boolean(true));
  for (std::size_t i = 0; i < place.coordinates.size(); ++i) {
    const std::size_t axis = i < kind_.axes ? i : 2;
    at[axis] = place.coordinates[i];
    inside = inside & is_below(at[axis], found.sides[axis]);
  }
  if (place.level) inside = inside & is_below(*place.level, argument(Argument::levels));
  if (place.sample) {
    const Term samples = argument(Argument::samples);
    inside = inside & is_below(*place.sample, samples);
    at[2] = at[2] * samples + *place.sample;
  }
  return {inside, texel_number(found, at)};
}

ir::ValueId ViewCode::pointer(Term texel, unsigned unit) const {
  const ir::ValueId texels =
      parameters_(Argument::texels, buffer_of(builder_->types(), unit_type(state_.format)));
  return builder_->element(texels, (texel * units_in(state_.format) + unit).id());
}

Terms ViewCode::load(Term texel) const {
  const Format& format = state_.format;
  const unsigned width = access_width(format);
  Terms words;
  ir::ValueId run = ir::no_value;
  for (unsigned unit = 0; unit < units_in(format); ++unit) {
    if (unit % width == 0) run = builder_->load(pointer(texel, unit), width);
    const Term bits =
        texel.with(builder_->convert(builder_->extract(run, unit % width), DType::u32));
    if (const unsigned shift = unit * format.unit() % 4 * 8; shift == 0) {
      words.push_back(bits);
    } else {
      words.back() = words.back() | bits << shift;
    }
  }
  return words;
}

void ViewCode::store(Term texel, const Terms& words) const {
  const Format& format = state_.format;
  const unsigned width = access_width(format);
  ir::Values run;
  for (unsigned unit = 0; unit < units_in(format); ++unit) {
    const unsigned byte = unit * format.unit();
    run.push_back(builder_->convert((words[byte / 4] >> byte % 4 * 8).id(), unit_type(format)));
    if (run.size() < width) continue;
    const ir::ValueId all = builder_->compose(std::exchange(run, {}));
    builder_->store(pointer(texel, unit + 1 - width), all);
  }
}

Terms ViewCode::swizzled(const Terms& channels) const {
  Terms result;
  for (const Swizzle source : state_.swizzle) {
    result.push_back(source < Swizzle::zero ? channels[static_cast<std::size_t>(source)]
                                            : channels[0].like(source == Swizzle::one ? 1 : 0));
  }
  return result;
}

Terms ViewCode::read(const TexelPlace& place) const {
  const Located found = locate(place);
  const Terms words = choose(
      found.inside, [&] { return load(found.texel); },
      [&] { return Terms((state_.format.bytes + 3U) / 4, integer(0).as_unsigned()); });
  return swizzled(decode(state_.format, words));
}

void ViewCode::write(const TexelPlace& place, const Terms& channels) const {
  const Located found = locate(place);
  const Terms words = encode(state_.format, channels);
  builder_->if_then(found.inside.id(), [&] { store(found.texel, words); });
}

Term ViewCode::update(const TexelPlace& place, DType result,
                      const std::function<Term(ir::ValueId)>& change) const {
  const Located found = locate(place);
  return choose(
      found.inside, [&] { return Terms{change(pointer(found.texel, 0))}; },
      [&] {
        return Terms{Term(*builder_, builder_->constant_bits(ir::scalar_type(result), 0))};
      })[0];
}

}  // namespace wavekiln::raster
