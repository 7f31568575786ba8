// Saved data is Vulkan's header, and then for each entry its key, a hash of the key and the code,
// the code's size, and the code.
#include "driver/pipeline_cache.h"

#include <cstring>

#include "driver/call.h"
#include "driver/capabilities.h"

namespace wavekiln::driver {
namespace {

constexpr std::size_t key_digits = 32;

template <class T>
std::string bytes_of(const T& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string header() {
  VkPipelineCacheHeaderVersionOne header{sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE};
  std::ranges::copy(pipeline_cache_uuid(), header.pipelineCacheUUID);
  return bytes_of(header);
}

}  // namespace

PipelineCache::PipelineCache(std::string_view saved) {
  const auto take = [&](std::uint64_t size) {
    const std::string_view part = saved.substr(0, size);
    saved.remove_prefix(part.size());
    return part;
  };
  if (const std::string ours = header(); take(ours.size()) != ours) return;
  while (saved.size() >= 2 * key_digits + sizeof(std::uint64_t)) {
    const std::string_view key = take(key_digits);
    const std::string_view hash = take(key_digits);
    std::uint64_t size = 0;
    std::memcpy(&size, take(sizeof size).data(), sizeof size);
    const std::string_view code = take(size);
    if (code.size() == size && CacheKey({key, code}).digits() == hash) entries_.emplace(key, code);
  }
}

std::optional<std::string> PipelineCache::find(const CacheKey& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = entries_.find(key.digits());
  return found != entries_.end() ? std::optional(found->second) : std::nullopt;
}

void PipelineCache::add(const CacheKey& key, const std::string& code) {
  const std::scoped_lock lock(mutex_);
  entries_.insert_or_assign(key.digits(), code);
}

void PipelineCache::merge(PipelineCache& other) {
  const std::scoped_lock lock(mutex_, other.mutex_);
  entries_.insert(other.entries_.begin(), other.entries_.end());
}

std::pair<std::string, bool> PipelineCache::save(std::size_t room) {
  std::string saved = header();
  if (saved.size() > room) return {"", false};
  const std::scoped_lock lock(mutex_);
  for (const auto& [key, code] : entries_) {
    const std::string entry =
        key + CacheKey({key, code}).digits() + bytes_of(std::uint64_t{code.size()}) + code;
    if (entry.size() > room - saved.size()) return {saved, false};
    saved += entry;
  }
  return {saved, true};
}

VkResult api::create_pipeline_cache(VkDevice, const VkPipelineCacheCreateInfo* info,
                                    const VkAllocationCallbacks*, VkPipelineCache* cache) {
  return create(
      cache, std::string_view(static_cast<const char*>(info->pInitialData), info->initialDataSize));
}

void api::destroy_pipeline_cache(VkDevice, VkPipelineCache cache, const VkAllocationCallbacks*) {
  destroy(cache);
}

VkResult api::get_pipeline_cache_data(VkDevice, VkPipelineCache cache, std::size_t* size,
                                      void* data) {
  const auto [saved, whole] = from(cache).save(data != nullptr ? *size : SIZE_MAX);
  *size = saved.size();
  if (data != nullptr) saved.copy(static_cast<char*>(data), saved.size());
  return whole ? VK_SUCCESS : VK_INCOMPLETE;
}

VkResult api::merge_pipeline_caches(VkDevice, VkPipelineCache cache, std::uint32_t count,
                                    const VkPipelineCache* others) {
  for (VkPipelineCache other : std::span(others, count)) from(cache).merge(from(other));
  return VK_SUCCESS;
}

}  // namespace wavekiln::driver
