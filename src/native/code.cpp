// Loads the compiler at first use, and takes a kernel through it.
#include "native/code.h"

#include <algorithm>
#include <chrono>
#include <filesystem>

#include "ir/rewrite.h"
#include "ir/text.h"
#include "ir/verify.h"
#include "native/stored_code.h"
#include "support/binary_identity.h"
#include "support/error.h"
#include "support/headroom.h"
#include "support/host.h"
#include "support/log.h"
#include "support/shared_library.h"

namespace wavekiln::native {
namespace {

constexpr const char* library_variable = "WAVEKILN_JIT_LIBRARY";
constexpr std::uint64_t bytes_to_load = 64 << 20;

const jit::Compiler& compiler() try {
  static const jit::Compiler* const loaded = [] {
    const Headroom room(bytes_to_load);  // A constructor that throws inside the loader is fatal.
    const SharedLibrary library({.title = "Wavekiln's CPU compiler",
                                 .names = {WAVEKILN_JIT_FILE},
                                 .variable = library_variable,
                                 .remedy = "ship that file in the same folder as libwavekiln"});
    jit::GetCompiler* get = nullptr;
    library.bind(get, jit::get_compiler_symbol);
    const jit::Version version;
    const jit::Compiler* found = get(&version);
    if (found == nullptr) {
      fail(ErrorCode::unavailable,
           "{} belongs to another build of Wavekiln; use the one built with this libwavekiln {}",
           library.path(), WAVEKILN_VERSION);
    }
    return found;
  }();
  return *loaded;
} catch (const std::bad_alloc&) {
  fail(ErrorCode::out_of_memory, "the host has too little memory left to load the CPU compiler");
}

[[noreturn]] void compiler_failed(const std::string& kernel, const std::string& failure) {
  if (failure.empty())
    fail(ErrorCode::out_of_memory, "{}: the host has too little memory left to compile it", kernel);
  fail(ErrorCode::compile_failed, "{}: {}", kernel, failure);
}

/// Counts every branch as taken, and a loop of unknown length as long.
double cost_of(const ir::Region& region, const ir::ValueMap<const ir::Inst*>& definitions) {
  const auto trips = [&](const ir::Inst& inst) {
    constexpr double many = 1000;
    if (inst.op != ir::Op::for_) return inst.op == ir::Op::loop ? many : 1;
    const ir::Inst* end = definitions.get(inst.operands[1]);
    return end != nullptr && end->op == ir::Op::constant ? end->immediate<double>(0) : many;
  };
  double cost = 0;
  for (const ir::Inst& inst : region.body) {
    cost += inst.op == ir::Op::constant ? 0 : 1;
    for (const ir::Region& inner : inst.regions) cost += trips(inst) * cost_of(inner, definitions);
  }
  return cost;
}

/// The lowering is in this library, and the code generator in the other.
CacheKey key_for(const ir::Module& module, const simd::Options& options) {
  const auto& [target, overlap, lengths] = options;
  std::string bounded;
  for (const ir::Param& param : module.params) {
    const auto found = lengths.find(param.value);
    if (found == lengths.end()) continue;
    const auto length = std::ranges::find(module.params, found->second, &ir::Param::value);
    bounded += text(" {}<{}", &param - module.params.data(), length - module.params.begin());
  }
  const std::string machine = compiler().describe_machine();
  if (machine.empty()) compiler_failed(module.name, {});
  return CacheKey(
      {binary_identity(&key_for), binary_identity(compiler().compile), machine,
       text("{} {} {}{}", target.name, static_cast<int>(overlap), module.debuggable, bounded),
       ir::print(module, /*with_lines=*/module.debuggable)});
}

}  // namespace

void require_compiler() {
  std::error_code ignored;
  const auto beside_us = std::filesystem::path(own_library_folder()) / WAVEKILN_JIT_FILE;
  if (environment(library_variable) || !std::filesystem::exists(beside_us, ignored)) compiler();
}

void load_compiler() { compiler(); }

Code::Code(ir::Module module, const simd::Options& options, CodeStore* store) {
  const DefaultFloatMode mode;
  const CacheKey key = key_for(module, options);
  symbol_ = "wavekiln_kernel_" + key.digits();
  const std::string name = module.name;
  const bool debuggable = module.debuggable;
  std::string kept = store != nullptr ? store->find(key).value_or("") : "";
  if (!unpack(kept)) kept = load_cached(key).value_or("");
  if (unpack(kept)) {
    log_line(LogLevel::info, "cpu: {} was in the cache", name);
  } else {
    kept = compile(std::move(module), options);
    store_cached(key, kept);
  }
  if (store != nullptr) store->add(key, kept);
  const StoredCode code = unpack(kept).value();
  facts_ = {code.scratch_bytes, code.group_cost};
  std::string failure;
  entry_ = compiler().load(code.object_file, symbol_, debuggable, failure);
  if (entry_ == nullptr) compiler_failed(name, failure);
}

Code::~Code() { compiler().release(symbol_); }

std::string Code::compile(ir::Module module, const simd::Options& options) const {
  const auto start = std::chrono::steady_clock::now();
  simd::lower(module, options);
  if (log_enabled(LogLevel::debug)) write_log(ir::print(module, false));
  ir::verify(module);
  std::string failure;
  const jit::Object object =
      compiler().compile(module, options.target.mask_registers, symbol_, failure);
  if (object.file.empty()) compiler_failed(module.name, failure);
  const std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;
  log_line(LogLevel::info, "cpu: compiled {} for {} in {:.1f} ms", module.name, options.target.name,
           taken.count());
  return pack(
      {object.scratch_bytes, cost_of(module.body, ir::find_definitions(module)), object.file});
}

}  // namespace wavekiln::native
