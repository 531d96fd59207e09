#include "commands/fleet/gathering.h"

#include <gmock/gmock.h>

#include <chrono>
#include <cmath>
#include <random>

#include "commands/fleet/fleet.h"
#include "commands/fleet/folder.h"
#include "commands/fleet/gathering_report.h"
#include "commands/fleet/peers.h"
#include "commands/fleet/simulated_nodes.h"
#include "end_to_end/consumer.h"

namespace peakgate::fleet {
namespace {

using testing::HasSubstr;

std::vector<Node> NodesAt(const std::vector<double>& gflops) {
  std::vector<Node> nodes;
  nodes.reserve(gflops.size());
  for (const double speed : gflops) {
    nodes.push_back(SimulatedNode(fmt::format("n{}", nodes.size() + 1), {speed}));
  }
  return nodes;
}

std::string ShortNodes(const Survey& survey) {
  Words names;
  for (const NodeVerdict& node : survey.nodes) {
    if (!node.shortfalls.empty()) names.push_back(node.job.node);
  }
  return HostList(names);
}

std::string ShortAmong(const std::vector<double>& gflops, double tolerance = 0.1) {
  return ShortNodes(SurveyNodes(NodesAt(gflops), tolerance));
}

TEST(FleetHostList, FoldsRunsAndKeepsPadding) {
  EXPECT_EQ(HostList({"n10", "n9", "login", "n1", "gpu02", "gpu01", "gpu04", "a1b"}),
            "a1b,gpu[01-02,04],login,n[1,9-10]");
  EXPECT_EQ(HostList({"n", "n1", "n02", "7"}), "7,n,n[1,02]");
  EXPECT_EQ(HostList({"n99999999999999999999"}), "n99999999999999999999");
}

TEST(FleetPeers, AFewNodesTellOnlyALargeGap) {
  EXPECT_EQ(ShortAmong({50}), "");
  EXPECT_EQ(ShortAmong({100, 88}), "");
  EXPECT_EQ(ShortAmong({100, 70}), "n2");
  EXPECT_EQ(ShortAmong({100, 94, 88}), "");
  EXPECT_EQ(ShortAmong({100, 70, 98}), "n2");
  EXPECT_EQ(ShortAmong({100, 50, 99, 51}), "n[2,4]");
}

TEST(FleetPeers, TheToleranceIsAFloor) {
  std::vector<double> gflops(200, 100);
  gflops[4] = 91;
  gflops[5] = 89;
  EXPECT_EQ(ShortAmong(gflops), "n6");
  EXPECT_EQ(ShortAmong(gflops, 0.05), "n[5-6]");
}

TEST(FleetPeers, ManySlowNodesDoNotHideEachOther) {
  std::vector<double> gflops(100);
  for (std::size_t i = 0; i < gflops.size(); ++i) gflops[i] = (i < 40 ? 70 : 100) + i % 3;
  EXPECT_EQ(ShortAmong(gflops), "n[1-40]");
}

TEST(FleetPeers, AFastMinorityIsANote) {
  const Survey survey = SurveyNodes(NodesAt({50, 100, 51}), 0.1);
  EXPECT_EQ(ExitStatusOf(survey), kExitFine);
  EXPECT_THAT(SurveyAsText(survey), HasSubstr("1.96 times as fast as on its peers"));
}

// How many of the fleets have a node out of range, with 20 figures a node.
template <typename Scatter>
int FleetsWithAnAlarm(int fleets, std::size_t nodes, Scatter scatter) {
  constexpr std::size_t kFigures = 20;
  std::mt19937 random(1);
  std::vector<double> speeds(nodes);
  int alarms = 0;
  for (int fleet = 0; fleet < fleets; ++fleet) {
    bool alarm = false;
    for (std::size_t figure = 0; figure < kFigures; ++figure) {
      for (double& speed : speeds) speed = std::exp(-scatter(random));
      alarm |= *std::min_element(speeds.begin(), speeds.end()) <
               RangeOf(speeds, nodes * kFigures, 0.1).lowest;
    }
    alarms += alarm ? 1 : 0;
  }
  return alarms;
}

TEST(FleetPeers, OrdinaryScatterIsNoAlarmAtAnySize) {
  using Normal = std::normal_distribution<double>;
  for (const std::size_t nodes : {2, 3, 5, 10, 30}) {
    EXPECT_EQ(FleetsWithAnAlarm(100, nodes, Normal(0, 0.03)), 0) << nodes;
  }
  for (const double deviation : {0.01, 0.03, 0.10}) {
    EXPECT_EQ(FleetsWithAnAlarm(5, 1000, Normal(0, deviation)), 0) << deviation;
  }
  // Only ever slower, by 2% on average.
  EXPECT_EQ(FleetsWithAnAlarm(5, 1000, std::gamma_distribution<double>(3, 0.02 / 3)), 0);
}

TEST(FleetSurvey, OnlyTheSameHardwareAndBuildArePeers) {
  std::vector<Node> nodes = NodesAt({100, 100, 30, 30, 30});
  nodes[2].platform = Platform{.fingerprint_id = "less", .hardware = {{"memory", "384 GiB"}}};
  nodes[3].platform = Platform{.fingerprint_id = "epyc", .hardware = {{"gpu", "sm_90, 80 GiB"}}};
  nodes[4].commit = "0123456789abcdef";
  const Survey survey = SurveyNodes(nodes, 0.1);
  EXPECT_EQ(ShortNodes(survey), "");
  EXPECT_EQ(survey.groups.size(), 4);
  EXPECT_THAT(SurveyAsText(survey), HasSubstr("It has no peers"));
  nodes.resize(3);
  EXPECT_THAT(SurveyAsText(SurveyNodes(nodes, 0.1)),
              HasSubstr("memory: 384 GiB here, 512 GiB on n1"));
}

TEST(FleetSurvey, AFailureIsShortOfSpecAlsoWhenAllPeersShareIt) {
  std::vector<Node> nodes = NodesAt({15, 15, 15});
  for (Node& node : nodes) {
    node.results[0].verdict = Verdict::kFail;
    node.results[0].summary = "It reaches 15% of peak\x1b[2J.";
    node.results[0].findings = {{.id = "gpu-throttled", .cause = "Too hot.", .fix = "Cool it."}};
  }
  const Survey survey = SurveyNodes(nodes, 0.1);
  EXPECT_EQ(ExitStatusOf(survey), kExitFailure);
  EXPECT_TRUE(Ended({0, SurveyAsText(survey)}, 0,
                    {"n[1-3]  (epyc); the figures are n1's", "spec *15% of peak?[2J",
                     "Too hot.  [gpu-throttled]", "no sound node"}));
  EXPECT_EQ(SurveyAsText(survey).find('\x1b'), std::string::npos);

  for (Node& node : nodes) node.advisory_suites = {"machine_suite"};
  EXPECT_EQ(ExitStatusOf(SurveyNodes(nodes, 0.1)), kExitFine);
  EXPECT_THAT(SurveyAsText(SurveyNodes(nodes, 0.1)), HasSubstr("advisory: It reaches 15%"));
}

TEST(FleetSurvey, SkippingIsNoPass) {
  std::vector<Node> nodes = {SimulatedNode("n1", {9, 9}), SimulatedNode("n2", {9, 9})};
  Result& skipped = nodes[1].results[1];
  skipped.verdict = Verdict::kSkipped;
  skipped.figures = {};
  skipped.summary = "this host lacks libopenblas.so.0";
  nodes.push_back({.job = {.node = "n3", .ending = Ending::kMeasured}, .results = {skipped}});
  const Survey survey = SurveyNodes(nodes, 0.1);
  EXPECT_EQ(ExitStatusOf(survey), kExitIncomplete);
  EXPECT_TRUE(Ended({0, SurveyAsText(survey)}, 0,
                    {"n2  incomplete: its peers measured Blas.Gemm1*lacks libopenblas",
                     "n3  incomplete: nothing was judged*lacks libopenblas"}));
}

Ran Gather(const fs::path& folder, Words options = {}) {
  options.insert(options.begin(), {PEAKGATE_FLEET_TOOL, "fleet", "--gather", folder});
  return RunToEnd({options, {}, {{"PATH", "/nonexistent"}}});
}

TEST(FleetGather, DamagedNodesAreReportedAndTheRestIsKept) {
  const SimulatedFleet fleet(2);
  for (int i = 1; i <= 9; ++i) fleet.Add(fmt::format("n{}", i), [] { return 100; });
  const auto result_of = [&](const char* node) {
    return FilesNamed(fleet.path() / node / "peakgate", "*.json").at(0);
  };
  EXPECT_TRUE(Ended(Gather(fleet.path()), kExitFine, {"9 nodes: 0 short, 9 fine"}));

  fs::resize_file(result_of("n1"), 50);
  fs::remove(result_of("n2"));
  WriteFileAtomically(fleet.path() / "n3/run.json", "[]");
  fs::remove(fleet.path() / "n4/doctor.json");
  fs::remove(fleet.path() / "n5/run.json");
  fs::remove(fleet.path() / "n6/run.json");
  WriteFileAtomically(fleet.path() / "n6" / kJobLog, "*** JOB 6 CANCELLED DUE TO TIME LIMIT ***\n");
  WritePlaceholder(fleet.path() / "n6", {.suite = "s", .test = "T.Cut", .assertion = kWholeTest});
  EXPECT_TRUE(Ended(Gather(fleet.path()), kExitIncomplete,
                    {"0 short, 3 fine, 6 without", "n1  damaged: *not valid JSON",
                     "n2  damaged: the run wrote 2 results, and 1 can", "n3  damaged: run.json",
                     "n4  damaged: *doctor.json", "n5  unfinished", "n6  timed-out"}));

  fleet.Add("n9", [] { return 40; });
  EXPECT_TRUE(Ended(Gather(fleet.path()), kExitFailure, {"1 short (n9), 2 fine, 6 without"}));
}

TEST(FleetGather, RefusesAFolderThatHoldsNoFleet) {
  const TemporaryFolder folder;
  EXPECT_TRUE(Ended(Gather(folder.path() / "gone"), kExitError, {"gone: no such folder"}));
  EXPECT_TRUE(Ended(Gather(folder.path()), kExitError, {"holds no node"}));
  EXPECT_TRUE(Ended(Gather(folder.path(), {"--tolerance=10"}), kExitError, {"--tolerance is 10"}));
  EXPECT_TRUE(Ended(Gather(folder.path(), {"--nodes=n1"}), kExitError, {"takes only"}));
  WriteJobs(folder.path(), {{.node = "../elsewhere"}});
  EXPECT_TRUE(Ended(Gather(folder.path()), kExitError, {"fleet.json: *is not a valid node name"}));
}

// Two kinds of hardware with 2% of scatter. One node is 20% slow, and two have a wrong kernel.
void AddAThousandNodes(const SimulatedFleet& fleet) {
  std::mt19937 random(1);
  std::normal_distribution<double> scatter(1, 0.02);
  for (int i = 1; i <= 1000; ++i) {
    const bool fallback = i == 41 || i == 42;
    const double gflops = (i > 900 ? 40 : 100) * (fallback ? 0.2 : 1) * (i == 977 ? 0.8 : 1);
    fleet.Add(
        fmt::format("n{:04}", i), [&] { return gflops * scatter(random); },
        fallback ? "Prescott" : "Zen", i > 900 ? "xeon" : "epyc");
  }
}

TEST(FleetGather, NamesExactlyTheSlowNodesAmongAThousand) {
  const SimulatedFleet fleet(2);
  AddAThousandNodes(fleet);
  EXPECT_TRUE(Ended(Gather(fleet.path()), kExitFailure,
                    {"1000 nodes: 3 short (n[0041-0042,0977]), 997 fine, 0 without",
                     "BLAS kernel: Prescott here, Zen on n0", "[blas-fallback-kernel]",
                     "differs *in nothing that is recorded", "epyc  900 nodes  n[0001-0900]"}));
}

// A measurement, for an optimised build: see docs/fleet.md.
TEST(FleetGather, DISABLED_Time) {
  const SimulatedFleet fleet(20);
  AddAThousandNodes(fleet);
  const auto start = std::chrono::steady_clock::now();
  const Ran ran = Gather(fleet.path());
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  EXPECT_TRUE(Ended(ran, kExitFailure, {"3 short (n[0041-0042,0977])"}));
  fmt::print("Gathered 1000 nodes of 20 results in {:.2f} s\n", time.count());
}

}  // namespace
}  // namespace peakgate::fleet
