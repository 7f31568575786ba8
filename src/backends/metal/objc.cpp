// The runtime's own functions, and the counting of references.
#include "backends/metal/objc.h"

#include "support/error.h"

namespace wavekiln::metal {

Runtime::Runtime(const SharedLibrary& library) {
  if (library.find("objc_msg_lookup") != nullptr) {
    library.bind(look_up_, "objc_msg_lookup");
  } else {
    library.bind(send_, "objc_msgSend");
#if defined(__x86_64__)
    library.bind(send_for_structure_, "objc_msgSend_stret");
#endif
  }
  library.bind(register_name_, "sel_registerName");
  library.bind(get_class_, "objc_getClass");
  library.bind(push_pool_, "objc_autoreleasePoolPush");
  library.bind(pop_pool_, "objc_autoreleasePoolPop");
  retain_ = selector("retain");
  release_ = selector("release");
}

Id Runtime::find_class(const char* name) const {
  Id found = get_class_(name);
  if (found == nullptr) fail(ErrorCode::unavailable, "this system has no class {}", name);
  return found;
}

Object Object::retain(const Runtime& runtime, Id borrowed) {
  return {runtime, runtime.send<Id>(borrowed, runtime.retain_)};
}

Object::~Object() {
  if (id_ == nullptr) return;
  const Pool pool(*runtime_);  // For whatever its `dealloc` autoreleases.
  runtime_->send<void>(id_, runtime_->release_);
}

}  // namespace wavekiln::metal
