// The calls by which NVRTC and hipRTC compile, and the disk cache in front of them.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "hal/streams/handles.h"
#include "support/disk_cache.h"
#include "support/error.h"
#include "support/log.h"

namespace wavekiln::streams {

struct Compiled {
  std::string image;
  std::string log;  ///< Warnings.
};

/// Something that a program holds, which the caller makes room for.
struct Getter {
  int (*get_size)(ProgramHandle, std::size_t*);
  int (*get)(ProgramHandle, char*);

  std::string operator()(ProgramHandle program) const {
    std::size_t size = 0;
    if (get_size(program, &size) != success) return {};
    std::string bytes(size, '\0');
    return size > 0 && get(program, bytes.data()) == success ? bytes : std::string();
  }
};

struct Request {
  std::string_view compiler;  ///< This and the next two are for messages.
  std::string_view target;
  std::string_view kernel;
  const char* file;
  std::span<const char*> options;
  Getter image;
};

/// Throws `compile_failed` with the compiler's messages.
Compiled compile(const auto& functions, const std::string& source, const Request& request) {
  Compiled output;
  const auto check = [&](int status) {
    if (status == success) return;
    fail(ErrorCode::compile_failed, "{}: {} could not compile it for {}: {}\n{}", request.kernel,
         request.compiler, request.target, functions.get_error_name(status), output.log);
  };
  ProgramHandle program = nullptr;
  check(functions.create_program(&program, source.c_str(), request.file, 0, nullptr, nullptr));
  const std::unique_ptr<ProgramHandle, int (*)(ProgramHandle*)> owner(&program,
                                                                      functions.destroy_program);
  const int status = functions.compile_program(program, static_cast<int>(request.options.size()),
                                               request.options.data());
  output.log = Getter{functions.get_log_size, functions.get_log}(program);
  std::erase(output.log, '\0');
  check(status);
  output.image = request.image(program);
  if (output.image.empty()) {
    fail(ErrorCode::compile_failed, "{}: {} gave no code", request.kernel, request.compiler);
  }
  return output;
}

/// The image of a source, which has a `text` and an `entry`.
std::string cached_image(std::string_view backend, const CacheKey& key, const auto& compiler,
                         const auto& source) {
  if (std::optional<std::string> kept = load_cached(key)) {
    log_line(LogLevel::info, "{}: {} was in the cache", backend, source.entry);
    return std::move(*kept);
  }
  Compiled output = compiler.compile(source.text, source.entry);
  if (!output.log.empty()) {
    log_line(LogLevel::debug, "{}: warnings on {}: {}", backend, source.entry, output.log);
  }
  store_cached(key, output.image);
  return std::move(output.image);
}

}  // namespace wavekiln::streams
