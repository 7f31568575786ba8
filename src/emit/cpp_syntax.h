// What the dialects of C++ spell alike. Each names the scalar types as `to_string` does.
#pragma once

#include "emit/code.h"
#include "ir/evaluate.h"

namespace wavekiln::emit {

std::string cast(DType type, const std::string& value);
std::string bracketed_if_negative(const std::string& digits);
/// Of any integer type; `suffix` makes a literal a u64.
std::string integer_literal(DType type, ir::Bits bits, std::string_view suffix);
std::string infix(ir::Op op, const std::string& a, const std::string& b);

/// Any element-wise arithmetic on integers or bool but the counting and reversal of bits. It is
/// computed unsigned, where it wraps, and the declaration that takes the result cuts it to its
/// type.
std::string integer_arithmetic(ir::Op op, DType type, const Expressions& operands);

/// `prefix`, and after it what an identifier can hold of a user's name.
std::string prefixed(const std::string& prefix, std::string_view name);

/// A place is an lvalue if it holds a scalar, and otherwise a pointer to this type. Layouts are
/// explicit in the IR, so whatever is not a packed array of scalars is addressed in bytes.
DType unit_of(const ir::Types& types, ir::TypeId pointee);

/// Whether `value` moves through `pointer` in accesses of several scalars. A thread's own arrays
/// are left as scalars, which the compiler can keep in registers.
bool is_wide(const ir::Module& module, ir::ValueId pointer, ir::ValueId value);

}  // namespace wavekiln::emit
