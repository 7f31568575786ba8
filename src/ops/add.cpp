// Element-wise addition.
#include "ops/promoted.h"
#include "ops/schedule.h"

namespace wavekiln {
namespace {

template <class T>
void add_tiles(Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  const std::uint32_t width = ops::elementwise_tile(target(), dtype_of<T>);
  const auto a_tiles = a.tiles(1, width);
  const auto b_tiles = b.tiles(1, width);
  const auto c_tiles = c.tiles(1, width);
  for (auto i : distribute(c_tiles.cols())) {
    c_tiles.store(0, i, a_tiles.load(0, i) + b_tiles.load(0, i));
  }
}

}  // namespace

Tensor add(const Tensor& a, const Tensor& b, const Output&) {
  const std::optional<Shape> shape = ops::broadcast_shape(a.shape(), b.shape());
  if (!shape) {
    fail(ErrorCode::invalid_argument, "add: the shapes do not fit together: a is {}, b is {}",
         to_string(a.shape()), to_string(b.shape()));
  }
  return ops::with_promoted("add", a, b, [&](const Tensor& x, const Tensor& y) {
    const Device device = x.device();
    Tensor result = device.empty(x.dtype(), *shape);
    ops::with_number(x.dtype(), [&]<class T>(std::type_identity<T>) {
      static const Kernel kernel{"add", &add_tiles<T>};
      device.launch(kernel, ops::flat(ops::broadcast(x, *shape)),
                    ops::flat(ops::broadcast(y, *shape)), ops::flat(result));
    });
    return result;
  });
}

}  // namespace wavekiln
