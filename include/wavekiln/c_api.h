// Wavekiln for C99, and for every language that calls C. docs/c.md is the manual.
//
// Errors     A function that can fail returns a `WkError*`, which is NULL if all went well. It
//            gives its results through its last parameters. Where those are handles, a failure
//            leaves them NULL.
// Ownership  A pointer to non-const that you are given is yours: pass it once to its `_release`,
//            which ignores NULL. A pointer to const lives as long as the handle that it came from.
//            What you pass in is used only during the call, except by the `_wrap` functions.
//            Handles may be released in any order, even while their work is still queued.
// Options    NULL means the defaults, and so does zero in any field. Start from `{0}`: later
//            versions take new options out of `reserved`, which must be all zeros.
// Queues     Work may still be running when its call returns. A NULL `queue`, or a function that
//            takes none, means the device's main queue.
// Threads    No state is kept for a thread. Any threads may use a handle at once, unless one of
//            them passes it as a pointer to non-const.
//
// Structs that the library hands out may gain fields at their end, and enumerations may gain
// values. A `_count` is the length of the list before it. A function that cannot fail gives 0 or
// NULL for a NULL handle.
#pragma once

// NOLINTBEGIN(modernize-*, readability-identifier-naming): this is C.
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if defined(_WIN32) && defined(WAVEKILN_BUILDING)
#define WK_C_API __declspec(dllexport)
#elif defined(_WIN32)
#define WK_C_API __declspec(dllimport)
#elif defined(__GNUC__)
#define WK_C_API __attribute__((visibility("default")))
#else
#define WK_C_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct WkError WkError;
typedef struct WkDevice WkDevice;
typedef struct WkQueue WkQueue;
typedef struct WkBuffer WkBuffer;
typedef struct WkTensor WkTensor;
typedef struct WkShader WkShader;
typedef struct WkShaderArguments WkShaderArguments;

// ---- Version ----

/// Rises whenever this header gains something. A library serves every header up to its own number.
enum { WK_API_VERSION = 1 };
/// The loaded library's.
WK_C_API uint32_t wk_api_version(void);
/// The library's release, as "MAJOR.MINOR.PATCH".
WK_C_API const char* wk_version(void);

// ---- Errors ----

typedef uint32_t WkErrorCode;
enum {
  WK_ERROR_NONE = 0,              ///< The code of a NULL error.
  WK_ERROR_INVALID_ARGUMENT = 1,  ///< The call itself is wrong: shapes, types, a NULL.
  WK_ERROR_UNAVAILABLE = 2,       ///< The back end or device cannot be used on this machine.
  WK_ERROR_UNSUPPORTED = 3,       ///< The device lacks a type or feature that the work needs.
  WK_ERROR_LIMIT_EXCEEDED = 4,    ///< A size is beyond the device or a kernel's indices.
  WK_ERROR_OUT_OF_MEMORY = 5,
  WK_ERROR_INVALID_KERNEL = 6,  ///< A shader is malformed.
  WK_ERROR_COMPILE_FAILED = 7,  ///< The vendor's compiler refused the generated code.
  WK_ERROR_KERNEL_FAULT = 8,    ///< A running kernel did something illegal.
  WK_ERROR_DEVICE_FAILURE = 9,  ///< A driver call failed; the device may still work.
  WK_ERROR_DEVICE_LOST = 10,    ///< The device is gone, and its data with it.
  WK_ERROR_INTERNAL = 11        ///< A fault in Wavekiln itself.
};

/// For programs.
WK_C_API WkErrorCode wk_error_code(const WkError* error);
/// For people. Where a line of a kernel's source applies, it starts with "file:line: ".
WK_C_API const char* wk_error_message(const WkError* error);
/// Whether the same call may succeed later on the same device.
WK_C_API bool wk_error_is_transient(const WkError* error);
WK_C_API void wk_error_release(WkError* error);
/// "invalid_argument" and so on; NULL for a number that is no code.
WK_C_API const char* wk_error_code_name(WkErrorCode code);

// ---- Element types ----

typedef uint32_t WkDType;
enum {
  WK_DTYPE_NONE = 0,  ///< Leaves an option at its default.
  WK_DTYPE_BOOL = 1,  ///< A byte that holds 0 or 1.
  WK_DTYPE_I8 = 2,
  WK_DTYPE_U8 = 3,
  WK_DTYPE_I16 = 4,
  WK_DTYPE_U16 = 5,
  WK_DTYPE_I32 = 6,
  WK_DTYPE_U32 = 7,
  WK_DTYPE_I64 = 8,
  WK_DTYPE_U64 = 9,
  WK_DTYPE_F16 = 10,
  WK_DTYPE_BF16 = 11,
  WK_DTYPE_F32 = 12,
  WK_DTYPE_F64 = 13,
  WK_DTYPE_F8E4M3 = 14,
  WK_DTYPE_F8E5M2 = 15
};

/// The bytes of an element; 0 for a number that is no type.
WK_C_API size_t wk_dtype_size(WkDType type);
/// "bool", "i32", "bf16" and so on; NULL for a number that is no type.
WK_C_API const char* wk_dtype_name(WkDType type);

// ---- Devices ----

typedef uint32_t WkDeviceKind;
enum {
  WK_DEVICE_KIND_DISCRETE_GPU = 0,
  WK_DEVICE_KIND_INTEGRATED_GPU = 1,
  WK_DEVICE_KIND_CPU = 2,
  WK_DEVICE_KIND_SOFTWARE = 3,  ///< A GPU interface served by the CPU, such as lavapipe.
  WK_DEVICE_KIND_SIMULATOR = 4  ///< Made for checking, not for speed.
};

/// Bits for what the hardware does natively. Kernels may use more types than these.
typedef uint32_t WkFeatures;
enum {
  WK_FEATURE_F16 = 0x1,
  WK_FEATURE_BF16 = 0x2,
  WK_FEATURE_TF32 = 0x4,
  WK_FEATURE_FP8 = 0x8,
  WK_FEATURE_INT8 = 0x10,  ///< Dot products of 8-bit integers.
  WK_FEATURE_F64 = 0x20,
  WK_FEATURE_TENSOR_CORES = 0x40,
  WK_FEATURE_RAY_TRACING_CORES = 0x80,
  WK_FEATURE_MESH_SHADERS = 0x100
};

/// Bits for what a shader may do on a device. The operations keep within these by themselves.
typedef uint32_t WkCapabilities;
enum {
  WK_CAPABILITY_BARRIERS = 0x1,  ///< And shared memory.
  WK_CAPABILITY_ATOMICS = 0x2,
  WK_CAPABILITY_WIDE_ATOMICS = 0x4,      ///< Those of 64 bits.
  WK_CAPABILITY_SCATTERED_WRITES = 0x8,  ///< A thread may write other elements than its own.
  WK_CAPABILITY_REPORTS = 0x10           ///< Prints, assertions and bounds checks.
};

/// What the driver does not say is 0 or "".
typedef struct WkDeviceInfo {
  const char* id;            ///< What `wk_open_device` takes: "cuda:0".
  const char* backend;       ///< "cuda"
  const char* name;          ///< "NVIDIA H200"
  const char* architecture;  ///< "sm_90", "avx2", "Vulkan 1.4"
  const char* vendor;        ///< "NVIDIA"
  const char* family;        ///< "Hopper"
  const char* driver;        ///< "CUDA 13.0"
  const char* uuid;          ///< The same for one card under every back end.
  const WkDType* types;      ///< The element types that operations and shaders may use.
  size_t type_count;
  uint64_t memory_bytes;
  uint64_t max_buffer_bytes;
  uint64_t max_group_size[3];  ///< Each side of a workgroup alone.
  uint32_t max_group_threads;  ///< The product of its sides.
  uint32_t max_shared_bytes;   ///< For one workgroup.
  uint32_t max_buffers;        ///< How many one shader may use.
  uint32_t compute_units;      ///< Multiprocessors or cores.
  uint32_t subgroup_size;      ///< 0 if subgroup operations are refused.
  uint32_t min_subgroup_size;  ///< The range that the hardware has.
  uint32_t max_subgroup_size;
  WkDeviceKind kind;
  WkFeatures features;
  WkCapabilities capabilities;
  bool emulates_subgroups;  ///< Subgroup operations go through shared memory.
} WkDeviceInfo;

typedef struct WkUnavailableBackend {
  const char* backend;
  const char* reason;  ///< What is missing, and what would mend it.
} WkUnavailableBackend;

/// Settings that suit the machine, for an application that has no better knowledge.
typedef struct WkAccelerationPlan {
  const char* device;  ///< What `wk_open_device` takes.
  const char* label;   ///< For people: "CPU: 8 threads".
  uint32_t threads;    ///< For work on the host.
  WkDType element_type;
  bool use_gpu;
  bool flash_attention;
} WkAccelerationPlan;

/// How much work an application can ask of the machine.
typedef uint32_t WkTier;
enum { WK_TIER_LOW = 0, WK_TIER_MEDIUM = 1, WK_TIER_HIGH = 2, WK_TIER_ULTRA = 3 };

typedef struct WkPlatform {
  const WkDeviceInfo* const* devices;  ///< Best first; at least one.
  size_t device_count;
  const WkUnavailableBackend* const* unavailable;
  size_t unavailable_count;
  const WkAccelerationPlan* plan;
  const char* description;     ///< One line for a log or a bug report.
  uint64_t host_memory_bytes;  ///< Within a container's limits.
  uint32_t host_cores;         ///< The same.
  WkTier tier;
} WkPlatform;

/// Asks every back end's driver what it has.
WK_C_API WkError* wk_detect_platform(WkPlatform** result);
WK_C_API void wk_platform_release(WkPlatform* platform);
/// Whether a back end, such as "cuda", has a device here. It asks no other back end's driver.
WK_C_API WkError* wk_is_available(const char* backend, bool* result);

/// Opens the first device in `spec` that can be used: "cpu", "cuda:1", "vulkan,cpu". With NULL or
/// "", `WAVEKILN_DEVICE` is read, and without that the best device is opened. One that is already
/// open gets another handle.
WK_C_API WkError* wk_open_device(const char* spec, WkDevice** result);
WK_C_API void wk_device_release(WkDevice* device);
/// What `wk_detect_platform` says of it.
WK_C_API const WkDeviceInfo* wk_device_info(const WkDevice* device);
/// Waits for the work of all queues, and fails if any of it did.
WK_C_API WkError* wk_device_synchronize(const WkDevice* device);

// ---- Queues ----
// Each runs its work in order, and beside that of the others. Results are always those of the order
// of the calls: work waits for another queue's where both touch the same memory.

/// A new queue. It starts after the work that the main queue has now.
WK_C_API WkError* wk_queue_create(const WkDevice* device, WkQueue** result);
/// The one that a NULL `queue` means.
WK_C_API WkError* wk_queue_main(const WkDevice* device, WkQueue** result);
WK_C_API void wk_queue_release(WkQueue* queue);
/// Waits for this queue's work, and fails if any of it did.
WK_C_API WkError* wk_queue_synchronize(const WkQueue* queue);

// ---- Buffers ----
// Bytes on a device, with no type. Both sides of a copy have the same size: use a view for a part.

/// With no defined contents.
WK_C_API WkError* wk_buffer_empty(const WkDevice* device, uint64_t bytes, WkBuffer** result);
/// With every byte 0.
WK_C_API WkError* wk_buffer_zeros(const WkDevice* device, uint64_t bytes, WkBuffer** result);
/// With a copy of `data`.
WK_C_API WkError* wk_buffer_from_host(const WkDevice* device, const void* data, size_t bytes,
                                      WkBuffer** result);
WK_C_API void wk_buffer_release(WkBuffer* buffer);

/// Its size.
WK_C_API uint64_t wk_buffer_bytes(const WkBuffer* buffer);
/// Another handle to the device that holds it.
WK_C_API WkError* wk_buffer_device(const WkBuffer* buffer, WkDevice** result);
/// A part of the same memory.
WK_C_API WkError* wk_buffer_view(const WkBuffer* buffer, uint64_t offset, uint64_t bytes,
                                 WkBuffer** result);

/// `data` may be changed once this has returned.
WK_C_API WkError* wk_buffer_upload(const WkBuffer* buffer, const void* data, size_t bytes,
                                   const WkQueue* queue);
/// Waits for earlier work, and fails if that did.
WK_C_API WkError* wk_buffer_download(const WkBuffer* buffer, void* data, size_t bytes,
                                     const WkQueue* queue);
/// The two lie apart, on one device.
WK_C_API WkError* wk_buffer_copy_from(const WkBuffer* target, const WkBuffer* source,
                                      const WkQueue* queue);

// ---- Tensors ----
// A shape is `rank` lengths, outermost first; rank 0 is a single number. Strides count elements.
// An axis below 0 counts from the last, which is -1. Data on the host is in row-major order, and
// has exactly the tensor's size.

/// The most axes that a tensor may have.
enum { WK_MAX_RANK = 64 };

/// With no defined contents.
WK_C_API WkError* wk_tensor_empty(const WkDevice* device, WkDType type, const uint64_t* shape,
                                  size_t rank, WkTensor** result);
/// With every element 0.
WK_C_API WkError* wk_tensor_zeros(const WkDevice* device, WkDType type, const uint64_t* shape,
                                  size_t rank, WkTensor** result);
/// With a copy of `data`.
WK_C_API WkError* wk_tensor_from_host(const WkDevice* device, WkDType type, const uint64_t* shape,
                                      size_t rank, const void* data, size_t bytes,
                                      WkTensor** result);
/// Gives the buffer's memory a type and a shape, without copying it.
WK_C_API WkError* wk_tensor_from_buffer(const WkBuffer* buffer, WkDType type, const uint64_t* shape,
                                        size_t rank, WkTensor** result);
WK_C_API void wk_tensor_release(WkTensor* tensor);

/// The type of its elements.
WK_C_API WkDType wk_tensor_dtype(const WkTensor* tensor);
/// The number of axes.
WK_C_API size_t wk_tensor_rank(const WkTensor* tensor);
/// The length of each.
WK_C_API const uint64_t* wk_tensor_shape(const WkTensor* tensor);
/// 0 for an axis that is broadcast.
WK_C_API const uint64_t* wk_tensor_strides(const WkTensor* tensor);
/// The number of elements.
WK_C_API uint64_t wk_tensor_size(const WkTensor* tensor);
/// Whether the elements lie in row-major order with no gaps.
WK_C_API bool wk_tensor_is_contiguous(const WkTensor* tensor);
/// Another handle to the device that holds it.
WK_C_API WkError* wk_tensor_device(const WkTensor* tensor, WkDevice** result);
/// The memory of a contiguous tensor.
WK_C_API WkError* wk_tensor_buffer(const WkTensor* tensor, WkBuffer** result);

/// `data` may be changed once this has returned.
WK_C_API WkError* wk_tensor_upload(const WkTensor* tensor, const void* data, size_t bytes,
                                   const WkQueue* queue);
/// Waits for earlier work, and fails if that did.
WK_C_API WkError* wk_tensor_download(const WkTensor* tensor, void* data, size_t bytes,
                                     const WkQueue* queue);
/// The two have one device, type and shape. They may overlap.
WK_C_API WkError* wk_tensor_copy_from(const WkTensor* target, const WkTensor* source,
                                      const WkQueue* queue);

// Views name the same memory, and keep it alive.

/// `count` steps along an axis from `first` on, each `step` after the last.
WK_C_API WkError* wk_tensor_slice(const WkTensor* tensor, int32_t axis, uint64_t first,
                                  uint64_t count, uint64_t step, WkTensor** result);
/// One step along an axis, without that axis.
WK_C_API WkError* wk_tensor_select(const WkTensor* tensor, int32_t axis, uint64_t index,
                                   WkTensor** result);
/// Axis `i` of the result is `axes[i]` of the tensor.
WK_C_API WkError* wk_tensor_permute(const WkTensor* tensor, const int32_t* axes, size_t rank,
                                    WkTensor** result);
/// With two axes swapped.
WK_C_API WkError* wk_tensor_transposed(const WkTensor* tensor, int32_t first, int32_t second,
                                       WkTensor** result);
/// Repeats axes of length 1, and puts more in front. Nothing may write to the repeats.
WK_C_API WkError* wk_tensor_broadcast_to(const WkTensor* tensor, const uint64_t* shape, size_t rank,
                                         WkTensor** result);
/// The memory from the first element to the last, gaps included, along one axis.
WK_C_API WkError* wk_tensor_storage(const WkTensor* tensor, WkTensor** result);
/// Any view of that storage. Windows may overlap.
WK_C_API WkError* wk_tensor_as_strided(const WkTensor* tensor, const uint64_t* shape,
                                       const uint64_t* strides, size_t rank, uint64_t offset,
                                       WkTensor** result);
/// The same bytes as another type. If its size differs, so does the length of the last axis.
WK_C_API WkError* wk_tensor_reinterpret(const WkTensor* tensor, WkDType type, WkTensor** result);
/// A view where strides can express the shape, as for every contiguous tensor; otherwise a copy.
WK_C_API WkError* wk_tensor_reshape(const WkTensor* tensor, const uint64_t* shape, size_t rank,
                                    WkTensor** result);
/// The same memory if the tensor is contiguous, and otherwise a copy that is.
WK_C_API WkError* wk_tensor_contiguous(const WkTensor* tensor, WkTensor** result);

// ---- Operations ----
// Each is the C++ function of the same name, and takes any view. Shapes and mixed element types
// follow NumPy. `result` gets a new tensor, or another handle to `out`; with `out` it may be NULL.

/// What the options of every operation with a result start with, and those of one with no others.
typedef struct WkOptions {
  /// Takes the result, whose shape and type it has. It may be a view, and may overlap the inputs.
  const WkTensor* out;
  const WkQueue* queue;
  uint64_t reserved[8];
} WkOptions;

typedef uint32_t WkActivation;
enum {
  WK_ACTIVATION_NONE = 0,
  WK_ACTIVATION_RELU = 1,
  WK_ACTIVATION_SIGMOID = 2,
  WK_ACTIVATION_TANH = 3,
  WK_ACTIVATION_GELU = 4,
  WK_ACTIVATION_GELU_TANH = 5,
  WK_ACTIVATION_SILU = 6
};

// On each element alone. Operands broadcast.

WK_C_API WkError* wk_add(const WkTensor* a, const WkTensor* b, const WkOptions* options,
                         WkTensor** result);
WK_C_API WkError* wk_sub(const WkTensor* a, const WkTensor* b, const WkOptions* options,
                         WkTensor** result);
WK_C_API WkError* wk_mul(const WkTensor* a, const WkTensor* b, const WkOptions* options,
                         WkTensor** result);
/// True division, of integers too.
WK_C_API WkError* wk_div(const WkTensor* a, const WkTensor* b, const WkOptions* options,
                         WkTensor** result);
/// `factor * a`
WK_C_API WkError* wk_scale(const WkTensor* a, double factor, const WkOptions* options,
                           WkTensor** result);
/// `a * x + y`
WK_C_API WkError* wk_saxpy(double a, const WkTensor* x, const WkTensor* y, const WkOptions* options,
                           WkTensor** result);
/// The same elements in other memory. `a` broadcasts to the shape of `out`.
WK_C_API WkError* wk_copy(const WkTensor* a, const WkOptions* options, WkTensor** result);
/// Sets every element to the number at `value`, which is of any `type` and must fit the target's.
WK_C_API WkError* wk_fill(const WkTensor* target, WkDType type, const void* value,
                          const WkQueue* queue);
WK_C_API WkError* wk_cast(const WkTensor* a, WkDType type, const WkOptions* options,
                          WkTensor** result);
WK_C_API WkError* wk_relu(const WkTensor* a, const WkOptions* options, WkTensor** result);
WK_C_API WkError* wk_sigmoid(const WkTensor* a, const WkOptions* options, WkTensor** result);
WK_C_API WkError* wk_tanh(const WkTensor* a, const WkOptions* options, WkTensor** result);
/// `a * sigmoid(a)`
WK_C_API WkError* wk_silu(const WkTensor* a, const WkOptions* options, WkTensor** result);
/// `silu(gate) * up`
WK_C_API WkError* wk_swiglu(const WkTensor* gate, const WkTensor* up, const WkOptions* options,
                            WkTensor** result);

typedef struct WkGeluOptions {
  const WkTensor* out;
  const WkQueue* queue;
  bool approximate;  ///< The form with tanh in place of erf.
  uint64_t reserved[8];
} WkGeluOptions;
WK_C_API WkError* wk_gelu(const WkTensor* a, const WkGeluOptions* options, WkTensor** result);

// Along an axis.

/// An `axis` for all elements at once, in the reductions and `wk_quantize_scaled`.
enum { WK_ALL_AXES = -2147483647 - 1 };

typedef struct WkReduceOptions {
  const WkTensor* out;
  const WkQueue* queue;
  bool keep_axis;  ///< What was reduced stays, with length 1.
  uint64_t reserved[8];
} WkReduceOptions;
WK_C_API WkError* wk_sum(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                         WkTensor** result);
WK_C_API WkError* wk_prod(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                          WkTensor** result);
WK_C_API WkError* wk_max(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                         WkTensor** result);
WK_C_API WkError* wk_min(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                         WkTensor** result);
/// The i64 index of the first greatest element; over all axes, counted in row-major order.
WK_C_API WkError* wk_argmax(const WkTensor* a, int32_t axis, const WkReduceOptions* options,
                            WkTensor** result);
/// The sum of the products of two tensors of one shape.
WK_C_API WkError* wk_dot(const WkTensor* a, const WkTensor* b, int32_t axis,
                         const WkReduceOptions* options, WkTensor** result);

/// Running sums, each with its own element in it.
WK_C_API WkError* wk_cumsum(const WkTensor* a, int32_t axis, const WkOptions* options,
                            WkTensor** result);
WK_C_API WkError* wk_softmax(const WkTensor* a, int32_t axis, const WkOptions* options,
                             WkTensor** result);
/// A copy with two axes swapped. `wk_tensor_transposed` gives the same as a view.
WK_C_API WkError* wk_transpose(const WkTensor* a, int32_t first, int32_t second,
                               const WkOptions* options, WkTensor** result);

typedef struct WkLengthOptions {
  const WkTensor* out;
  const WkQueue* queue;
  double epsilon;    ///< A shorter vector counts as this long. 1e-12 by default.
  bool has_epsilon;  ///< `epsilon` is meant even if it is 0.
  uint64_t reserved[8];
} WkLengthOptions;
/// Divides each vector along the axis by its Euclidean length.
WK_C_API WkError* wk_normalize(const WkTensor* a, int32_t axis, const WkLengthOptions* options,
                               WkTensor** result);
WK_C_API WkError* wk_cosine_similarity(const WkTensor* a, const WkTensor* b, int32_t axis,
                                       const WkLengthOptions* options, WkTensor** result);

// The layers of a transformer.

/// Both norms work along the last axis.
typedef struct WkNormOptions {
  const WkTensor* out;
  const WkQueue* queue;
  const WkTensor* weight;        ///< A factor for each column.
  const WkTensor* bias;          ///< Added to each column.
  const WkTensor* residual;      ///< Added to `a` first.
  const WkTensor* residual_out;  ///< Takes that sum. It may be `residual` itself.
  double epsilon;                ///< Added to the variance or the mean square. 1e-5 by default.
  bool has_epsilon;              ///< `epsilon` is meant even if it is 0.
  uint64_t reserved[8];
} WkNormOptions;
WK_C_API WkError* wk_layer_norm(const WkTensor* a, const WkNormOptions* options, WkTensor** result);
WK_C_API WkError* wk_rms_norm(const WkTensor* a, const WkNormOptions* options, WkTensor** result);

typedef struct WkRopeOptions {
  const WkTensor* out;
  const WkQueue* queue;
  /// Integers that broadcast to the shape of `a` without its last axis. Without them, positions
  /// count along the axis before the last.
  const WkTensor* positions;
  uint64_t offset;   ///< Added to every position.
  double base;       ///< 10000 by default.
  uint64_t rotated;  ///< How many leading elements of a vector turn. All by default.
  bool interleaved;  ///< Neighbours are paired, and not the first half with the second.
  uint64_t reserved[8];
} WkRopeOptions;
/// Rotary position embedding: pair `i` of `n` turns by `position * base^(-i / n)`.
WK_C_API WkError* wk_rope(const WkTensor* a, const WkRopeOptions* options, WkTensor** result);

/// The row of `table` for each of the integers in `indices`. One that is out of range gives zeros,
/// and makes the next wait fail.
WK_C_API WkError* wk_embedding(const WkTensor* table, const WkTensor* indices,
                               const WkOptions* options, WkTensor** result);

typedef struct WkIndexOptions {
  const WkQueue* queue;
  uint64_t reserved[8];
} WkIndexOptions;
/// Step `i` of `source` along the axis goes to step `indices[i]` of `target`, as into a cache of
/// keys. An index that is out of range is skipped, and makes the next wait fail.
WK_C_API WkError* wk_index_copy(const WkTensor* target, const WkTensor* indices,
                                const WkTensor* source, int32_t axis,
                                const WkIndexOptions* options);

typedef struct WkAttentionOptions {
  const WkTensor* out;
  const WkQueue* queue;
  /// Broadcasts to [..., heads, queries, keys]. Booleans say which keys are seen; floats are added
  /// to the scores.
  const WkTensor* mask;
  /// How many keys are in use: an integer for each batch, or one for all.
  const WkTensor* key_lengths;
  double scale;    ///< 1 / sqrt(width) by default.
  bool has_scale;  ///< `scale` is meant even if it is 0.
  bool causal;     ///< A query sees no later key. The last query stands at the last key.
  uint64_t reserved[8];
} WkAttentionOptions;
/// `softmax(q k' * scale + mask) v`, for q of [..., heads, queries, width] and k and v of
/// [..., key heads, keys, width].
WK_C_API WkError* wk_attention(const WkTensor* q, const WkTensor* k, const WkTensor* v,
                               const WkAttentionOptions* options, WkTensor** result);

// Matrix products.

/// Who multiplies. A vendor's library serves only its own back end.
typedef uint32_t WkProvider;
enum {
  WK_PROVIDER_WAVEKILN = 0,
  WK_PROVIDER_CUBLAS = 1,
  WK_PROVIDER_HIPBLAS = 2,
  WK_PROVIDER_MPS = 3
};

/// The result is `activation(a b * a_scale * b_scale + bias)`; all three broadcast to its shape.
typedef struct WkMatmulOptions {
  const WkTensor* out;
  const WkQueue* queue;
  const WkTensor* a_scale;
  const WkTensor* b_scale;
  const WkTensor* bias;
  uint64_t split_k;  ///< Parts of the inner axis that are summed apart. The library's choice if 0.
  WkActivation activation;
  WkDType dtype;  ///< Of the result. By default that of `out`, or else what the factors give.
  WkProvider provider;
  bool tf32;  ///< f32 factors may lose all but 10 bits of their fraction, for speed.
  uint64_t reserved[8];
} WkMatmulOptions;
/// Over the last two axes; earlier axes are batches and broadcast.
WK_C_API WkError* wk_matmul(const WkTensor* a, const WkTensor* b, const WkMatmulOptions* options,
                            WkTensor** result);

/// A row of weights is a run of blocks of 32 in a u8 tensor, byte for byte as in a GGUF file.
typedef uint32_t WkBlockFormat;
enum {
  WK_BLOCK_FORMAT_Q8_0 = 0,  ///< 34 bytes a block.
  WK_BLOCK_FORMAT_Q4_0 = 1   ///< 18 bytes a block.
};
/// Packs the last axis, whose length is a multiple of 32.
WK_C_API WkError* wk_quantize(const WkTensor* a, WkBlockFormat format, const WkOptions* options,
                              WkTensor** result);
/// Unpacks the last axis, into f32 or the type of `out`.
WK_C_API WkError* wk_dequantize(const WkTensor* blocks, WkBlockFormat format,
                                const WkOptions* options, WkTensor** result);

typedef struct WkQuantizedMatmulOptions {
  const WkTensor* out;
  const WkQueue* queue;
  const WkTensor* bias;
  WkActivation activation;
  WkDType dtype;  ///< Of the result. By default that of `out`, or else that of `x`.
  uint64_t reserved[8];
} WkQuantizedMatmulOptions;
/// `x` of [..., k] times the transpose of n rows of k packed weights, giving [..., n].
WK_C_API WkError* wk_quantized_matmul(const WkTensor* x, const WkTensor* weights,
                                      WkBlockFormat format, const WkQuantizedMatmulOptions* options,
                                      WkTensor** result);

typedef struct WkQuantizeScaledOptions {
  const WkTensor* out;
  const WkQueue* queue;
  const WkTensor* scale_out;  ///< Takes the scale, and `scale` may then be NULL.
  uint64_t reserved[8];
} WkQuantizeScaledOptions;
/// To i8 or an 8-bit float, such that `values * scale` is near `a`. Each vector along the axis gets
/// an f32 scale. `wk_matmul` takes both.
WK_C_API WkError* wk_quantize_scaled(const WkTensor* a, WkDType type, int32_t axis,
                                     const WkQuantizeScaledOptions* options, WkTensor** values,
                                     WkTensor** scale);

// The layers of an image network. An image is [batch, channels, height, width], or lacks the batch.
// A pair of sizes is down, then across.

typedef struct WkConv2dOptions {
  const WkTensor* out;
  const WkQueue* queue;
  const WkTensor* bias;  ///< One for each output channel.
  uint64_t stride[2];    ///< 1 by default.
  uint64_t padding[2];   ///< Zeros on each side.
  uint64_t dilation[2];  ///< 1 by default.
  uint64_t groups;       ///< 1 by default.
  WkActivation activation;
  uint64_t reserved[8];
} WkConv2dOptions;
/// Cross-correlation with weights of [output channels, channels / groups, height, width].
WK_C_API WkError* wk_conv2d(const WkTensor* input, const WkTensor* weight,
                            const WkConv2dOptions* options, WkTensor** result);

typedef struct WkPoolOptions {
  const WkTensor* out;
  const WkQueue* queue;
  uint64_t stride[2];    ///< The window's size by default.
  uint64_t padding[2];   ///< At most half the window.
  bool exclude_padding;  ///< An average divides by the pixels that it covers, not the whole window.
  uint64_t reserved[8];
} WkPoolOptions;
WK_C_API WkError* wk_max_pool2d(const WkTensor* input, uint64_t window_height,
                                uint64_t window_width, const WkPoolOptions* options,
                                WkTensor** result);
WK_C_API WkError* wk_avg_pool2d(const WkTensor* input, uint64_t window_height,
                                uint64_t window_width, const WkPoolOptions* options,
                                WkTensor** result);

/// The statistics, the weight and the bias have an element for each channel.
typedef struct WkBatchNormOptions {
  const WkTensor* out;
  const WkQueue* queue;
  const WkTensor* mean;  ///< Both or neither. By default the batch's own are used.
  const WkTensor* variance;
  const WkTensor* weight;
  const WkTensor* bias;
  double epsilon;    ///< 1e-5 by default.
  bool has_epsilon;  ///< `epsilon` is meant even if it is 0.
  uint64_t reserved[8];
} WkBatchNormOptions;
/// For a tensor of [batch, channels, ...].
WK_C_API WkError* wk_batch_norm(const WkTensor* input, const WkBatchNormOptions* options,
                                WkTensor** result);

// ---- SPIR-V kernels ----
// A Vulkan compute shader runs on any back end. Its declarations are read at once, and its code at
// the first launch.

/// `name` shows in errors and profilers, and may be NULL. So may `entry_point`, if the module has
/// only one for compute, or one is called "main".
WK_C_API WkError* wk_shader_create(const void* module, size_t bytes, const char* name,
                                   const char* entry_point, WkShader** result);
/// The same for a .spv file.
WK_C_API WkError* wk_shader_from_file(const char* path, const char* entry_point, WkShader** result);
WK_C_API void wk_shader_release(WkShader* shader);

/// What a launch gives a shader. Each call replaces what an earlier one gave for the same place,
/// and what a shader has no use for is ignored. Bound memory is kept alive.
WK_C_API WkError* wk_shader_arguments_create(WkShaderArguments** result);
WK_C_API void wk_shader_arguments_release(WkShaderArguments* arguments);
/// `element` is 0 but in an array of descriptors. A view starts at a multiple of 16 bytes.
WK_C_API WkError* wk_shader_arguments_bind_buffer(WkShaderArguments* arguments, uint32_t set,
                                                  uint32_t binding, uint32_t element,
                                                  const WkBuffer* buffer);
/// The same for the bytes of a contiguous tensor.
WK_C_API WkError* wk_shader_arguments_bind_tensor(WkShaderArguments* arguments, uint32_t set,
                                                  uint32_t binding, uint32_t element,
                                                  const WkTensor* tensor);
/// All the push constants, laid out as the shader's block is.
WK_C_API WkError* wk_shader_arguments_push(WkShaderArguments* arguments, const void* data,
                                           size_t bytes);
/// The number at `value` is of any `type`, and must fit the constant's. Each new set of values
/// costs a compilation.
WK_C_API WkError* wk_shader_arguments_specialize(WkShaderArguments* arguments, uint32_t id,
                                                 WkDType type, const void* value);

/// Queues this many workgroups. `arguments` may be NULL, and may be changed once this has returned.
WK_C_API WkError* wk_shader_launch(const WkShader* shader, const WkDevice* device,
                                   uint64_t groups_x, uint64_t groups_y, uint64_t groups_z,
                                   const WkShaderArguments* arguments, const WkQueue* queue);

typedef uint32_t WkShaderBindingKind;
enum {
  WK_SHADER_BINDING_KIND_STORAGE_BUFFER = 0,
  WK_SHADER_BINDING_KIND_UNIFORM_BUFFER = 1,
  // Only C++ can bind these.
  WK_SHADER_BINDING_KIND_STORAGE_IMAGE = 2,
  WK_SHADER_BINDING_KIND_SAMPLED_IMAGE = 3,
  WK_SHADER_BINDING_KIND_SAMPLER = 4,
  WK_SHADER_BINDING_KIND_IMAGE_WITH_SAMPLER = 5
};

typedef struct WkShaderBinding {
  const char* name;  ///< "" if the module has no names.
  /// A buffer has this many bytes, and then any number of elements if `element_bytes` is not 0.
  uint64_t fixed_bytes;
  uint32_t element_bytes;
  uint32_t set;
  uint32_t binding;
  uint32_t count;  ///< Of an array of descriptors; 0 if the shader leaves it open.
  WkShaderBindingKind kind;
  WkDType dtype;  ///< Its scalar, if it holds no other.
  bool read_only;
} WkShaderBinding;

/// A member of the block of push constants.
typedef struct WkShaderPushConstant {
  const char* name;
  uint32_t offset;
  uint32_t bytes;
  WkDType dtype;  ///< Its scalar, if it holds no other.
} WkShaderPushConstant;

/// A specialisation constant.
typedef struct WkShaderConstant {
  const char* name;
  uint64_t default_bits;
  uint32_t id;
  WkDType dtype;
} WkShaderConstant;

/// All that a module declares, whether or not its code uses it.
typedef struct WkShaderInterface {
  const char* entry_point;
  const WkShaderBinding* const* bindings;
  size_t binding_count;
  const WkShaderPushConstant* const* push_constants;
  size_t push_constant_count;
  const WkShaderConstant* const* constants;
  size_t constant_count;
  uint64_t group_size[3];
  uint32_t push_bytes;
} WkShaderInterface;

/// With the specialisation constants as `arguments` sets them, or for NULL at their defaults.
WK_C_API WkError* wk_shader_describe(const WkShader* shader, const WkShaderArguments* arguments,
                                     WkShaderInterface** result);
WK_C_API void wk_shader_interface_release(WkShaderInterface* description);

// ---- Sharing memory and streams ----
// Without a copy: host memory on `cpu` and `simulated`, device memory and streams on `cuda` and
// `hip`. Elsewhere these fail as unsupported.

/// What a pointer that is shared with a device points into.
typedef uint32_t WkAddressSpace;
enum {
  WK_ADDRESS_SPACE_NONE = 0,
  WK_ADDRESS_SPACE_HOST = 1,
  WK_ADDRESS_SPACE_CUDA = 2,
  WK_ADDRESS_SPACE_HIP = 3
};
/// `WK_ADDRESS_SPACE_NONE` for a device that shares no memory.
WK_C_API WkAddressSpace wk_device_address_space(const WkDevice* device);

typedef struct WkWrapOptions {
  /// Called once with `context`, from within any thread's call of this library, after the last
  /// handle is gone and all work on the memory is done; never if wrapping failed. Without it,
  /// releasing the last handle waits for that work.
  void (*release)(void* context);
  void* context;
  uint64_t reserved[8];
} WkWrapOptions;

/// A buffer over the caller's memory.
WK_C_API WkError* wk_buffer_wrap(const WkDevice* device, void* address, uint64_t bytes,
                                 const WkWrapOptions* options, WkBuffer** result);
/// The address is aligned for the element type. NULL `strides` mean row-major order.
WK_C_API WkError* wk_tensor_wrap(const WkDevice* device, void* address, WkDType type,
                                 const uint64_t* shape, const uint64_t* strides, size_t rank,
                                 const WkWrapOptions* options, WkTensor** result);
/// Where the first element lies, for as long as a handle lives. Neither waits: order the other
/// code's use with `wk_device_synchronize`, or with a stream.
WK_C_API WkError* wk_buffer_address(const WkBuffer* buffer, void** result);
/// The same for a tensor.
WK_C_API WkError* wk_tensor_address(const WkTensor* tensor, void** result);

/// A queue whose work goes to the caller's `cudaStream_t` or `hipStream_t`, in order with the
/// caller's own. NULL is the legacy default stream. The stream must outlive the queue's handle.
WK_C_API WkError* wk_queue_wrap(const WkDevice* device, void* stream, WkQueue** result);
/// The `cudaStream_t` or `hipStream_t` under a queue.
WK_C_API WkError* wk_queue_stream(const WkQueue* queue, void** result);
/// For other code that is about to use `tensor` on the stream of `queue`: what that code queues
/// there next starts after our work on the tensor, on any queue. The host does not wait.
WK_C_API WkError* wk_tensor_hand_over(const WkTensor* tensor, const WkQueue* queue);
/// For other code that has used it there: our later work on the tensor, on any queue, and the reuse
/// of its memory, start after what the stream holds now. The host does not wait.
WK_C_API WkError* wk_tensor_take_back(const WkTensor* tensor, const WkQueue* queue);

#ifdef __cplusplus
}
#endif
// NOLINTEND(modernize-*, readability-identifier-naming)
