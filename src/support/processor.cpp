// Asks the processor and the operating system.
#include "support/processor.h"

#include <algorithm>
#include <thread>
#include <vector>

#include "support/error.h"
#include "support/host.h"

#if defined(__x86_64__) || defined(_M_X64)
#define WK_X86
#include <xmmintrin.h>
#endif
#if defined(_WIN32)
#define NOMINMAX
#include <windows.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#else
#include <unistd.h>
#endif

namespace wavekiln {
namespace {

/// 0 or less where the system does not say.
std::int64_t data_cache_bytes([[maybe_unused]] int level) {
#if defined(_WIN32)
  DWORD bytes = 0;
  GetLogicalProcessorInformation(nullptr, &bytes);
  std::vector<SYSTEM_LOGICAL_PROCESSOR_INFORMATION> entries(
      bytes / sizeof(SYSTEM_LOGICAL_PROCESSOR_INFORMATION));
  if (GetLogicalProcessorInformation(entries.data(), &bytes) == 0) return 0;
  for (const auto& entry : entries) {
    if (entry.Relationship == RelationCache && entry.Cache.Level == level &&
        entry.Cache.Type != CacheInstruction) {
      return entry.Cache.Size;
    }
  }
  return 0;
#elif defined(__APPLE__)
  std::int64_t bytes = 0;
  std::size_t size = sizeof bytes;
  sysctlbyname(level == 1 ? "hw.l1dcachesize" : "hw.l2cachesize", &bytes, &size, nullptr, 0);
  return bytes;
#elif defined(_SC_LEVEL1_DCACHE_SIZE)
  return sysconf(level == 1 ? _SC_LEVEL1_DCACHE_SIZE : _SC_LEVEL2_CACHE_SIZE);
#else
  return 0;
#endif
}

InstructionSet widest_instruction_set() {
#if defined(WK_X86) && defined(_WIN32)
  if (IsProcessorFeaturePresent(PF_AVX512F_INSTRUCTIONS_AVAILABLE)) return InstructionSet::avx512;
  if (IsProcessorFeaturePresent(PF_AVX2_INSTRUCTIONS_AVAILABLE)) return InstructionSet::avx2;
  return InstructionSet::sse2;
#elif defined(WK_X86)
  __builtin_cpu_init();  // We may be called from a user's static constructor.
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl")) {
    return InstructionSet::avx512;
  }
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
      __builtin_cpu_supports("f16c")) {
    return InstructionSet::avx2;
  }
  return InstructionSet::sse2;
#elif defined(__aarch64__) || defined(_M_ARM64)
  return InstructionSet::neon;
#else
  return InstructionSet::other;
#endif
}

/// Lets one machine run the code that narrower ones would get.
InstructionSet narrowed(InstructionSet widest) {
  const std::string bits = environment("WAVEKILN_VECTOR_BITS").value_or("512");
  if (bits != "128" && bits != "256" && bits != "512") {
    fail(ErrorCode::invalid_argument,
         "WAVEKILN_VECTOR_BITS is \"{}\"; set it to 128, 256 or 512, or unset it", bits);
  }
  if (widest > InstructionSet::avx512 || bits == "512") return widest;
  return std::min(widest, bits == "256" ? InstructionSet::avx2 : InstructionSet::sse2);
}

}  // namespace

InstructionSet host_instruction_set() {
  static const InstructionSet chosen = narrowed(widest_instruction_set());
  return chosen;
}

const char* processor_vendor() {
#if defined(WK_X86) && !defined(_WIN32)
  __builtin_cpu_init();
  if (__builtin_cpu_is("amd")) return "AMD";
  if (__builtin_cpu_is("intel")) return "Intel";
#elif defined(__APPLE__)
  return "Apple";
#endif
  return "";
}

CacheSizes host_cache_sizes() {
  // A larger figure is that of a cache which several cores share.
  constexpr std::int64_t most = 2 << 20;
  const auto read = [&](int level, std::uint32_t& size) {
    const std::int64_t bytes = data_cache_bytes(level);
    if (bytes > 0) size = static_cast<std::uint32_t>(std::min(bytes, most));
  };
  CacheSizes sizes;
  read(1, sizes.level1);
  read(2, sizes.level2);
  return sizes;
}

#if defined(WK_X86)

void spin_pause() { _mm_pause(); }

DefaultFloatMode::DefaultFloatMode() : saved_(_mm_getcsr()) {
  if ((saved_ & ~unsigned{_MM_EXCEPT_MASK}) != _MM_MASK_MASK) _mm_setcsr(_MM_MASK_MASK);
}

DefaultFloatMode::~DefaultFloatMode() { _mm_setcsr(saved_); }

#else

void spin_pause() { std::this_thread::yield(); }

DefaultFloatMode::DefaultFloatMode() {
  std::fegetenv(&saved_);
  std::fesetenv(FE_DFL_ENV);
}

DefaultFloatMode::~DefaultFloatMode() { std::fesetenv(&saved_); }

#endif

}  // namespace wavekiln
