// WGSL for the printer. It takes what `print_wgsl` has legalised.
#pragma once

#include <map>
#include <set>

#include "emit/dialect.h"
#include "emit/wgsl/source.h"
#include "passes/shading/memory_uses.h"

namespace wavekiln::emit {

/// By each buffer parameter that shares another's binding, that other.
using BindingOwners = std::map<ir::ValueId, ir::ValueId>;

/// The uses of each variable and parameter. Those that share a binding all have the uses of all.
ir::ValueMap<passes::MemoryUse> find_binding_uses(const ir::Module& module,
                                                  const BindingOwners& owners);

/// u16 and f16 are only bits here, which a u32 holds.
std::string_view wgsl_type(DType type);

class WgslDialect final : public Dialect {
 public:
  WgslDialect(const ir::Module& printed, const WgslTarget& target, BindingOwners owners,
              std::set<ir::ValueId> uniform_loads);

  std::string declaration(DType type, const std::string& name, bool constant) override;
  std::string literal(DType type, ir::Bits bits) override;
  std::string arithmetic(ir::Op op, DType operand, DType result,
                         const Expressions& operands) override;
  std::string builtin(ir::Builtin which, unsigned axis, DType type) override;
  std::string parameter(std::size_t index) override;

  std::string place(const ir::Inst& inst) override;
  Expressions load(const ir::Inst& inst) override;
  void store(const ir::Inst& inst) override;
  std::string atomic(const ir::Inst& inst) override;

  std::optional<std::string> first_lanes() override { return std::nullopt; }
  std::string ballot(const std::string& lanes, const std::string& condition) override;
  std::string subgroup(const ir::Inst& inst, const std::string& lanes) override;
  void barrier(const ir::Inst& inst, const std::string& lanes) override;

  std::array<std::string_view, 2> breakable_block() override {
    return {"switch (0u) { default: {", "} }"};
  }
  void annotate_loop(const ir::Inst& /*loop*/) override {}
  bool own_instruction(const ir::Inst& /*inst*/) override { return false; }

  /// Puts the declarations around the printed body. `sources` has one for each parameter.
  WgslSource finish(std::span<const passes::ParamSource> sources);

 private:
  /// How an array of words is declared.
  struct Memory {
    std::string name;
    std::uint32_t words = 0;  ///< 0 for a buffer.
    std::uint32_t unit = 1;   ///< The words in an element.
    bool atomic = false;
    bool vectors = true;  ///< An element of several words is a vector, or else an array.

    [[nodiscard]] std::string element_type() const;
    [[nodiscard]] std::string type() const;
  };
  /// A word of memory.
  struct Word {
    const Memory& memory;
    std::string index;

    [[nodiscard]] std::string element() const;
    /// Where the word lies that is `after` this one.
    [[nodiscard]] std::string place(std::uint32_t after = 0) const;
  };

  const Memory& add_memory(ir::ValueId array, std::string name);
  Word word_of(const ir::Inst& access);
  std::string compare_exchange(const ir::Inst& inst, const std::string& place);
  std::string at_run_time(DType type, const std::string& value);

  const WgslTarget& target_;
  BindingOwners owners_;
  std::set<ir::ValueId> uniform_loads_;
  ir::ValueMap<const ir::Inst*> definitions_;
  ir::ValueMap<passes::MemoryUse> uses_;
  std::map<ir::ValueId, Memory> memories_;
  std::set<std::string> literals_;
  std::set<std::string> builtins_;  ///< The entry point's parameters.
  std::string shared_;              ///< The declarations of shared memory.
  bool uses_subgroups_ = false;
};

}  // namespace wavekiln::emit
