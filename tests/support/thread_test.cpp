// What a thread knows of its stack.
#include "support/thread.h"

#include <gtest/gtest.h>
#include <pthread.h>

namespace wavekiln {
namespace {

TEST(Thread, TheRoomOnAStackIsALittleUnderItsSize) {
  constexpr std::size_t size = 4 << 20;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, size);
  const auto measure = [](void* to) -> void* {
    *static_cast<std::size_t*>(to) = stack_room();
    return nullptr;
  };
  std::size_t room = 0;
  pthread_t thread{};
  ASSERT_EQ(pthread_create(&thread, &attributes, measure, &room), 0);
  pthread_join(thread, nullptr);
  pthread_attr_destroy(&attributes);
  EXPECT_GT(room, size / 2);
  // The C library may hand out a cached stack of up to four times the size.
  EXPECT_LT(room, 4 * size);
}

}  // namespace
}  // namespace wavekiln
