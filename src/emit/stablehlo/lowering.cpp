// Parameters, and the instructions that are no control flow.
#include "emit/stablehlo/lowering.h"

#include "support/error.h"

namespace wavekiln::emit::stablehlo {

using namespace ir;

namespace {

constexpr std::array thread_axes{x_axis, y_axis, z_axis};
/// Far more than any device could hold a value for, and few enough that no count overflows.
constexpr double most_threads = 0x1p40;

}  // namespace

Tensors Lowering::run(const Tensors& inputs) {
  for (const Tensor& input : inputs) memories_.push_back(as_memory(input));
  mask_ = arrays_.boolean(true);
  if (module_.level == Level::thread) {
    double threads = 1;
    for (std::size_t i = 0; i < 3; ++i) {
      domain_[thread_axes[i]] = std::uint64_t{launch_.groups[i]} * module_.group_size[i];
      threads *= static_cast<double>(domain_[thread_axes[i]]);
    }
    if (threads > most_threads) {
      fail(ErrorCode::limit_exceeded, "{}: {} threads are over the tpu back end's limit of {}",
           module_.name, threads, most_threads);
    }
  }
  bind_params();
  walk(module_.body);
  Tensors outputs;
  for (std::size_t i = 0; i < launch_.storages.size(); ++i) {
    if (launch_.storages[i].written) outputs.push_back(memories_[i]);
  }
  return outputs;
}

void Lowering::bind_params() {
  std::uint64_t passed = 0;
  for (std::size_t i = 0; i < module_.params.size(); ++i) {
    const ValueId value = module_.params[i].value;
    const DType type = module_.type(value).scalar;
    const auto [storage, bits] = launch_.arguments[i];
    const Use::Kind kind = kernel_.uses()[i].kind;
    if (kind == Use::buffer) {
      pointers_[value] = advanced(arrays_, pointer_to(arrays_, memories_[storage]), bits);
    } else if (kind == Use::fixed) {
      values_[value] = {arrays_.constant(type, convert_bits(DType::u64, type, bits))};
    } else {
      const Pointer place = advanced(arrays_, pointer_to(arrays_, memories_.back()), 8 * passed++);
      const Array word = load(arrays_, place, size_of(type) == 8 ? DType::u64 : DType::u32, mask_);
      values_[value] = {arrays_.bitcast(arrays_.convert(word, unsigned_type(size_of(type))), type)};
    }
  }
}

Lowering::Parts Lowering::parts_of(std::span<const ValueId> values) {
  Parts parts;
  for (const ValueId value : values)
    parts.insert(parts.end(), values_[value].begin(), values_[value].end());
  return parts;
}

void Lowering::bind(std::span<const ValueId> values, const Parts& parts) {
  auto next = parts.begin();
  for (const ValueId value : values) {
    const auto first = std::exchange(next, next + module_.type(value).width());
    values_[value].assign(first, next);
  }
}

void Lowering::lower(const Inst& inst) {
  const Values& operands = inst.operands;
  const auto pointee = [&]() -> const Type& {
    return module_.types[module_.type(operands[0]).element];
  };
  switch (inst.op) {
    case Op::variable: pointers_[inst.result()] = variable(module_.type(inst.result())); break;
    case Op::element:
      pointers_[inst.result()] =
          advanced(arrays_, pointers_[operands[0]], scalar(operands[1]), pointee().stride);
      break;
    case Op::member:
      pointers_[inst.result()] =
          advanced(arrays_, pointers_[operands[0]], pointee().members[inst.immediate(0)].offset);
      break;
    case Op::store:
      for (std::size_t i = 0; const Array& part : values_[operands[1]])
        store(arrays_, advanced(arrays_, pointers_[operands[0]], i++ * size_of(part.type)), part,
              mask_);
      break;
    case Op::tile_store:
      store_tile(arrays_, place_of(inst, operands[4]), scalar(operands[4]), mask_);
      break;
    case Op::barrier: break;
    default: values_[inst.result()] = compute(inst);
  }
}

Lowering::Parts Lowering::compute(const Inst& inst) {
  if (info(inst.op).rule == Rule::tile) return {compute_tile(inst)};
  if (inst.op == Op::builtin) return {builtin(inst)};
  if (inst.op == Op::compose) return parts_of(inst.operands);
  if (inst.op == Op::extract) return {values_[inst.operands[0]][inst.immediate(0)]};
  const Type& type = module_.type(inst.result());
  Parts parts;
  for (std::size_t i = 0; i < type.width(); ++i) {
    if (inst.op == Op::constant) {
      parts.push_back(arrays_.constant(type.scalar, inst.immediates[0]));
    } else if (inst.op == Op::load) {
      const Pointer from = advanced(arrays_, pointers_[inst.operands[0]], i * size_of(type.scalar));
      parts.push_back(load(arrays_, from, type.scalar, mask_));
    } else {
      ensure(is_elementwise(inst.op), "all other instructions have been refused");
      Parts operands;
      for (const ValueId operand : inst.operands)
        operands.push_back(values_[operand][i % values_[operand].size()]);
      parts.push_back(arrays_.apply(inst.op, operands, type.scalar));
    }
  }
  return parts;
}

Array Lowering::compute_tile(const Inst& inst) {
  const Values& operands = inst.operands;
  const Type& tile = module_.type(inst.result());
  const auto whole = [&](ValueId factor) {
    return arrays_.spread(scalar(factor), with_sides(scalar(factor).dims, module_.type(factor)));
  };
  switch (inst.op) {
    case Op::tile_load:
      return load_tile(arrays_, place_of(inst, inst.result()), scalar(operands[4]));
    case Op::tile_full: return scalar(operands[0]);
    case Op::tile_iota:
      return inst.immediate(0) == 0 ? arrays_.count(tile.scalar, row_axis, tile.rows)
                                    : arrays_.count(tile.scalar, col_axis, tile.cols);
    case Op::tile_transpose: return transpose_tile(arrays_, scalar(operands[0]));
    case Op::tile_reduce:
      return reduce_tile(arrays_, inst.immediate<Combine>(0), scalar(operands[0]),
                         module_.type(operands[0]), inst.immediate(1) == 0 ? row_axis : col_axis);
    default:
      return multiply_tiles(arrays_, whole(operands[0]), whole(operands[1]), scalar(operands[2]),
                            inst.immediate<Factors>(0));
  }
}

TilePlace Lowering::place_of(const Inst& inst, ValueId tile) {
  const MatrixParam matrix = module_.matrix(inst.operands[0]);
  const auto known = [&](ValueId value) { return scalar(value).constant.value(); };
  return {pointers_[matrix.data],
          {known(matrix.batches), known(matrix.rows), known(matrix.cols)},
          {known(matrix.batch_stride), known(matrix.row_stride), 1},
          {scalar(inst.operands[1]), scalar(inst.operands[2]), scalar(inst.operands[3])},
          module_.type(tile)};
}

Array Lowering::builtin(const Inst& inst) {
  const DType type = module_.type(inst.result()).scalar;
  const auto id = [&](Op op, std::size_t axis) {
    const Axis along = thread_axes[axis];
    const Array global =
        arrays_.count(domain_[along] > INT32_MAX ? DType::u64 : type, along, domain_[along]);
    return arrays_.convert(arrays_.apply(op, global, op == Op::add ? 0 : module_.group_size[axis]),
                           type);
  };
  const std::size_t axis = inst.immediate(1);
  switch (inst.immediate<Builtin>(0)) {
    case Builtin::global_id: return id(Op::add, axis);
    case Builtin::local_id: return id(Op::remainder, axis);
    case Builtin::group_id: return id(Op::divide, axis);
    case Builtin::group_count: return arrays_.constant(type, launch_.groups[axis]);
    case Builtin::local_index: break;
  }
  Array index = id(Op::remainder, 2);
  for (const std::size_t inner : {1, 0}) {
    index = arrays_.apply(Op::add, arrays_.apply(Op::multiply, index, module_.group_size[inner]),
                          id(Op::remainder, inner));
  }
  return index;
}

Pointer Lowering::variable(const Type& pointer) {
  const std::uint32_t unit = smallest_scalar(module_.types, pointer.element);
  const std::uint64_t threads = product(domain_);
  const std::uint64_t units =
      std::max<std::uint64_t>(module_.types.size_of(pointer.element) / unit * threads, 2);
  memories_.push_back(
      as_memory(arrays_.writer.broadcast(arrays_.constant(unsigned_type(unit), 0), {units})));
  Pointer own = pointer_to(arrays_, memories_.back());
  for (const Axis axis : all_axes) {
    own.index = arrays_.apply(
        Op::add, arrays_.apply(Op::multiply, own.index, static_cast<std::int64_t>(domain_[axis])),
        arrays_.count(own.index.type, axis, domain_[axis]));
  }
  own.threads = threads;
  return own;
}

}  // namespace wavekiln::emit::stablehlo
