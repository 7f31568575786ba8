// The little of Foundation that Metal's interface needs.
#pragma once

#include <vector>

#include "metal_cpu/object.h"

namespace wavekiln::metal_cpu {

struct String : Object {
  std::string text;
};

struct Array : Object {
  std::vector<Ref<Object>> items;
};

/// NSError.
struct Failure : Object {
  std::string domain;
  Int code = 0;
  std::string description;
};

Ref<String> make_string(std::string text);
Ref<Failure> make_failure(std::string domain, Int code, std::string description);

/// Sets an `NSError**` that may be null, to an autoreleased error.
void report(Failure** out, Ref<Failure> failure);

void define_foundation();

}  // namespace wavekiln::metal_cpu
