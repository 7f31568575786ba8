// There are two ways. Windows are runs of memory that hold the scalars of several lanes, from which
// shuffles pick. Rows are one lane's scalars each, and are transposed within blocks.
#include "simd/places.h"

#include <algorithm>
#include <bit>
#include <map>
#include <optional>

#include "simd/vector_ops.h"
#include "support/math.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

ValueId pointer_to(Builder& builder, const Place& place, DType type, std::uint32_t count) {
  return offset(builder, place.origin, builder.integer(i64_type, place.offset),
                builder.types().vector(type, count));
}

/// Between places that are closer than any page is long, every byte shares a page with one of them.
bool are_far_apart(const Place& a, const Place& b) {
  constexpr std::int64_t smallest_page = 4096;
  return a.origin != b.origin || b.offset - a.offset >= smallest_page;
}

/// `count` vectors of rows, laid out so that no shuffle of their transposition leaves a block.
struct Rows {
  std::uint32_t width;
  std::uint32_t count;
  std::uint32_t block;

  Rows(std::size_t lanes, std::size_t scalars, DType type)
      : width(static_cast<std::uint32_t>(lanes)),
        count(static_cast<std::uint32_t>(scalars)),
        block(std::min(width, block_bytes / static_cast<std::uint32_t>(size_of(type)))) {}

  [[nodiscard]] bool possible() const { return count <= block; }

  /// Whose row is the `row`th of a vector.
  [[nodiscard]] std::uint32_t lane(std::uint32_t vector, std::uint32_t row) const {
    const std::uint32_t in_block = block / count;
    return row / in_block * block + vector * in_block + row % in_block;
  }

  /// From vectors of rows to a vector for each scalar.
  [[nodiscard]] Values unzip(Builder& builder, const Values& vectors) const {
    if (vectors.size() == 1) return vectors;
    Values result(vectors.size());
    for (const std::uint32_t odd : {0U, 1U}) {
      Values half;
      for (std::size_t i = 0; i < vectors.size(); i += 2) {
        half.push_back(shuffle(builder, vectors[i], vectors[i + 1], width, [&](std::uint32_t j) {
          const std::uint32_t from = j % block * 2 + odd;
          return from / block * width + j / block * block + from % block;
        }));
      }
      half = unzip(builder, half);
      for (std::size_t i = 0; i < half.size(); ++i) result[2 * i + odd] = half[i];
    }
    return result;
  }

  [[nodiscard]] Values zip(Builder& builder, const Values& vectors) const {
    if (vectors.size() == 1) return vectors;
    std::array<Values, 2> halves;
    for (std::size_t i = 0; i < vectors.size(); ++i) halves[i % 2].push_back(vectors[i]);
    for (Values& half : halves) half = zip(builder, half);
    Values result;
    for (std::uint32_t i = 0; i < vectors.size(); ++i) {
      result.push_back(shuffle(builder, halves[0][i / 2], halves[1][i / 2], width, [&](auto j) {
        return j % 2 * width + j / block * block + (i % 2 * block + j % block) / 2;
      }));
    }
    return result;
  }
};

/// Reads the lanes of one register.
class Reader {
 public:
  Reader(Builder& builder, const Target& target, std::span<const Place> places, DType type,
         std::uint32_t count, const RunLoad& load)
      : builder_(builder),
        load_(load),
        target_(target),
        places_(places),
        type_(type),
        size_(static_cast<std::int64_t>(size_of(type))),
        rows_(places.size(), count, type) {
    for (const Place& place : places) {
      for (std::uint32_t i = 0; i < count; ++i) needed_.push_back(scalar(place, i));
    }
    std::ranges::sort(needed_);
  }

  Values read() {
    Windows best = cover(1).value_or(Windows{});
    for (std::uint32_t length = 2; length * size_ <= target_.vector_bytes; length *= 2) {
      std::optional<Windows> windows = cover(length);
      if (!windows) break;
      if (cost(*windows) < cost(best)) best = std::move(*windows);
    }
    const std::size_t rounds = std::bit_width(rows_.count - 1);
    const bool by_rows =
        rounds > 0 && rows_.possible() && rows_.width + rows_.count * rounds < cost(best);
    return by_rows ? read_rows() : read_windows(best);
  }

 private:
  struct Windows {
    std::uint32_t length = 1;
    std::vector<Place> starts;
  };

  [[nodiscard]] Place scalar(const Place& place, std::int64_t index) const {
    return {place.origin, place.offset + index * size_};
  }

  [[nodiscard]] ValueId load(const Place& start, std::uint32_t length) const {
    const ValueId pointer = pointer_to(builder_, start, type_, length);
    return load_ ? load_(start, pointer, length) : builder_.load(pointer);
  }

  /// Where `place` is among the windows laid end to end.
  [[nodiscard]] std::optional<std::uint32_t> find(const Windows& windows,
                                                  const Place& place) const {
    for (std::size_t i = windows.starts.size(); i-- > 0;) {
      const std::int64_t bytes = place.offset - windows.starts[i].offset;
      if (windows.starts[i].origin == place.origin && bytes >= 0 &&
          bytes < windows.length * size_ && bytes % size_ == 0) {
        return static_cast<std::uint32_t>(i * windows.length) +
               static_cast<std::uint32_t>(bytes / size_);
      }
    }
    return std::nullopt;
  }

  /// Gives nothing if windows of this length would reach beyond the places.
  [[nodiscard]] std::optional<Windows> cover(std::uint32_t length) const {
    Windows windows{length};
    for (auto first = needed_.begin(), last = first; first != needed_.end(); first = last) {
      last = std::adjacent_find(first, needed_.end(), are_far_apart);
      if (last != needed_.end()) ++last;
      for (const Place& place : std::span(first, last)) {
        if (find(windows, place)) continue;
        const std::int64_t room = (last[-1].offset - place.offset) / size_ + 1;
        windows.starts.push_back(scalar(place, std::min<std::int64_t>(room - length, 0)));
        if (windows.starts.back().offset < first->offset) return std::nullopt;
      }
    }
    return windows;
  }

  /// In instructions. Only AVX-512 picks freely from two registers in one.
  [[nodiscard]] std::size_t cost(const Windows& windows) const {
    const std::size_t bytes = windows.starts.size() * windows.length * size_of(type_);
    const std::size_t registers = ceil_div(bytes, std::size_t{target_.vector_bytes});
    const std::size_t shuffles =
        target_.mask_registers ? std::max<std::size_t>(registers - 1, 1) : 2 * registers - 1;
    return windows.starts.size() + rows_.count * shuffles;
  }

  Values read_windows(const Windows& windows) {
    Values loaded;
    for (const Place& start : windows.starts) {
      loaded.push_back(load(start, windows.length));
    }
    const ValueId all = concatenate(builder_, loaded);
    if (builder_.type(all).width() == 1) return {broadcast(builder_, all, rows_.width)};
    Values vectors;
    for (std::uint32_t i = 0; i < rows_.count; ++i) {
      vectors.push_back(shuffle(builder_, all, all, rows_.width, [&](std::uint32_t lane) {
        return find(windows, scalar(places_[lane], i)).value_or(0);
      }));
    }
    return vectors;
  }

  Values read_rows() {
    Values vectors;
    for (std::uint32_t vector = 0; vector < rows_.count; ++vector) {
      Values loaded;
      for (std::uint32_t row = 0; row < rows_.width / rows_.count; ++row) {
        const Place& place = places_[rows_.lane(vector, row)];
        loaded.push_back(load(place, rows_.count));
      }
      vectors.push_back(concatenate(builder_, loaded));
    }
    return rows_.unzip(builder_, vectors);
  }

  Builder& builder_;
  const RunLoad& load_;
  const Target& target_;
  std::span<const Place> places_;
  DType type_;
  std::int64_t size_;
  Rows rows_;
  std::vector<Place> needed_;  ///< Every scalar, in order.
};

/// Scalars that go to consecutive places, as elements of all the vectors laid end to end.
struct Run {
  Place start;
  std::vector<std::uint32_t> sources;
};

std::vector<Run> find_runs(std::span<const Place> places, std::uint32_t count, std::int64_t size) {
  const auto width = static_cast<std::uint32_t>(places.size());
  std::map<Place, std::uint32_t> sources;
  for (std::uint32_t lane = 0; lane < width; ++lane) {
    for (std::uint32_t i = 0; i < count; ++i) {
      sources[{places[lane].origin, places[lane].offset + i * size}] = i * width + lane;
    }
  }
  std::vector<Run> runs;
  Place following;
  for (const auto& [place, source] : sources) {
    if (place != following) runs.push_back({place});
    runs.back().sources.push_back(source);
    following = {place.origin, place.offset + size};
  }
  return runs;
}

void write_run(Builder& builder, ValueId all, Run run) {
  const DType type = builder.type(all).scalar;
  for (std::span<const std::uint32_t> left = run.sources; !left.empty();) {
    const auto length = static_cast<std::uint32_t>(std::bit_floor(left.size()));
    const ValueId piece = length == 1
                              ? builder.extract(all, left[0])
                              : shuffle(builder, all, all, length, [&](auto i) { return left[i]; });
    builder.store(pointer_to(builder, run.start, type, length), piece);
    run.start.offset += static_cast<std::int64_t>(length * size_of(type));
    left = left.subspan(length);
  }
}

}  // namespace

bool has_neighbours(Offsets steps, std::uint64_t scale, std::uint64_t reach) {
  std::ranges::sort(steps);
  const auto are_near = [&](std::int64_t a, std::int64_t b) {
    return static_cast<std::uint64_t>(b - a) * scale <= reach;
  };
  return std::ranges::adjacent_find(steps, are_near) != steps.end();
}

Values read_places(Builder& builder, const Target& target, std::span<const Place> places,
                   DType type, std::uint32_t count, const RunLoad& load) {
  const std::size_t lanes = std::min<std::size_t>(places.size(), target.lanes());
  std::vector<Values> pieces(count);
  for (; !places.empty(); places = places.subspan(lanes)) {
    const Values vectors = Reader(builder, target, places.first(lanes), type, count, load).read();
    for (std::uint32_t i = 0; i < count; ++i) pieces[i].push_back(vectors[i]);
  }
  Values vectors;
  for (const Values& halves : pieces) vectors.push_back(concatenate(builder, halves));
  return vectors;
}

void write_places(Builder& builder, std::span<const Place> places, const Values& vectors) {
  const DType type = builder.type(vectors[0]).scalar;
  const Rows rows(places.size(), vectors.size(), type);
  const std::vector<Run> runs =
      find_runs(places, rows.count, static_cast<std::int64_t>(size_of(type)));
  if (rows.count == 1 || !rows.possible() || runs.size() < places.size()) {
    const ValueId all = concatenate(builder, vectors);
    for (const Run& run : runs) write_run(builder, all, run);
    return;
  }
  const Values zipped = rows.zip(builder, vectors);
  for (std::uint32_t vector = 0; vector < rows.count; ++vector) {
    for (std::uint32_t row = 0; row < rows.width / rows.count; ++row) {
      builder.store(pointer_to(builder, places[rows.lane(vector, row)], type, rows.count),
                    shuffle(builder, zipped[vector], zipped[vector], rows.count,
                            [&](auto i) { return row * rows.count + i; }));
    }
  }
}

StagedRows::StagedRows(Builder& builder, const Values& vectors)
    : builder_(builder),
      vector_(builder.type(vectors[0])),
      count_(static_cast<std::uint32_t>(vectors.size())),
      array_(builder.variable(Space::thread, builder.types().array(scalar_type(vector_.scalar),
                                                                   vector_.count * count_))) {
  Place place{array_};
  for (const ValueId zipped : Rows(vector_.count, count_, vector_.scalar).zip(builder, vectors)) {
    builder.store(pointer_to(builder, place, vector_.scalar, vector_.count), zipped);
    place.offset += static_cast<std::int64_t>(vector_.count * size_of(vector_.scalar));
  }
}

// The inverse of `Rows::lane`.
ValueId StagedRows::row(ValueId lane) const {
  const auto with = [&](Op op, ValueId value, std::uint32_t number) {
    return builder_.with_constant(op, value, number);
  };
  ValueId first = lane;
  if (count_ > 1) {
    const std::uint32_t block = Rows(vector_.count, count_, vector_.scalar).block;
    const std::uint32_t in_block = block / count_;
    const ValueId vector = with(Op::divide, with(Op::remainder, lane, block), in_block);
    first = builder_.add(builder_.add(with(Op::multiply, vector, vector_.count),
                                      with(Op::bit_and, lane, ~(block - 1))),
                         with(Op::multiply, with(Op::remainder, lane, in_block), count_));
  }
  return builder_.load(offset(builder_, array_,
                              byte_offset(builder_, first, size_of(vector_.scalar)),
                              builder_.types().vector(vector_.scalar, count_)));
}

}  // namespace wavekiln::simd
