// Between a scalar of any type and its bits in u32.
#pragma once

#include "ir/builder.h"

namespace wavekiln::passes {

/// One word with zeros above the value's bits, or the low word and the high one.
ir::Values to_words(ir::Builder& builder, ir::ValueId value);
/// Takes as many words as `to_words` gives, and ignores any bits above the value's.
ir::ValueId from_words(ir::Builder& builder, DType type, std::span<const ir::ValueId> words);

}  // namespace wavekiln::passes
