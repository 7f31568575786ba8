// Searches for a library and loads it, with dlopen or LoadLibrary.
#include "support/shared_library.h"

#include <filesystem>

#include "support/error.h"
#include "support/host.h"
#include "support/log.h"

#if defined(_WIN32)
#define NOMINMAX
#include <windows.h>
#else
#include <dlfcn.h>
#endif
#if defined(__linux__)
#include <link.h>
#include <sys/auxv.h>
#endif

namespace wavekiln {
namespace {

namespace fs = std::filesystem;

struct Attempt {
  void* handle = nullptr;
  std::string path;     ///< Of the file that was loaded.
  std::string failure;  ///< The system's words.
  bool absent = false;  ///< A bare name is nowhere on the system's path.
};

#if defined(_WIN32)

fs::path file_of(HMODULE module) {
  std::wstring name(32768, L'\0');
  name.resize(GetModuleFileNameW(module, name.data(), static_cast<DWORD>(name.size())));
  return name;
}

fs::path file_at(const void* address) {
  HMODULE module = nullptr;
  GetModuleHandleExW(
      GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
      static_cast<LPCWSTR>(address), &module);
  return file_of(module);
}

Attempt load(const std::string& file) {
  // A library given by its path finds those it needs beside it.
  const fs::path path = fs::path(file).make_preferred();
  const HMODULE module =
      LoadLibraryExW(path.c_str(), nullptr, path.is_absolute() ? LOAD_WITH_ALTERED_SEARCH_PATH : 0);
  if (module != nullptr) return {.handle = module, .path = file_of(module).string()};
  const DWORD code = GetLastError();
  return {.failure = text("{}: {}", file, std::system_category().message(static_cast<int>(code))),
          .absent = code == ERROR_MOD_NOT_FOUND};
}

void* find_symbol(void* handle, const char* symbol) {
  return reinterpret_cast<void*>(GetProcAddress(static_cast<HMODULE>(handle), symbol));
}

#elif defined(__EMSCRIPTEN__)

fs::path file_at(const void* /*address*/) { return {}; }
Attempt load(const std::string& file) { return {.failure = file + ": a page loads no libraries"}; }
void* find_symbol(void* /*handle*/, const char* /*symbol*/) { return nullptr; }

#else

fs::path file_at(const void* address) {
  Dl_info holder{};
  if (dladdr(address, &holder) == 0) return {};
#if defined(__linux__)
  // For the program itself dladdr gives argv[0], which need not be a path.
  Dl_info program{};
  if (dladdr(reinterpret_cast<void*>(getauxval(AT_PHDR)), &program) != 0 &&
      program.dli_fbase == holder.dli_fbase) {
    return "/proc/self/exe";
  }
#endif
  return holder.dli_fname;
}

Attempt load(const std::string& file) {
  void* handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (handle == nullptr) {
    const char* words = dlerror();
    const std::string failure = words != nullptr ? words : file;
    // Of a file that it did find, the loader gives the whole path, or the library that it needs.
    return {.failure = failure,
            .absent = failure.starts_with(file + ":") || failure.starts_with("dlopen(" + file)};
  }
#if defined(__linux__)
  const link_map* map = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0) {
    return {.handle = handle, .path = map->l_name};
  }
#endif
  return {.handle = handle, .path = file};
}

void* find_symbol(void* handle, const char* symbol) { return dlsym(handle, symbol); }

#endif

/// Bare names, which the system looks up, and the paths of files that exist.
std::vector<std::string> candidates(const LibrarySearch& search) {
  std::vector<std::string> files;
  const auto look_in = [&](const std::string& folder) {
    if (folder.empty()) return;
    for (const std::string& name : search.names) {
      const fs::path path = fs::path(folder) / name;
      if (std::error_code ignored; fs::exists(path, ignored)) files.push_back(path.string());
    }
  };
  look_in(own_library_folder());
  files.insert(files.end(), search.names.begin(), search.names.end());
  for (const std::string& folder : search.folders) look_in(folder);
  return files;
}

Attempt load_first(const LibrarySearch& search) {
  if (const auto file = search.variable != nullptr ? environment(search.variable) : std::nullopt) {
    Attempt attempt = load(*file);
    if (attempt.handle != nullptr) return attempt;
    fail(ErrorCode::unavailable,
         "{} cannot be loaded from {}={} ({}); correct or unset the variable", search.title,
         search.variable, *file, attempt.failure);
  }
  // A file that is there but broken says more than all those that are not there.
  std::string broken;
  for (const std::string& file : candidates(search)) {
    Attempt attempt = load(file);
    if (attempt.handle != nullptr) return attempt;
    const bool absent = attempt.absent && !fs::path(file).has_parent_path();
    if (broken.empty() && !absent) broken = attempt.failure;
  }
  std::string message = broken.empty()
                            ? text("{} was not found ({})", search.title, join(search.names, ", "))
                            : text("{} cannot be loaded ({})", search.title, broken);
  if (!search.remedy.empty()) message += "; " + search.remedy;
  throw_error(ErrorCode::unavailable, message);
}

// The loader may know our file by a relative path, so resolve it before the program changes folder.
[[maybe_unused]] const std::string& folder_at_start = own_library_folder();

}  // namespace

std::string file_holding(const void* address) { return file_at(address).string(); }

const std::string& own_library_folder() {
  // Never destroyed: a library may be loaded from the destructor of a user's static object.
  static const std::string& folder = *new std::string([] {
    std::error_code ignored;
    return fs::canonical(file_at(reinterpret_cast<const void*>(&file_at)), ignored)
        .parent_path()
        .string();
  }());
  return folder;
}

SharedLibrary::SharedLibrary(const LibrarySearch& search) {
  Attempt loaded = load_first(search);
  handle_ = loaded.handle;
  path_ = std::move(loaded.path);
  log_line(LogLevel::debug, "loaded {} from {}", search.title, path_);
}

void* SharedLibrary::find(const char* symbol) const noexcept {
  return find_symbol(handle_, symbol);
}

void* SharedLibrary::require(const char* symbol) const {
  void* address = find(symbol);
  if (address == nullptr) {
    fail(ErrorCode::unavailable, "{} has no function {}; it is too old, or not the right library",
         path_, symbol);
  }
  return address;
}

}  // namespace wavekiln
