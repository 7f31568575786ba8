#include "lockstep/compiler.h"

#include <unistd.h>

#include <map>

#include "lockstep/clang.h"
#include "support/disk_cache.h"
#include "support/error.h"
#include "support/process.h"

namespace wavekiln::lockstep {
namespace {

using Arguments = std::vector<std::string>;

constexpr std::string_view kernel_side =
#include <kernel_side.inc>
    ;

struct Tools {
  std::string linker;
  std::string identity;
};

const Tools& tools() {
  static const Tools found = [] {
    std::optional<std::string> linker = find_program("ld");
    if (!linker) linker = find_program("/usr/bin/ld");
    if (!linker) fail(ErrorCode::unavailable, "ld is not on the PATH; install binutils");
    return Tools{*linker, clang_identity()};
  }();
  return found;
}

Arguments front_end(const Language& language, const Arguments& more) {
  const bool recent = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  Arguments command = {"-triple", "x86_64-pc-linux-gnu"};
  command.insert(command.end(), {"-target-cpu", recent ? "haswell" : "x86-64"});
  command.insert(command.end(), {"-mrelocation-model", "pic", "-pic-level", "2"});
  // Each operation is rounded by itself, so that results are the same once they are optimised.
  command.insert(command.end(), {"-ffp-contract=off", "-ffloat16-excess-precision=none",
                                 "-fbfloat16-excess-precision=none", "-relaxed-aliasing"});
  command.insert(command.end(), {"-fno-rtti", "-fno-threadsafe-statics", "-fstack-clash-protection",
                                 "-fvisibility-inlines-hidden", "-mconstructor-aliases"});
  command.insert(command.end(), {"-nostdsysteminc", "-nobuiltininc", "-DLOCKSTEP_KERNEL", "-w"});
  command.insert(command.end(), {"-disable-llvm-verifier", "-discard-value-names",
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

/// Made when a process first has something to compile, and again if the file has been removed.
std::string precompiled_header(const Language& language) {
  static std::mutex mutex;
  static std::map<std::string, std::unique_ptr<ScratchFolder>> folders;
  const std::scoped_lock lock(mutex);
  std::unique_ptr<ScratchFolder>& folder = folders[describe(language)];
  if (!folder || access(folder->file("prelude.pch").c_str(), R_OK) != 0) {
    folder = std::make_unique<ScratchFolder>();
    const std::string prelude = text("{}\n{}", kernel_side, language.prelude);
    run_clang(front_end(language,
                        {"-emit-pch", "-fpch-instantiate-templates", "-x", language.kind,
                         folder->write("prelude", prelude), "-o", folder->file("prelude.pch")}));
  }
  return folder->file("prelude.pch");
}

CacheKey key_of(const Language& language, std::string_view source, bool optimise) {
  return CacheKey({"lockstep", describe(language), optimise ? "-O2" : "-O0", source});
}

}  // namespace

void require_compiler() { tools(); }

std::optional<std::string> find_compiled(const Language& language, std::string_view source,
                                         bool optimise) {
  return load_cached(key_of(language, source, optimise));
}

std::string compile(const Language& language, std::string_view source, bool optimise) {
  if (auto cached = find_compiled(language, source, optimise)) return *std::move(cached);
  const ScratchFolder folder;
  const std::string input = folder.write("source", text("#line 1 \"program_source\"\n{}", source));
  run_clang(front_end(language, {"-emit-obj", optimise ? "-O2" : "-O0", "-include-pch",
                                 precompiled_header(language), "-fno-validate-pch", "-x",
                                 language.kind, input, "-o", folder.file("object")}));
  run_program({tools().linker, "-shared", "-Bsymbolic", "-z", "noexecstack", folder.file("object"),
               "-o", folder.file("linked")});
  std::string file = folder.read("linked");
  store_cached(key_of(language, source, optimise), file);
  return file;
}

}  // namespace wavekiln::lockstep
