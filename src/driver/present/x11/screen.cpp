// With MIT-SHM the server copies straight from the memory that an image was drawn in. Otherwise the
// rows go through the socket. Memory is shared by descriptor: a System V id could name another
// segment for a server in another container.
#include "driver/present/x11/screen.h"

#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

#include <map>

#include "driver/call.h"
#include "driver/present/x11/connection.h"
#include "support/host_memory.h"
#include "support/log.h"

namespace wavekiln::driver::x11 {
namespace {

/// Short enough that the requests of the application's other threads get their turn.
constexpr std::size_t longest_request = std::size_t{256} << 10;

struct Unmap {
  std::size_t bytes = 0;
  void operator()(std::byte* data) const { munmap(data, bytes); }
};

bool can_share(const Talk& talk, xcb_connection_t* connection) {
  sockaddr_storage address{};
  socklen_t size = sizeof address;
  getsockname(xcb().get_file_descriptor(connection), reinterpret_cast<sockaddr*>(&address), &size);
  if (address.ss_family != AF_UNIX || shm() == nullptr) return false;
  // XCB closes the connection for a request of an extension that the server lacks.
  const xcb_query_extension_reply_t* extension = xcb().get_extension_data(connection, shm()->id);
  if (extension == nullptr || extension->present == 0) return false;
  const auto version = talk.reply(shm()->query_version_reply, shm()->query_version(connection));
  return version->major_version > 1 || version->minor_version >= 2;
}

class WindowScreen : public Screen {
 public:
  WindowScreen(xcb_connection_t* connection, xcb_window_t window)
      : connection_(connection), window_(window) {
    const Talk talk(connection);
    depth_ = talk.reply(xcb().get_geometry_reply, xcb().get_geometry(connection, window))->depth;
    shares_ = can_share(talk, connection);
    context_ = xcb().generate_id(connection);
    talk.require(xcb().create_gc_checked(connection, context_, window, 0, nullptr));
  }

  ~WindowScreen() override {
    try {
      const Talk talk(connection_);
      for (const auto& [data, segment] : segments_)
        talk.ignore(shm()->detach_checked(connection_, segment.id));
      talk.require(xcb().free_gc_checked(connection_, context_));
    } catch (const std::exception&) {
      // With the connection, the server has freed them all.
    }
  }

  std::byte* allocate(std::size_t bytes) override {
    if (std::byte* data = shares_ ? share(bytes) : nullptr) return data;
    if (unshared_.empty())
      log_line(LogLevel::info, "the X server shares no memory, so frames go through its socket");
    shares_ = false;
    return unshared_.emplace_back(bytes).data();
  }

  VkExtent2D show(const Picture& picture, const VkRect2D& changed) override {
    const Talk talk(connection_);
    const VkRect2D whole{{}, picture.extent};
    const bool partly = last_extent_.width != 0 && (changed.extent.width != whole.extent.width ||
                                                    changed.extent.height != whole.extent.height);
    put(talk, picture, partly ? changed : whole);
    VkExtent2D extent = talk.extent_of(window_);
    if (partly && (extent.width != last_extent_.width || extent.height != last_extent_.height)) {
      put(talk, picture, whole);  // A window forgets its contents when it is resized.
      extent = talk.extent_of(window_);
    }
    return last_extent_ = extent;
  }

 private:
  struct Segment {
    std::unique_ptr<std::byte, Unmap> memory;
    xcb_shm_seg_t id = 0;
  };

  /// Null if the system or the server will not.
  std::byte* share(std::size_t bytes) {
    const Talk talk(connection_);
    const int file = memfd_create("wavekiln-swapchain", MFD_CLOEXEC);
    if (file < 0) return nullptr;
    void* data = ftruncate(file, static_cast<off_t>(bytes)) == 0
                     ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
    if (data == MAP_FAILED) {
      close(file);
      return nullptr;
    }
    Segment segment{{static_cast<std::byte*>(data), Unmap{bytes}}, xcb().generate_id(connection_)};
    // XCB closes the file.
    if (!talk.succeeds(shm()->attach_fd_checked(connection_, segment.id, file, /*read_only=*/1)))
      return nullptr;
    return (segments_[data] = std::move(segment)).memory.get();
  }

  /// If the window is gone, the next question about it says so.
  void put(const Talk& talk, const Picture& picture, const VkRect2D& part) const {
    const auto [x, y] = part.offset;
    const auto [width, height] = part.extent;
    const std::size_t row_pixels = picture.row_bytes / pixel_bytes;
    if (width == 0 || height == 0) return;
    if (const auto shared = segments_.find(picture.pixels); shared != segments_.end()) {
      return talk.ignore(shm()->put_image_checked(
          connection_, window_, context_, row_pixels, picture.extent.height, x, y, width, height, x,
          y, depth_, XCB_IMAGE_FORMAT_Z_PIXMAP, /*send_event=*/0, shared->second.id, 0));
    }
    // Whole rows need no packing.
    const std::size_t room =
        std::min(longest_request, std::size_t{4} * xcb().get_maximum_request_length(connection_));
    const std::size_t most_rows =
        std::max<std::size_t>(1, (room - sizeof(xcb_put_image_request_t)) / picture.row_bytes);
    for (std::size_t row = y, end = row + height; row < end; row += most_rows) {
      const std::size_t rows = std::min(most_rows, end - row);
      talk.ignore(xcb().put_image_checked(
          connection_, XCB_IMAGE_FORMAT_Z_PIXMAP, window_, context_, row_pixels, rows, 0,
          static_cast<std::int16_t>(row), 0, depth_, rows * picture.row_bytes,
          reinterpret_cast<const std::uint8_t*>(picture.pixels + row * picture.row_bytes)));
    }
  }

  xcb_connection_t* connection_;
  xcb_window_t window_;
  xcb_gcontext_t context_ = 0;
  std::uint8_t depth_ = 0;
  bool shares_ = false;
  VkExtent2D last_extent_{};  ///< The window's, at the last frame.
  std::map<const void*, Segment> segments_;
  std::vector<HostMemory> unshared_;
};

}  // namespace

std::unique_ptr<Screen> open_screen(xcb_connection_t* connection, xcb_window_t window) {
  return std::make_unique<WindowScreen>(connection, window);
}

}  // namespace wavekiln::driver::x11
