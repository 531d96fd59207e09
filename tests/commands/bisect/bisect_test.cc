#include <fmt/format.h>

#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "machine/lock/machine_lock.h"

namespace peakgate::bisect {
namespace {

constexpr const char* kEngineTest = "Engine.Run";

std::string Short(const std::string& commit) { return commit.substr(0, 10); }

std::string StateOf(const Consumer& project) {
  const ScratchRepository& repository = project.repository();
  return repository.Git({"reflog", "--all"}) + repository.Git({"status", "--porcelain"}) +
         std::to_string(fs::last_write_time(project.source() / "engine_settings.h")
                            .time_since_epoch()
                            .count());
}

void CheckOtherAnswers(const Consumer& project, const std::string& fast) {
  project.repository().Git({"reset", "--quiet", "--hard", fast});
  EXPECT_TRUE(Ended(project.Tool({"bisect", kEngineTest}), 0, {"nothing to search for"}));
  EXPECT_TRUE(Ended(project.Tool({"bisect", kEngineTest}, {{"OMP_SCHEDULE", "dynamic"}}), 1,
                    {"No commit is to blame", "OMP_SCHEDULE"}));
  project.WriteEngine({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Tool({"bisect", kEngineTest}), 1,
                    {"HEAD is not slow", "uncommitted changes to engine_settings.h"}));

  project.Write("engine.cc", "#error on purpose\n");
  const std::string broken = project.repository().Commit("breaks the build");
  project.WriteEngine({.steps = kSlowSteps});
  const std::string mended = project.repository().Commit("mends the build");
  EXPECT_TRUE(Ended(project.Tool({"bisect", kEngineTest, "--from", fast}), 1,
                    {Short(broken) + "*skipped*does not build*log.txt", "lies in these 2 commits",
                     "suspect*breaks the build", "suspect*" + Short(mended)}));

  EXPECT_TRUE(Ended(project.Tool({"bisect", "Engine.Walk"}), 2, {"no suite has a test"}));
  EXPECT_TRUE(Ended(project.Tool({"bisect", "Engine.Run [x]"}, {{"PEAKGATE_REPLAY", "off"}}), 2,
                    {"on a workload named \"x\""}));
  EXPECT_TRUE(Ended(project.Tool({"bisect", kEngineTest, "--from", "v9"}), 2, {"names no commit"}));
  EXPECT_TRUE(Ended(project.Tool({"bisect", kEngineTest, "--tolerance", "3"}), 2, {"0.03"}));
}

// One project for all cases, since they share their builds.
TEST(BisectCommand, FindsTheCulpritAmongThirtyCommitsInFiveBuilds) {
  Consumer project;
  // Noise cannot flip these verdicts, so other tests need not wait for the builds.
  project.Set(kLockHeldVariable, "1");
  std::vector<std::string> commits = {project.Accept()};
  for (int number = 1; number <= 30; ++number) {
    project.Write("notes.txt", std::to_string(number));
    if (number == 19) project.WriteEngine({.steps = kSlowSteps});
    commits.push_back(project.repository().Commit(fmt::format("change {}", number)));
  }
  const std::string before = StateOf(project);

  // The build is still the baseline's.
  const Ran ran = project.Tool({"bisect", "perf.Engine.Run"});
  EXPECT_TRUE(Ended(ran, 1,
                    {"over 30 commits since " + Short(commits[0]),
                     fmt::format("The first slow commit is {} change 19", Short(commits[19])),
                     "files*engine_settings.h, notes.txt"}));
  EXPECT_EQ(FilesNamed(project.cache() / "rebuilds", "perf").size(), 5U + 1U) << ran;  // baseline
  EXPECT_EQ(ran.Count("slow it further"), 0) << ran;
  EXPECT_EQ(StateOf(project), before);

  CheckOtherAnswers(project, commits[18]);
}

}  // namespace
}  // namespace peakgate::bisect
