// Arithmetic in every type gives the same after `lower_for_shading` as `ir::evaluate` does.
#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <random>

#include "ir/builder.h"
#include "passes/before_after.h"
#include "passes/run_lowered.h"
#include "passes/shading/guard_floats.h"
#include "random/kernels/run.h"
#include "support/format.h"

namespace wavekiln::passes {
namespace {

using namespace ir;
using enum DType;
using test::Buffers;

constexpr std::array integers{i8, u8, i16, u16, i32, u32, i64, u64};
constexpr std::array numbers{i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32, f64};
constexpr std::uint32_t edge_count = 32;
constexpr ShadingOptions least_with_f64{.f64 = true};
constexpr ShadingOptions most{.f64 = true,
                              .converts_f16 = true,
                              .fma = true,
                              .bit_operations = true,
                              .precise = true,
                              .max_shared_bytes = 65536};

/// Values at the ends of ranges and between two roundings, and then random ones of every size.
std::vector<Bits> edges(DType type) {
  std::vector<Bits> values;
  const Bits ones = identity_bits(Combine::bit_and, type);
  if (is_float(type)) {
    for (const double x :
         {0.0,           -0.0,   1.5,          -0.75,          255.5,         -129.0,      65520.0,
          0x1p-24,       0x1p31, 0x1p32,       -0x1.234568p40, 0x1.fffffep62, 0x1p63,      -0x1p63,
          0x1.fffffep63, 0x1p64, 4294967297.5, HUGE_VAL,       -HUGE_VAL,     std::nan("")}) {
      values.push_back(bits_of(type, x));
    }
  } else {
    values = {0, 1, 2, 7, 31, 32, 33, 63, 64, ones, ones - 1, ones / 2, ones / 2 + 1};
    for (const Bits x : {0xFFFFFFFFULL, 0x100000000ULL, 0x8000008000000000ULL,
                         0x8000008000000001ULL, 0x0100000300000000ULL, 0x0020000000000001ULL}) {
      values.push_back(x & ones);
    }
  }
  std::mt19937_64 random(1);
  while (values.size() < edge_count) {
    const Bits bits = random() & ones;
    values.push_back(values.size() % 2 == 0 ? bits : bits >> random() % (8 * size_of(type)));
  }
  return values;
}

/// Has a thread for each pair of edges, which stores what `compute` makes of them.
struct PairKernel {
  PairKernel(DType from, DType to,
             const std::function<ValueId(Builder&, ValueId, ValueId)>& compute)
      : result(to), buffers(2) {
    module.group_size = {edge_count, 1, 1};
    module.subgroup_size = 8;
    const auto buffer = [&](DType type) {
      const TypeId array = module.types.array(scalar_type(type), 0);
      return module.add_param(module.types.pointer(Space::global, array), "");
    };
    const ValueId in = buffer(from);
    const ValueId out = buffer(to);
    Builder b(module, module.body);
    const ValueId x = b.load(b.element(in, b.builtin(Builtin::group_id)));
    const ValueId y = b.load(b.element(in, b.builtin(Builtin::local_id)));
    const ValueId value = b.convert(compute(b, x, y), to);
    b.store(b.element(out, b.builtin(Builtin::global_id)), value);
    b.return_();

    buffers[0].resize(edge_count * size_of(from) / 4);
    std::byte* place = std::as_writable_bytes(std::span(buffers[0])).data();
    for (const Bits bits : edges(from)) {
      place = std::copy_n(std::as_bytes(std::span(&bits, 1)).data(), size_of(from), place);
    }
    buffers[1].resize(size_of(to) * edge_count * edge_count / 4);
  }

  /// All NaNs count as one.
  [[nodiscard]] std::vector<Bits> values_in(const Buffers& after) const {
    std::vector<Bits> values(std::size_t{edge_count} * edge_count);
    const std::span bytes = std::as_bytes(std::span(after[1]));
    for (std::size_t i = 0; i < values.size(); ++i) {
      std::memcpy(&values[i], &bytes[i * size_of(result)], size_of(result));
      if (std::isnan(to_double(result, values[i]))) values[i] = ~Bits{0};
    }
    return values;
  }

  void expect_unchanged(const std::string& name) {
    module.name = name;
    const Size3 groups{edge_count, 1, 1};
    const auto expected = values_in(test::run(test::simulator(), module, groups, buffers));
    for (const ShadingOptions& options : {least_with_f64, most}) {
      const auto actual = values_in(test::run_lowered(module, options, groups, buffers));
      const auto [wanted, got] = std::ranges::mismatch(expected, actual);
      ASSERT_TRUE(got == actual.end())
          << text("{}: pair {} gives {:#x}, not {:#x}", name, got - actual.begin(), *got, *wanted);
    }
  }

  Module module;
  DType result;
  Buffers buffers;
};

void check_operation(Op op, DType type) {
  // The result is also seen in a wider type, where bits above its own would show.
  for (const DType seen_as : {type, is_float(type) ? f64 : i64}) {
    PairKernel(type, seen_as, [&](Builder& b, ValueId x, ValueId y) {
      return b.op(op, info(op).operands == 1 ? Values{y} : Values{x, y});
    }).expect_unchanged(text("{} of {}", info(op).name, to_string(type)));
  }
}

TEST(ShadingArithmetic, IntegersOfEverySizeWrapAsBefore) {
  for (const DType type : integers) {
    for (auto op = static_cast<int>(Op::add); op <= static_cast<int>(Op::bit_reverse); ++op) {
      check_operation(static_cast<Op>(op), type);
    }
  }
}

TEST(ShadingArithmetic, ComparesEveryTypeAsBefore) {
  for (const DType type : numbers) {
    for (const Op op : {Op::equal, Op::not_equal, Op::less, Op::less_equal}) {
      check_operation(op, type);
    }
  }
}

TEST(ShadingArithmetic, FloatsOfEverySizeRoundAsBefore) {
  for (const DType type : {f16, bf16, f32, f64}) {
    for (const Op op : {Op::add, Op::multiply, Op::divide, Op::remainder, Op::min, Op::max,
                        Op::negate, Op::trunc, Op::rint}) {
      check_operation(op, type);
    }
  }
}

TEST(ShadingArithmetic, ConvertsBetweenAllTypesAsBefore) {
  for (const DType from : numbers) {
    for (const DType to : numbers) {
      PairKernel(from, is_float(to) ? f64 : i64, [&](Builder& b, ValueId, ValueId y) {
        return b.convert(y, to);
      }).expect_unchanged(text("{} to {}", to_string(from), to_string(to)));
    }
  }
}

TEST(ShadingArithmetic, DividesByConstantsAsBefore) {
  for (const DType type : {i8, i64, u64}) {
    for (const std::int64_t divisor : {0LL, -1LL, 10LL, 64LL, -7LL, 1LL << 32, 3LL << 40}) {
      for (const Op op : {Op::divide, Op::remainder, Op::multiply, Op::shift_right}) {
        PairKernel(type, type, [&](Builder& b, ValueId, ValueId y) {
          return b.with_constant(op, y, divisor);
        }).expect_unchanged(text("{} of {} by {}", info(op).name, to_string(type), divisor));
      }
    }
  }
}

TEST(ShadingArithmetic, SubgroupsCombineTheirActiveLanesAsBefore) {
  for (const DType type : {i8, u16, i64, u64}) {
    for (const Combine how : {Combine::add, Combine::multiply, Combine::min, Combine::max,
                              Combine::bit_and, Combine::bit_xor}) {
      for (const int form : {0, 1, 2}) {
        PairKernel(type, i64,
                   [&](Builder& b, ValueId x, ValueId y) {
                     const auto combined = [&] {
                       const ValueId z = b.add(x, y);
                       return Values{form == 2 ? b.emit(Op::subgroup_reduce, b.type_id(z), {z},
                                                        immediates(how))
                                               : b.emit(Op::subgroup_scan, b.type_id(z), {z},
                                                        immediates(how, form))};
                     };
                     return b.if_else(b.less(x, y), combined, [&] { return Values{x}; })[0];
                   })
            .expect_unchanged(
                text("form {} of {} of {}", form, info(op_for(how)).name, to_string(type)));
      }
    }
  }
}

TEST(ShadingArithmetic, CountsALoopAcrossTheLowWord) {
  PairKernel(i64, i64, [&](Builder& b, ValueId x, ValueId y) {
    const ValueId begin = b.with_constant(Op::shift_right, x, 1);
    const ValueId end = b.with_constant(Op::add, begin, 5LL << 30);
    return b.for_loop(
        begin, end, b.integer(i64_type, 1 << 30), {y},
        [&](ValueId index, const Values& sum) { return Values{b.add(sum[0], index)}; })[0];
  }).expect_unchanged("a loop");
}

TEST(ShadingArithmetic, PassesScalarsOfEverySizeAsWords) {
  for (const DType type : numbers) {
    PairKernel kernel(type, type, [&](Builder& b, ValueId, ValueId) {
      return b.module().add_param(scalar_type(type), "scalar");
    });
    const Bits bits = 0x8123456789AB8DEF & identity_bits(Combine::bit_and, type);
    kernel.buffers.push_back(
        {static_cast<std::uint32_t>(bits), static_cast<std::uint32_t>(bits >> 32)});
    const Buffers after =
        test::run_lowered(kernel.module, least_with_f64, {1, 1, 1}, kernel.buffers);
    EXPECT_EQ(kernel.values_in(after)[0], bits) << to_string(type);
  }
}

TEST(ShadingArithmetic, RefusesF64WhereTheTargetLacksIt) {
  PairKernel kernel(f32, f64, [](Builder&, ValueId x, ValueId) { return x; });
  EXPECT_THAT([&] { lower_for_shading(kernel.module, {}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("convert uses f64")));
}

TEST(ShadingArithmetic, RandomKernelsGiveTheSame) {
  int refused = 0;
  constexpr unsigned seeds = 400;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const test::RandomKernel kernel = test::random_kernel(seed, seed % 3 == 0 ? 64 : 8);
    const Buffers expected = simulate(kernel, kernel.module);
    try {
      const Buffers actual = test::run_lowered(kernel.module, seed % 2 == 0 ? least_with_f64 : most,
                                               kernel.groups, kernel.buffers);
      ASSERT_EQ(find_difference(kernel, expected, actual), std::nullopt) << "seed " << seed;
    } catch (const Error& error) {
      ASSERT_THAT(error.what(), testing::HasSubstr("no 64-bit atomics")) << "seed " << seed;
      ++refused;
    }
  }
  EXPECT_LT(refused, seeds / 8);
}

void hide(void (*pass)(Module&, const HiddenZero&), const std::string& before,
          const std::string& after) {
  const auto ending = "\n%w = bitcast %r : u32\nstore %p, %w";
  const auto with_y_as_zero = [&](Module& module) {
    pass(module, [&] { return module.params[4].value; });
  };
  test::expect_becomes(with_y_as_zero, before + ending, after + ending);
}

TEST(GuardFloats, HidesASumFromTheNextOne) {
  hide(hide_groupings, R"(
    %c = constant [12582912] : f32
    %a = add %f, %c : f32
    %r = subtract %a, %c : f32)",
       R"(
    %c = constant [12582912] : f32
    %a = add %f, %c : f32
    %b = bitcast %a : u32
    %h = xor %b, %y : u32
    %g = bitcast %h : f32
    %r = subtract %g, %c : f32)");
}

TEST(GuardFloats, HidesThatANumberIsTakenFromItself) {
  hide(hide_groupings, "%r = subtract %f, %f : f32", R"(
    %b = bitcast %f : u32
    %h = xor %b, %y : u32
    %g = bitcast %h : f32
    %r = subtract %f, %g : f32)");
}

TEST(GuardFloats, LeavesADotProductAlone) {
  const std::string dot = "%a = fma %f, %f, %f : f32\n%r = fma %f, %f, %a : f32";
  hide(hide_groupings, dot, dot);
}

TEST(GuardFloats, TakesTheNumberWhereTheBitsOfTheOtherOperandShowANaN) {
  const std::string start = "%c = constant [1] : f32\n%m = min %f, %c : f32\n";
  const std::string guard = R"(
    %bits = bitcast %f : u32
    %mask = constant [2147483647] : u32
    %size = and %bits, %mask : u32
    %infinity = constant [2139095040] : u32
    %nan = less %infinity, %size : bool
    %r = select %nan, %c, %m : f32
    %w = bitcast %r : u32
    store %p, %w)";
  const std::string plain = start + "%w = bitcast %m : u32\nstore %p, %w";
  test::expect_becomes(guard_nans, plain, start + guard);
}

TEST(GuardFloats, HidesAComparisonThatMayMeetANaN) {
  hide(hide_comparisons, R"(
    %c = constant [2] : f32
    %b = less %f, %c : bool
    %r = select %b, %f, %c : f32)",
       R"(
    %c = constant [2] : f32
    %bits = constant [1073741824] : u32
    %h = xor %y, %bits : u32
    %g = bitcast %h : f32
    %b = less %f, %g : bool
    %never = not_equal %y, %0 : bool
    %d = not_equal %b, %never : bool
    %r = select %d, %f, %c : f32)");
}

TEST(GuardFloats, HidesAnInfinity) {
  hide(hide_special_constants, "%c = constant [inf] : f32\n%r = min %f, %c : f32", R"(
    %c = constant [2139095040] : u32
    %h = xor %y, %c : u32
    %g = bitcast %h : f32
    %r = min %f, %g : f32)");
}

}  // namespace
}  // namespace wavekiln::passes
