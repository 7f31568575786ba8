// A context of our own, which any thread may give work to. A platform says where that work runs.
#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <functional>
#include <set>
#include <string>

#include "gl/functions.h"

namespace wavekiln::gl {

enum class Api : std::uint8_t { opengl, opengles };

struct Version {
  int major = 0;
  int minor = 0;
  auto operator<=>(const Version&) const = default;
};

/// "OpenGL ES 3.1"
std::string to_string(Api api, Version version);

/// What a context says of itself.
struct Driver {
  Api api = Api::opengl;
  Version version;
  std::string vendor;
  std::string renderer;
  std::string release;  ///< GL_VERSION, which ends in the driver's own version.
  std::set<std::string, std::less<>> extensions;

  [[nodiscard]] bool has(std::string_view extension) const {
    return extensions.contains(extension);
  }
};

/// Work runs in the order in which it was given, with the context current. Only work may call
/// `functions()`. Work that gives more work has it done at once.
class Context {
 public:
  using Work = std::function<void()>;

  Context() = default;
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  virtual ~Context() = default;

  /// Returns once `work` has run, and then `check`s. Throws what it, or posted work, threw.
  void run(const Work& work);
  /// May return before `work` runs, so that must own what it uses. Throws `device_lost` only.
  void post(Work work);
  /// The same for a destructor. A lost context drops the work.
  void post_cleanup(Work work) noexcept;

  [[nodiscard]] const Functions& functions() const { return functions_; }
  [[nodiscard]] const Driver& driver() const { return driver_; }
  /// Whether a call has found the context lost.
  [[nodiscard]] bool is_lost() const { return lost_; }

  // For work alone.
  /// Throws `device_lost`, `out_of_memory` or `internal` if the driver has an error to report.
  void check();
  [[nodiscard]] std::int64_t integer(GLenum name) const;
  [[nodiscard]] std::int64_t integer(GLenum name, GLuint index) const;

 protected:
  /// A platform calls this once, with the new context current. `find` takes a function's full name.
  void load(Api api, const std::function<void*(const char*)>& find);
  /// Marks the context as lost, and throws `device_lost`.
  [[noreturn]] void lose(std::string_view why);

 private:
  /// Runs `work` with the context current, and leaves the calling thread's own context as it was.
  virtual void execute(const Work& work) = 0;
  /// The same, perhaps later. What `work` throws is then thrown by the next `execute`.
  virtual void enqueue(Work&& work) { execute(work); }

  void require_alive() const;

  Functions functions_;
  Driver driver_;
  std::atomic<bool> lost_ = false;
};

}  // namespace wavekiln::gl
