// Stands in for a wgpu-native whose structures differ from ours. It has no other function.
#include <cstdint>

// NOLINTNEXTLINE(readability-identifier-naming): the library's own name for it.
extern "C" std::uint32_t wgpuGetVersion() { return 0x19000201; }
