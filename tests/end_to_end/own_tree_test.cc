// The old side runs in a tree of its own, and leaves the user's files alone.

#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "core/system/paths.h"
#include "end_to_end/consumer.h"
#include "main_build.h"

namespace peakgate {
namespace {

// A project whose one suite is the script job.sh, which runs in the source folder.
class OwnTree : public testing::Test {
 protected:
  OwnTree() : project_({.start = false}) {
    Define("sh job.sh");
    project_.Write(".gitignore", "/build\n/data\n/out\n");
  }

  void Define(const std::string& command, const std::string& more = "") const {
    project_.WriteLists(
        {.library = more, .suites = "peakgate_add_command(NAME job COMMAND " + command + ")"});
  }
  // Makes the first commit the base, with no record.
  void StartFrom(const std::string& job) {
    project_.Write("job.sh", job);
    project_.Set("PEAKGATE_BASE", project_.repository().Commit());
    project_.Start();
  }
  std::string Record(const std::string& job) {
    project_.Write("job.sh", job);
    project_.repository().Commit();
    project_.Start();
    return project_.Accept();
  }
  void Change(const std::string& job) const {
    project_.Write("job.sh", job);
    project_.Commit();
  }
  std::string Verdict() const { return project_.Judgement("job").substr(0, 4); }
  // Of the work tree and of .git.
  std::string Contents() const {
    return project_
        .Must({"sh", "-c",
               "cd \"$0\"; find . -name build -prune -o -type f -exec cksum {} + | sort",
               project_.source()})
        .text;
  }

  Consumer project_;
};

constexpr const char* kQuickJob = "sleep 0.02\n";
constexpr const char* kSlowJob = "sleep 0.12\n";

TEST_F(OwnTree, OldSideChangesOnlyItsOwnFilesAndRepositoryAndStartsAfreshEachTime) {
  const std::string clean =
      "rm -rf notes; echo old >table; git rm -q --cached --ignore-unmatch table\n";
  project_.Write("notes/first", "tracked");
  project_.Write("table", "new\n");
  project_.Write("job.sh", "[ -e first-run ] || [ -e notes/first ] || exit 1; touch first-run\n" +
                               clean + kQuickJob);
  const Variables base = {{"PEAKGATE_BASE", project_.repository().Commit()}};
  project_.Start();
  Change(kQuickJob);
  project_.Write("notes/first", "edited");
  project_.Write("notes/second", "untracked");
  const std::string before = Contents();
  for (int round = 0; round < 2; ++round) {
    EXPECT_TRUE(Ended(project_.Ctest(base), 0));
    EXPECT_THAT(project_.ResultOf("job").baseline.value().method, "rebuild");
    EXPECT_EQ(Contents(), before);
    EXPECT_THAT(FilesNamed(project_.cache(), "first-run"), testing::IsEmpty());
  }
}

TEST_F(OwnTree, OldSideThatNamesTheUsersFileIsStoppedAndNeverPasses) {
  const fs::path notes = project_.source() / "notes";
  Record(fmt::format("rm -f '{}'; {}", notes.string(), kQuickJob));
  Change(kQuickJob);
  project_.Write("notes", "mine");
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"stopped before it changed*notes"}));
  EXPECT_EQ(ReadFile(notes), "mine");
}

TEST_F(OwnTree, OldSideThatReadsTodaysChangedFileNeverPasses) {
  project_.Write("code.sh", kQuickJob);
  Record(fmt::format(". '{}/code.sh'", project_.source().string()));
  EXPECT_TRUE(Ended(project_.Ctest(), 0));
  project_.Write("code.sh", kSlowJob);
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"uses today's*code.sh"}));
}

TEST_F(OwnTree, FileThatAGlobNowFindsIsNotTheBaselines) {
  project_.Write("steps/a", kQuickJob);
  Record("cd steps; for step in *; do env -i /bin/sh $step; done");
  project_.Write("steps/b", kSlowJob);
  project_.Commit();
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"is slower than"}));
}

TEST_F(OwnTree, IgnoredInputIsLentAndStaysAsItIs) {
  project_.Write("data/small", "0.02");
  project_.Write("data/large", "");
  fs::resize_file(project_.source() / "data/large", 32 << 20);
  const std::string job = "head -c1 data/large && sleep $(cat data/small) || exit 1\n";
  Record(job + "echo old >data/index\n");
  Change(job);
  project_.Write("data/index", "mine");
  const std::string before = Contents();
  EXPECT_TRUE(Ended(project_.Ctest(), 0));
  EXPECT_EQ(Verdict(), "pass");
  EXPECT_EQ(Contents(), before);
}

TEST_F(OwnTree, WhatTodaysJobGeneratesIsNeverLent) {
  const auto generating = [](const std::string& step) {
    return fmt::format("[ -e out ] || echo '{}' >out; . ./out", step);
  };
  Record(generating(kQuickJob));
  Change(generating(kSlowJob));
  fs::remove(project_.source() / "out");
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"is slower than"}));
}

TEST_F(OwnTree, DaemonsAndLentFilesGoWithTheComparisonAndWithAKill) {
  const fs::path list = project_.repository().outside() / "daemons";
  project_.Write("data/token", "lent");
  Record(fmt::format("cat data/token; env -i setsid sleep 100 >/dev/null 2>&1 & echo $! >>'{}'; {}",
                     list.string(), kQuickJob));
  const auto survivors = [&] {
    return RunToEnd({{"sh", "-c",
                      R"(for id in $(cat "$0"); do grep -sl sleep /proc/$id/cmdline; done)", list}})
        .text;
  };
  EXPECT_TRUE(Ended(project_.Ctest(), 0));
  EXPECT_EQ(survivors(), "");

  const auto is_lent = [&] {
    return RunToEnd({{"grep", "-rqx", "lent", project_.cache()}}).code == 0;
  };
  const std::size_t size = ReadFile(list).size();
  Child run(project_.ToolCommand({"run"}));
  while (ReadFile(list).size() < size + 20 && !run.HasExited())
    std::this_thread::sleep_for(Seconds(0.005));
  run.Signal(SIGKILL);
  run.Wait();
  for (int i = 0; i < 500 && !survivors().empty(); ++i) std::this_thread::sleep_for(Seconds(0.02));
  EXPECT_EQ(survivors(), "");
  for (int i = 0; i < 500 && is_lent(); ++i) std::this_thread::sleep_for(Seconds(0.02));
  EXPECT_FALSE(is_lent());
  EXPECT_TRUE(Ended(project_.Ctest(), 0));
}

TEST_F(OwnTree, ProfileOfChildrenThatComeAndGoEndsWithAVerdict) {
  const auto job = [](int runs) {
    return fmt::format("for i in $(seq {}); do env -i date; done", runs);
  };
  for (int round = 0; round < 3; ++round) {
    EXPECT_TRUE(
        Ended(RunToEnd(project_.CompareCommand({"--shell", job(8), job(40)})), 1, {"slower"}));
  }
}

TEST_F(OwnTree, MissingTemporaryFolderIsAClearError) {
  Record(kQuickJob);
  EXPECT_TRUE(Ended(project_.Tool({"record"}, {{"TMPDIR", "/no/such/folder"}}), 1,
                    {"/no/such/folder: *set TMPDIR", "Nothing was recorded"}));
}

TEST_F(OwnTree, WhatTheBuildWritesAmongTheSourcesIsMadeByTheOldBuild) {
  Define("sh out",
         "add_custom_target(copy ALL cp job.sh out WORKING_DIRECTORY ${CMAKE_SOURCE_DIR})");
  StartFrom(kQuickJob);
  Change(kSlowJob);
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"is slower than"}));
}

TEST_F(OwnTree, InstallationInTheWorkTreeIsMadeFromTheOldBuild) {
  Define("sh out/bin/job.sh", "install(PROGRAMS job.sh DESTINATION bin)");
  StartFrom(kQuickJob);
  Change(kSlowJob);
  project_.Must({kCmake, "--install", project_.build(), "--prefix", project_.source() / "out"});
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"is slower than"}));
}

TEST_F(OwnTree, CopyOfTodaysCodeThatNoBuildMakesNeverPasses) {
  const fs::path installed = project_.repository().outside() / "job.sh";
  Define("sh [[" + installed.string() + "]]");
  StartFrom(kQuickJob);
  Change(kSlowJob);
  WriteFileAtomically(installed, kSlowJob);
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"is a copy of today's*job.sh"}));
}

TEST_F(OwnTree, ProgramThatIsCompiledByHandNeverPasses) {
  project_.Write("tool.c", "int main(void) { return 0; }");
  StartFrom("./out");
  project_.Write("tool.c", "int usleep(unsigned); int main(void) { return usleep(9000); }");
  project_.Commit();
  project_.Must({"cc", project_.source() / "tool.c", "-o", project_.source() / "out"});
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"was compiled from today's*tool.c"}));
}

TEST_F(OwnTree, ScriptThatIsMovedOrNotYetAddedIsTodaysCode) {
  project_.Write("steps/a.sh", kQuickJob);
  const std::string job = "for step in steps/*.sh; do . ./$step; done\n";
  StartFrom(job);
  project_.Write("steps/b.sh", kSlowJob);
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"is slower than"}));

  fs::remove(project_.source() / "steps/b.sh");
  fs::remove(project_.source() / "job.sh");
  project_.Write("tools/job.sh", job + kSlowJob);
  Define("sh tools/job.sh");
  project_.Commit();
  EXPECT_TRUE(Ended(project_.Ctest(), kCtestFailed, {"is slower than"}));
}

TEST_F(OwnTree, NoRecordCacheOrReportHoldsAToken) {
  Define("sh job.sh --token=$ENV{TOKEN}");
  project_.Set("TOKEN", "s3cret-value");
  const std::string base = Record(kQuickJob);
  Change(kSlowJob);
  EXPECT_EQ(project_.Ctest().Count("s3cret"), 0);
  fs::remove_all(project_.cache() / "snapshots");
  EXPECT_EQ(project_.Ctest().Count("s3cret"), 0);
  EXPECT_EQ(project_.Judgement("job"), "fail rebuild " + base);
  EXPECT_EQ(project_.Tool({"report", "--format", "json"}).Count("s3cret"), 0);
  EXPECT_EQ(RunToEnd({{"grep", "-rl", "s3cret", project_.store(), project_.cache()}}).text, "");
}

}  // namespace

}  // namespace peakgate
