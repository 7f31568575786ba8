// Emulated subgroups and uniform barriers. The interpreter faults at a barrier that some threads
// miss and at a race, so equal results show more than equal values.
#include <gmock/gmock.h>

#include "hal/split_grid.h"
#include "ir/verify.h"
#include "passes/before_after.h"
#include "passes/emulate_subgroups.h"
#include "passes/lower_builtins.h"
#include "passes/make_uniform.h"
#include "passes/optimize.h"
#include "passes/run_module.h"
#include "passes/sample_kernels.h"
#include "passes/uniformity.h"
#include "random/kernels/run.h"

namespace wavekiln::passes {
namespace {

using ir::Op;
using test::count_of;
using test::kernel_with;

const std::string barrier = "\nbarrier [workgroup, workgroup, acquire_release, 2]\n";

void make_uniform(ir::Module& module) { make_barriers_uniform(module); }

bool misses_barrier(const ir::Module& module) {
  return Uniformity(module, [](const ir::Inst& it) { return it.op == Op::barrier; })
      .misses_meeting();
}

std::uint64_t shared_bytes(const ir::Module& module) {
  std::uint64_t bytes = 0;
  for (const ir::Inst& inst : module.body.body) {
    if (inst.op != Op::variable) continue;
    const ir::Type& pointer = module.type(inst.result());
    if (pointer.space == ir::Space::shared) bytes += module.types.size_of(pointer.element);
  }
  return bytes;
}

/// Runs `pass`, checks that the results stay, and gives what it made.
ir::Module checked(const test::Pass& pass, const ir::Module& original) {
  ir::Module module = original;
  pass(module);
  ir::verify(module);
  EXPECT_EQ(test::simulate(module, {1, 1, 1}), test::simulate(original, {1, 1, 1}))
      << ir::print(original);
  return module;
}

/// Branches around a barrier on %v, which `value` defines.
std::string barrier_if(const std::string& value) {
  return value + "\n%c = less %v, %9 : bool  if ^b %c {" + barrier +
         "store %p, %1 exit ^b } { exit ^b }";
}

TEST(Uniformity, KnowsTheValuesThatWgslKnows) {
  for (const char* value : {"%v = add %x, %1 : u32", "%v = builtin [group_id, 1] : u32",
                            "%q = element %in, %x : ptr<global, u32>  %v = load %q : u32",
                            "%q = element %table, %2 : ptr<uniform, u32>  %v = load %q : u32"}) {
    EXPECT_FALSE(misses_barrier(kernel_with(barrier_if(value)))) << value;
    test::expect_stays(make_uniform, barrier_if(value));
  }
  for (const char* value :
       {"%v = shift_right %t, %9 : u32", "%v = subgroup_reduce [add] %x : u32",
        "%q = element %in, %t : ptr<global, u32>  %v = load %q : u32",
        "%q = element %out, %0 : ptr<global, u32>  %v = load %q : u32",
        "%v = for ^l [0] %0, %t, %1, %0 : u32 (%i : u32, %s0 : u32) { next ^l %1 }"}) {
    EXPECT_TRUE(misses_barrier(kernel_with(barrier_if(value)))) << value;
  }
}

TEST(Uniformity, ThreadsMeetAgainBehindAConstructThatNoJumpPasses) {
  const std::string parts = "%c = less %t, %5 : bool  if ^b %c { store %p, %1 ";
  test::expect_stays(make_uniform, parts + "exit ^b } { exit ^b }" + barrier);
  test::expect_stays(make_uniform, barrier + parts + "return } { exit ^b }");
  EXPECT_TRUE(misses_barrier(kernel_with(parts + "return } { exit ^b }" + barrier)));
  EXPECT_TRUE(misses_barrier(kernel_with("for ^l [0] %0, %x, %1 (%i : u32) {" + barrier + parts +
                                         "next ^l } { exit ^b } next ^l }")));
}

TEST(MakeBarriersUniform, TakesABarrierOutOfABranch) {
  test::expect_becomes(make_uniform,
                       "%c = less %t, %x : bool  if ^b %c { store %p, %1" + barrier +
                           "store %p, %2 exit ^b } { exit ^b }",
                       "%c = less %t, %x : bool  if ^b %c { store %p, %1 exit ^b } { exit ^b }" +
                           barrier + "if ^d %c { store %p, %2 exit ^d } { exit ^d }");
}

TEST(MakeBarriersUniform, VotesOnALoopWhoseCountIsLoaded) {
  const ir::Module original = kernel_with(R"(
    %q = element %out, %0 : ptr<global, u32>
    %v = load %q : u32
    %odd = or %v, %1 : u32
    %n = and %odd, %7 : u32
    %far = constant [256] : u32
    %at = add %t, %far : u32
    %mine = element %out, %at : ptr<global, u32>
    for ^l [0] %0, %n, %1 (%i : u32) { )" +
                                          barrier + "store %mine, %i next ^l }");
  std::set<ir::ValueId> loads;
  checked([&](ir::Module& module) { loads = make_barriers_uniform(module); }, original);
  EXPECT_EQ(loads.size(), 1);
}

TEST(MakeBarriersUniform, LeavesTheVotesOfEmulatedSubgroupsAlone) {
  ir::Module module = kernel_with(R"(
    for ^l [0] %0, %t, %1 (%i : u32) { %sum = subgroup_reduce [add] %i : u32
                            store %p, %sum next ^l })");
  emulate_subgroups(module);
  const std::size_t barriers = count_of(Op::barrier, module);
  EXPECT_EQ(make_barriers_uniform(module).size(), 1);
  EXPECT_EQ(count_of(Op::barrier, module), barriers);
}

TEST(EmulateSubgroups, SkipsALongLoopThatNoThreadEnters) {
  checked([](ir::Module& module) { emulate_subgroups(module); }, kernel_with(R"(
    %never = less %t, %0 : bool
    %huge = constant [4000000000] : u32
    if ^b %never {
      for ^l [0] %0, %huge, %1 (%i : u32) { %sum = subgroup_reduce [add] %i : u32
                                 store %p, %sum next ^l }
      exit ^b
    } { exit ^b })"));
}

TEST(EmulateSubgroups, ASubgroupBarrierOrdersItsLanes) {
  const ir::Module module = checked([](ir::Module& it) { emulate_subgroups(it); }, kernel_with(R"(
    %stage = variable [0, 0] : ptr<shared, array<u32, 64, 4>>
    %c = less %t, %8 : bool
    if ^b %c {
      %mine = element %stage, %t : ptr<shared, u32>
      store %mine, %t
      barrier [subgroup, subgroup, acquire_release, 2]
      %other = xor %t, %1 : u32
      %theirs = element %stage, %other : ptr<shared, u32>
      %v = load %theirs : u32
      store %p, %v
      exit ^b
    } { exit ^b })"));
  EXPECT_THAT(ir::print(module), testing::Not(testing::HasSubstr("[subgroup")));
}

TEST(EmulateSubgroups, IdleLanesDoNotBeatNaNs) {
  for (const char* operation : {"subgroup_reduce [min]", "subgroup_scan [max, 0]",
                                "subgroup_scan [max, 1]", "subgroup_reduce [multiply]"}) {
    const ir::Module original = kernel_with(text(R"(
      %late = constant [50] : u32
      %bits = constant [2143289344] : u32
      %early = less %t, %late : bool
      %chosen = select %early, %bits, %0 : u32
      %value = bitcast %chosen : f32
      %c = less %3, %t : bool
      if ^b %c {{
        %v = {} %value : f32
        %word = bitcast %v : u32
        store %p, %word
        exit ^b
      }} {{ exit ^b }})",
                                                 operation));
    checked([](ir::Module& module) { emulate_subgroups(module); }, original);
    checked(make_uniform, original);
  }
}

TEST(EmulateSubgroups, GivesWhatEachOperationGivesAtEachSize) {
  for (const unsigned size : {2, 8, 32, 64}) {
    const ir::Module module = checked([&](ir::Module& it) { emulate_subgroups(it, size); },
                                      test::subgroup_operations(15, size));
    EXPECT_THAT(ir::print(module), testing::Not(testing::HasSubstr("subgroup_")));
  }
}

TEST(EmulateSubgroups, RefusesAKernelForAnotherSize) {
  ir::Module module = test::subgroup_operations(3, 8);
  EXPECT_THAT([&] { emulate_subgroups(module); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("made for subgroups of 8")));
}

/// Of the random kernels, every second is optimised first, as on a real device.
void expect_same_results(unsigned seeds, std::uint32_t size, const test::Pass& pass,
                         int least_changed) {
  int changed = 0;
  for (unsigned seed = 0; seed < seeds; seed += 20) {
    const test::RandomKernel kernel = test::random_kernel(seed, size);
    ir::Module module = kernel.module;
    if (seed % 40 == 0) optimize_for_gpu(module);
    const ir::Module original = module;
    pass(module);
    ir::verify(module);
    if (!Uniformity(original, [](const ir::Inst& it) {
           return info(it.op).effect == ir::Effect::convergent;
         }).misses_meeting()) {
      continue;
    }
    ++changed;
    EXPECT_LE(shared_bytes(module),
              shared_bytes(original) + emulation_shared_bytes(module.group_threads(), size));
    ASSERT_EQ(simulate(kernel, module), simulate(kernel, original)) << module.name;
  }
  EXPECT_GE(changed, least_changed);
}

TEST(MakeBarriersUniform, KeepsWhatRandomKernelsCompute) {
  expect_same_results(8000, 32, make_uniform, 80);
}

TEST(EmulateSubgroups, KeepsWhatRandomKernelsCompute) {
  for (const std::uint32_t size : {32, 4, 64}) {
    const auto emulate = [&](ir::Module& module) {
      emulate_subgroups(module, size);
      if (size != 4) make_barriers_uniform(module);
    };
    expect_same_results(size == 32 ? 6000 : 2000, size, emulate, 20);
  }
}

TEST(SplitGrid, ThePartsTogetherComputeWhatTheWholeDoes) {
  const ir::Size3 groups{5, 3, 2};
  const ir::Size3 most{2, 2, 1};
  EXPECT_TRUE(hal::needs_split(groups, most));
  EXPECT_FALSE(hal::needs_split(most, most));

  ir::Module module = test::coordinates();
  const test::Words expected = test::simulate(module, groups)[0];
  offset_groups(module);
  hal::Device& device = test::simulator();
  const auto program = device.compile(module);
  const auto buffer = device.allocate(expected.size() * 4);
  test::Words words = test::simulate(kernel_with(""))[0];  // The noise that buffers start with.
  device.queue().write(*buffer, std::as_bytes(std::span(words)));
  const std::array arguments{hal::Argument{buffer.get(), words.size() * 4}};
  int parts = 0;
  hal::split_grid(groups, most, arguments, [&](const ir::Size3& part, auto extended) {
    EXPECT_FALSE(hal::needs_split(part, most));
    device.queue().launch(*program, part, extended);
    ++parts;
  });
  device.queue().read(*buffer, std::as_writable_bytes(std::span(words)));
  EXPECT_EQ(words, expected);
  EXPECT_EQ(parts, 3 * 2 * 2);
}

}  // namespace
}  // namespace wavekiln::passes
