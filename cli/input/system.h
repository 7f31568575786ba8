// Descriptors, the errors of system calls, and functions of libraries that are loaded at run time.
#pragma once

#include <unistd.h>

#include <cerrno>
#include <system_error>
#include <utility>

#include "support/error.h"
#include "support/shared_library.h"

namespace wavekiln::cli::input {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const { return number_; }

 private:
  int number_;
};

/// Passes on a system call's result, or throws "cannot ACTION SUBJECT: REASON".
template <class Result>
Result checked(Result result, std::string_view action, std::string_view subject) {
  if (result >= 0) return result;
  fail(ErrorCode::unavailable, "cannot {} {}: {}", action, subject,
       std::generic_category().message(errno));
}

inline SharedLibrary load(const std::string& title, const std::string& file) {
  return SharedLibrary({.title = title, .names = {file}, .remedy = "install it"});
}

template <class Pointer>
Pointer function_in(const SharedLibrary& library, const char* name) {
  Pointer function = nullptr;
  library.bind(function, name);
  return function;
}

/// Declares a member that holds the library's function of that name.
#define WK_LOADED(library, name) \
  decltype(&::name) name = function_in<decltype(&::name)>(library, #name)

}  // namespace wavekiln::cli::input
