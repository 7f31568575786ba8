// A gather takes several times as long as a plain load, so there are two ways to spare some. Where
// an image is drawn upright and not much shrunk, the lanes pick their texels from a few runs.
// Otherwise the two texels of a row are gathered as one.
#include "raster/grid_code.h"

#include <algorithm>
#include <bit>

namespace wavekiln::raster {
namespace {

constexpr unsigned row_lanes = 4;
constexpr unsigned largest_paired_texel = 8;

void append(Terms& all, const Terms& more) { all.insert(all.end(), more.begin(), more.end()); }

Terms select_each(Term condition, Terms yes, const Terms& no) {
  for (std::size_t i = 0; i < yes.size(); ++i) yes[i] = select(condition, yes[i], no[i]);
  return yes;
}

// These give all the words, end to end.

Terms gather_each(const ViewCode& view, const Terms& rows, const Terms& columns) {
  Terms words;
  for (const Term row : rows) {
    for (const Term column : columns) append(words, view.load(row + column));
  }
  return words;
}

Terms gather_pairs(const ViewCode& view, const Terms& rows, const Terms& x, Wrap mode) {
  const bool mirrors = mode == Wrap::mirror || mode == Wrap::mirror_once;
  const Term left = mirrors ? min(x[0], x[1]) : x[0];
  Terms firsts;
  Terms seconds;
  for (const Term row : rows) {
    append(firsts, view.load(row + left));
    append(seconds, view.load(row + left + 1));
  }
  const Terms at_first = mirrors ? select_each(equal(x[0], left), firsts, seconds) : firsts;
  const Terms at_second =
      mode != Wrap::repeat
          ? select_each(equal(x[1], left), firsts, seconds)
          : choose(
                anywhere(x[1] <= x[0]), [&] { return gather_each(view, rows, {x[1]}); },
                [&] { return Terms(seconds); });
  const std::size_t each = firsts.size() / rows.size();
  Terms words;
  for (std::size_t i = 0; i < firsts.size(); i += each) {
    for (const Terms* const side : {&at_first, &at_second}) {
      std::ranges::copy(std::span(*side).subspan(i, each), std::back_inserter(words));
    }
  }
  return words;
}

/// For each row of pixels and each row of texels, the subgroup loads a run with a texel for each
/// lane. If that misses a texel or some lane is off, this gives what `otherwise` does.
Terms pick_from_runs(const ViewCode& view, const Terms& rows, const Terms& columns,
                     const std::function<Terms()>& otherwise) {
  const unsigned lanes = view.state().block_lanes;
  ir::Builder& builder = rows[0].builder();
  const Term lane = Term(builder, builder.builtin(ir::Builtin::local_index)) & (lanes - 1);
  const Term leader = lane & (lanes - row_lanes);
  const Term left =
      min(from_lane(columns[0], leader), from_lane(columns[0], lane | (row_lanes - 1)));
  Terms places;
  for (const Term column : columns) places.push_back((column - left).as_unsigned());
  Term fits = (places.front() | places.back()) < lanes;
  for (const Term row : rows) fits = fits & equal(row, from_lane(row, leader));
  const auto pick = [&] {
    Terms words;
    for (const Term row : rows) {
      Terms picked;
      for (unsigned first = 0; first < lanes; first += row_lanes) {
        const Term run = view.load(from_lane(row + left, lane.like(first)) + lane.as_signed())[0];
        Terms own;
        for (const Term place : places) own.push_back(from_lane(run, place));
        picked = first == 0 ? own : select_each(equal(leader, first), own, picked);
      }
      append(words, picked);
    }
    return words;
  };
  return choose(equal(ballot(fits), (1U << lanes) - 1), pick, otherwise);
}

}  // namespace

std::vector<Terms> load_grid(const ViewCode& view, const Terms& rows, const Terms& columns,
                             Wrap mode) {
  const unsigned bytes = view.state().format.bytes;
  const bool has_runs = view.state().block_lanes != 0 &&
                        rows[0].builder().module().stage == ir::Stage::fragment &&
                        std::has_single_bit(bytes) && bytes <= 4 && rows.size() <= 2;
  const bool has_pairs =
      columns.size() == 2 && std::has_single_bit(bytes) && bytes <= largest_paired_texel;
  const auto gather = [&] {
    return has_pairs ? gather_pairs(view, rows, columns, mode) : gather_each(view, rows, columns);
  };
  const Terms words = has_runs ? pick_from_runs(view, rows, columns, gather) : gather();
  std::vector<Terms> texels(rows.size() * columns.size());
  for (std::size_t i = 0; i < words.size(); ++i)
    texels[i / (words.size() / texels.size())].push_back(words[i]);
  return texels;
}

}  // namespace wavekiln::raster
