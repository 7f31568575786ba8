// Written as PTX, since CUDA C++ cannot say that a surface load must pass the first cache by.
#include "emit/cuda/images.h"

#include <algorithm>

#include "emit/cuda/asm_operands.h"
#include "ir/image.h"
#include "support/error.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

using Effects = AsmOperands::Effects;

/// Three coordinates are padded to four.
std::string add_address(AsmOperands& operands, const std::string& handle,
                        std::string_view constraint, Expressions at) {
  if (at.size() == 3) at.push_back(at[2]);
  const std::string object = operands.add("l", {handle}, /*vector=*/false);
  return text("[{}, {}]", object, operands.add(constraint, at));
}

Expressions declare(Dialect& dialect, DType type, unsigned count) {
  Expressions names;
  while (names.size() < count) {
    names.push_back(dialect.code.new_name());
    dialect.code.line("{};", dialect.declaration(type, names.back(), false));
  }
  return names;
}

void print_sample(Dialect& dialect, const Inst& inst) {
  Code& code = dialect.code;
  const Expressions at = code[inst.operands[2]];
  code[inst.result()] = declare(dialect, DType::f32, 4);
  AsmOperands operands;
  const std::string texel = operands.add("=f", code[inst.result()]);
  const std::string address = add_address(operands, code.operand(inst, 0), "f", at);
  operands.print(code, text("tex.{}d.v4.f32.f32 {}, {}", at.size(), texel, address), Effects::none);
}

void print_surface_access(Dialect& dialect, const Inst& inst, ImageFormat format) {
  Code& code = dialect.code;
  const unsigned count = channel_count(format);
  const auto bits = size_of(channel_type(format)) * 8;
  const std::string shape = text("{}.b{}.zero", count > 1 ? text(".v{}", count) : "", bits);
  // PTX has no registers of 8 bits, and counts x in bytes.
  const DType held_as = bits == 32 ? DType::u32 : DType::u16;
  const std::string constraint = bits == 32 ? "r" : "h";
  Expressions at = code[inst.operands[1]];
  at[0] = text("{} * {}", at[0], texel_bytes(format));

  AsmOperands operands;
  if (inst.op == Op::image_write) {
    Expressions words(code[inst.operands[2]].begin(), code[inst.operands[2]].begin() + count);
    for (std::string& word : words) word = text("({}){}", to_string(held_as), word);
    const std::string address = add_address(operands, code.operand(inst, 0), "r", at);
    const std::string texel = operands.add(constraint, words);
    return operands.print(code, text("sust.b.{}d{} {}, {}", at.size(), shape, address, texel),
                          Effects::on_memory);
  }
  Expressions words = declare(dialect, held_as, count);
  const std::string texel = operands.add("=" + constraint, words);
  const std::string address = add_address(operands, code.operand(inst, 0), "r", at);
  // The first cache does not follow what the kernel writes to a surface.
  const bool changes =
      !std::ranges::find(dialect.module.params, inst.operands[0], &Param::value)->read_only;
  operands.print(
      code, text("suld.b.{}d{}{} {}, {}", at.size(), changes ? ".cg" : "", shape, texel, address),
      Effects::on_memory);
  for (std::string& word : words) word = dialect.define(DType::u32, word);
  words.resize(3 + count / 4, dialect.literal(DType::u32, 0));
  words.resize(4, dialect.literal(DType::u32, 1));
  code[inst.result()] = words;
}

}  // namespace

void print_image_instruction(Dialect& dialect, const Inst& inst) {
  if (inst.op == Op::image_sample) return print_sample(dialect, inst);
  const std::optional<ImageFormat> format = dialect.module.type(inst.operands[0]).format;
  if (inst.op == Op::image_size || !format) internal_error("images have been lowered for CUDA");
  print_surface_access(dialect, inst, *format);
}

}  // namespace wavekiln::emit
