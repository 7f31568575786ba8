// Memory, queues, events and graphs, and a kernel for each capability that a device may state.
#include <wavekiln/wavekiln.h>

#include <numeric>

#include "cli/selftest/checks/checks.h"
#include "support/error.h"

namespace wavekiln::cli {
namespace {

using Word = std::uint32_t;

/// Neighbours differ in every byte.
Word pattern(std::size_t index) { return static_cast<Word>(index + 1) * 0x9E3779B1U; }

template <class T = Word>
std::vector<T> patterned(std::size_t size) {
  std::vector<T> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = static_cast<T>(pattern(i));
  return values;
}

template <class Values, class Rule>
void expect(std::string_view what, const Values& actual, Rule expected) {
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const auto wanted = static_cast<typename Values::value_type>(expected(i));
    if (actual[i] == wanted) continue;
    fail(ErrorCode::internal, "wrong result: {}: element {} of {} is {}, not {}", what, i,
         actual.size(), actual[i], wanted);
  }
}

/// Two steps give another result in the other order.
void queue_step(const Device& device, const Buffer<Word>& data, Word term) {
  static const Kernel step{"step", [](Val<Word> added, Span<Word> x) {
                             const auto i = global_id().x;
                             WK_IF (i < x.size()) {
                               x[i] = x[i] * 3U + added;
                             }
                           }};
  device.launch(step, Threads{data.size()}, term, data);
}

void transfers(const Device& device) {
  for (const std::size_t size : {0, 1, 3, 1021, (1 << 20) + 1}) {
    expect("up and down", device.upload(patterned(size)).download(), pattern);
    // It may well get the memory that was just freed.
    expect("zeros", device.zeros<Word>(size).download(), [](std::size_t) { return 0; });
  }
}

void copies(const Device& device) {
  require(device, DType::u8);
  const auto source = device.upload(patterned<std::uint8_t>(300));
  for (const std::size_t first : {0, 1, 2, 7, 16}) {
    const auto target = device.zeros<std::uint8_t>(300);
    target.view(first, 131).copy_from(source.view(5, 131));
    expect(text("a copy to byte {}", first), target.download(), [&](std::size_t i) {
      return i >= first && i < first + 131 ? pattern(i - first + 5) : 0;
    });
  }
}

void pinned_memory(const Device& device) {
  const auto host = device.host_buffer<Word>(1021);
  std::ranges::copy(patterned(host.size()), host.span().begin());
  const auto data = device.empty<Word>(host.size());
  data.copy_from(host);
  queue_step(device, data, 1);
  host.copy_from(data);
  expect("pinned memory", host.span(), [](std::size_t i) { return pattern(i) * 3 + 1; });
}

void views(const Device& device) {
  for (const std::size_t first : {0, 1, 3, 64, 67}) {
    const auto data = device.upload(patterned(200));
    queue_step(device, data.view(first, 19), 1);
    expect(text("a view from element {}", first), data.download(), [&](std::size_t i) {
      return i >= first && i < first + 19 ? pattern(i) * 3 + 1 : pattern(i);
    });
  }
}

/// More workgroups than the 65,535 at which many interfaces stop.
void large_grid(const Device& device) {
  const Kernel number{"number", [](Span<Word> out) {
                        const auto i = global_id().x;
                        out[i] = cast<Word>(i) + 1U;
                      }};
  const auto data = device.zeros<Word>(70'001);
  device.launch(number, Groups{data.size(), 1}, data);
  expect("workgroups", data.download(), [](std::size_t i) { return i + 1; });
}

void queues(const Device& device) {
  const auto data = device.upload(patterned(10'007));
  const std::array both{Queue(device), Queue(device)};
  for (Word turn = 0; turn < 4; ++turn)
    both.at(turn % 2).run([&] { queue_step(device, data, turn); });
  expect("turns on two queues", data.download(),
         [](std::size_t i) { return pattern(i) * 81 + 18; });
}

void events(const Device& device) {
  const auto data = device.upload(patterned(10'007));
  const Queue first(device);
  const Queue second(device);
  const Event start = first.mark();
  first.run([&] { queue_step(device, data, 1); });
  const Event middle = first.mark();
  second.wait_for(middle);
  second.mark().wait();
  if (!middle.is_done()) fail(ErrorCode::internal, "wrong result: a queue overtook its event");
  if (const double seconds = middle.seconds_since(start); !(seconds >= 0 && seconds < 3600)) {
    fail(ErrorCode::internal, "wrong result: {} seconds lay between two events", seconds);
  }
  expect("work before an event", data.download(), [](std::size_t i) { return pattern(i) * 3 + 1; });
}

void graphs(const Device& device) {
  const auto data = device.upload(patterned(1021));
  const auto copy = device.zeros<Word>(data.size());
  const Graph graph(device, [&] {
    queue_step(device, data, 1);
    copy.copy_from(data);
  });
  expect("a graph that was only recorded", data.download(), pattern);
  graph.launch();
  graph.launch();
  expect("a graph run twice", copy.download(), [](std::size_t i) { return pattern(i) * 9 + 4; });
}

void barriers(const Device& device) {
  require(device.info().capabilities.barriers, "barriers");
  const Kernel reverse{"reverse", [](Span<Word> data) {
                         const Shared<Word> held(128);
                         held[local_index()] = data[global_id().x];
                         barrier();
                         data[global_id().x] = held[127U - local_index()];
                       }};
  const auto data = device.upload(patterned(64 * 128));
  device.launch(reverse, Groups{64, 128}, data);
  expect("shared memory", data.download(), [](std::size_t i) { return pattern(i ^ 127); });
}

template <class T>
void atomics(const Device& device) {
  const Capabilities& may = device.info().capabilities;
  require(may.atomics, "atomics");
  require(sizeof(T) == 4 || may.wide_atomics, "64-bit atomics");
  require(device, dtype_of<T>);
  const Kernel count{"count", [](Val<T> term, Span<T> total) { atomic_add(total[0], term); }};
  const auto total = device.zeros<T>(1);
  device.launch(count, Groups{37, 64}, T{pattern(0)}, total);
  expect("a sum", total.download(), [](std::size_t) { return T{pattern(0)} * 37 * 64; });
}

void subgroups(const Device& device) {
  const std::size_t size = device.info().subgroup_size;
  require(size != 0, "subgroups");
  const Kernel scan{"scan", [](Span<Word> data) {
                      const Val<Word> own = data[global_id().x];
                      data[global_id().x] = subgroup_inclusive_sum(own);
                    }};
  const std::vector<Word> terms = patterned(3 * 128);
  const auto data = device.upload(terms);
  device.launch(scan, Groups{3, 128}, data);
  expect("running sums", data.download(), [&](std::size_t i) {
    return std::accumulate(&terms[i - i % size], &terms[i] + 1, Word{0});
  });
}

void assertions(const Device& device) {
  require(device.info().capabilities.reports, "reports");
  const Kernel insist{"insist", [](Span<const Word> data) { WK_ASSERT(data[0] == 0U); }};
  device.launch(insist, Groups{1, 1}, device.zeros<Word>(1));
  device.synchronize();
  try {
    device.launch(insist, Groups{1, 1}, device.upload(patterned(1)));
    device.synchronize();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kernel_fault) return;
    throw;
  }
  fail(ErrorCode::internal, "wrong result: a failed assertion went unreported");
}

}  // namespace

void add_runtime_checks(std::vector<Check>& checks) {
  checks.insert(checks.end(), {{"runtime/transfers", transfers},
                               {"runtime/copies", copies},
                               {"runtime/pinned_memory", pinned_memory},
                               {"runtime/views", views},
                               {"runtime/large_grid", large_grid},
                               {"runtime/queues", queues},
                               {"runtime/events", events},
                               {"runtime/graphs", graphs},
                               {"runtime/barriers", barriers},
                               {"runtime/atomics", atomics<Word>},
                               {"runtime/wide_atomics", atomics<std::uint64_t>},
                               {"runtime/subgroups", subgroups},
                               {"runtime/assertions", assertions}});
}

}  // namespace wavekiln::cli
