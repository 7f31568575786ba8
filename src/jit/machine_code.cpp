// Each call has a context and a generator to itself, so calls may run side by side.
#include "jit/machine_code.h"

#include <llvm-c/Analysis.h>

#include <algorithm>
#include <list>
#include <mutex>
#include <tuple>

#include "jit/handles.h"
#include "jit/write_kernel.h"

namespace wavekiln::jit {
namespace {

/// Borrows a generator that is idle, or makes one.
class Loan {
 public:
  explicit Loan(const Generator::Settings& settings) {
    {
      const std::scoped_lock lock(pool().mutex);
      std::list<Generator>& idle = pool().idle;
      const auto found = std::ranges::find(idle, settings, &Generator::settings);
      if (found != idle.end()) held_.splice(held_.end(), idle, found);
    }
    if (held_.empty()) held_.emplace_back(settings);
  }
  Loan(const Loan&) = delete;
  Loan& operator=(const Loan&) = delete;
  ~Loan() {
    const std::scoped_lock lock(pool().mutex);
    pool().idle.splice(pool().idle.begin(), held_);
  }

  /// It is never used again, nor destroyed.
  void give_up() {
    const std::scoped_lock lock(pool().mutex);
    pool().broken.splice(pool().broken.end(), held_);
  }

  Generator* operator->() { return &held_.front(); }

 private:
  struct Pool {
    std::mutex mutex;
    std::list<Generator> idle;
    std::list<Generator> broken;
  };
  /// Never destroyed, since other threads may be compiling when the process ends.
  static Pool& pool() {
    static Pool& kept = *new Pool;
    return kept;
  }

  std::list<Generator> held_;
};

/// A constant that is hoisted lives through every block, so allocating registers takes time in the
/// product of their numbers. In code of so many branches few of them would keep a register anyway.
bool is_worth_hoisting(const ir::Module& module) {
  constexpr std::size_t most_regions = 768;
  std::size_t regions = 0;
  ir::for_each_inst(module.body, [&](const ir::Inst& inst) { regions += inst.regions.size(); });
  return regions <= most_regions;
}

}  // namespace

Object generate(const ir::Module& module, const Machine& machine, const std::string& name,
                LLVMCodeGenFileType kind) {
  Loan generator({machine, !module.debuggable, is_worth_hoisting(module), kind});
  Owned<LLVMContextRef, LLVMContextDispose> context(LLVMContextCreate());
  try {
    // The context owns it.
    LLVMModuleRef output = LLVMModuleCreateWithNameInContext("kernel", context.get());
    generator->prepare(output);
    const std::uint64_t scratch_bytes = write_kernel(module, name, machine, output);
    // LLVM ends the process over malformed code, so a fault of ours is caught here.
    check_call("accept the code", [&](char** message) {
      return LLVMVerifyModule(output, LLVMReturnStatusAction, message);
    });
    Object object{generator->run(output), scratch_bytes};
    LLVMContextDispose(context.release());  // It allocates too.
    return object;
  } catch (const std::bad_alloc&) {
    // Neither would survive its destructor.
    generator.give_up();
    std::ignore = context.release();
    throw;
  }
}

}  // namespace wavekiln::jit
