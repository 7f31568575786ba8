// The instructions that each kind of processor gets, and the module library's boundary.
#include "jit/machine_code.h"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <llvm-c/Target.h>
#include <wavekiln/generate.h>
#include <wavekiln/wavekiln.h>

#include "ir/text.h"
#include "jit/interface.h"
#include "simd/lower.h"

namespace wavekiln::jit {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

struct Processor {
  InstructionSet set;
  const char* triple;
  const char* name;
  const char* product;  ///< A full-width f32 multiplication, in its assembly language.
  const char* stack;
};

void PrintTo(const Processor& processor, std::ostream* out) { *out << processor.name; }

void initialize_targets() {
  LLVMInitializeAllTargetInfos();
  LLVMInitializeAllTargets();
  LLVMInitializeAllTargetMCs();
  LLVMInitializeAllAsmPrinters();
}

class CrossCompile : public testing::TestWithParam<Processor> {
 protected:
  /// The assembly text of the first kernel that `work` launches.
  static std::string assembly(const std::function<void(const Device&)>& work) {
    return assembly(ir::parse(experimental::generate_code("ir", work).at(0).contents));
  }

  static std::string assembly(ir::Module module) {
    initialize_targets();
    const simd::Target target = simd::target_for(GetParam().set);
    simd::lower(module, {target, simd::Overlap::none});
    const Machine machine{GetParam().triple, GetParam().name, "", target.mask_registers};
    return generate(module, machine, "kernel", LLVMAssemblyFile).file;
  }
};

const Kernel saxpy = [](Val<float> a, Span<const float> x, Span<float> y) {
  const auto i = global_id().x;
  WK_IF (i < y.size()) {
    y[i] += a * x[i];
  }
};

TEST_P(CrossCompile, ThreadsUseWholeRegisters) {
  const std::string text = assembly([](const Device& device) {
    device.launch(saxpy, Threads{1000}, 2.0F, device.empty<float>(1000), device.empty<float>(1000));
  });
  EXPECT_THAT(text, ContainsRegex(GetParam().product));
  EXPECT_THAT(text, Not(HasSubstr("gather")));
}

TEST_P(CrossCompile, AKernelsCodeDoesNotDependOnWhatWasCompiledBefore) {
  const auto work = [](const Device& device) {
    device.launch(saxpy, Threads{1000}, 2.0F, device.empty<float>(1000), device.empty<float>(1000));
  };
  const Kernel other = [](Span<float> x) { x[global_id().x] = exp(x[global_id().x]); };
  const std::string first = assembly(work);
  EXPECT_NE(first, assembly([&](const Device& device) {
              device.launch(other, Groups{1, 64}, device.empty<float>(64));
            }));
  EXPECT_EQ(assembly(work), first);
}

TEST_P(CrossCompile, MathsAndHalvesCallNothing) {
  const Kernel kernel = [](Span<Float16> x, Span<BFloat16> y, Span<std::uint32_t> bins) {
    const auto i = global_id().x;
    Shared<float> shared(64);
    shared[local_index()] = cast<float>(x[bins[i]]);
    barrier();
    WK_IF (shared[63U - local_index()] > 0.0F) {
      y[bins[i]] = cast<BFloat16>(tanh(cast<float>(y[i])));
      x[i] = cast<Float16>(exp(shared[0]));
      atomic_add(bins[i / 3U], 1U);
    }
  };
  const std::string text = assembly([&](const Device& device) {
    device.launch(kernel, Groups{1, 64}, device.empty<Float16>(64), device.empty<BFloat16>(64),
                  device.empty<std::uint32_t>(64));
  });
  EXPECT_THAT(text, Not(ContainsRegex("\t(callq|bl)\t")));
}

TEST_P(CrossCompile, AShuffleOfNarrowValuesThatAreThenWidenedCompiles) {
  const std::string text =
      assembly(ir::parse(R"(kernel "k" thread compute group(16, 1, 1) subgroup(16) {
    param %data "" : ptr<global, array<u64, 0, 8>>
    param %lanes "" : ptr<global, array<u32, 0, 4>>
    %t = builtin [local_index, 0] : u32
    %source = element %lanes, %t : ptr<global, u32>
    %lane = load %source : u32
    %narrow = convert %t : u16
    %shuffled = subgroup_shuffle %narrow, %lane : u16
    %wide = convert %shuffled : u64
    %place = element %data, %t : ptr<global, u64>
    store %place, %wide
    return
  })"));
  EXPECT_THAT(text, Not(ContainsRegex("\t(callq|bl)\t")));
}

TEST_P(CrossCompile, AMatrixProductKeepsItsBlockInRegisters) {
  const Kernel kernel = [](Matrix<const float> a, Matrix<float> c) {
    for (const auto [row, col] : distribute(c.tiles(48, 64))) {
      c.tiles(48, 64).store(
          row, col,
          mma(a.tiles(48, 64).load(row, 0), a.tiles(64, 64).load(0, col), zeros<float>(48, 64)));
    }
  };
  const std::string text = assembly([&](const Device& device) {
    device.launch(kernel, device.empty(DType::f32, {64, 64}), device.empty(DType::f32, {64, 64}));
  });
  const auto is_product = [](const std::string& line) {
    return testing::Value(line, ContainsRegex(GetParam().product));
  };
  std::vector<std::string> lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  ASSERT_GE(std::ranges::count_if(lines, is_product), 32);
  const auto last = std::find_if(lines.rbegin(), lines.rend(), is_product).base();
  EXPECT_THAT(std::vector(std::ranges::find_if(lines, is_product), last),
              testing::Each(Not(HasSubstr(GetParam().stack))));
}

INSTANTIATE_TEST_SUITE_P(Processors, CrossCompile,
                         testing::Values(Processor{InstructionSet::sse2, "x86_64-linux-gnu",
                                                   "x86-64-v2", "mulps.*xmm", "%rsp"},
                                         Processor{InstructionSet::avx2, "x86_64-linux-gnu",
                                                   "haswell", "vfmadd.*ps.*ymm", "%rsp"},
                                         Processor{InstructionSet::avx512, "x86_64-linux-gnu",
                                                   "sapphirerapids", "vfmadd.*ps.*zmm", "%rsp"},
                                         Processor{InstructionSet::neon, "aarch64-linux-gnu",
                                                   "neoverse-n1", "fmla.*\\.4s", "[sp"}));

TEST(CrossCompileX86, ASumOfProductsOfBytesTakesTheProcessorsInstructionForIt) {
  const Kernel kernel = [](Span<const std::uint32_t> x, Span<std::uint32_t> y) {
    const auto i = global_id().x;
    const auto product = [a = Val<std::uint32_t>(x[i]), b = Val<std::uint32_t>(y[i])](unsigned by) {
      return (a >> by & 255U) * (b >> by & 255U);
    };
    y[i] = product(0) + product(8) + product(16) + product(24);
  };
  const auto launch = [&](const Device& device) {
    const auto words = device.empty<std::uint32_t>(1024);
    device.launch(kernel, Threads{1024}, words, words);
  };
  ir::Module module = ir::parse(experimental::generate_code("ir", launch).at(0).contents);
  simd::lower(module, {simd::target_for(InstructionSet::avx2)});
  initialize_targets();
  for (const auto& [features, instruction] :
       {std::pair{"+avx2,-avxvnni", "vpmaddwd"}, std::pair{"+avx2,+avxvnni", "vpdpbusd"}}) {
    const Machine machine{"x86_64-linux-gnu", "haswell", features};
    EXPECT_THAT(generate(module, machine, "kernel", LLVMAssemblyFile).file,
                testing::AllOf(HasSubstr(instruction), Not(HasSubstr("vpmul"))));
  }
}

TEST(ModuleLibrary, CodeOfTooManyBranchesToHoistItsConstantsIsRight) {
  constexpr int cases = 400;
  const Kernel kernel = [](Span<const int> keys, Span<int> out) {
    const auto i = global_id().x;
    WK_SWITCH (keys[i]) {
      for (int key = 0; key < cases; ++key) {
        WK_CASE (key) {
          out[i] = (keys[i] ^ key * key) + 3 * key;
        }
      }
    }
  };
  std::vector<int> keys;
  std::vector<int> expected;
  for (int i = 0; i < 512; ++i) {
    const int key = keys.emplace_back(i * 37 % 512);
    expected.push_back(key < cases ? (key ^ key * key) + 3 * key : -1);
  }
  const Device device = open_device("cpu");
  const Buffer<int> out = device.upload(std::vector(keys.size(), -1));
  device.launch(kernel, Threads{keys.size()}, device.upload(keys), out);
  EXPECT_EQ(out.download(), expected);
}

TEST(ModuleLibrary, WorksBesideAnotherLlvm) {
  LLVMInitializeNativeTarget();
  const Device device = open_device("cpu");
  const Buffer<float> y = device.upload(std::vector{1.0F, 2.0F});
  device.launch(saxpy, Threads{2}, 3.0F, y, y);
  EXPECT_EQ(y.download(), (std::vector{4.0F, 8.0F}));
}

TEST(ModuleLibrary, HidesLlvmAndRefusesAnotherVersion) {
  void* library = dlopen(WAVEKILN_JIT_PATH, RTLD_NOW | RTLD_LOCAL);
  ASSERT_NE(library, nullptr) << dlerror();
  EXPECT_EQ(dlsym(library, "LLVMContextCreate"), nullptr);
  auto* const get = reinterpret_cast<GetCompiler*>(dlsym(library, get_compiler_symbol));
  ASSERT_NE(get, nullptr);
  const Version ours;
  const Version other{.release = {"0.0.1"}};
  EXPECT_NE(get(&ours), nullptr);
  EXPECT_EQ(get(&other), nullptr);
}

}  // namespace
}  // namespace wavekiln::jit
