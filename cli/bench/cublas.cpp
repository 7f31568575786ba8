// cuBLAS as the peer of matmul, dot and saxpy, and of quantized_matmul on the same weights
// unpacked. It has its own buffers, stream and graph in the card's primary context.
#include <array>
#include <charconv>

#include "cli/bench/contender.h"
#include "cli/bench/cuda_driver.h"
#include "cli/bench/inputs.h"
#include "support/cublas.h"
#include "support/error.h"

namespace wavekiln::cli {
namespace {

/// Owns a handle or an address on the device.
using Owned = std::shared_ptr<void>;

CudaDriver::Address address_of(const void* memory) {
  return reinterpret_cast<CudaDriver::Address>(memory);
}

/// The card named like `device`. Among equal cards, the one with its number.
int find_card(const CudaDriver& driver, const DeviceInfo& device) {
  int wanted = 0;
  const std::string& id = device.id;
  std::from_chars(id.data() + id.find(':') + 1, id.data() + id.size(), wanted);
  int count = 0;
  driver.check(driver.device_count(&count), "count its devices");
  for (int step = 0; step < count; ++step) {
    int card = 0;
    std::array<char, 256> name{};
    driver.check(driver.device_at(&card, (wanted + step) % count), "find a device");
    driver.check(driver.device_name(name.data(), name.size() - 1, card), "name a device");
    if (device.name.starts_with(name.data())) return card;
  }
  fail(ErrorCode::unavailable, "the CUDA driver has no device named {}", device.name);
}

class CublasPeer final : public Contender {
 public:
  CublasPeer(const Problem& problem, const DeviceInfo& device)
      : problem_(problem), context_(retain_context(find_card(driver_, device))) {
    const Owned current = enter();
    void* handle = nullptr;
    cublas_.check(cublas_.create(&handle), "start");
    handle_ = own(handle, cublas_.destroy);
    void* stream = nullptr;
    driver_.check(driver_.create_stream(&stream, 0), "create a stream");
    stream_ = own(stream, driver_.destroy_stream);
    cublas_.check(cublas_.set_stream(handle, stream), "take a stream");
    // Without one of its own, it would allocate inside the graph. Its manual asks this for Hopper.
    constexpr std::size_t workspace_bytes = 32 << 20;
    workspace_ = allocate(workspace_bytes);
    cublas_.check(cublas_.set_workspace(handle, workspace_.get(), workspace_bytes),
                  "take a workspace");
    // Like Wavekiln, it must add up in f32 to the end, also where it splits the sum.
    cublas_.check(cublas_.set_math_mode(handle, Cublas::full_precision_reduction), "set its mode");
    cublas_.check(cublas_.version(handle, &version_), "give its version");
    start_ = create_event();
    end_ = create_event();
    a_ = upload_sets(problem.inputs[0]);
    b_ = problem.is("quantized_matmul") ? upload_sets(unpacked_weights(problem))
                                        : upload_sets(problem.inputs[1]);
    result_ = problem.is("saxpy")
                  ? b_.front()
                  : allocate(bytes_for(problem.result_type(), problem.result_shape));
    if (problem.is("dot")) {
      // A result on the host would make every call wait.
      cublas_.check(cublas_.set_pointer_mode(handle, Cublas::scalars_on_device), "set its mode");
    }
  }

  [[nodiscard]] std::string name() const override {
    return text("cuBLAS {}.{}", version_ / 10000, version_ / 100 % 100);
  }

  std::optional<Array> first_result() override {
    const Owned current = enter();
    cublas_.check(call(0), "do the work");
    Array result = Array::zeros(problem_.result_type(), problem_.result_shape);
    // The copy waits for the stream, which is a blocking one.
    driver_.check(
        driver_.copy_to_host(result.bytes.data(), address_of(result_.get()), result.bytes.size()),
        "copy the result");
    return result;
  }

  double time(unsigned laps) override {
    const Owned current = enter();
    if (!lap_) lap_ = record_lap();
    driver_.check(driver_.record_event(start_.get(), stream_.get()), "record an event");
    for (unsigned i = 0; i < laps; ++i) {
      driver_.check(driver_.launch_executable(lap_.get(), stream_.get()), "launch a graph");
    }
    driver_.check(driver_.record_event(end_.get(), stream_.get()), "record an event");
    driver_.check(driver_.wait_for_event(end_.get()), "finish the work");
    float milliseconds = 0;
    driver_.check(driver_.elapsed_milliseconds(&milliseconds, start_.get(), end_.get()),
                  "read its clock");
    return milliseconds / 1e3;
  }

 private:
  Owned record_lap() {
    driver_.check(driver_.begin_capture(stream_.get(), CudaDriver::capture_this_thread),
                  "begin a graph");
    int status = 0;
    for (unsigned i = 0; i < problem_.lap.calls && status == 0; ++i) status = call(i % a_.size());
    void* handle = nullptr;
    driver_.check(driver_.end_capture(stream_.get(), &handle), "end a graph");
    const Owned graph = own(handle, driver_.destroy_graph);
    cublas_.check(status, "do the work in a graph");
    driver_.check(driver_.instantiate(&handle, graph.get(), 0), "instantiate a graph");
    return own(handle, driver_.destroy_executable);
  }

  int call(std::size_t set) {
    void* const a = a_[set].get();
    void* const b = b_[set].get();
    const auto size = [&] { return blas_size(problem_.size.elements()); };
    if (problem_.is("saxpy")) return cublas_.saxpy(handle_.get(), size(), &scale_, a, 1, b, 1);
    const bool wide = problem_.type == DType::f64;
    if (problem_.is("dot")) {
      const int type = Cublas::data_type(problem_.type);
      return cublas_.dot(handle_.get(), size(), a, type, 1, b, type, 1, result_.get(), type,
                         Cublas::data_type(wide ? DType::f64 : DType::f32));
    }
    return wide ? multiply<double>(a, b) : multiply<float>(a, b);
  }

  /// cuBLAS is column-major, so it sees each of our matrices transposed, and C' = B' A'.
  template <class Accumulator>
  int multiply(const void* a, const void* b) {
    const int m = blas_size(problem_.result_shape[0]);
    const int n = blas_size(problem_.result_shape[1]);
    const int k = blas_size(problem_.inputs[0].shape[1]);
    const int type = Cublas::data_type(problem_.type);
    const int compute_type = Cublas::compute_type(problem_.type, problem_.arguments.flag("tf32"));
    const bool rows = problem_.is("quantized_matmul") || problem_.arguments.flag("transpose_b");
    const Accumulator one = 1;
    const Accumulator zero = 0;
    return cublas_.gemm(handle_.get(), rows ? Cublas::transposed : Cublas::not_transposed,
                        Cublas::not_transposed, n, m, k, &one, b, type, rows ? k : n, a, type, k,
                        &zero, result_.get(), type, n, compute_type, Cublas::default_algorithm);
  }

  [[nodiscard]] Owned retain_context(int card) const {
    void* context = nullptr;
    driver_.check(driver_.retain_context(&context, card), "open the device");
    return {context, [release = driver_.release_context, card](void*) { release(card); }};
  }

  /// Makes the context current for as long as the result lives, then restores the thread's own.
  [[nodiscard]] Owned enter() const {
    driver_.check(driver_.push_context(context_.get()), "enter its context");
    return {context_.get(), [pop = driver_.pop_context](void* popped) { pop(&popped); }};
  }

  /// `destroy` will be called with the context current.
  template <class Destroy>
  Owned own(void* handle, Destroy destroy) const {
    return {handle, [driver = &driver_, context = context_, destroy](void* owned) {
              if (driver->push_context(context.get()) != 0) return;
              destroy(owned);
              driver->pop_context(&owned);
            }};
  }

  [[nodiscard]] Owned create_event() const {
    void* event = nullptr;
    driver_.check(driver_.create_event(&event, 0), "create an event");
    return own(event, driver_.destroy_event);
  }

  [[nodiscard]] Owned allocate(std::size_t bytes) const {
    CudaDriver::Address address = 0;
    driver_.check(driver_.allocate(&address, bytes), "allocate memory");
    return own(reinterpret_cast<void*>(address),
               [free = driver_.free](void* memory) { free(address_of(memory)); });
  }

  [[nodiscard]] std::vector<Owned> upload_sets(const Array& array) const {
    const std::size_t bytes = array.bytes.size();
    std::vector<Owned> sets;
    while (sets.size() < problem_.lap.sets) {
      const CudaDriver::Address to = address_of(sets.emplace_back(allocate(bytes)).get());
      driver_.check(sets.size() == 1
                        ? driver_.copy_to_device(to, array.bytes.data(), bytes)
                        : driver_.copy_on_device(to, address_of(sets.front().get()), bytes),
                    "copy an input");
    }
    return sets;
  }

  const CudaDriver& driver_ = CudaDriver::get();
  const Cublas cublas_ = Cublas::load();
  const Problem& problem_;
  float scale_ = static_cast<float>(problem_.arguments.number("a").value_or(0));
  Owned context_;
  Owned stream_;
  Owned workspace_;
  Owned handle_;
  Owned start_;
  Owned end_;
  std::vector<Owned> a_;
  std::vector<Owned> b_;
  Owned result_;
  Owned lap_;
  int version_ = 0;
};

}  // namespace

std::unique_ptr<Contender> cublas_peer(const Problem& problem, const DeviceInfo& device) {
  const bool has_routine = problem.is("matmul") || problem.is("quantized_matmul") ||
                           problem.is("dot") || (problem.is("saxpy") && problem.type == DType::f32);
  if (!has_routine || size_of(problem.type) == 1 || problem.result_type() != problem.type) {
    return nullptr;
  }
  return std::make_unique<CublasPeer>(problem, device);
}

}  // namespace wavekiln::cli
