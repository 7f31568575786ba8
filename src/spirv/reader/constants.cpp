// Constants and specialisation constants, all of which end up as constants of the IR.
#include "spirv/reader/instructions.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;

ir::ValueId make_constant(Reader& reader, DType type, ir::Bits bits) {
  bits &= ir::identity_bits(ir::Combine::bit_and, type);
  const ir::ValueId value = reader.builder.constant_bits(ir::scalar_type(type), bits);
  reader.known[value] = bits;
  return value;
}

void give_scalar(Reader& reader, ir::Bits bits, bool special) {
  const DType type = reader.result_shape().scalar;
  const Notes& notes = reader.notes_of(reader.word(1));
  if (special && notes.spec_id) {
    reader.spend(notes.name.size() / 16);
    reader.out.description.constants.push_back(
        {notes.name, *notes.spec_id, type, bits & ir::identity_bits(ir::Combine::bit_and, type)});
    const auto given = reader.options.constants.find(*notes.spec_id);
    if (given != reader.options.constants.end()) bits = given->second;
    if (type == DType::boolean) bits = bits != 0 ? 1 : 0;
  }
  reader.give(ir::Values{make_constant(reader, type, bits)});
}

void give_zeros(Reader& reader) {
  const Type& type = reader.result_type();
  // spirv-opt leaves undefined values of any type behind, which nothing then uses.
  if (reader.op() == OpUndef && !type.is_data) return;
  std::map<DType, ir::ValueId> zeros;
  ir::Values scalars;
  for (const DType scalar : reader.scalar_types(type)) {
    ir::ValueId& zero = zeros[scalar];
    if (zero == ir::no_value) zero = make_constant(reader, scalar, 0);
    scalars.push_back(zero);
  }
  reader.give(std::move(scalars));
}

/// Reads the current instruction as an ordinary one, and works out the code that this gives.
void fold(Reader& reader, spv::Op op, std::span<const std::uint32_t> operands) {
  const Instruction* const outer = reader.current;
  const Instruction inner{op, outer->position, operands};
  const std::vector<ir::Inst>& code = reader.out.module.body.body;
  const std::size_t first = code.size();
  reader.current = &inner;
  if (op == OpCooperativeMatrixLengthKHR) {
    read_cooperative_matrix(reader);
  } else if (!read_arithmetic(reader) && !read_composite(reader)) {
    reader.malformed("a specialisation constant cannot be made with it");
  }
  reader.current = outer;
  for (const ir::Inst& inst : std::span(code).subspan(first)) {
    if (inst.op == ir::Op::constant) reader.known[inst.result()] = inst.immediates[0];
    if (!ir::is_elementwise(inst.op)) continue;
    std::array<ir::Bits, 3> bits{};
    for (std::size_t i = 0; i < inst.operands.size(); ++i) {
      bits.at(i) = reader.known.get(inst.operands[i]).value_or(0);
    }
    reader.known[inst.result()] =
        ir::evaluate(inst.op, reader.builder.type(inst.operands.back()).scalar,
                     reader.builder.type(inst.result()).scalar, bits[0], bits[1], bits[2]);
  }
}

}  // namespace

bool read_constant(Reader& reader) {
  const spv::Op op = reader.op();
  switch (op) {
    case OpConstantTrue:
    case OpConstantFalse: give_scalar(reader, op == OpConstantTrue ? 1 : 0, false); break;
    case OpSpecConstantTrue:
    case OpSpecConstantFalse: give_scalar(reader, op == OpSpecConstantTrue ? 1 : 0, true); break;
    case OpConstant:
    case OpSpecConstant: {
      const ir::Bits high = size_of(reader.result_shape().scalar) == 8 ? reader.word(3) : 0;
      give_scalar(reader, high << 32 | reader.word(2), op == OpSpecConstant);
      break;
    }
    case OpConstantNull:
    case OpUndef: give_zeros(reader); break;
    case OpConstantComposite:
    case OpSpecConstantComposite:
      fold(reader, OpCompositeConstruct, reader.current->operands);
      break;
    case recent::constant_composite_replicate:
    case recent::spec_constant_composite_replicate:
      fold(reader, recent::composite_construct_replicate, reader.current->operands);
      break;
    case OpSpecConstantOp: {
      const auto inner = static_cast<spv::Op>(reader.word(2));
      std::vector operands(reader.current->operands.begin(), reader.current->operands.end());
      operands.erase(operands.begin() + 2);
      fold(reader, inner, operands);
      break;
    }
    default: return false;
  }
  return true;
}

}  // namespace wavekiln::spirv::reader
