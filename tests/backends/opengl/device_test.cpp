// What is peculiar to devices on a context; the conformance suite has the rest.
#include <sys/wait.h>
#include <unistd.h>
#include <wavekiln/wavekiln.h>

#include <numeric>
#include <thread>

#include "gl/egl/library.h"
#include "gl/platform.h"
#include "gl/program.h"
#include "scratch.h"
#include "support/host.h"
#include "support/shared_library.h"
#include "throws.h"

namespace wavekiln {
namespace {

using testing::Each;
using enum ErrorCode;

const Kernel add_number{"add_number", [](Val<int> number, Span<int> x) {
                          const auto i = global_id().x;
                          WK_IF (i < x.size()) {
                            x[i] += number;
                          }
                        }};

std::vector<int> sevens(const Device& device) {
  const auto x = device.zeros<int>(100);
  device.launch(add_number, Threads{100}, 7, x);
  return x.download();
}

template <class Function>
Function* of_stand_in(const char* name) {
  Function* function = nullptr;
  SharedLibrary({.names = {STAND_IN_EGL}}).bind(function, name);
  return function;
}

/// A context that an application has made current on this thread, on the display that we use too.
class ApplicationContext {
 public:
  ApplicationContext() {
    const std::array attributes{EGL_CONTEXT_MAJOR_VERSION, 3, EGL_NONE};
    egl_.BindAPI(EGL_OPENGL_ES_API);
    context_ = egl_.CreateContext(display_, nullptr, EGL_NO_CONTEXT, attributes.data());
    EXPECT_TRUE(egl_.MakeCurrent(display_, EGL_NO_SURFACE, EGL_NO_SURFACE, context_));
    call<PFNGLGENBUFFERSPROC>("glGenBuffers")(1, &buffer_);
    call<PFNGLBINDBUFFERPROC>("glBindBuffer")(GL_COPY_WRITE_BUFFER, buffer_);
  }
  ApplicationContext(const ApplicationContext&) = delete;
  ApplicationContext& operator=(const ApplicationContext&) = delete;
  ~ApplicationContext() {
    egl_.ReleaseThread();
    EXPECT_TRUE(egl_.DestroyContext(display_, context_));
  }

  void expect_untouched() const {
    EXPECT_EQ(call<PFNEGLGETCURRENTCONTEXTPROC>("eglGetCurrentContext")(), context_);
    EXPECT_EQ(call<PFNEGLGETCURRENTDISPLAYPROC>("eglGetCurrentDisplay")(), display_);
    EXPECT_EQ(call<PFNEGLQUERYAPIPROC>("eglQueryAPI")(), EGL_OPENGL_ES_API);
    EXPECT_NE(egl_.QueryString(display_, EGL_VERSION), nullptr) << "the display was terminated";
    GLint bound = 0;
    call<PFNGLGETINTEGERVPROC>("glGetIntegerv")(GL_COPY_WRITE_BUFFER_BINDING, &bound);
    EXPECT_EQ(bound, buffer_);
  }

 private:
  template <class Function>
  Function call(const char* name) const {
    return reinterpret_cast<Function>(egl_.GetProcAddress(name));
  }

  const gl::Egl& egl_ = gl::load_egl();
  EGLDisplay display_ = gl::open_displays(egl_).at(0);
  EGLContext context_ = EGL_NO_CONTEXT;
  GLuint buffer_ = 0;
};

class GlDevice : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string expected = "," + environment("WAVEKILN_EXPECT").value_or("") + ",";
    if (expected.find("," + GetParam() + ",") == std::string::npos && !is_available(GetParam())) {
      GTEST_SKIP() << "no device has " << GetParam();
    }
  }

  static Device open() { return open_device(GetParam()); }

 private:
  test::ScopedVariable library_{"WAVEKILN_EGL", STAND_IN_EGL};
};
INSTANTIATE_TEST_SUITE_P(, GlDevice, testing::Values("opengl", "opengles"),
                         [](const auto& test) { return test.param; });

TEST_P(GlDevice, LeavesTheApplicationsContextAsItWas) {
  const ApplicationContext application;
  {
    const Device device = open();
    EXPECT_THAT(sevens(device), Each(7));
    application.expect_untouched();
  }
  application.expect_untouched();
}

TEST_P(GlDevice, IsOpenedUsedAndClosedOnDifferentThreads) {
  std::optional<Device> device;
  std::jthread([&] { device = open(); }).join();
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        for (int i = 0; i < 20; ++i) EXPECT_THAT(sevens(*device), Each(7));
      });
    }
  }
  std::jthread([&] { device.reset(); }).join();
}

TEST_P(GlDevice, RunsMoreLaunchesThanItsThreadKeepsWaiting) {
  const Device device = open();
  const auto x = device.zeros<int>(1);
  for (int i = 0; i < 5000; ++i) device.launch(add_number, Threads{1}, 1, x);
  EXPECT_THAT(x.download(), Each(5000));
}

TEST_P(GlDevice, ALostContextIsALostDevice) {
  const auto report_reset = of_stand_in<void(bool)>("stand_in_report_reset");
  {
    const Device device = open();
    const auto x = device.zeros<int>(100);
    device.launch(add_number, Threads{100}, 7, x);
    report_reset(true);
    EXPECT_TRUE(throws(device_lost, "reset", [&] { static_cast<void>(x.download()); }));
    report_reset(false);
    EXPECT_TRUE(throws(device_lost, "lost", [&] { device.launch(add_number, Threads{1}, 1, x); }));
    EXPECT_TRUE(throws(device_lost, "lost", [&] { device.synchronize(); }));
  }
  EXPECT_THAT(sevens(open()), Each(7));
}

TEST_P(GlDevice, IsLostToAChildOfFork) {
  const Device device = open();
  EXPECT_THAT(sevens(device), Each(7));
  const pid_t child = fork();
  if (child == 0) _exit(throws(device_lost, "fork", [&] { sevens(device); }) ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_THAT(sevens(device), Each(7));
}

TEST_P(GlDevice, AProcessMayExitWithWorkInFlightAndNothingIsPrinted) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto leave = [] {
    static std::optional<Buffer<int>> outlives_the_driver;
    const Device device = open();
    outlives_the_driver = device.zeros<int>(1000);
    for (int i = 0; i < 200; ++i) device.launch(add_number, Threads{1000}, 1, *outlives_the_driver);
    std::exit(0);
  };
  EXPECT_EXIT(leave(), testing::ExitedWithCode(0), "^$");
}

TEST_P(GlDevice, ABufferOverTheLimitIsRefusedWithTheLimit) {
  const Device device = open();
  const std::uint64_t limit = device.info().max_buffer_bytes;
  EXPECT_TRUE(throws(limit_exceeded, std::to_string(limit),
                     [&] { static_cast<void>(device.empty<std::uint8_t>(limit + 1)); }));
}

TEST_P(GlDevice, LargeBuffersAreClearedWrittenAndReadWhole) {
  const Device device = open();
  std::vector<int> host(5'000'003);
  std::iota(host.begin(), host.end(), 1);
  EXPECT_TRUE(device.upload(host).download() == host);
  // It takes the memory that the last has left.
  EXPECT_TRUE(device.zeros<int>(host.size()).download() == std::vector<int>(host.size()));
}

TEST_P(GlDevice, ListsASoftwareRendererOnceAndAsSuch) {
  int renderers = 0;
  for (const DeviceInfo& info : detect_platform().devices) {
    if (info.backend != GetParam() || !info.name.starts_with("llvmpipe")) continue;
    EXPECT_EQ(info.kind, DeviceKind::software);
    EXPECT_EQ(++renderers, 1);
  }
  if (renderers == 0) GTEST_SKIP() << "llvmpipe is not installed";
}

class GlProgram : public GlDevice {
 protected:
  void SetUp() override {
    GlDevice::SetUp();
    if (!IsSkipped()) context = gl::find_adapters().at(0)(gl::Api::opengles, {3, 1});
  }

  void link(const std::string& body) const {
    const std::string source = "#version 310 es\nlayout(local_size_x = 1) in;\n" + body;
    gl::link_program(*context, std::array{gl::Shader{.source = source}}, "mine");
  }

  std::unique_ptr<gl::Context> context;
};
INSTANTIATE_TEST_SUITE_P(, GlProgram, testing::Values("opengles"));

TEST_P(GlProgram, RefusedSourceGivesTheDriversWords) {
  EXPECT_TRUE(throws(compile_failed, "undeclared_name",
                     [&] { link("void main() { undeclared_name = 1; }"); }));
  link("void main() {}");
}

TEST_P(GlProgram, IsCompiledOnceAndThenComesFromTheDiskCache) {
  std::int64_t formats = 0;
  context->run([&] { formats = context->integer(GL_NUM_PROGRAM_BINARY_FORMATS); });
  if (formats == 0) GTEST_SKIP() << "the driver gives no program binaries";
  const test::ScratchFolder folder;
  const test::ScopedVariable cache("WAVEKILN_CACHE_DIR", folder.path());
  const auto compiled = of_stand_in<int()>("stand_in_compiled_shaders");
  const int before = compiled();
  for (int i = 0; i < 3; ++i) link("void main() {}");
  EXPECT_EQ(compiled(), before + 1);
  link("void main() { barrier(); }");
  EXPECT_EQ(compiled(), before + 2);
}

TEST(GlLibrary, WithoutItTheBackEndsSayWhyTheyAreUnavailable) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto look = [] {
    const test::ScopedVariable library("WAVEKILN_EGL", "/nowhere/libEGL.so");
    _exit(throws(unavailable, "EGL cannot be loaded", [] { open_device("opengl"); }) &&
                  !is_available("opengles") && sevens(open_device("simulated"))[0] == 7
              ? 0
              : 1);
  };
  EXPECT_EXIT(look(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace wavekiln
