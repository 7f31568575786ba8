// Takes the conformance suite's place, with a test for each way in which one can end.
#include <gtest/gtest.h>

#include <csignal>
#include <cstdlib>

namespace {

TEST(Small, Fails) { EXPECT_EQ(6 * 9, 42); }
TEST(Small, Crashes) { std::raise(SIGKILL); }
TEST(Small, Skips) { GTEST_SKIP() << "the device has no wings"; }

class Sized : public testing::TestWithParam<int> {};
TEST_P(Sized, GetsTheDevice) { EXPECT_STREQ(std::getenv("WAVEKILN_DEVICE"), "simulated:0"); }
INSTANTIATE_TEST_SUITE_P(Each, Sized, testing::Values(1, 2));

}  // namespace
