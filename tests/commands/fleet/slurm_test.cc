// Against the real daemons that `with-slurm` starts.

#include <gmock/gmock.h>

#include <chrono>
#include <csignal>
#include <thread>

#include "commands/fleet/fleet.h"
#include "core/system/json.h"
#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "machine/lock/machine_lock.h"

namespace peakgate::fleet {
namespace {

class FleetOnSlurm : public testing::Test {
 protected:
  void SetUp() override {
    const auto own = GetVariable("PEAKGATE_TEST_SLURM");
    if (!own || own != GetVariable("SLURM_CONF"))
      GTEST_SKIP() << "needs tests/commands/fleet/with-slurm";
    const std::string suite = fmt::format(
        "name=sleepy\nkind=googletest\nexecutable={}\nsource_dir={}\nbuild_dir={}\nlabel=machine\n",
        PEAKGATE_FLEET_SUITE, path().string(), (path() / "build").string());
    WriteFileAtomically(path() / "build/CMakeCache.txt", "CMAKE_BUILD_TYPE:STRING=Release\n");
    WriteFileAtomically(path() / "build/peakgate/suites/Release/sleepy.peakgate", suite);
  }

  const fs::path& path() const { return folder_.path(); }

  Command CommandOf(Words words) const {
    Command command{std::move(words), path(), CleanVariables()};
    command.variables.erase("OMP_NUM_THREADS");
    command.variables["HOME"] = path();  // a hook's login shell reads no profile of the user
    command.variables["PEAKGATE_BUDGET"] = "120";
    command.variables[kLockHeldVariable] = "1";        // the nodes share a host, and only sleep
    command.variables["SQUEUE_STATES"] = "SUSPENDED";  // must not hide the jobs
    return command;
  }

  Command FleetCommand(Words options) const {
    options.insert(options.begin(), {PEAKGATE_FLEET_TOOL, "fleet", "--tolerance=60%"});
    return CommandOf(std::move(options));
  }

  Ran Fleet(Words options) const { return RunToEnd(FleetCommand(std::move(options))); }

  std::string ActiveJobs() const {
    return RunToEnd(CommandOf({"squeue", "--noheader", "--states=PD,R", "--format=%j"})).text;
  }

  bool Appears(const std::string& file) const {
    for (int i = 0; i < 3000 && !fs::exists(path() / file); ++i) {
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    return fs::exists(path() / file);
  }

 private:
  TemporaryFolder folder_;
};

TEST_F(FleetOnSlurm, NamesTheSlowNodeAndReportsThoseWithoutAResult) {
  const std::string output = "it's 100%j";
  const Words expected = {"6 nodes: 1 short (n2), 2 fine, 3 without a complete result",
                          "peers *Node.Sleeps has * of its peers' speed",
                          "differs *OMP_NUM_THREADS: 1 here, unset on n",
                          "n4  job-failed: *--setup failed",
                          "n5  down: *no power",
                          "n6  drained: *bad memory"};
  EXPECT_TRUE(Ended(
      Fleet({"--partition=all", "--output", output, "--sbatch=--comment=a b", "--wrap=env A=b",
             "--setup", "[ $SLURMD_NODENAME != n2 ] || export OMP_NUM_THREADS=1", "--setup",
             "[ $SLURMD_NODENAME != n4 ]"}),
      kExitFailure, expected));
  EXPECT_TRUE(Ended(Fleet({"--gather", output}), kExitFailure, expected));

  const Json json = ParseJson(Fleet({"--gather", output, "--json"}).text, "the report");
  EXPECT_EQ(json.at("groups").at(0).at("nodes"), Json({"n1", "n2", "n3"}));
  EXPECT_EQ(json.at("nodes").at(0).at("gpus"), 0);
  EXPECT_EQ(json.at("nodes").at(0).at("verdict"), "fine");
  EXPECT_EQ(json.at("nodes").at(1).at("differences").at(0).at("what"), "OMP_NUM_THREADS");
  EXPECT_EQ(json.at("nodes").at(4).at("verdict"), "unknown");

  // The same bundle, as one for GPUs: Slurm grants one of two, and then the node hangs.
  const std::string bundle = output + "/peakgate-bundle";
  WriteFileAtomically(path() / bundle / "suites/sleepy.peakgate", "label=gpu\n");
  EXPECT_TRUE(
      Ended(RunToEnd(CommandOf({"sbatch", "--hold", "--job-name=other", "--wrap=true"})), 0));
  const std::string hang =
      "--wrap=if [ $SLURMD_NODENAME = n1 ]; then squeue -h -t R -j $SLURM_JOB_ID -o %b >asked; "
      "mv asked gres; sleep 600; fi; ";
  Child fleet(FleetCommand({"--bundle", bundle, "--nodes=n[1,3]", "--output=second", hang}));
  ASSERT_TRUE(Appears("gres") && Appears("second/nodes/n3/run.json"));
  fleet.Signal(SIGINT);
  EXPECT_EQ(fleet.Wait().code, 128 + SIGINT);
  EXPECT_THAT(ReadFile(path() / "gres"), testing::EndsWith("gpu:1\n"));
  EXPECT_EQ(ActiveJobs(), "other\n");
  EXPECT_TRUE(Ended(Fleet({"--gather=second"}), kExitIncomplete,
                    {"0 short, 1 fine, 1 without", "n1  cancelled: peakgate was interrupted"}));

  EXPECT_TRUE(Ended(Fleet({"--bundle", bundle, "--nodes=n2", "--output=third", "--wait=0.02",
                           "--wrap=sleep 600;"}),
                    kExitIncomplete, {"n2  timed-out: no result within --wait"}));
  EXPECT_EQ(ActiveJobs(), "other\n");

  EXPECT_TRUE(Ended(Fleet({"--bundle", bundle, "--partition=short", "--exclude=n3", "--time=5",
                           "--output=fourth", "--no-wait"}),
                    kExitIncomplete, {"n4  unfinished", "Later: peakgate fleet --gather"}));
  ASSERT_TRUE(Appears("fourth/nodes/n4/run.json"));
  EXPECT_TRUE(Ended(Fleet({"--gather=fourth"}), kExitFine, {"1 node: 0 short, 1 fine"}));
}

}  // namespace
}  // namespace peakgate::fleet
