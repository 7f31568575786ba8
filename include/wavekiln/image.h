// Images of two and three dimensions: on the host an `Image`, and in a kernel an `ImageView`.
#pragma once

#include <wavekiln/device.h>
#include <wavekiln/image_format.h>
#include <wavekiln/vec.h>

namespace wavekiln {

namespace detail {
struct ImageState;
}

/// Texels on a device, in its texture hardware's own layout where it has one for the format and
/// size. Copies of an `Image` name the same texels, which start with no defined contents.
class WK_API Image {
 public:
  /// Of two dimensions, or with a depth of three.
  Image(const Device& device, ImageFormat format, Count width, Count height);
  Image(const Device& device, ImageFormat format, Count width, Count height, Count depth);
  // Moving copies, so that no image is ever empty.
  Image(const Image&) = default;
  Image& operator=(const Image&) = default;

  /// Another with the same sides on the same device, and no defined contents.
  [[nodiscard]] Image empty_like(ImageFormat format) const {
    const Extent sides = size();
    return dimensions() == 3 ? Image(device(), format, sides.x, sides.y, sides.z)
                             : Image(device(), format, sides.x, sides.y);
  }

  /// Where it lies.
  [[nodiscard]] Device device() const;
  /// As it was made.
  [[nodiscard]] ImageFormat format() const noexcept;
  /// 2 or 3.
  [[nodiscard]] unsigned dimensions() const noexcept;
  /// In texels. With two dimensions, `z` is 1.
  [[nodiscard]] Extent size() const noexcept;
  /// Of all its texels on the host, where they are packed, with x running fastest and then y.
  [[nodiscard]] std::uint64_t bytes() const noexcept;

  /// Replaces all texels, after earlier work. The range holds `channel_type(format())`, or vectors
  /// of that.
  template <detail::HostData Range>
  void upload(const Range& host) const {
    require_channels(dtype_of<detail::ElementOf<std::ranges::range_value_t<Range>>>, 1);
    upload_bytes(detail::bytes_of(host));
  }
  /// Waits for earlier work, then copies to the host. `T` is as for `upload`.
  template <class T>
  [[nodiscard]] std::vector<T> download() const {
    require_channels(dtype_of<detail::ElementOf<T>>, sizeof(T));
    std::vector<T> host(bytes() / sizeof(T));
    download_bytes(std::as_writable_bytes(std::span(host)));
    return host;
  }
  // The same for a format that is known only at run time.
  void upload_bytes(std::span<const std::byte> from) const;
  void download_bytes(std::span<std::byte> to) const;

 private:
  friend detail::Access;

  /// Throws unless the image is a whole number of `unit` bytes, in channels of `type`.
  void require_channels(DType type, std::size_t unit) const;

  std::shared_ptr<detail::ImageState> state_;
};

/// A kernel's parameter for a `Sampler`. Each new sampler costs a compilation.
template <>
class Val<Sampler> {
 public:
  explicit Val(detail::Value value) : value_(value) {}
  Val(const Val&) = default;
  Val& operator=(const Val&) = delete;

 private:
  template <class, std::size_t>
  friend class ImageView;

  detail::Value value_;
};

namespace detail {

WK_API Value image_size(Value image, Location where);
WK_API Value image_read(Value image, Value at, Location where);
WK_API void image_write(Value image, Value at, Value texel, Location where);
WK_API Value image_sample(Value image, Value sampler, Value at, Location where);

/// A vector of `N` times `T` or `U`, or its components in braces. One number will not do.
template <std::size_t N, class T, class U = T>
struct ImagePoint {
  template <class A, class V = TypeOf<A>>
    requires std::same_as<V, Vec<T, N>> || std::same_as<V, Vec<U, N>>
  ImagePoint(A&& vector) : value(Operand<V>(std::forward<A>(vector), Location{}).value) {}
  template <class... As>
    requires PiecesOf<Vec<T, N>, As...> || PiecesOf<Vec<U, N>, As...>
  ImagePoint(As&&... pieces)
      : value(Operand<Vec<std::conditional_t<PiecesOf<Vec<T, N>, As...>, T, U>, N>>(
                  std::forward<As>(pieces)...)
                  .value) {}
  // clang-format off
  WK_DETAIL_REFUSE("a point has a component for each dimension, as id.xy() has: integers to read "
                   "and write, floats from 0 to 1 to sample",
                   ImagePoint(auto&& other) requires VecType<TypeOf<decltype(other)>> &&
                       (!std::same_as<TypeOf<decltype(other)>, Vec<T, N>>) &&
                       (!std::same_as<TypeOf<decltype(other)>, Vec<U, N>>));
  // clang-format on

  Value value;
};

}  // namespace detail

/// A kernel's parameter for an `Image` of `N` dimensions. `T` is `Vec4u` for the `uint` formats,
/// `Vec4i` for the `sint` ones and `Vec4f` for the rest; it is const if the kernel does not write.
/// A channel that the format lacks reads as 0, or as 1 if it is the fourth.
template <class T, std::size_t N = 2>
class ImageView {
  using Texel = std::remove_const_t<T>;
  using Index = detail::ImagePoint<N, std::int32_t, std::uint32_t>;
  static_assert(std::same_as<Texel, Vec4f> || std::same_as<Texel, Vec4i> ||
                    std::same_as<Texel, Vec4u>,
                "a texel is a Vec4f, Vec4i or Vec4u");
  static_assert(N == 2 || N == 3, "an image has 2 or 3 dimensions");

 public:
  explicit ImageView(detail::Value image) : image_(image) {}
  ImageView(const ImageView&) = default;
  ImageView& operator=(const ImageView&) = delete;  // It would happen once, on the host.

  /// In texels.
  [[nodiscard]] Val<Vec<std::uint32_t, N>> size(
      detail::Location where = detail::Location::current()) const {
    return Val<Vec<std::uint32_t, N>>(detail::image_size(image_, where));
  }

  /// All zeros outside the image.
  [[nodiscard]] Val<Texel> read(Index at,
                                detail::Location where = detail::Location::current()) const {
    return Val<Texel>(detail::image_read(image_, at.value, where));
  }

  /// Saturates to what the format holds. Outside the image it does nothing.
  void write(Index at, detail::Operand<Texel> texel,
             detail::Location where = detail::Location::current()) const
    requires(!std::is_const_v<T>)
  {
    detail::image_write(image_, at.value, texel.value, where);
  }

  /// The image spans 0 to 1 along each axis, so that texel `i` has its centre at `(i + 0.5) /
  /// size`.
  [[nodiscard]] Val<Texel> sample(const Val<Sampler>& sampler, detail::ImagePoint<N, float> at,
                                  detail::Location where = detail::Location::current()) const
    requires std::is_const_v<T>
  {
    return Val<Texel>(detail::image_sample(image_, sampler.value_, at.value, where));
  }

  // clang-format off
  WK_DETAIL_REFUSE(WK_DETAIL_READ_ONLY,
                   void write(Index, detail::Operand<Texel>) const requires std::is_const_v<T>);
  WK_DETAIL_REFUSE("only a view that is not written can sample: write ImageView<const T>",
                   void sample(const Val<Sampler>&, detail::ImagePoint<N, float>) const
                   requires(!std::is_const_v<T>));
  WK_DETAIL_REFUSE("take a Val<Sampler> parameter, and pass the Sampler to launch",
                   void sample(Sampler, detail::ImagePoint<N, float>) const);
  // clang-format on

 private:
  detail::Value image_;
};

namespace detail {

template <class T, std::size_t N>
struct Binding<ImageView<T, N>> {
  static constexpr Parameter parameter{ParameterKind::image,
                                       dtype_of<ElementOf<std::remove_const_t<T>>>,
                                       std::is_const_v<T>, nullptr, N};
  static ImageView<T, N> traced(const ParameterValues& values) {
    return ImageView<T, N>(values[0]);
  }
  template <class A>
  static constexpr bool takes = std::same_as<A, Image>;
};
template <>
struct Binding<Sampler> {
  static constexpr Parameter parameter{ParameterKind::sampler, DType::u32, true};
  static Val<Sampler> traced(const ParameterValues& values) { return Val<Sampler>(values[0]); }
  template <class A>
  static constexpr bool takes = std::same_as<A, Sampler>;
};

}  // namespace detail
}  // namespace wavekiln
