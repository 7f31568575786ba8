// A reference to something that can be called. Unlike std::function it never allocates, so a wait
// or a destructor that takes one cannot run out of memory.
#pragma once

namespace wavekiln::driver {

template <class Signature>
class Callback;

/// For parameters only: it does not keep the function alive.
template <class Result, class... Arguments>
class Callback<Result(Arguments...)> {
 public:
  template <class Function>
  Callback(const Function& function)  // NOLINT(*-explicit-*)
      : function_(&function), call_([](const void* given, Arguments... arguments) -> Result {
          return (*static_cast<const Function*>(given))(arguments...);
        }) {}

  Result operator()(Arguments... arguments) const { return call_(function_, arguments...); }

 private:
  const void* function_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace wavekiln::driver
