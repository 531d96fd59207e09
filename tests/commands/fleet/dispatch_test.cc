// With scripts in place of Slurm's commands, for what a real cluster is slow to show.

#include <gmock/gmock.h>

#include "commands/fleet/simulated_nodes.h"
#include "commands/fleet/submission.h"
#include "end_to_end/consumer.h"

namespace peakgate::fleet {
namespace {

class ScriptedCluster {
 public:
  explicit ScriptedCluster(const std::string& nodes) {
    Write("nodes", nodes);
    Write("queue", "1|CANCELLED|None\n2|CANCELLED|None\n");  // a stray job must not hang a test
    Script("sinfo", "cat nodes");
    Script("scontrol", R"(echo "$3" | tr , '\n')");
    Script("sbatch", "echo \"$*\" >>submitted; wc -l <submitted");
    Script("squeue", "cat queue");
    Script("scancel", "echo \"$*\" >>cancelled");
    WriteBundleManifest(path() / "bundle",
                        {.suites = {{"cpu_suite", {"Cpu.Runs"}}, {"gpu_suite", {"Gpu.Runs"}}}});
    Write("bundle/suites/cpu_suite.peakgate", "label=machine\n");
    Write("bundle/suites/gpu_suite.peakgate", "label=machine\nlabel=gpu\n");
  }

  const fs::path& path() const { return folder_.path(); }
  std::string Read(const char* file) const { return TryReadFile(path() / file).value_or(""); }
  void Write(const std::string& file, const std::string& text) const {
    fs::create_directories((path() / file).parent_path());
    std::ofstream(path() / file) << text;
  }
  void Script(const std::string& name, const std::string& body) const {
    Write("bin/" + name, "#!/bin/sh\nPATH=/usr/bin:/bin\n" + body + "\n");
    fs::permissions(path() / "bin" / name, fs::perms::owner_all);
  }

  // The scripts are alone in its PATH, so no real cluster can be reached.
  Ran Fleet(Words options, Variables variables = {}) const {
    options.insert(options.begin(), {PEAKGATE_FLEET_TOOL, "fleet", "--bundle=bundle"});
    variables["PATH"] = path() / "bin";
    return RunToEnd({options, path(), variables});
  }

 private:
  TemporaryFolder folder_;
};

std::string IdleNodes(int count) {
  std::string lines;
  for (int i = 1; i <= count; ++i) lines += fmt::format("n{}|all*|up|idle|64|(null)|none\n", i);
  return lines;
}

TEST(FleetSubmission, AsksOnlyForTheGpusThatItNeeds) {
  const ScriptedCluster cluster(
      "Welcome to the cluster\n"
      "big|old|down|mixed|64|gpu:a100:4(S:0,1),gpu:1g.5gb:2,mps:400|none\n"
      "big|gpu|up|mixed|64|gpu:a100:4(S:0,1),gpu:1g.5gb:2,mps:400|none\n"
      "plain|gpu|up|idle~|4|(null)|none\n"
      "mute|gpu|up|idle*|4|(null)|fan | PSU\n");
  const auto plan = [&](const char* option) {
    return cluster.Fleet({"--nodes=big,plain,mute", "--dry-run", "--output=out", option});
  };
  const Ran usual = plan("--sbatch=--account=ops");
  EXPECT_TRUE(Ended(usual, 0,
                    {"task=8* *--gres=gpu:1* *--account=ops*=big*--partition=gpu*--require-gpu",
                     "task=4*--nodelist=plain", "# mute: *not responding (fan | PSU)"}));
  EXPECT_EQ(usual.Count("--gres"), 1);
  EXPECT_EQ(usual.Count("--require-gpu"), 1);
  EXPECT_EQ(plan("--gpus=all").Count("--gres=gpu:6"), 1);
  for (const char* option : {"--suite=cpu*", "--tests=Cpu.*", "--gpus=0"}) {
    const Ran ran = plan(option);
    EXPECT_TRUE(Ended(ran, 0));
    EXPECT_EQ(ran.Count("--gres") + ran.Count("--require-gpu"), 0) << option;
  }
  EXPECT_EQ(cluster.Read("submitted"), "");
  EXPECT_FALSE(fs::exists(cluster.path() / "out"));
}

TEST(FleetSubmission, BadInputIsRefusedBeforeAnyJob) {
  const ScriptedCluster cluster(IdleNodes(2) + "x|other|up|idle|1|(null)|none\n");
  const std::pair<const char*, const char*> cases[] = {
      {"--nodes=n1,n7", "no partition has n7"},
      {"--nodes=x", "x is not in --partition all"},
      {"--nodes=/some/file", "is not a list of nodes"},
      {"--partition=gpu", "there are only all, other"},
      {"--exclude=n1,n2", "leaves no node"},
      {"--gpus=1.5", "must be a count"},
      {"--time=0", "at least 1 minute"},
      {"--wait=0", "above 0 minutes"},
      {"--sbatch=-pgpu", "use --partition"},
      {"--sbatch=account", "give one option"},
      {"--suite=none", "no such suite"},
      {"--tests=None.*", "no test of the chosen suites"},
      {"--output=bundle", "is not an empty folder"},
      {"--output=a:b", "the path cannot hold"}};
  for (const auto& [option, message] : cases) {
    EXPECT_TRUE(Ended(cluster.Fleet({"--partition=all", option}), kExitError, {message}));
  }
  EXPECT_TRUE(Ended(cluster.Fleet({}), kExitError, {"--nodes or --partition"}));
  fs::remove(cluster.path() / "bin/sinfo");
  EXPECT_TRUE(Ended(cluster.Fleet({"--partition=all"}), kExitError, {"cannot run sinfo"}));
  EXPECT_EQ(cluster.Read("submitted"), "");
}

TEST(FleetSubmission, TheScriptRunsTheHooksAndKeepsWordsWhole) {
  const ScriptedCluster cluster("");
  cluster.Script("run", R"(printf '<%s>' "$A" "$B" "$@"; touch "$2/run.json"; exit 1)");
  const RunPlan plan{.folder = "it's $HOME", .bundle = cluster.path() / "bin"};
  const auto run = [&](const Options& options) {
    return RunToEnd(
        {{"bash", "-c", JobScript(plan, options), "job", ".", "--require-gpu"}, cluster.path()});
  };
  EXPECT_TRUE(Ended(run({.wrap = "true"}), 1));
  EXPECT_TRUE(Ended(run({.setup = {"false"}}), 2, {"--setup failed: false"}));
  EXPECT_TRUE(Ended(run({.tests = "`id` $A",
                         .setup = {"set -e # a comment", "export A='a b'"},
                         .wrap = R"(env B="$PEAKGATE_FLEET_FOLDER")"}),
                    0, {"<a b><it's $HOME><--output><.><--require-gpu><--tests=`id` $A>"}));
}

TEST(FleetSubmission, NoVariableSendsACommandToAnotherCluster) {
  const ScriptedCluster cluster(IdleNodes(1));
  cluster.Write("queue", "1|PENDING|PartitionTimeLimit\n");  // so that the job is cancelled
  const Words commands = {"sinfo", "scontrol", "sbatch", "squeue", "scancel"};
  for (const std::string& name : commands) {
    const std::string script = ReadFile(cluster.path() / "bin" / name);
    cluster.Script(name, fmt::format("env >{}.variables\n{}", name, script));
  }
  const Variables variables = {
      {"SLURM_CLUSTERS", "other"}, {"SBATCH_CLUSTERS", "other"}, {"SBATCH_ACCOUNT", "ops"}};
  ASSERT_TRUE(Ended(cluster.Fleet({"--nodes=n1"}, variables), kExitIncomplete, {"n1  refused"}));
  for (const std::string& name : commands) {
    const std::string seen = ReadFile(cluster.path() / (name + ".variables"));
    EXPECT_THAT(seen, testing::HasSubstr("SBATCH_ACCOUNT=ops")) << name;
    EXPECT_THAT(seen, testing::Not(testing::HasSubstr("_CLUSTERS="))) << name;
  }
}

TEST(FleetDispatch, EachWayThatAJobEndsIsReported) {
  const ScriptedCluster cluster(IdleNodes(6));
  cluster.Write("queue",
                "1|TIMEOUT|TimeLimit\n2|NODE_FAIL|NodeDown\n3|OUT_OF_MEMORY|OutOfMemory\n"
                "4|PREEMPTED|None\n5|PENDING|PartitionTimeLimit\n6|PENDING|ReqNodeNotAvail\n");
  // The controller misses one question, and then a node goes down with its job still waiting.
  cluster.Script("squeue",
                 "[ -e asked ] || { touch asked; echo busy >&2; exit 1; }\n"
                 "sed -i '6s/idle/down/' nodes; cat queue");
  EXPECT_TRUE(Ended(
      cluster.Fleet({"--partition=all"}), kExitIncomplete,
      {"squeue failed: busy", "n1  timed-out", "n2  down", "n3  job-failed: *OUT_OF_MEMORY*no log",
       "n4  cancelled", "n5  refused: *PartitionTimeLimit", "n6  down: Slurm has it as down"}));
  EXPECT_THAT(Split(cluster.Read("cancelled"), '\n'),
              testing::ElementsAre(testing::EndsWith(" 5"), testing::EndsWith(" 6")));
}

TEST(FleetDispatch, AFullQueueIsFedAsItEmpties) {
  const ScriptedCluster cluster(IdleNodes(3));
  cluster.Script("sbatch",
                 "case $* in *=n3*) echo 'sbatch: error: Invalid account' >&2; exit 1; esac\n"
                 "[ ! -e full ] || { echo QOSMaxSubmitJobPerUserLimit >&2; exit 1; }\n"
                 "touch full; echo >>submitted; echo \"$(wc -l <submitted);cluster\"");
  cluster.Script("squeue", "rm -f full; echo '1|TIMEOUT|None'; echo '2|TIMEOUT|None'");
  EXPECT_TRUE(Ended(cluster.Fleet({"--partition=all"}), kExitIncomplete,
                    {"n[1-2]  timed-out", "n3  refused: sbatch gave no job: Invalid account"}));
}

}  // namespace
}  // namespace peakgate::fleet
