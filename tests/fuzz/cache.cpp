// An entry of the disk cache gives exactly what was stored, or misses. The input serves as a whole
// file, as the contents behind a right hash, and as damage to that.
#include <unistd.h>

#include "fuzz/harness.h"
#include "native/stored_code.h"
#include "scratch.h"
#include "support/disk_cache.h"

namespace wavekiln::fuzz {

void try_input(std::string_view input) {
  static const test::ScratchFolder scratch;
  static const test::ScopedVariable folder("WAVEKILN_CACHE_DIR", scratch.path());
  static const CacheKey key({"fuzz"});
  static const std::string name = text("kernels-{}/{}", geteuid(), key.digits());
  // A file system may wait for the disk when a file replaces another.
  const auto remove = [] { std::filesystem::remove(scratch.path(name)); };

  remove();
  store_cached(key, input);
  ensure(load_cached(key) == input, "what is stored is found");
  if (const auto code = native::unpack(input)) {
    ensure(native::pack(*code) == input, "machine code and its facts are kept as they were");
  }

  const std::string whole = scratch.read(name);
  std::string damaged = whole;
  if (input.size() >= 3) {
    const auto byte = [&](std::size_t index) { return static_cast<std::uint8_t>(input[index]); };
    damaged[byte(0) % damaged.size()] = input[1];
    damaged.resize(damaged.size() + byte(2) % 3 - std::min<std::size_t>(byte(2) / 3, whole.size()));
  }
  for (const std::string_view file : {input, std::string_view(damaged)}) {
    remove();
    scratch.write(name, file);
    const std::optional<std::string> found = load_cached(key);
    if (!found) continue;
    // libFuzzer learns right hashes from the comparisons that it sees.
    remove();
    store_cached(key, *found);
    ensure(scratch.read(name) == file, "only a file that a store would have made is found");
  }
}

}  // namespace wavekiln::fuzz
