// Who shares a core, and moving off it. One thread plays all of the team.
#include "support/placement.h"

#include <gtest/gtest.h>

#if defined(__linux__)
#include <sched.h>
#include <sys/prctl.h>

namespace wavekiln {
namespace {

cpu_set_t affinity() {
  cpu_set_t cores;
  EXPECT_EQ(sched_getaffinity(0, sizeof cores, &cores), 0);
  return cores;
}

TEST(Placement, ACoreIsCrowdedUntilTheOtherLeaves) {
  const cpu_set_t before = affinity();
  cpu_set_t one{};
  CPU_SET(sched_getcpu(), &one);
  ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
  Placement team;
  EXPECT_FALSE(team.is_crowded(3));
  EXPECT_TRUE(team.is_crowded(0));
  team.spread(3);
  EXPECT_TRUE(team.is_crowded(3)) << "it may run nowhere else";
  EXPECT_FALSE(team.is_crowded(100'000));
  team.leave(3);
  EXPECT_FALSE(team.is_crowded(0));
  ASSERT_EQ(sched_setaffinity(0, sizeof before, &before), 0);
}

TEST(Placement, ACrowdedThreadMovesAndKeepsItsAffinity) {
  const cpu_set_t before = affinity();
  if (CPU_COUNT(&before) < 2) GTEST_SKIP() << "it needs two cores";
  if (prctl(PR_GET_SECCOMP) != 0) GTEST_SKIP() << "system calls are filtered";
  // The system too may move the thread at any moment.
  constexpr int tries = 9;
  int moves = 0;
  for (int i = 0; i < tries; ++i) {
    Placement team;
    team.arrive(0);
    team.spread(1);
    moves += team.is_crowded(1) ? 0 : 1;
    const cpu_set_t after = affinity();
    EXPECT_TRUE(CPU_EQUAL(&before, &after));
  }
  EXPECT_GT(moves, tries / 2);
}

}  // namespace
}  // namespace wavekiln
#endif
