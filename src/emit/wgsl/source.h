// A thread-level kernel as WGSL, which both Tint and naga accept.
#pragma once

#include <span>

#include "passes/shading/lower_for_shading.h"

namespace wavekiln::emit {

/// What a device has beyond the WGSL of every browser.
struct WgslTarget {
  std::uint32_t subgroup_size = 32;
  /// Its subgroups have that size, which is at most 32, and are runs of the local index.
  bool native_subgroups = false;
  /// Subgroup operations need `enable subgroups`, which naga refuses.
  bool enables_subgroups = true;
  /// `pack2x16float` and its inverse round to even, and keep denormals, infinities and NaNs.
  bool converts_f16 = false;
  bool f64 = false;  ///< naga's own f64 and u64.
  /// A store to one component of a vector leaves the others alone, which WGSL does not promise.
  bool stores_components = false;
  std::uint32_t max_shared_bytes = 16384;
};

/// The entry point is `main`. Group 0 has the buffers in order, and then a uniform buffer with the
/// scalars if there are any.
struct WgslSource {
  struct Buffer {
    std::size_t param = 0;
    bool written = false;  ///< It is declared `read_write`.
  };

  std::string text;
  std::vector<Buffer> buffers;               ///< Only those that the kernel uses.
  std::vector<passes::ParamSource> scalars;  ///< A word each.
};

/// WGSL lets no written memory be bound twice, so parameter `i` may be given the binding of
/// parameter `bound_as[i]`. Those beyond the list keep their own. Throws `unsupported`.
WgslSource print_wgsl(ir::Module module, const WgslTarget& target,
                      std::span<const std::size_t> bound_as = {});

}  // namespace wavekiln::emit
