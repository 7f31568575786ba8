// What the conformance tests share. They use the public API, and IR text for what that cannot say.
#pragma once

#include <gmock/gmock.h>
#include <wavekiln/wavekiln.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <numeric>
#include <random>
#include <vector>

#include "throws.h"

namespace wk = wavekiln;

/// The device under test.
const wk::Device& device();

/// Whether the device under test is too slow for large problems.
inline bool is_slow_device() { return device().info().kind >= wk::DeviceKind::software; }

#define REQUIRE_TYPE(T)                           \
  if (!device().info().supports(wk::dtype_of<T>)) \
  GTEST_SKIP() << "the device has no " << wk::to_string(wk::dtype_of<T>)

#define REQUIRE_SUBGROUPS() \
  if (device().info().subgroup_size == 0) GTEST_SKIP() << "the device has no fixed subgroup size"

/// Takes a member of `wk::Capabilities`.
#define REQUIRE(capability) \
  if (!device().info().capabilities.capability) GTEST_SKIP() << "the device has no " #capability

/// 0, 1, 2, ...
template <class T>
std::vector<T> counting(std::size_t size) {
  std::vector<T> values(size);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

/// Seeded numbers between `low` and `high`, each exact in `type`.
std::vector<double> random_numbers(wk::DType type, std::size_t size, unsigned seed, double low = -1,
                                   double high = 1);

/// A tensor of any element type, to and from doubles.
wk::Tensor to_device(wk::DType type, const std::vector<double>& values, const wk::Shape& shape);
std::vector<double> to_host(const wk::Tensor& tensor);

/// The spacing of a float type just above 1; 0 for the others.
double epsilon_of(wk::DType type);

/// Each value is within `absolute + relative * |expected|`; NaNs and infinities must match.
testing::AssertionResult all_close(const std::vector<double>& actual,
                                   const std::vector<double>& expected, double absolute,
                                   double relative = 0);
