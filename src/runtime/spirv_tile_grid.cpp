// The formula is the code that feeds `distribute`, printed as one expression.
#include "runtime/spirv_tile_grid.h"

#include <cstring>

#include "ir/rewrite.h"
#include "runtime/trip_count.h"
#include "support/error.h"

namespace wavekiln::runtime {
namespace {

using namespace ir;

std::string spell(const Module& module, const Inst& inst,
                  const std::vector<std::string>& operands) {
  const DType type = module.type(inst.result()).scalar;
  if (inst.op == Op::constant) {
    const Bits bits = inst.immediates[0];
    return is_signed_integer(type) ? text("{}", to_int64(type, bits)) : text("{}", bits);
  }
  if (inst.op == Op::select) return text("({} ? {} : {})", operands[0], operands[1], operands[2]);
  if (const std::string_view symbol = operator_of(inst.op); !symbol.empty()) {
    return text("({} {} {})", operands[0], symbol, operands[1]);
  }
  const bool retypes = inst.op == Op::convert || inst.op == Op::bitcast;
  return text("{}({})", retypes ? to_string(type) : info(inst.op).name, join(operands, ", "));
}

/// Empty if it would be too long to be of use: each use of a value repeats its text.
std::string formula_of(const Module& module) {
  constexpr std::size_t longest = 4096;
  ValueMap<std::string> spelled;
  for (const Param& param : module.params) spelled[param.value] = param.name;
  for (const Inst& inst : module.body.body) {
    std::vector<std::string> operands;
    for (const ValueId operand : inst.operands) operands.push_back(spelled[operand]);
    const bool known = std::ranges::none_of(operands, &std::string::empty);
    if (inst.op == Op::distribute) {
      std::erase(operands, "1");
      return !known ? "" : operands.empty() ? "1" : join(operands, " * ");
    }
    if (!known || (inst.op != Op::constant && !is_elementwise(inst.op))) continue;
    std::string expression = spell(module, inst, operands);
    if (expression.size() <= longest) spelled[inst.result()] = std::move(expression);
  }
  return "";
}

/// Where the value of one parameter comes from.
struct Source {
  std::optional<SpirvScalar> scalar;
  Bits otherwise = 0;
};

}  // namespace

SpirvTileGrid describe_tile_grid(const Module& module, const SpirvModule& described) {
  static constexpr std::uint64_t most = portable_group_count;
  std::vector<Source> sources;
  auto scalar = described.scalars.begin();
  auto constant = described.constants.begin();
  for (const Param& param : module.params) {
    Source& source = sources.emplace_back();
    if (param.specialised) {
      source.otherwise = constant++->default_bits;
    } else if (module.type(param.value).kind == TypeKind::scalar) {
      source.scalar = *scalar++;
    }
  }
  const std::optional<TripCount> trips = TripCount::of(module);
  const auto groups = [sources, trips, name = described.name, size = described.scalar_bytes](
                          std::span<const std::byte> scalars) -> std::uint64_t {
    if (scalars.size() != size) {
      fail(ErrorCode::invalid_argument, "{}: its scalars take {} bytes, not {}", name, size,
           scalars.size());
    }
    if (!trips) return groups_to_fill_a_device;
    std::vector<hal::Argument> arguments;
    for (const auto& [given, otherwise] : sources) {
      Bits& bits = arguments.emplace_back(hal::Argument{.bits = otherwise}).bits;
      if (given) std::memcpy(&bits, &scalars[given->offset], size_of(given->dtype));
    }
    std::vector<Bits> scratch;
    return std::min(trips->evaluate(arguments, scratch), most);
  };
  const std::string formula = trips ? formula_of(module) : "";
  return {
      formula.empty() ? text("{}", groups_to_fill_a_device) : text("min({}, {})", formula, most),
      groups};
}

}  // namespace wavekiln::runtime
