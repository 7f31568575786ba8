// The processor's vector instructions, caches and floating-point mode.
#pragma once

#include <cfenv>
#include <cstdint>

namespace wavekiln {

inline constexpr std::uint32_t cache_line = 64;

/// `avx2` includes FMA and F16C; `avx512` includes BW, DQ and VL.
enum class InstructionSet : std::uint8_t { sse2, avx2, avx512, neon, other };

/// The widest that the processor and the operating system support and, on x86, that
/// `WAVEKILN_VECTOR_BITS` allows. Throws for a wrong value of that.
InstructionSet host_instruction_set();

/// "AMD", "Intel" or "Apple"; empty for any other.
const char* processor_vendor();

/// Bytes of data cache at one core. The defaults stand where the system does not say.
struct CacheSizes {
  std::uint32_t level1 = 32 * 1024;
  std::uint32_t level2 = 512 * 1024;
};
CacheSizes host_cache_sizes();

/// Tells the core that this thread is spinning.
void spin_pause();

/// While it lives, this thread rounds to nearest, keeps denormals and traps on nothing. Afterwards
/// its mode and flags are as they were.
class DefaultFloatMode {
 public:
  DefaultFloatMode();
  DefaultFloatMode(const DefaultFloatMode&) = delete;
  DefaultFloatMode& operator=(const DefaultFloatMode&) = delete;
  ~DefaultFloatMode();

 private:
#if defined(__x86_64__) || defined(_M_X64)
  unsigned saved_;  // MXCSR alone: saving the x87 state too would cost more than a small launch.
#else
  std::fenv_t saved_{};
#endif
};

}  // namespace wavekiln
