// The makers of devices, by the ids that PCI and Khronos give them.
#pragma once

#include <cstdint>

#include "support/format.h"

namespace wavekiln::hal {

/// The id itself, in hexadecimal, for a vendor that is not known.
inline std::string vendor_name(std::uint32_t id) {
  switch (id) {
    case 0x1002: return "AMD";
    case 0x1010: return "Imagination";
    case 0x106B: return "Apple";
    case 0x10DE: return "NVIDIA";
    case 0x13B5: return "Arm";
    case 0x1414: return "Microsoft";
    case 0x144D: return "Samsung";
    case 0x14E4: return "Broadcom";
    case 0x1AE0: return "Google";
    case 0x5143: return "Qualcomm";
    case 0x8086: return "Intel";
    case 0x10005: return "Mesa";
    default: return text("{:#06x}", id);
  }
}

}  // namespace wavekiln::hal
