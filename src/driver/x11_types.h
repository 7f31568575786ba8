// The types that Vulkan's X11 commands take, so that the X headers and their macros stay out of the
// driver's other sources.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming)
struct xcb_connection_t;
using xcb_window_t = std::uint32_t;
using xcb_visualid_t = std::uint32_t;
using Display = struct _XDisplay;
using Window = unsigned long;
using VisualID = unsigned long;
// NOLINTEND(readability-identifier-naming)

#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>
