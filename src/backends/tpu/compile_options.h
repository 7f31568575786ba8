// XLA's `CompileOptionsProto`. Its few fields that we set are not worth a library.
#pragma once

#include <string>

namespace wavekiln::tpu {

/// Serialised, for a program on the one device with this id.
std::string compile_options(int device_id);

}  // namespace wavekiln::tpu
