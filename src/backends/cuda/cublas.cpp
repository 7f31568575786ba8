// cuBLAS's matrix product as a program.
#include "support/cublas.h"

#include <bit>
#include <cstdlib>

#include "backends/cuda/program.h"
#include "support/gemm.h"

namespace wavekiln::cuda {
namespace {

/// What NVIDIA recommends for Hopper, which is the most. Each call gets its own, in the stream's
/// order, so that queues and graphs never share one.
constexpr std::uint64_t workspace_bytes = 32 << 20;

/// cuBLAS's own exit handlers run before those of a static device that is older than it.
std::atomic<bool> process_is_ending = false;

class CublasGemm final : public Launchable {
 public:
  void launch(Context& context, StreamHandle stream, const ir::Size3& /*groups*/,
              std::span<const hal::Argument> arguments) override {
    if (!handle_) start(context);
    const auto pointer = [&](std::size_t i) {
      return std::bit_cast<void*>(address_of({*arguments[i].buffer, arguments[i].offset}));
    };
    const Memory workspace(context, stream, workspace_bytes);
    // Setting the stream resets the workspace, so it comes first.
    cublas_.check(cublas_.set_stream(handle_.get(), stream), "take the queue");
    cublas_.check(cublas_.set_workspace(handle_.get(), std::bit_cast<void*>(workspace.address),
                                        workspace_bytes),
                  "take its workspace");
    cublas_.check(multiply(gemm_of(arguments), pointer(0), pointer(1), pointer(2)), "multiply");
  }

 private:
  void start(Context& context) {
    void* created = nullptr;
    cublas_.check(cublas_.create(&created), "start");
    [[maybe_unused]] static const int registered = std::atexit([] { process_is_ending = true; });
    Owned<void*> handle(created, [&context, destroy = cublas_.destroy](void* owned) {
      if (process_is_ending) return;
      const Context::Scope scope(context);
      destroy(owned);
    });
    // Like Wavekiln, it must add up in f32 to the end, also where it splits the sum.
    cublas_.check(cublas_.set_math_mode(created, Cublas::full_precision_reduction), "set its mode");
    handle_ = std::move(handle);
  }

  int multiply(const Gemm& gemm, const void* a, const void* b, void* c) const {
    const auto factors = static_cast<DType>(gemm.a.type);
    const int in = Cublas::data_type(factors);
    const int out = Cublas::data_type(static_cast<DType>(gemm.c.type));
    const int compute = Cublas::compute_type(factors, gemm.tf32 != 0);
    const int a_form = gemm.a.transposed != 0 ? Cublas::transposed : Cublas::not_transposed;
    const int b_form = gemm.b.transposed != 0 ? Cublas::transposed : Cublas::not_transposed;
    // The two scalars have the type of the sum.
    const auto call = [&](auto one) {
      const decltype(one) zero = 0;
      if (gemm.batches == 1) {
        return cublas_.gemm(handle_.get(), a_form, b_form, gemm.m, gemm.n, gemm.k, &one, a, in,
                            gemm.a.stride, b, in, gemm.b.stride, &zero, c, out, gemm.c.stride,
                            compute, Cublas::default_algorithm);
      }
      return cublas_.batched_gemm(
          handle_.get(), a_form, b_form, gemm.m, gemm.n, gemm.k, &one, a, in, gemm.a.stride,
          gemm.a.batch_stride, b, in, gemm.b.stride, gemm.b.batch_stride, &zero, c, out,
          gemm.c.stride, gemm.c.batch_stride, gemm.batches, compute, Cublas::default_algorithm);
    };
    if (factors == DType::i8) return call(std::int32_t{1});
    return factors == DType::f64 ? call(1.0) : call(1.F);
  }

  const Cublas cublas_ = Cublas::load();
  Owned<void*> handle_;
};

}  // namespace

std::unique_ptr<Launchable> load_cublas() { return std::make_unique<CublasGemm>(); }

}  // namespace wavekiln::cuda
