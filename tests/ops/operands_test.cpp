// What the operations refuse, and how they mix element types.
#include <wavekiln/ops.h>

#include "runtime/device_state.h"
#include "runtime/registry.h"
#include "throws.h"

namespace wavekiln {
namespace {

Tensor zeros_of(const Shape& shape) { return open_device("simulated").zeros(DType::f32, shape); }

/// A second simulated device, with no f64.
Device small_device() {
  runtime::ListedDevice listed = runtime::list_devices(runtime::find_backend("simulated"))[0];
  listed.info.id = "small:0";
  std::erase(listed.info.types, DType::f64);
  return Device(
      std::make_shared<detail::DeviceState>(listed.info, listed.backend->open(0, listed.info)));
}

TEST(Operands, ShapesThatDoNotFitAreNamed) {
  const auto refused = [](auto operation, const Shape& a, const Shape& b, const char* message) {
    return throws(ErrorCode::invalid_argument, message,
                  [&] { operation(zeros_of(a), zeros_of(b), {}); });
  };
  EXPECT_TRUE(refused(matmul, {128, 64}, {32, 128},
                      "matmul: inner sizes differ: a is 128x64, b is 32x128"));
  EXPECT_TRUE(refused(matmul, {}, {3}, "each side needs an axis: a is scalar, b is 3"));
  EXPECT_TRUE(refused(matmul, {2, 1, 1}, {3, 1, 1}, "the batch axes do not fit together"));
  EXPECT_TRUE(refused(add, {2, 3}, {2}, "add: the shapes do not fit together: a is 2x3, b is 2"));
  EXPECT_TRUE(refused(dot, {3}, {4}, "dot: the shapes differ: a is 3, b is 4"));
}

TEST(Operands, TwoDevicesDoNotMix) {
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "add: a is on simulated:0, but b is on small:0",
                     [] { add(zeros_of({1}), small_device().zeros(DType::f32, {1})); }));
}

TEST(Operands, AMissingTypeNamesADeviceThatHasIt) {
  const Tensor x = small_device().zeros(DType::f64, {3});
  EXPECT_TRUE(throws(ErrorCode::unsupported, "sum: small:0 (IR interpreter) has no f64; ",
                     [&] { sum(x); }));
  EXPECT_TRUE(throws(ErrorCode::unsupported, ") has it", [&] { sum(x); }));
}

TEST(Operands, EveryPairOfTypesMeetsInNumPysType) {
  // numpy.promote_types. NumPy has no bf16, which goes as f16 does and meets f16 in f32.
  constexpr std::array<std::string_view, 13> table{
      "bool i8 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64",
      "i8 i8 i16 i16 i32 i32 i64 i64 f64 f16 bf16 f32 f64",
      "u8 i16 u8 i16 u16 i32 u32 i64 u64 f16 bf16 f32 f64",
      "i16 i16 i16 i16 i32 i32 i64 i64 f64 f32 f32 f32 f64",
      "u16 i32 u16 i32 u16 i32 u32 i64 u64 f32 f32 f32 f64",
      "i32 i32 i32 i32 i32 i32 i64 i64 f64 f64 f64 f64 f64",
      "u32 i64 u32 i64 u32 i64 u32 i64 u64 f64 f64 f64 f64",
      "i64 i64 i64 i64 i64 i64 i64 i64 f64 f64 f64 f64 f64",
      "u64 f64 u64 f64 u64 f64 u64 f64 u64 f64 f64 f64 f64",
      "f16 f16 f16 f32 f32 f64 f64 f64 f64 f16 f32 f32 f64",
      "bf16 bf16 bf16 f32 f32 f64 f64 f64 f64 f32 bf16 f32 f64",
      "f32 f32 f32 f32 f32 f64 f64 f64 f64 f32 f32 f32 f64",
      "f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64 f64"};
  const Device device = open_device("simulated");
  for (std::size_t a = 0; a < table.size(); ++a) {
    std::string row;
    for (std::size_t b = 0; b < table.size(); ++b) {
      const Tensor result =
          add(device.zeros(static_cast<DType>(a), {1}), device.zeros(static_cast<DType>(b), {1}));
      row += (b == 0 ? "" : " ") + std::string(to_string(result.dtype()));
    }
    EXPECT_EQ(row, table[a]);
  }
}

}  // namespace
}  // namespace wavekiln
