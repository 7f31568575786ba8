// Only whole words are replaced, so that a user called "al" does not spoil "value".
#include "cli/selftest/privacy.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <filesystem>
#include <vector>

#include "support/host.h"

#if !defined(_WIN32)
#include <pwd.h>
#include <unistd.h>
#endif

namespace wavekiln::cli {
namespace {

struct Secret {
  std::string name;
  std::string_view placeholder;
};

/// The longest come first, since a home folder holds the user's name.
std::vector<Secret> find_secrets() {
  std::vector<Secret> secrets;
  const auto add_home = [&](std::string folder) {
    std::error_code ignored;
    secrets.push_back({std::filesystem::canonical(folder, ignored).string(), "~"});
    while (folder.ends_with('/')) folder.pop_back();
    secrets.push_back({folder, "~"});
  };
  add_home(environment("HOME").value_or(""));
  for (const char* variable : {"USER", "LOGNAME", "SUDO_USER"}) {
    secrets.push_back({environment(variable).value_or(""), "<user>"});
  }
#if !defined(_WIN32)
  if (const passwd* account = getpwuid(getuid())) {
    add_home(account->pw_dir);
    secrets.push_back({account->pw_name, "<user>"});
  }
  std::array<char, 257> machine{};
  if (gethostname(machine.data(), machine.size() - 1) == 0) {
    const std::string name = machine.data();
    secrets.push_back({name, "<host>"});
    secrets.push_back({name.substr(0, name.find('.')), "<host>"});
  }
#endif
  std::erase_if(secrets, [](const Secret& secret) {
    return secret.name.empty() || secret.name == "/" || secret.name == "root";
  });
  std::ranges::stable_sort(secrets, std::greater{},
                           [](const Secret& secret) { return secret.name.size(); });
  return secrets;
}

bool is_in_word(std::string_view words, std::size_t at) {
  return at < words.size() && std::isalnum(static_cast<unsigned char>(words[at])) != 0;
}

}  // namespace

std::string without_private_names(std::string_view words) {
  static const std::vector<Secret> secrets = find_secrets();
  std::string result;
  for (std::size_t at = 0; at < words.size();) {
    const bool starts_word = at == 0 || !is_in_word(words, at) || !is_in_word(words, at - 1);
    const auto found = std::ranges::find_if(secrets, [&](const Secret& secret) {
      return starts_word && words.substr(at).starts_with(secret.name) &&
             !is_in_word(words, at + secret.name.size());
    });
    result += found == secrets.end() ? words.substr(at, 1) : found->placeholder;
    at += found == secrets.end() ? 1 : found->name.size();
  }
  return result;
}

}  // namespace wavekiln::cli
