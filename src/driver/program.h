// A compute shader as machine code, and as the checker runs it.
#pragma once

#include <mutex>
#include <set>

#include "driver/shader.h"

namespace wavekiln::driver {

struct Grid {
  ir::Size3 groups;
  ir::Size3 first{};
};

class Program {
 public:
  /// `cache` may be null.
  Program(spirv::reader::Translation read, const ShaderSource& source, native::CodeStore* cache);

  void dispatch(Execution& run, const Grid& grid) const;

 private:
  std::string name_;
  std::uint32_t group_threads_;
  Parameters parameters_;
  std::optional<native::Code> code_;
};

/// Runs a shader in the interpreter, on copies of what it writes, and logs each different fault
/// once.
class Checker {
 public:
  explicit Checker(const ShaderSource& source);

  void check(const Bindings& bindings, const Grid& grid);

 private:
  Checker(spirv::reader::Translation read, const ShaderSource& source);
  void report(const std::string& place, std::string_view message);

  Parameters parameters_;
  std::vector<std::size_t> by_address_;  ///< Among the parameters.
  const AddressBook& addresses_;
  ir::Module module_;
  std::mutex mutex_;
  std::set<std::string> reported_;
};

}  // namespace wavekiln::driver
