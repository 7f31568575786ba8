// The frame of a pass that holds the values of some types in others.
#pragma once

#include "ir/rewrite.h"

namespace wavekiln::passes {

/// The type that each value had before `retype`.
using FormerTypes = ir::ValueMap<ir::TypeId>;

/// Gives every scalar and vector the type that `held_as` gives for its own. Then it offers `lower`
/// each instruction with a result, other than a construct, of which an operand or the result has
/// changed. `lower` gives the result's value, or `no_value` if the instruction is right as it is.
/// It leaves work for `simplify`.
void retype(
    ir::Module& module, const std::function<ir::TypeId(ir::TypeId)>& held_as,
    const std::function<ir::ValueId(ir::Builder&, const ir::Inst&, const FormerTypes&)>& lower);

}  // namespace wavekiln::passes
