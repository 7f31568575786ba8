// Xvfb picks a free display itself, and says which once it is listening.
#include "driver/present/x_server.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <stdexcept>
#include <utility>

namespace wavekiln::test {

XServer::XServer(const std::vector<std::string>& options) {
  std::array<int, 2> ends{};
  if (pipe(ends.data()) != 0) throw std::runtime_error("cannot make a pipe");
  const std::string end = std::to_string(ends[1]);
  std::vector words{WAVEKILN_XVFB, "-displayfd", end.c_str(), "-nolisten", "tcp",
                    "-extension",  "GLX",        "-screen",   "0",         "800x600x24"};
  for (const std::string& option : options) words.push_back(option.c_str());
  words.push_back(nullptr);
  process_ = fork();
  if (process_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    // The libraries that come with the validation layer are not meant for it.
    std::array<char*, 1> no_variables{};
    execve(words[0], const_cast<char**>(words.data()), no_variables.data());
    _exit(127);
  }
  close(ends[1]);
  display = ":";
  for (char digit = 0; read(ends[0], &digit, 1) == 1 && digit != '\n';) display += digit;
  close(ends[0]);
  if (display == ":") throw std::runtime_error("Xvfb did not start");
  connection = xcb_connect(display.c_str(), nullptr);
  if (xcb_connection_has_error(connection) != 0) throw std::runtime_error("Xvfb does not answer");
  screen = xcb_setup_roots_iterator(xcb_get_setup(connection)).data;
}

XServer::~XServer() {
  xcb_disconnect(connection);
  stop();
}

void XServer::stop() {
  if (process_ <= 0) return;
  kill(process_, SIGTERM);
  waitpid(std::exchange(process_, 0), nullptr, 0);
}

bool XServer::shares_memory() const {
  std::ifstream maps("/proc/" + std::to_string(process_) + "/maps");
  for (std::string line; std::getline(maps, line);) {
    if (line.find("wavekiln-swapchain") != std::string::npos) return true;
  }
  return false;
}

void XServer::finish(xcb_void_cookie_t request) const {
  if (xcb_request_check(connection, request) != nullptr) throw std::runtime_error("an X error");
}

xcb_window_t XServer::window(VkExtent2D extent) const {
  const xcb_window_t made = xcb_generate_id(connection);
  finish(xcb_create_window_checked(connection, XCB_COPY_FROM_PARENT, made, screen->root, 0, 0,
                                   extent.width, extent.height, 0, XCB_WINDOW_CLASS_INPUT_OUTPUT,
                                   XCB_COPY_FROM_PARENT, XCB_CW_BACK_PIXEL, &screen->black_pixel));
  finish(xcb_map_window_checked(connection, made));
  return made;
}

void XServer::resize(xcb_window_t window, VkExtent2D extent) const {
  finish(xcb_configure_window_checked(connection, window,
                                      XCB_CONFIG_WINDOW_WIDTH | XCB_CONFIG_WINDOW_HEIGHT, &extent));
}

void XServer::destroy(xcb_window_t window) const {
  finish(xcb_destroy_window_checked(connection, window));
}

std::vector<std::uint32_t> XServer::colours(xcb_window_t window, VkExtent2D extent) const {
  const auto asked = xcb_get_image(connection, XCB_IMAGE_FORMAT_Z_PIXMAP, window, 0, 0,
                                   extent.width, extent.height, 0xffffff);
  xcb_get_image_reply_t* image = xcb_get_image_reply(connection, asked, nullptr);
  if (image == nullptr) throw std::runtime_error("cannot read the window");
  std::vector<std::uint32_t> found(extent.width * extent.height);
  std::memcpy(found.data(), xcb_get_image_data(image), found.size() * 4);
  std::free(image);
  return found;
}

bool XServer::comes_to_show(xcb_window_t window, VkExtent2D extent,
                            const std::vector<std::uint32_t>& expected) const {
  for (int tries = 0; tries < 2000; ++tries, usleep(5000)) {
    if (colours(window, extent) == expected) return true;
  }
  return false;
}

}  // namespace wavekiln::test
