// Talking to an X server through the application's connection, with libraries loaded at run time.
//
// Every request is a checked one. Its error would otherwise go to the application's events, where
// Xlib ends the process for it.
#pragma once

#include <xcb/shm.h>
#include <xcb/xcb.h>

#include <csignal>
#include <cstdlib>
#include <memory>

#include "driver/x11_types.h"

namespace wavekiln::driver::x11 {

// clang-format off
#define WK_XCB_FUNCTIONS(X) \
  X(connection_has_error) X(create_gc_checked) X(depth_next) X(depth_visuals) \
  X(depth_visuals_length) X(discard_reply) X(free_gc_checked) X(generate_id) \
  X(get_extension_data) X(get_file_descriptor) X(get_geometry) X(get_geometry_reply) \
  X(get_maximum_request_length) X(get_setup) X(get_window_attributes) \
  X(get_window_attributes_reply) X(put_image_checked) X(request_check) \
  X(screen_allowed_depths_iterator) X(screen_next) X(setup_pixmap_formats) \
  X(setup_pixmap_formats_length) X(setup_roots_iterator)
#define WK_SHM_FUNCTIONS(X) \
  X(attach_fd_checked) X(detach_checked) X(id) X(put_image_checked) X(query_version) \
  X(query_version_reply)
// clang-format on

struct Xcb {
#define WK_MEMBER(name) decltype(&xcb_##name) name;
  WK_XCB_FUNCTIONS(WK_MEMBER)
#undef WK_MEMBER
};

struct Shm {
#define WK_MEMBER(name) decltype(&xcb_shm_##name) name;
  WK_SHM_FUNCTIONS(WK_MEMBER)
#undef WK_MEMBER
};

/// Without the library, the surface counts as lost.
const Xcb& xcb();
/// Null if its library is missing.
const Shm* shm();
xcb_connection_t* connection_of(Display* display);

struct Free {
  void operator()(void* reply) const { std::free(reply); }
};
template <class T>
using Reply = std::unique_ptr<T, Free>;

/// The right to use a connection on this thread. While it lasts, writing to a server that has gone
/// raises no SIGPIPE.
class Talk {
 public:
  explicit Talk(xcb_connection_t* connection);
  Talk(const Talk&) = delete;
  Talk& operator=(const Talk&) = delete;
  ~Talk();

  /// Waits for the answer to a request. If it is an error, the surface is lost.
  template <class T, class Cookie>
  Reply<T> reply(T* (*wait)(xcb_connection_t*, Cookie, xcb_generic_error_t**),
                 Cookie cookie) const {
    xcb_generic_error_t* error = nullptr;
    Reply<T> answer(wait(connection_, cookie, &error));
    if (const Reply<xcb_generic_error_t> owned(error); !answer) lose_surface(error);
    return answer;
  }
  /// The same for a request that has no answer.
  void require(xcb_void_cookie_t cookie) const;
  [[nodiscard]] bool succeeds(xcb_void_cookie_t cookie) const;
  void ignore(xcb_void_cookie_t cookie) const;

  /// The server has then carried out all earlier requests.
  [[nodiscard]] VkExtent2D extent_of(xcb_window_t window) const;

 private:
  [[noreturn]] static void lose_surface(const xcb_generic_error_t* error);

  xcb_connection_t* connection_;
  sigset_t mask_before_{};
};

}  // namespace wavekiln::driver::x11
