#pragma once

#include <string>

#include "core/results/result.h"
#include "core/system/files.h"
#include "core/system/process.h"

namespace peakgate {

// One version of a test.
struct ScratchSubject {
  fs::path program;
  std::string test;
  std::string argument;  // may be empty; the program gets "@" and a file that holds it
};

// The regression gate, on a copy of a program in a scratch repository. It needs no git, CMake or
// compiler, so it also works from a bundle: this program stands in for the two that
// `peakgate record` calls.
class ScratchGate {
 public:
  // Records the baseline. Throws Error when that fails, unless the test skips.
  explicit ScratchGate(const ScratchSubject& baseline);

  const std::string& why_skipped() const { return why_skipped_; }
  // Against the baseline.
  Result Judge(const ScratchSubject& today) const;
  Captured RunTool(std::vector<std::string> arguments) const;

  // Call it first in main(). It does not return where this stands in for another program.
  static void StandInIfAsked(const fs::path& called_as);

 private:
  void Install(const ScratchSubject& subject) const;

  TemporaryFolder folder_;
  fs::path tool_;
  fs::path source_;
  fs::path build_;
  std::string why_skipped_;
};

}  // namespace peakgate
