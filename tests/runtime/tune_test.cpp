// Which schedule the tuner picks, and how choices are kept. The device's clock counts workgroups,
// so nothing here depends on real time.
#include <sys/wait.h>
#include <unistd.h>
#include <wavekiln/wavekiln.h>

#include "backends/backends.h"
#include "hal/forwarding.h"
#include "runtime/device_state.h"
#include "runtime/tuning_store.h"
#include "scratch.h"
#include "support/disk_cache.h"
#include "throws.h"

namespace wavekiln {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct Tick final : hal::Event {
  explicit Tick(double at) : time(at) {}
  bool is_done() override { return true; }
  void wait() override {}
  double seconds_since(hal::Event& earlier) override {
    return time - static_cast<Tick&>(earlier).time;
  }
  double time;
};

/// Each workgroup takes a millisecond, and none runs.
class ClockedQueue final : public hal::ForwardingQueue {
 public:
  using ForwardingQueue::ForwardingQueue;
  void launch(hal::Program& /*program*/, const ir::Size3& groups,
              std::span<const hal::Argument> /*arguments*/) override {
    now_ += groups[0] * 1e-3;
  }
  std::shared_ptr<hal::Event> mark(hal::Timing /*timing*/) override {
    return std::make_shared<Tick>(now_);
  }

 private:
  double now_ = 0;
};

class ClockedDevice final : public hal::ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;
  hal::Queue& queue() override { return queue_; }

 private:
  ClockedQueue queue_{ForwardingDevice::queue()};
};

Device open_clocked(const std::string& name) {
  DeviceInfo info = backends::simulated().list_devices()[0];
  info.backend = "simulated";
  info.name = name;
  info.architecture = "clock";
  info.compute_units = 2;
  return Device(std::make_shared<detail::DeviceState>(
      info, std::make_unique<ClockedDevice>(backends::simulated().open(0, info))));
}

std::string file_with(const std::string& schedule) {
  const std::string before = R"json({
  "wavekiln_tuning": 1,
  "devices": {
    "simulated First (clock, 2 units)": {
      "work": {
        "f16 3x4 -7 causal": )json";
  return before + schedule + "\n      }\n    }\n  }\n}\n";
}

class Tuner : public testing::Test {
 protected:
  Tuner() { runtime::forget_choices(); }
  ~Tuner() override { runtime::forget_choices(); }

  /// A schedule is the count and the size of workgroups. Gives the one that ran last.
  Schedule run() {
    Schedule last;
    run_tuned(
        device, "work", {DType::f16, Shape{3, 4}, size, "causal"}, usual,
        [&] { return ++listings, others; },
        [&](const Schedule& schedule) {
          device.launch(kernel, Groups{schedule.at(0), schedule.at(1)}, 0);
          last = schedule;
        });
    return last;
  }
  std::vector<TuneResult> tune(const TuneOptions& options = {}) {
    return wavekiln::tune(device, [&] { run(); }, options);
  }
  void load(const std::string& contents) {
    folder.write("given.json", contents);
    load_tuning(folder.path("given.json"));
  }

  test::ScratchFolder folder;
  test::ScopedVariable cache{"WAVEKILN_CACHE_DIR", folder.path("cache")};
  test::ScopedVariable cache_size{"WAVEKILN_CACHE_MB", "1"};
  Kernel<int> kernel = [](Val<int> /*unused*/) {};
  Device device = open_clocked("First");
  int size = -7;
  Schedule usual{200, 1};
  std::vector<Schedule> others{{300, 1}, {200, 1}, {100, 1}, {1, 1 << 20}, {110, 1}};
  int listings = 0;
};

TEST_F(Tuner, WithNothingStoredTheUsualScheduleRunsAndTheOthersAreNeverListed) {
  EXPECT_EQ(run(), usual);
  EXPECT_EQ(listings, 0);
  EXPECT_FALSE(std::filesystem::exists(folder.path("cache")));
}

TEST_F(Tuner, TheFastestHoldsForThatProblemAndDeviceInThisProcessAndTheNext) {
  std::vector<std::size_t> steps;
  const auto results =
      wavekiln::tune(device, [&] { run(), run(); }, {.progress = [&](const TuneProgress& at) {
                       EXPECT_EQ(at.total, 5);
                       steps.push_back(at.done);
                     }});
  EXPECT_THAT(steps, ElementsAre(0, 1, 2, 3, 4, 5));
  ASSERT_EQ(results.size(), 1);
  EXPECT_THAT(results[0].best, ElementsAre(100, 1));
  EXPECT_NEAR(results[0].trials[0].seconds, 0.2, 1e-9);
  EXPECT_THAT(run(), ElementsAre(100, 1));
  runtime::forget_choices();
  EXPECT_THAT(run(), ElementsAre(100, 1));
  size = 8;
  EXPECT_EQ(run(), usual);
  size = -7;
  device = open_clocked("Second");
  EXPECT_EQ(run(), usual);
}

TEST_F(Tuner, PartsOfAProblemOutliveWhatTheyWereMadeFrom) {
  Shape shape{3, 4};
  std::string word = "before";
  const ProblemPart first = shape;
  const ProblemPart second = word;
  shape = {5};
  word = "later!";
  const auto results = wavekiln::tune(device, [&] {
    run_tuned(
        device, "work", {first, second}, usual, [&] { return others; },
        [&](const Schedule&) { device.launch(kernel, Groups{1, 1}, 0); });
  });
  EXPECT_EQ(results.at(0).problem, "3x4 before");
}

TEST_F(Tuner, AGainWithinTheNoiseKeepsTheUsualSchedule) {
  others = {{199, 1}};
  EXPECT_EQ(tune()[0].best, usual);
}

TEST_F(Tuner, AnotherReplacesARefusedUsualScheduleAndWithNoneTheRefusalIsThrown) {
  usual = {1, 1 << 20};
  EXPECT_THAT(tune()[0].best, ElementsAre(100, 1));
  others.clear();
  EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "1048576", [&] { tune(); }));
}

TEST_F(Tuner, AStoredScheduleThatIsNotOnOfferOrIsRefusedIsNotUsed) {
  for (const char* stale : {"[50, 1]", "[]", "[100]", "[1, 1048576]"}) {
    load(file_with(stale));
    EXPECT_EQ(run(), usual) << stale;
  }
  load(file_with("[300, 1]"));
  EXPECT_THAT(run(), ElementsAre(300, 1));
  others = {{100, 1}};
  EXPECT_EQ(run(), usual);
}

TEST_F(Tuner, KeepKnownTimesOnlyWhatHasNoValidChoice) {
  load(file_with("[300, 1]"));
  const TuneResult kept = tune({.keep_known = true}).at(0);
  EXPECT_THAT(kept.best, ElementsAre(300, 1));
  EXPECT_TRUE(kept.trials.empty());
  load(file_with("[50, 1]"));
  EXPECT_THAT(tune({.keep_known = true}).at(0).best, ElementsAre(100, 1));
}

TEST_F(Tuner, GraphsAndPrepareUseChoicesAndTuneNothing) {
  load(file_with("[300, 1]"));
  const auto expect_stored = [&] { EXPECT_THAT(run(), ElementsAre(300, 1)); };
  const auto work = [&] {
    const Graph graph(device, expect_stored);
    device.prepare(expect_stored);
  };
  EXPECT_TRUE(wavekiln::tune(device, work).empty());
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "tuning cannot be recorded in a graph",
                     [&] { const Graph graph(device, [&] { tune(); }); }));
}

TEST_F(Tuner, ThrowingFromProgressStopsIt) {
  EXPECT_THROW(tune({.progress = [](const TuneProgress&) { throw std::range_error("stop"); }}),
               std::range_error);
  EXPECT_EQ(run(), usual);
}

TEST_F(Tuner, SavingAddsToAFileAndKeepsOtherDevices) {
  folder.write("shipped.json", "");
  save_tuning(folder.path("shipped.json"), tune());
  EXPECT_EQ(folder.read("shipped.json"), file_with("[100, 1]"));
  device = open_clocked("A \"second\"\n");
  others = {{120, 1}};
  save_tuning(folder.path("shipped.json"), tune());

  const test::ScopedVariable no_cache("WAVEKILN_CACHE_MB", "0");
  const test::ScopedVariable shipped("WAVEKILN_TUNING", folder.path("shipped.json"));
  runtime::forget_choices();
  others = {{100, 1}, {120, 1}};
  EXPECT_THAT(run(), ElementsAre(120, 1));
  device = open_clocked("First");
  EXPECT_THAT(run(), ElementsAre(100, 1));
}

TEST_F(Tuner, ProcessesThatSaveAtOnceLoseNothing) {
  std::vector<pid_t> children;
  for (std::uint32_t child = 0; child < 6; ++child) {
    children.push_back(fork());
    if (children.back() != 0) continue;
    for (std::uint32_t i = 0; i < 5; ++i) {
      const TuneResult result{"device", std::to_string(child), std::to_string(i), {child, i}};
      save_tuning(folder.path("all.json"), {&result, 1});
    }
    _exit(0);
  }
  for (const pid_t child : children) waitpid(child, nullptr, 0);
  EXPECT_EQ(runtime::parse_choices(folder.read("all.json"), "all.json").size(), 30);
}

TEST_F(Tuner, AFileOfTheFirstReleaseIsUsed) {
  load_tuning(RELEASED_SAMPLES "/tuning-1.0.json");
  EXPECT_THAT(run(), ElementsAre(110, 1));
  size = 8;
  EXPECT_THAT(run(), ElementsAre(300, 1));
}

TEST_F(Tuner, AByteOrderMarkCrlfAndCommentsAreRead) {
  std::string saved = "\xEF\xBB\xBF// for the lab\n";
  for (const char c : file_with("[300, 1]")) saved += c == '\n' ? "\r\n" : std::string(1, c);
  load(saved);
  EXPECT_THAT(run(), ElementsAre(300, 1));
}

TEST_F(Tuner, ANamedFileThatIsWrongIsAnErrorAndIsNeverOverwritten) {
  const std::pair<std::string, const char*> mistakes[] = {
      {file_with("[1]").substr(0, 60), "line 4"},
      {"\xFF\xFE{", "JSON in UTF-8"},
      {"[1]", "is no tuning file"},
      {R"({"wavekiln_tuning": 2, "devices": {}})", "of version 2"},
      {R"({"wavekiln_tuning": 1, "devices": {"gpu": 3}})", R"("gpu" must be an object)"},
      {file_with("[-1]"), "list of whole numbers"},
      {file_with("[4294967296]"), "list of whole numbers"}};
  for (const auto& mistake : mistakes) {
    const char* const words = mistake.second;
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, words, [&] { load(mistake.first); }));
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, words,
                       [&] { save_tuning(folder.path("given.json"), {}); }));
    EXPECT_EQ(folder.read("given.json"), mistake.first);
  }
  const test::ScopedVariable missing("WAVEKILN_TUNING", folder.path("none.json"));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "WAVEKILN_TUNING: cannot read", [&] { run(); }));
}

TEST_F(Tuner, ALongNameIsNotCopiedForEachOfManyChoices) {
  std::string file = R"({"wavekiln_tuning": 1, "devices": {")" + std::string(1 << 16, 'd') +
                     R"(": {"name": {"": [])";
  for (int i = 0; i < 1024; ++i) file += ",\"" + std::to_string(i) + "\": []";
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "counted for each choice, have over 67108864",
                     [&] { load(file + "}}}}"); }));
}

TEST_F(Tuner, ADamagedOrUnwritableCacheOnlyLosesItsChoices) {
  const std::string file = cache_folder(/*create=*/true).value() + "/tuning-1.json";
  std::ofstream(file) << file_with("[300, 1]").substr(0, 90);
  EXPECT_EQ(run(), usual);
  tune();
  runtime::forget_choices();
  EXPECT_THAT(run(), ElementsAre(100, 1));

  std::filesystem::remove(file);
  std::filesystem::create_symlink("missing/folder", file);
  runtime::forget_choices();
  testing::internal::CaptureStderr();
  tune();
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("only for this process"));
  EXPECT_THAT(run(), ElementsAre(100, 1));
}

}  // namespace
}  // namespace wavekiln
