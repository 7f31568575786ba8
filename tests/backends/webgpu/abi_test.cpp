// Holds our declarations of wgpu-native against its headers.
#include "backends/webgpu/native/abi.h"

#include <gtest/gtest.h>

#if __has_include(<wgpu.h>)
#include <wgpu.h>
#endif

namespace wavekiln::webgpu::abi {
namespace {

#ifdef WGPU_H_

/// What a calling convention cares about: "*", "i4", "s40".
template <class T>
std::string shape_of() {
  if constexpr (std::is_void_v<T>) {
    return "void";
  } else if constexpr (std::is_pointer_v<T>) {
    return "*";
  } else {
    const char* const kind = std::is_floating_point_v<T> ? "f" : "i";
    return (std::is_class_v<T> ? "s" : kind) + std::to_string(sizeof(T));
  }
}

template <class Result, class... Parameters>
std::vector<std::string> signature_of(Result (* /*function*/)(Parameters...)) {
  return {shape_of<Result>(), shape_of<Parameters>()...};
}

TEST(Abi, FunctionsAndCallbacksTakeWhatTheHeadersSay) {
  const Functions ours;
#define WK_COMPARE(name, ...) \
  EXPECT_EQ(signature_of(ours.name), signature_of(decltype(&::name){})) << #name;
  WK_WEBGPU_FUNCTIONS(WK_COMPARE)
#define WK_CALLBACK(name) \
  EXPECT_EQ(signature_of(name##Info{}.callback), signature_of(WGPU##name{})) << #name
  WK_CALLBACK(BufferMapCallback);
  WK_CALLBACK(DeviceLostCallback);
  WK_CALLBACK(QueueWorkDoneCallback);
  WK_CALLBACK(RequestDeviceCallback);
  WK_CALLBACK(UncapturedErrorCallback);
}

TEST(Abi, ConstantsHaveTheHeadersValues){
#define WK_SAME(name, value, theirs) EXPECT_EQ(name, Flags{theirs});
    WK_WEBGPU_CONSTANTS(WK_SAME)}

TEST(Abi, StructuresAreLaidOutAsInTheHeaders) {
#define WK_FIELD(type, ours, theirs)                  \
  static_assert(sizeof(type) == sizeof(WGPU##type) && \
                offsetof(type, ours) == offsetof(WGPU##type, theirs))
  WK_FIELD(StringView, data, data);
  WK_FIELD(StringView, length, length);
  WK_FIELD(ChainedStruct, next, next);
  WK_FIELD(ChainedStruct, type, sType);
  WK_FIELD(Future, id, id);
  WK_FIELD(BufferMapCallbackInfo, mode, mode);
  WK_FIELD(BufferMapCallbackInfo, callback, callback);
  WK_FIELD(BufferMapCallbackInfo, first, userdata1);
  WK_FIELD(DeviceLostCallbackInfo, mode, mode);
  WK_FIELD(DeviceLostCallbackInfo, callback, callback);
  WK_FIELD(DeviceLostCallbackInfo, first, userdata1);
  WK_FIELD(QueueWorkDoneCallbackInfo, mode, mode);
  WK_FIELD(QueueWorkDoneCallbackInfo, callback, callback);
  WK_FIELD(QueueWorkDoneCallbackInfo, first, userdata1);
  WK_FIELD(RequestDeviceCallbackInfo, mode, mode);
  WK_FIELD(RequestDeviceCallbackInfo, callback, callback);
  WK_FIELD(RequestDeviceCallbackInfo, first, userdata1);
  WK_FIELD(RequestDeviceCallbackInfo, second, userdata2);
  WK_FIELD(UncapturedErrorCallbackInfo, callback, callback);
  WK_FIELD(InstanceExtras, apis, backends);
  WK_FIELD(InstanceExtras, flags, flags);
  WK_FIELD(InstanceDescriptor, next, nextInChain);
  WK_FIELD(InstanceEnumerateAdapterOptions, apis, backends);
  WK_FIELD(AdapterInfo, vendor, vendor);
  WK_FIELD(AdapterInfo, device, device);
  WK_FIELD(AdapterInfo, description, description);
  WK_FIELD(AdapterInfo, api, backendType);
  WK_FIELD(AdapterInfo, type, adapterType);
  WK_FIELD(AdapterInfo, vendor_id, vendorID);
  WK_FIELD(Limits, storage_buffers, maxStorageBuffersPerShaderStage);
  WK_FIELD(Limits, storage_binding_size, maxStorageBufferBindingSize);
  WK_FIELD(Limits, uniform_alignment, minUniformBufferOffsetAlignment);
  WK_FIELD(Limits, storage_alignment, minStorageBufferOffsetAlignment);
  WK_FIELD(Limits, buffer_size, maxBufferSize);
  WK_FIELD(Limits, workgroup_storage_size, maxComputeWorkgroupStorageSize);
  WK_FIELD(Limits, workgroup_invocations, maxComputeInvocationsPerWorkgroup);
  WK_FIELD(Limits, workgroup_size, maxComputeWorkgroupSizeX);
  WK_FIELD(Limits, workgroups, maxComputeWorkgroupsPerDimension);
  WK_FIELD(DeviceDescriptor, feature_count, requiredFeatureCount);
  WK_FIELD(DeviceDescriptor, features, requiredFeatures);
  WK_FIELD(DeviceDescriptor, limits, requiredLimits);
  WK_FIELD(DeviceDescriptor, on_loss, deviceLostCallbackInfo);
  WK_FIELD(DeviceDescriptor, on_error, uncapturedErrorCallbackInfo);
  WK_FIELD(BufferDescriptor, usage, usage);
  WK_FIELD(BufferDescriptor, size, size);
  WK_FIELD(QuerySetDescriptor, type, type);
  WK_FIELD(QuerySetDescriptor, count, count);
  WK_FIELD(ShaderSourceWGSL, code, code);
  WK_FIELD(ShaderModuleDescriptor, next, nextInChain);
  WK_FIELD(BindGroupLayoutEntry, binding, binding);
  WK_FIELD(BindGroupLayoutEntry, visibility, visibility);
  WK_FIELD(BindGroupLayoutEntry, buffer.type, buffer.type);
  WK_FIELD(BindGroupLayoutDescriptor, count, entryCount);
  WK_FIELD(BindGroupLayoutDescriptor, entries, entries);
  WK_FIELD(PipelineLayoutDescriptor, count, bindGroupLayoutCount);
  WK_FIELD(PipelineLayoutDescriptor, groups, bindGroupLayouts);
  WK_FIELD(ComputePipelineDescriptor, layout, layout);
  WK_FIELD(ComputePipelineDescriptor, compute.module, compute.module);
  WK_FIELD(ComputePipelineDescriptor, compute.entry_point, compute.entryPoint);
  WK_FIELD(BindGroupEntry, binding, binding);
  WK_FIELD(BindGroupEntry, buffer, buffer);
  WK_FIELD(BindGroupEntry, offset, offset);
  WK_FIELD(BindGroupEntry, size, size);
  WK_FIELD(BindGroupDescriptor, layout, layout);
  WK_FIELD(BindGroupDescriptor, count, entryCount);
  WK_FIELD(BindGroupDescriptor, entries, entries);
  WK_FIELD(ComputePassTimestampWrites, at_beginning, beginningOfPassWriteIndex);
  WK_FIELD(ComputePassTimestampWrites, at_end, endOfPassWriteIndex);
  WK_FIELD(ComputePassDescriptor, timestamps, timestampWrites);
}

#else

TEST(Abi, NeedsTheHeaders) { GTEST_SKIP() << "wgpu.h is not in .deps/wgpu/include"; }

#endif

}  // namespace
}  // namespace wavekiln::webgpu::abi
