// Metal keeps a cache of compiled source itself, so nothing goes to ours.
#include "backends/metal/gpu.h"

#include "support/error.h"

namespace wavekiln::metal {
namespace {

Object compile_options(const Api& api, unsigned language) {
  Object options = api.create(api.objc.find_class("MTLCompileOptions"));
  api.set_language_version(options, UInt{language / 10} << 16 | language % 10);
  if (api.responds(options, api.set_math_mode.selector())) {
    api.set_math_mode(options, MathMode::safe);
    api.set_math_functions(options, MathFunctions::precise);
  } else {
    api.set_fast_math(options, false);
  }
  return options;
}

}  // namespace

std::unique_ptr<Buffer> Gpu::allocate(std::uint64_t bytes, Storage storage) const {
  const Pool pool(api->objc);
  auto buffer = std::make_unique<Buffer>();
  buffer->object = api->new_buffer(device, bytes, storage);
  if (!buffer->object) {
    fail(ErrorCode::out_of_memory, "{} has no room for {} more bytes", info.name, bytes);
  }
  buffer->bytes = bytes;
  if (storage == Storage::shared) {
    buffer->host = static_cast<std::byte*>(api->contents(buffer->object));
  }
  return buffer;
}

std::shared_ptr<const Pipeline> Gpu::compile(const std::string& name,
                                             const emit::MslSource& source) const {
  const Pool pool(api->objc);
  Id error = nullptr;  // It is also set for mere warnings, so only a nil result tells a failure.
  const auto checked = [&](Object made) {
    if (made) return made;
    fail(ErrorCode::compile_failed, "{}: Metal's compiler refused the generated code: {}", name,
         api->explain(error));
  };
  const Object library =
      checked(api->new_library(device, api->make_string(source.text).get(),
                               compile_options(*api, hardware.language).get(), &error));
  const Object function = checked(api->new_function(library, api->make_string(source.entry).get()));

  // Told the size, the compiler takes no more registers than let a workgroup of that size run.
  const UInt threads = UInt{source.group_size[0]} * source.group_size[1] * source.group_size[2];
  const Object descriptor = api->create(api->objc.find_class("MTLComputePipelineDescriptor"));
  api->set_function(descriptor, function.get());
  api->set_max_threads(descriptor, threads);
  Object state = checked(api->new_pipeline(device, descriptor.get(), 0, nullptr, &error));

  if (const UInt most = api->max_threads(state); most < threads) {
    fail(ErrorCode::limit_exceeded,
         "{}: its workgroups have {} threads, but {} has registers for only {} of them", name,
         threads, info.name, most);
  }
  if (const UInt width = api->execution_width(state);
      source.uses_simd_groups && width != emit::msl_subgroup_size) {
    fail(ErrorCode::unsupported, "{}: it relies on subgroups of {}, but {} gave it {}", name,
         emit::msl_subgroup_size, info.name, width);
  }
  return std::make_shared<Pipeline>(Pipeline{std::move(state), name});
}

}  // namespace wavekiln::metal
