// Timestamps, and the count of compute invocations.
#include <bit>
#include <chrono>
#include <cstring>

#include "driver/command_buffer.h"
#include "driver/device.h"
#include "driver/memory.h"

namespace wavekiln::driver {
namespace {

/// It changes only under the monitor.
struct Query {
  std::uint64_t value = 0;
  std::uint64_t at_begin = 0;
  bool available = false;
};

struct QueryPool : Object {
  explicit QueryPool(const VkQueryPoolCreateInfo& info) : queries(info.queryCount) {
    if (info.queryType == VK_QUERY_TYPE_PIPELINE_STATISTICS) {
      constexpr VkFlags ours = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT;
      values = std::popcount(info.pipelineStatistics);
      place = (info.pipelineStatistics & ours) == 0
                  ? values
                  : std::popcount(info.pipelineStatistics & (ours - 1));
    } else if (info.queryType != VK_QUERY_TYPE_TIMESTAMP) {
      refuse(VK_ERROR_FEATURE_NOT_PRESENT, "only timestamps and statistics can be queried");
    }
  }

  std::vector<Query> queries;
  int values = 1;  ///< In a result. Those that count graphics are zero.
  int place = 0;   ///< Of the one that is not.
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
        for (int i = 0; i < pool.values; ++i) put(i, i == pool.place ? query.value : 0);
      }
      if ((flags & VK_QUERY_RESULT_WITH_AVAILABILITY_BIT) != 0)
        put(pool.values, query.available ? 1 : 0);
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
    run.monitor.change([&] { query->at_begin = run.compute_invocations; });
  });
}

void api::cmd_end_query(VkCommandBuffer commands, VkQueryPool pool, std::uint32_t index) {
  from(commands).record([query = &from(pool).queries.at(index)](Execution& run) {
    run.monitor.change(
        [&] { *query = {.value = run.compute_invocations - query->at_begin, .available = true}; });
  });
}

void api::cmd_write_timestamp2(VkCommandBuffer commands, VkPipelineStageFlags2, VkQueryPool pool,
                               std::uint32_t index) {
  from(commands).record([query = &from(pool).queries.at(index)](Execution& run) {
    const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
    run.monitor.change(
        [&] { *query = {.value = static_cast<std::uint64_t>(now.count()), .available = true}; });
  });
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
