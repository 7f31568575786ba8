// Where a thread stands in its launch, and how it works with its workgroup and subgroup.
#pragma once

#include <wavekiln/detail/generic.h>
#include <wavekiln/device_info.h>

namespace wavekiln {

/// The device that the kernel is being traced for, by which it may choose its sizes.
WK_API const DeviceInfo& target();

/// The sides of the workgroup. They are host numbers: a kernel is traced for each size it meets.
WK_API Extent group_size(detail::Location where = detail::Location::current());

/// The threads in a subgroup, as a host number.
WK_API std::uint32_t subgroup_size(detail::Location where = detail::Location::current());

namespace detail {
template <class T>
Val<T> axis_of(Coordinate which, unsigned axis, Location where) {
  return Val<T>(coordinate(which, axis, dtype_of<T>, where));
}
template <class T = std::uint32_t>
Val<Vec<T, 3>> axes_of(Coordinate which, Location where) {
  return {axis_of<T>(which, 0, where), axis_of<T>(which, 1, where), axis_of<T>(which, 2, where)};
}
}  // namespace detail

/// The thread's place in the launch. A launch with more than 2^31 threads along an axis is refused
/// unless the kernel asks for `global_id<uint64_t>()`.
template <class T = std::uint32_t>
  requires std::same_as<T, std::uint32_t> || std::same_as<T, std::uint64_t>
Val<Vec<T, 3>> global_id(detail::Location where = detail::Location::current()) {
  return detail::axes_of<T>(detail::Coordinate::global_id, where);
}
/// The thread's place in its workgroup.
inline Val<Vec3u> local_id(detail::Location where = detail::Location::current()) {
  return detail::axes_of(detail::Coordinate::local_id, where);
}
/// The workgroup's place in the launch.
inline Val<Vec3u> group_id(detail::Location where = detail::Location::current()) {
  return detail::axes_of(detail::Coordinate::group_id, where);
}
/// How many workgroups the launch has along each axis.
inline Val<Vec3u> group_count(detail::Location where = detail::Location::current()) {
  return detail::axes_of(detail::Coordinate::group_count, where);
}
/// `local_id` as one number, with x running fastest.
inline Val<std::uint32_t> local_index(detail::Location where = detail::Location::current()) {
  return detail::axis_of<std::uint32_t>(detail::Coordinate::local_index, 0, where);
}
/// `local_index() % subgroup_size()`
inline Val<std::uint32_t> subgroup_lane(detail::Location where = detail::Location::current()) {
  return detail::axis_of<std::uint32_t>(detail::Coordinate::subgroup_lane, 0, where);
}
/// `local_index() / subgroup_size()`
inline Val<std::uint32_t> subgroup_id(detail::Location where = detail::Location::current()) {
  return detail::axis_of<std::uint32_t>(detail::Coordinate::subgroup_id, 0, where);
}

/// Waits for the whole workgroup, and shows each thread what the others wrote before it, in shared
/// arrays and in buffers. Every thread of the workgroup must reach the same barrier.
WK_API void barrier(detail::Location where = detail::Location::current());

// Subgroup operations combine the threads of a subgroup that took the same branches to get there.
#define WK_DETAIL_SUBGROUP(name, operation, fold, Element)                           \
  template <detail::Expression A>                                                    \
    requires(Element<detail::ElementOf<detail::TypeOf<A>>> &&                        \
             !detail::TileType<detail::TypeOf<A>>)                                   \
  auto name(A&& value, detail::Location where = detail::Location::current()) {       \
    return Val<detail::TypeOf<A>>(                                                   \
        detail::subgroup_fold(detail::Operation::operation, detail::Fold::fold,      \
                              std::forward<A>(value).wavekiln_value(where), where)); \
  }
WK_DETAIL_SUBGROUP(subgroup_sum, add, whole, Number)
WK_DETAIL_SUBGROUP(subgroup_product, multiply, whole, Number)
WK_DETAIL_SUBGROUP(subgroup_min, min, whole, Number)
WK_DETAIL_SUBGROUP(subgroup_max, max, whole, Number)
WK_DETAIL_SUBGROUP(subgroup_and, bit_and, whole, std::integral)
WK_DETAIL_SUBGROUP(subgroup_or, bit_or, whole, std::integral)
WK_DETAIL_SUBGROUP(subgroup_xor, bit_xor, whole, std::integral)
// An inclusive scan combines this lane and those before it, an exclusive one only those before.
WK_DETAIL_SUBGROUP(subgroup_inclusive_sum, add, inclusive, Number)
WK_DETAIL_SUBGROUP(subgroup_exclusive_sum, add, exclusive, Number)
WK_DETAIL_SUBGROUP(subgroup_inclusive_product, multiply, inclusive, Number)
WK_DETAIL_SUBGROUP(subgroup_exclusive_product, multiply, exclusive, Number)
WK_DETAIL_SUBGROUP(subgroup_inclusive_min, min, inclusive, Number)
WK_DETAIL_SUBGROUP(subgroup_exclusive_min, min, exclusive, Number)
WK_DETAIL_SUBGROUP(subgroup_inclusive_max, max, inclusive, Number)
WK_DETAIL_SUBGROUP(subgroup_exclusive_max, max, exclusive, Number)
#undef WK_DETAIL_SUBGROUP

/// Whether `condition` holds in every thread that takes part.
inline Val<bool> subgroup_all(detail::Operand<bool> condition) {
  return subgroup_and(Val<bool>(condition.value), condition.where);
}
/// Whether it holds in one at least.
inline Val<bool> subgroup_any(detail::Operand<bool> condition) {
  return subgroup_or(Val<bool>(condition.value), condition.where);
}

/// `value` as the thread in `lane` (modulo the subgroup's size) has it. That thread must take part.
template <detail::Expression A>
  requires(Component<detail::ElementOf<detail::TypeOf<A>>> && !detail::TileType<detail::TypeOf<A>>)
auto subgroup_shuffle(A&& value, detail::Operand<std::uint32_t> lane) {
  return Val<detail::TypeOf<A>>(detail::subgroup_shuffle(
      std::forward<A>(value).wavekiln_value(lane.where), lane.value, lane.where));
}

// The same for the lane whose number differs by an exclusive or, or that is `by` lower or higher.
#define WK_DETAIL_SHUFFLE(name, operation)                                                   \
  template <detail::Expression A>                                                            \
  auto name(A&& value, detail::Operand<std::uint32_t> by) {                                  \
    const auto lane =                                                                        \
        detail::record<std::uint32_t>(detail::Operation::operation, by.where,                \
                                      subgroup_lane(by.where).wavekiln_value({}), by.value); \
    return subgroup_shuffle(std::forward<A>(value), {lane, by.where});                       \
  }
WK_DETAIL_SHUFFLE(subgroup_shuffle_xor, bit_xor)
WK_DETAIL_SHUFFLE(subgroup_shuffle_up, subtract)
WK_DETAIL_SHUFFLE(subgroup_shuffle_down, add)
#undef WK_DETAIL_SHUFFLE

/// `value` as the first thread that takes part has it.
template <detail::Expression A>
auto subgroup_first(A&& value, detail::Location where = detail::Location::current()) {
  return subgroup_shuffle(std::forward<A>(value),
                          {subgroup_min(subgroup_lane(where), where), where});
}

/// True in the first thread that takes part, and in no other.
inline Val<bool> subgroup_elect(detail::Location where = detail::Location::current()) {
  const detail::InlinedAt line(where);
  return subgroup_lane() == subgroup_min(subgroup_lane());
}

/// A bit for each lane in which `condition` holds.
inline Val<std::uint64_t> subgroup_ballot(detail::Operand<bool> condition) {
  return Val<std::uint64_t>(detail::subgroup_ballot(condition.value, condition.where));
}

}  // namespace wavekiln
