// The back end as a user meets it.
#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <wavekiln/wavekiln.h>

#include <sys/wait.h>

#include <cstdio>

#include "backends/backends.h"
#include "backends/cpu/device.h"
#include "runtime/device_state.h"
#include "scratch.h"

namespace wavekiln::test {
namespace {

const Kernel count_threads = [](Span<std::uint32_t> counts) {
  const auto id = global_id();
  // Too large for the stack, so each of the pool's threads needs scratch memory of its own.
  const Local<std::uint32_t> own(8000);
  for (const auto i : range(counts.size())) own[i * 10U] = 1U;
  atomic_add(counts[(id.z * 5U + id.y) * 12U + id.x], own[id.x * 10U]);
};

std::vector<std::uint32_t> counted(const Device& device) {
  const Buffer<std::uint32_t> counts = device.zeros<std::uint32_t>(12 * 5 * 7);
  device.launch(count_threads, Groups{{3, 5, 7}, 4}, counts);
  return counts.download();
}

TEST(CpuBackend, RunsEachWorkgroupOnce) {
  EXPECT_THAT(counted(open_device("cpu")), testing::Each(1U));
}

TEST(CpuBackend, ABarrierWaitsForThreadsThatOnlyPassedByAnother) {
  const Kernel kernel = [](Val<std::uint32_t> never, Span<std::uint32_t> out) {
    const auto i = local_index();
    const Shared<std::uint32_t> shared(64);
    WK_IF (i < 64U) {
      for ([[maybe_unused]] const auto trip : range(never)) barrier();
      shared[i] = 1234U;
    }
    barrier();
    out[i] = shared[i % 64U];
  };
  const Device device = open_device("cpu");
  const Buffer<std::uint32_t> out = device.zeros<std::uint32_t>(128);
  device.launch(kernel, Groups{1, 128}, 0U, out);
  EXPECT_THAT(out.download(), testing::Each(1234U));
}

TEST(CpuBackend, StaysUsableAfterABadThreadCount) {
  const Device device = open_device("cpu");
  {
    const ScopedVariable threads("WAVEKILN_THREADS", "many");
    EXPECT_THAT([&] { counted(device); },
                testing::ThrowsMessage<Error>(testing::HasSubstr("WAVEKILN_THREADS is \"many\"")));
  }
  EXPECT_THAT(counted(device), testing::Each(1U));
}

TEST(CpuBackend, WorksInAChildOfForkAfterThePoolHasRun) {
  const Device device = open_device("cpu");
  const std::vector<std::uint32_t> expected = counted(device);
  const pid_t child = fork();
  if (child == 0) {
    const Tensor ones = device.tensor(std::vector<float>(1 << 20, 1));  // Its kernel is a new one.
    _exit(counted(device) == expected && sum(ones).download<float>()[0] == 1 << 20 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(CpuBackend, CodeComesFromTheCacheUnlessItIsDamagedOrForAnotherProcessor) {
  const ScratchFolder cache;
  const ScopedVariable folder("WAVEKILN_CACHE_DIR", cache.path());
  // An entry that is stored again is a new file.
  const auto entries_after = [&](InstructionSet set) {
    const DeviceInfo info = backends::cpu().list_devices()[0];
    const Device device(std::make_shared<detail::DeviceState>(
        info, backends::open_cpu_device(simd::target_for(set))));
    EXPECT_THAT(counted(device), testing::Each(1U));
    std::map<std::filesystem::path, ino_t> entries;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(cache.path())) {
      struct stat status{};
      if (entry.is_regular_file() && stat(entry.path().c_str(), &status) == 0) {
        entries[entry] = status.st_ino;
      }
    }
    return entries;
  };
  const auto first = entries_after(host_instruction_set());
  ASSERT_EQ(first.size(), 1);
  EXPECT_EQ(entries_after(host_instruction_set()), first);
  std::filesystem::resize_file(first.begin()->first, 200);
  EXPECT_NE(entries_after(host_instruction_set()), first);
  EXPECT_EQ(entries_after(InstructionSet::other).size(), 2);
}

/// Each of these needs a process that has not yet loaded the compiler.
class CpuBackendDeathTest : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

TEST_F(CpuBackendDeathTest, LoadsTheCompilerOnlyToCompile) {
  const auto loaded = [] { return dlopen(WAVEKILN_JIT_PATH, RTLD_NOW | RTLD_NOLOAD) != nullptr; };
  const auto loads_late = [&] {
    const Device device = open_device("cpu");
    const bool early = loaded();
    counted(device);
    return !early && loaded();
  };
  EXPECT_EXIT(std::exit(loads_late() ? 0 : 1), testing::ExitedWithCode(0), "");
}

/// Loads the system's LLVM where every later library sees its symbols, and makes a module with it.
bool another_llvm_works() {
  void* const llvm = dlopen(OTHER_LLVM, RTLD_NOW | RTLD_GLOBAL);
  if (llvm == nullptr) return false;
  const auto create =
      reinterpret_cast<void* (*)(const char*)>(dlsym(llvm, "LLVMModuleCreateWithName"));
  const auto print = reinterpret_cast<char* (*)(void*)>(dlsym(llvm, "LLVMPrintModuleToString"));
  const auto dispose = reinterpret_cast<void (*)(char*)>(dlsym(llvm, "LLVMDisposeMessage"));
  const std::unique_ptr<char, void (*)(char*)> printed(print(create("theirs")), dispose);
  return std::string_view(printed.get()).find("theirs") != std::string_view::npos;
}

TEST_F(CpuBackendDeathTest, WorksBesideAnotherLlvmWhicheverComesFirst) {
  const ScopedVariable no_cache("WAVEKILN_CACHE_MB", "0");
  const auto ours_works = [] { return std::ranges::count(counted(open_device("cpu")), 1U) == 420; };
  EXPECT_EXIT(std::exit(another_llvm_works() && ours_works() ? 0 : 1), testing::ExitedWithCode(0),
              "");
  EXPECT_EXIT(std::exit(ours_works() && another_llvm_works() && ours_works() ? 0 : 1),
              testing::ExitedWithCode(0), "");
}

TEST_F(CpuBackendDeathTest, SaysWhyWhenTheCompilerIsMissing) {
  const ScopedVariable library("WAVEKILN_JIT_LIBRARY", "/nowhere/jit.so");
  const auto report = [] {
    try {
      open_device("cpu");
    } catch (const Error& error) {
      std::fputs(error.what(), stderr);
    }
    std::exit(0);
  };
  EXPECT_EXIT(report(), testing::ExitedWithCode(0),
              "CPU compiler cannot be loaded.*/nowhere/jit.so");
}

}  // namespace
}  // namespace wavekiln::test
