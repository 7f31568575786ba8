// A module gives verified IR, or a refusal with its position. The generator's number in the header,
// which means nothing to the reader, picks the options, so a finding is an ordinary .spv file.
#include <cstring>
#include <spirv/unified1/spirv.hpp11>

#include "fuzz/harness.h"
#include "fuzz/mutator.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "shaders/mutants.h"
#include "spirv/reader/read.h"

namespace wavekiln::fuzz {
namespace {

namespace reader = spirv::reader;
using Words = std::vector<std::uint32_t>;

constexpr std::size_t header_words = 5;
constexpr std::size_t generator_word = 2;

/// None unless the lengths add up.
std::vector<std::span<const std::uint32_t>> instructions_of(const Words& words) {
  std::vector<std::span<const std::uint32_t>> all;
  for (std::size_t at = header_words; at < words.size(); at += all.back().size()) {
    const std::size_t length = words[at] >> spv::WordCountShift;
    if (length == 0 || length > words.size() - at) return {};
    all.emplace_back(&words[at], length);
  }
  return all;
}

std::string bytes_of(const Words& words) {
  return {reinterpret_cast<const char*>(words.data()), 4 * words.size()};
}

ir::Stage stage_of(const Words& words) {
  for (const auto inst : instructions_of(words)) {
    if (inst.size() < 2 || spv::Op{inst[0] & spv::OpCodeMask} != spv::Op::OpEntryPoint) continue;
    if (spv::ExecutionModel{inst[1]} == spv::ExecutionModel::Vertex) return ir::Stage::vertex;
    if (spv::ExecutionModel{inst[1]} == spv::ExecutionModel::Fragment) return ir::Stage::fragment;
  }
  return ir::Stage::compute;
}

/// Small numbers from the bits of a word.
struct Picks {
  std::uint32_t take(std::uint32_t end) { return std::exchange(rest, rest / end) % end; }
  bool flag() { return take(2) == 1; }
  std::uint32_t rest = 0;
};

/// 0 gives the driver's options.
reader::Options options_for(ir::Stage stage, Picks& picks) {
  reader::Options options{.stage = stage,
                          .subgroup_size = std::array{8U, 32U, 4U, 0U}[picks.take(4)],
                          .check_indices = picks.flag(),
                          .fences_in_place = picks.flag(),
                          .tables_in_buffers = !picks.flag(),
                          .device_addresses = picks.take(4) != 1,
                          .as_written = picks.flag()};
  // Often the size of a workgroup, which cooperative matrices need to be whole subgroups.
  if (picks.flag()) options.constants[0] = 32;
  if (picks.flag() && stage == ir::Stage::compute) return options;
  options.bound_images.emplace();
  const bool has_tables = picks.flag();
  for (std::uint32_t binding = 0; binding < 8; ++binding) {
    options.descriptor_counts[{0, binding}] = 3;
    if (has_tables) options.descriptor_tables.emplace(0, binding);
  }
  return options;
}

/// As the driver does at a draw, when it knows the descriptors.
void bind_images(reader::BoundImages& images, Picks& picks) {
  using enum raster::Numeric;
  const raster::Numeric numeric = std::array{unorm, uint, sint, srgb}[picks.take(4)];
  raster::ViewState view{.format = {.bytes = 4}, .mipmapped = picks.flag()};
  for (std::uint8_t channel = 0; channel < 4; ++channel) {
    view.format.channels[channel] = {static_cast<std::uint8_t>(8 * channel), 8, numeric};
  }
  if (picks.flag()) view.format.channels = {{{0, 32, numeric == uint ? uint : sfloat}}};
  const raster::SamplerState sampler{.minify = static_cast<raster::Filtering>(picks.take(2))};
  for (auto& [place, state] : images.views) state = view;
  for (auto& [place, state] : images.samplers) state = sampler;
  for (auto& [place, states] : images.tables) states = {{view, sampler}, {}};
}

/// To stand after `before`. Its result is new and its operands are among theirs, so the rest of the
/// module is still read.
Words any_instruction(std::span<const std::span<const std::uint32_t>> before,
                      std::mt19937& random) {
  const auto below = [&](std::size_t end) { return static_cast<std::uint32_t>(random() % end); };
  // Most instructions have a type and then a result. Half of the time a recent one is taken.
  const auto word = [&](std::size_t index) {
    const std::size_t among = std::min<std::size_t>(before.size(), below(2) == 0 ? 8 : SIZE_MAX);
    const auto inst = before[before.size() - 1 - below(among)];
    return inst[std::min(index, inst.size() - 1)];
  };
  const std::uint32_t extension = below(2) == 0 ? 4416 + below(48) : 5110 + below(2);
  Words inst{below(8) == 0 ? extension : below(404)};
  if (below(8) != 0) inst.insert(inst.end(), {word(1), 10000 + below(10000)});
  for (std::uint32_t left = 1 + below(1 + below(6)); left > 0; --left) {
    inst.push_back(below(8) == 0 ? below(4) : word(2));
  }
  return inst;
}

template <class Parse>
auto unless_refused(Parse parse) {
  using enum ErrorCode;
  return fuzz::unless_refused({invalid_kernel, unsupported, limit_exceeded, invalid_argument},
                              "SPIR-V word ", parse);
}

std::optional<reader::Translation> read_verified(const Words& words,
                                                 const reader::Options& options) {
  auto read = unless_refused([&] { return reader::read(words, options); });
  if (read) {
    ir::verify(read->module);
    ensure(read->sources.size() == read->module.params.size(), "each parameter has a source");
  }
  return read;
}

}  // namespace

void try_input(std::string_view input) {
  const auto words =
      unless_refused([&] { return reader::words_of(std::as_bytes(std::span(input)), "input"); });
  if (!words) return;
  Picks picks{words->size() > generator_word ? (*words)[generator_word] : 0};
  reader::Options options = options_for(stage_of(*words), picks);
  const auto read = read_verified(*words, options);
  if (!read) return;
  if (picks.take(8) == 1) {
    const std::string printed = ir::print(read->module);
    const auto parsed = fuzz::unless_refused({ErrorCode::invalid_kernel}, "nest more than",
                                             [&] { return ir::parse(printed); });
    ensure(!parsed || ir::print(*parsed) == printed, "the IR's text reads back");
  }
  if (picks.flag() && options.bound_images && read->images_used != reader::BoundImages{}) {
    bind_images(options.bound_images.emplace(read->images_used), picks);
    read_verified(*words, options);
  }
}

std::optional<std::string> damage(std::string_view input, std::mt19937& random) {
  if (input.size() < 4 * header_words) return std::nullopt;
  Words words(input.size() / 4);
  std::memcpy(words.data(), input.data(), 4 * words.size());
  const auto all = instructions_of(words);
  if (all.empty()) return std::nullopt;
  const auto any = [&] { return all[random() % all.size()]; };
  const std::size_t index = random() % all.size();
  const auto chosen = all[index];
  Words inst(chosen.begin(), chosen.end());
  auto place = chosen;
  switch (random() % 18) {
    case 0: words[generator_word] ^= 1U << random() % 24; break;
    case 1: inst.clear(); break;
    case 2: place = any().first(0); break;
    case 3: place = any(); break;
    case 4: inst.push_back(random() % 2 == 0 ? any().back() : 1U << random() % 17); break;
    case 5: inst.pop_back(); break;
    case 6: inst[0] = random() % 404; break;  // An opcode that no extension brought.
    case 7: inst[random() % inst.size()] = any().back(); break;
    case 8:
    case 9:
    case 10:
    case 11: words[3] = std::max(words[3], 1U); return bytes_of(mutate(words, random));
    default:
      inst = any_instruction(std::span(all).first(index + 1), random);
      place = chosen.last(0);
  }
  if (!inst.empty()) inst[0] = (inst[0] & spv::OpCodeMask) | inst.size() << spv::WordCountShift;
  const auto first = words.begin() + (place.data() - words.data());
  words.insert(words.erase(first, first + std::ssize(place)), inst.begin(), inst.end());
  return bytes_of(words);
}

}  // namespace wavekiln::fuzz
