// The parts of wgpu-native 27's webgpu.h and wgpu.h that the back end calls, declared here so that
// it builds without them. A test holds them against those headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace wavekiln::webgpu::abi {

inline constexpr std::uint32_t major_version = 27;

using Adapter = struct OpaqueAdapter*;
using BindGroup = struct OpaqueBindGroup*;
using BindGroupLayout = struct OpaqueBindGroupLayout*;
using Buffer = struct OpaqueBuffer*;
using CommandBuffer = struct OpaqueCommandBuffer*;
using CommandEncoder = struct OpaqueCommandEncoder*;
using ComputePassEncoder = struct OpaqueComputePassEncoder*;
using ComputePipeline = struct OpaqueComputePipeline*;
using Device = struct OpaqueDevice*;
using Instance = struct OpaqueInstance*;
using PipelineLayout = struct OpaquePipelineLayout*;
using QuerySet = struct OpaqueQuerySet*;
using Queue = struct OpaqueQueue*;
using ShaderModule = struct OpaqueShaderModule*;

using Enum = std::uint32_t;
using Bool = std::uint32_t;
using Flags = std::uint64_t;

// X(our name, value, the header's name)
#define WK_WEBGPU_CONSTANTS(X)                                           \
  X(adapter_discrete, 1, WGPUAdapterType_DiscreteGPU)                    \
  X(adapter_cpu, 3, WGPUAdapterType_CPU)                                 \
  X(api_d3d12, 4, WGPUBackendType_D3D12)                                 \
  X(api_metal, 5, WGPUBackendType_Metal)                                 \
  X(apis_vulkan, 1, WGPUInstanceBackend_Vulkan)                          \
  X(apis_metal, 4, WGPUInstanceBackend_Metal)                            \
  X(apis_d3d12, 8, WGPUInstanceBackend_DX12)                             \
  X(binding_uniform, 2, WGPUBufferBindingType_Uniform)                   \
  X(binding_storage, 3, WGPUBufferBindingType_Storage)                   \
  X(binding_read_only_storage, 4, WGPUBufferBindingType_ReadOnlyStorage) \
  X(callback_spontaneous, 3, WGPUCallbackMode_AllowSpontaneous)          \
  X(chained_instance_extras, 0x30006, WGPUSType_InstanceExtras)          \
  X(chained_wgsl, 2, WGPUSType_ShaderSourceWGSL)                         \
  X(error_out_of_memory, 3, WGPUErrorType_OutOfMemory)                   \
  X(feature_timestamps, 3, WGPUFeatureName_TimestampQuery)               \
  X(feature_f16, 10, WGPUFeatureName_ShaderF16)                          \
  X(feature_f64, 0x3001D, WGPUNativeFeature_ShaderF64)                   \
  X(feature_subgroups, 0x30021, WGPUNativeFeature_Subgroup)              \
  X(feature_i64, 0x30026, WGPUNativeFeature_ShaderInt64)                 \
  X(instance_without_labels, 4, WGPUInstanceFlag_DiscardHalLabels)       \
  X(map_read, 1, WGPUMapMode_Read)                                       \
  X(map_success, 1, WGPUMapAsyncStatus_Success)                          \
  X(query_timestamp, 2, WGPUQueryType_Timestamp)                         \
  X(query_undefined, 0xFFFFFFFF, WGPU_QUERY_SET_INDEX_UNDEFINED)         \
  X(stage_compute, 4, WGPUShaderStage_Compute)                           \
  X(usage_map_read, 0x1, WGPUBufferUsage_MapRead)                        \
  X(usage_copy_source, 0x4, WGPUBufferUsage_CopySrc)                     \
  X(usage_copy_target, 0x8, WGPUBufferUsage_CopyDst)                     \
  X(usage_uniform, 0x40, WGPUBufferUsage_Uniform)                        \
  X(usage_storage, 0x80, WGPUBufferUsage_Storage)                        \
  X(usage_query_resolve, 0x200, WGPUBufferUsage_QueryResolve)

#define WK_WEBGPU_DEFINE(name, value, theirs) inline constexpr Enum name = value;
WK_WEBGPU_CONSTANTS(WK_WEBGPU_DEFINE)
#undef WK_WEBGPU_DEFINE

// Each structure has the header's name. Zeros are right for every field that we leave unnamed.

struct StringView {
  const char* data;
  std::size_t length;
};

struct ChainedStruct {
  const ChainedStruct* next;
  Enum type;
};

struct Future {
  std::uint64_t id;
};

template <class... Arguments>
struct CallbackInfo {
  const ChainedStruct* next = nullptr;
  Enum mode = callback_spontaneous;
  void (*callback)(Arguments..., void* first, void* second) = nullptr;
  void* first = nullptr;
  void* second = nullptr;
};
using BufferMapCallbackInfo = CallbackInfo<Enum, StringView>;
using DeviceLostCallbackInfo = CallbackInfo<const Device*, Enum, StringView>;
using QueueWorkDoneCallbackInfo = CallbackInfo<Enum>;
using RequestDeviceCallbackInfo = CallbackInfo<Enum, Device, StringView>;

struct UncapturedErrorCallbackInfo {
  const ChainedStruct* next;
  void (*callback)(const Device*, Enum type, StringView message, void* first, void* second);
  void* first;
  void* second;
};

struct InstanceExtras {
  ChainedStruct chain;
  Flags apis;
  Flags flags;
  std::array<Enum, 3> compilers;
  StringView dxc_path;
  std::array<Enum, 2> d3d12;
  std::array<const void*, 2> budgets;
};

struct InstanceDescriptor {
  const ChainedStruct* next;
  const void* next_feature;
  Bool timed_waits;
  std::size_t most_timed_waits;
};

struct InstanceEnumerateAdapterOptions {
  const ChainedStruct* next;
  Flags apis;
};

struct AdapterInfo {
  void* next;
  StringView vendor;
  StringView architecture;
  StringView device;
  StringView description;
  Enum api;
  Enum type;
  std::uint32_t vendor_id;
  std::uint32_t device_id;
};

struct Limits {
  void* next;
  std::array<std::uint32_t, 11> textures_and_groups;
  std::uint32_t storage_buffers;
  std::array<std::uint32_t, 2> other_bindings;
  std::uint64_t uniform_binding_size;
  std::uint64_t storage_binding_size;
  std::uint32_t uniform_alignment;
  std::uint32_t storage_alignment;
  std::uint32_t vertex_buffers;
  std::uint64_t buffer_size;
  std::array<std::uint32_t, 5> graphics;
  std::uint32_t workgroup_storage_size;
  std::uint32_t workgroup_invocations;
  std::array<std::uint32_t, 3> workgroup_size;
  std::uint32_t workgroups;
};

struct QueueDescriptor {
  const ChainedStruct* next;
  StringView label;
};

struct DeviceDescriptor {
  const ChainedStruct* next;
  StringView label;
  std::size_t feature_count;
  const Enum* features;
  const Limits* limits;
  QueueDescriptor queue;
  DeviceLostCallbackInfo on_loss;
  UncapturedErrorCallbackInfo on_error;
};

struct BufferDescriptor {
  const ChainedStruct* next;
  StringView label;
  Flags usage;
  std::uint64_t size;
  Bool mapped;
};

struct QuerySetDescriptor {
  const ChainedStruct* next;
  StringView label;
  Enum type;
  std::uint32_t count;
};

struct ShaderSourceWGSL {
  ChainedStruct chain;
  StringView code;
};

struct ShaderModuleDescriptor {
  const ChainedStruct* next;
  StringView label;
};

struct BufferBindingLayout {
  const ChainedStruct* next;
  Enum type;
  Bool has_dynamic_offset;
  std::uint64_t least_size;
};

template <std::size_t Fields>
struct UnusedLayout {
  const ChainedStruct* next;
  std::array<Enum, Fields> fields;
};

struct BindGroupLayoutEntry {
  const ChainedStruct* next;
  std::uint32_t binding;
  Flags visibility;
  BufferBindingLayout buffer;
  UnusedLayout<1> sampler;
  UnusedLayout<3> texture;
  UnusedLayout<3> storage_texture;
};

struct BindGroupLayoutDescriptor {
  const ChainedStruct* next;
  StringView label;
  std::size_t count;
  const BindGroupLayoutEntry* entries;
};

struct PipelineLayoutDescriptor {
  const ChainedStruct* next;
  StringView label;
  std::size_t count;
  const BindGroupLayout* groups;
};

struct ProgrammableStageDescriptor {
  const ChainedStruct* next;
  ShaderModule module;
  StringView entry_point;
  std::size_t constant_count;
  const void* constants;
};

struct ComputePipelineDescriptor {
  const ChainedStruct* next;
  StringView label;
  PipelineLayout layout;
  ProgrammableStageDescriptor compute;
};

struct BindGroupEntry {
  const ChainedStruct* next;
  std::uint32_t binding;
  Buffer buffer;
  std::uint64_t offset;
  std::uint64_t size;
  std::array<void*, 2> sampler_and_view;
};

struct BindGroupDescriptor {
  const ChainedStruct* next;
  StringView label;
  BindGroupLayout layout;
  std::size_t count;
  const BindGroupEntry* entries;
};

struct ComputePassTimestampWrites {
  QuerySet set;
  std::uint32_t at_beginning;
  std::uint32_t at_end;
};

struct ComputePassDescriptor {
  const ChainedStruct* next;
  StringView label;
  const ComputePassTimestampWrites* timestamps;
};

using U32 = std::uint32_t;
using U64 = std::uint64_t;

// X(name, type)
#define WK_WEBGPU_FUNCTIONS(X)                                                                     \
  X(wgpuCreateInstance, Instance(const InstanceDescriptor*))                                       \
  X(wgpuInstanceEnumerateAdapters,                                                                 \
    std::size_t(Instance, const InstanceEnumerateAdapterOptions*, Adapter*))                       \
  X(wgpuInstanceRelease, void(Instance))                                                           \
  X(wgpuAdapterGetInfo, Enum(Adapter, AdapterInfo*))                                               \
  X(wgpuAdapterInfoFreeMembers, void(AdapterInfo))                                                 \
  X(wgpuAdapterGetLimits, Enum(Adapter, Limits*))                                                  \
  X(wgpuAdapterHasFeature, Bool(Adapter, Enum))                                                    \
  X(wgpuAdapterRequestDevice, Future(Adapter, const DeviceDescriptor*, RequestDeviceCallbackInfo)) \
  X(wgpuAdapterRelease, void(Adapter))                                                             \
  X(wgpuDeviceGetQueue, Queue(Device))                                                             \
  X(wgpuDevicePoll, Bool(Device, Bool, const U64*))                                                \
  X(wgpuDeviceCreateBindGroup, BindGroup(Device, const BindGroupDescriptor*))                      \
  X(wgpuDeviceCreateBindGroupLayout, BindGroupLayout(Device, const BindGroupLayoutDescriptor*))    \
  X(wgpuDeviceCreateBuffer, Buffer(Device, const BufferDescriptor*))                               \
  X(wgpuDeviceCreateCommandEncoder, CommandEncoder(Device, const void*))                           \
  X(wgpuDeviceCreateComputePipeline, ComputePipeline(Device, const ComputePipelineDescriptor*))    \
  X(wgpuDeviceCreatePipelineLayout, PipelineLayout(Device, const PipelineLayoutDescriptor*))       \
  X(wgpuDeviceCreateQuerySet, QuerySet(Device, const QuerySetDescriptor*))                         \
  X(wgpuDeviceCreateShaderModule, ShaderModule(Device, const ShaderModuleDescriptor*))             \
  X(wgpuDeviceRelease, void(Device))                                                               \
  X(wgpuQueueGetTimestampPeriod, float(Queue))                                                     \
  X(wgpuQueueOnSubmittedWorkDone, Future(Queue, QueueWorkDoneCallbackInfo))                        \
  X(wgpuQueueSubmitForIndex, U64(Queue, std::size_t, const CommandBuffer*))                        \
  X(wgpuQueueWriteBuffer, void(Queue, Buffer, U64, const void*, std::size_t))                      \
  X(wgpuQueueRelease, void(Queue))                                                                 \
  X(wgpuBufferMapAsync, Future(Buffer, Flags, std::size_t, std::size_t, BufferMapCallbackInfo))    \
  X(wgpuBufferGetConstMappedRange, const void*(Buffer, std::size_t, std::size_t))                  \
  X(wgpuBufferUnmap, void(Buffer))                                                                 \
  X(wgpuBufferRelease, void(Buffer))                                                               \
  X(wgpuCommandEncoderBeginComputePass,                                                            \
    ComputePassEncoder(CommandEncoder, const ComputePassDescriptor*))                              \
  X(wgpuCommandEncoderClearBuffer, void(CommandEncoder, Buffer, U64, U64))                         \
  X(wgpuCommandEncoderCopyBufferToBuffer, void(CommandEncoder, Buffer, U64, Buffer, U64, U64))     \
  X(wgpuCommandEncoderResolveQuerySet, void(CommandEncoder, QuerySet, U32, U32, Buffer, U64))      \
  X(wgpuCommandEncoderFinish, CommandBuffer(CommandEncoder, const void*))                          \
  X(wgpuCommandEncoderRelease, void(CommandEncoder))                                               \
  X(wgpuComputePassEncoderSetPipeline, void(ComputePassEncoder, ComputePipeline))                  \
  X(wgpuComputePassEncoderSetBindGroup,                                                            \
    void(ComputePassEncoder, U32, BindGroup, std::size_t, const U32*))                             \
  X(wgpuComputePassEncoderDispatchWorkgroups, void(ComputePassEncoder, U32, U32, U32))             \
  X(wgpuComputePassEncoderEnd, void(ComputePassEncoder))                                           \
  X(wgpuComputePassEncoderRelease, void(ComputePassEncoder))                                       \
  X(wgpuBindGroupRelease, void(BindGroup))                                                         \
  X(wgpuBindGroupLayoutRelease, void(BindGroupLayout))                                             \
  X(wgpuCommandBufferRelease, void(CommandBuffer))                                                 \
  X(wgpuComputePipelineRelease, void(ComputePipeline))                                             \
  X(wgpuPipelineLayoutRelease, void(PipelineLayout))                                               \
  X(wgpuQuerySetRelease, void(QuerySet))                                                           \
  X(wgpuShaderModuleRelease, void(ShaderModule))

struct Functions {
#define WK_WEBGPU_DECLARE(name, ...) std::add_pointer_t<__VA_ARGS__> name = nullptr;
  WK_WEBGPU_FUNCTIONS(WK_WEBGPU_DECLARE)
#undef WK_WEBGPU_DECLARE
};

}  // namespace wavekiln::webgpu::abi
