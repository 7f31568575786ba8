// The part of the PJRT C API that we call, as of its version 0.114. Each function takes one
// structure, which states its own size, so that later versions can add to it. A structure here is
// named after its function: `ClientCompile` is `PJRT_Client_Compile_Args`.
#pragma once

#include <cstddef>
#include <cstdint>

namespace wavekiln::tpu::pjrt {

struct Buffer;
struct Client;
struct Description;
struct Device;
struct Error;
struct Event;
struct Executable;  ///< `PJRT_LoadedExecutable`

enum class Code : int {
  invalid_argument = 3,
  resource_exhausted = 8,
  unimplemented = 12,
  internal = 13,
};
enum class Type : int { u8 = 6, u16, u32, u64 };
enum class HostSemantics : int { only_during_call, until_transfer_completes };

/// The size may count the padding at the end: it is only ever asked to be large enough.
struct Header {
  std::size_t struct_size = 0;
  void* extension_start = nullptr;
};

template <class Struct>
Struct sized(Struct value) {
  value.header.struct_size = sizeof value;
  return value;
}

struct Text {
  const char* data = nullptr;
  std::size_t size = 0;
};

/// What `GetPjrtApi` points to. A function's `slot` is its place in the table.
struct Api {
  Header header;
  Header version_header;
  int major_version = 0;
  int minor_version = 0;
  void (*functions[71])(){};
};

struct BoolOption {
  Header header;
  Text name;
  int type = 4;
  alignas(8) bool value = false;
  std::size_t value_size = 1;
};

struct Program {
  Header header;
  Text code;
  Text format;
};

struct ExecuteOptions {
  Header header;
  /// Callbacks, a launch's id, inputs not to donate, and more that is zero for us.
  std::uint64_t unused[16]{};
};

struct ErrorDestroy {
  static constexpr std::size_t slot = 0;
  Header header;
  Error* error = nullptr;
};
struct ErrorMessage {
  static constexpr std::size_t slot = 1;
  Header header;
  const Error* error = nullptr;
  Text message;  ///< It lives as long as the error.
};
struct ErrorGetCode {
  static constexpr std::size_t slot = 2;
  Header header;
  const Error* error = nullptr;
  Code code{};
};
struct PluginInitialize {
  static constexpr std::size_t slot = 3;
  Header header;
};
struct EventDestroy {
  static constexpr std::size_t slot = 5;
  Header header;
  Event* handle = nullptr;
};
struct EventIsReady {
  static constexpr std::size_t slot = 6;
  Header header;
  Event* event = nullptr;
  bool is_ready = false;
};
struct EventAwait {
  static constexpr std::size_t slot = 8;
  Header header;
  Event* event = nullptr;
};
struct ClientCreate {
  static constexpr std::size_t slot = 10;
  Header header;
  const BoolOption* options = nullptr;
  std::size_t option_count = 0;
  void* key_value_callbacks[4]{};
  Client* client = nullptr;
  void* try_get_callback[2]{};
};
struct ClientPlatformName {
  static constexpr std::size_t slot = 12;
  Header header;
  Client* client = nullptr;
  Text name;
};
struct ClientAddressableDevices {
  static constexpr std::size_t slot = 16;
  Header header;
  Client* client = nullptr;
  Device* const* devices = nullptr;
  std::size_t count = 0;
};
struct ClientCompile {
  static constexpr std::size_t slot = 20;
  Header header;
  Client* client = nullptr;
  const Program* program = nullptr;
  Text options;  ///< A serialised `CompileOptionsProto`.
  Executable* executable = nullptr;
};
struct ClientBufferFromHostBuffer {
  static constexpr std::size_t slot = 22;
  Header header;
  Client* client = nullptr;
  const void* data = nullptr;
  Type type{};
  const std::int64_t* dims = nullptr;
  std::size_t rank = 0;
  const std::int64_t* byte_strides = nullptr;
  std::size_t byte_stride_count = 0;
  HostSemantics semantics{};
  Device* device = nullptr;
  void* memory = nullptr;
  void* device_layout = nullptr;
  Event* done_with_host_buffer = nullptr;
  Buffer* buffer = nullptr;
};
struct DeviceDescriptionId {
  static constexpr std::size_t slot = 23;
  Header header;
  Description* description = nullptr;
  int id = 0;
};
struct DeviceDescriptionKind {
  static constexpr std::size_t slot = 26;
  Header header;
  Description* description = nullptr;
  Text kind;
};
struct DeviceGetDescription {
  static constexpr std::size_t slot = 29;
  Header header;
  Device* device = nullptr;
  Description* description = nullptr;
};
struct DeviceMemoryStats {
  static constexpr std::size_t slot = 34;
  struct Figure {
    std::int64_t value = 0;
    bool is_set = false;
  };
  Header header;
  Device* device = nullptr;
  std::int64_t bytes_in_use = 0;
  Figure earlier[3]{};
  Figure bytes_limit;
  Figure later[7]{};
};
struct LoadedExecutableDestroy {
  static constexpr std::size_t slot = 50;
  Header header;
  Executable* handle = nullptr;
};
struct LoadedExecutableExecute {
  static constexpr std::size_t slot = 55;
  Header header;
  Executable* executable = nullptr;
  ExecuteOptions* options = nullptr;
  Buffer* const* const* argument_lists = nullptr;  ///< One for each device.
  std::size_t device_count = 0;
  std::size_t argument_count = 0;
  Buffer** const* output_lists = nullptr;
  Event** device_complete_events = nullptr;
  Device* execute_device = nullptr;  ///< Null for the one that it was compiled for.
};
struct BufferDestroy {
  static constexpr std::size_t slot = 58;
  Header header;
  Buffer* handle = nullptr;
};
struct BufferToHostBuffer {
  static constexpr std::size_t slot = 70;
  Header header;
  Buffer* buffer = nullptr;
  void* host_layout = nullptr;
  void* to = nullptr;
  std::size_t size = 0;
  Event* event = nullptr;
};

}  // namespace wavekiln::tpu::pjrt
