// Reads a Vulkan compute, vertex or fragment shader, SPIR-V 1.0 to 1.6, into the IR.
//
// Every refusal gives the position of the instruction, in words from the start of the module. Its
// code is `invalid_kernel` for a malformed module, `unsupported` for what the IR cannot express,
// and `limit_exceeded` beyond spirv/reader/limits.h.
#pragma once

#include <wavekiln/shader_interface.h>

#include <map>
#include <optional>
#include <set>
#include <span>

#include "ir/evaluate.h"
#include "ir/module.h"
#include "raster/port.h"
#include "raster/view.h"

namespace wavekiln::spirv::reader {

/// Where the argument for one of the module's parameters comes from.
struct Source {
  enum class Kind : std::uint8_t {
    /// The whole buffer as an array of one scalar type. It is aligned to 16 bytes. Code that reads
    /// a buffer as scalars of several sizes has a parameter for each.
    buffer,
    buffer_size,  ///< A u32: how many whole scalars the parameter before it has.
    push_word,    ///< A u32 of the push constants.
    image,
    sampler,
    table,  ///< A buffer with the bytes of `Translation::tables[resource]`.
    /// All of memory, for buffer device addresses: its argument is the address 0. It is an array of
    /// rows of one scalar. A 64-bit index picks the row at a pointer, and a second, of any sign,
    /// runs on from there. That one can stay in 32 bits, where neighbouring lanes are recognised.
    memory,
    /// Of a binding in `Options::descriptor_tables`: a u32, how many descriptors it has.
    descriptor_rows,
    /// Of the same: a buffer with a u64 for each descriptor, and one more for a null descriptor.
    descriptor_column,
  };

  enum class Column : std::uint8_t {
    state,    ///< Its place among `BoundImages::tables`. The null descriptor's is beyond them.
    address,  ///< Of a buffer, aligned to 16 bytes.
    bytes,    ///< Of a buffer.
    image,    ///< The bits or the address of `argument`.
    sampler,  ///< The bits of `argument`.
  };

  Kind kind{};
  std::size_t resource = 0;     ///< Among `ShaderInterface::bindings`.
  std::uint32_t element = 0;    ///< In an array of descriptors.
  std::uint32_t offset = 0;     ///< Of a push word, in bytes.
  raster::Argument argument{};  ///< Which part of an image or a sampler, with `bound_images`.
  Column column{};
};

/// A set, a binding, and an element of its array.
using DescriptorPlace = std::array<std::uint32_t, 3>;

using DescriptorState = std::pair<raster::ViewState, raster::SamplerState>;

/// All that code for images and samplers is specialised on.
struct BoundImages {
  std::map<DescriptorPlace, raster::ViewState> views;  ///< Of images and texel buffers.
  std::map<DescriptorPlace, raster::SamplerState> samplers;
  /// By the place of its first element, the different states in an array that is looked up.
  std::map<DescriptorPlace, std::vector<DescriptorState>> tables;

  auto operator<=>(const BoundImages&) const = default;
};

struct Options {
  std::string name = "shader";  ///< For the module, and for errors.
  ir::Stage stage = ir::Stage::compute;
  /// May be left out if the stage has one entry point, or one is called "main".
  std::string entry_point;
  /// Bits by SpecId. As in Vulkan, an id that the module lacks has no effect.
  std::map<std::uint32_t, ir::Bits> constants;
  std::uint32_t subgroup_size = 0;  ///< Up to 64; 0 refuses subgroup operations.
  /// By set and binding, the lengths of the arrays of descriptors that the shader leaves open.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> descriptor_counts;
  /// By set and binding, the arrays of any length in which a computed index looks its descriptor
  /// up. In others it branches to code for each element. This needs `bound_images`.
  std::set<std::pair<std::uint32_t, std::uint32_t>> descriptor_tables;
  /// Adds a `fail` for each index that could leave its array and yet stay inside its buffer or
  /// variable, where no check of addresses would find it.
  bool check_indices = false;
  /// For the interpreter: a memory barrier stays where it is, as a subgroup's barrier.
  bool fences_in_place = false;
  /// A long constant array is looked up in a buffer. Otherwise each thread fills a copy of it.
  bool tables_in_buffers = false;
  /// Buffer device addresses are taken, as addresses of the host.
  bool device_addresses = false;
  /// Variables stay in memory and nothing is simplified.
  bool as_written = false;
  /// With this, every kind of image can be read, and becomes buffers and scalars in place of the
  /// IR's own images. A descriptor that is left out has the default state.
  std::optional<BoundImages> bound_images;

  auto operator<=>(const Options&) const = default;
};

struct Translation {
  ir::Module module;  ///< Of the thread level, and verified.
  ShaderInterface description;
  std::vector<Source> sources;  ///< For each parameter.
  std::vector<std::vector<std::byte>> tables;
  bool has_precise = false;           ///< Some operation is marked NoContraction.
  std::uint32_t push_bytes_read = 0;  ///< The code reads nothing beyond these.
  /// Those of `Options::bound_images` that the code reaches. Their states do not change which.
  BoundImages images_used;
  raster::StageInterface ports;
};

/// The parameters of `Source::Kind::memory`, for `passes::GuardOptions::unbounded`.
std::vector<std::size_t> unbounded_parameters(const Translation& translation);

/// Cooperative matrices of one subgroup: `rows` by `depth` times `depth` by `columns`.
struct MatrixShape {
  std::uint32_t rows = 0;
  std::uint32_t columns = 0;
  std::uint32_t depth = 0;
  DType factors{};
  DType sum{};
  bool saturates = false;
};

/// What a driver should advertise, the fastest first. Other shapes and types are read too.
std::vector<MatrixShape> matrix_shapes(std::uint32_t subgroup_size);

/// What messages call an element of a binding: "Particles.mass (binding 1.2)".
std::string label_of(const ShaderBinding& binding, std::uint32_t element);

/// The words of a file's contents. `name` is for errors.
std::vector<std::uint32_t> words_of(std::span<const std::byte> bytes, std::string_view name);

// Both take either byte order.

/// Reads only the declarations.
ShaderInterface describe(std::span<const std::uint32_t> words, const Options& options);
Translation read(std::span<const std::uint32_t> words, const Options& options);

}  // namespace wavekiln::spirv::reader
