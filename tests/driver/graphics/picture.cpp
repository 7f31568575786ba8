// A failure names the first sample that differs, and counts the rest.
#include "driver/graphics/picture.h"

#include <cmath>
#include <cstring>

namespace wavekiln::test {

bool Place::in(const VkRect2D& pixels) const {
  return static_cast<std::uint32_t>(x - pixels.offset.x) < pixels.extent.width &&
         static_cast<std::uint32_t>(y - pixels.offset.y) < pixels.extent.height;
}

std::ostream& operator<<(std::ostream& out, const Place& place) {
  return out << "sample " << place.sample << " of pixel (" << place.x << ", " << place.y
             << ") in layer " << place.layer;
}

const Texel& Picture::operator[](const Place& place) const {
  return texels.at(((place.layer * height + place.y) * width + place.x) * samples + place.sample);
}

Place Picture::place_of(std::size_t index) const {
  const int pixel = static_cast<int>(index) / samples;
  return {pixel % width, pixel / width % height, static_cast<int>(index) % samples,
          pixel / width / height};
}

double Picture::sum() const {
  double total = 0;
  for (const Texel& texel : texels) total += texel[0];
  return total;
}

bool Picture::is_same_as(const Picture& other) const {
  const auto bytes_of = [](const Picture& picture) {
    return std::string_view(reinterpret_cast<const char*>(picture.texels.data()),
                            picture.texels.size() * sizeof(Texel));
  };
  return bytes_of(*this) == bytes_of(other);
}

testing::AssertionResult shows(const Picture& picture,
                               const std::function<std::optional<Texel>(const Place&)>& expected,
                               double tolerance) {
  testing::AssertionResult failure = testing::AssertionFailure();
  int checked = 0;
  int wrong = 0;
  for (std::size_t i = 0; i < picture.texels.size(); ++i) {
    const std::optional<Texel> wanted = expected(picture.place_of(i));
    if (!wanted) continue;
    ++checked;
    const Texel& found = picture.texels[i];
    bool is_right = true;
    for (std::size_t c = 0; c < 4; ++c) is_right &= std::abs(found[c] - (*wanted)[c]) <= tolerance;
    if (is_right || wrong++ > 0) continue;
    failure << picture.place_of(i) << " is " << testing::PrintToString(found) << ", not "
            << testing::PrintToString(*wanted) << "; ";
  }
  if (wrong == 0 && checked > 0) return testing::AssertionSuccess();
  return failure << wrong << " of " << checked << " samples are wrong";
}

testing::AssertionResult shows(const Picture& picture, const Picture& expected, double tolerance) {
  return shows(picture, [&](const Place& place) { return expected[place]; }, tolerance);
}

testing::AssertionResult shows(const Picture& picture, const Texel& inside, const VkRect2D& pixels,
                               const Texel& outside) {
  return shows(picture, [&](const Place& place) { return place.in(pixels) ? inside : outside; });
}

Channels channels_of(VkFormat color_format) {
  const auto of = [](Kind kind, int r, int g = 0, int b = 0, int a = 0) {
    return Channels{
        {{kind, r}, {kind, g}, {kind, b}, {kind == Kind::srgb ? Kind::unorm : kind, a}}};
  };
  switch (color_format) {
    case VK_FORMAT_R8_UNORM: return of(Kind::unorm, 8);
    case VK_FORMAT_R8G8_UNORM: return of(Kind::unorm, 8, 8);
    case VK_FORMAT_R8G8B8A8_UNORM:
    case VK_FORMAT_B8G8R8A8_UNORM: return of(Kind::unorm, 8, 8, 8, 8);
    case VK_FORMAT_R8G8B8A8_SRGB:
    case VK_FORMAT_B8G8R8A8_SRGB: return of(Kind::srgb, 8, 8, 8, 8);
    case VK_FORMAT_R8G8B8A8_SNORM: return of(Kind::snorm, 8, 8, 8, 8);
    case VK_FORMAT_R5G6B5_UNORM_PACK16: return of(Kind::unorm, 5, 6, 5);
    case VK_FORMAT_A1R5G5B5_UNORM_PACK16: return of(Kind::unorm, 5, 5, 5, 1);
    case VK_FORMAT_B4G4R4A4_UNORM_PACK16: return of(Kind::unorm, 4, 4, 4, 4);
    case VK_FORMAT_A2B10G10R10_UNORM_PACK32: return of(Kind::unorm, 10, 10, 10, 2);
    case VK_FORMAT_R16G16B16A16_UNORM: return of(Kind::unorm, 16, 16, 16, 16);
    case VK_FORMAT_B10G11R11_UFLOAT_PACK32: return of(Kind::ufloat, 11, 11, 10);
    case VK_FORMAT_R16G16_SFLOAT: return of(Kind::sfloat, 16, 16);
    case VK_FORMAT_R16G16B16A16_SFLOAT: return of(Kind::sfloat, 16, 16, 16, 16);
    case VK_FORMAT_R32_SFLOAT: return of(Kind::sfloat, 32);
    case VK_FORMAT_R32G32B32A32_SFLOAT: return of(Kind::sfloat, 32, 32, 32, 32);
    case VK_FORMAT_R8G8B8A8_UINT: return of(Kind::uint, 8, 8, 8, 8);
    case VK_FORMAT_R16_UINT: return of(Kind::uint, 16);
    case VK_FORMAT_R32_UINT: return of(Kind::uint, 32);
    case VK_FORMAT_R32G32_UINT: return of(Kind::uint, 32, 32);
    case VK_FORMAT_R32G32B32A32_UINT: return of(Kind::uint, 32, 32, 32, 32);
    default: return {};
  }
}

Channel depth_of(VkFormat format) {
  switch (format) {
    case VK_FORMAT_D16_UNORM:
    case VK_FORMAT_D16_UNORM_S8_UINT: return {Kind::unorm, 16};
    case VK_FORMAT_X8_D24_UNORM_PACK32:
    case VK_FORMAT_D24_UNORM_S8_UINT: return {Kind::unorm, 24};
    case VK_FORMAT_D32_SFLOAT:
    case VK_FORMAT_D32_SFLOAT_S8_UINT: return {Kind::sfloat, 32};
    default: return {};
  }
}

bool has_stencil(VkFormat format) {
  return VK_FORMAT_S8_UINT <= format && format <= VK_FORMAT_D32_SFLOAT_S8_UINT;
}

}  // namespace wavekiln::test
