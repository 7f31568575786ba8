// The opcode table, built from opcodes.def.
#include "ir/opcodes.h"

#include <algorithm>
#include <array>

#include "support/error.h"

namespace wavekiln::ir {
namespace {

constexpr int any = OpInfo::any;
constexpr unsigned tile_level = 1U << static_cast<unsigned>(Level::tile);
constexpr unsigned thread_level = 1U << static_cast<unsigned>(Level::thread);
constexpr unsigned lane_level = 1U << static_cast<unsigned>(Level::lane);
constexpr unsigned below_tiles = thread_level | lane_level;
constexpr unsigned all_levels = tile_level | below_tiles;

constexpr auto table = std::to_array<OpInfo>({
#define WK_OP(enumerator, name, operands, immediates, effect, rule, levels) \
  {name, operands, immediates, Effect::effect, Rule::rule, levels},
#include "ir/opcodes.def"
#undef WK_OP
});

constexpr auto builtin_names = std::to_array<std::string_view>(
    {"global_id", "local_id", "group_id", "group_count", "local_index"});
constexpr auto combine_names = std::to_array<std::string_view>(
    {"add", "multiply", "min", "max", "and", "or", "xor", "exchange"});
constexpr auto scope_names = std::to_array<std::string_view>({"subgroup", "workgroup", "device"});
constexpr auto order_names =
    std::to_array<std::string_view>({"relaxed", "acquire", "release", "acquire_release"});
constexpr std::array<std::string_view, 4> factors_names{"plain", "tf32", "e4m3", "e5m2"};

}  // namespace

std::span<const OpInfo> op_table() { return table; }

bool is_elementwise(Op op) { return op >= Op::add && op <= Op::bitcast; }

char immediate_kind(Op op, std::size_t index) {
  const std::string_view kinds = info(op).immediates;
  if (kinds.ends_with('*')) return kinds[std::min(index, kinds.size() - 2)];
  return index < kinds.size() ? kinds[index] : '\0';
}

std::span<const std::string_view> immediate_names(char kind) {
  switch (kind) {
    case 'b': return builtin_names;
    case 'r': return combine_names;
    case 's': return scope_names;
    case 'o': return order_names;
    case 'f': return factors_names;
    default: return {};
  }
}

std::string_view operator_of(Op op) {
  switch (op) {
    case Op::add: return "+";
    case Op::subtract: return "-";
    case Op::multiply: return "*";
    case Op::divide: return "/";
    case Op::remainder: return "%";
    case Op::bit_and: return "&";
    case Op::bit_or: return "|";
    case Op::bit_xor: return "^";
    case Op::shift_left: return "<<";
    case Op::shift_right: return ">>";
    case Op::equal: return "==";
    case Op::not_equal: return "!=";
    case Op::less: return "<";
    case Op::less_equal: return "<=";
    default: return {};
  }
}

Op op_for(Combine combine) {
  constexpr std::array ops{Op::add,     Op::multiply, Op::min,    Op::max,
                           Op::bit_and, Op::bit_or,   Op::bit_xor};
  ensure(combine != Combine::exchange, "exchange is no arithmetic");
  return ops[static_cast<std::size_t>(combine)];
}

}  // namespace wavekiln::ir
