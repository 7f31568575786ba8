// Running sums. A team of threads goes along a line. Where there are too few lines to fill the
// device they are cut into parts, each of which must learn the sum of those before it: from an
// earlier pass, or on CUDA from the workgroups that hold them. Either way the order of additions is
// fixed, so a device gives the same bits every time.
#include <wavekiln/ops/reductions.h>

#include "ops/schedule.h"
#include "ops/working_type.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

using Index = Val<std::uint32_t>;
using Steps = Val<Vec4u>;

struct Variant {
  std::uint32_t lanes;
  std::uint32_t steps;
  std::uint32_t teams;
  std::size_t outer_axes;
  /// The axis of the plane along which both operands' elements are neighbours, if any.
  std::optional<std::uint32_t> unit_axis;
  std::uint32_t levels;  ///< Of the tree by which chained workgroups pass on their sums.
  auto operator<=>(const Variant&) const = default;
};

/// One line of an operand.
struct Line {
  Line(const Variant& variant, const Index& plane, const Val<Vec2u>& strides, const Index& row)
      : start(plane + (variant.unit_axis == 0 ? row : row * strides.x)),
        stride(variant.unit_axis == 1 ? Val(1U) : strides.y) {}
  Index operator[](const Index& position) const { return start + position * stride; }

  Index start;
  Index stride;
};

/// The elements that a team holds at a time. Each step gives one to each lane.
template <class T>
class Held {
 public:
  /// Those from `end` on count as 0.
  Held(const Variant& variant, const Index& first, const Index& end)
      : lanes_(variant.lanes), first_(first), end_(end), values_(variant.steps) {}

  void load(const Span<const Any>& from, const Line& line) {
    each([&](Var<T>& value, const Index& at) { value = from.load<T>(line[at]); });
  }
  void store(const Span<Any>& to, const Line& line, const Val<T>& before) {
    each([&](Var<T>& value, const Index& at) { to.store(line[at], before + value); });
  }

  [[nodiscard]] Val<T> sum() const {
    std::vector<Val<T>> terms(values_.begin(), values_.end());
    for (std::size_t i = 0; i + 1 < terms.size(); i += 2) terms.push_back(terms[i] + terms[i + 1]);
    return lanes_ == 1 ? terms.back() : subgroup_sum(terms.back());
  }

  /// Turns the elements into their running sums, and gives the last.
  Val<T> scan() {
    Var<T> total;
    for (Var<T>& value : values_) {
      const Val<T> own = lanes_ == 1 ? Val<T>(value) : subgroup_inclusive_sum(value);
      value = total + own;
      total += lanes_ == 1 ? own : subgroup_shuffle(own, lanes_ - 1);
    }
    return total;
  }

 private:
  void each(const std::function<void(Var<T>&, const Index&)>& access) {
    const auto steps = static_cast<std::uint32_t>(values_.size());
    const Index mine = lanes_ == 1 ? first_ : first_ + local_id().x;
    WK_IF (first_ + steps * lanes_ <= end_) {
      for (std::uint32_t i = 0; i < steps; ++i) access(values_[i], mine + i * lanes_);
    } else {
      for (std::uint32_t i = 0; i < steps; ++i) {
        WK_IF (mine + i * lanes_ < end_) {
          access(values_[i], mine + i * lanes_);
        }
      }
    }
  }

  std::uint32_t lanes_;
  Index first_;
  Index end_;
  std::vector<Var<T>> values_;
};

/// A sum that keeps what each addition rounds away, and so stays accurate however long it runs.
template <class T>
struct Carry {
  void add(const Val<T>& term) {
    const Val<T> old = sum;
    const Val<T> whole = term + lost;
    sum += whole;
    if constexpr (Float<T>) {
      const Val<T> rest = whole - (sum - old);
      lost = select(isfinite(rest), rest, 0);
    }
  }

  Var<T> sum;
  Var<T> lost;
};

/// `sizes` counts rows, columns, parts, and the columns of a part. With no `out`, each part's sum
/// goes to `totals`. `carries` has the running sums of those.
template <class T>
auto parts_kernel(const Variant& variant) {
  return Kernel(
      "cumsum", [variant](Span<const Any> in, Span<const Any> carries, Span<Any> out,
                          Span<Any> totals, Steps sizes, Val<Vec2u> in_strides,
                          Val<Vec2u> out_strides, Steps lengths, Steps in_steps, Steps out_steps) {
        const bool alone = variant.lanes == 1;
        const Index team = alone                ? group_id().y
                           : variant.teams == 1 ? group_id().x
                                                : group_id().x * variant.teams + local_id().y;
        const Index part = team % sizes.z;
        const Index row = alone ? global_id().x : team / sizes.z % sizes.x;
        const Index plane = alone ? team / sizes.z : team / sizes.z / sizes.x;
        const auto line = [&](const Steps& steps, const Val<Vec2u>& strides) {
          return Line(variant, plane_of(variant.outer_axes, lengths, steps, plane), strides, row);
        };
        const Line source = line(in_steps, in_strides);
        const Line result = line(out_steps, out_strides);
        const Index own = (plane * sizes.x + row) * sizes.z + part;
        const Index end = min(part * sizes.w + sizes.w, sizes.y);

        WK_IF (alone ? row < sizes.x : plane < lengths.w) {
          Carry<T> carry;
          if (carries.given()) {
            WK_IF (part > 0) {
              carry.sum = carries.load<T>(own - 1);
            }
          }
          for (auto first : range(part * sizes.w, end, variant.steps * variant.lanes)) {
            Held<T> held(variant, first, end);
            held.load(in, source);
            const Val<T> total = out.given() ? held.scan() : held.sum();
            if (out.given()) held.store(out, result, carry.sum);
            carry.add(total);
          }
          if (totals.given()) {
            WK_IF (alone ? Val(true) : local_id().x == 0) {
              totals.store(own, carry.sum);
            }
          }
        }
      });
}

/// The same with a thread for each element that is written, which adds up its part that far.
template <class T>
auto elements_kernel(std::size_t outer_axes) {
  return Kernel("cumsum", [outer_axes](Span<const Any> in, Span<const Any> carries, Span<Any> out,
                                       Span<Any> totals, Steps sizes, Val<Vec2u> in_strides,
                                       Val<Vec2u> out_strides, Steps lengths, Steps in_steps,
                                       Steps out_steps) {
    const Index at = global_id().x;
    const Index row = global_id().y;
    const Index plane = global_id().z;
    const auto place = [&](const Steps& steps, const Val<Vec2u>& strides, const Index& col) {
      return plane_of(outer_axes, lengths, steps, plane) + row * strides.x + col * strides.y;
    };
    WK_IF ((at < (out.given() ? sizes.y : sizes.z)) & (row < sizes.x) & (plane < lengths.w)) {
      const Index part = out.given() ? at / sizes.w : at;
      const Index own = (plane * sizes.x + row) * sizes.z + part;
      const Index end = out.given() ? at + 1 : min(part * sizes.w + sizes.w, sizes.y);
      Var<T> sum;
      for (auto col : range(part * sizes.w, end))
        sum += in.load<T>(place(in_steps, in_strides, col));
      if (carries.given()) {
        WK_IF (part > 0) {
          sum += carries.load<T>(own - 1);
        }
      }
      out.given() ? out.store(place(out_steps, out_strides, at), sum) : totals.store(own, sum);
    }
  });
}

/// Sums that workgroups post for later ones. Level 0 has that of each part of a line, and each
/// level above has those of whole runs of `lanes` from the one below. A word holds 32 bits of a sum
/// and a flag, so one atomic access moves both.
template <class T>
struct Board {
  static constexpr std::uint32_t words = sizeof(T) / 4;
  static constexpr std::uint64_t posted = std::uint64_t{1} << 32;
  using Bits = std::conditional_t<words == 1, std::uint32_t, std::uint64_t>;

  /// Which of a level's sums has this workgroup's part in it.
  [[nodiscard]] Index own(const Index& level) const {
    return part >> level * static_cast<std::uint32_t>(std::countr_zero(lanes));
  }
  [[nodiscard]] Index word(const Index& level, const Index& number) const {
    return start + (level * parts + number) * words;
  }

  void post(const Index& level, const Val<T>& sum) const {
    const Val bits = cast<std::uint64_t>(bit_cast<Bits>(sum));
    const Index lane = local_id().x;
    WK_IF (lane < words) {
      atomic_exchange(memory[word(level, own(level)) + lane],
                      ((bits >> 32 * lane) & (posted - 1)) | posted);
    }
  }

  /// The total of the sums that come before this workgroup's own in their run.
  [[nodiscard]] Val<T> await(const Index& level) const {
    const Index lane = local_id().x;
    const Index earlier = own(level) % lanes;
    Var<std::uint64_t> bits;
    WK_IF (lane < earlier) {
      for (std::uint32_t i = 0; i < words; ++i) {
        Var<std::uint64_t> seen;
        WK_WHILE (seen == 0) {
          seen = atomic_or(memory[word(level, own(level) - earlier + lane) + i], 0);
        }
        bits |= (seen - posted) << 32 * i;
      }
    }
    return subgroup_sum(bit_cast<T>(cast<Bits>(bits)));
  }

  Span<std::uint64_t> memory;
  Index start;
  Index parts;
  Index part;
  std::uint32_t lanes;
};

/// A workgroup for each part. The first word of `posts` hands out the parts in order, so that a
/// workgroup waits only for those that have started.
template <class T>
auto chained_kernel(const Variant& variant) {
  return Kernel("cumsum", [variant](Span<const Any> in, Span<Any> out, Span<std::uint64_t> posts,
                                    Steps sizes, Val<Vec2u> in_strides, Val<Vec2u> out_strides,
                                    Steps lengths, Steps in_steps, Steps out_steps) {
    const Shared<std::uint32_t> ticket(1);
    const Shared<T> of_teams(variant.teams);
    const Shared<T> of_levels(variant.levels);
    WK_IF (local_index() == 0) {
      ticket[0] = cast<std::uint32_t>(atomic_add(posts[0], 1));
    }
    barrier();
    const Index number = Val(ticket[0]) / sizes.z;
    const Index part = Val(ticket[0]) - number * sizes.z;
    const auto line = [&](const Steps& steps, const Val<Vec2u>& strides) {
      return Line(variant, plane_of(variant.outer_axes, lengths, steps, number / sizes.x), strides,
                  number % sizes.x);
    };
    const Index team = local_id().y;
    Held<T> held(variant, part * sizes.w + team * (variant.steps * variant.lanes), sizes.y);
    held.load(in, line(in_steps, in_strides));
    const Val<T> team_sum = held.sum();
    WK_IF (local_id().x == 0) {
      of_teams[team] = team_sum;
    }
    barrier();

    Var<T> before;
    Var<T> total;
    for (std::uint32_t i = 0; i < variant.teams; ++i) {
      before = select(team == i, total, before);
      total += of_teams[i];
    }
    const Board<T> board{posts, 1 + number * sizes.z * (variant.levels * Board<T>::words), sizes.z,
                         part, variant.lanes};
    WK_IF (team == variant.teams - 1) {
      // The last of a run posts the run's sum. It waits for lower levels only, so no chain forms.
      for (auto level : range(variant.levels)) {
        board.post(level, total);
        WK_IF (board.own(level) % variant.lanes != variant.lanes - 1) {
          break_();
        }
        total += board.await(level);
      }
    }
    held.scan();
    WK_IF (team < variant.levels) {
      const Val<T> earlier = board.await(team);
      WK_IF (local_id().x == 0) {
        of_levels[team] = earlier;
      }
    }
    barrier();
    for (std::uint32_t level = 0; level < variant.levels; ++level) before += of_levels[level];
    held.store(out, line(out_steps, out_strides), before);
  });
}

void scan(const Tensor& a, std::size_t axis, const Tensor& out);

template <class T>
void launch_passes(const Tensor& a, const Tensor& out, const Planes& planes, std::uint32_t size) {
  const Device device = out.device();
  const ScanSchedule schedule = scan_schedule(device.info(), size, planes);
  const std::uint64_t lines = planes.rows.length * planes.count();
  const std::uint64_t parts = ceil_div(planes.cols.length, schedule.part);
  const auto narrow = [](std::uint64_t count) { return static_cast<std::uint32_t>(count); };
  const Vec4u sizes{narrow(planes.rows.length), narrow(planes.cols.length), narrow(parts),
                    narrow(schedule.part)};
  const Tensor source = planes.storage(0, a);
  const Tensor result = planes.storage(1, out);
  Variant variant{schedule.lanes, schedule.steps, schedule.teams, planes.outer.size(), {}, 0};
  for (const std::uint32_t axis : {0, 1}) {
    if (planes.strides(0)[axis] == 1 && planes.strides(1)[axis] == 1) variant.unit_axis = axis;
  }
  const Extent group{schedule.lanes, schedule.teams};

  if (schedule.chained) {
    for (std::uint64_t run = 1; variant.levels == 0 || run < parts; run *= schedule.lanes) {
      ++variant.levels;
    }
    const auto posts =
        device.zeros<std::uint64_t>(1 + lines * parts * variant.levels * Board<T>::words);
    return device.launch(kernel_for(variant, [&] { return chained_kernel<T>(variant); }),
                         Groups{lines * parts, group}, source, result, posts, sizes,
                         planes.strides(0), planes.strides(1), planes.lengths(), planes.steps(0),
                         planes.steps(1));
  }
  const Groups grid =
      schedule.lanes > 1
          ? Groups{ceil_div(lines * parts, schedule.teams), group}
          : Groups{{ceil_div(planes.rows.length, schedule.teams), planes.count() * parts},
                   schedule.teams};
  using Maybe = std::optional<Tensor>;
  const auto launch = [&](const Maybe& carries, const Maybe& to, const Maybe& totals) {
    const auto run = [&](const auto& kernel, const auto& threads) {
      device.launch(kernel, threads, source, carries, to, totals, sizes, planes.strides(0),
                    planes.strides(1), planes.lengths(), planes.steps(0), planes.steps(1));
    };
    if (device.info().capabilities.scattered_writes)
      return run(kernel_for(variant, [&] { return parts_kernel<T>(variant); }), grid);
    run(kernel_for(variant.outer_axes, [&] { return elements_kernel<T>(variant.outer_axes); }),
        Threads{to ? planes.cols.length : parts, planes.rows.length, planes.count()});
  };
  if (parts == 1) return launch({}, result, {});
  const Tensor totals = device.empty(dtype_of<T>, {lines, parts});
  launch({}, {}, totals);
  const Tensor carries = device.empty(dtype_of<T>, {lines, parts});
  scan(totals, 1, carries);
  launch(carries, result, {});
}

void scan(const Tensor& a, std::size_t axis, const Tensor& out) {
  SharedAxes kept = shared_axes(out.shape(), {&a, &out});
  const SharedAxis along = take_axis(kept, axis);
  // Sums of unsigned integers have the same bits as signed ones.
  const DType type = is_float(out.dtype()) ? working_type(out.dtype()) : DType::i64;
  for_strided_planes("cumsum", std::move(kept), along, [&](const Planes& planes) {
    with_tuned_size(
        "cumsum", a, planes, scan_size(out.device().info(), type, planes), [&](std::uint32_t size) {
          with_one_of<float, double, std::int64_t>(type, [&]<class T>(std::type_identity<T>) {
            launch_passes<T>(a, out, planes, size);
          });
        });
  });
}

}  // namespace
}  // namespace wavekiln::ops

wavekiln::Tensor wavekiln::cumsum(const Tensor& a, const AxisOptions& options) {
  const std::size_t axis = ops::find_axis("cumsum", a.shape(), options.axis);
  // With a thread for each element, one would overwrite what another has yet to read.
  const bool in_place = a.device().info().capabilities.scattered_writes;
  return ops::produce({"cumsum",
                       {{"a", a}},
                       ops::total_type(a.dtype()),
                       a.shape(),
                       options.out,
                       ops::any_view,
                       in_place},
                      [&](const Tensor& out) { ops::scan(a, axis, out); });
}
