// Occlusion queries, timestamps and pipeline statistics.
#include <bit>
#include <chrono>
#include <cstring>

#include "driver/command_buffer.h"
#include "driver/device.h"
#include "driver/graphics/drawing.h"
#include "driver/memory.h"

namespace wavekiln::driver {
namespace {

/// Vulkan's pipeline statistics in the order of their bits, and then what the other kinds count.
using Counters = std::array<std::uint64_t, 13>;
constexpr unsigned samples_passed = 11;
constexpr unsigned nanoseconds = 12;

/// Of all that the queue has been given so far.
Counters counters_of(Execution& run) {
  run.finish_draws();
  const render::Counts& drawn = drawing_of(run).counts();
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return {drawn.elements,
          drawn.primitives,
          drawn.vertices_shaded,
          0,
          0,
          drawn.primitives_to_clip,
          drawn.primitives_unclipped,
          drawn.fragments.invocations,
          0,
          0,
          run.compute_invocations,
          drawn.fragments.samples_passed,
          static_cast<std::uint64_t>(now.count())};
}

/// It changes only under the monitor.
struct Query {
  Counters values{};
  Counters at_begin{};
  bool available = false;
};

unsigned wanted_by(const VkQueryPoolCreateInfo& info) {
  switch (info.queryType) {
    case VK_QUERY_TYPE_OCCLUSION: return 1U << samples_passed;
    case VK_QUERY_TYPE_TIMESTAMP: return 1U << nanoseconds;
    case VK_QUERY_TYPE_PIPELINE_STATISTICS:
      return info.pipelineStatistics & ((1U << samples_passed) - 1);
    default:
      refuse(VK_ERROR_FEATURE_NOT_PRESENT,
             "only occlusion, timestamps and statistics can be queried");
  }
}

struct QueryPool : Object {
  explicit QueryPool(const VkQueryPoolCreateInfo& info)
      : queries(info.queryCount), wanted(wanted_by(info)) {}

  std::vector<Query> queries;
  const unsigned wanted;  ///< A bit for each counter in a result.
};

/// Some queries, and how their results are wanted.
struct Request {
  const QueryPool& pool;
  std::span<const Query> queries;
  std::byte* to;
  VkDeviceSize stride;
  VkQueryResultFlags flags;

  [[nodiscard]] bool all_available() const {
    return std::ranges::all_of(queries, &Query::available);
  }

  void write() const {
    const std::size_t size = (flags & VK_QUERY_RESULT_64_BIT) != 0 ? 8 : 4;
    std::byte* result = to;
    for (const Query& query : queries) {
      const auto put = [&](int index, std::uint64_t value) {
        static_assert(std::endian::native == std::endian::little);
        std::memcpy(result + index * size, &value, size);
      };
      if (query.available || (flags & VK_QUERY_RESULT_PARTIAL_BIT) != 0) {
        int index = 0;
        for (unsigned left = pool.wanted; left != 0; left &= left - 1)
          put(index++, query.values[std::countr_zero(left)]);
      }
      if ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0)
        put(std::popcount(pool.wanted), query.available ? 1 : 0);
      result += stride;
    }
  }

  VkResult answer(Monitor& monitor) const {
    const bool waits = (flags & VK_QUERY_RESULT_WAIT_BIT) != 0;
    const auto attempt = [&] {
      if (!waits || all_available()) write();
      return all_available();
    };
    return waits ? monitor.wait(attempt) : monitor.poll(attempt);
  }
};

}  // namespace

WK_HANDLE(VkQueryPool, QueryPool);

namespace {

std::span<Query> queries_of(VkQueryPool pool, std::uint32_t first, std::uint32_t count) {
  return std::span(from(pool).queries).subspan(first, count);
}

void reset(Monitor& monitor, std::span<Query> queries) {
  monitor.change([&] { std::ranges::fill(queries, Query{}); });
}

}  // namespace

VkResult api::create_query_pool(VkDevice, const VkQueryPoolCreateInfo* info,
                                const VkAllocationCallbacks*, VkQueryPool* pool) {
  return create(pool, *info);
}

void api::destroy_query_pool(VkDevice, VkQueryPool pool, const VkAllocationCallbacks*) {
  destroy(pool);
}

void api::reset_query_pool(VkDevice device, VkQueryPool pool, std::uint32_t first,
                           std::uint32_t count) {
  reset(from(device).monitor, queries_of(pool, first, count));
}

void api::cmd_reset_query_pool(VkCommandBuffer commands, VkQueryPool pool, std::uint32_t first,
                               std::uint32_t count) {
  from(commands).record(
      [queries = queries_of(pool, first, count)](Execution& run) { reset(run.monitor, queries); });
}

void api::cmd_begin_query(VkCommandBuffer commands, VkQueryPool pool, std::uint32_t index,
                          VkQueryControlFlags) {
  from(commands).record([query = &from(pool).queries.at(index)](Execution& run) {
    const Counters now = counters_of(run);
    run.monitor.change([&] { query->at_begin = now; });
  });
}

// With several views there is a query for each. The first takes the whole result, and the rest
// zero.
void api::cmd_end_query(VkCommandBuffer commands, VkQueryPool pool, std::uint32_t index) {
  from(commands).record([first = &from(pool).queries.at(index),
                         room = from(pool).queries.size() - index](Execution& run) {
    Counters values = counters_of(run);
    run.monitor.change([&] {
      std::ranges::transform(values, first->at_begin, values.begin(), std::minus());
      std::fill_n(first, std::min<std::size_t>(drawing_of(run).view_count(), room),
                  Query{.available = true});
      first->values = values;
    });
  });
}

// A timestamp is a query that began when the clock did.
void api::cmd_write_timestamp2(VkCommandBuffer commands, VkPipelineStageFlags2, VkQueryPool pool,
                               std::uint32_t index) {
  cmd_end_query(commands, pool, index);
}

void api::cmd_write_timestamp(VkCommandBuffer commands, VkPipelineStageFlagBits stage,
                              VkQueryPool pool, std::uint32_t index) {
  cmd_write_timestamp2(commands, stage, pool, index);
}

VkResult api::get_query_pool_results(VkDevice device, VkQueryPool pool, std::uint32_t first,
                                     std::uint32_t count, std::size_t, void* data,
                                     VkDeviceSize stride, VkQueryResultFlags flags) {
  return Request{from(pool), queries_of(pool, first, count), static_cast<std::byte*>(data), stride,
                 flags}
      .answer(from(device).monitor);
}

void api::cmd_copy_query_pool_results(VkCommandBuffer commands, VkQueryPool pool,
                                      std::uint32_t first, std::uint32_t count, VkBuffer buffer,
                                      VkDeviceSize offset, VkDeviceSize stride,
                                      VkQueryResultFlags flags) {
  const Request request{from(pool), queries_of(pool, first, count),
                        from(buffer).range(offset).data(), stride, flags};
  from(commands).record([request](Execution& run) { request.answer(run.monitor); });
}

}  // namespace wavekiln::driver
