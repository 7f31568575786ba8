// Test data of any element type.
#include "conformance/conformance.h"

namespace {

template <class T>
T narrow(double value) {
  if constexpr (std::is_class_v<T>) {
    return T(static_cast<float>(value));
  } else {
    return static_cast<T>(value);
  }
}

}  // namespace

std::vector<double> random_numbers(wk::DType type, std::size_t size, unsigned seed, double low,
                                   double high) {
  std::mt19937 engine(seed);
  std::uniform_real_distribution<double> distribution(low, high);
  std::vector<double> values(size);
  wk::with_type(type, [&]<class T>(std::type_identity<T>) {
    for (double& value : values) value = static_cast<double>(narrow<T>(distribution(engine)));
  });
  return values;
}

wk::Tensor to_device(wk::DType type, const std::vector<double>& values, const wk::Shape& shape) {
  return wk::with_type(type, [&]<class T>(std::type_identity<T>) {
    std::vector<std::conditional_t<std::same_as<T, bool>, std::uint8_t, T>> host;
    host.reserve(values.size());
    for (const double value : values) host.push_back(narrow<T>(value));
    return device().tensor(type, std::as_bytes(std::span(host)), shape);
  });
}

std::vector<double> to_host(const wk::Tensor& tensor) {
  return wk::with_type(tensor.dtype(), [&]<class T>(std::type_identity<T>) {
    const std::vector<T> host = tensor.download<T>();
    return std::vector<double>(host.begin(), host.end());
  });
}

double epsilon_of(wk::DType type) {
  switch (type) {
    case wk::DType::f8e4m3: return 0x1p-3;
    case wk::DType::f8e5m2: return 0x1p-2;
    case wk::DType::f16: return 0x1p-10;
    case wk::DType::bf16: return 0x1p-7;
    case wk::DType::f32: return 0x1p-23;
    case wk::DType::f64: return 0x1p-52;
    default: return 0;
  }
}

testing::AssertionResult all_close(const std::vector<double>& actual,
                                   const std::vector<double>& expected, double absolute,
                                   double relative) {
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " values, not " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const double want = expected[i];
    const bool close = std::isfinite(want)
                           ? std::abs(actual[i] - want) <= absolute + relative * std::abs(want)
                           : actual[i] == want || (std::isnan(want) && std::isnan(actual[i]));
    if (!close) {
      return testing::AssertionFailure()
             << "value " << i << " is " << actual[i] << ", not " << want;
    }
  }
  return testing::AssertionSuccess();
}
