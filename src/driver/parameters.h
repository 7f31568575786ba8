// Where the value of each parameter of a shader's module comes from at a dispatch or a draw.
#pragma once

#include "driver/execution.h"
#include "passes/guard_accesses.h"
#include "simd/lengths.h"
#include "spirv/reader/read.h"

namespace wavekiln::driver {

/// The place of one descriptor among the bound sets.
struct Slot {
  /// Refuses a binding that the layouts lack.
  Slot(const SetLayouts& layouts, const ShaderBinding& binding, std::uint32_t element);
  Slot() = default;

  /// To be kept while the descriptor or its table is read.
  [[nodiscard]] std::unique_lock<std::mutex> hold(const Bindings& bindings) const;
  /// It is all null if there is none.
  [[nodiscard]] const Descriptor& in(const Bindings& bindings) const;
  /// Of a buffer, with any dynamic offset applied.
  [[nodiscard]] std::span<std::byte> bytes_in(const Bindings& bindings) const;
  /// Of the array that starts here. It is empty if there is none.
  [[nodiscard]] DescriptorTable& table_in(const Bindings& bindings) const;

  std::uint32_t set = 0;
  std::uint32_t index = 0;
  std::optional<std::uint32_t> dynamic;
  bool needs_lock = false;
};

/// A buffer's memory, or else a scalar's bits.
struct Argument {
  std::span<std::byte> memory;
  std::uint64_t bits = 0;
};

class Parameters {
 public:
  /// Takes the translation's tables.
  Parameters(spirv::reader::Translation& read, const SetLayouts& layouts);

  /// For the parameters that `guard_accesses` added.
  void add_lengths(std::vector<passes::LengthParam> lengths) { lengths_ = std::move(lengths); }
  [[nodiscard]] simd::Lengths lengths_of_left_loads(const ir::Module& module) const;

  [[nodiscard]] std::size_t count() const { return origins_.size() + lengths_.size(); }
  [[nodiscard]] bool look_descriptors_up() const;
  [[nodiscard]] Argument argument(std::size_t index, const Bindings& bindings) const;
  /// All of them as machine code takes them: an address or a scalar's bits.
  void write_words(const Bindings& bindings, std::vector<std::uint64_t>& words) const;

 private:
  struct Origin {
    spirv::reader::Source source;
    Slot slot;
    std::size_t scalar_bytes = 1;  ///< Of a buffer.
  };

  std::vector<Origin> origins_;
  std::vector<passes::LengthParam> lengths_;
  std::vector<HostMemory> tables_;
};

}  // namespace wavekiln::driver
