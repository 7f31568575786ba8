// Compiled code that outlives the process. It only ever saves time: whatever goes wrong with the
// folder or an entry, a lookup misses and a store does nothing. Any thread or process may call it.
#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace wavekiln {

/// A 128-bit hash of everything that an entry depends on.
class CacheKey {
 public:
  explicit CacheKey(std::initializer_list<std::string_view> parts);

  /// 32 hexadecimal digits.
  [[nodiscard]] const std::string& digits() const { return digits_; }

 private:
  std::string digits_;
};

std::optional<std::string> load_cached(const CacheKey& key);
/// Also drops the entries that were used longest ago, if the cache is over its size.
void store_cached(const CacheKey& key, std::string_view contents);

/// Where the entries lie, for a file that is no entry and so is never dropped.
std::optional<std::string> cache_folder(bool create);

/// Throws `invalid_argument` if WAVEKILN_CACHE_MB is no number.
void check_cache_settings();

}  // namespace wavekiln
