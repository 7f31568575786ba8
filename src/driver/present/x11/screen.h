// Putting a swapchain's images into an X window.
#pragma once

#include "driver/present/surface.h"
#include "driver/x11_types.h"

namespace wavekiln::driver::x11 {

std::unique_ptr<Screen> open_screen(xcb_connection_t* connection, xcb_window_t window);

}  // namespace wavekiln::driver::x11
