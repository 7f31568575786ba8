// All of Foundation, Metal and Metal Performance Shaders that the back end uses, so that it builds
// without Apple's SDK. A message gives an `Object` where Cocoa's rules make the caller the owner,
// and an `Id` where the result is autoreleased or belongs to the receiver.
#pragma once

#include <string>
#include <vector>

#include "backends/metal/objc.h"

namespace wavekiln::metal {

/// MTLSize.
struct Size {
  UInt width = 1;
  UInt height = 1;
  UInt depth = 1;
};

/// NSRange.
struct Range {
  UInt location = 0;
  UInt length = 0;
};

/// MTLGPUFamily. Apple's are numbered on from `apple1`, and each has all of the one before.
enum class Family : Int { apple1 = 1001, mac2 = 2002, metal3 = 5001 };
/// MTLResourceOptions, with hazards tracked, which is the default.
enum class Storage : UInt { shared = 0, device_only = 2 << 4 };
/// MTLCommandBufferStatus, from the first that is final.
enum class Status : UInt { completed = 4, error = 5 };
/// MTLCommandBufferError.
enum class Failure : Int {
  internal = 1,
  timeout = 2,
  page_fault = 3,
  access_revoked = 4,
  not_permitted = 7,
  out_of_memory = 8,
  invalid_resource = 9,
  device_removed = 11,
  stack_overflow = 12,
};
/// MTLMathMode.
enum class MathMode : Int { safe = 0 };
/// MTLMathFloatingPointFunctions.
enum class MathFunctions : Int { precise = 1 };
/// MPSDataType.
enum class MpsType : std::uint32_t { f16 = 0x10000010, f32 = 0x10000020 };

inline constexpr UInt utf8_encoding = 4;

/// Each message is named for its use, and holds its selector. Send them only within a `Pool`.
struct Api {
  /// Throws `unavailable` with the reason and the remedy.
  Api();

  /// A copy of `characters` as an NSString.
  [[nodiscard]] Object make_string(std::string_view characters) const;
  /// An NSString's characters; none for nil.
  [[nodiscard]] std::string string_of(Id string) const;
  /// An NSError in the system's words.
  [[nodiscard]] std::string explain(Id failure) const;
  [[nodiscard]] std::vector<Object> devices() const;
  /// Loads Metal Performance Shaders. Throws `unavailable` unless they run on `device`.
  void require_mps(Id device) const;

  SharedLibrary library;
  Runtime objc{library};

  // NSObject. `Object` itself sends `retain` and `release`.
  Message<Id()> alloc{objc, "alloc"};
  Message<Object()> create{objc, "new"};
  Message<bool(Selector)> responds{objc, "respondsToSelector:"};
  // NSString
  Message<Object(const void*, UInt, UInt)> init_string{objc, "initWithBytes:length:encoding:"};
  Message<const char*()> utf8{objc, "UTF8String"};
  // NSArray
  Message<UInt()> count{objc, "count"};
  Message<Id(UInt)> object_at{objc, "objectAtIndex:"};
  // NSError
  Message<Int()> code{objc, "code"};
  Message<Id()> description{objc, "localizedDescription"};

  // MTLDevice
  Message<Id()> name{objc, "name"};
  Message<bool(Family)> supports_family{objc, "supportsFamily:"};
  Message<bool()> has_unified_memory{objc, "hasUnifiedMemory"};
  Message<UInt()> max_buffer_length{objc, "maxBufferLength"};
  Message<UInt()> max_threadgroup_memory{objc, "maxThreadgroupMemoryLength"};
  Message<Size()> max_threadgroup_size{objc, "maxThreadsPerThreadgroup"};
  Message<Object()> new_queue{objc, "newCommandQueue"};
  Message<Object(UInt, Storage)> new_buffer{objc, "newBufferWithLength:options:"};
  Message<Object(Id, Id, Id*)> new_library{objc, "newLibraryWithSource:options:error:"};
  /// The descriptor, MTLPipelineOption (always none), the reflection (always null) and the error.
  Message<Object(Id, UInt, Id*, Id*)> new_pipeline{
      objc, "newComputePipelineStateWithDescriptor:options:reflection:error:"};
  // Those that an older system lacks are sent only if the device responds to them.
  Message<bool()> supports_raytracing{objc, "supportsRaytracing"};  // macOS 11, iOS 14: MSL 2.3
  Message<std::uint64_t()> working_set{objc, "recommendedMaxWorkingSetSize"};  // iOS 16
  Message<Id()> architecture{objc, "architecture"};  // macOS 14, iOS 17: MSL 3.1; it has a `name`

  // MTLCompileOptions, a class. A version is its major number times 65,536 plus its minor one.
  Message<void(UInt)> set_language_version{objc, "setLanguageVersion:"};
  Message<void(bool)> set_fast_math{objc, "setFastMathEnabled:"};  // Only without the next two.
  Message<void(MathMode)> set_math_mode{objc, "setMathMode:"};     // macOS 15, iOS 18: MSL 3.2
  Message<void(MathFunctions)> set_math_functions{objc, "setMathFloatingPointFunctions:"};
  /// Never sent. It came with macOS 13 and iOS 16, and so with MSL 3.0.
  Message<void(Int)> set_optimization_level{objc, "setOptimizationLevel:"};
  // MTLLibrary
  Message<Object(Id)> new_function{objc, "newFunctionWithName:"};
  // MTLComputePipelineDescriptor, a class
  Message<void(Id)> set_function{objc, "setComputeFunction:"};
  Message<void(UInt)> set_max_threads{objc, "setMaxTotalThreadsPerThreadgroup:"};
  // MTLComputePipelineState
  Message<UInt()> max_threads{objc, "maxTotalThreadsPerThreadgroup"};
  Message<UInt()> execution_width{objc, "threadExecutionWidth"};
  // MTLBuffer
  Message<void*()> contents{objc, "contents"};

  // MTLCommandQueue. A command buffer retains what its commands name.
  Message<Id()> command_buffer{objc, "commandBuffer"};
  // MTLCommandBuffer
  Message<Id()> compute_encoder{objc, "computeCommandEncoder"};
  Message<Id()> blit_encoder{objc, "blitCommandEncoder"};
  Message<void()> commit{objc, "commit"};
  Message<void()> wait{objc, "waitUntilCompleted"};
  Message<Status()> status{objc, "status"};
  Message<Id()> error{objc, "error"};
  Message<double()> end_time{objc, "GPUEndTime"};
  // MTLCommandEncoder
  Message<void()> end_encoding{objc, "endEncoding"};
  // MTLComputeCommandEncoder
  Message<void(Id)> set_pipeline{objc, "setComputePipelineState:"};
  Message<void(Id, UInt, UInt)> set_buffer{objc, "setBuffer:offset:atIndex:"};
  Message<void(const void*, UInt, UInt)> set_bytes{objc, "setBytes:length:atIndex:"};
  Message<void(Size, Size)> dispatch{objc, "dispatchThreadgroups:threadsPerThreadgroup:"};
  // MTLBlitCommandEncoder. On macOS, offsets and sizes are multiples of 4.
  Message<void(Id, Range, std::uint8_t)> fill{objc, "fillBuffer:range:value:"};
  Message<void(Id, UInt, Id, UInt, UInt)> copy{
      objc, "copyFromBuffer:sourceOffset:toBuffer:destinationOffset:size:"};

  // MPSMatrixDescriptor, a class that takes this itself
  Message<Id(UInt, UInt, UInt, MpsType)> matrix_descriptor{
      objc, "matrixDescriptorWithRows:columns:rowBytes:dataType:"};
  // MPSMatrix, a class
  Message<Object(Id, UInt, Id)> init_matrix{objc, "initWithBuffer:offset:descriptor:"};
  // MPSMatrixMultiplication, a class
  Message<Object(Id, bool, bool, UInt, UInt, UInt, double, double)> init_product{
      objc,
      "initWithDevice:transposeLeft:transposeRight:resultRows:resultColumns:interiorColumns:"
      "alpha:beta:"};
  Message<void(Id, Id, Id, Id)> encode_product{
      objc, "encodeToCommandBuffer:leftMatrix:rightMatrix:resultMatrix:"};
};

}  // namespace wavekiln::metal
