// The words of a SPIR-V module: ids, the sections in their required order, and the types, constants
// and capabilities that must each be declared only once.
#pragma once

#include <wavekiln/dtype.h>
#include <wavekiln/error.h>

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <set>
#include <spirv/unified1/spirv.hpp11>
#include <string_view>
#include <vector>

#include "spirv/writer/target.h"

namespace wavekiln::spirv {

using Word = std::uint32_t;
using Words = std::vector<Word>;
using Id = Word;
using Ids = std::vector<Id>;

enum class Section : std::uint8_t {
  capabilities,
  extensions,
  imports,
  memory_model,
  entry_point,
  execution_modes,
  strings,
  names,
  decorations,
  declarations,
  helpers,         ///< Whole functions that the kernel names.
  function_start,  ///< Up to the last local variable.
  code,
};

/// Numbers, enumerators and lists of words, one after another.
template <class... Ts>
Words words(const Ts&... operands) {
  Words list;
  [[maybe_unused]] const auto append = [&]<class T>(const T& operand) {
    if constexpr (std::is_same_v<T, Words>) {
      list.insert(list.end(), operand.begin(), operand.end());
    } else {
      list.push_back(static_cast<Word>(operand));
    }
  };
  (append(operands), ...);
  return list;
}

/// Text that a string operand can hold: a zero byte, or one that is not UTF-8, becomes `<XX>`.
std::string well_formed(std::string_view source);
/// A string operand. Any text will do.
Words literal(std::string_view source);

class Assembler {
 public:
  /// Cooperative matrices need Vulkan's memory model.
  explicit Assembler(const Target& target, bool vulkan_memory_model = false);
  [[nodiscard]] bool has_vulkan_memory_model() const { return vulkan_memory_model_; }

  Id new_id() { return bound_++; }
  void append(Section section, spv::Op op, const Words& operands);

  /// Appends to the code.
  void emit(spv::Op op, const auto&... operands) { append(Section::code, op, words(operands...)); }
  /// Appends an instruction that has a result to the code.
  Id compute(spv::Op op, Id type, const auto&... operands) {
    const Id result = new_id();
    emit(op, type, result, operands...);
    return result;
  }
  /// Calls a function of GLSL.std.450.
  Id call(Word function, Id type, const Ids& arguments) {
    return compute(spv::Op::OpExtInst, type, standard_functions_, function, arguments);
  }

  /// What `write` appends to the code becomes a function of its own instead.
  void write_helper(const std::function<void()>& write);

  /// Calls DebugPrintf.
  void print(std::string_view format, const Ids& arguments);
  [[nodiscard]] bool prints() const { return print_functions_ != 0; }

  /// One scalar gives itself, both ways.
  Id compose(const Ids& scalars, DType scalar);
  Ids split(Id vector, DType scalar, std::uint32_t count);

  /// Also asks for the extension and the feature that always go with it.
  void require(spv::Capability capability);
  void require_extension(std::string_view extension);
  void require_feature(std::string feature) { features_.insert(std::move(feature)); }
  [[nodiscard]] const FeatureSet& features() const { return features_; }

  void decorate(Id target, spv::Decoration decoration, const auto&... operands) {
    append(Section::decorations, spv::Op::OpDecorate, words(target, decoration, operands...));
  }
  /// Puts a descriptor in set 0.
  void bind(Id variable, std::uint32_t binding);

  // Each of these writes nothing unless the target asks for that much debug information.
  void name(Id target, std::string_view source);
  void name_member(Id structure, std::size_t member, std::string_view source);
  /// Holds for the code that follows, to the end of its block.
  void line(const SourceLine& where);

  /// A type of which there may be only one with these operands.
  Id unique_type(spv::Op op, const Words& operands);

  /// All integers are declared unsigned: it is the instructions that have a sign.
  Id type(DType scalar, std::uint32_t count = 1);
  Id pointer_type(spv::StorageClass storage, Id pointee);
  /// A count of 0 gives a run-time array, a stride of 0 one with no explicit layout.
  Id array_type(Id element, std::uint32_t count, std::uint32_t stride);
  /// A type unlike all others. It has no explicit layout if `offsets` is empty.
  Id new_structure(const Ids& members, const Words& offsets);
  [[nodiscard]] bool has_declared(DType scalar) const { return scalars_.contains(scalar); }

  Id constant(DType scalar, std::uint64_t bits);
  Id unique_constant(spv::Op op, Id type, const Words& operands);
  Id specialisation_constant(DType scalar, std::uint32_t number, std::uint64_t default_bits);
  Id u32(auto value) { return constant(DType::u32, static_cast<Word>(value)); }

  Id variable(spv::StorageClass storage, Id pointee);
  /// The variables that the entry point must list.
  [[nodiscard]] const Ids& globals() const { return globals_; }

  [[nodiscard]] Words finish() const;

 private:
  /// The id for `key`, and whether it is new and must be declared.
  std::pair<Id, bool> intern(Words key);

  unsigned minor_version_;
  DebugInfo debug_info_;
  bool vulkan_memory_model_;
  Id bound_ = 1;
  Id standard_functions_ = new_id();
  Id print_functions_ = 0;
  Words line_;  ///< The operands of the OpLine in force.
  FeatureSet features_;
  std::array<Words, static_cast<std::size_t>(Section::code) + 1> sections_;
  std::map<Words, Id> interned_;
  std::set<spv::Capability> capabilities_;
  std::set<std::string_view> extensions_;
  std::set<DType> scalars_;
  Ids globals_;
};

}  // namespace wavekiln::spirv
