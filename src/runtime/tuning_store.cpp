// The table of choices, and its way from and to files. Trouble with a file that the user named is
// an error; trouble with the cache's file only loses what it held.
#include "runtime/tuning_store.h"

#include <mutex>
#include <set>

#include "support/disk_cache.h"
#include "support/error.h"
#include "support/file.h"
#include "support/host.h"
#include "support/log.h"

namespace wavekiln {
namespace runtime {
namespace {

std::optional<std::string> cache_file(bool create) {
  const std::optional<std::string> folder = cache_folder(create);
  if (!folder) return std::nullopt;
  return text("{}/tuning-{}.json", *folder, tuning_version);
}

Choices read_choices(const std::string& path) {
  constexpr std::uint64_t most_bytes = 64 << 20;
  const std::vector<std::byte> bytes = InputFile(path).read(most_bytes + 1);
  if (bytes.size() > most_bytes) {
    fail(ErrorCode::invalid_argument, "{} is no tuning file: it has over {} bytes", path,
         most_bytes);
  }
  return parse_choices({reinterpret_cast<const char*>(bytes.data()), bytes.size()}, path);
}

Choices cached_choices(const std::optional<std::string>& file) {
  try {
    return file ? read_choices(*file) : Choices{};
  } catch (const Error& error) {
    log_line(LogLevel::debug, "no tuned schedules in the cache: {}", error.what());
    return {};
  }
}

std::string print_merged(Choices fresh, Choices old) {
  fresh.merge(old);
  return print_choices(fresh);
}

struct Table {
  void add(const Choices& more) {
    for (const auto& [key, schedule] : more) {
      names.insert(key.name);
      choices[key] = std::make_shared<Choice>(schedule);
    }
  }

  /// Locks it, and fills it at first use.
  std::unique_lock<std::mutex> enter() {
    std::unique_lock lock(mutex);
    if (is_filled) return lock;
    add(cached_choices(cache_file(/*create=*/false)));
    try {
      if (const auto named = environment("WAVEKILN_TUNING")) add(read_choices(*named));
    } catch (const Error& error) {
      fail(error.code(), "WAVEKILN_TUNING: {}", error.what());
    }
    is_filled = true;
    return lock;
  }

  std::mutex mutex;
  bool is_filled = false;
  std::set<std::string, std::less<>> names;
  std::map<TuningKey, std::shared_ptr<Choice>> choices;
};

Table& table() {
  static Table& only = *new Table;  // Users' static objects may still launch as they end.
  return only;
}

}  // namespace

bool has_choices(std::string_view name) {
  const auto lock = table().enter();
  return table().names.contains(name);
}

std::shared_ptr<Choice> find_choice(const TuningKey& key) {
  const auto lock = table().enter();
  const auto found = table().choices.find(key);
  return found != table().choices.end() ? found->second : nullptr;
}

void keep_choice(const TuningKey& key, const Schedule& schedule) {
  const Choices fresh{{key, schedule}};
  {
    const auto lock = table().enter();
    table().add(fresh);
  }
  const std::optional<std::string> file = cache_file(/*create=*/true);
  if (!file) return;
  try {
    update_file(*file, [&](bool /*exists*/) { return print_merged(fresh, cached_choices(file)); });
  } catch (const Error& error) {
    log_line(LogLevel::warning, "a tuned schedule lasts only for this process: {}", error.what());
  }
}

void forget_choices() {
  const std::scoped_lock lock(table().mutex);
  table().is_filled = false;
  table().names.clear();
  table().choices.clear();
}

}  // namespace runtime

void save_tuning(const std::string& path, std::span<const TuneResult> results) {
  runtime::Choices fresh;
  for (const TuneResult& result : results) {
    fresh[{result.device, result.name, result.problem}] = result.best;
  }
  update_file(path, [&](bool exists) {
    return runtime::print_merged(fresh, exists ? runtime::read_choices(path) : runtime::Choices{});
  });
}

void load_tuning(const std::string& path) {
  const runtime::Choices choices = runtime::read_choices(path);
  const auto lock = runtime::table().enter();
  runtime::table().add(choices);
}

}  // namespace wavekiln
