// Images in every format, against a reference on the host.
#include <wavekiln/image.h>

#include "conformance/conformance.h"
#include "conformance/image_reference.h"

namespace {

using wk::Addressing;
using wk::ErrorCode;
using wk::Filter;
using wk::ImageFormat;
using wk::Vec4f;

std::vector<ImageFormat> all_formats() {
  std::vector<ImageFormat> formats;
  for (int i = 0; i <= static_cast<int>(ImageFormat::rgba32_sint); ++i) {
    formats.push_back(static_cast<ImageFormat>(i));
  }
  return formats;
}

ReferenceImage small_image(ImageFormat format, unsigned dimensions) {
  return {format, dimensions, {7, 5, dimensions == 3 ? 3 : 1}};
}

wk::Image uploaded(ImageFormat format, const ReferenceImage& host) {
  const auto [width, height, depth] = host.size;
  const wk::Image image = host.dimensions == 2 ? wk::Image(device(), format, width, height)
                                               : wk::Image(device(), format, width, height, depth);
  image.upload_bytes(host.bytes);
  return image;
}

std::vector<std::byte> bytes_of(const wk::Image& image) {
  std::vector<std::byte> bytes(image.bytes());
  image.download_bytes(bytes);
  return bytes;
}

/// Calls `test.operator()<T, N>()` with the texel's scalar and the dimensions.
template <class Test>
void with_view_type(const ReferenceImage& image, const Test& test) {
  const auto with_scalar = [&]<class T>() {
    image.dimensions == 2 ? test.template operator()<T, 2>() : test.template operator()<T, 3>();
  };
  if (image.facts.is_float || image.facts.normalized)
    return with_scalar.template operator()<float>();
  if (image.facts.is_signed) return with_scalar.template operator()<std::int32_t>();
  with_scalar.template operator()<std::uint32_t>();
}

template <class T, std::size_t N, class From>
wk::Buffer<wk::Vec<T, N>> upload_points(const std::vector<From>& points) {
  std::vector<wk::Vec<T, N>> vectors(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t axis = 0; axis < N; ++axis) vectors[i][axis] = static_cast<T>(points[i][axis]);
  }
  return device().upload(vectors);
}

/// Every texel, a rim around them, and places far outside.
std::vector<TexelIndex> places_around(const ReferenceImage& image) {
  std::vector<TexelIndex> places{{INT32_MIN, 0, 0}, {0, INT32_MAX, 0}, {1 << 30, 1, 0}};
  const std::int64_t rim = image.dimensions == 3 ? 1 : 0;
  for (std::int64_t z = -rim; z < image.size[2] + rim; ++z) {
    for (std::int64_t y = -1; y <= image.size[1]; ++y) {
      for (std::int64_t x = -1; x <= image.size[0]; ++x) places.push_back({x, y, z});
    }
  }
  return places;
}

/// Many are beyond what the format holds.
template <class T>
std::vector<wk::Vec<T, 4>> texels_to_write(const FormatFacts& facts, std::size_t count) {
  const double most = std::same_as<T, float> ? 1.25 : std::min(facts.highest * 1.5, 2e9);
  const std::vector<double> numbers =
      random_numbers(wk::dtype_of<T>, count * 4, 5, std::is_signed_v<T> ? -most : 0, most);
  std::vector<wk::Vec<T, 4>> texels(count);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    texels[i / 4][i % 4] = static_cast<T>(numbers[i]);
    if (facts.normalized && i % 13 == 0) texels[i / 4][i % 4] = std::numeric_limits<T>::quiet_NaN();
  }
  return texels;
}

bool has_texture_hardware() {
  return device().info().backend == "cuda" || device().info().backend == "vulkan";
}

/// Over six periods, and clear of the edges between texels, where rounding decides.
std::vector<std::array<double, 3>> sample_points(const ReferenceImage& image) {
  std::mt19937 random(3);
  std::vector<std::array<double, 3>> points(200);
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto side = static_cast<double>(image.size.at(axis));
      const double reach = i % 2 == 0 ? 1 : 3 * side;
      const double texel = std::floor(std::uniform_real_distribution(-reach, side + reach)(random));
      const double within = std::uniform_real_distribution(0.02, 0.98)(random);
      points[i].at(axis) = static_cast<float>((texel + within) / side);
    }
  }
  return points;
}

/// The bound of docs/images.md.
double sample_bound(const ReferenceImage& image, const wk::Sampler& sampler, double spread) {
  if (image.facts.step() == 0) return 0;
  if (sampler.filter == Filter::nearest) return 0x1p-22;
  if (!has_texture_hardware()) return 1e-5;
  return image.dimensions * (0x1p-8 * spread + image.facts.step()) + 1e-5;
}

void expect_samples(ImageFormat format, unsigned dimensions, const wk::Sampler& sampler) {
  const ReferenceImage host = small_image(format, dimensions);
  const std::vector<std::array<double, 3>> points = sample_points(host);
  with_view_type(host, [&]<class T, std::size_t N>() {
    using V = wk::Vec<T, 4>;
    const wk::Kernel sample = [](wk::ImageView<const V, N> image, wk::Val<wk::Sampler> how,
                                 wk::Span<const wk::Vec<float, N>> at, wk::Span<V> out) {
      auto i = wk::global_id().x;
      WK_IF (i < out.size()) {
        out[i] = image.sample(how, at[i]);
      }
    };
    const auto out = device().empty<V>(points.size());
    device().launch(sample, wk::Threads{points.size()}, uploaded(format, host), sampler,
                    upload_points<float, N>(points), out);
    const std::vector<V> texels = out.download();
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto [expected, spread] = host.sample(sampler, points[i]);
      for (std::size_t c = 0; c < 4; ++c) {
        ASSERT_NEAR(texels[i][c], expected.at(c), sample_bound(host, sampler, spread))
            << "channel " << c << " at " << testing::PrintToString(points[i]);
      }
    }
  });
}

class ImageFormats : public testing::TestWithParam<ImageFormat> {
 protected:
  const ImageFormat format = GetParam();
  const unsigned number = static_cast<unsigned>(format);
  /// Each size of texel comes with both.
  const unsigned dimensions = 2 + number % 2;
};

TEST_P(ImageFormats, ReadsGiveTexelsInsideAndZerosOutside) {
  const ReferenceImage host = small_image(format, dimensions);
  const wk::Image image = uploaded(format, host);
  EXPECT_EQ(bytes_of(image), host.bytes);
  const std::vector<TexelIndex> places = places_around(host);
  with_view_type(host, [&]<class T, std::size_t N>() {
    using V = wk::Vec<T, 4>;
    const wk::Kernel read = [](wk::ImageView<const V, N> view,
                               wk::Span<const wk::Vec<std::int32_t, N>> at, wk::Span<V> out) {
      auto i = wk::global_id().x;
      WK_IF (i < out.size()) {
        out[i] = view.read(at[i]);
      }
    };
    const auto out = device().empty<V>(places.size());
    device().launch(read, wk::Threads{places.size()}, image, upload_points<std::int32_t, N>(places),
                    out);
    const std::vector<V> texels = out.download();
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (std::size_t c = 0; c < 4; ++c) {
        const double expected = host.read(places[i]).at(c);
        const bool exact = !host.facts.normalized || expected == std::round(expected);
        ASSERT_NEAR(texels[i][c], expected, exact ? 0 : 0x1p-22)
            << "channel " << c << " at " << testing::PrintToString(places[i]);
      }
    }
  });
}

TEST_P(ImageFormats, WritesSaturateInsideAndAreDroppedOutside) {
  ReferenceImage host = small_image(format, dimensions);
  const FormatFacts& facts = host.facts;
  const wk::Image image = uploaded(format, host);
  const std::vector<TexelIndex> places = places_around(host);
  with_view_type(host, [&]<class T, std::size_t N>() {
    using V = wk::Vec<T, 4>;
    const wk::Kernel write = [](wk::ImageView<V, N> view,
                                wk::Span<const wk::Vec<std::int32_t, N>> at, wk::Span<const V> in) {
      auto i = wk::global_id().x;
      WK_IF (i < in.size()) {
        view.write(at[i], in[i]);
      }
    };
    const std::vector<V> texels = texels_to_write<T>(facts, places.size());
    const auto at = upload_points<std::int32_t, N>(places);
    const auto in = device().upload(texels);
    if (device().info().capabilities.scattered_writes) {
      device().launch(write, wk::Threads{places.size()}, image, at, in);
    } else {
      // A thread that is alone owns every texel.
      for (std::size_t i = 0; i < places.size(); ++i)
        device().launch(write, wk::Groups{1, 1}, image, at.view(i, 1), in.view(i, 1));
    }
    host.bytes = bytes_of(image);
    // Vulkan may take either neighbour of a value.
    const double steps = device().info().backend == "vulkan" ? 1.01 : 0.51;
    for (std::size_t i = 0; i < places.size(); ++i) {
      for (std::size_t c = 0; c < facts.channels && host.contains(places[i]); ++c) {
        const double expected = facts.saturated(texels[i][c]);
        const bool exact = expected != texels[i][c] || facts.bits == 32;
        ASSERT_NEAR(host.read(places[i]).at(c), expected, exact ? 0 : steps * facts.step())
            << "channel " << c << " at " << testing::PrintToString(places[i]);
      }
    }
  });
}

TEST_P(ImageFormats, CanBeSampled) {
  const auto mode = [&](unsigned axis) { return static_cast<Addressing>((number / 2 + axis) % 4); };
  const Filter filter = FormatFacts(format).step() == 0 ? Filter::nearest : Filter::linear;
  expect_samples(format, dimensions, {filter, mode(0), mode(1), mode(2)});
}

INSTANTIATE_TEST_SUITE_P(Image, ImageFormats, testing::ValuesIn(all_formats()),
                         [](const auto& test) { return std::string(wk::to_string(test.param)); });

TEST(Image, EverySamplerFollowsTheSpecification) {
  for (const Filter filter : {Filter::nearest, Filter::linear}) {
    for (int mode = 0; mode < 4; ++mode) {
      SCOPED_TRACE(testing::Message()
                   << "filter " << static_cast<int>(filter) << ", mode " << mode);
      expect_samples(ImageFormat::rgba32_float, 2, {filter, static_cast<Addressing>(mode)});
      expect_samples(ImageFormat::r8_unorm, 3, {filter, static_cast<Addressing>(mode)});
    }
  }
}

TEST(Image, SamplingAtAnyFloatStaysInsideTheImage) {
  const wk::Kernel sample = [](wk::ImageView<const Vec4f> image, wk::Val<wk::Sampler> how,
                               wk::Span<const float> at, wk::Span<float> out) {
    auto i = wk::global_id().x;
    out[i] = image.sample(how, {at[i], at[i]}).x;
  };
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const std::vector<float> at{-1e-30F, 1, 3e9F, -3e38F, infinity, -infinity, std::nanf("")};
  const wk::Image image(device(), ImageFormat::r32_float, 3, 2);
  image.upload(std::vector<float>(6, 0.25F));
  const auto out = device().empty<float>(at.size());
  for (const Addressing mode : {Addressing::clamp, Addressing::repeat, Addressing::mirror}) {
    device().launch(sample, wk::Groups{1, at.size()}, image, wk::Sampler{Filter::nearest, mode},
                    device().upload(at), out);
    const std::vector<float> texels = out.download();
    EXPECT_THAT(std::span(texels).first(3), testing::Each(0.25F));
  }
}

TEST(Image, OneKernelServesImagesOfAnySize) {
  const wk::Kernel measure = [](wk::ImageView<const Vec4f> flat, wk::ImageView<wk::Vec4u, 3> solid,
                                wk::Span<std::uint32_t> out) {
    out[0] = flat.size().x;
    out[1] = flat.size().y;
    for (int axis = 0; axis < 3; ++axis) out[2 + axis] = solid.size()[axis];
  };
  const auto out = device().empty<std::uint32_t>(5);
  for (const std::uint32_t n : {1U, 33U}) {
    device().launch(measure, wk::Groups{1, 1}, wk::Image(device(), ImageFormat::r8_unorm, n, 2),
                    wk::Image(device(), ImageFormat::r32_uint, 3, 4, n), out);
    EXPECT_THAT(out.download(), testing::ElementsAre(n, 2, 3, 4, n));
  }
}

TEST(Image, EmptyLikeKeepsTheSidesAndTheDimensions) {
  const wk::Image flat(device(), ImageFormat::r8_unorm, 3, 2);
  for (const wk::Image& image : {flat, wk::Image(device(), ImageFormat::r8_unorm, 3, 2, 1)}) {
    const wk::Image like = image.empty_like(ImageFormat::r32_float);
    EXPECT_EQ(like.format(), ImageFormat::r32_float);
    EXPECT_EQ(like.size(), wk::Extent(3, 2, 1));
    EXPECT_EQ(like.dimensions(), image.dimensions());
  }
}

TEST(Image, LargeOnesSurviveTheRoundTrip) {
  for (const TexelIndex size : {TexelIndex{1501, 901, 1}, {131, 127, 71}, {1100, 1000, 2}}) {
    const std::vector<std::uint32_t> texels = counting<std::uint32_t>(size[0] * size[1] * size[2]);
    const wk::Image image =
        size[2] == 1 ? wk::Image(device(), ImageFormat::r32_uint, size[0], size[1])
                     : wk::Image(device(), ImageFormat::r32_uint, size[0], size[1], size[2]);
    image.upload(texels);
    EXPECT_TRUE(image.download<std::uint32_t>() == texels);
  }
}

TEST(Image, OneTooWideForAnyHardwareWorksBesideAnother) {
  const wk::Kernel both = [](wk::ImageView<const Vec4f> a, wk::ImageView<const Vec4f> b,
                             wk::Val<wk::Sampler> how, wk::Span<float> out) {
    out[0] = a.sample(how, {1.75F, 0.5F}).x;
    out[1] = b.sample(how, {1.75F, 0.5F}).x;
  };
  const wk::Image wide(device(), ImageFormat::r32_float, 1 << 18, 1);
  const wk::Image narrow(device(), ImageFormat::r32_float, 4, 1);
  wide.upload(counting<float>(1 << 18));
  narrow.upload(counting<float>(4));
  const auto out = device().empty<float>(2);
  device().launch(both, wk::Groups{1, 1}, wide, narrow,
                  wk::Sampler{Filter::linear, Addressing::repeat}, out);
  EXPECT_THAT(out.download(), testing::ElementsAre(196607.5F, 2.5F));
}

TEST(Image, ABarrierHandsTexelsToOtherThreads) {
  REQUIRE(barriers);
  const wk::Kernel reverse = [](wk::ImageView<wk::Vec4u> image) {
    auto id = wk::global_id();
    for ([[maybe_unused]] auto trip : wk::range(3)) {
      auto theirs = image.read({127 - id.x, id.y});
      wk::barrier();
      image.write({id.x, id.y}, theirs + 1000);
      wk::barrier();
    }
  };
  const wk::Image image(device(), ImageFormat::r32_uint, 128, 4);
  image.upload(counting<std::uint32_t>(512));
  device().launch(reverse, wk::Groups{{1, 4}, 128}, image);
  std::vector<std::uint32_t> expected;
  for (std::uint32_t i = 0; i < 512; ++i) expected.push_back((i ^ 127) + 3000);
  EXPECT_EQ(image.download<std::uint32_t>(), expected);
}

TEST(Image, ALaunchSamplesWhatTheLastOneWrote) {
  const wk::Kernel shift = [](wk::ImageView<const Vec4f> in, wk::Val<wk::Sampler> how,
                              wk::ImageView<Vec4f> out) {
    auto id = wk::global_id();
    out.write({id.x, id.y}, in.sample(how, {(wk::cast<float>(id.x) + 1.5F) / 8, 0.5F}));
  };
  wk::Image from(device(), ImageFormat::r32_float, 8, 1);
  wk::Image to(device(), ImageFormat::r32_float, 8, 1);
  from.upload(counting<float>(8));
  for (int turn = 0; turn < 3; ++turn, std::swap(from, to)) {
    device().launch(shift, wk::Threads{8}, from, wk::Sampler{Filter::nearest, Addressing::repeat},
                    to);
  }
  EXPECT_THAT(from.download<float>(), testing::ElementsAre(3, 4, 5, 6, 7, 0, 1, 2));
}

TEST(Image, MistakesAreNamed) {
  const auto refused = [](const char* words, const std::function<void()>& call) {
    return throws(ErrorCode::invalid_argument, words, call);
  };
  const wk::Image bytes(device(), ImageFormat::rgba8_unorm, 4, 2);
  EXPECT_TRUE(
      refused("4x0 has no texels", [] { wk::Image(device(), ImageFormat::r8_uint, 4, 0); }));
  EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "65536x65536 is over the limits",
                     [] { wk::Image(device(), ImageFormat::r8_uint, 65536, 65536); }));
  EXPECT_TRUE(refused("rgba8_unorm are u8, not f32", [&] { bytes.upload(std::vector<float>(8)); }));
  EXPECT_TRUE(refused("takes 32 bytes, but the host has 8",
                      [&] { bytes.upload(std::vector<std::uint8_t>(8)); }));
  EXPECT_TRUE(refused("no image format", [] { wk::parse_image_format("rgb8_unorm"); }));

  const wk::Kernel sample{"look",
                          [](wk::ImageView<const wk::Vec4u> image, wk::Val<wk::Sampler> how,
                             wk::Span<wk::Vec4u> out) { out[0] = image.sample(how, {0.F, 0.F}); }};
  const auto launch = [&](const wk::Image& image) {
    return [&sample, image] {
      device().launch(sample, wk::Groups{1, 1}, image, wk::Sampler{}, device().empty<wk::Vec4u>(1));
    };
  };
  EXPECT_TRUE(refused("look: argument 1: the texels of rgba8_unorm are four f32", launch(bytes)));
  EXPECT_TRUE(refused("has 3 dimensions, but the kernel takes 2",
                      launch({device(), ImageFormat::r8_uint, 1, 1, 1})));
  EXPECT_TRUE(
      refused("integers cannot be filtered", launch({device(), ImageFormat::r8_uint, 1, 1})));
}

}  // namespace
