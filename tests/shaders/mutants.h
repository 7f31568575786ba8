// Seeded damage to SPIR-V modules, for the tests and for the fuzzer.
#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "ir/verify.h"
#include "spirv/reader/read.h"

/// Most changes keep the instructions' lengths, and many take a word from an instruction of the
/// same kind, so that the damage is found deep in the reader if at all.
inline std::vector<std::uint32_t> mutate(std::vector<std::uint32_t> words, std::mt19937& random) {
  std::vector<std::size_t> starts;
  for (std::size_t at = 5; at < words.size(); at += words[at] >> 16) starts.push_back(at);
  const auto below = [&](std::size_t end) { return static_cast<std::uint32_t>(random() % end); };
  const std::vector<std::uint32_t> original = words;
  for (std::uint32_t changes = 1 + below(3); changes > 0; --changes) {
    const std::size_t start = starts[below(starts.size())];
    const std::size_t length = original[start] >> 16;
    const std::size_t at = start + (length > 1 ? 1 + below(length - 1) : 0);
    std::size_t other = starts[below(starts.size())];
    switch (below(10)) {
      case 0: words[below(words.size())] ^= 1U << below(32); break;
      case 1: words[at] = UINT32_MAX >> below(32); break;
      case 2: words[at] = below(8); break;
      case 3: words[at] += below(9) - 4; break;
      case 4: words[at] = below(original[3]); break;
      case 5: words[start] = (words[start] & 0xFFFF0000) | (original[other] & 0xFFFF); break;
      case 6: words[start] += below(9) - 4; break;
      case 7: words[start] &= 0xFFFF0000; break;  // OpNop
      default:
        for (int tries = 0; tries < 200 && original[other] != original[start]; ++tries) {
          other = starts[below(starts.size())];
        }
        if (original[other] == original[start]) words[at] = original[other + at - start];
    }
  }
  return words;
}

struct MutantTally {
  std::size_t read = 0;
  std::size_t refused = 0;
  std::vector<std::string> faults;
};

/// Each mutant must give a module that verifies, or an error with a position.
inline MutantTally try_mutants(const std::vector<std::vector<std::uint32_t>>& originals,
                               std::uint32_t first_seed, std::uint32_t count) {
  using namespace wavekiln;
  MutantTally tally;
  for (std::uint32_t seed = first_seed; seed != first_seed + count; ++seed) {
    std::mt19937 random(seed);
    const std::vector<std::uint32_t> words = mutate(originals[seed % originals.size()], random);
    try {
      const bool checked = random() % 4 == 0;
      ir::verify(spirv::reader::read(words, {.subgroup_size = 32,
                                             .check_indices = checked,
                                             .tables_in_buffers = true,
                                             .device_addresses = true})
                     .module);
      ++tally.read;
    } catch (const Error& error) {
      const std::string message = error.what();
      if (error.code() != ErrorCode::internal &&
          message.find("SPIR-V word ") != std::string::npos) {
        ++tally.refused;
      } else {
        tally.faults.push_back("seed " + std::to_string(seed) + ": " + message);
      }
    }
  }
  return tally;
}
