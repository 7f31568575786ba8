// The numbers are in the host's byte order, as the code is the host's.
#include "native/stored_code.h"

#include <cstring>

namespace wavekiln::native {
namespace {

constexpr std::size_t cost_offset = sizeof(StoredCode::scratch_bytes);
constexpr std::size_t file_offset = cost_offset + sizeof(StoredCode::group_cost);

}  // namespace

std::string pack(const StoredCode& code) {
  std::string bytes(file_offset, '\0');
  std::memcpy(bytes.data(), &code.scratch_bytes, sizeof code.scratch_bytes);
  std::memcpy(&bytes[cost_offset], &code.group_cost, sizeof code.group_cost);
  bytes += code.object_file;
  return bytes;
}

std::optional<StoredCode> unpack(std::string_view bytes) {
  if (bytes.size() <= file_offset) return std::nullopt;
  StoredCode code{.object_file = bytes.substr(file_offset)};
  std::memcpy(&code.scratch_bytes, bytes.data(), sizeof code.scratch_bytes);
  std::memcpy(&code.group_cost, &bytes[cost_offset], sizeof code.group_cost);
  return code;
}

}  // namespace wavekiln::native
