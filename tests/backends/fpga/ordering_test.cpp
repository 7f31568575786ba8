// A thread's accesses keep their order when buffers of different types are the same memory. A
// pipeline has to mend that order, and a state machine to keep its cache in step.
#include <random>

#include "backends/fpga/fixture.h"
#include "emit/verilog/source.h"
#include "ir/builder.h"
#include "random/kernels/run.h"

namespace wavekiln::fpga {
namespace {

using ir::Op;
using ir::ValueId;

constexpr std::array types{DType::u8, DType::u16, DType::u32, DType::u64};
constexpr std::uint32_t threads = 512;
/// Each thread has this many, so two share each line of the bus.
constexpr std::uint32_t own_bytes = 8;

/// Takes a buffer of each of `types`, and one with a number for each thread. That number decides
/// where the accesses go and which are made, and is replaced with a digest of what was loaded.
ir::Module kernel(bool in_loop) {
  ir::Module module;
  module.name = "ordering";
  module.group_size = {64, 1, 1};
  const auto add_buffer = [&](DType type) {
    const ir::TypeId array = module.types.array(ir::scalar_type(type), 0);
    return module.add_param(module.types.pointer(ir::Space::global, array), "buffer");
  };
  ir::Values buffers;
  for (const DType type : types) buffers.push_back(add_buffer(type));
  const ValueId numbers = add_buffer(DType::u64);

  ir::Builder b(module, module.body);
  const ValueId thread = b.builtin(ir::Builtin::global_id);
  const auto accesses = [&](ValueId /*trip*/) {
    const ValueId number = b.load(b.element(numbers, thread));
    ValueId digest = number;
    // Each size is stored after, and loaded after, a larger, an equal and a smaller one.
    constexpr std::array<std::size_t, 6> sizes{2, 0, 3, 1, 1, 2};
    for (std::size_t step = 0; step < 2 * sizes.size(); ++step) {
      const bool stores = step % 2 == 0;
      const std::size_t size = sizes[(step / 2 + (stores ? 0 : 1)) % sizes.size()];
      const ValueId choice =
          b.convert(b.with_constant(Op::shift_right, number, static_cast<std::int64_t>(5 * step)),
                    DType::u32);
      const std::uint32_t count = own_bytes >> size;
      const ValueId index =
          b.add(b.multiply(thread, b.u32(count)), b.bit_and(choice, b.u32(count - 1)));
      const ValueId place = b.element(buffers[size], index);
      if (stores) {
        b.if_then(b.less(b.u32(0), b.bit_and(choice, b.u32(24))),
                  [&] { b.store(place, b.convert(digest, types[size])); });
      } else {
        digest =
            b.add(b.with_constant(Op::multiply, digest, 3), b.convert(b.load(place), DType::u64));
      }
    }
    b.store(b.element(numbers, thread), digest);
  };
  if (in_loop) {
    b.repeat(b.with_constant(Op::add, b.builtin(ir::Builtin::group_count, 1), 1), accesses);
  } else {
    accesses(ir::no_value);
  }
  b.return_();
  return module;
}

TEST_F(Fpga, AccessesOfAllSizesToAliasedBuffersKeepTheirOrder) {
  std::mt19937 random(1);
  test::Buffers buffers(2, std::vector<std::uint32_t>(2 * threads));
  for (auto& buffer : buffers) std::ranges::generate(buffer, std::ref(random));
  constexpr std::array<std::size_t, 5> sources{0, 0, 0, 0, 1};
  const ir::Size3 groups{threads / 64, 1, 1};
  for (const bool in_loop : {false, true}) {
    const ir::Module module = kernel(in_loop);
    ASSERT_EQ(emit::verilog::generate(module).pipelined, !in_loop);
    const test::Buffers expected = test::run(test::simulator(), module, groups, buffers, sources);
    for (const BusOptions& bus : {BusOptions{1, 0}, BusOptions{4, 1}, BusOptions{100, 2}}) {
      EXPECT_EQ(test::run(*open_insides(bus), module, groups, buffers, sources), expected)
          << (in_loop ? "a state machine" : "a pipeline") << ", latency " << bus.latency;
    }
  }
}

}  // namespace
}  // namespace wavekiln::fpga
