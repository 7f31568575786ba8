// A job of many steps, failed at every call that it makes.
#include <wavekiln/wavekiln.h>

#include <numeric>

#include "dispatcher/faulty_device.h"
#include "throws.h"

namespace wavekiln {
namespace {

using test::Script;
using Numbers = std::vector<std::int32_t>;

const Kernel accumulate{"accumulate", [](Val<int> factor, Span<const int> x, Span<int> y) {
                          const auto i = global_id().x;
                          y[i] += factor * x[i];
                        }};
const Kernel count{"count", [](Span<int> total) { atomic_add(total[0], 1); }};

constexpr int rounds = 3;
const Numbers weights{1, 2, 0, -1};

/// The state and the counter after this many rounds, worked out on the host.
std::pair<Numbers, int> expected_after(int done) {
  Numbers s{1, 0, 2, 1};
  for (int round = 1; round <= done; ++round) {
    if (round == 2) s = {3, 1, 4, 1};
    const Numbers product{s[0], 2 * s[0] - s[1], s[2], 2 * s[2] - s[3]};
    for (std::size_t i = 0; i < 4; ++i) s[i] += 2 * round * weights[i] + product[i];
  }
  return {s, 4 * done};
}

/// No step of it can be done twice, or left out, without changing the result.
struct Job {
  explicit Job(const Dispatcher& on) : dispatcher(on) {}

  void run() {
    for (int round = 1; round <= rounds; ++round) {
      if (round == 2) state.upload(Numbers{3, 1, 4, 1});
      const ManagedTensor product = matmul(state, constant);
      dispatcher.launch(accumulate, Groups{1, 4}, round, constant, scratch);
      dispatcher.call(
          [](const Device& device, const Tensor& terms, const Tensor& more, const Tensor& sums) {
            device.launch(accumulate, Groups{1, 4}, 2, terms, sums);
            device.launch(accumulate, Groups{1, 4}, 1, more, sums);
          },
          scratch, product, state);
      dispatcher.launch(count, Groups{1, 4}, counter);
      EXPECT_EQ(counter.download()[0], 4 * round);
      total = sum(state);
      dispatcher.commit();
      committed = round;
    }
  }

  void expect_last_commit() const {
    const auto [numbers, counted] = expected_after(committed);
    EXPECT_EQ(state.committed<int>(), numbers);
    EXPECT_EQ(counter.committed()[0], counted);
    if (committed != rounds) return;
    EXPECT_EQ(total.committed<std::int64_t>()[0], std::reduce(numbers.begin(), numbers.end()));
  }

  Dispatcher dispatcher;
  ManagedTensor constant = dispatcher.constant(weights, {2, 2});
  ManagedTensor state = dispatcher.checkpointed(expected_after(0).first, {2, 2});
  ManagedTensor scratch = dispatcher.scratch(DType::i32, {4});
  ManagedBuffer<int> counter = dispatcher.checkpointed(Numbers{0});
  ManagedTensor total;
  int committed = 0;
};

const DispatcherOptions hasty{.first_delay = {}, .on_event = [](const DispatchEvent&) {}};

int calls_of_the_job() {
  Script alone{"alone"};
  Job(test::dispatcher_over({&alone}, hasty)).run();
  EXPECT_GT(alone.calls, 40);
  return alone.calls;
}

class AtEveryCall : public testing::TestWithParam<std::tuple<ErrorCode, int>> {};

TEST_P(AtEveryCall, TheResultIsRight) {
  const auto [code, times] = GetParam();
  for (int call = 0, calls = calls_of_the_job(); call < calls && !HasFailure(); ++call) {
    SCOPED_TRACE(call);
    Script first{"first"};
    Script second{"second"};
    first.fail_at(call, code, times);
    Job job(test::dispatcher_over({&first, &second}, hasty));
    job.run();
    job.expect_last_commit();
    EXPECT_EQ(job.state.download<int>(), expected_after(rounds).first);
    EXPECT_GE(first.failures, 1);
    const bool stays = times == 1 && Error(code, "").is_transient();
    EXPECT_EQ(job.dispatcher.device_info().id, stays ? "first" : "second");
  }
}

INSTANTIATE_TEST_SUITE_P(Failover, AtEveryCall,
                         testing::Values(std::tuple(ErrorCode::device_lost, 1),
                                         std::tuple(ErrorCode::kernel_fault, 1),
                                         std::tuple(ErrorCode::unsupported, 1),
                                         std::tuple(ErrorCode::device_failure, 1),
                                         std::tuple(ErrorCode::device_failure, INT32_MAX),
                                         std::tuple(ErrorCode::out_of_memory, 1),
                                         std::tuple(ErrorCode::out_of_memory, INT32_MAX)));

TEST(Failover, ASecondLossAtEveryCallOfTheRecoveryIsSurvivedToo) {
  const int late = calls_of_the_job() - 2;
  for (int call = 0; !HasFailure(); ++call) {
    SCOPED_TRACE(call);
    std::array scripts{Script{"first"}, Script{"second"}, Script{"third"}};
    scripts[0].fail_at(late, ErrorCode::device_lost);
    scripts[1].fail_at(call, ErrorCode::device_lost);
    Job job(test::dispatcher_over({scripts.data(), &scripts[1], &scripts[2]}, hasty));
    job.run();
    job.expect_last_commit();
    if (scripts[1].failures != 0) continue;
    EXPECT_GT(call, 15);
    break;
  }
}

TEST(Failover, WithEveryDeviceGoneTheLastCommitIsWholeAndTheWorkCanGoOnLater) {
  for (int call = 0, calls = calls_of_the_job(); call < calls && !HasFailure(); ++call) {
    SCOPED_TRACE(call);
    Script only{"only"};
    only.fail_at(call, ErrorCode::device_lost);
    Job job(test::dispatcher_over({&only}, hasty));
    only.opens = false;
    EXPECT_TRUE(throws(ErrorCode::device_lost, "failed on only", [&] { job.run(); }));
    job.expect_last_commit();
    only.opens = true;
    job.dispatcher.roll_back();
    EXPECT_EQ(job.state.download<int>(), expected_after(job.committed).first);
  }
}

TEST(Failover, GoesThroughEveryRealDeviceInTurn) {
  const Dispatcher dispatcher({}, hasty);
  const auto counter = dispatcher.checkpointed(Numbers{0});
  const auto one = dispatcher.constant(Numbers{1});
  EXPECT_EQ(dispatcher.health().size(), 1) << "no other driver is loaded before it is needed";
  std::vector<DeviceInfo> devices = detect_platform().devices;
  while (devices.size() > 1 && devices.back().kind == DeviceKind::simulator) devices.pop_back();
  for (std::size_t i = 0; i < devices.size(); ++i) {
    dispatcher.launch(accumulate, Groups{1, 1}, 4, one, counter);
    EXPECT_EQ(dispatcher.device_info().id, devices[i].id);
    EXPECT_EQ(dispatcher.health().at(i).state, DeviceHealth::State::active);
    simulate_device_loss(open_device(dispatcher.device_info().id));
  }
  EXPECT_EQ(counter.download()[0], 4 * devices.size());
  EXPECT_EQ(dispatcher.health().size(), devices.size());
  Job job(dispatcher);
  job.run();
  job.expect_last_commit();
}

}  // namespace
}  // namespace wavekiln
