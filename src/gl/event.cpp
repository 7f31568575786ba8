// A timed event reads the device's clock where it has one. Otherwise the context waits for its
// work to end, and reads the host's.
#include "gl/event.h"

#include <chrono>

#include "gl/backend.h"
#include "gl/handle.h"

namespace wavekiln::gl {
namespace {

constexpr GLenum timestamp = 0x8E28;
constexpr GLuint64 nanoseconds_between_checks = 100'000'000;

/// It is shared with the work that places it, which may run after the event has gone.
class Marker {
 public:
  explicit Marker(Context& context) : context_(context), gl_(context.functions()) {}
  Marker(const Marker&) = delete;
  Marker& operator=(const Marker&) = delete;
  ~Marker() {
    if (fence_ != nullptr)
      context_.post_cleanup([&gl = gl_, fence = fence_] { gl.DeleteSync(fence); });
  }

  void place(hal::Timing timing) {
    const bool timed = timing == hal::Timing::timed;
    // A software renderer stamps the time when it next draws.
    if (timed && gl_.QueryCounter != nullptr && !is_software(context_.driver())) {
      query_ = Handle(context_, Object::query);
      gl_.QueryCounter(query_.name(), timestamp);
    } else if (timed) {
      gl_.Finish();
      nanoseconds_ = static_cast<GLuint64>(std::chrono::steady_clock::now().time_since_epoch() /
                                           std::chrono::nanoseconds(1));
    }
    fence_ = gl_.FenceSync(GL_SYNC_GPU_COMMANDS_COMPLETE, 0);
    placed_ = true;
  }

  bool is_done() {
    if (!done_ && (placed_ || context_.is_lost())) context_.run([&] { poll(0); });
    return done_;
  }

  void wait() {
    while (!done_) context_.run([&] { poll(nanoseconds_between_checks); });
  }

  [[nodiscard]] GLuint64 nanoseconds() const { return nanoseconds_; }

 private:
  void poll(GLuint64 timeout) {
    if (done_) return;
    const GLenum status = gl_.ClientWaitSync(fence_, GL_SYNC_FLUSH_COMMANDS_BIT, timeout);
    if (status == GL_TIMEOUT_EXPIRED) return;
    context_.check();  // All the fences of a lost context read as reached.
    if (query_.name() != 0) gl_.GetQueryObjectui64v(query_.name(), GL_QUERY_RESULT, &nanoseconds_);
    done_ = true;
  }

  Context& context_;
  const Functions& gl_;
  GLsync fence_ = nullptr;
  Handle query_;
  GLuint64 nanoseconds_ = 0;
  std::atomic<bool> placed_ = false;
  std::atomic<bool> done_ = false;
};

class Event final : public hal::Event {
 public:
  Event(Context& context, hal::Timing timing) : marker_(std::make_shared<Marker>(context)) {
    context.post([marker = marker_, timing] { marker->place(timing); });
  }

  bool is_done() override { return marker_->is_done(); }
  void wait() override { marker_->wait(); }
  double seconds_since(hal::Event& earlier) override {
    const GLuint64 start = static_cast<Event&>(earlier).marker_->nanoseconds();
    return 1e-9 * static_cast<double>(static_cast<std::int64_t>(marker_->nanoseconds() - start));
  }

 private:
  std::shared_ptr<Marker> marker_;
};

}  // namespace

std::shared_ptr<hal::Event> mark(Context& context, hal::Timing timing) {
  return std::make_shared<Event>(context, timing);
}

}  // namespace wavekiln::gl
