#include "lockstep/image.h"

#include <dlfcn.h>
#include <link.h>

#include "support/error.h"
#include "support/process.h"

namespace wavekiln::lockstep {
namespace {

template <class Record>
Record record_at(std::string_view file, std::size_t offset) {
  Record record{};
  file.copy(reinterpret_cast<char*>(&record), sizeof record, offset);
  return record;
}

}  // namespace

Image::Image(std::string_view file) : handle_(nullptr, dlclose) {
  // Kernels are linked with nothing, which is quicker, and find these in the global scope.
  [[maybe_unused]] static const void* const math = dlopen("libm.so.6", RTLD_LAZY | RTLD_GLOBAL);
  [[maybe_unused]] static const void* const halves =
      dlopen("libgcc_s.so.1", RTLD_LAZY | RTLD_GLOBAL);
  handle_.reset(dlopen(ScratchFolder().write("program.so", file).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!handle_) fail(ErrorCode::compile_failed, "the program does not load: {}", dlerror());

  link_map* map = nullptr;
  dlinfo(handle_.get(), RTLD_DI_LINKMAP, &map);
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  const auto section_at = [&](std::size_t i) {
    return record_at<Elf64_Shdr>(file, header.e_shoff + i * header.e_shentsize);
  };
  const std::string_view names = file.substr(section_at(header.e_shstrndx).sh_offset);
  for (std::size_t i = 0; i < header.e_shnum; ++i) {
    const Elf64_Shdr section = section_at(i);
    const std::string_view rest = names.substr(section.sh_name);
    if (!rest.starts_with("shared") || (section.sh_flags & SHF_WRITE) == 0) continue;
    sections_[std::string(rest.substr(0, rest.find('\0')))] = {
        reinterpret_cast<std::byte*>(map->l_addr + section.sh_addr), section.sh_size};
  }
}

State& Image::state() const { return *static_cast<State*>(dlsym(handle_.get(), "lockstep_state")); }

Entry Image::entry(const std::string& name) const {
  return reinterpret_cast<Entry>(dlsym(handle_.get(), name.c_str()));
}

std::vector<std::span<std::byte>> Image::shared_memory(const std::string& entry) const {
  std::vector<std::span<std::byte>> found;
  for (const auto& [name, bytes] : sections_) {
    if (name == "shared" || name == "shared." + entry) found.push_back(bytes);
  }
  return found;
}

}  // namespace wavekiln::lockstep
