#include "core/system/process.h"

#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "core/system/text.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

Command ShellCommand(const std::string& script) { return {.arguments = {"sh", "-c", script}}; }

// 'T' is stopped.
char ProcessState(pid_t pid) {
  const std::string stat = ReadFile(fmt::format("/proc/{}/stat", pid));
  return stat.at(stat.rfind(')') + 2);
}

// Orphans become this process's children, so that a test can learn how they ended.
class Orphans : public ::testing::Test {
 public:
  Orphans() { ::prctl(PR_SET_CHILD_SUBREAPER, 1); }
  ~Orphans() override { ::prctl(PR_SET_CHILD_SUBREAPER, 0); }

  // The signal that ended it; 0 if it lives on, and then it is ended here.
  static int SignalThatEnded(pid_t pid) {
    int status = 0;
    for (int attempt = 0; attempt < 2000; ++attempt) {
      if (::waitpid(pid, &status, WNOHANG) == pid) return WTERMSIG(status);
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    ::kill(pid, SIGKILL);
    ::waitpid(pid, &status, 0);
    return 0;
  }

  // Starts a parent that starts a child and is then killed. Returns the child, or 0.
  static pid_t ChildOfKilledParent(bool stopped) {
    const Descriptor note = MakeMemoryFile();
    const pid_t parent = ::fork();
    if (parent == 0) {
      const Child child({.arguments = {"sleep", "60"}});
      if (stopped) child.Stop();
      WriteAll(note.get(), std::to_string(child.pid()));
      std::raise(SIGKILL);
    }
    if (parent > 0) ::waitpid(parent, nullptr, 0);
    return static_cast<pid_t>(ParseNumber(ReadMemoryFile(note)).value_or(0));
  }
};

TEST_F(Orphans, RunningChildDiesWithItsKilledParent) {
  const pid_t child = ChildOfKilledParent(/*stopped=*/false);
  ASSERT_GT(child, 0);
  EXPECT_EQ(SignalThatEnded(child), SIGKILL);
}

TEST_F(Orphans, StoppedChildDiesWithItsKilledParent) {
  const pid_t child = ChildOfKilledParent(/*stopped=*/true);
  ASSERT_GT(child, 0);
  EXPECT_EQ(SignalThatEnded(child), SIGKILL);
}

TEST_F(Orphans, ChildInItsOwnGroupLeavesNoGrandchild) {
  const Descriptor output = MakeMemoryFile();
  Child child(ShellCommand("sleep 60 & echo $!"), {.output = output.get(), .own_group = true});
  ASSERT_TRUE(child.Wait().ok());
  const auto grandchild = static_cast<pid_t>(ParseNumber(ReadMemoryFile(output)).value_or(0));
  ASSERT_GT(grandchild, 0);
  EXPECT_FALSE(fs::exists(fmt::format("/proc/{}", grandchild)));
}

TEST(Process, ChildEndsWithItsOwner) {
  pid_t pid = 0;
  {
    const Child child({.arguments = {"sleep", "600"}});
    child.Stop();
    pid = child.pid();
  }
  EXPECT_FALSE(fs::exists(fmt::format("/proc/{}", pid)));
}

TEST(Process, StopReturnsOnlyOnceTheChildIsStopped) {
  const Child child(ShellCommand("while :; do :; done"));
  for (int turn = 0; turn < 20; ++turn) {
    child.Stop();
    ASSERT_EQ(ProcessState(child.pid()), 'T');
    ASSERT_FALSE(child.HasExited());
    child.Resume();
    ASSERT_NE(ProcessState(child.pid()), 'T');
  }
}

TEST(Process, ArgumentsStayText) {
  const std::vector<std::string> words = {"two words", "",  "$HOME", "`id`",     "a;b",
                                          "'\"\\",     "*", "-n",    "new\nline"};
  Command command{.arguments = {"printf", "%s|"}};
  command.arguments.insert(command.arguments.end(), words.begin(), words.end());
  EXPECT_EQ(RunCaptured(command).output, Join(words, "|") + "|");

  std::string script = "printf '%s|'";
  for (const std::string& word : words) script += " " + ShellQuote(word);
  EXPECT_EQ(RunCaptured(ShellCommand(script)).output, Join(words, "|") + "|");
}

TEST(Process, ChildGetsOnlyTheGivenVariablesAndFolder) {
  const TemporaryFolder folder(fs::temp_directory_path(), "with space-");
  EXPECT_EQ(RunCaptured({.arguments = {"env"}, .variables = {{"A", "b=c d"}}}).output, "A=b=c d\n");
  EXPECT_EQ(RunCaptured({.arguments = {"pwd", "-P"}, .directory = folder.path()}).output,
            folder.path().string() + "\n");
}

TEST(Process, InputAndOutputLargerThanAPipeDoNotBlock) {
  const std::string input(1 << 20, 'x');
  const Captured result = RunCaptured(ShellCommand("cat; echo warning >&2; exit 3"), input);
  EXPECT_TRUE(result.output == input);
  EXPECT_EQ(result.errors, "warning\n");
  EXPECT_FALSE(result.status.ok());
  EXPECT_EQ(Describe(result.status), "exited with status 3");
}

TEST(Process, InputArrivesWhenThisProcessHasNoStandardInput) {
  const auto echoes = [] {
    ::close(STDIN_FILENO);
    return RunCaptured({.arguments = {"cat"}}, "text").output == "text";
  };
  EXPECT_EXIT(::_exit(echoes() ? 0 : 1), ::testing::ExitedWithCode(0), "");
}

TEST(Process, DeathBySignalIsNoSuccess) {
  const ExitStatus status = RunCaptured(ShellCommand("kill -KILL $$")).status;
  EXPECT_FALSE(status.ok());
  EXPECT_THAT(Describe(status), ::testing::StartsWith("was killed by signal 9"));
}

TEST(Process, OnlyTheNamedDescriptorIsInherited) {
  const Descriptor file = MakeMemoryFile();
  const Command probe = ShellCommand(fmt::format("test -e /proc/self/fd/{}", file.get()));
  EXPECT_TRUE(Child(probe, {.inherited = file.get()}).Wait().ok());
  EXPECT_FALSE(Child(probe).Wait().ok());
}

TEST(Process, FailureToStartNamesTheCause) {
  const TemporaryFolder folder;
  WriteFileAtomically(folder.path() / "plain", "");
  EXPECT_THAT(ErrorTextOf([] { RunCaptured({.arguments = {"no-such-program"}}); }),
              ::testing::HasSubstr("no-such-program: it is not in PATH"));
  EXPECT_THAT(ErrorTextOf([&] { RunCaptured({.arguments = {folder.path() / "plain"}}); }),
              ::testing::HasSubstr("plain: " + ErrnoText(EACCES)));
  EXPECT_THAT(ErrorTextOf([&] {
                RunCaptured({.arguments = {"true"}, .directory = folder.path() / "gone"});
              }),
              ::testing::HasSubstr("gone: " + ErrnoText(ENOENT)));
}

TEST(Process, StreamingHandsOverEveryLineInOrder) {
  std::vector<std::string> lines;
  const ExitStatus status = RunStreaming(ShellCommand("echo one; echo two >&2; echo; printf end"),
                                         [&](std::string_view line) { lines.emplace_back(line); });
  EXPECT_TRUE(status.ok());
  EXPECT_EQ(Join(lines, "|"), "one|two||end");
}

TEST(Variables, EmptyOneCountsAsUnset) {
  ::setenv("SYSTEM_TEST_VARIABLE", "", 1);
  EXPECT_EQ(GetVariable("SYSTEM_TEST_VARIABLE"), std::nullopt);
  ::setenv("SYSTEM_TEST_VARIABLE", "a=b", 1);
  EXPECT_EQ(GetVariable("SYSTEM_TEST_VARIABLE"), "a=b");
  EXPECT_EQ(CurrentVariables().at("SYSTEM_TEST_VARIABLE"), "a=b");
  ::unsetenv("SYSTEM_TEST_VARIABLE");
}

}  // namespace
}  // namespace peakgate
