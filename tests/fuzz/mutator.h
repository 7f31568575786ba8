// For a harness that damages inputs in its own way too, since few changes of bytes get far.
#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <string>

namespace wavekiln::fuzz {

/// The one source that includes this header defines it. With nothing, libFuzzer changes bytes.
std::optional<std::string> damage(std::string_view input, std::mt19937& random);

}  // namespace wavekiln::fuzz

// NOLINTBEGIN(readability-identifier-naming, misc-definitions-in-headers)

extern "C" std::size_t LLVMFuzzerMutate(std::uint8_t* bytes, std::size_t size, std::size_t room);

extern "C" std::size_t LLVMFuzzerCustomMutator(std::uint8_t* bytes, std::size_t size,
                                               std::size_t room, unsigned seed) {
  std::mt19937 random(seed);
  char* const input = reinterpret_cast<char*>(bytes);
  const auto damaged = seed % 5 == 0 ? std::nullopt : wavekiln::fuzz::damage({input, size}, random);
  if (!damaged || damaged->empty() || damaged->size() > room) {
    return LLVMFuzzerMutate(bytes, size, room);
  }
  return damaged->copy(input, room);
}

// NOLINTEND(readability-identifier-naming, misc-definitions-in-headers)
