// Instructions that only move scalars about, and so give little or no IR.
#include <algorithm>

#include "spirv/reader/instructions.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;

struct Part {
  const Type* type = nullptr;
  std::ptrdiff_t first = 0;
};

/// The part of `whole` that the literals from the operand `at` on name.
Part find_part(const Reader& reader, const Type& whole, std::size_t at) {
  if (whole.kind == Kind::pointer) reader.malformed("a pointer has no parts");
  if (!whole.is_data) reader.unsupported("aggregates of images or samplers");
  Part part{&whole};
  for (; at < reader.operand_count(); ++at) {
    const std::uint32_t index = reader.word(at);
    if (index >= part.type->count) {
      reader.malformed("it names part {} of something that has {}", index, part.type->count);
    }
    part = {&part.type->part(index),
            part.first + static_cast<std::ptrdiff_t>(part.type->first_scalar(index))};
  }
  return part;
}

void construct(Reader& reader, bool replicate) {
  const std::size_t wanted = reader.scalar_types(reader.result_type()).size();
  replicate |= reader.result_type().cooperative;
  const std::size_t parts = replicate ? reader.result_type().count : reader.operand_count() - 1;
  ir::Values scalars;
  for (std::size_t i = replicate ? 0 : 1; i < parts && (!replicate || wanted != 0); ++i) {
    const ir::Values part = reader.scalars_of(reader.word(replicate ? 2 : 1 + i));
    reader.spend(1);
    if (scalars.size() + part.size() > wanted) reader.malformed("it has too many parts");
    scalars.insert(scalars.end(), part.begin(), part.end());
  }
  reader.give(std::move(scalars));
}

void extract(Reader& reader) {
  const Value& whole = reader.operand(2);
  const Part part = find_part(reader, *whole.type, 3);
  const auto first = whole.scalars.begin() + part.first;
  reader.give(ir::Values(first, first + static_cast<std::ptrdiff_t>(part.type->scalars)));
}

void insert(Reader& reader) {
  const Part part = find_part(reader, *reader.operand(3).type, 4);
  ir::Values scalars = reader.operand(3).scalars;
  std::ranges::copy(reader.conform(reader.scalars_of(reader.word(2)), *part.type),
                    scalars.begin() + part.first);
  reader.give(std::move(scalars));
}

void shuffle(Reader& reader) {
  Terms both = reader.terms(2, reader.shape(2));
  for (const Term scalar : reader.terms(3, reader.shape(3))) both.push_back(scalar);
  reader.give(each(reader.operand_count() - 4, [&](std::size_t i) {
    const std::uint32_t index = reader.word(4 + i);
    if (index == UINT32_MAX) return both[0];  // Any value will do.
    if (index >= both.size()) reader.malformed("it names component {} of {}", index, both.size());
    return both[index];
  }));
}

void access_dynamically(Reader& reader) {
  const Terms vector = reader.terms(2, reader.shape(2));
  if (reader.op() == OpVectorInsertDynamic) {
    const Term scalar = reader.terms(3, vector[0].scalar(), 1)[0];
    const Term index = reader.number(4);
    return reader.give(
        each(vector.size(), [&](auto i) { return select(equal(index, i), scalar, vector[i]); }));
  }
  const Term index = reader.number(3);
  Term chosen = vector[0];
  for (std::size_t i = 1; i < vector.size(); ++i)
    chosen = select(equal(index, i), vector[i], chosen);
  reader.give(chosen);
}

void choose(Reader& reader) {
  const ir::Values yes = reader.conform(reader.scalars_of(reader.word(3)), reader.result_type());
  const ir::Values no = reader.conform(reader.scalars_of(reader.word(4)), reader.result_type());
  const Terms conditions =
      reader.terms(2, DType::boolean, reader.shape(2).kind == Kind::scalar ? 1 : yes.size());
  reader.give(each(yes.size(), [&](std::size_t i) {
    return select(conditions[i % conditions.size()], reader.term(yes[i]), reader.term(no[i]));
  }));
}

void copy(Reader& reader) {
  const Value& original = reader.operand(2);
  if (original.pointers.empty()) return reader.give(original.scalars);
  reader.spend(16 + original.pointers[0].offset.steps.size() * 8);
  reader.define(reader.word(1), original);
}

}  // namespace

bool read_composite(Reader& reader) {
  switch (reader.op()) {
    case OpCompositeConstruct: construct(reader, false); break;
    case recent::composite_construct_replicate: construct(reader, true); break;
    case OpCompositeExtract: extract(reader); break;
    case OpCompositeInsert: insert(reader); break;
    case OpVectorShuffle: shuffle(reader); break;
    case OpVectorExtractDynamic:
    case OpVectorInsertDynamic: access_dynamically(reader); break;
    case OpSelect: choose(reader); break;
    case OpCopyObject:
    case OpCopyLogical:
    case OpExpectKHR: copy(reader); break;
    case OpAssumeTrueKHR: break;
    default: return false;
  }
  return true;
}

}  // namespace wavekiln::spirv::reader
