#include "subjects/kinds/kinds.h"

#include "core/system/error.h"
#include "core/system/text.h"
#include "subjects/suite_command.h"

namespace peakgate {

const SuiteKind& KindOf(const Suite& suite) {
  for (const SuiteKind* kind :
       {&kGoogleTestKind, &kGoogleBenchmarkKind, &kCommandKind, &kCatch2Kind, &kNanobenchKind,
        &kNvbenchKind, &kPytestKind, &kAsvKind, &kKernelCheckKind}) {
    if (suite.kind == kind->name) return *kind;
  }
  throw Error("the suite {} is of the unknown kind \"{}\"; configure and build the project again",
              suite.name, Printable(suite.kind));
}

std::set<std::string> ListTests(const Suite& suite) {
  return ListTests(suite, ListingCommand(suite));
}

std::set<std::string> ListTests(const Suite& suite, const Command& start) {
  if (!fs::exists(suite.executable)) {
    throw Error("{} is not built; build the target {}", suite.executable.string(), suite.name);
  }
  const SuiteKind& kind = KindOf(suite);
  if (kind.list_tests != nullptr) return kind.list_tests(suite, start);
  return {OnlyTestOf(suite)};
}

std::string OnlyTestOf(const Suite& suite) {
  return suite.only_test.empty() ? suite.name : suite.only_test;
}

std::set<std::string> ListTestsUnfiltered(Suite suite) {
  suite.test_filter.clear();
  std::erase_if(suite.arguments, [](const std::string& word) {
    return word.starts_with("--gtest_filter=") || word.starts_with("--benchmark_filter=");
  });
  return ListTests(suite);
}

bool IsDisabled(const std::string& test) {
  return MatchesFilter(test, "DISABLED_*:*/DISABLED_*:*.DISABLED_*");
}

}  // namespace peakgate
