// Text gives a verified module or a refusal, and what that module prints reads back the same.
#include "fuzz/harness.h"
#include "fuzz/mutator.h"
#include "ir/text.h"

namespace wavekiln::fuzz {
namespace {

using Pieces = std::vector<std::string_view>;

/// Each run from a character of `starts` to one of `ends`.
Pieces pieces_of(std::string_view input, std::string_view starts, std::string_view ends) {
  Pieces pieces;
  for (std::size_t at = input.find_first_of(starts); at != std::string_view::npos;) {
    const std::size_t end = input.find_first_of(ends, at + 1);
    pieces.push_back(input.substr(at, end - at));
    at = input.find_first_of(starts, end);
  }
  return pieces;
}

/// It has the counts that its opcode asks for, and the values and types of the text before it.
std::string any_instruction(std::string_view before, std::mt19937& random) {
  const auto any = [&](const auto& items) { return items[random() % items.size()]; };
  const Pieces values = pieces_of(before, "%", " ,\n");
  const Pieces types = pieces_of(before, ":", "\n{");
  if (values.empty() || types.empty()) return {};
  const ir::OpInfo op = any(ir::op_table());
  const bool has_result = random() % 4 != 0;
  std::string line =
      has_result ? text("\n%v{} = {}", random() % 1000, op.name) : text("\n{}", op.name);
  std::vector<std::uint64_t> immediates(op.immediates.size());
  for (std::uint64_t& number : immediates) number = (1U << random() % 8) / 8;
  if (!immediates.empty()) line += text(" [{}]", join(immediates, ", "));
  Pieces operands(op.operands == ir::OpInfo::any ? random() % 9 : op.operands);
  for (std::string_view& operand : operands) operand = any(values);
  return text("{} {} {}", line, join(operands, ", "), has_result ? any(types) : "");
}

}  // namespace

void try_input(std::string_view input) {
  const auto module =
      unless_refused({ErrorCode::invalid_kernel}, "", [&] { return ir::parse(input); });
  if (!module) return;
  const std::string printed = ir::print(*module);
  ensure(ir::print(ir::parse(printed)) == printed, "what is printed reads back");
}

std::optional<std::string> damage(std::string_view input, std::mt19937& random) {
  enum Kind : std::uint8_t { line, value, type, number, label, word };
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> bounds{
      {{"\n", "\n"},
       {"%", " ,\n"},
       {":", "\n{"},
       {"0123456789", " ,>])\n"},
       {"^", " \n"},
       {"abcdefghilmnoprstuvw", " ,<>]\n"}}};
  const auto kind = static_cast<Kind>(random() % bounds.size());
  Pieces pieces = pieces_of(input, bounds[kind].first, bounds[kind].second);
  std::erase_if(pieces, [&](std::string_view piece) {
    // The digits of a name, such as u32, are no number.
    const std::string_view before = input.substr(0, piece.data() - input.data());
    return kind == number && before.find_last_of(" [(") + 1 != before.size();
  });
  if (pieces.empty()) return std::nullopt;
  // The last instruction has the most values to choose from.
  const std::size_t among = std::min<std::size_t>(pieces.size(), random() % 2 == 0 ? 6 : SIZE_MAX);
  const std::string_view old = pieces[pieces.size() - 1 - random() % among];
  const auto at = static_cast<std::size_t>(old.data() - input.data());
  std::string fresh(pieces[random() % pieces.size()]);
  if (random() % 4 != 0) {
    if (kind == line) fresh = any_instruction(input.substr(0, at), random) + std::string(old);
    if (kind == number) fresh = text("{}", (1ULL << random() % 64 % (1 + random() % 64)) - at % 2);
  }
  return std::string(input).replace(at, old.size(), fresh);
}

}  // namespace wavekiln::fuzz
