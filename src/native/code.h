// Machine code for one kernel, from the disk cache or the module library that holds LLVM.
#pragma once

#include "jit/interface.h"
#include "simd/lower.h"
#include "support/disk_cache.h"

namespace wavekiln::native {

/// Throws `unavailable` if that library is missing. Where it lies in its usual place, this does not
/// load it.
void require_compiler();

/// Loads it now, before a sandbox may forbid that.
void load_compiler();

inline simd::Target host_target() { return simd::target_for(host_instruction_set()); }

/// A cache of the caller's, which is asked before the one on disk.
class CodeStore {
 public:
  virtual std::optional<std::string> find(const CacheKey& key) = 0;
  virtual void add(const CacheKey& key, const std::string& code) = 0;

 protected:
  ~CodeStore() = default;
};

class Code {
 public:
  /// Takes what `simd::lower` takes.
  Code(ir::Module module, const simd::Options& options, CodeStore* store = nullptr);
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;
  ~Code();

  [[nodiscard]] jit::Entry entry() const { return entry_; }
  [[nodiscard]] std::uint64_t scratch_bytes() const { return facts_.scratch_bytes; }
  /// A guess at the instructions that one workgroup runs.
  [[nodiscard]] double group_cost() const { return facts_.group_cost; }

 private:
  struct Facts {
    std::uint64_t scratch_bytes = 0;
    double group_cost = 0;
  };

  /// Gives what the cache holds: the facts, then the object file.
  [[nodiscard]] std::string compile(ir::Module module, const simd::Options& options) const;

  std::string symbol_;
  jit::Entry entry_ = nullptr;
  Facts facts_;
};

}  // namespace wavekiln::native
