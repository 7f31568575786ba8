// A kernel for each family of opcodes.
#include "backends/every_opcode.h"

#include "ir/builder.h"
#include "ir/text.h"
#include "ir/verify.h"

namespace wavekiln::test {
namespace {

using namespace ir;

std::vector<DType> all_types() {
  std::vector<DType> types;
  for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
    types.push_back(static_cast<DType>(type));
  }
  return types;
}

bool takes(Rule rule, DType type) {
  switch (rule) {
    case Rule::numbers:
    case Rule::comparison: return type != DType::boolean;
    case Rule::bits: return !is_float(type);
    case Rule::integers: return is_integer(type);
    case Rule::floats: return is_float(type);
    default: return false;
  }
}

/// Builds a kernel with a buffer of each type, in which every access goes to a new place.
class Maker {
 public:
  Maker(std::string name, std::uint32_t subgroup_size) {
    module.name = std::move(name);
    module.group_size = {8, 3, 2};
    module.subgroup_size = subgroup_size;
    for (const DType type : all_types()) {
      const TypeId array = module.types.array(scalar_type(std::max(type, DType::i8)), 0);
      module.add_param(module.types.pointer(Space::global, array), "data");
    }
  }

  ValueId place(DType type) {
    return b.element(module.params[static_cast<std::size_t>(type)].value, b.u32(16 * places_++));
  }
  ValueId input(DType type, std::uint32_t count = 1) {
    return b.convert(b.load(place(type), count), type);
  }
  void output(ValueId value) {
    const DType type = b.type(value).scalar;
    b.store(place(type), b.convert(value, std::max(type, DType::i8)));
  }

  Module finish() {
    b.return_();
    verify(module);
    return std::move(module);
  }

  void arithmetic();
  void conversions_and_constants();
  void vectors_in_every_space();
  void many_numbered_names();
  void atomics_and_barriers();
  void subgroups_and_coordinates();

  Module module;
  Builder b{module, module.body};

 private:
  std::uint32_t places_ = 0;
};

void Maker::arithmetic() {
  for (std::size_t op = 0; op < op_table().size(); ++op) {
    const OpInfo& row = op_table()[op];
    for (const DType type : all_types()) {
      if (!is_elementwise(static_cast<Op>(op)) || !takes(row.rule, type)) continue;
      if (row.name.starts_with("fast_") && type != DType::f32) continue;
      Values operands;
      for (int i = 0; i < row.operands; ++i) operands.push_back(input(type));
      output(b.op(static_cast<Op>(op), operands));
    }
  }
}

void Maker::conversions_and_constants() {
  for (const DType from : all_types()) {
    for (const DType to : all_types()) {
      output(b.convert(input(from), to));
      if (size_of(from) == size_of(to) && from != DType::boolean && to != DType::boolean) {
        output(b.bitcast(input(from), to));
      }
    }
    for (const Combine extreme : {Combine::min, Combine::max, Combine::bit_and}) {
      output(b.select(input(DType::boolean), b.identity(extreme, scalar_type(from)),
                      b.constant_bits(scalar_type(from), 1)));
    }
  }
}

void Maker::vectors_in_every_space() {
  for (const DType type : all_types()) {
    if (type == DType::boolean) continue;
    const TypeId array = module.types.array(scalar_type(type), 64);
    for (const std::uint32_t count : {2, 4, 8, 16}) {
      ValueId value = b.add(input(type, count), input(type, count));
      for (const Space space : {Space::shared, Space::thread}) {
        const ValueId first = b.element(b.variable(space, array, 16), b.u32(16));
        b.store(first, value);
        b.barrier();
        value = b.load(first, count);
      }
      output(value);
      output(b.compose({b.extract(value, 1), input(type)}));
    }
  }
}

void Maker::many_numbered_names() {
  b.repeat(input(DType::u32), [&](ValueId first) {
    output(first);
    for (int i = 0; i < 70; ++i) {
      b.repeat(first,
               [&](ValueId index) { b.store(b.element(module.params[6].value, index), first); });
    }
  });
}

void Maker::atomics_and_barriers() {
  for (const Scope scope : {Scope::subgroup, Scope::workgroup, Scope::device}) {
    for (const DType type :
         {DType::i32, DType::u32, DType::i64, DType::u64, DType::f32, DType::f64}) {
      for (const Combine combine : {Combine::add, Combine::exchange, Combine::min, Combine::max,
                                    Combine::bit_and, Combine::bit_or, Combine::bit_xor}) {
        output(b.emit(Op::atomic, scalar_type(type), {place(type), input(type)},
                      immediates(combine, scope, Order::acquire_release)));
        if (is_float(type) && combine == Combine::exchange) break;
      }
      if (is_float(type)) continue;
      output(b.emit(Op::compare_exchange, scalar_type(type),
                    {place(type), input(type), input(type)}, immediates(scope, Order::relaxed)));
    }
    b.emit_void(Op::barrier, {},
                immediates(std::min(scope, Scope::workgroup), scope, Order::acquire_release, 6));
  }
}

void Maker::subgroups_and_coordinates() {
  for (const DType type : all_types()) {
    const TypeId id = scalar_type(type);
    for (const Combine combine : {Combine::multiply, Combine::min, Combine::bit_xor}) {
      if (!takes(info(op_for(combine)).rule, type)) continue;
      output(b.emit(Op::subgroup_reduce, id, {input(type)}, immediates(combine)));
      output(b.emit(Op::subgroup_scan, id, {input(type)},
                    immediates(combine, combine == Combine::min)));
    }
    output(b.emit(Op::subgroup_shuffle, id, {input(type), input(DType::u32)}));
  }
  output(
      b.emit(Op::subgroup_reduce, bool_type, {input(DType::boolean)}, immediates(Combine::bit_or)));
  output(b.emit(Op::subgroup_ballot, module.types.vector(DType::u32, 2), {input(DType::boolean)}));
  for (const Builtin which : {Builtin::global_id, Builtin::local_id, Builtin::group_id,
                              Builtin::group_count, Builtin::local_index}) {
    for (const unsigned axis : {0, 1, 2}) output(b.builtin(which, axis));
  }
  output(b.emit(Op::builtin, u64_type, {}, immediates(Builtin::global_id, 1)));
}

Module far_jumps_and_structures() {
  return parse(R"(kernel "jumps" thread compute group(48, 1, 1) subgroup(32) {
    param %1 "records" : ptr<global, array<struct<i32 @ 0, vec<f32, 3> @ 16>, 0, 32>>
    %2 = builtin [local_index, 0] : u32
    %3 = element %1, %2 : ptr<global, struct<i32 @ 0, vec<f32, 3> @ 16>>
    %4 = member [0] %3 : ptr<global, i32>
    %5 = member [1] %3 : ptr<global, vec<f32, 3>>
    %6 = load %5 : vec<f32, 3>
    %7 = scope ^1 : vec<f32, 3> {
      loop ^2 %6 (%8 : vec<f32, 3>) {
        %9 = load %4 : i32
        switch ^3 [4294967295, 1, 2, 3] %9 {
          exit ^1 %8
        } {
          %10 = add %8, %6 : vec<f32, 3>
          next ^2 %10
        } {
          return
        } {
          exit ^2
        } {
          %11 = subgroup_reduce [add] %9 : i32
          store %4, %11
          exit ^3
        }
        next ^2 %8
      }
      exit ^1 %6
    }
    store %5, %7
    return
  })");
}

}  // namespace

std::vector<Module> kernels_of_every_opcode(std::uint32_t subgroup_size) {
  std::vector<Module> kernels{far_jumps_and_structures()};
  kernels[0].subgroup_size = subgroup_size;
  const auto add = [&](const char* name, void (Maker::*fill)()) {
    Maker maker(name, subgroup_size);
    (maker.*fill)();
    kernels.push_back(maker.finish());
  };
  add("arithmetic", &Maker::arithmetic);
  add("conversions", &Maker::conversions_and_constants);
  add("vectors", &Maker::vectors_in_every_space);
  add("names", &Maker::many_numbered_names);
  add("atomics", &Maker::atomics_and_barriers);
  add("subgroups", &Maker::subgroups_and_coordinates);
  return kernels;
}

}  // namespace wavekiln::test
