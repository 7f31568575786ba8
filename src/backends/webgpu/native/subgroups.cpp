// NVIDIA's and Apple's GPUs have one size. AMD's and Intel's drivers choose one for each kernel, so
// a measurement holds for other kernels only where the user vouches for it.
#include "backends/webgpu/native/subgroups.h"

#include "backends/webgpu/stream.h"
#include "support/error.h"
#include "support/host.h"

namespace wavekiln::webgpu {
namespace {

constexpr std::uint32_t threads = 128;

constexpr const char* source = R"(
@group(0) @binding(0) var<storage, read_write> sizes: array<u32>;

@compute @workgroup_size(128)
fn main(@builtin(local_invocation_index) index: u32, @builtin(subgroup_invocation_id) lane: u32) {
  let size = subgroupAdd(1u);
  let is_in_place = lane == index % size && subgroupMin(index) == index - lane;
  sizes[index] = select(0u, size, is_in_place);
}
)";

/// 0 unless the subgroups are all runs of the local index, of one length.
std::uint32_t measure(Gpu& gpu, const Limits& limits) {
  Stream stream(gpu, limits);
  std::array<std::uint32_t, threads> sizes{};
  const Span buffer = stream.allocate(sizeof sizes);
  stream.dispatch(
      gpu.create_pipeline("the measure of subgroups", source, std::array{BindingType::storage}),
      std::array{buffer}, {}, {1, 1, 1});
  stream.read(buffer, std::as_writable_bytes(std::span(sizes)).data());
  return std::ranges::count(sizes, sizes[0]) == threads ? sizes[0] : 0;
}

}  // namespace

void find_subgroup_size(Adapter& adapter, const std::function<std::unique_ptr<Gpu>()>& open) {
  const std::string choice = environment("WAVEKILN_WEBGPU_SUBGROUPS").value_or("auto");
  if (choice != "auto" && choice != "native" && choice != "emulated") {
    fail(ErrorCode::invalid_argument,
         "WAVEKILN_WEBGPU_SUBGROUPS is \"{}\"; it takes auto, native or emulated", choice);
  }
  if (!adapter.subgroups || choice == "emulated") return;
  if (choice == "native") {
    adapter.max_subgroup_size = measure(*open(), adapter.limits);
  } else if (adapter.vendor == "NVIDIA" || adapter.vendor == "Apple") {
    adapter.max_subgroup_size = 32;
  }
  adapter.min_subgroup_size = adapter.max_subgroup_size;
}

}  // namespace wavekiln::webgpu
