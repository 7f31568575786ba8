// An application's own cache of machine code, beside the one on disk.
#pragma once

#include <map>
#include <mutex>

#include "driver/object.h"
#include "native/code.h"

namespace wavekiln::driver {

class PipelineCache final : public Object, public native::CodeStore {
 public:
  /// Takes what `save` gave. Data of another build, and damaged entries, are passed over.
  explicit PipelineCache(std::string_view saved);

  std::optional<std::string> find(const CacheKey& key) override;
  void add(const CacheKey& key, const std::string& code) override;
  void merge(PipelineCache& other);

  /// Gives as many whole entries as fit in `room` bytes, and whether that was all.
  std::pair<std::string, bool> save(std::size_t room);

 private:
  std::mutex mutex_;
  std::map<std::string, std::string> entries_;
};
WK_HANDLE(VkPipelineCache, PipelineCache);

}  // namespace wavekiln::driver
