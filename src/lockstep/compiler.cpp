#include "lockstep/compiler.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <map>

#include "support/disk_cache.h"
#include "support/error.h"
#include "support/file.h"
#include "support/host.h"
#include "support/process.h"

namespace wavekiln::lockstep {
namespace {

using Arguments = std::vector<std::string>;

constexpr std::string_view kernel_side =
#include <kernel_side.inc>
    ;

struct Tools {
  std::string clang;
  std::string linker;
  std::string identity;
};

std::string require_program(std::string_view name) {
  if (auto path = find_program(name)) return *std::move(path);
  if (auto path = find_program(text("/usr/bin/{}", name))) return *std::move(path);
  fail(ErrorCode::unavailable, "{} is not on the PATH; install clang-19 and binutils", name);
}

const Tools& tools() {
  static const Tools found = [] {
    const std::string clang = require_program("clang-19");
    return Tools{clang, require_program("ld"), file_identity(clang)};
  }();
  return found;
}

/// clang's driver is passed over: starting it costs as much as compiling a kernel.
Arguments front_end(const Language& language, const Arguments& more) {
  const bool recent = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  Arguments command = {tools().clang, "-cc1", "-triple", "x86_64-pc-linux-gnu"};
  command.insert(command.end(), {"-target-cpu", recent ? "haswell" : "x86-64"});
  command.insert(command.end(), {"-mrelocation-model", "pic", "-pic-level", "2"});
  // Each operation is rounded by itself, so that results are the same once they are optimised.
  command.insert(command.end(), {"-ffp-contract=off", "-ffloat16-excess-precision=none",
                                 "-fbfloat16-excess-precision=none", "-relaxed-aliasing"});
  command.insert(command.end(), {"-fno-rtti", "-fno-threadsafe-statics", "-fstack-clash-protection",
                                 "-fvisibility-inlines-hidden", "-mconstructor-aliases"});
  command.insert(command.end(), {"-nostdsysteminc", "-nobuiltininc", "-DLOCKSTEP_KERNEL", "-w"});
  command.insert(command.end(), {"-disable-free", "-disable-llvm-verifier", "-discard-value-names",
                                 "-fno-caret-diagnostics", "-ferror-limit", "10"});
  command.insert(command.end(), language.flags.begin(), language.flags.end());
  command.insert(command.end(), more.begin(), more.end());
  return command;
}

std::string describe(const Language& language) {
  return CacheKey({tools().identity, join(front_end(language, {language.kind}), "\n"), kernel_side,
                   language.prelude})
      .digits();
}

/// Made once in a process, when it first has something to compile.
const std::string& precompiled_header(const Language& language) {
  struct Header {
    ScratchFile source;
    ScratchFile compiled;
    explicit Header(std::string_view contents) : source(contents) {}
  };
  static std::mutex mutex;
  static std::map<std::string, std::unique_ptr<Header>> headers;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<Header>& header = headers[describe(language)];
  if (!header) {
    auto made = std::make_unique<Header>(text("{}\n{}", kernel_side, language.prelude));
    run_program(
        front_end(language, {"-emit-pch", "-fpch-instantiate-templates", "-x", language.kind,
                             made->source.path(), "-o", made->compiled.path()}));
    header = std::move(made);
  }
  return header->compiled.path();
}

CacheKey key_of(const Language& language, std::string_view source, bool optimise) {
  return CacheKey({"lockstep", describe(language), optimise ? "-O2" : "-O0", source});
}

}  // namespace

ScratchFile::ScratchFile(std::string_view contents)
    : path_(environment("TMPDIR").value_or("/tmp") + "/wavekiln-XXXXXX"), owner_(getpid()) {
  const int file = mkostemp(path_.data(), O_CLOEXEC);
  ssize_t written = file < 0 ? -1 : 0;
  while (written >= 0 && !contents.empty()) {
    written = write(file, contents.data(), contents.size());
    if (written > 0) contents.remove_prefix(written);
  }
  const int reason = errno;
  if (file >= 0) close(file);
  if (written >= 0) return;
  if (file >= 0) unlink(path_.c_str());
  fail(ErrorCode::unavailable, "cannot write {}: {}", path_, std::strerror(reason));
}

ScratchFile::~ScratchFile() {
  if (getpid() == owner_) unlink(path_.c_str());
}

std::string ScratchFile::read() const {
  const std::vector<std::byte> bytes = InputFile(path_).read(UINT32_MAX);
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

void require_compiler() { tools(); }

std::optional<std::string> find_compiled(const Language& language, std::string_view source,
                                         bool optimise) {
  return load_cached(key_of(language, source, optimise));
}

std::string compile(const Language& language, std::string_view source, bool optimise) {
  if (auto cached = find_compiled(language, source, optimise)) return *std::move(cached);
  const ScratchFile input(text("#line 1 \"program_source\"\n{}", source));
  const ScratchFile object;
  const ScratchFile linked;
  run_program(front_end(language, {"-emit-obj", optimise ? "-O2" : "-O0", "-include-pch",
                                   precompiled_header(language), "-fno-validate-pch", "-x",
                                   language.kind, input.path(), "-o", object.path()}));
  run_program({tools().linker, "-shared", "-Bsymbolic", "-z", "noexecstack", object.path(), "-o",
               linked.path()});
  std::string file = linked.read();
  store_cached(key_of(language, source, optimise), file);
  return file;
}

}  // namespace wavekiln::lockstep
