// OpenBLAS as the peer of matmul and dot on a CPU, through its C interface (cblas.h).
#include <limits>

#include "cli/bench/contender.h"
#include "cli/bench/host_copy.h"
#include "support/error.h"
#include "support/host.h"
#include "support/shared_library.h"

namespace wavekiln::cli {
namespace {

constexpr int row_major = 101;
constexpr int not_transposed = 111;
constexpr int transposed = 112;

template <class T>
class OpenBlas final : public Contender {
 public:
  OpenBlas(const Problem& problem, unsigned threads)
      : a_(problem.inputs[0]),
        b_(problem.inputs[1]),
        is_dot_(problem.is("dot")),
        b_is_transposed_(problem.arguments.flag("transpose_b")),
        result_(Array::zeros(dtype_of<T>, problem.result_shape)) {
    const SharedLibrary library({
        .title = "OpenBLAS",
        .names = {"libopenblas.so.0", "libopenblas.dylib", "libopenblas.dll"},
        .variable = "WAVEKILN_OPENBLAS",
        .remedy = "install it (libopenblas0-pthread on Debian) to compare with it",
    });
    void (*set_threads)(int) = nullptr;
    int (*get_threads)() = nullptr;
    const char* (*get_core)() = nullptr;
    library.bind(set_threads, "openblas_set_num_threads");
    library.bind(get_threads, "openblas_get_num_threads");
    library.bind(get_core, "openblas_get_corename");
    library.bind(gemm_, std::same_as<T, float> ? "cblas_sgemm" : "cblas_dgemm");
    library.bind(dot_, std::same_as<T, float> ? "cblas_sdot" : "cblas_ddot");
    set_threads(static_cast<int>(threads));
    // The core's name shows when an old OpenBLAS does not know the CPU and takes slow kernels.
    name_ = text("OpenBLAS ({}, threads: {})", get_core(), get_threads());
  }

  [[nodiscard]] std::string name() const override { return name_; }
  std::optional<Array> first_result() override {
    call();
    return result_.to_array();
  }
  double time(unsigned calls) override {
    return time_on_host(calls, [&] { call(); });
  }

 private:
  void call() {
    if (is_dot_) {
      *result_.data() = dot_(blas_size(a_.shape().elements()), a_.data(), 1, b_.data(), 1);
      return;
    }
    const int m = blas_size(a_.shape()[0]);
    const int n = blas_size(result_.shape()[1]);
    const int k = blas_size(a_.shape()[1]);
    gemm_(row_major, not_transposed, b_is_transposed_ ? transposed : not_transposed, m, n, k, 1,
          a_.data(), k, b_.data(), b_is_transposed_ ? k : n, 0, result_.data(), n);
  }

  HostCopy<T> a_;
  HostCopy<T> b_;
  bool is_dot_;
  bool b_is_transposed_;
  HostCopy<T> result_;
  std::string name_;
  void (*gemm_)(int order, int transpose_a, int transpose_b, int m, int n, int k, T alpha,
                const T* a, int a_stride, const T* b, int b_stride, T beta, T* c,
                int c_stride) = nullptr;
  T (*dot_)(int size, const T* x, int x_step, const T* y, int y_step) = nullptr;
};

}  // namespace

int blas_size(std::uint64_t size) {
  if (size > std::numeric_limits<int>::max()) {
    fail(ErrorCode::limit_exceeded, "{} is beyond the 32-bit sizes of BLAS", size);
  }
  return static_cast<int>(size);
}

void free_openblas_from_environment() {
  unset_environment("OPENBLAS_CORETYPE");
  unset_environment("OPENBLAS_L2_SIZE");
}

std::unique_ptr<Contender> openblas_peer(const Problem& problem, unsigned threads) {
  if (!problem.is("matmul") && !problem.is("dot")) return nullptr;
  if (problem.result_type() != problem.type) return nullptr;
  if (problem.type == DType::f32) return std::make_unique<OpenBlas<float>>(problem, threads);
  if (problem.type == DType::f64) return std::make_unique<OpenBlas<double>>(problem, threads);
  return nullptr;
}

}  // namespace wavekiln::cli
