// The three functions that the loader sees, and the table of entry points behind them.
#include <string_view>
#include <system_error>

#include "driver/command_buffer.h"
#include "driver/device.h"
#include "support/error.h"
#include "support/log.h"

namespace wavekiln::driver {
namespace {

enum class Level : std::uint8_t { global, instance, physical_device, device };

struct EntryPoint {
  std::string_view name;
  PFN_vkVoidFunction function;
  Level level;
  std::string_view extension;  ///< Empty for the core.
};

[[noreturn]] void not_implemented() {
  refuse(VK_ERROR_FEATURE_NOT_PRESENT, "this driver does not implement it");
}

void failed_to_record(VkCommandBuffer commands, const char* command) noexcept {
  from(commands).spoil(failed(command));
}

// The table is sorted by name. A name that several extensions bring has a row for each.
#include <driver/entry_points.inc>

template <class Predicate>
PFN_vkVoidFunction find_entry(const char* name, const Predicate& is_visible) {
  if (name == nullptr) return nullptr;
  const auto rows =
      std::ranges::equal_range(entry_points, std::string_view(name), {}, &EntryPoint::name);
  const auto found = std::ranges::find_if(rows, is_visible);
  return found != rows.end() ? found->function : nullptr;
}

VkResult result_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::out_of_memory: return VK_ERROR_OUT_OF_HOST_MEMORY;
    case ErrorCode::unavailable: return VK_ERROR_INITIALIZATION_FAILED;
    case ErrorCode::unsupported: return VK_ERROR_FEATURE_NOT_PRESENT;
    default: return VK_ERROR_UNKNOWN;
  }
}

}  // namespace

VkResult failed(const char* command) noexcept try {
  const auto tell = [&](const std::exception& error, VkResult result) {
    log_line(LogLevel::warning, "{}: {}", command, error.what());
    return result;
  };
  try {
    throw;
  } catch (const Refusal& refusal) {
    return tell(refusal, refusal.result);
  } catch (const Error& error) {
    return tell(error, result_for(error.code()));
  } catch (const std::bad_alloc& error) {
    return tell(error, VK_ERROR_OUT_OF_HOST_MEMORY);
  } catch (const std::system_error& error) {
    const bool no_thread = error.code() == std::errc::resource_unavailable_try_again;
    return tell(error, no_thread ? VK_ERROR_OUT_OF_HOST_MEMORY : VK_ERROR_UNKNOWN);
  } catch (const std::exception& error) {
    return tell(error, VK_ERROR_UNKNOWN);
  }
} catch (...) {
  return VK_ERROR_OUT_OF_HOST_MEMORY;  // There was none even for the message.
}

PFN_vkVoidFunction api::get_instance_proc_addr(VkInstance instance, const char* name) {
  return find_entry(name, [&](const EntryPoint& entry) {
    return instance != VK_NULL_HANDLE || entry.level == Level::global ||
           entry.name == "vkGetInstanceProcAddr";
  });
}

PFN_vkVoidFunction api::get_device_proc_addr(VkDevice device, const char* name) {
  return find_entry(name, [&](const EntryPoint& entry) {
    return entry.level == Level::device &&
           (entry.extension.empty() || from(device).enables(entry.extension));
  });
}

}  // namespace wavekiln::driver

// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
#pragma GCC visibility push(default)
extern "C" {

VKAPI_ATTR VkResult VKAPI_CALL vk_icdNegotiateLoaderICDInterfaceVersion(std::uint32_t* version) {
  // From 5 on, the loader checks the application's version. 7 lets it ask for these three by name.
  *version = std::min(*version, 6U);
  return VK_SUCCESS;
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetInstanceProcAddr(VkInstance instance,
                                                                   const char* name) {
  return wavekiln::driver::api::get_instance_proc_addr(instance, name);
}

VKAPI_ATTR PFN_vkVoidFunction VKAPI_CALL vk_icdGetPhysicalDeviceProcAddr(VkInstance /*instance*/,
                                                                         const char* name) {
  using namespace wavekiln::driver;
  return find_entry(name,
                    [](const EntryPoint& entry) { return entry.level == Level::physical_device; });
}
}
#pragma GCC visibility pop
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
