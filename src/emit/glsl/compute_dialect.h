// The dialect of compute shaders. compute.cpp has the text around the body, memory.cpp the buffers
// and arrays, and threads.cpp what threads do together.
#pragma once

#include "emit/glsl/compute.h"
#include "passes/shading/memory_uses.h"

namespace wavekiln::emit {

class GlslComputeDialect final : public GlslScalars {
 public:
  GlslComputeDialect(const ir::Module& printed, std::vector<passes::ParamSource> sources,
                     const GlslTarget& target, bool aliased);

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

  void annotate_loop(const ir::Inst& /*loop*/) override {}
  bool own_instruction(const ir::Inst& /*inst*/) override { return false; }

  GlslSource finish();

 private:
  /// Words of memory, declared as an array of `uint`, `uvec2` or `uvec4`; a buffer, as several.
  struct Array {
    std::string name;
    std::uint32_t widths = 1;  ///< The words in an element of each declaration, joined by `|`.
    bool written = false;  ///< A buffer or a shared array that may change while the kernel runs.
    bool changes_unseen = false;  ///< Other threads write it, or this one does by another name.

    /// The declaration that serves an access of `count` words best.
    [[nodiscard]] std::uint32_t width_for(std::uint32_t count) const;
    [[nodiscard]] std::string name_for(std::uint32_t width) const;
    /// The element that holds the word `index + after`, in the declaration of that width.
    [[nodiscard]] std::string element(std::uint32_t width, const std::string& index,
                                      std::uint32_t after = 0) const;
  };

  /// Appends a word to the scalars, and gives its expression.
  std::string add_word(const passes::ParamSource& source);
  const std::string& hidden_zero();
  void plan_buffers();
  [[nodiscard]] std::string name_of(std::size_t param) const;
  void declare_buffer(ir::ValueId buffer, std::size_t binding);
  [[nodiscard]] std::string qualifiers(ir::ValueId buffer) const;
  void fence(ir::Scope scope, unsigned spaces);

  std::vector<passes::ParamSource> sources_;
  GlslTarget target_;
  bool aliased_;
  ir::ValueMap<passes::MemoryUse> uses_;
  bool orders_buffers_ = false;  ///< Threads may hand each other data through them.
  /// For a parameter or a variable its own, and for an `element` the one that it lies in.
  ir::ValueMap<Array> arrays_;
  std::string zero_;
  std::string globals_;
  GlslSource source_;
};

}  // namespace wavekiln::emit
