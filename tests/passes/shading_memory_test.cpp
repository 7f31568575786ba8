// Memory of any layout holds the same bytes after it has become words.
#include <gmock/gmock.h>

#include <algorithm>

#include "ir/builder.h"
#include "passes/before_after.h"
#include "passes/run_lowered.h"
#include "passes/shading/lower_memory_to_words.h"
#include "passes/shading/memory_uses.h"
#include "random/kernels/run.h"

namespace wavekiln::passes {
namespace {

using namespace ir;
using enum DType;
using test::Buffers;

constexpr std::uint32_t threads = 8;

Module empty_kernel() {
  Module module;
  module.group_size = {threads, 1, 1};
  return module;
}

ValueId add_buffer(Module& module, TypeId pointee) {
  return module.add_param(module.types.pointer(Space::global, pointee), "");
}

/// Buffers whose words all differ, and are no NaN in any float type.
Buffers noise(std::size_t count) {
  Buffers buffers(count, std::vector<std::uint32_t>(256));
  std::uint32_t state = 1;
  for (auto& words : buffers) {
    for (std::uint32_t& word : words) word = (state = state * 1664525 + 1013904223) & 0xBFFFBFFF;
  }
  return buffers;
}

void expect_same_bytes(const Module& module, const ShadingOptions& options) {
  const Buffers before = noise(module.params.size());
  const Buffers expected = test::run(test::simulator(), module, {1, 1, 1}, before);
  ASSERT_NE(expected, before);
  EXPECT_EQ(test::run_lowered(module, options, {1, 1, 1}, before), expected);
}

/// The shared variable of a lowered kernel.
ValueId shared_variable(const Module& module) {
  return std::ranges::find(module.body.body, Op::variable, &Inst::op)->result();
}

void copy_parts(Builder& b, ValueId to, ValueId from) {
  const Type& type = b.types()[b.type(from).element];
  if (type.kind <= TypeKind::vector) return b.store(to, b.load(from));
  for (std::uint32_t i = 0; i < type.count; ++i) {
    const ValueId part = b.element(to, b.u32(i));
    copy_parts(b, part, b.element(from, b.u32(i)));
  }
  for (std::size_t i = 0; i < type.members.size(); ++i) {
    const auto member = [&](ValueId whole) {
      const TypeId pointer = b.types().pointer(b.type(whole).space, type.members[i].type);
      return b.emit(Op::member, pointer, {whole}, {i});
    };
    const ValueId part = member(to);
    copy_parts(b, part, member(from));
  }
}

/// Each thread copies a record to a variable in `space`, and from there to another's place.
Module record_copy(const std::function<Type(Types&)>& record, std::uint32_t stride, Space space) {
  Module module = empty_kernel();
  const TypeId element = module.types.intern(record(module.types));
  const TypeId array = module.types.intern(
      {.kind = TypeKind::array, .element = element, .count = threads, .stride = stride});
  const ValueId in = add_buffer(module, array);
  const ValueId out = add_buffer(module, array);
  Builder b(module, module.body);
  const ValueId between = b.variable(space, array);
  const ValueId own = b.builtin(Builtin::local_index);
  const ValueId other = b.with_constant(Op::bit_xor, own, 5);
  const ValueId place = b.element(between, own);
  copy_parts(b, place, b.element(in, b.convert(own, i64)));
  b.barrier();
  const ValueId source = b.element(between, space == Space::shared ? other : own);
  copy_parts(b, b.element(out, space == Space::shared ? own : other), source);
  b.return_();
  return module;
}

void check_record(const std::function<Type(Types&)>& record, std::uint32_t stride) {
  expect_same_bytes(record_copy(record, stride, Space::thread), {.f64 = true});
  expect_same_bytes(record_copy(record, stride, Space::shared), {.f64 = true});
  expect_same_bytes(record_copy(record, stride, Space::shared),
                    {.f64 = true, .max_shared_bytes = 4096});
}

Type structure(std::vector<Member> members) {
  return {.kind = TypeKind::structure, .members = std::move(members)};
}

TEST(MemoryAsWords, CopiesAStructureWithGapsAndLeavesTheGaps) {
  check_record(
      [](Types& types) {
        return structure({{u8_type, 1},
                          {scalar_type(f16), 2},
                          {types.vector(i8, 3), 4},
                          {types.array(scalar_type(i16), 3), 10},
                          {types.vector(f32, 3), 16},
                          {types.vector(i64, 2), 32},
                          {f64_type, 48}});
      },
      64);
}

TEST(MemoryAsWords, CopiesRecordsThatStraddleWords) {
  check_record([](Types& types) { return types[types.vector(u8, 3)]; }, 3);
  check_record([](Types& types) { return types[types.vector(bf16, 3)]; }, 6);
  check_record(
      [](Types& types) {
        return structure({{scalar_type(f16), 0}, {types.array(u8_type, 16), 2}});
      },
      18);
}

TEST(MemoryAsWords, GivesSharedBytesAWordEachOnlyIfThereIsRoom) {
  for (const std::uint64_t room : {31U, 32U}) {
    Module module = record_copy([](Types& types) { return types[u8_type]; }, 1, Space::shared);
    lower_for_shading(module, {.max_shared_bytes = room});
    const ValueId variable = shared_variable(module);
    EXPECT_EQ(module.types.size_of(module.type(variable).element), room == 32 ? 32 : threads);
    EXPECT_EQ(find_memory_uses(module).get(variable).atomic, room != 32);
  }
}

/// Each thread copies `count` neighbours.
Module neighbour_copy(DType type, std::uint32_t count) {
  Module module = empty_kernel();
  const ValueId in = add_buffer(module, module.types.array(scalar_type(type), 0));
  const ValueId out = add_buffer(module, module.types.array(scalar_type(type), 0));
  Builder b(module, module.body);
  const ValueId first = b.with_constant(Op::multiply, b.builtin(Builtin::local_index), count);
  const ValueId value = b.load(b.element(in, first), count);
  b.store(b.element(out, first), value);
  b.return_();
  return module;
}

TEST(MemoryAsWords, MovesNeighboursInAsFewInstructionsAsTheyFill) {
  for (const DType type : {i8, f16, f32, u64}) {
    for (const std::uint32_t count : {1U, 2U, 4U, 8U}) {
      Module module = neighbour_copy(type, count);
      expect_same_bytes(module, {});
      lower_for_shading(module, {});
      const auto uses = find_memory_uses(module);
      const MemoryUse in = uses.get(module.params[0].value);
      const MemoryUse out = uses.get(module.params[1].value);
      const std::size_t words = size_of(type) * count / 4;
      EXPECT_EQ(in.load_widths, std::clamp<std::size_t>(words, 1, 4));
      EXPECT_FALSE(in.written());
      EXPECT_EQ(out.store_widths, std::min<std::size_t>(words, 4));
      EXPECT_EQ(out.atomic, words == 0);
      EXPECT_EQ(test::count_of(Op::load, module), std::max<std::size_t>(words / 4, 1));
    }
  }
}

TEST(MemoryAsWords, MergesPartOfAWordPlainlyWhereThereAreNoAtomics) {
  Module module = neighbour_copy(u8, 2);
  module.group_size = {1, 1, 1};
  expect_same_bytes(module, {.atomics = false});
  lower_for_shading(module, {.atomics = false});
  EXPECT_EQ(test::count_of(Op::atomic, module), 0);
}

/// All threads combine their own values into one place.
Module contended(DType type, Combine how) {
  Module module = empty_kernel();
  const TypeId array = module.types.array(scalar_type(type), 0);
  const ValueId place = add_buffer(module, array);
  Builder b(module, module.body);
  const ValueId own = b.convert(b.builtin(Builtin::local_index), i32);
  const ValueId value = b.convert(
      b.with_constant(Op::multiply, b.with_constant(Op::subtract, own, 4), 1 << 29), type);
  const Immediates relaxed = immediates(how, Scope::device, Order::relaxed);
  b.store(b.element(place, b.with_constant(Op::add, own, 1)), value);
  b.emit(Op::atomic, scalar_type(type), {b.element(place, b.u32(0)), value}, relaxed);
  b.return_();
  return module;
}

TEST(MemoryAsWords, KeepsTheSignInContendedAtomics) {
  for (const Combine how : {Combine::min, Combine::max, Combine::add}) {
    expect_same_bytes(contended(i32, how), {});
  }
}

TEST(MemoryAsWords, AddsFloatsAtomically) {
  const Buffers after =
      test::run_lowered(contended(f32, Combine::add), {}, {1, 1, 1}, {{0, 0, 0, 0, 0, 0, 0, 0, 0}});
  EXPECT_EQ(after[0][0], bits_of(f32, -0x1p31));
}

TEST(MemoryAsWords, RefusesAtomicsOf64Bits) {
  for (const DType type : {u64, f64}) {
    Module module = contended(type, Combine::add);
    EXPECT_THAT([&] { lower_for_shading(module, {.f64 = true}); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("no 64-bit atomics")));
  }
}

TEST(MemoryAsWords, StoresAHalfWordWithoutTouchingItsNeighbour) {
  const auto lower_all_but_the_table = [](Module& module) {
    const TypeId table = module.type_id(module.params[2].value);
    lower_memory_to_words(module, {});
    module.set_type(module.params[2].value, table);
  };
  test::expect_becomes(lower_all_but_the_table, R"(
    %a = variable [0, 0] : ptr<shared, array<u16, 64, 2>>
    %h = convert %x : u16
    %e = element %a, %t : ptr<shared, u16>
    store %e, %h)",
                       R"(
    %a = variable [16, 0] : ptr<shared, array<u32, 32, 4>>
    %h = convert %x : u16
    %v = convert %h : u32
    %word = shift_right %t, %1 : u32
    %odd = and %t, %1 : u32
    %16 = constant [16] : u32
    %bit = multiply %odd, %16 : u32
    %ones = constant [65535] : u32
    %mask = shift_left %ones, %bit : u32
    %others = not %mask : u32
    %placed = shift_left %v, %bit : u32
    %e = element %a, %word : ptr<shared, u32>
    %b = atomic [and, workgroup, relaxed] %e, %others : u32
    %c = atomic [or, workgroup, relaxed] %e, %placed : u32)");
}

}  // namespace
}  // namespace wavekiln::passes
