#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "causes/slower_functions.h"
#include "diagnosis/profiling/python_owners.h"
#include "reports/findings/words.h"

namespace peakgate {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

// Each file has one function.
class PythonSymbols : public Symbols {
 public:
  Function FunctionAt(const fs::path& file, std::uint64_t /*address*/) override {
    const std::map<fs::path, std::string> names = {{"/env/bin/python", "_PyEval_EvalFrameDefault"},
                                                   {"/env/lib/libblas.so", "dgemm_"},
                                                   {"/p/fast.so", "Multiply"}};
    return {names.at(file)};
  }
};

constexpr Frame kInPython{1};
constexpr Frame kInBlas{2};
constexpr Frame kInExtension{3};

// The shares are given as seconds.
TimeUse PythonRun(std::vector<TracedStack> stacks) {
  TimeUse use{.samples = 10000};
  for (const TracedStack& stack : stacks) use.seconds += stack.share;
  for (TracedStack& stack : stacks) {
    stack.frames.push_back(kInPython);
    stack.share /= use.seconds;
    stack.interpreter = kInPython.file;
  }
  PythonSymbols symbols;
  use.hotspots = FindHotspots(
      {{"", "/env/bin/python", "/env/lib/libblas.so", "/p/fast.so"}, stacks},
      [](const fs::path& file) { return file.parent_path() == "/p"; }, symbols);
  return use;
}

// Each as its cause and its fix.
std::vector<std::string> PythonCauses(TimeUse before, const TimeUse& after,
                                      const SourceChanges& changes = {}) {
  MatchPythonOwners(before.hotspots, after.hotspots);
  PythonSymbols symbols;
  std::vector<std::string> causes;
  for (const Finding& finding :
       FindSlowerFunctions(FindGains(before, after, symbols), before, after, true, changes))
    causes.push_back(Worded(finding).cause + " " + Worded(finding).fix);
  return causes;
}

TEST(PythonGains, FunctionsOfOneNameAreToldApartAndMatchedAcrossFolders) {
  const auto run = [](const std::string& root, double seconds) {
    return PythonRun({{.share = 5, .python = {{root + "/a/util.py", "run", 3}}},
                      {.share = seconds, .python = {{root + "/b/util.py", "run", 7}}}});
  };
  EXPECT_THAT(
      PythonCauses(run("/cache/tree", 1), run("/p", 9), {"abc", "/p", {"b/util.py"}}),
      ElementsAre("run (b/util.py:7) takes 9.00 s of a call, and took 1.00 s: about 100% of "
                  "the slowdown. See what changed: git diff abc -- :/b/util.py"));
}

TEST(PythonGains, RenamedScriptAndInlinedComprehensionAreTheSameFunction) {
  EXPECT_THAT(
      PythonCauses(PythonRun({{.share = 1, .python = {{"/p/old.py", "f.<locals>.<listcomp>", 3}}}}),
                   PythonRun({{.share = 2, .python = {{"/p/new.py", "f", 3}}}})),
      ElementsAre(StartsWith("f (/p/new.py:3) takes 2.00 s of a call, and took 1.00 s")));
}

TEST(PythonGains, MethodIsTheSameInAPythonThatDoesNotTellItsClass) {
  EXPECT_THAT(PythonCauses(PythonRun({{.share = 1, .python = {{"/p/job.py", "step", 3}}}}),
                           PythonRun({{.share = 2, .python = {{"/p/job.py", "Model.step", 3}}}})),
              ElementsAre(HasSubstr("and took 1.00 s")));
}

TEST(PythonGains, LineIsTheOneThatGainedAndNotTheBusiest) {
  const TemporaryFolder folder;
  const std::string before = folder.path() / "old.py";
  const std::string after = folder.path() / "new.py";
  WriteFileQuickly(before, "def f():\n  busy()\n");
  WriteFileQuickly(after, "def f():\n\n  added()\n  busy()\n");
  EXPECT_THAT(PythonCauses(PythonRun({{.share = 5, .python = {{before, "f", 2}}}}),
                           PythonRun({{.share = 5, .python = {{after, "f", 4}}},
                                      {.share = 2, .python = {{after, "f", 3}}}})),
              ElementsAre(HasSubstr("new.py:3)")));
}

TEST(PythonGains, TimeInALibraryGoesToTheProjectsFunctionThatCalledIt) {
  const auto run = [](double seconds) {
    return PythonRun({{.frames = {kInBlas},
                       .share = seconds,
                       .python = {{"/env/lib/python3.12/site-packages/numpy/linalg.py", "solve", 9},
                                  {"/p/job.py", "step", 4},
                                  {"/p/job.py", "<module>", 8}}}});
  };
  EXPECT_THAT(
      PythonCauses(run(1), run(3)),
      ElementsAre(testing::AllOf(
          StartsWith("step (/p/job.py:4)"),
          HasSubstr("spent in solve (numpy/linalg.py), and there in dgemm_ (libblas.so)."))));
}

TEST(PythonGains, ProjectsOwnExtensionIsNamedUnlessItCallsPython) {
  const std::vector<PythonFrame> python = {{"/p/job.py", "step", 4}};
  EXPECT_EQ(PythonRun({{.frames = {kInExtension}, .share = 1, .python = python}}).hotspots[0].owner,
            "Multiply");
  EXPECT_EQ(PythonRun({{.frames = {kInPython, kInExtension}, .share = 1, .python = python}})
                .hotspots[0]
                .owner,
            "step (/p/job.py)");
}

}  // namespace
}  // namespace peakgate
