// Each arithmetic unit gives the bits that the host does, on edges and on seeded random values, in
// a pipeline that stalls and in a state machine.
#include <random>

#include "backends/fpga/fixture.h"
#include "emit/verilog/source.h"
#include "ir/builder.h"
#include "ir/evaluate.h"
#include "random/kernels/run.h"
#include "support/format.h"

namespace wavekiln::fpga {
namespace {

using ir::Bits;
using ir::Op;
using Operands = std::array<Bits, 3>;

enum class Form : std::uint8_t { pipeline, state_machine };

struct Operation {
  Op op;
  DType operand;
  DType result = operand;
};

unsigned bits_in(DType type) { return 8 * static_cast<unsigned>(size_of(type)); }
Bits cut(DType type, Bits bits) { return bits << (64 - bits_in(type)) >> (64 - bits_in(type)); }

DType unsigned_like(DType type) {
  constexpr std::array types{DType::u8, DType::u16, DType::u32, DType::u64};
  return types[static_cast<std::size_t>(std::countr_zero(size_of(type)))];
}

/// Takes three u64 for each case, and gives one for each operation.
ir::Module kernel(const std::vector<Operation>& operations, Form form) {
  ir::Module module;
  module.name = "units";
  const ir::TypeId buffer =
      module.types.pointer(ir::Space::global, module.types.array(ir::u64_type, 0));
  const ir::ValueId in = module.add_param(buffer, "in");
  const ir::ValueId out = module.add_param(buffer, "out");
  ir::Builder b(module, module.body);
  const auto one_case = [&](ir::ValueId index) {
    const auto at = [&](ir::ValueId array, std::size_t count, std::size_t which) {
      return b.element(array, b.add(b.multiply(index, b.u32(count)), b.u32(which)));
    };
    const ir::Values loaded{b.load(at(in, 3, 0)), b.load(at(in, 3, 1)), b.load(at(in, 3, 2))};
    for (std::size_t i = 0; i < operations.size(); ++i) {
      const auto [op, operand, result] = operations[i];
      ir::Values operands(loaded.begin(), loaded.begin() + ir::info(op).operands);
      for (ir::ValueId& value : operands)
        value = b.bitcast(b.convert(value, unsigned_like(operand)), operand);
      ir::ValueId value = b.emit(op, ir::scalar_type(result), operands);
      if (result != DType::boolean) value = b.bitcast(value, unsigned_like(result));
      b.store(at(out, operations.size(), i), b.convert(value, DType::u64));
    }
  };
  if (form == Form::pipeline) {
    one_case(b.builtin(ir::Builtin::group_id));
  } else {
    b.repeat(b.builtin(ir::Builtin::group_count, 1),
             [&](ir::ValueId) { one_case(b.builtin(ir::Builtin::group_id)); });
  }
  b.return_();
  return module;
}

void expect_as_on_host(const std::vector<Operation>& operations, const std::vector<Operands>& cases,
                       Form form) {
  const ir::Module module = kernel(operations, form);
  ASSERT_EQ(emit::verilog::generate(module).pipelined, form == Form::pipeline);
  test::Buffers buffers{{}, std::vector<std::uint32_t>(2 * cases.size() * operations.size())};
  for (const Operands& operands : cases) {
    for (const Bits bits : operands) {
      buffers[0].push_back(static_cast<std::uint32_t>(bits));
      buffers[0].push_back(static_cast<std::uint32_t>(bits >> 32));
    }
  }
  const BusOptions bus{4, form == Form::pipeline ? 1U : 0U};
  buffers = test::run(*open_insides(bus), module, {static_cast<std::uint32_t>(cases.size()), 1, 1},
                      buffers);

  for (std::size_t which = 0; which < operations.size(); ++which) {
    const auto [op, operand, result] = operations[which];
    const auto is_nan = [type = result](Bits bits) {
      return std::isnan(ir::to_double(type, bits));
    };
    for (std::size_t i = 0; i < cases.size(); ++i) {
      const Operands x{cut(operand, cases[i][0]), cut(operand, cases[i][1]),
                       cut(operand, cases[i][2])};
      const Bits expected = ir::evaluate(op, operand, result, x[0], x[1], x[2]);
      const std::size_t word = 2 * (i * operations.size() + which);
      const Bits actual = buffers[1][word] | Bits{buffers[1][word + 1]} << 32;
      if (actual == expected || (is_nan(actual) && is_nan(expected))) continue;
      ADD_FAILURE() << text("{} of {} {:#x}, {:#x}, {:#x} gives {} {:#x}, not {:#x}",
                            ir::info(op).name, to_string(operand), x[0], x[1], x[2],
                            to_string(result), actual, expected);
      break;
    }
  }
}

/// Long runs of ones and zeros make ties and carries, which evenly random bits almost never do.
Bits runs_of_bits(std::mt19937_64& random) {
  Bits bits = random() % 3 == 0 ? random() : 0;
  for (auto runs = random() % 4; runs > 0; --runs) bits ^= ~Bits{0} >> random() % 64;
  return bits;
}

std::vector<Operands> integer_cases(DType type, std::size_t count) {
  const Bits top = Bits{1} << (bits_in(type) - 1);
  const std::array<Bits, 7> edges{0, 1, 2, top - 1, top, top + 1, ~Bits{0}};
  std::vector<Operands> cases;
  for (const Bits a : edges) {
    for (const Bits b : edges) cases.push_back({a, b, 0});
  }
  std::mt19937_64 random(1);
  while (count-- > 0) cases.push_back({runs_of_bits(random), runs_of_bits(random), 0});
  return cases;
}

std::vector<Operands> float_cases(DType type, std::size_t count) {
  const unsigned fraction = type == DType::f32 ? 23 : 52;
  const Bits sign = Bits{1} << (bits_in(type) - 1);
  const Bits normal = Bits{1} << fraction;
  const Bits infinity = sign - normal;
  const Bits one = ir::bits_of(type, 1);
  std::vector<Bits> edges;
  for (const Bits edge : {Bits{0}, Bits{1}, normal - 1, normal, one - normal, one, one + normal / 2,
                          infinity - 1, infinity, infinity + 1}) {
    edges.insert(edges.end(), {edge, edge | sign});
  }
  std::mt19937_64 random(1);
  const auto edge = [&] { return edges[random() % edges.size()]; };
  const auto any = [&] {
    const Bits exponent = random() % 4 == 0 ? random() << fraction : edge();
    const Bits moved = random() % 2 == 0 ? 0 : (random() % 141 - 70) << fraction;
    return cut(type,
               ((exponent + moved) & ~(normal - 1)) | (runs_of_bits(random) >> (64 - fraction)));
  };
  std::vector<Operands> cases;
  for (const Bits a : edges) {
    for (const Bits b : edges) cases.push_back({a, b, edge()});
  }
  while (count-- > 0) {
    // Sums that cancel, or whose terms overlap in part.
    const auto near = [&](Bits bits) {
      const Bits moved = random() % 2 == 0 ? random() % 5 - 2 : (random() % 121 - 60) << fraction;
      return cut(type, (bits + moved) ^ (random() & sign));
    };
    const Bits a = any();
    const Bits b = random() % 4 == 0 ? near(a) : any();
    const Bits product = ir::evaluate(Op::multiply, type, type, a, b);
    cases.push_back({a, b, random() % 2 == 0 ? near(product) : any()});
  }
  return cases;
}

std::vector<Operation> float_arithmetic(DType type) {
  std::vector<Operation> operations;
  for (const Op op : {Op::add, Op::subtract, Op::multiply, Op::fma, Op::divide, Op::sqrt, Op::min,
                      Op::max, Op::floor, Op::ceil, Op::trunc, Op::rint}) {
    operations.push_back({op, type});
  }
  for (const Op op : {Op::equal, Op::not_equal, Op::less, Op::less_equal})
    operations.push_back({op, type, DType::boolean});
  return operations;
}

std::vector<Operation> conversions(DType from, std::initializer_list<DType> targets) {
  std::vector<Operation> operations;
  for (const DType to : targets) operations.push_back({Op::convert, from, to});
  return operations;
}

std::vector<Operation> operator+(std::vector<Operation> a, const std::vector<Operation>& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

std::vector<Operation> integer_arithmetic(DType type) {
  std::vector<Operation> operations = conversions(type, {DType::f32, DType::f64});
  for (const Op op : {Op::multiply, Op::divide, Op::remainder, Op::shift_left, Op::shift_right,
                      Op::min, Op::abs, Op::bit_count, Op::leading_zeros, Op::bit_reverse}) {
    operations.push_back({op, type});
  }
  return operations;
}

TEST_F(Fpga, PipelinedF32ArithmeticIsTheHosts) {
  expect_as_on_host(float_arithmetic(DType::f32), float_cases(DType::f32, 3000), Form::pipeline);
}

TEST_F(Fpga, PipelinedF32ConversionsAreTheHosts) {
  using enum DType;
  const auto operations = conversions(f32, {boolean, i8, u16, i32, u32, i64, u64, f16, bf16, f64}) +
                          conversions(f16, {f32}) + conversions(bf16, {f32});
  expect_as_on_host(operations, float_cases(f32, 3000), Form::pipeline);
}

TEST_F(Fpga, PipelinedIntegerArithmeticIsTheHosts) {
  expect_as_on_host(integer_arithmetic(DType::i32) + conversions(DType::u32, {DType::f32}),
                    integer_cases(DType::i32, 1000), Form::pipeline);
}

TEST_F(Fpga, AStateMachinesF64ArithmeticIsTheHosts) {
  using enum DType;
  expect_as_on_host(float_arithmetic(f64) + conversions(f64, {i32, i64, u64, f32}),
                    float_cases(f64, 600), Form::state_machine);
}

TEST_F(Fpga, AStateMachinesIntegerArithmeticIsTheHosts) {
  using enum DType;
  expect_as_on_host(integer_arithmetic(i64) + integer_arithmetic(u64) + integer_arithmetic(i8),
                    integer_cases(i64, 200), Form::state_machine);
}

}  // namespace
}  // namespace wavekiln::fpga
