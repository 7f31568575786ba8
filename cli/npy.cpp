// The frame of a .npy file (magic, version, header length) and the layout of its elements.
#include "cli/npy.h"

#include <algorithm>

#include "cli/console.h"
#include "cli/npy_header.h"
#include "support/error.h"
#include "support/file.h"
#include "support/math.h"

namespace wavekiln::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";

std::string_view as_text(const std::vector<std::byte>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

[[noreturn]] void refuse(const std::string& path, std::string_view reason) {
  fail(ErrorCode::invalid_argument, "{}: {}", path, reason);
}

std::vector<std::byte> read_part(InputFile& file, const std::string& path, std::uint64_t count,
                                 std::string_view part) {
  std::vector<std::byte> bytes = file.read(count);
  if (bytes.size() < count) {
    refuse(path,
           text("it is cut short: it has {} of the {} bytes of its {}", bytes.size(), count, part));
  }
  return bytes;
}

std::string_view what_else(std::string_view start) {
  if (start.empty()) return "it is empty";
  if (magic.starts_with(start)) return "it is cut short before its header";
  if (start.starts_with("PK")) {
    return "it is a .npz or other zip archive; unzip it, or save one array with numpy.save";
  }
  if (start.starts_with('\x80')) return "it is a Python pickle; save the array with numpy.save";
  return "it is not a .npy file; save the array with numpy.save";
}

NpyHeader read_header(InputFile& file, const std::string& path) {
  const std::vector<std::byte> start = file.read(magic.size());
  if (as_text(start) != magic) refuse(path, what_else(as_text(start)));
  const std::vector<std::byte> version = read_part(file, path, 2, "version");
  const int major = std::to_integer<int>(version[0]);
  const int minor = std::to_integer<int>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    refuse(path, text("it has .npy version {}.{}; 1.0, 2.0 and 3.0 are known", major, minor));
  }
  std::uint64_t length = 0;
  int shift = 0;
  for (const std::byte digit : read_part(file, path, major == 1 ? 2 : 4, "header's length")) {
    length |= std::to_integer<std::uint64_t>(digit) << shift;
    shift += 8;
  }
  const std::vector<std::byte> dictionary = read_part(file, path, length, "header");
  return about(path, [&] { return parse_npy_header(as_text(dictionary)); });
}

void reverse_each_element(Array& array) {
  const std::size_t width = size_of(array.type);
  for (auto element = array.bytes.begin(); element != array.bytes.end(); element += width) {
    std::reverse(element, element + width);
  }
}

/// In `from` the first axis runs fastest.
template <class T>
Array to_row_major(const Array& from) {
  const std::vector<std::uint64_t> lengths(from.shape.begin(), from.shape.end());
  std::vector<std::size_t> strides{1};
  for (const std::uint64_t length : lengths) strides.push_back(strides.back() * length);
  Array to = Array::zeros(from.type, from.shape);
  std::vector<std::uint64_t> position(lengths.size());
  for (std::size_t index = 0, source = 0, size = to.size(); index < size; ++index) {
    to.set(index, from.get<T>(source));
    for (std::size_t axis = lengths.size(); axis-- > 0;) {
      source += strides[axis];
      if (++position[axis] < lengths[axis]) break;
      source -= strides[axis + 1];
      position[axis] = 0;
    }
  }
  return to;
}

}  // namespace

Array read_npy(const std::string& path) {
  InputFile file(path);
  const NpyHeader header = read_header(file, path);
  const std::uint64_t size = about(path, [&] { return bytes_for(header.type, header.shape); });
  // Like numpy.load, this leaves what follows the array, which may be another one.
  Array array{header.type, header.shape,
              read_part(file, path, size,
                        text("{} {} array", to_string(header.shape), to_string(header.type)))};
  if (header.foreign_byte_order) reverse_each_element(array);
  if (array.type == DType::boolean) {
    for (std::byte& truth : array.bytes) truth = std::min(truth, std::byte{1});
  }
  if (!header.fortran_order || array.shape.rank() < 2) return array;
  return with_type(array.type,
                   [&]<class T>(std::type_identity<T>) { return to_row_major<T>(array); });
}

void write_npy(const std::string& path, const Array& array) {
  if (array.type == DType::bf16 || is_float8(array.type))
    return write_npy(path, convert(array, DType::f32));
  // Version 1.0. Spaces and a newline bring the elements to a multiple of 64 bytes.
  constexpr std::size_t frame = magic.size() + 4;
  const std::string dictionary = print_npy_header(array.type, array.shape);
  const std::size_t length = round_up(frame + dictionary.size() + 1, 64) - frame;
  std::string header(magic);
  header += {1, 0, static_cast<char>(length & 0xFF), static_cast<char>(length >> 8)};
  header += text("{:<{}}\n", dictionary, length - 1);
  write_file(path, {std::as_bytes(std::span(header)), array.bytes});
}

}  // namespace wavekiln::cli
