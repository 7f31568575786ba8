// The module library's entry point. It compiles for the running processor and links with ORC.
#include <llvm-c/LLJIT.h>
#include <llvm-c/OrcEE.h>
#include <llvm-c/Target.h>
#include <llvm/TargetParser/Host.h>

#include <map>
#include <mutex>

#include "jit/handles.h"
#include "jit/interface.h"
#include "jit/machine_code.h"

namespace wavekiln::jit {
namespace {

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

LLVMOrcLLJITRef start_linker(bool for_debugger) {
  static std::once_flag initialised;
  std::call_once(initialised, [] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
  });
  LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
  LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(builder, plainest_machine());
  if (for_debugger)
    LLVMOrcLLJITBuilderSetObjectLinkingLayerCreator(builder, debugger_layer, nullptr);
  LLVMOrcLLJITRef created = nullptr;
  check(LLVMOrcCreateLLJIT(&created, builder), "start");
  return created;
}

/// Never destroyed, since programs may be released by the destructors of users' static objects.
template <bool ForDebugger>
LLVMOrcLLJITRef linker() {
  static LLVMOrcLLJITRef jit = start_linker(ForDebugger);
  return jit;
}

void unload(LLVMOrcResourceTrackerRef tracker) noexcept {
  if (LLVMErrorRef error = LLVMOrcResourceTrackerRemove(tracker)) LLVMConsumeError(error);
  LLVMOrcReleaseResourceTracker(tracker);
}

/// All kernels share one symbol table, which takes each name once.
struct Loaded {
  Owned<LLVMOrcResourceTrackerRef, unload> tracker;
  Entry entry = nullptr;
  std::size_t users = 0;
};
struct Table {
  std::mutex mutex;
  std::map<std::string, Loaded> kernels;
};
Table& table() {
  static Table& kept = *new Table;
  return kept;
}

/// Asked once: in a virtual machine each question to the processor goes through the hypervisor.
const Machine& host_processor() {
  static const Machine& kept = *new Machine{.processor = OwnedText(LLVMGetHostCPUName()).get(),
                                            .features = OwnedText(LLVMGetHostCPUFeatures()).get()};
  return kept;
}

Machine host_machine(bool mask_registers) {
  return {LLVMOrcLLJITGetTripleString(linker<false>()), host_processor().processor,
          host_processor().features, mask_registers};
}

std::string describe_machine() noexcept {
  return text("{} {}", host_processor().processor, host_processor().features);
}

Object compile(const ir::Module& module, bool mask_registers, const std::string& name,
               std::string& failure) noexcept try {
  return generate(module, host_machine(mask_registers), name, LLVMObjectFile);
} catch (const std::exception& error) {
  failure = error.what();
  return {};
}

Loaded link(LLVMOrcLLJITRef jit, std::string_view file, const std::string& name) {
  Loaded loaded;
  loaded.tracker.reset(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(jit)));
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it
  auto* const copy = LLVMCreateMemoryBufferWithMemoryRangeCopy(file.data(), file.size(), "kernel");
  check(LLVMOrcLLJITAddObjectFileWithRT(jit, loaded.tracker.get(), copy), "load the code");
  LLVMOrcExecutorAddress address = 0;
  check(LLVMOrcLLJITLookup(jit, &address, name.c_str()), "link the code");
  loaded.entry = reinterpret_cast<Entry>(address);  // NOLINT(performance-no-int-to-ptr)
  return loaded;
}

Entry load(std::string_view file, const std::string& name, bool for_debugger,
           std::string& failure) noexcept try {
  const std::scoped_lock lock(table().mutex);
  auto found = table().kernels.find(name);
  if (found == table().kernels.end()) {
    LLVMOrcLLJITRef jit = for_debugger ? linker<true>() : linker<false>();
    found = table().kernels.emplace(name, link(jit, file, name)).first;
  }
  ++found->second.users;
  return found->second.entry;
} catch (const std::exception& error) {
  failure = error.what();
  return nullptr;
}

void release(const std::string& name) noexcept {
  const std::scoped_lock lock(table().mutex);
  const auto found = table().kernels.find(name);
  if (--found->second.users == 0) table().kernels.erase(found);
}

}  // namespace

extern "C" WK_API const Compiler* wavekiln_jit_compiler(const Version* caller) noexcept {
  static constexpr Compiler compiler{describe_machine, compile, load, release};
  return *caller == Version{} ? &compiler : nullptr;
}

}  // namespace wavekiln::jit
