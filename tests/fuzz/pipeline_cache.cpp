// A pipeline cache keeps the whole entries of its data and nothing else, and saves them again. The
// input is tried as it is, after a right header, and with its entries' hashes put right.
#include "driver/pipeline_cache.h"

#include <cstring>

#include "driver/capabilities.h"
#include "fuzz/harness.h"
#include "native/stored_code.h"

namespace wavekiln {

std::array<std::uint8_t, VK_UUID_SIZE> driver::pipeline_cache_uuid() { return {}; }

namespace fuzz {
namespace {

constexpr std::size_t digits = 32;
constexpr std::size_t entry_header = 2 * digits + sizeof(std::uint64_t);

/// The first entry gets `first_key`, so that it can be looked up.
std::string with_right_hashes(std::string entries, const CacheKey& first_key) {
  for (std::size_t at = 0; at + entry_header <= entries.size();) {
    if (at == 0) entries.replace(0, digits, first_key.digits());
    std::uint64_t size = 0;
    std::memcpy(&size, &entries[at + 2 * digits], sizeof size);
    const std::string_view code = std::string_view(entries).substr(at + entry_header, size);
    entries.replace(at + digits, digits, CacheKey({entries.substr(at, digits), code}).digits());
    at += entry_header + code.size();
  }
  return entries;
}

}  // namespace

void try_input(std::string_view input) {
  static const std::string header = driver::PipelineCache("").save(SIZE_MAX).first;
  static const CacheKey key({"fuzz"});
  const std::string given(input);
  for (const std::string& data : {given, header + given, header + with_right_hashes(given, key)}) {
    driver::PipelineCache cache(data);
    const auto [saved, is_whole] = cache.save(SIZE_MAX);
    ensure(is_whole && saved.size() <= std::max(data.size(), header.size()), "nothing is made up");
    ensure(driver::PipelineCache(saved).save(SIZE_MAX).first == saved, "what is saved reads back");
    const auto [part, fits] = cache.save(data.size() / 2);
    ensure(part.size() <= data.size() / 2 && saved.starts_with(part) && fits == (part == saved),
           "too little room takes the first entries");

    const std::optional<std::string> found = cache.find(key);
    if (!found) continue;
    const std::uint64_t size = found->size();
    const std::string entry = key.digits() + CacheKey({key.digits(), *found}).digits() +
                              std::string(reinterpret_cast<const char*>(&size), sizeof size) +
                              *found;
    ensure(data.find(entry) != std::string::npos, "only a whole entry of the data is found");
    if (const auto code = native::unpack(*found)) {
      ensure(native::pack(*code) == *found, "machine code and its facts are kept as they were");
    }
  }
}

}  // namespace fuzz
}  // namespace wavekiln
