// What kernels print, on its way to stdout.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace wavekiln {

class Printout {
 public:
  /// Ends it with a newline, unless it has one.
  void add_line(std::string_view line) {
    text_ += line;
    if (!line.ends_with('\n')) text_ += '\n';
  }

  /// One write, so that lines from several threads stay whole, and flushed, so that a crash that
  /// follows loses none.
  void show() const {
    if (text_.empty()) return;
    static_cast<void>(std::fwrite(text_.data(), 1, text_.size(), stdout));
    static_cast<void>(std::fflush(stdout));
  }

 private:
  std::string text_;
};

}  // namespace wavekiln
