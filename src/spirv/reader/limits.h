// How large a module may be. These bound the time, the stack and the memory that reading takes.
#pragma once

#include <cstdint>

namespace wavekiln::spirv::reader::limits {

inline constexpr std::uint64_t module_words = 1 << 24;
inline constexpr std::uint64_t type_depth = 255;
inline constexpr std::uint64_t call_depth = 255;
/// Branches and calls inside each other. A loop counts twice.
inline constexpr std::uint64_t construct_depth = 1024;
/// Of the entry point, with every call inlined.
inline constexpr std::uint64_t inlined_instructions = 1 << 20;
/// Steps to take vectors, matrices and aggregates apart: a few for each scalar that is computed.
inline constexpr std::uint64_t scalar_operations = 1 << 22;
/// Variables that constructs carry, counted at each jump.
inline constexpr std::uint64_t carried_values = 1 << 24;
/// In an array or a structure that is loaded, stored or passed whole.
inline constexpr std::uint64_t value_scalars = 1 << 18;
/// In one local, private or shared variable.
inline constexpr std::uint64_t variable_scalars = 1 << 20;
/// In all of them together.
inline constexpr std::uint64_t all_variable_scalars = 1 << 22;
inline constexpr std::uint64_t block_bytes = UINT32_MAX;
inline constexpr std::uint64_t push_bytes = 4096;
/// Unless it is one of `Options::descriptor_tables`.
inline constexpr std::uint64_t descriptors_in_array = 1024;
inline constexpr std::uint64_t group_threads = 1024;
/// Buffers and shared arrays that variable pointers lead into, counted for each type of pointer.
inline constexpr std::uint64_t pointer_targets = 256;
/// How often a module is read to find them all.
inline constexpr std::uint64_t readings = 8;
/// In a cooperative matrix.
inline constexpr std::uint64_t matrix_elements = 4096;
/// Longer names are cut short, since each use makes a copy.
inline constexpr std::uint64_t name_bytes = 1024;

}  // namespace wavekiln::spirv::reader::limits
