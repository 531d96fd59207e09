// The programs print their cost, so that no noise can flip a step.

#include <fmt/format.h>

#include "end_to_end/consumer.h"
#include "machine/lock/machine_lock.h"
#include "store/git/commit_id.h"

namespace peakgate::why {
namespace {

std::string UsersState(const Consumer& project) {
  const ScratchRepository& repository = project.repository();
  return repository.Git({"reflog", "--all"}) + repository.Git({"count-objects"}) +
         repository.Git({"diff", "HEAD"}) + repository.Git({"status", "--porcelain"});
}

TEST(WhyCommand, FindsAChangedDefaultInACMakeFile) {
  Plan plan{.suites = "peakgate_add_command(NAME speed COMMAND app COST \"([0-9]+) ms\")",
            .start = false};
  const auto set_cost = [&](int cost) {
    plan.library = fmt::format(
        "set(COST {} CACHE STRING \"\")\nadd_executable(app app.cc part.cc)\n"
        "target_compile_definitions(app PRIVATE COST=${{COST}})",
        cost);
  };
  set_cost(10);
  Consumer project(plan);
  project.Set(kLockHeldVariable, "1");
  project.Write("app.cc",
                "#include <stdio.h>\nint Part();\nint main() { printf(\"%d ms\", Part()); }\n");
  project.Write("part.cc", "int Part() { return COST; }\n");
  const std::string base = project.repository().Commit();
  set_cost(30);
  project.WriteLists(plan);
  project.Write("notes.txt", "harmless\n");
  project.Write("part.cc", "int Part() { return COST + 0; }\n");
  project.repository().Commit();
  project.Start();

  const Ran ran = project.Tool({"why", "speed", "--from", base});
  EXPECT_TRUE(Ended(ran, 1,
                    {"Undoing this line recovers 100% of the slowdown.",
                     "undo*CMakeLists.txt:", "+set(COST 10"}));
  EXPECT_EQ(ran.Count("slow only together"), 0) << ran;
}

TEST(WhyCommand, AndHistoryLeaveOutATestThatTheCommitMadeLighter) {
  Consumer project(
      {.suites = "peakgate_add_suite(perf SOURCES calls.cc LIBRARIES engine)", .start = false});
  const auto commit = [&](int calls, int blocks) {
    project.Write("engine.cc", fmt::format("void Fill(int** to) {{ for (int i = 0; i < {}; ++i) "
                                           "{{ delete *to; *to = new int; }} }}\n",
                                           blocks));
    project.Write("calls.cc",
                  fmt::format("#include <peakgate/peakgate.h>\nvoid Fill(int**);\nint* kept;\n"
                              "TEST(A, B) {{ EXPECT_METRIC_NO_REGRESSION(peakgate::Workload([] {{ "
                              "for (int i = 0; i < {}; ++i) Fill(&kept); }}), "
                              "peakgate::Metric::kAllocations); }}\n",
                              calls));
    return project.repository().Commit();
  };
  const std::string base = commit(10, 1);
  const std::string slow = commit(1, 3);
  project.Set(kLockHeldVariable, "1");
  project.Start();
  EXPECT_TRUE(Ended(project.Tool({"history", "A.B", "--from", base}), 0,
                    {"step   +200.0%*at " + ShortCommit(slow)}));
  EXPECT_TRUE(Ended(project.Tool({"why", "A.B", "--from", base}), 1,
                    {"Searching 1 hunk", "undo      engine.cc:1", "+200.0%"}));
}

class WhyListed : public testing::Test {
 protected:
  WhyListed() {
    for (const char* name : {"CMakeLists.txt", "engine.h", "engine.cc", "engine_settings.h"})
      fs::remove(project_.source() / name);
    project_.Set(kLockHeldVariable, "1");
  }

  Ran Tool(const Words& arguments) const {
    Command command = project_.ToolCommand(arguments);
    command.arguments.resize(command.arguments.size() - 2);  // it needs no --build-dir
    command.directory = project_.source();
    return RunToEnd(command);
  }

  Consumer project_{{.start = false}};
};

TEST_F(WhyListed, FindsUncommittedDataThatAMakefileDoesNotTrack) {
  project_.Write("peakgate.json", R"({"build": "make -s", "suites":
      [{"name": "job", "command": "sh job.sh", "cost": "([0-9]+) ms"}]})");
  project_.Write("Makefile", "build/cost:\n\tmkdir -p build; cat a.c b.c > $@\n");
  project_.Write(".gitignore", "build\n");
  project_.Write("job.sh", "echo $(($(cat build/cost))) ms\n");
  project_.Write("a.c", "0 + ");
  project_.Write("b.c", "10\n");
  project_.repository().Commit();
  ASSERT_TRUE(Ended(Tool({"record"}), 0));
  project_.repository().Commit();
  EXPECT_TRUE(Ended(Tool({"why", "job"}), 0, {"not slower than*No hunk is blamed."}));

  fs::remove(project_.source() / "build/cost");
  project_.Write("a.c", "0 + 0 + ");
  project_.Write("b.c", "30\n");
  project_.Write("job.sh", ". ./untracked.sh\n");
  project_.Write("untracked.sh", "echo $(($(cat build/cost))) ms\n");
  EXPECT_TRUE(Ended(Tool({"run"}), 1, {"Find the lines that cause it: peakgate why job.job"}));
  EXPECT_TRUE(Ended(Tool({"why", "job", "--patch", "a.c"}), 2, {"--patch a.c: it exists"}));
  EXPECT_TRUE(
      Ended(Tool({"why", "job", "--patch", "no/patch"}), 2, {"cannot write in its folder"}));
  const std::string before = UsersState(project_);
  const fs::path patch = project_.repository().outside() / "undo.patch";
  EXPECT_TRUE(Ended(Tool({"why", "job.job", "--patch", patch}), 1,
                    {"Searching 4 hunks", "recovers 100%", "undo      b.c:1"}));
  EXPECT_EQ(UsersState(project_), before);
  project_.repository().Git({"apply", patch});
  EXPECT_EQ(ReadFile(project_.source() / "b.c"), "10\n");

  // The build folder is stale now, which is no hunk's fault.
  EXPECT_TRUE(Ended(Tool({"why", "job", "--patch", patch}), 1, {"but no hunk causes that"}));
  WriteFileQuickly(patch, ReadFile(patch) + "my own line\n");
  EXPECT_TRUE(Ended(Tool({"why", "job", "--patch", patch}), 2, {"is not as peakgate wrote it"}));
}

TEST_F(WhyListed, FindsSlowerCodeThatASmallerInputOrALighterScriptMakesUpFor) {
  project_.Write("peakgate.json",
                 R"({"suites": [{"name": "job", "command": "sh job.sh", "cost": "([0-9]+) ms"}]})");
  const auto commit = [&](int cost, int size, int calls) {
    project_.Write("model.sh", fmt::format("cost={}\n", cost));
    project_.Write("size", std::to_string(size));
    project_.Write("job.sh",
                   fmt::format(". ./model.sh; echo $(({} * cost * $(cat size))) ms\n", calls));
    return project_.repository().Commit();
  };
  const std::string base = commit(1, 40, 4);
  const std::string slow = commit(3, 10, 4);
  EXPECT_TRUE(Ended(Tool({"bisect", "job", "--from", base}), 1,
                    {"get today's inputs", "The first slow commit is " + ShortCommit(slow)}));
  commit(3, 40, 1);
  EXPECT_TRUE(Ended(Tool({"why", "job", "--from", base}), 1,
                    {"get today's helpers", "recovers 100%", "undo      model.sh:1"}));
}

TEST_F(WhyListed, ShowsNoLineBesideThoseThatItUndoes) {
  project_.Write("peakgate.json",
                 R"({"suites": [{"name": "job", "command": "sh job.sh", "cost": "([0-9]+) ms"}]})");
  const auto commit = [&](int cost) {
    project_.Write("job.sh", fmt::format("KEY=hunter1\n\n\n\nPIN=hunter2\necho {} ms\n", cost));
    return project_.repository().Commit();
  };
  const std::string base = commit(10);
  commit(30);
  const Ran ran = Tool({"why", "job", "--from", base});
  EXPECT_TRUE(Ended(ran, 1, {"undo      job.sh:6", "-echo 30 ms", "+echo 10 ms"}));
  EXPECT_EQ(ran.Count("hunter"), 0) << ran;
}

}  // namespace
}  // namespace peakgate::why
