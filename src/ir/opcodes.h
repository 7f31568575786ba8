// Opcodes, their table, and the enumerations that their immediates hold.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace wavekiln::ir {

enum class Op : std::uint8_t {
#define WK_OP(name, ...) name,
#include "ir/opcodes.def"
#undef WK_OP
};

/// What one run of a module's body stands for.
enum class Level : std::uint8_t {
  tile,    ///< A workgroup, working on tiles.
  thread,  ///< One thread.
  lane,    ///< A whole workgroup on one CPU core, with its threads as vector elements.
};

enum class Effect : std::uint8_t {
  pure,       ///< May be moved, merged or dropped; it never traps.
  allocates,  ///< May be dropped, never merged.
  reads,      ///< May be dropped.
  writes,
  convergent,  ///< Depends on which threads arrive together: never moved across control flow.
  construct,   ///< Has the effects of its regions.
  terminator,
};

/// Which type check the verifier applies.
enum class Rule : std::uint8_t {
  // Operands and the result all have one type, whose scalar is...
  numbers,
  bits,  ///< an integer or bool
  integers,
  floats,
  // The rest are named after the instructions they check.
  comparison,
  constant,
  select,
  convert,
  bitcast,
  compose,
  extract,
  builtin,
  variable,
  element,
  member,
  load,
  store,
  atomic,
  subgroup,
  nothing,  ///< No result.
  construct,
  terminator,
  image,
  tile,
  hopper,
  warp,
  cooperative,
  lane,
};

enum class Builtin : std::uint8_t {
  global_id,
  local_id,
  group_id,
  group_count,
  local_index,  ///< local_id as one number, x fastest. Subgroups are runs of it.
};

enum class Combine : std::uint8_t { add, multiply, min, max, bit_and, bit_or, bit_xor, exchange };
enum class Scope : std::uint8_t { subgroup, workgroup, device };
enum class Order : std::uint8_t { relaxed, acquire, release, acquire_release };

/// What the elements of a product's factors stand for.
enum class Factors : std::uint8_t {
  plain,
  tf32,  ///< f32 that may be cut or rounded to 10 bits of fraction.
  e4m3,  ///< u8 that hold 8-bit floats.
  e5m2,
};

struct OpInfo {
  static constexpr int any = -1;

  std::string_view name;
  int operands;
  std::string_view immediates;
  Effect effect;
  Rule rule;
  unsigned levels;  ///< A mask of 1 << Level.
};

/// Every opcode's row, in the order of `Op`.
std::span<const OpInfo> op_table();
inline const OpInfo& info(Op op) { return op_table()[static_cast<std::size_t>(op)]; }

/// Whether `op` computes each element of its result from the same element of its operands.
bool is_elementwise(Op op);

/// The letter that describes immediate `index` of `op`, or 0 if there can be no such immediate.
char immediate_kind(Op op, std::size_t index);
/// The names of an enumerated immediate's values; empty for a number or a constant.
std::span<const std::string_view> immediate_names(char kind);

/// C's infix operator for `op`; empty if it has none.
std::string_view operator_of(Op op);

/// The arithmetic that `combine` stands for. `exchange` has none.
Op op_for(Combine combine);

}  // namespace wavekiln::ir
