// The two ways to run a module.
#include "harness.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "hal/resources.h"
#include "interp/interpreter.h"
#include "ir/verify.h"
#include "native/code.h"
#include "support/error.h"
#include "support/host_memory.h"
#include "support/math.h"

namespace wavekiln::test {
namespace {

class GuardedCopy : public hal::Resource {
 public:
  explicit GuardedCopy(const std::vector<std::uint32_t>& words) {
    const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
    const std::size_t usable = round_up(words.size() * 4, page);
    size_ = usable + page;
    start_ = mmap(nullptr, size_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    ensure(mprotect(start_, usable, PROT_READ | PROT_WRITE) == 0, "pages can be mapped");
    data = static_cast<std::uint32_t*>(start_) + usable / 4 - words.size();
    std::ranges::copy(words, data);
  }
  ~GuardedCopy() override { munmap(start_, size_); }

  std::uint32_t* data;

 private:
  void* start_;
  std::size_t size_;
};

}  // namespace

Buffers run_natively(const ir::Module& module, const simd::Target& target, const ir::Size3& groups,
                     Buffers buffers) {
  ir::verify(module);
  const native::Code code(module, {target});
  const HostMemory scratch(code.scratch_bytes());
  const std::list<GuardedCopy> copies(buffers.begin(), buffers.end());
  std::vector<std::uint64_t> arguments;
  for (const GuardedCopy& copy : copies) {
    const ir::Type& type = module.type(module.params[arguments.size()].value);
    arguments.push_back(type.kind == ir::TypeKind::scalar
                            ? copy.data[0]
                            : reinterpret_cast<std::uintptr_t>(copy.data));
  }
  for (std::uint32_t row = 0; row < groups[1] * groups[2]; ++row) {
    code.entry()(arguments.data(), scratch.data(), groups.data(), 0, groups[0], row % groups[1],
                 row / groups[1]);
  }
  auto copy = copies.begin();
  for (auto& buffer : buffers) std::copy_n(copy++->data, buffer.size(), buffer.begin());
  return buffers;
}

Buffers interpret(const ir::Module& module, const ir::Size3& groups, Buffers buffers) {
  std::vector<interp::Argument> arguments;
  for (auto& buffer : buffers) arguments.push_back({std::as_writable_bytes(std::span(buffer))});
  interp::run(module, groups, arguments);
  return buffers;
}

}  // namespace wavekiln::test
