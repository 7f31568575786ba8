// Reads the report buffer. Records arrive in any order, and are put in that of launch, workgroup
// and thread, so that every device says the same.
#include "runtime/reports.h"

#include <algorithm>
#include <cstring>
#include <set>
#include <tuple>
#include <utility>

#include "ir/access.h"
#include "support/error.h"
#include "support/log.h"
#include "support/printout.h"

namespace wavekiln::runtime {
namespace {

using namespace passes::report_buffer;
using Words = std::span<const std::uint32_t>;

constexpr std::uint64_t buffer_bytes = std::uint64_t{prints.end()} * 4;
/// A program that never waits must not gather launches for ever.
constexpr std::size_t most_launches = 4096;

struct Record {
  RecordHead head{};
  const ReportSites* kernel = nullptr;
  const passes::ReportSite* site = nullptr;
  Words values;

  [[nodiscard]] std::string message() const {
    std::vector<ir::MessageValue> scalars;
    auto word = values.begin();
    for (const DType type : site->types) {
      scalars.push_back({type, *word++});
      if (size_of(type) == 8) scalars.back().bits |= ir::Bits{*word++} << 32;
    }
    return ir::format_message(site->message, scalars);
  }
};

std::uint32_t words_in(const Area& area, Words buffer) {
  return std::min(buffer[area.used], area.capacity);
}

std::vector<Record> sorted_records(const Area& area, Words buffer,
                                   std::span<const Reports::Launch> launches) {
  std::vector<Record> records;
  for (std::uint32_t at = 0; at < words_in(area, buffer); at += records.back().site->words) {
    Record& record = records.emplace_back();
    std::memcpy(&record.head, &buffer[area.first + at], sizeof record.head);
    if (record.head.launch >= launches.size() ||
        record.head.site >= launches[record.head.launch].kernel->sites.size()) {
      fail(ErrorCode::kernel_fault,
           "a kernel wrote out of bounds, over what others had printed; to find it, set "
           "WAVEKILN_CHECK_BOUNDS=1");
    }
    record.kernel = launches[record.head.launch].kernel.get();
    record.site = &record.kernel->sites[record.head.site];
    record.values = buffer.subspan(area.first + at + head_words);
  }
  std::ranges::stable_sort(records, {}, [](const Record& record) {
    const RecordHead& head = record.head;
    return std::tuple(head.launch, head.group[2], head.group[1], head.group[0], head.local_index);
  });
  return records;
}

}  // namespace

Reports::~Reports() {
  try {
    collect();
  } catch (const std::exception& error) {
    log_line(LogLevel::info, "what kernels printed cannot be read: {}", error.what());
  }
  for (const Failure& failure : failures_) {
    log_line(LogLevel::warning, "nothing waited for this: {}", failure.error.what());
  }
}

hal::Allocation& Reports::buffer() {
  if (buffer_ == nullptr) buffer_ = device_.allocate(buffer_bytes);
  return *buffer_;
}

std::size_t Reports::add_launch(const std::shared_ptr<const ReportSites>& kernel,
                                const Route& route) {
  owner_ = route.owner;
  if (launches_.empty()) {
    queues_.use_on_main(uses_);
    device_.queue().clear(buffer(), std::uint64_t{counter_words} * 4);
  }
  launches_.push_back({kernel, route.queue});
  return launches_.size() - 1;
}

void Reports::bind(const std::shared_ptr<const ReportSites>& kernel, const Route& route,
                   std::vector<hal::Argument>& arguments) {
  // One owner's failures could fill the buffer, and so hide another's.
  if (launches_.size() >= most_launches || route.owner != owner_) collect();
  bind_recorded(add_launch(kernel, route), arguments);
}

void Reports::bind_recorded(std::size_t number, std::vector<hal::Argument>& arguments) {
  arguments.push_back({&buffer(), buffer_bytes});
  arguments.push_back({.bits = number});
}

bool Reports::bind_replay(std::span<const std::shared_ptr<const ReportSites>> kernels,
                          const Route& route) {
  if (!launches_.empty()) return false;
  for (const auto& kernel : kernels) add_launch(kernel, route);
  return true;
}

void Reports::defer(const Error& failure, const Route& route) {
  const auto is_same = [&](const Failure& other) {
    return other.owner == route.owner && other.queue == route.queue;
  };
  if (std::ranges::none_of(failures_, is_same))
    failures_.push_back({route.owner, route.queue, failure});
}

void Reports::collect() {
  if (launches_.empty()) return;
  const std::vector<Launch> launches = std::exchange(launches_, {});
  std::vector<std::uint32_t> words(counter_words);
  queues_.use_on_main(uses_);
  device_.queue().read(*buffer_, std::as_writable_bytes(std::span(words)));
  if (words[failures.used] == 0 && words[prints.used] == 0) return;
  const Area& last = words[prints.used] != 0 ? prints : failures;
  words.resize(last.first + words_in(last, words) + most_record_words);
  device_.queue().read(*buffer_, std::as_writable_bytes(std::span(words)));

  Printout output;
  for (const Record& record : sorted_records(prints, words, launches)) {
    output.add_line(record.message());
  }
  if (words[prints.dropped] != 0) {
    output.add_line(
        text("wavekiln: the buffer for print overflowed, and {} lines were lost; print "
             "less, or wait more often",
             words[prints.dropped]));
  }
  output.show();
  std::set<QueueId> failed;
  for (const Record& record : sorted_records(failures, words, launches)) {
    const RecordHead& head = record.head;
    const QueueId queue = launches[head.launch].queue;
    if (!failed.insert(queue).second) continue;
    defer(Error(ErrorCode::kernel_fault,
                text("{}: {}, in {}", record.kernel->kernel, record.message(),
                     ir::thread_words(record.kernel->group_size, head.local_index, head.group)),
                record.site->line),
          {.queue = queue, .owner = owner_});
  }
}

void Reports::deliver(std::uint64_t owner, std::optional<QueueId> queue) {
  collect();
  const auto is_awaited = [&](const Failure& failure) {
    return failure.owner == owner && failure.queue == queue.value_or(failure.queue);
  };
  const auto first = std::ranges::find_if(failures_, is_awaited);
  if (first == failures_.end()) return;
  const std::exception_ptr error = std::make_exception_ptr(first->error);
  std::erase_if(failures_, is_awaited);
  std::rethrow_exception(error);
}

}  // namespace wavekiln::runtime
