// What compiled source sees of the scheduler. Its text opens every prelude, so it includes nothing.
#pragma once

namespace wavekiln::lockstep {

using Word = unsigned long;
using Mask = Word;
static_assert(sizeof(Word) == 8);

#ifdef __OPENCL_CPP_VERSION__
#pragma OPENCL EXTENSION __cl_clang_function_pointers : enable
using Text = const __constant char*;
#else
using Text = const char*;
#endif

/// Is given the slots of a subgroup by lane. Only those of the lanes in `active` are valid.
using Combine = void (*)(void* const* slots, Mask active);

constexpr unsigned max_depth = 48;

struct Thread {
  unsigned local_id[3];
  unsigned index;  ///< In the group, with x running fastest.
  unsigned lane;
  unsigned subgroup;
  /// How far the thread has come: for each call and loop that it is in, outermost first, the place
  /// in the source and, in the low half, the trip.
  unsigned depth;
  Word path[max_depth];
};

using Barrier = void (*)();
using Meet = Mask (*)(void* slot, Combine combine);
using Shuffle = Word (*)(Word value, unsigned lane);
using Ballot = Mask (*)(bool vote);
using Fail = void (*)(Text message);

struct State {
  Thread* thread;  ///< The one that is running.
  unsigned group_id[3];
  unsigned group_size[3];
  unsigned group_count[3];
  unsigned subgroup_size;

  /// Waits for the whole group.
  Barrier barrier;
  /// Waits for the subgroup's lanes that reach this call on the same trip of every loop around it.
  /// `combine`, unless null, then runs once for them all. Gives those lanes.
  Meet meet;
  /// Meets, and gives the value of `lane`, or set bits if that lane is not active.
  Shuffle shuffle;
  /// Meets, and gives the lanes that voted true.
  Ballot ballot;
  /// Ends the run. It does not return.
  Fail fail;
};

#ifdef LOCKSTEP_KERNEL
extern "C" {
State lockstep_state;

// The compiler calls these to round to bfloat16, and GCC 12's library lacks them.
__bf16 __truncsfbf2(float value) {
  unsigned bits = __builtin_bit_cast(unsigned, value);
  if ((bits & 0x7fffffff) <= 0x7f800000) {
    bits += 0x7fff + (bits >> 16 & 1);
  } else if ((bits & 0xffff) != 0) {
    bits |= 0x400000;
  }
  return __builtin_bit_cast(__bf16, static_cast<unsigned short>(bits >> 16));
}

#ifndef __OPENCL_CPP_VERSION__
__bf16 __truncdfbf2(double value) {
  // Rounding to odd first keeps the second rounding exact.
  const float near = static_cast<float>(value);
  const unsigned towards_zero =
      __builtin_bit_cast(unsigned, near) - (__builtin_fabs(near) > __builtin_fabs(value));
  return __truncsfbf2(__builtin_bit_cast(float, towards_zero | (near != value)));
}
#endif
}

// mark_paths puts a Step around each call and loop that leads to a collective.
struct Step {
  Word* place;
  explicit Step(unsigned site) {
    Thread* const thread = lockstep_state.thread;
    if (thread->depth == max_depth) lockstep_state.fail("calls and loops are nested too deeply");
    place = &thread->path[thread->depth++];
    *place = static_cast<Word>(site) << 32;
  }
  ~Step() { --lockstep_state.thread->depth; }
  explicit operator bool() const { return false; }
};

struct Trip {
  Word* place;
  ~Trip() { ++*place; }
  explicit operator bool() const { return false; }
};

// A call's arguments, which are not `late`, come before all that the function itself does.
#define LOCKSTEP_STEP(late) \
  ::wavekiln::lockstep::Step lockstep_step { (late) << 30 | __COUNTER__ }
#define LOCKSTEP_TRIP \
  ::wavekiln::lockstep::Trip lockstep_trip { lockstep_step.place }
#endif

}  // namespace wavekiln::lockstep
