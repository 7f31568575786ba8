// Loads and stores of a vector of threads, each in the cheapest form that its address allows. A
// lane that is off never faults, and changes nothing that another core could see.
#include <algorithm>
#include <bit>
#include <utility>

#include "ir/bit_types.h"
#include "simd/address.h"
#include "simd/array_load.h"
#include "simd/places.h"
#include "simd/scattered.h"
#include "simd/vector_ops.h"
#include "support/format.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

/// Up to this many scalars for each that is stored, it pays to write the others back unchanged.
constexpr std::uint32_t sparsest_run = 2;
constexpr std::uint64_t largest_thread_variable = 1 << 20;

class Access {
 public:
  Access(Lanes& lanes, ValueId pointer, const Mask& mask)
      : lanes_(lanes),
        builder_(lanes.builder),
        width_(lanes.width),
        mask_(mask),
        address_(lanes, pointer),
        scattered_(lanes, address_, mask),
        offsets_(address_.offsets(mask)),
        size_(static_cast<std::uint32_t>(size_of(address_.scalar))) {}

  /// Gives `count` neighbouring scalars for each lane, each as it is held.
  Values load(const ArrayLoad& array, std::uint32_t count, bool varying) {
    Values parts;
    if (address_.uniform()) {
      parts = array.read_shared([&] {
        Values scalars;
        for (std::int64_t i = 0; i < count; ++i)
          scalars.push_back(builder_.load(address_.first(i * size_, address_.scalar)));
        return scalars;
      });
      for (ValueId& part : parts) part = varying ? broadcast(builder_, part, width_) : part;
    }
    while (parts.size() < count) {
      const Piece piece = next_piece(parts.size(), count);
      const auto unaided = [&](bool is_rare) {
        return is_rare ? scattered_.load(piece, true) : load(piece);
      };
      for (const ValueId vector : array.read(piece, unaided)) unpack(vector, parts);
    }
    return parts;
  }

  /// Takes neighbouring scalars of the thread's code.
  void store(const Values& parts) {
    std::vector<FilledPiece> apart;
    for (std::size_t done = 0; done < parts.size();) {
      const Piece piece = next_piece(done, parts.size());
      if (address_.uniform()) {
        const ValueId value = parts[done++];
        builder_.store(address_.first(piece.bytes, piece.type),
                       lanes_.shape(value).uniform()
                           ? lanes_.held(value)
                           : lanes_.first_on(lanes_.vector(value), mask_));
        continue;
      }
      const std::size_t in_each = size_of(piece.type) / size_;
      Values vectors(piece.count);
      for (ValueId& vector : vectors) {
        vector = pack(std::span(parts).subspan(done, in_each));
        done += in_each;
      }
      if (!store_as_run(piece, vectors)) apart.push_back({piece, std::move(vectors)});
    }
    if (!apart.empty()) store_apart(apart);
  }

 private:
  using Places = std::vector<Place>;

  /// Whether the lanes are `step` bytes apart, in order.
  [[nodiscard]] bool are_spaced(std::int64_t step) const {
    for (std::uint32_t i = 0; offsets_ && i < width_; ++i) {
      if ((*offsets_)[i] != i * step) return false;
    }
    return offsets_.has_value();
  }

  /// Narrow scalars move as words, which processors gather and shuffle much better.
  [[nodiscard]] Piece next_piece(std::size_t done, std::size_t count) const {
    const auto bytes =
        static_cast<std::int64_t>(done * size_ * (address_.interleaved ? width_ : 1));
    const DType type = address_.scalar;
    if (address_.uniform() || address_.interleaved || type == DType::boolean || are_spaced(size_)) {
      return {bytes, type, 1};
    }
    const auto left = static_cast<std::uint32_t>(count - done);
    const std::uint32_t taken = std::min(std::bit_floor(left), block_bytes / size_);
    if (size_ < 4 && taken * size_ >= 4) return {bytes, DType::u32, taken * size_ / 4};
    return {bytes, type, taken};
  }

  void unpack(ValueId vector, Values& parts) {
    if (builder_.type(vector).scalar == address_.scalar) return parts.push_back(vector);
    for (std::int64_t byte = 0; byte < 4; byte += size_) {
      const ValueId bits = builder_.with_constant(Op::shift_right, vector, 8 * byte);
      parts.push_back(
          builder_.bitcast(builder_.convert(bits, unsigned_of_size(size_)), address_.scalar));
    }
  }

  ValueId pack(std::span<const ValueId> parts) {
    if (parts.size() == 1) return lanes_.vector(parts[0]);
    ValueId word = builder_.constant_bits(lanes_.vector_type(DType::u32), 0);
    std::int64_t byte = 0;
    for (const ValueId part : parts) {
      const ValueId bits = builder_.bitcast(lanes_.vector(part), unsigned_of_size(size_));
      word = builder_.bit_or(
          word,
          builder_.with_constant(Op::shift_left, builder_.convert(bits, DType::u32), 8 * byte));
      byte += size_;
    }
    return word;
  }

  /// Whether so many bytes from lane 0's place on may be touched, whichever lanes are on.
  [[nodiscard]] bool may_touch(std::int64_t bytes) const {
    return address_.interleaved || (address_.core_owns_memory && bytes <= shared_margin);
  }

  [[nodiscard]] Places places_at(const Piece& piece, const Offsets& offsets) const {
    const ValueId origin = address_.first(piece.bytes, piece.type);
    Places places;
    for (const std::int64_t bytes : offsets) places.push_back({origin, bytes});
    return places;
  }

  /// Runs `at_places` if all lanes are on and lie as they were proved or are likely to, and else
  /// `scattered`. Finding that out costs far less than going lane by lane, but gains little
  /// for single scalars unless some lie within `reach` bytes of each other.
  Values try_places(const Piece& piece, std::uint64_t reach,
                    const std::function<Values(const Places&)>& at_places,
                    const std::function<Values(bool is_rare)>& scattered) {
    if (!mask_.full() && !mask_.may_be_full) return scattered(mask_.is_rare);
    if (const std::optional<Offsets> offsets = address_.offsets({})) {
      const auto all_on = [&] { return at_places(places_at(piece, *offsets)); };
      if (mask_.full()) return all_on();
      return builder_.if_else(all_lanes_on(builder_, mask_.lanes), all_on,
                              [&] { return scattered(true); });
    }
    const std::optional<Offsets> steps = address_.likely_steps();
    if (!steps) return scattered(false);
    const Address::Distances distances = address_.distances();
    if (piece.count == 1 && !has_neighbours(*steps, distances.scale, reach))
      return scattered(false);
    const auto length = static_cast<std::uint32_t>(steps->size());
    Offsets repeated(width_);
    for (std::uint32_t i = 0; i < width_; ++i) repeated[i] = (*steps)[i % length];
    const ValueId indices = distances.indices;
    const ValueId expected = builder_.add(
        shuffle(builder_, indices, indices, width_, [&](auto i) { return i / length * length; }),
        constant_vector(builder_, builder_.type(indices).scalar, repeated));
    const ValueId as_expected =
        builder_.bit_and(builder_.equal(indices, expected), lanes_.vector(mask_));
    return builder_.if_else(
        all_lanes_on(builder_, as_expected),
        [&] { return at_places(scattered_.places_at(piece, distances, *steps)); },
        [&] { return scattered(true); });
  }

  Values load(const Piece& piece) {
    const auto read = [&](const Places& places) {
      return read_places(builder_, lanes_.target, places, piece.type, piece.count);
    };
    const bool touchable =
        offsets_ && may_touch(std::ranges::max(*offsets_) + piece.count * piece.size());
    if (piece.count == 1 && are_spaced(piece.size()) && (mask_.full() || touchable)) {
      return {builder_.load(address_.first(piece.bytes, piece.type, width_))};
    }
    if (offsets_ && (mask_.full() || touchable)) return read(places_at(piece, *offsets_));
    if (are_spaced(piece.count * piece.size())) return load_masked(piece);
    return try_places(piece, block_bytes, read,
                      [&](bool is_rare) { return scattered_.load(piece, is_rare); });
  }

  /// Each lane's scalars follow directly on those of the lane before.
  Values load_masked(const Piece& piece) {
    const std::uint32_t count = piece.count;
    const ValueId pointer = address_.first(piece.bytes, piece.type, width_ * count);
    const auto masked = [&] {
      const ValueId mask = shuffle(builder_, mask_.lanes, mask_.lanes, width_ * count,
                                   [&](auto i) { return i / count; });
      return Values{
          builder_.emit(Op::masked_load, builder_.type(pointer).element, {pointer, mask})};
    };
    // AMD's processors do not fetch ahead of masked loads.
    const ValueId all = mask_.may_be_full
                            ? builder_.if_else(
                                  all_lanes_on(builder_, mask_.lanes),
                                  [&] { return Values{builder_.load(pointer)}; }, masked)[0]
                            : masked()[0];
    Values vectors;
    for (std::uint32_t i = 0; i < count; ++i) {
      vectors.push_back(shuffle(builder_, all, all, width_, [&](auto j) { return j * count + i; }));
    }
    return vectors;
  }

  /// The pieces share one test of where the lanes lie, and one loop over them.
  void store_apart(std::span<const FilledPiece> pieces) {
    // For a long record that loop is nearly as fast as code written out for all lanes being on.
    if (!mask_.full() && pieces.size() > 1) return scattered_.store(pieces, mask_.is_rare);
    const Piece& first = pieces[0].piece;
    const auto write = [&](const Places& of_first) {
      for (const auto& [piece, vectors] : pieces) {
        Places places = of_first;
        for (Place& place : places) place.offset += piece.bytes - first.bytes;
        write_places(builder_, places, vectors);
      }
      return Values{};
    };
    try_places(first, size_, write, [&](bool is_rare) {
      scattered_.store(pieces, is_rare);
      return Values{};
    });
  }

  /// For each scalar from lane 0's on, which element of the vectors laid end to end goes there, or
  /// `gap`. Empty unless the lanes have places of their own in a short run.
  [[nodiscard]] std::vector<std::uint32_t> run_sources(const Piece& piece,
                                                       std::uint32_t gap) const {
    if (!offsets_ || std::ranges::min(*offsets_) < 0) return {};
    const auto reach = static_cast<std::uint64_t>(std::ranges::max(*offsets_) / piece.size());
    if (reach + piece.count > std::uint64_t{sparsest_run} * width_ * piece.count) return {};
    std::vector<std::uint32_t> sources(std::bit_ceil(reach + piece.count), gap);
    for (std::uint32_t lane = 0; lane < width_; ++lane) {
      const auto first = static_cast<std::size_t>((*offsets_)[lane] / piece.size());
      if ((*offsets_)[lane] % piece.size() != 0) return {};
      for (std::uint32_t i = 0; i < piece.count; ++i) {
        if (std::exchange(sources[first + i], i * width_ + lane) != gap) return {};
      }
    }
    return sources;
  }

  bool store_as_run(const Piece& piece, const Values& vectors) {
    const std::uint32_t gap = width_ * piece.count;
    const std::vector<std::uint32_t> sources = run_sources(piece, gap);
    const auto length = static_cast<std::uint32_t>(sources.size());
    // Another variable's bytes would not survive being read as booleans.
    const bool blends = may_touch(length * piece.size()) && piece.type != DType::boolean;
    const bool dense = length == gap;
    if (sources.empty() || (!dense && !blends)) return false;

    const ValueId pointer = address_.first(piece.bytes, piece.type, length);
    const ValueId all = concatenate(builder_, vectors);
    const ValueId value = shuffle(builder_, all, all, length, [&](auto i) { return sources[i]; });
    if (dense && mask_.full()) {
      builder_.store(pointer, value);
      return true;
    }
    const ValueId none = builder_.constant_bits(lanes_.vector_type(DType::boolean), 0);
    const ValueId mask = shuffle(builder_, lanes_.vector(mask_), none, length, [&](auto i) {
      return sources[i] == gap ? width_ : sources[i] % width_;
    });
    if (blends) {  // Much faster than a masked store on many processors.
      builder_.store(pointer, builder_.select(mask, value, builder_.load(pointer)));
    } else {
      builder_.emit_void(Op::masked_store, {pointer, value, mask});
    }
    return true;
  }

  Lanes& lanes_;
  Builder& builder_;
  std::uint32_t width_;
  Mask mask_;
  Address address_;
  Scattered scattered_;
  std::optional<Offsets> offsets_;
  std::uint32_t size_;
};

ValueId declare_interleaved(const Lanes& lanes, const Inst& inst) {
  Types& types = lanes.builder.types();
  const std::uint64_t bytes = types.size_of(lanes.builder.type(inst.result()).element);
  if (bytes > largest_thread_variable) {
    fail_at(lanes.builder.module(), inst, ErrorCode::limit_exceeded,
            text("a thread's own array takes {} bytes; the most is {}", bytes,
                 largest_thread_variable));
  }
  return lanes.builder.variable(
      Space::thread, types.array(types.vector(DType::u8, lanes.width),
                                 static_cast<std::uint32_t>(std::max<std::uint64_t>(bytes, 1))));
}

/// An array of words that fills a register is loaded whole and permuted, rather than gathered from.
bool load_from_table(Lanes& lanes, const Inst& load) {
  Builder& builder = lanes.builder;
  const Inst* const element = lanes.definition(load.operands[0]);
  if (element == nullptr || element->op != Op::element ||
      lanes.definition(element->operands[0]) != nullptr ||
      !lanes.shape(element->operands[1]).varying) {
    return false;
  }
  const Type& array = builder.types()[builder.type(element->operands[0]).element];
  const Type& item = builder.type(load.result());
  if (item.kind != TypeKind::scalar || size_of(item.scalar) != 4 || array.stride != 4 ||
      array.count != lanes.target.lanes()) {
    return false;
  }
  const ValueId table =
      builder.load(offset(builder, element->operands[0], builder.integer(i64_type, 0),
                          builder.types().vector(item.scalar, array.count)));
  const ValueId indices = builder.convert(lanes.vector(element->operands[1]), DType::u32);
  lanes.bind(load.result(), permuted(builder, table,
                                     builder.with_constant(Op::bit_and, indices, array.count - 1)));
  return true;
}

}  // namespace

void vectorize_memory(Lanes& lanes, const Inst& inst, const Mask& mask) {
  if (inst.op == Op::variable) {
    lanes.bind(inst.result(), declare_interleaved(lanes, inst));
    return;
  }
  if (inst.op == Op::load && load_from_table(lanes, inst)) return;
  Access access(lanes, inst.operands[0], mask);
  if (inst.op == Op::load) {
    const ValueId result = inst.result();
    const std::uint32_t count = lanes.builder.type(result).width();
    lanes.parts(result) = access.load(ArrayLoad(lanes, inst.operands[0], mask, count), count,
                                      lanes.shape(result).varying);
    lanes.bind(result, lanes.parts(result)[0]);
  } else {
    const ValueId value = inst.operands[1];
    const bool composed = lanes.builder.type(value).kind == TypeKind::vector;
    access.store(composed ? lanes.definition(value)->operands : Values{value});
  }
}

}  // namespace wavekiln::simd
