// The application has these libraries loaded already, so their names give its copies.
#include "driver/present/x11/connection.h"

#include <optional>

#include "driver/call.h"
#include "support/error.h"
#include "support/log.h"
#include "support/shared_library.h"

namespace wavekiln::driver::x11 {
namespace {

SharedLibrary load(const char* name) {
  return SharedLibrary({.title = "an X library", .names = {name}});
}

sigset_t only_sigpipe() {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, SIGPIPE);
  return set;
}

}  // namespace

const Xcb& xcb() try {
  static const Xcb functions = [] {
    const SharedLibrary library = load("libxcb.so.1");
    Xcb table{};
#define WK_BIND(name) library.bind(table.name, "xcb_" #name);
    WK_XCB_FUNCTIONS(WK_BIND)
#undef WK_BIND
    return table;
  }();
  return functions;
} catch (const Error& error) {
  refuse(VK_ERROR_SURFACE_LOST_KHR, "{}", error.what());
}

const Shm* shm() {
  static const std::optional<Shm> functions = []() -> std::optional<Shm> {
    try {
      const SharedLibrary library = load("libxcb-shm.so.0");
      Shm table{};
#define WK_BIND(name) library.bind(table.name, "xcb_shm_" #name);
      WK_SHM_FUNCTIONS(WK_BIND)
#undef WK_BIND
      return table;
    } catch (const Error& error) {
      log_line(LogLevel::info, "{}", error.what());
      return std::nullopt;
    }
  }();
  return functions ? &*functions : nullptr;
}

xcb_connection_t* connection_of(Display* display) try {
  static const auto get = [] {
    xcb_connection_t* (*function)(Display*) = nullptr;
    load("libX11-xcb.so.1").bind(function, "XGetXCBConnection");
    return function;
  }();
  return get(display);
} catch (const Error& error) {
  refuse(VK_ERROR_SURFACE_LOST_KHR, "{}", error.what());
}

Talk::Talk(xcb_connection_t* connection) : connection_(connection) {
  if (xcb().connection_has_error(connection) != 0) lose_surface(nullptr);
  const sigset_t set = only_sigpipe();
  pthread_sigmask(SIG_BLOCK, &set, &mask_before_);
}

Talk::~Talk() {
  if (sigismember(&mask_before_, SIGPIPE) == 1) return;
  const sigset_t set = only_sigpipe();
  const timespec at_once{};
  if (xcb().connection_has_error(connection_) != 0) sigtimedwait(&set, nullptr, &at_once);
  pthread_sigmask(SIG_UNBLOCK, &set, nullptr);
}

void Talk::require(xcb_void_cookie_t cookie) const {
  const Reply<xcb_generic_error_t> error(xcb().request_check(connection_, cookie));
  if (error || xcb().connection_has_error(connection_) != 0) lose_surface(error.get());
}

bool Talk::succeeds(xcb_void_cookie_t cookie) const {
  return !Reply<xcb_generic_error_t>(xcb().request_check(connection_, cookie));
}

void Talk::ignore(xcb_void_cookie_t cookie) const {
  xcb().discard_reply(connection_, cookie.sequence);
}

VkExtent2D Talk::extent_of(xcb_window_t window) const {
  const auto geometry = reply(xcb().get_geometry_reply, xcb().get_geometry(connection_, window));
  return {geometry->width, geometry->height};
}

void Talk::lose_surface(const xcb_generic_error_t* error) {
  if (error == nullptr) refuse(VK_ERROR_SURFACE_LOST_KHR, "the connection to the X server is lost");
  if (error->error_code == XCB_WINDOW || error->error_code == XCB_DRAWABLE)
    refuse(VK_ERROR_SURFACE_LOST_KHR, "the X window {:#x} is gone", error->resource_id);
  refuse(VK_ERROR_SURFACE_LOST_KHR, "the X server answered request {} with error {}",
         error->major_code, error->error_code);
}

}  // namespace wavekiln::driver::x11
