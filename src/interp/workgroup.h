// One workgroup in execution. Its threads move in lockstep: each instruction runs for all threads
// that are active, so barriers and subgroup operations need no scheduler.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "interp/interpreter.h"
#include "interp/races.h"
#include "interp/taint.h"
#include "ir/access.h"

namespace wavekiln::interp {

class Workgroup {
 public:
  Workgroup(const ir::Module& module, const ir::Size3& groups, std::span<const Argument> arguments,
            std::span<const Argument> reachable);

  void run(const ir::Size3& id);

 private:
  using Threads = std::vector<std::uint32_t>;  ///< Local indices, ascending.
  using Lanes = std::span<const std::uint32_t>;
  using Bank = std::vector<ir::Bits>;

  /// The threads that have jumped to a construct's end, or to its next trip.
  struct Arrivals {
    const ir::Inst* construct = nullptr;
    Threads exited;
    Threads continued;
  };

  struct OpenConstruct {
    const ir::Inst* inst;
    const Threads* entered;
  };

  /// A buffer or variable. A pointer's value is a byte offset into one, which is known statically.
  struct Object {
    std::span<std::byte> memory;
    std::uint64_t start = 0;  ///< Of a view. Pointers count from the start of `memory`.
    std::uint64_t size = 0;
    std::uint64_t thread_stride = 0;  ///< 0 where all threads share it.
    Initialised* initialised = nullptr;
    RaceDetector* races = nullptr;  ///< Null if there can be none.
    /// If it stands for all of memory, pointers are addresses in `reachable_`.
    bool by_address = false;
    // A variable's own.
    std::vector<std::byte> owned;
    Initialised owned_initialised;
    /// Undefined values that a thread has put in its own variable keep their origin.
    std::map<std::uint64_t, ir::Bits> taints;
  };

  /// A load, store or atomic.
  struct Site {
    const ir::Inst* inst;
    std::uint32_t number;
    ir::Access access;
    Object* object;
    /// A front end may flatten a structure, and then its copy is only a run of stores on one line
    /// with no load between. This is the number of a run's first store.
    std::uint32_t run;
  };

  /// A value's elements for all threads: element `e` of thread `t` is at `e * threads_ + t`.
  ir::Bits* slot(ir::ValueId value, Bank& bank) {
    return &bank[slots_[static_cast<std::size_t>(value)]];
  }
  ir::Bits* slot(ir::ValueId value) { return slot(value, registers_); }

  // workgroup.cpp
  void execute(const ir::Region& region, Threads active);
  Threads execute_construct(const ir::Inst& inst, const Threads& active);
  void execute_loop(const ir::Inst& inst, Threads active, Arrivals& arrivals);
  void assign(std::span<const ir::ValueId> to, std::span<const ir::ValueId> from,
              const Threads& active);
  void rearrange(const ir::Inst& inst, const Threads& active, Bank& bank);
  void compute(const ir::Inst& inst, const Threads& active);
  std::array<const ir::Bits*, 3> inputs(const ir::Inst& inst, std::size_t element, Bank& bank);
  void compute_elementwise(const ir::Inst& inst, const Threads& active);
  void compute_builtin(const ir::Inst& inst, const Threads& active);
  [[nodiscard]] std::string who(std::uint32_t thread) const;
  /// " at file:line", or nothing.
  [[nodiscard]] std::string at_line(const ir::Inst& inst) const;
  [[noreturn]] void fault(const ir::Inst& inst, const std::string& report) const;

  // objects.cpp
  void declare_objects(std::span<const Argument> arguments, std::span<const Argument> reachable);
  void declare_sites();
  void watch_for_races();
  [[nodiscard]] std::string place_of(const Site& site, std::uint64_t offset) const;
  static void forget_contents(Object& variable, const Threads& active);

  // memory.cpp
  void access_memory(const ir::Inst& inst, const Threads& active);
  void access_by_address(const Site& site, const Threads& active);
  void access_object(const Site& site, const Threads& active);
  void offset_pointer(const ir::Inst& inst, const Threads& active);
  void check_bound(const Site& site, const ir::Bound& bound, const Threads& active);
  void check_alignment(const Site& site, const Threads& active);
  void load(const Site& site, const Threads& active);
  void store(const Site& site, const Threads& active);
  void update_atomically(const Site& site, const Threads& active);

  // uninitialised.cpp
  void spread_taints(const ir::Inst& inst, std::size_t element, const Threads& active);
  void taint_loaded(const Site& site, std::uint32_t thread, std::size_t element);
  void taint_stored(const Site& site, const Threads& active);
  bool is_harmless_copy(const Site& site, Taint taint, std::uint32_t thread);
  /// `use` says what `user` does with the value.
  void require_defined(const ir::Inst& user, ir::ValueId value, const Threads& active,
                       std::string_view use);
  [[noreturn]] void report_taint(const ir::Inst& user, Taint taint, std::uint32_t thread,
                                 std::string_view use) const;

  // barriers.cpp
  void execute_barrier(const ir::Inst& inst, const Threads& active);
  [[noreturn]] void report_missed_barrier(const ir::Inst& inst, const Threads& active) const;
  [[noreturn]] void report_race(const Site& site, std::uint32_t thread,
                                const RaceDetector::Race& race) const;

  // messages.cpp
  void execute_message(const ir::Inst& inst, const Threads& active);
  void show_printed();

  // subgroup.cpp
  void for_each_subgroup(const Threads& active, const std::function<void(Lanes)>& visit) const;
  void execute_subgroup(const ir::Inst& inst, const Threads& active);
  void fold_lanes(const ir::Inst& inst, Lanes lanes);
  void spread_lane_taints(const ir::Inst& inst, Lanes lanes);

  const ir::Module& module_;
  ir::Size3 groups_;
  ir::Size3 id_{};
  std::size_t threads_;
  std::vector<ir::Size3> local_ids_;
  std::vector<std::size_t> slots_;
  Bank registers_;
  Bank taints_;  ///< Laid out like the registers. Empty until the workgroup reads its first.
  std::vector<ir::Bits> scratch_;
  std::map<ir::Label, Arrivals> arrivals_;
  std::vector<OpenConstruct> open_;
  std::vector<const ir::Inst*> returns_;               ///< Where each thread ended.
  std::multimap<std::uint32_t, std::string> printed_;  ///< By thread.
  ir::Definitions definitions_;
  std::deque<Object> objects_;
  ir::ValueMap<Object*> object_of_;
  std::map<std::uint64_t, Object> reachable_;  ///< By address. None overlaps another.
  std::deque<Site> sites_;
  std::unordered_map<const ir::Inst*, const Site*> site_of_;
  std::array<Ordering, 2> orderings_;  ///< Of shared memory and of buffers.
  std::deque<RaceDetector> detectors_;
};

}  // namespace wavekiln::interp
