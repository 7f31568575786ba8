// Variable pointers on the device under test; and buffer device addresses and robust access, which
// only a driver asks for, on the interpreter and the host's cores.
#include <spirv/unified1/spirv.hpp11>

#include "interp/interpreter.h"
#include "ir/verify.h"
#include "passes/guard_accesses.h"
#include "passes/optimize.h"
#include "shaders/shaders.h"
#include "spirv/reader/read.h"
#ifdef WAVEKILN_WITH_CPU
#include "backends/cpu/device.h"
#include "hal/host_device.h"
#endif

namespace {

namespace reader = wk::spirv::reader;
using testing::ElementsAre;
using wk::ErrorCode;
using Words = std::vector<std::uint32_t>;

TEST(VariablePointers, LeadWhereTheyWereLastSet) {
  const Words first{10, 11, 12, 13, 14, 15, 16, 17};
  const Words second{100, 200, 300, 400, 500, 600, 700, 800, 900};
  Words expected;
  for (std::uint32_t i = 0; i < 8; ++i) {
    const bool odd = i % 2 != 0;
    const Words& picked = odd ? second : first;
    expected.insert(expected.end(), {first[i] + 600, picked[i], 9, odd ? 0U : 1U, i * i, 7,
                                     odd ? 7 - i : 8, odd ? 8 : 7 - i});
  }
  const auto results = device().zeros<std::uint32_t>(expected.size());
  wk::Shader::from_file(module_path("assembly/variable_pointers"))
      .launch(device(), 1,
              wk::ShaderArguments()
                  .bind(0, device().upload(first))
                  .bind(1, device().upload(second))
                  .bind(2, results));
  EXPECT_EQ(results.download(), expected);
}

/// The first instruction of a kind, from its first word on.
std::span<std::uint32_t> find(Words& words, spv::Op op) {
  std::size_t at = 5;
  while ((words.at(at) & 0xFFFF) != static_cast<std::uint32_t>(op)) at += words[at] >> 16;
  return std::span(words).subspan(at, words[at] >> 16);
}

TEST(ReaderOfPointers, NamesWhatIsWrongWithThem) {
  using enum spv::Op;
  const auto refuses = [](const char* name, const std::string& message, const auto& damage) {
    Words words = module_words(name);
    damage(words);
    EXPECT_TRUE(throws(ErrorCode::invalid_kernel, message,
                       [&] { reader::read(words, {.device_addresses = true}); }));
  };
  const char* const variable = "assembly/variable_pointers";
  refuses(variable, "OpPtrAccessChain: the type of its pointer has no ArrayStride", [](Words& it) {
    const auto first = find(it, OpDecorate);
    first.data()[4 + 4 + 3] = 0;  // The third decoration's stride.
  });
  refuses(variable, "OpPtrEqual: its pointers differ in type",
          [](Words& it) { find(it, OpPtrEqual)[4] = find(it, OpFunctionCall)[2]; });
  refuses(variable, "a pointer to Input cannot be a variable pointer",
          [](Words& it) { find(it, OpReturnValue)[1] = find(it, OpDecorate)[1]; });
  refuses("glsl/addresses", "only a pointer to PhysicalStorageBuffer can be declared ahead",
          [](Words& it) { find(it, OpTypeForwardPointer)[2] = 12; });
}

/// What a driver does with a shader. The parameter says whether the interpreter runs it.
class ReaderForDrivers : public testing::TestWithParam<std::tuple<std::string, bool>> {
 protected:
  using Bytes = std::span<std::byte>;

  template <class T>
  static Bytes bytes(std::vector<T>& values) {
    return std::as_writable_bytes(std::span(values));
  }
  static std::uint64_t address(const void* place) {
    return reinterpret_cast<std::uintptr_t>(place);
  }
  static bool interprets() { return std::get<1>(GetParam()); }

  /// Of one workgroup. An array's further descriptors follow its binding among `buffers`.
  static void run(const std::string& name, int which, const std::vector<Bytes>& buffers,
                  const std::vector<std::uint64_t>& pushed) {
    using Kind = reader::Source::Kind;
    reader::Translation read = reader::read(module_words(name, std::get<0>(GetParam())),
                                            {.constants = {{0, which}}, .device_addresses = true});
    std::vector<wk::interp::Argument> arguments;
    for (const reader::Source& source : read.sources) {
      if (source.kind == Kind::memory) {
        arguments.push_back({.by_address = true});
      } else if (source.kind == Kind::push_word) {
        const std::uint64_t both = pushed.at(source.offset / 8);
        arguments.push_back({.bits = both >> source.offset % 8 * 8 & UINT32_MAX});
      } else if (source.kind == Kind::buffer) {
        arguments.push_back(
            {buffers.at(read.description.bindings[source.resource].binding + source.element)});
      } else {
        const wk::ir::Type& pointer =
            read.module.type(read.module.params[arguments.size() - 1].value);
        arguments.push_back(
            {.bits = arguments.back().memory.size() / read.module.types[pointer.element].stride});
      }
    }
    for (const auto& length : wk::passes::guard_accesses(
             read.module, {.reports = false, .unbounded = reader::unbounded_parameters(read)})) {
      arguments.push_back({.bits = length.value(arguments[length.buffer].memory.size())});
    }
    wk::ir::verify(read.module);
    std::vector<wk::interp::Argument> reachable;
    reachable.reserve(buffers.size());
    for (const Bytes buffer : buffers) reachable.push_back({buffer, address(buffer.data())});
    if (interprets()) return wk::interp::run(read.module, {1, 1, 1}, arguments, reachable);
#ifdef WAVEKILN_WITH_CPU
    wk::passes::optimize(read.module);
    std::vector<wk::hal::Argument> words;
    words.reserve(arguments.size());
    for (const auto& it : arguments) words.push_back({.bits = it.bits + address(it.memory.data())});
    const auto cores =
        wk::backends::open_cpu_device(wk::simd::target_for(wk::InstructionSet::avx2));
    static_cast<wk::hal::HostDevice&>(*cores).launch(*cores->compile(read.module), {1, 1, 1},
                                                     words);
#endif
  }

  template <class T>
  static Words through_addresses(int which, std::vector<T>& from, std::size_t count) {
    Words to(count);
    run("glsl/addresses", which, {bytes(from), bytes(to)},
        {address(from.data()), address(to.data())});
    return to;
  }
};
#ifdef WAVEKILN_WITH_CPU
const std::vector<bool> interpreted{true, false};
#else
const std::vector<bool> interpreted{true};
#endif
INSTANTIATE_TEST_SUITE_P(, ReaderForDrivers,
                         testing::Combine(testing::ValuesIn(forms), testing::ValuesIn(interpreted)),
                         [](const auto& test) {
                           return std::get<0>(test.param) +
                                  (std::get<1>(test.param) ? "_interpreted" : "_compiled");
                         });

TEST_P(ReaderForDrivers, MovesVectorsThroughAddresses) {
  Words from = counting<std::uint32_t>(128);
  Words expected;
  for (std::uint32_t i = 0; i < 128; ++i) expected.push_back((i ^ 3) + 1);
  EXPECT_EQ(through_addresses(0, from, 128), expected);
}

TEST_P(ReaderForDrivers, FollowsAndStoresThePointersOfAList) {
  struct alignas(16) Node {
    const Node* next = nullptr;
    std::uint32_t value = 0;
  };
  std::vector<Node> nodes(32);
  Words expected(128);
  for (std::size_t i = 0; i < 32; ++i) {
    nodes[i] = {i < 3 ? nullptr : &nodes[i - 3], static_cast<std::uint32_t>(i * i)};
    expected[4 * i] = static_cast<std::uint32_t>(address(&nodes[i]));
    expected[4 * i + 1] = static_cast<std::uint32_t>(address(&nodes[i]) >> 32);
    for (const Node* at = &nodes[i]; at != nullptr; at = at->next) expected[4 * i + 2] += at->value;
  }
  EXPECT_EQ(through_addresses(1, nodes, 128), expected);
}

TEST_P(ReaderForDrivers, PassesAddressesThroughStructuresCallsAndWords) {
  Words from;
  for (std::uint32_t i = 0; i < 64; ++i) from.push_back(i * 37 % 64);
  Words expected;
  for (std::size_t i = 0; i < 32; ++i) expected.push_back(std::max(from[i], from[63 - i]));
  EXPECT_EQ(through_addresses(2, from, 32), expected);
}

TEST_P(ReaderForDrivers, TakesAtomicsBytesAndNegativeIndicesAtAnAddress) {
  std::vector<std::uint8_t> from = counting<std::uint8_t>(65);
  Words expected(3);
  for (std::size_t i = 0; i < 32; ++i) expected[i % 3] += from[64 - i];
  EXPECT_EQ(through_addresses(3, from, 3), expected);
}

TEST_P(ReaderForDrivers, ChecksAddressesInTheInterpreter) {
  Words from = counting<std::uint32_t>(32);
  EXPECT_EQ(through_addresses(4, from, 32), from);
  if (!interprets()) return;
  EXPECT_TRUE(throws(ErrorCode::kernel_fault, "data race between this write at byte 0 of a buffer",
                     [&] { through_addresses(5, from, 32); }));
  from.pop_back();
  EXPECT_TRUE(throws(ErrorCode::kernel_fault, "where no buffer has 4 bytes, in thread (31, 0, 0)",
                     [&] { through_addresses(4, from, 32); }));
}

TEST_P(ReaderForDrivers, KeepsWildIndicesInsideTheirArrays) {
  std::vector<std::int32_t> indices{-1, 0, 1, 2, 3, 4, INT32_MIN + 100, INT32_MAX, 1 << 20, -5};
  indices.resize(32, -77);
  Words results(8 * indices.size());
  // Of these only the middles are bound. The third vector straddles the end: its first
  // component can be read, and the whole of it is not written.
  Words quads = counting<std::uint32_t>(20);
  Words counters{50, 51, 52, 53};
  Words one{60};
  Words two{61};
  run("glsl/wild_indices", 0,
      {bytes(indices), bytes(results), bytes(quads).subspan(16, 40), bytes(counters).subspan(4, 8),
       bytes(one), bytes(two)},
      {0x47'0000'0046, 0x49'0000'0048});
  Words expected;
  for (const std::int32_t index : indices) {
    const auto at = static_cast<std::uint32_t>(index);
    const auto below = [&](std::uint32_t length, std::uint32_t value) {
      return at < length ? value : 0;
    };
    expected.insert(expected.end(),
                    {below(4, 10 + at), below(4, 21 + at), 10 + below(4, 20), below(3, 4 + 4 * at),
                     below(2, 51 + at), below(2, 60 + at), below(4, 70 + at), 2});
  }
  EXPECT_EQ(results, expected);
  EXPECT_THAT(quads,
              ElementsAre(0, 1, 2, 3, 7, 7, 7, 7, 7, 7, 7, 7, 12, 13, 14, 15, 16, 17, 18, 19));
  EXPECT_THAT(counters, ElementsAre(50, 52, 53, 53));
}

}  // namespace
