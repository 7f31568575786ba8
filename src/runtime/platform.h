// The rating of a machine, and which of its devices are one card.
#pragma once

#include <wavekiln/device_info.h>

namespace wavekiln::runtime {

Tier tier_of(const DeviceInfo& best, const HostInfo& host);

/// A GPU whose driver gives no `uuid` takes that and the memory of the card with its name, if there
/// is only one.
void identify_by_name(std::vector<DeviceInfo>& devices);

}  // namespace wavekiln::runtime
