// Ownership of LLVM's objects, and its errors as ours.
#pragma once

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>

#include <memory>
#include <string>

#include "support/error.h"

namespace wavekiln::jit {

template <class Ref, void (*dispose)(Ref)>
struct Disposer {
  using pointer = Ref;
  void operator()(Ref object) const { dispose(object); }
};

template <class Ref, void (*dispose)(Ref)>
using Owned = std::unique_ptr<std::remove_pointer_t<Ref>, Disposer<Ref, dispose>>;

using OwnedText = Owned<char*, LLVMDisposeMessage>;

[[noreturn]] inline void llvm_failed(std::string_view step, const char* message) {
  fail(ErrorCode::compile_failed, "LLVM could not {}: {}", step, message);
}

inline void check(LLVMErrorRef error, std::string_view step) {
  if (error == nullptr) return;
  llvm_failed(step, Owned<char*, LLVMDisposeErrorMessage>(LLVMGetErrorMessage(error)).get());
}

/// For the calls that give a truth value and, through their argument, a message.
template <class Call>
void check_call(std::string_view step, const Call& call) {
  char* words = nullptr;
  const bool failed = call(&words) != 0;
  const OwnedText message(words);
  if (failed) llvm_failed(step, words != nullptr ? words : "it gave no reason");
}

}  // namespace wavekiln::jit
