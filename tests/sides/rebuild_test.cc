#include <fmt/format.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "core/system/error.h"
#include "core/system/text.h"
#include "old_output.h"
#include "sides/cache/cache.h"
#include "tiny_project.h"

namespace peakgate {
namespace {

using Rebuilding = TinyProject;

bool HasNinja() {
  try {
    return RunCaptured({{"ninja", "--version"}}).status.ok();
  } catch (const Error&) {
    return false;
  }
}

bool Eventually(const std::function<bool()>& condition) {
  for (int i = 0; i < 6000 && !condition(); ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return condition();
}

std::string LogOf(const Rebuilt& rebuilt) {
  return ReadFile(rebuilt.failure.substr(rebuilt.failure.find('/')));
}

class RebuildingWith : public TinyProject, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    if (GetParam().starts_with("Ninja") && !HasNinja()) GTEST_SKIP() << "ninja is not installed";
    if (GetParam().ends_with("Multi-Config")) configuration_ = "Release";
  }
};

INSTANTIATE_TEST_SUITE_P(Generators, RebuildingWith,
                         testing::Values("Unix Makefiles", "Ninja", "Ninja Multi-Config"));

TEST_P(RebuildingWith, BuildsTheOldCommitOnceAndLeavesTheWorkTreeAlone) {
  repository_.Write(".gitignore", "build/\n");
  const std::string touch = "\nfile(WRITE \"${CMAKE_SOURCE_DIR}/stamp\" \"${CMAKE_BINARY_DIR}\")";
  const std::string old = CommitProject("set(VALUE old)" + touch);
  CommitProject("set(VALUE new)" + touch);
  build_ = project_ / "build";
  Configure({configuration_.empty() ? "-DCMAKE_BUILD_TYPE=Release" : "-Wno-dev"}, GetParam());
  EXPECT_EQ(RebuiltOutput(old), "fast  old");
  EXPECT_THAT(progress_, testing::Contains(testing::HasSubstr("Building perf")));
  EXPECT_EQ(ReadFile(project_ / "stamp"), build_);

  RebuildRequest again = RequestFor(old, "next run");
  EXPECT_FALSE(fs::exists(again.today.executable));
  again.today.cmake = "/no/process/may/start";
  EXPECT_TRUE(Rebuild(again).program);
}

TEST_P(RebuildingWith, KillLeavesNoProcessAndTheNextRunFinishes) {
  const fs::path marker = repository_.outside() / "pid";
  repository_.Write(
      "sub project/hang.sh",
      fmt::format("[ -e '{0}' ] && exit\necho $$ >'{0}'\nexec sleep 100\n", marker.string()));
  const std::string old = CommitProject(R"(
    add_custom_target(hang sh hang.sh WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}")
    cmake_language(DEFER CALL add_dependencies perf hang)
    set(VALUE old))");
  Configure({}, GetParam());
  const RebuildRequest request = RequestFor(old);
  const pid_t parent = StartForked([&] { Rebuild(request); });
  const bool started = Eventually([&] { return TryReadFile(marker).value_or("").ends_with('\n'); });
  ::kill(parent, SIGKILL);
  WaitForForked(parent);
  ASSERT_TRUE(started);
  const fs::path line = fs::path("/proc") / Trim(ReadFile(marker)) / "cmdline";
  EXPECT_TRUE(Eventually([&] { return TryReadFile(line).value_or("").empty(); }));
  EXPECT_THAT(RebuiltOutput(old), testing::EndsWith("  old"));
}

TEST_F(Rebuilding, TwoSuitesAtOnceShareOneRebuild) {
  const std::string old = CommitProject("set(MORE_SUITES second)");
  Configure();
  const RebuildRequest first = RequestFor(old);
  RebuildRequest second = first;
  second.today.name = "second";
  const pid_t other = StartForked([&] { Rebuild(second).program.value(); });
  const OldProgram program = Rebuild(first).program.value();
  EXPECT_EQ(WaitForForked(other), 0);
  EXPECT_EQ(CountChildren(cache_ / "rebuilds"), 1);
  EXPECT_TRUE(fs::exists(program.tree.build / "second"));

  second.today.name = "third";
  EXPECT_TRUE(Rebuild(second).lacks_suite);
}

TEST_F(Rebuilding, DamagedLibraryIsBuiltAgain) {
  const std::string old = CommitProject("");
  Configure();
  const fs::path library = Rebuild(RequestFor(old)).suite.value().libraries.at(0);
  const std::string sound = ReadFile(library);
  DamageFile(library);
  EXPECT_TRUE(Rebuild(RequestFor(old, "next run")).program);
  EXPECT_TRUE(ReadFile(library) == sound);
}

TEST_F(Rebuilding, FailedConfigureNamesItsLogAndIsTriedOnceARun) {
  const std::string old = CommitProject("message(FATAL_ERROR \"out of order\")");
  CommitProject("");
  Configure();
  const Rebuilt failed = Rebuild(RequestFor(old));
  EXPECT_THAT(failed.failure, testing::HasSubstr("does not configure"));
  EXPECT_THAT(LogOf(failed), testing::HasSubstr("out of order"));
  progress_.clear();
  EXPECT_EQ(Rebuild(RequestFor(old)).failure, failed.failure);
  EXPECT_THAT(progress_, testing::IsEmpty());
  EXPECT_EQ(Rebuild(RequestFor(old, "next run")).failure, failed.failure);
  EXPECT_THAT(progress_, testing::Not(testing::IsEmpty()));
  EXPECT_THAT(Rebuild(RequestFor(std::string(40, 'a'))).failure, testing::HasSubstr("fetch"));
}

TEST_F(Rebuilding, FailedBuildNamesItsLogAndMaySucceedInTheNextRun) {
  const fs::path header = repository_.outside() / "needed.h";
  const std::string old =
      CommitProject("add_compile_options(-include \"" + header.string() + "\")");
  Configure();
  RebuildRequest look = RequestFor(old);
  look.configure_only = true;
  const Rebuilt configured = Rebuild(look);
  EXPECT_TRUE(configured.suite && !configured.program && configured.failure.empty());

  EXPECT_THAT(LogOf(Rebuild(RequestFor(old))), testing::HasSubstr("needed.h"));
  WriteFileAtomically(header, "");
  EXPECT_THAT(Rebuild(RequestFor(old)).failure, testing::HasSubstr("does not build"));
  EXPECT_TRUE(Rebuild(RequestFor(old, "next run")).program);
}

TEST_F(Rebuilding, OldProgramGetsItsOwnFilesByRelativePathsAndVariables) {
  repository_.Write("sub project/data.txt", "old data");
  const std::string old =
      CommitProject("set(SUITE_LINES \"argument=../work tree/sub project/data.txt\")");
  repository_.Write("sub project/data.txt", "new data");
  Configure();
  EXPECT_EQ(RebuiltOutput(old), "old data");

  const RebuildRequest request = RequestFor(old);
  const OldProgram program = Rebuild(request).program.value();
  const Command start{{},
                      project_,
                      {{"LD_LIBRARY_PATH", "/opt:" + build_.native()},
                       {"FLAGS", "-I" + project_.native() + "/include"}}};
  const Command command = CommandFor(program, request.today, start);
  EXPECT_EQ(command.directory, program.tree.project);
  EXPECT_EQ(command.variables.at("LD_LIBRARY_PATH"), "/opt:" + program.tree.build.native());
  EXPECT_EQ(command.variables.at("FLAGS"), "-I" + program.tree.project.native() + "/include");
  EXPECT_EQ(GitIn(program.tree.root, {"rev-parse", "HEAD"}), old);
}

TEST_F(Rebuilding, AnotherCpuGetsABuildOfItsOwn) {
  const std::string old = CommitProject("");
  Configure();
  RebuildRequest request = RequestFor(old);
  const fs::path first = Rebuild(request).program.value().entry;
  request.cpu = "Other CPU";
  EXPECT_NE(Rebuild(request).program.value().entry, first);
}

TEST_F(Rebuilding, DependencyThatIsUpgradedInPlaceIsBuiltAgain) {
  const fs::path header = repository_.outside() / "version.h";
  WriteFileAtomically(header, "#undef VALUE\n#define VALUE \"one\"\n");
  const std::string old =
      CommitProject("add_compile_options(-include \"" + header.string() + "\")");
  Configure();
  const auto output_in = [&](const std::string& run_id) {
    const RebuildRequest request = RequestFor(old, run_id);
    return OldOutput(Rebuild(request).program.value(), request.today);
  };
  EXPECT_EQ(output_in("first"), "slow  one");
  // A package brings its files' times with it.
  const fs::file_time_type time = fs::last_write_time(header);
  WriteFileAtomically(header, "#undef VALUE\n#define VALUE \"two\"\n");
  fs::last_write_time(header, time);
  EXPECT_EQ(output_in("second"), "slow  two");
  progress_.clear();
  WriteFileAtomically(header, ReadFile(header));
  EXPECT_EQ(output_in("third"), "slow  two");
  EXPECT_THAT(progress_, testing::IsEmpty());
}

TEST_F(Rebuilding, BuildThatWouldWriteIntoTheWorkTreeIsStopped) {
  const fs::path notes = project_ / "notes.txt";
  const std::string old = CommitProject(fmt::format("file(WRITE [[{}]] old)", notes.string()));
  CommitProject("");
  Configure();
  WriteFileAtomically(notes, "mine");
  EXPECT_THAT(Rebuild(RequestFor(old)).failure,
              testing::HasSubstr("stopped before it changed " + notes.string()));
  EXPECT_EQ(ReadFile(notes), "mine");
}

TEST_F(Rebuilding, SecretAmongTheOptionsStaysOutOfTheBuildSystemsFiles) {
  const std::string old = CommitProject("set(MORE_SUITES second)");
  Configure({"-DUSER_CHOICE=tok3n-of-mine"});
  EXPECT_EQ(RebuiltOutput(old), "slow tok3n-of-mine");
  RebuildRequest second = RequestFor(old);
  second.today.name = "second";
  EXPECT_EQ(OldOutput(Rebuild(second).program.value(), second.today), "slow tok3n-of-mine");
  EXPECT_EQ(RunCaptured({{"grep", "-rIl", "tok3n-of-mine", cache_}}).output, "");
}

TEST_F(Rebuilding, SizeCapAndPruningSpareWhatIsInUse) {
  const std::string first = CommitProject("");
  const std::string second = CommitProject("set(VALUE second)");
  Configure();
  const fs::path evicted = Rebuild(RequestFor(first)).program.value().suite.executable;
  EXPECT_EQ(TrimRebuilds(cache_, 1, "run").rebuilds, 0);
  RebuildRequest small = RequestFor(second, "next run");
  small.cache_limit_bytes = 1;
  Rebuilt in_use = Rebuild(small);
  EXPECT_FALSE(fs::exists(evicted));
  EXPECT_EQ(PruneCache(cache_, {.source_dir = project_}).rebuilds, 0);
  EXPECT_EQ(OldOutput(in_use.program.value(), small.today), "slow  second");

  in_use = {};
  EXPECT_EQ(PruneCache(cache_, {.source_dir = project_, .keep_commits = {second}}).rebuilds, 0);
  EXPECT_EQ(PruneCache(cache_, {.source_dir = project_}).rebuilds, 1);
}

}  // namespace
}  // namespace peakgate
