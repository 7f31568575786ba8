// Programs that stand in for memset and memcpy. Memory is an array of unsigned units.
#pragma once

#include <cstdint>
#include <string>

namespace wavekiln::emit::stablehlo {

std::string zeros_source(std::uint64_t bytes, std::uint32_t unit);

/// (memory) gives the same bytes in other units.
std::string recast_source(std::uint64_t bytes, std::uint32_t from, std::uint32_t to);

/// (to, from, two u64 that give the first unit of each) gives `to`, in its own memory.
std::string copy_source(std::uint64_t to_bytes, std::uint64_t from_bytes, std::uint64_t bytes,
                        std::uint32_t unit);

}  // namespace wavekiln::emit::stablehlo
