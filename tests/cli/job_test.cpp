// What `run` does on a device that lacks types: here the simulator, with most of its own hidden.
#include "cli/job.h"

#include <gmock/gmock.h>
#include <wavekiln/error.h>

#include "backends/backends.h"
#include "runtime/device_state.h"

namespace wavekiln::cli {
namespace {

Device device_with_32_bits_only() {
  DeviceInfo info = backends::simulated().list_devices().front();
  info.id = "narrow:0";
  info.backend = "simulated";
  info.types = {DType::i32, DType::u32, DType::f32};
  return Device(std::make_shared<detail::DeviceState>(info, backends::simulated().open(0, info)));
}

template <Scalar T>
Array one(T value) {
  Array array = Array::zeros(dtype_of<T>, {1});
  array.set(0, value);
  return array;
}

TEST(Job, AnInputIsPromotedOnTheHostIfTheDeviceLacksItsType) {
  const Job job{find_operation("add"), {}, {one<std::int8_t>(-3), one(0.5F)}};
  const Array result = run_on(device_with_32_bits_only(), job).main;
  EXPECT_EQ(result.type, DType::f32);
  EXPECT_EQ(result[0], -2.5);
}

TEST(Job, ADeviceThatLacksTheResultsTypeRefusesOrIsPassedOver) {
  const Device narrow = device_with_32_bits_only();
  // The sum's i64 cannot be told from its input.
  for (const Job& job : {Job{find_operation("add"), {}, {one(1.0), one(2.0F)}},
                         Job{find_operation("sum"), {}, {one(3)}}}) {
    EXPECT_THAT([&] { run_on(narrow, job); },
                ::testing::ThrowsMessage<Error>(::testing::HasSubstr("has no ")));
    Array result;
    on_any_device(narrow, [&](const Device& device) { result = run_on(device, job).main; });
    EXPECT_EQ(size_of(result.type), 8U);
    EXPECT_EQ(result[0], 3);
  }
}

}  // namespace
}  // namespace wavekiln::cli
