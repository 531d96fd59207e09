#include "runner/suites/progress_bar.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <utility>

#include "base/variables.h"

namespace peakgate {

std::string DescribeProgress(std::size_t done, std::size_t total, std::size_t failed,
                             Seconds elapsed) {
  constexpr std::size_t kWidth = 20;
  std::string text = fmt::format("[{:-<{}}] {} of {} tests",
                                 std::string(kWidth * done / total, '#'), kWidth, done, total);
  if (failed > 0) text += fmt::format(", {} failed", failed);
  if (done == 0 || done == total) return text;
  const auto left =
      std::lround(elapsed.count() * static_cast<double>(total - done) / static_cast<double>(done));
  return fmt::format("{}, about {}{} s left", text,
                     left >= 60 ? fmt::format("{} min ", left / 60) : "", left % 60);
}

void ProgressBar::Advance(std::size_t tests, bool failed) {
  if (tests == 0) return;
  done_ += tests;
  failed_ += failed ? 1 : 0;
  const bool is_terminal = ::isatty(STDERR_FILENO) != 0 && GetVariable("TERM") != "dumb";
  const Seconds now = stopwatch_.Elapsed();
  if (now - drawn_at_ < Seconds(is_terminal ? 0.1 : 15) && (is_on_screen_ || !is_terminal)) return;
  drawn_at_ = now;
  Erase();
  fmt::print(stderr, "{}{}", DescribeProgress(done_, total_, failed_, now),
             is_terminal ? "" : "\n");
  is_on_screen_ = is_terminal;
}

void ProgressBar::Print(const std::string& text) {
  Erase();
  fmt::print("{}", text);
  std::fflush(stdout);
}

void ProgressBar::Erase() {
  if (std::exchange(is_on_screen_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace peakgate
