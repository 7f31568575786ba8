// libpng's simplified interface returns its errors, where the full one would jump.
#include "driver/png_file.h"

#include <algorithm>

#include "support/error.h"
#include "support/shared_library.h"

#if __has_include(<png.h>)
#include <png.h>
#endif

namespace wavekiln::driver {

#if defined(PNG_SIMPLIFIED_WRITE_SUPPORTED)
std::vector<std::byte> encode_png(const Picture& picture) {
  static const auto write = [] {
    decltype(&png_image_write_to_memory) function = nullptr;
    SharedLibrary({.title = "libpng", .names = {"libpng16.so.16"}, .remedy = "install libpng 1.6"})
        .bind(function, "png_image_write_to_memory");
    return function;
  }();

  const auto [width, height] = picture.extent;
  std::vector<std::byte> colours(std::size_t{width} * height * 3);
  std::byte* next = colours.data();
  for (std::size_t y = 0; y < height; ++y) {
    const std::byte* row = picture.pixels + y * picture.row_bytes;
    for (std::size_t x = 0; x < width; ++x) next = std::copy_n(row + x * pixel_bytes, 3, next);
  }
  png_image image{.version = PNG_IMAGE_VERSION,
                  .width = width,
                  .height = height,
                  .format = picture.blue_first ? PNG_FORMAT_BGR : PNG_FORMAT_RGB,
                  .flags = PNG_IMAGE_FLAG_FAST};
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::vector<std::byte> file(size);
  if (write(&image, file.data(), &size, 0, colours.data(), 0, nullptr) == 0)
    fail(ErrorCode::unavailable, "libpng failed: {}", &image.message[0]);
  file.resize(size);
  return file;
}
#else
std::vector<std::byte> encode_png(const Picture&) {
  fail(ErrorCode::unavailable, "the driver was built without libpng's header");
}
#endif

}  // namespace wavekiln::driver
