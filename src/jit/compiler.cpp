// The module library's entry point. It compiles for the running processor and links with ORC.
//
// LLVM is built without exceptions, so a failed allocation leaves its objects half made and its
// locks held. It is therefore entered only if the system can still give what it should need. If
// memory runs out all the same, whatever it was working on is never touched again.
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/Target.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/Support/ErrorHandling.h>
#include <llvm/TargetParser/Host.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "jit/handles.h"
#include "jit/interface.h"
#include "jit/machine_code.h"
#include "support/headroom.h"

namespace wavekiln::jit {
namespace {

// Several times what the kernels of bench/growth take.
constexpr std::uint64_t bytes_to_link = 4 << 20;
constexpr std::uint64_t bytes_to_compile = 16 << 20;
constexpr std::uint64_t bytes_for_an_instruction = 16 << 10;

/// Links with RuntimeDyld, for which LLVM's C interface can tell a debugger of each object.
LLVMOrcObjectLayerRef debugger_layer(void* /*context*/, LLVMOrcExecutionSessionRef session,
                                     const char* /*triple*/) {
  LLVMOrcObjectLayerRef layer =
      LLVMOrcCreateRTDyldObjectLinkingLayerWithSectionMemoryManager(session);
  LLVMOrcRTDyldObjectLinkingLayerRegisterJITEventListener(layer,
                                                          LLVMCreateGDBRegistrationListener());
  return layer;
}

/// Linking needs no more, and describing the real processor to LLVM takes a while.
LLVMOrcJITTargetMachineBuilderRef plainest_machine() {
  const std::string triple = llvm::sys::getProcessTriple();
  LLVMTargetRef target = nullptr;
  check_call("find the processor's target", [&](char** message) {
    return LLVMGetTargetFromTriple(triple.c_str(), &target, message);
  });
  return LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(LLVMCreateTargetMachine(
      target, triple.c_str(), "", "", LLVMCodeGenLevelNone, LLVMRelocPIC, LLVMCodeModelSmall));
}

void initialise() {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    // LLVM would end the process where malloc fails, though not where `new` does.
    llvm::install_bad_alloc_error_handler([](void*, const char*, bool) { throw std::bad_alloc(); });
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
  });
}

LLVMOrcLLJITRef start_linker(bool for_debugger) {
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, plainest_machine());
  if (for_debugger)
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, debugger_layer, nullptr);
  LLVMOrcLLJITRef created = nullptr;
  check(LLVMOrcCreateLLJIT(&created, builder), "start");
  return created;
}

/// All kernels of a linker share one symbol table, which takes each name once.
struct Loaded {
  LLVMOrcLLJITRef linker = nullptr;
  LLVMOrcResourceTrackerRef tracker = nullptr;
  Entry entry = nullptr;
  std::size_t users = 0;
};
struct Table {
  std::mutex mutex;
  /// The second tells debuggers of its code. One in which memory ran out is given up, with its
  /// code.
  std::array<LLVMOrcLLJITRef, 2> linkers{};
  std::map<std::string, Loaded> kernels;
  bool has_unused = false;  ///< There was too little memory to unload a kernel.
};
/// Never destroyed, since programs may be released by the destructors of users' static objects.
Table& table() {
  static Table& kept = *new Table;
  return kept;
}

/// Asked once: in a virtual machine each question to the processor goes through the hypervisor.
const Machine& host_processor() {
  static const Machine& kept = *[] {
    const Headroom room(bytes_to_link);
    initialise();
    std::string features;
    for (const auto& feature : llvm::sys::getHostCPUFeatures())
      features += text("{}{}", feature.second ? ",+" : ",-", feature.first().str());
    return new Machine{llvm::sys::getProcessTriple(), llvm::sys::getHostCPUName().str(),
                       features.erase(0, 1)};
  }();
  return kept;
}

/// Gives an empty result if `work` throws, and the reason unless memory ran out.
template <class Work>
auto guarded(std::string& failure, const Work& work) noexcept -> decltype(work()) try {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& error) {
    failure = error.what();
  }
  return {};
} catch (const std::bad_alloc&) {
  return {};
}

std::string describe_machine() noexcept {
  std::string failure;
  return guarded(
      failure, [] { return text("{} {}", host_processor().processor, host_processor().features); });
}

Object compile(const ir::Module& module, bool mask_registers, const std::string& name,
               std::string& failure) noexcept {
  return guarded(failure, [&] {
    Machine machine = host_processor();
    machine.mask_registers = mask_registers;
    std::uint64_t instructions = 0;
    ir::for_each_inst(module.body, [&](const ir::Inst&) { ++instructions; });
    const Headroom room(bytes_to_compile + instructions * bytes_for_an_instruction);
    return generate(module, machine, name, LLVMObjectFile);
  });
}

void unload(const Loaded& loaded) {
  const auto linker = std::ranges::find(table().linkers, loaded.linker);
  if (loaded.tracker == nullptr || linker == table().linkers.end()) return;
  try {
    if (LLVMErrorRef error = LLVMOrcResourceTrackerRemove(loaded.tracker)) LLVMConsumeError(error);
    LLVMOrcReleaseResourceTracker(loaded.tracker);
  } catch (const std::bad_alloc&) {
    *linker = nullptr;
  }
}

void link(Loaded& loaded, std::string_view file, const std::string& name, bool for_debugger) {
  const Headroom room(bytes_to_link + 8 * file.size());
  initialise();
  LLVMOrcLLJITRef& jit = table().linkers.at(for_debugger ? 1 : 0);
  try {
    if (jit == nullptr) jit = start_linker(for_debugger);
    loaded = {jit, LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit))};
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it
    auto* const copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(file.data(), file.size(), "code");
    if (copy == nullptr) throw std::bad_alloc();
    check(LLVMOrcLLJITAddObjectFileWithRT(jit, loaded.tracker, copy), "load the code");
    LLVMOrcExecutorAddress address = 0;
    check(LLVMOrcLLJITLookup(jit, &address, name.c_str()), "link the code");
    loaded.entry = reinterpret_cast<Entry>(address);  // NOLINT(performance-no-int-to-ptr)
  } catch (const std::bad_alloc&) {
    jit = nullptr;
    throw;
  }
}

Entry load(std::string_view file, const std::string& name, bool for_debugger,
           std::string& failure) noexcept {
  return guarded(failure, [&] {
    const std::scoped_lock lock(table().mutex);
    const auto [place, is_new] = table().kernels.try_emplace(name);
    try {
      if (is_new) link(place->second, file, name, for_debugger);
    } catch (...) {
      unload(place->second);
      table().kernels.erase(place);
      throw;
    }
    ++place->second.users;
    return place->second.entry;
  });
}

void release(const std::string& name) noexcept {
  const std::scoped_lock lock(table().mutex);
  std::map<std::string, Loaded>& kernels = table().kernels;
  const auto found = kernels.find(name);
  if (--found->second.users != 0) return;
  try {
    const Headroom room(bytes_to_link);
    unload(found->second);
    kernels.erase(found);
    if (!std::exchange(table().has_unused, false)) return;
    std::erase_if(kernels, [](const auto& kernel) {
      if (kernel.second.users == 0) unload(kernel.second);
      return kernel.second.users == 0;
    });
  } catch (const std::bad_alloc&) {
    table().has_unused = true;
  }
}

}  // namespace

extern "C" WK_API const Compiler* wavekiln_jit_compiler(const Version* caller) noexcept {
  static constexpr Compiler compiler{describe_machine, compile, load, release};
  return *caller == Version{} ? &compiler : nullptr;
}

}  // namespace wavekiln::jit
