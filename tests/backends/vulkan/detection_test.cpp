// What is missing is named truthfully, and what is reported follows the driver's answers.
#include "backends/vulkan/fixture.h"
#include "runtime/registry.h"
#include "scratch.h"

namespace wavekiln::vulkan {
namespace {

using testing::Contains;
using testing::ElementsAre;

void start() { find_adapters(Instance()); }

TEST(VulkanDetection, NamesALoaderThatIsMissing) {
  const test::ScratchFolder folder;
  const test::ScopedVariable loader("WAVEKILN_VULKAN_LOADER", folder.path("none.so"));
  EXPECT_TRUE(throws(ErrorCode::unavailable, "WAVEKILN_VULKAN_LOADER", start));
}

TEST(VulkanDetection, NamesTheVariableThatHidesTheDrivers) {
  const test::ScratchFolder folder;
  const test::ScopedVariable drivers("VK_DRIVER_FILES", folder.path("none.json"));
  EXPECT_TRUE(throws(ErrorCode::unavailable, "no driver that works; VK_DRIVER_FILES", start));
}

TEST(VulkanDetection, NamesADeviceThatIsTooOld) {
  const Replaced old(test_instance()->vkGetPhysicalDeviceProperties,
                     [](VkPhysicalDevice, VkPhysicalDeviceProperties* properties) {
                       *properties = {.apiVersion = VK_API_VERSION_1_1, .deviceName = "Relic"};
                     });
  EXPECT_TRUE(throws(ErrorCode::unavailable, "Relic has only Vulkan 1.1", first_adapter));
}

TEST(VulkanDetection, ADeviceWithNoOptionalFeatureHasFourTypesAndNoSubgroups) {
  const Replaced none(test_instance()->vkGetPhysicalDeviceFeatures2,
                      [](VkPhysicalDevice, VkPhysicalDeviceFeatures2*) {});
  const DeviceInfo info = first_adapter().info;
  EXPECT_THAT(info.types, ElementsAre(DType::boolean, DType::i32, DType::u32, DType::f32));
  EXPECT_EQ(info.subgroup_size, 0U);
}

TEST(VulkanDetection, OnlyADriverOnTheCpuIsSoftware) {
  const Adapter adapter = first_adapter();
  const std::string& name = adapter.info.name;
  EXPECT_EQ(adapter.info.kind == DeviceKind::software, name.starts_with("llvmpipe") ||
                                                           name.starts_with("SwiftShader") ||
                                                           name.starts_with("Wavekiln"));
}

/// The first device twice: as software of a new version, and then as a GPU of an old one.
class TwoDevices final : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override {
    return {seen_as(VK_PHYSICAL_DEVICE_TYPE_CPU, VK_API_VERSION_1_4),
            seen_as(VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU, VK_API_VERSION_1_2)};
  }
  std::unique_ptr<hal::Device> open(std::size_t, const DeviceInfo&) override { return nullptr; }

 private:
  static DeviceInfo seen_as(VkPhysicalDeviceType type, std::uint32_t version) {
    static std::pair<VkPhysicalDeviceType, std::uint32_t> wanted;
    wanted = {type, version};
    const Replaced changed(test_instance()->vkGetPhysicalDeviceProperties,
                           [](VkPhysicalDevice device, VkPhysicalDeviceProperties* properties) {
                             Replaced<PFN_vkGetPhysicalDeviceProperties>::real(device, properties);
                             std::tie(properties->deviceType, properties->apiVersion) = wanted;
                           });
    return first_adapter().info;
  }
};

TEST(VulkanDetection, AGpuComesBeforeSoftwareOfANewerVersionAndAloneHasHardwareFeatures) {
  const auto devices = runtime::list_devices({"vulkan", []() -> hal::Backend& {
                                                static TwoDevices backend;
                                                return backend;
                                              }});
  EXPECT_EQ(devices.at(0).info.id, "vulkan:1");
  EXPECT_TRUE(runtime::is_hardware(devices[0].info) && !runtime::is_hardware(devices.at(1).info));
  EXPECT_EQ(devices[0].info.uuid.size(), 36);
  EXPECT_EQ(devices[1].info.uuid, "");
  EXPECT_EQ(devices[0].info.features.f16, first_adapter().features.v12.shaderFloat16 != VK_FALSE);
  EXPECT_FALSE(devices[1].info.features.f16 || devices[1].info.features.mesh_shaders);
}

TEST(VulkanDetection, EnablesThePortabilitySubsetWhereItIsOffered) {
  const Replaced portable(
      test_instance()->vkEnumerateDeviceExtensionProperties,
      [](VkPhysicalDevice, const char*, std::uint32_t* count, VkExtensionProperties* offered) {
        *count = 1;
        if (offered != nullptr) *offered = {"VK_KHR_portability_subset", 1};
        return VK_SUCCESS;
      });
  EXPECT_THAT(first_adapter().extensions, Contains(testing::StrEq("VK_KHR_portability_subset")));
}

}  // namespace
}  // namespace wavekiln::vulkan
