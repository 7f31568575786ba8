// The Mandelbrot set, for page.js. Nothing but the exported functions at the end knows of the web.
#include <emscripten/em_macros.h>
#include <wavekiln/wavekiln.h>

#include <optional>

namespace wk = wavekiln;
using std::uint32_t;

namespace {

struct View {
  wk::Vec2f centre;
  float pixel_size;
  uint32_t width;
  uint32_t height;
  uint32_t most_steps;
  uint32_t samples;  ///< Along each side of a pixel.
};
WK_STRUCT(View, centre, pixel_size, width, height, most_steps, samples);

wk::Val<wk::Vec3f> colour_at(wk::Val<wk::Vec2f> c, wk::Val<uint32_t> most_steps) {
  wk::Var<wk::Vec2f> z = c;
  wk::Var steps = 0u;
  WK_WHILE ((steps < most_steps) & (wk::dot(z, z) < 1e4f)) {
    z = wk::vec(z.x * z.x - z.y * z.y, 2.f * z.x * z.y) + c;
    steps += 1u;
  }
  wk::Var<wk::Vec3f> colour;
  WK_IF (steps < most_steps) {
    // How far the last step overshot makes the count continuous.
    auto time = wk::cast<float>(steps) + 6.f - wk::fast::log2(wk::fast::log2(wk::dot(z, z)));
    auto phase = 6.2832f * wk::fract(0.26f * wk::fast::log2(time) + 0.68f) - 3.1416f;
    auto wave = 0.5f + 0.5f * wk::cos(phase + wk::Vec3f{0.f, 0.55f, 1.15f});
    colour = wave * wk::min(time / 24.f, 1.f);
  }
  return colour;
}

const wk::Kernel mandelbrot{
    "mandelbrot", [](wk::Val<View> view, wk::Span<uint32_t> picture) {
      auto id = wk::global_id();
      WK_IF ((id.x < view.width) & (id.y < view.height)) {
        auto corner =
            wk::cast<float>(id.xy()) - 0.5f * wk::cast<float>(wk::vec(view.width, view.height));
        auto samples = wk::cast<float>(view.samples);
        wk::Var<wk::Vec3f> sum;
        for (auto i : wk::range(view.samples * view.samples)) {
          auto part =
              (wk::cast<float>(wk::vec(i % view.samples, i / view.samples)) + 0.5f) / samples;
          sum += colour_at(view.centre + (corner + part) * view.pixel_size, view.most_steps);
        }
        auto bytes = wk::cast<uint32_t>(sum / (samples * samples) * 255.f + 0.5f);
        picture[id.y * view.width + id.x] = bytes.x | bytes.y << 8 | bytes.z << 16 | 0xFF000000u;
      }
    }};

std::optional<wk::Device> device;
std::vector<uint32_t> pixels;
std::string message;

}  // namespace

extern "C" {

/// Opens a back end by its name, or the best one for "".
EMSCRIPTEN_KEEPALIVE bool use_device(const char* spec) try {
  device.reset();
  device = wk::open_device(spec);
  return true;
} catch (const std::exception& error) {
  message = error.what();
  return false;
}

/// Gives the seconds that the kernel took, or a negative number.
EMSCRIPTEN_KEEPALIVE double draw(float x, float y, float pixel_size, uint32_t width,
                                 uint32_t height, uint32_t most_steps, uint32_t samples) try {
  const View view{{x, y}, pixel_size, width, height, most_steps, samples};
  const auto picture = device.value().empty<uint32_t>(std::uint64_t{width} * height);
  const double seconds =
      device->time([&] { device->launch(mandelbrot, wk::Threads{width, height}, view, picture); });
  pixels = picture.download();
  return seconds;
} catch (const std::exception& error) {
  message = error.what();
  return -1;
}

EMSCRIPTEN_KEEPALIVE const uint32_t* last_pixels() { return pixels.data(); }
EMSCRIPTEN_KEEPALIVE const char* last_error() { return message.c_str(); }
EMSCRIPTEN_KEEPALIVE const char* backend_name() { return device->info().backend.c_str(); }
EMSCRIPTEN_KEEPALIVE const char* device_name() { return device->info().name.c_str(); }
}
