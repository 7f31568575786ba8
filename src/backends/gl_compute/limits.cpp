// The queries, and the choice between the driver's subgroups and our own.
#include "backends/gl_compute/limits.h"

#include <algorithm>

#include "gl/backend.h"
#include "passes/emulate_subgroups.h"
#include "support/math.h"

namespace wavekiln::gl_compute {
namespace {

constexpr GLenum multiprocessor_count = 0x933B;  // GL_NV_shader_thread_group

// GL_KHR_shader_subgroup
constexpr GLenum subgroup_size = 0x9532;
constexpr GLenum subgroup_features = 0x9534;
constexpr std::int64_t basic_arithmetic_ballot_and_shuffle = 0x01 | 0x04 | 0x08 | 0x10;

/// The extension does not promise that subgroups are full, or that they are runs of the local
/// index, and OpenGL has no way to ask for either. NVIDIA's warps are both.
std::uint32_t native_subgroup_size(const gl::Context& context) {
  const gl::Driver& driver = context.driver();
  if (!driver.has("GL_KHR_shader_subgroup") || !driver.vendor.starts_with("NVIDIA")) return 0;
  const bool complete =
      (~context.integer(subgroup_features) & basic_arithmetic_ballot_and_shuffle) == 0;
  return complete && context.integer(subgroup_size) == 32 ? 32 : 0;
}

emit::GlslVersion language_of(const gl::Driver& driver) {
  if (driver.api == gl::Api::opengl) return {};
  if (driver.version >= gl::Version{3, 2}) return {.number = 320, .es = true};
  return {.number = 310, .es = true, .precise = driver.has("GL_EXT_gpu_shader5")};
}

}  // namespace

Limits query_limits(const gl::Context& context) {
  const auto number = [&](auto... name) {
    return static_cast<std::uint32_t>(context.integer(name...));
  };
  Limits limits{
      .shader = {.version = language_of(context.driver()),
                 .subgroup_size = native_subgroup_size(context),
                 .max_storage_blocks = std::min(number(GL_MAX_COMPUTE_SHADER_STORAGE_BLOCKS),
                                                number(GL_MAX_SHADER_STORAGE_BUFFER_BINDINGS)),
                 .max_shared_bytes = number(GL_MAX_COMPUTE_SHARED_MEMORY_SIZE),
                 .wide_shared = !gl::is_software(context.driver())},
      .max_group_threads = number(GL_MAX_COMPUTE_WORK_GROUP_INVOCATIONS),
      .max_block_bytes = number(GL_MAX_SHADER_STORAGE_BLOCK_SIZE),
      .alignment = std::max(number(GL_SHADER_STORAGE_BUFFER_OFFSET_ALIGNMENT), 16U)};
  for (GLuint axis = 0; axis < 3; ++axis) {
    limits.max_groups[axis] = number(GL_MAX_COMPUTE_WORK_GROUP_COUNT, axis);
    limits.max_group_size[axis] = number(GL_MAX_COMPUTE_WORK_GROUP_SIZE, axis);
  }
  if (context.driver().has("GL_NV_shader_thread_group")) {
    limits.multiprocessors = number(multiprocessor_count);
  }
  return limits;
}

Limits typical_limits(gl::Api api) {
  if (api == gl::Api::opengl) return {};
  return {.shader = {.version = {.number = 310, .es = true}}};
}

void state_limits(DeviceInfo& info, const Limits& limits) {
  const emit::GlslTarget& shader = limits.shader;
  info.max_buffer_bytes = std::min(limits.max_block_bytes, info.memory_bytes) / 16 * 16;
  info.max_group_threads = limits.max_group_threads;
  info.max_group_size = {limits.max_group_size[0], limits.max_group_size[1],
                         limits.max_group_size[2]};
  info.capabilities.wide_atomics = false;
  info.capabilities.max_buffers = shader.max_storage_blocks;

  info.emulates_subgroups = shader.subgroup_size == 0;
  info.min_subgroup_size = info.max_subgroup_size = info.subgroup_size = shader.subgroup_size;
  info.max_shared_bytes = shader.max_shared_bytes;
  if (info.emulates_subgroups) {
    info.subgroup_size = passes::emulated_subgroup_size;
    info.max_shared_bytes -=
        round_up(passes::emulation_shared_bytes(limits.max_group_threads), 256);
  }

  using enum DType;
  info.types = {boolean, i8, u8, i16, u16, i32, u32, i64, u64, f16, bf16, f32};
  if (!shader.version.es) info.types.push_back(f64);
  info.features.f64 = info.is_gpu() && !shader.version.es;
}

}  // namespace wavekiln::gl_compute
