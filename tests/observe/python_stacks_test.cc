#include "observe/profiler/python_stacks.h"

#include <gtest/gtest.h>

#include <set>

#include "base/strings.h"
#include "core/system/paths.h"
#include "core/system/process.h"
#include "observe/profiler/profiler.h"

namespace peakgate {
namespace {

// The system's, or those that PEAKGATE_TEST_PYTHONS lists between colons.
std::vector<std::string> PythonsUnderTest() {
  std::vector<std::string> pythons =
      Split(GetVariable("PEAKGATE_TEST_PYTHONS").value_or("/usr/bin/python3"), ':');
  std::erase_if(pythons, [](const std::string& python) { return !PathExists(python); });
  return pythons;
}

// "job.py:3 < job.py:7" for each stack, until one is `wanted`.
std::set<std::string> StacksOf(const std::string& python, const fs::path& script,
                               const std::string& wanted) {
  const Child child({{python, script.filename()}, script.parent_path()}, {.own_group = true});
  Profiler profiler({});
  std::set<std::string> stacks;
  const Stopwatch stopwatch(RealClock());
  while (!stacks.contains(wanted) && !child.HasExited() && stopwatch.Elapsed() < Seconds(60)) {
    for (int i = 0; i < 50; ++i) profiler.Sample(child.pid());
    const Trace trace = profiler.Finish(Seconds(1)).value_or(Trace());
    for (const TracedStack& stack : trace.stacks) {
      std::vector<std::string> frames;
      for (const PythonFrame& frame : stack.python) {
        if (const auto name = Rebase(frame.file, RealPath(script.parent_path()), ""))
          frames.push_back(frame.function + " " + name->native() + ":" +
                           std::to_string(frame.line));
      }
      stacks.insert(Join(frames, " < "));
    }
  }
  return stacks;
}

void ExpectStack(const std::string& source, const std::string& stack) {
  if (PythonsUnderTest().empty()) GTEST_SKIP() << "there is no Python";
  const TemporaryFolder folder;
  WriteFileQuickly(folder.path() / "job.py", source);
  WriteFileQuickly(folder.path() / "peakgate_python/worker.py", "def loop(f):\n  f()\n");
  for (const std::string& python : PythonsUnderTest())
    EXPECT_TRUE(StacksOf(python, folder.path() / "job.py", stack).contains(stack)) << python;
}

TEST(PythonStacks, RunningFunctionHasItsNameFileAndLine) {
  ExpectStack("def größe():\n  x = 1\n" + std::string(300, '\n') +
                  "  while True: sum(range(9999))\n\nlist(map(lambda _: größe(), [1]))\n",
              "größe job.py:303 < <lambda> job.py:305 < <module> job.py:305");
}

TEST(PythonStacks, BlockedThreadHasItsOwnStack) {
  ExpectStack(
      "import threading, time\ndef nap():\n  "
      "time.sleep(99)\nthreading.Thread(target=nap).start()\n",
      "nap job.py:3");
}

TEST(PythonStacks, ForkedChildIsFollowed) {
  ExpectStack(
      "import os\ndef work():\n  while True: sum(range(9999))\nos.wait() if os.fork() else "
      "work()\n",
      "work job.py:3 < <module> job.py:4");
}

TEST(PythonStacks, FramesEndAtPeakgatesWorker) {
  ExpectStack(
      "from peakgate_python import worker\ndef bench():\n  while True: "
      "sum(range(9999))\nworker.loop(bench)\n",
      "bench job.py:3");
}

TEST(PythonStacks, OtherProgramsAndUnknownVersionsHaveNone) {
  EXPECT_FALSE(PythonInterpreterIn("/bin/sh"));
  EXPECT_FALSE(LayoutOfPython(7, ""));
  EXPECT_FALSE(LayoutOfPython(13, "damaged"));
  EXPECT_FALSE(LayoutOfPython(99, "xdebugpy"));
}

}  // namespace
}  // namespace peakgate
