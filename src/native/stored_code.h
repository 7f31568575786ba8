// A kernel's machine code as a cache holds it: two numbers, and then the object file.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace wavekiln::native {

struct StoredCode {
  std::uint64_t scratch_bytes = 0;
  double group_cost = 0;
  std::string_view object_file;
};

std::string pack(const StoredCode& code);
/// Points into `bytes`. Gives nothing if they are too few to hold any code.
std::optional<StoredCode> unpack(std::string_view bytes);

}  // namespace wavekiln::native
