// What the generated WGSL must look like to be fast, and to be right on every implementation.
#include <gmock/gmock.h>
#include <wavekiln/generate.h>
#include <wavekiln/wavekiln.h>

#include "emit/wgsl/source.h"
#include "ir/text.h"
#include "throws.h"

namespace wavekiln::emit {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// `body` has %at, which points into a buffer of words, and the thread's index %t.
std::string wgsl_of(const std::string& body, const WgslTarget& target = {}) {
  return print_wgsl(ir::parse(R"(kernel "test" thread compute group(64, 1, 1) subgroup(32) {
    param %data "data" : ptr<global, array<u32, 0, 4>>
    %t = builtin [local_index, 0] : u32
    %4 = constant [4] : u32
    %first = multiply %t, %4 : u32
    %at = element %data, %first : ptr<global, u32>
    )" + body + "\nreturn\n}"),
                    target)
      .text;
}

TEST(Wgsl, SixteenBytesMoveAsOneVector) {
  EXPECT_THAT(wgsl_of("%x = load %at : vec<u32, 4>\n%y = add %x, %x : vec<u32, 4>\nstore %at, %y"),
              AllOf(HasSubstr("array<vec4<u32>>"), HasSubstr("] = vec4<u32>(")));
}

TEST(Wgsl, NoComponentOfAVectorIsStoredWhereThatMayWriteTheOthers) {
  const std::string body = "%x = load %at : vec<u32, 4>\n%y = extract [2] %x : u32\nstore %at, %y";
  EXPECT_THAT(wgsl_of(body), HasSubstr("array<array<u32, 4>>"));
  EXPECT_THAT(wgsl_of(body, {.stores_components = true}), HasSubstr("array<vec4<u32>>"));
}

TEST(Wgsl, SubgroupsAreNativeOnlyWhereTheDeviceAndTheLanguageHaveThem) {
  const std::string sum = "%x = subgroup_scan [add, 0] %t : u32\nstore %at, %x";
  const std::string most = "%x = subgroup_scan [max, 0] %t : u32\nstore %at, %x";
  EXPECT_THAT(wgsl_of(sum, {.native_subgroups = true}),
              AllOf(HasSubstr("enable subgroups;"), HasSubstr("subgroupInclusiveAdd(")));
  EXPECT_THAT(wgsl_of(sum, {.native_subgroups = true, .enables_subgroups = false}),
              Not(HasSubstr("enable")));
  EXPECT_THAT(wgsl_of(sum), Not(HasSubstr("subgroup")));
  EXPECT_THAT(wgsl_of(most, {.native_subgroups = true}), Not(HasSubstr("subgroup")));
}

TEST(Wgsl, AnOrderBetweenWorkgroupsIsRefused) {
  EXPECT_TRUE(throws(ErrorCode::unsupported, "beyond its workgroup",
                     [] { wgsl_of("barrier [workgroup, device, acquire_release, 4]"); }));
  EXPECT_TRUE(throws(ErrorCode::unsupported, "orders no other memory",
                     [] { wgsl_of("%x = atomic [add, device, release] %at, %t : u32"); }));
}

TEST(Wgsl, TheTargetKeepsAnImageInABuffer) {
  const Kernel first = [](ImageView<const Vec4f> image, Span<const Vec<std::int32_t, 2>> at,
                          Span<Vec4f> out) { out[0] = image.read(at[0]); };
  const auto code = experimental::generate_code("wgsl", [&](const Device& device) {
    device.launch(first, Groups{1, 1}, Image(device, ImageFormat::r32_float, 2, 2),
                  device.empty<Vec<std::int32_t, 2>>(1), device.empty<Vec4f>(1));
  });
  ASSERT_EQ(code.size(), 1);
  EXPECT_THAT(code[0].contents, HasSubstr("@binding(2) var<storage, read_write>"));
}

}  // namespace
}  // namespace wavekiln::emit
