// Asks Linux, macOS, Windows or a browser about the process and its machine.
#include "support/host.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <thread>

#include "support/cgroup.h"

#if defined(_WIN32)
#define NOMINMAX
#include <io.h>
#include <windows.h>
#elif defined(__APPLE__)
#include <sys/sysctl.h>
#include <unistd.h>
#elif defined(__EMSCRIPTEN__)
#include <emscripten/heap.h>
#else
#include <sched.h>
#include <unistd.h>
#endif

namespace wavekiln {
namespace {

// Each system gives the same five functions. `allowed_cores` is cheap; `machine_limits` need not
// be.
#if defined(_WIN32)

std::uint32_t allowed_cores() {
  // The mask covers one processor group, so it says nothing of a machine with several.
  DWORD_PTR process = 0;
  DWORD_PTR system = 0;
  if (GetActiveProcessorGroupCount() > 1 ||
      !GetProcessAffinityMask(GetCurrentProcess(), &process, &system)) {
    return GetActiveProcessorCount(ALL_PROCESSOR_GROUPS);
  }
  std::uint32_t cores = 0;
  for (; process != 0; process &= process - 1) ++cores;
  return cores;
}

HostInfo machine_limits() {
  MEMORYSTATUSEX status{.dwLength = sizeof(MEMORYSTATUSEX)};
  GlobalMemoryStatusEx(&status);
  HostInfo limits{GetActiveProcessorCount(ALL_PROCESSOR_GROUPS), status.ullTotalPhys};
  // A Windows container is a job object.
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION job{};
  if (QueryInformationJobObject(nullptr, JobObjectExtendedLimitInformation, &job, sizeof job,
                                nullptr) &&
      (job.BasicLimitInformation.LimitFlags & JOB_OBJECT_LIMIT_JOB_MEMORY) != 0) {
    limits.memory_bytes = std::min<std::uint64_t>(limits.memory_bytes, job.JobMemoryLimit);
  }
  return limits;
}

std::string reported_processor_name() {
  std::array<char, 256> name{};
  DWORD size = name.size() - 1;
  RegGetValueA(HKEY_LOCAL_MACHINE, R"(HARDWARE\DESCRIPTION\System\CentralProcessor\0)",
               "ProcessorNameString", RRF_RT_REG_SZ, nullptr, name.data(), &size);
  return name.data();
}

bool is_debugged() { return false; }  // Its debuggers read no DWARF.

bool is_terminal(std::FILE* stream) { return _isatty(_fileno(stream)) != 0; }

#elif defined(__APPLE__)

template <class T>
T system_value(const char* name) {
  T value{};
  std::size_t size = sizeof value;
  sysctlbyname(name, &value, &size, nullptr, 0);
  return value;
}

// macOS has no affinity masks.
std::uint32_t allowed_cores() { return std::thread::hardware_concurrency(); }

HostInfo machine_limits() {
  return {system_value<std::uint32_t>("hw.activecpu"), system_value<std::uint64_t>("hw.memsize")};
}

std::string reported_processor_name() {
  return system_value<std::array<char, 256>>("machdep.cpu.brand_string").data();
}

bool is_debugged() { return false; }  // LLDB does not look for generated code here unless asked.

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

#elif defined(__EMSCRIPTEN__)

// A page has one thread, and as much memory as it was linked to grow to.
std::uint32_t allowed_cores() { return 1; }
HostInfo machine_limits() { return {1, emscripten_get_heap_max()}; }
std::string reported_processor_name() { return {}; }
bool is_debugged() { return false; }
bool is_terminal(std::FILE* /*stream*/) { return false; }

#else

std::uint32_t allowed_cores() {
  // One cpu_set_t holds 1,024 cores; the kernel can be built for 8,192.
  std::array<cpu_set_t, 8> mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    return std::thread::hardware_concurrency();
  }
  return CPU_COUNT_S(sizeof mask, mask.data());
}

HostInfo machine_limits() {
  const CgroupLimits limits = read_cgroup_limits();
  const auto physical = static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return {limits.cores, std::min(limits.memory_bytes, physical)};
}

std::string reported_processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("model name")) return line.substr(line.find(':') + 1);
  }
  return {};
}

/// Tools such as strace and sandboxes are tracers too.
bool is_debugged() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "TracerPid:") word.clear();
  if (!(status >> word) || word == "0") return false;
  std::string name;
  std::getline(std::ifstream("/proc/" + word + "/comm"), name);
  return name.find("gdb") != std::string::npos || name.starts_with("lldb");
}

bool is_terminal(std::FILE* stream) { return isatty(fileno(stream)) != 0; }

#endif

/// Atomics rather than a mutex, which a fork could leave locked. Threads that find the figures
/// stale at the same moment all read them, which does no harm.
HostInfo recent_machine_limits() {
  using Clock = std::chrono::steady_clock;
  static constinit std::atomic<Clock::time_point> stale_at{Clock::time_point::min()};
  static constinit std::atomic<std::uint32_t> cores{0};
  static constinit std::atomic<std::uint64_t> memory_bytes{0};
  const Clock::time_point now = Clock::now();
  if (now >= stale_at.load()) {
    const HostInfo limits = machine_limits();
    cores = limits.cores;
    memory_bytes = limits.memory_bytes;
    stale_at = now + std::chrono::seconds(1);
  }
  return {cores, memory_bytes};
}

}  // namespace

std::optional<std::string> environment(const char* name) {
#if defined(__GLIBC__)
  // Variables name libraries to load, which a setuid program must not take from its caller.
  const char* value = secure_getenv(name);
#else
  const char* value = std::getenv(name);
#endif
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

void unset_environment(const char* name) {
#if defined(_WIN32)
  _putenv_s(name, "");
#else
  unsetenv(name);
#endif
}

HostInfo host_info() {
  const HostInfo limits = recent_machine_limits();
  return {std::max(1U, std::min(limits.cores, allowed_cores())), limits.memory_bytes};
}

std::string processor_name() {
  const std::string name = reported_processor_name();
  const std::size_t first = name.find_first_not_of(" \t");
  if (first == std::string::npos) return "CPU";
  return name.substr(first, name.find_last_not_of(" \t") + 1 - first);
}

bool under_debugger() { return is_debugged(); }

bool stdout_is_terminal() { return is_terminal(stdout); }
bool stderr_is_terminal() { return is_terminal(stderr); }

}  // namespace wavekiln
