#include "support/process.h"

#include <filesystem>

#include "scratch.h"
#include "throws.h"

namespace wavekiln {
namespace {

TEST(Process, ArgumentsStayText) {
  const std::string word = "a b; $HOME `c` \"d\" *\n";
  EXPECT_EQ(run_program({find_program("printf").value(), "%s", word}), word);
}

TEST(Process, RunsInAFolderThatGoesAfterwards) {
  std::string path;
  {
    const ScratchFolder folder;
    path = folder.write("note", "text");
    EXPECT_EQ(run_program({find_program("cat").value(), "note"}, folder.path()), "text");
    EXPECT_EQ(find_program(path), std::nullopt);
  }
  EXPECT_FALSE(std::filesystem::exists(std::filesystem::path(path).parent_path()));
}

TEST(Process, FailuresSayWhy) {
  EXPECT_TRUE(throws(ErrorCode::compile_failed, "/absent",
                     [] { run_program({find_program("cat").value(), "/absent"}); }));
  EXPECT_TRUE(throws(ErrorCode::compile_failed, "ended with status 1",
                     [] { run_program({find_program("false").value()}); }));
  EXPECT_TRUE(
      throws(ErrorCode::unavailable, "/absent did not start", [] { run_program({"/absent"}); }));
  const test::ScopedVariable nowhere("TMPDIR", "/absent");
  EXPECT_TRUE(throws(ErrorCode::unavailable, "set TMPDIR", [] { ScratchFolder(); }));
}

}  // namespace
}  // namespace wavekiln
