// What Metal says of a GPU, and what follows from that by Apple's feature set tables.
#pragma once

#include <wavekiln/device_info.h>

#include "backends/metal/api.h"
#include "emit/msl/source.h"

namespace wavekiln::metal {

struct Hardware {
  std::string name;
  std::string architecture;  ///< "applegpu_g15p"; empty on an older system.
  unsigned apple = 0;        ///< The highest of Apple's own families, or 0.
  bool mac2 = false;
  bool metal3 = false;
  bool unified_memory = false;
  bool ray_tracing = false;  ///< The API has it, perhaps in software.
  bool stand_in = false;
  unsigned language = 0;  ///< As `MslTarget::version`; 0 before 2.3.
  std::uint64_t memory_bytes = 0;
  std::uint64_t max_buffer_bytes = 0;
  std::uint32_t max_shared_bytes = 0;
  ir::Size3 max_group_size{};
};

Hardware inspect(const Api& api, Id device);

/// An M1 under macOS 15.
Hardware typical_hardware();

/// Why the back end cannot use it; empty if it can.
std::string_view shortcoming(const Hardware& hardware);

emit::MslTarget target_for(const Hardware& hardware);
DeviceInfo describe(const Hardware& hardware);

}  // namespace wavekiln::metal
