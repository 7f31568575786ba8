// A `Gemm` is column-major and MPS row-major, so MPS sees each matrix transposed, and computes
// c' = b' a'.
#include "backends/metal/mps.h"

#include "support/error.h"
#include "support/gemm.h"

namespace wavekiln::metal {
namespace {

class MpsProduct final : public Launchable {
 public:
  explicit MpsProduct(const Gpu& gpu) : gpu_(gpu), api_(*gpu.api) {}

  /// MPS's own batches lie whole rows apart and never overlap, so each product is encoded alone.
  void launch(Stream& stream, const ir::Size3& /*groups*/,
              std::span<const hal::Argument> arguments) override {
    const Gemm gemm = gemm_of(arguments);
    for (std::uint64_t batch = 0; batch < gemm.batches; ++batch) {
      const auto start = [&](std::size_t index, const Gemm::Operand& operand) {
        return Binding{&buffer_of(*arguments[index].buffer),
                       arguments[index].offset + batch * operand.batch_stride * size_of(operand)};
      };
      const std::array used{start(0, gemm.a), start(1, gemm.b), start(2, gemm.c)};
      stream.encode(used, [&](Id commands) {
        api_.encode_product(kernel_for(gemm), commands,
                            matrix(used[1], gemm.b, gemm.n, gemm.k).get(),
                            matrix(used[0], gemm.a, gemm.k, gemm.m).get(),
                            matrix(used[2], gemm.c, gemm.n, gemm.m).get());
      });
    }
  }

 private:
  static std::uint64_t size_of(const Gemm::Operand& operand) {
    return wavekiln::size_of(static_cast<DType>(operand.type));
  }

  static Object checked(Object made) {
    if (made) return made;
    fail(ErrorCode::device_failure, "matmul: Metal Performance Shaders refused the product");
  }

  /// The sides are those in the product, after any transposition.
  [[nodiscard]] Object matrix(Binding start, const Gemm::Operand& operand, UInt rows,
                              UInt cols) const {
    if (operand.transposed != 0) std::swap(rows, cols);
    Id descriptor = api_.matrix_descriptor(
        descriptor_class_, rows, cols, operand.stride * size_of(operand),
        static_cast<DType>(operand.type) == DType::f16 ? MpsType::f16 : MpsType::f32);
    return checked(api_.init_matrix(api_.alloc(matrix_class_), start.buffer->object.get(),
                                    start.offset, descriptor));
  }

  const Object& kernel_for(const Gemm& gemm) {
    const std::array shape{gemm.b.transposed, gemm.a.transposed, gemm.n, gemm.m, gemm.k};
    if (!kernel_ || shape != shape_) {
      kernel_ = checked(api_.init_product(api_.alloc(product_class_), gpu_.device.get(),
                                          gemm.b.transposed != 0, gemm.a.transposed != 0, gemm.n,
                                          gemm.m, gemm.k, 1, 0));
      shape_ = shape;
    }
    return kernel_;
  }

  const Gpu& gpu_;
  const Api& api_;
  Id descriptor_class_ = api_.objc.find_class("MPSMatrixDescriptor");
  Id matrix_class_ = api_.objc.find_class("MPSMatrix");
  Id product_class_ = api_.objc.find_class("MPSMatrixMultiplication");
  Object kernel_;  ///< For the last shape.
  std::array<std::uint64_t, 5> shape_{};
};

}  // namespace

std::unique_ptr<Launchable> load_mps_product(const Gpu& gpu) {
  const Pool pool(gpu.api->objc);
  gpu.api->require_mps(gpu.device.get());
  return std::make_unique<MpsProduct>(gpu);
}

}  // namespace wavekiln::metal
