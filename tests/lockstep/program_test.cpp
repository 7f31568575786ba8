// Fibers behave as a GPU's threads do. The expected masks are worked out from the source's text.
#include "lockstep/program.h"

#include <gmock/gmock.h>

#include <future>

#include "lockstep/needs_clang.h"
#include "scratch.h"
#include "throws.h"

namespace wavekiln::lockstep {
namespace {

using testing::Each;
using testing::ElementsAre;
using Words = std::vector<std::uint64_t>;
using Lockstep = test::NeedsClang;

const Language& language() {
  static const Language plain{.flags = {"-std=c++17"},
                              .prelude = R"(
using wavekiln::lockstep::lockstep_state;
using Word = unsigned long;
inline void sync() { lockstep_state.barrier(); }
inline Word active() { return lockstep_state.ballot(true); }
inline Word shuffle(Word value, unsigned lane) { return lockstep_state.shuffle(value, lane); }
)",
                              .collectives = {"sync", "active", "shuffle"}};
  return plain;
}

std::string kernel(const std::string& body, const std::string& helpers = "") {
  return helpers + R"(
extern "C" void entry(const void* arguments) {
  Word* out = (Word*)arguments;
  const unsigned i = lockstep_state.thread->index, group = lockstep_state.group_id[0];
)" + body +
         "\n}";
}

Words run(const std::string& source, std::size_t words, const Grid& grid = {.group_size{4, 1, 1}}) {
  Words out(words);
  Program(language(), source).run("entry", grid, out.data());
  return out;
}

TEST_F(Lockstep, LanesPartAtABranchAndAreTogetherAfterIt) {
  EXPECT_THAT(run(kernel("if (i & 1) out[i] = active(); else out[i] = active();"
                         "out[4 + i] = active();"),
                  8),
              ElementsAre(5, 10, 5, 10, 15, 15, 15, 15));
}

TEST_F(Lockstep, LanesAreTogetherOnEachTripOfALoop) {
  const std::string body =
      "{ out[i] = out[i] * 16 + active(); if (i != n) continue;"
      "  out[i] = out[i] * 16 + active(); }";
  for (const std::string& loop :
       {"for (int n = 0; n < 3; ++n)" + body, "int n = -1;\n#pragma unroll\nwhile (++n < 3)" + body,
        "int n = 0; do " + body + " while (++n < 3);"}) {
    EXPECT_THAT(run(kernel(loop), 4), ElementsAre(0xf1ff, 0xff2f, 0xfff4, 0xfff)) << loop;
  }
}

TEST_F(Lockstep, LanesThatLeftALoopWaitBeyondIt) {
  EXPECT_THAT(run(kernel("for (unsigned n = 0;; ++n) { if (n > i) break; out[i] = active(); }"
                         "out[4 + i] = active();"),
                  8),
              ElementsAre(15, 14, 12, 8, 15, 15, 15, 15));
}

TEST_F(Lockstep, TwoCallsOfOneHelperAreTwoPlaces) {
  const std::string helpers = R"(
namespace own { template <class T> T mask() { return active(); } }
#define MASK(to) do { to = own::mask<Word>(); } while (0))";
  EXPECT_THAT(run(kernel("auto both = [&] { return active(); };"
                         "if (i == 0) MASK(out[i]); else MASK(out[i]);"
                         "out[4 + i] = i < 2 ? both() : both();",
                         helpers),
                  8),
              ElementsAre(1, 14, 14, 14, 3, 3, 12, 12));
}

TEST_F(Lockstep, ArgumentsComeBeforeTheirCall) {
  EXPECT_THAT(run(kernel("out[i] = last(i >= 2 ? active() : 0);",
                         "Word last(Word value) { return shuffle(value, 3); }"),
                  4),
              Each(12));
}

TEST_F(Lockstep, ASubgroupMayHave64LanesAndTheLastFewer) {
  const Words out =
      run(kernel("out[i] = active();"), 67, {.group_size{67, 1, 1}, .subgroup_size = 64});
  EXPECT_EQ(out[63], UINT64_MAX);
  EXPECT_EQ(out[64], 7);
}

TEST_F(Lockstep, ABarrierShowsEachGroupItsOwnSharedMemory) {
  const Words out = run(kernel(R"(static __attribute__((section("shared"))) Word words[1024];
    const Word before = words[i];
    words[i] = group * 1024 + i + (before + 1);
    sync();
    out[group * 1024 + i] = words[1023 - i];)"),
                        2048, {.groups{2, 1, 1}, .group_size{16, 8, 8}});
  for (std::size_t i = 0; i < out.size(); ++i) ASSERT_EQ(out[i], i ^ 1023);
}

TEST_F(Lockstep, AMissedBarrierIsAFault) {
  const std::string early = kernel("if (i == 2) return; sync(); out[i] = 1;");
  EXPECT_TRUE(throws(ErrorCode::kernel_fault, "thread 2 has returned", [&] { run(early, 4); }));
  EXPECT_THAT(run(early, 4, {.group_size{4, 1, 1}, .barriers_skip_finished = true}),
              ElementsAre(1, 1, 0, 1));
  EXPECT_TRUE(throws(ErrorCode::kernel_fault, "thread 1 at another",
                     [] { run(kernel("if (i == 0) sync(); else sync();"), 4); }));
}

TEST_F(Lockstep, AProgramThatIsOptimisedMidwayRunsEachGroupOnce) {
  const test::ScopedVariable cold("WAVEKILN_CACHE_MB", "0");
  const Words out = run(kernel("for (Word n = 0; n < 1000000; ++n) out[group] += n;"
                               "int folded = 1; out[8000] = __builtin_constant_p(folded);"),
                        8001, {.groups{8000, 1, 1}});
  EXPECT_THAT(Words(out.begin(), out.end() - 1), Each(499'999'500'000));
  EXPECT_EQ(out[8000], 1);
}

TEST_F(Lockstep, ThreadsAndForkedChildrenCompileSideBySide) {
  const test::ScopedVariable cold("WAVEKILN_CACHE_MB", "0");
  const auto store = [](int value) {
    return run(kernel("sync(); *out = " + std::to_string(value) + ";"), 1)[0];
  };
  std::future<std::uint64_t> other = std::async(std::launch::async, store, 1);
  EXPECT_EQ(store(2), 2);
  EXPECT_EQ(other.get(), 1);
  EXPECT_EXIT(std::exit(static_cast<int>(store(3))), testing::ExitedWithCode(3), "");
  EXPECT_EQ(store(4), 4);
}

TEST_F(Lockstep, BadSourceIsRefusedWithItsLine) {
  EXPECT_TRUE(throws(ErrorCode::compile_failed, "program_source:2:", [] {
    Program(language(), "\nvoid f() { for (;;) { active( ; do");
  }));
  EXPECT_TRUE(throws(ErrorCode::compile_failed, "nowhere",
                     [] { Program(language(), kernel("nowhere();", "void nowhere();")); }));
}

}  // namespace
}  // namespace wavekiln::lockstep
