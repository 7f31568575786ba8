// Aligned allocation, with huge pages where the system has them.
#include "support/host_memory.h"

#include <cstdlib>
#include <cstring>

#include "support/error.h"
#include "support/math.h"
#include "support/processor.h"

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace wavekiln {
namespace {

constexpr std::size_t huge_page = std::size_t{2} << 20;

/// The driver lives in other people's processes, whose allocators may end them over an alignment
/// as large as a huge page; Chromium's does. So a block is aligned here, inside a larger one whose
/// address stands just before it.
std::byte* allocate(std::size_t bytes) {
  const std::size_t alignment = bytes >= huge_page ? huge_page : cache_line;
  void* const outer = std::malloc(round_up(bytes, cache_line) + alignment);
  if (outer == nullptr) return nullptr;
  const auto address = reinterpret_cast<std::uintptr_t>(outer);
  std::byte* const data = static_cast<std::byte*>(outer) + (alignment - address % alignment);
  std::memcpy(data - sizeof outer, static_cast<const void*>(&outer), sizeof outer);
#if defined(__linux__)
  // Only advice, so it may fail. A last page that is partly used stays small.
  if (alignment == huge_page) madvise(data, bytes - bytes % huge_page, MADV_HUGEPAGE);
#endif
  return data;
}

}  // namespace

HostMemory::HostMemory(std::uint64_t bytes) : size_(bytes) {
  if (bytes == 0) return;
  if (bytes <= PTRDIFF_MAX - 2 * huge_page) data_.reset(allocate(bytes));
  if (!data_) fail(ErrorCode::out_of_memory, "the host cannot allocate {} more bytes", bytes);
}

void HostMemory::Free::operator()(std::byte* data) const noexcept {
  void* outer = nullptr;
  std::memcpy(static_cast<void*>(&outer), data - sizeof outer, sizeof outer);
  std::free(outer);
}

}  // namespace wavekiln
