#include <gmock/gmock.h>

#include "core/settings/scratch_project.h"
#include "core/system/json.h"

namespace peakgate {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class SettingsFile : public ::testing::Test, public ScratchProject {};

RuleSubject OnZen(const std::string& test, const std::string& key = "") {
  return {.test = test, .key = key, .fingerprint_id = "epyc-2c-1a2b", .cpu_model = "AMD EPYC 9R14"};
}

TEST_F(SettingsFile, HoldsTheSameSettingsAsTheVariables) {
  const Settings settings = LoadFile(R"({
    "base": "origin/main", "tolerance": "5%", "budget": 30, "fail_on": ["missing-device"],
    "strict": false, "baselines": "records", "cache": "~/c", "cache_limit": "1G", "replay": false
  })");
  EXPECT_EQ(settings.file, file());
  EXPECT_EQ(settings.base, "origin/main");
  EXPECT_EQ(settings.tolerance, 0.05);
  EXPECT_EQ(settings.budget.value().count(), 30);
  EXPECT_EQ(settings.fail_on, std::set{FailOn::kMissingDevice});
  EXPECT_EQ(settings.baselines, root() / "records");
  EXPECT_EQ(settings.cache, "/home/user/c");
  EXPECT_EQ(settings.cache_limit_bytes, 1 << 30);
  EXPECT_FALSE(settings.replay);
}

TEST_F(SettingsFile, VariableOutranksItUnlessEmpty) {
  const Settings settings =
      LoadFile(R"({"tolerance": 0.1, "budget": 9, "strict": true, "fail_on": "drift"})",
               {{"PEAKGATE_TOLERANCE", "2%"},
                {"PEAKGATE_BUDGET", ""},
                {"PEAKGATE_STRICT", "0"},
                {"PEAKGATE_FAIL_ON", "none"}});
  EXPECT_EQ(settings.tolerance, 0.02);
  EXPECT_EQ(settings.budget.value().count(), 9);
  EXPECT_FALSE(settings.strict);
  EXPECT_TRUE(settings.fail_on.empty());
}

TEST_F(SettingsFile, WaivesFindingsByIdWithAReason) {
  const Waivers waivers = {{FindingId::kNarrowIsa, "ships to old CPUs"}};
  EXPECT_EQ(
      LoadFile(R"({"waivers": [{"id": "narrow-isa", "reason": "ships to old CPUs"}]})").waivers,
      waivers);
  EXPECT_EQ(LoadFile(R"({"waivers": {"narrow-isa": "ships to old CPUs"}})").waivers, waivers);
  EXPECT_THAT(
      FileError(R"({"waivers": [{"id": "narrow_isa", "reason": "x"}]})"),
      HasSubstr(R"(waivers[0] has the unknown finding "narrow_isa"; did you mean "narrow-isa"?)"));
  for (const char* waiver :
       {R"([{"id": "host-bound", "reason": " "}])", R"([{"id": "host-bound"}])",
        R"(["host-bound"])", R"({"host-bound": null})"}) {
    EXPECT_THAT(FileError(fmt::format(R"({{"waivers": {}}})", waiver)),
                HasSubstr("waives host-bound without a reason"));
  }
  EXPECT_THAT(FileError(R"({"waivers": [{"reason": "x"}]})"), HasSubstr(R"(lacks an "id")"));
  EXPECT_THAT(FileError(R"({"waivers": [{"id": "host-bound", "reason": "a"},
                                        {"id": "host-bound", "reason": "b"}]})"),
              HasSubstr("waivers[1] waives host-bound a second time"));
}

TEST_F(SettingsFile, EveryFindingCanBeWaivedByANameOfItsOwn) {
  Json waivers;
  for (const std::string& name : FindingIdNames()) waivers[name] = name;
  const Settings settings = LoadFile(Json{{"waivers", waivers}}.dump());
  EXPECT_EQ(settings.waivers.size(), FindingIdNames().size());
  for (const auto& [id, reason] : settings.waivers) EXPECT_EQ(NameOf(id), reason);
}

TEST_F(SettingsFile, HoldsRulesAndSpecsForGpus) {
  const Settings settings = LoadFile(R"({"rules": [{"hardware": "*T4", "busy_share": "60%"}],
                                         "gpus": [{"match": "sm_103", "fp32_gflops": 75000}]})");
  EXPECT_EQ(RuleFor(settings, {.test = "A.B", .gpu_name = "Tesla T4"}).busy_share, 0.6);
  EXPECT_FALSE(RuleFor(settings, OnZen("A.B")).busy_share);
  EXPECT_EQ(settings.gpus.at(0).figures.at("fp32_gflops"), 75e12);
  EXPECT_THAT(FileError(R"({"gpus": [{"match": "*"}]})"), HasSubstr("gpus[0] sets nothing"));
}

TEST_F(SettingsFile, NullLeavesTheDefault) {
  EXPECT_EQ(LoadFile(R"({"tolerance": null, "rules": null})").tolerance, 0.03);
}

TEST_F(SettingsFile, NearestOneCountsAndItsPathsStartBesideIt) {
  WriteFileAtomically(file(), R"({"tolerance": 0.1})");
  WriteFileAtomically(root() / "lib/peakgate.json", R"({"baselines": "records"})");
  fs::create_directories(root() / "lib/perf");
  const Settings settings = LoadSettings(root() / "lib/perf", root(), {{"HOME", "/home/user"}});
  EXPECT_EQ(settings.baselines, root() / "lib/records");
  EXPECT_EQ(settings.tolerance, 0.03);
  EXPECT_EQ(LoadSettings(root() / "other", root(), {{"HOME", "/home/user"}}).tolerance, 0.1);
}

TEST_F(SettingsFile, OneAboveTheRootIsNotRead) {
  WriteFileAtomically(file(), R"({"tolerance": 0.1})");
  fs::create_directories(root() / "repository/lib");
  const Settings settings =
      LoadSettings(root() / "repository/lib", root() / "repository", {{"HOME", "/home/user"}});
  EXPECT_EQ(settings.tolerance, 0.03);
}

TEST_F(SettingsFile, BrokenLinkIsAnErrorAndNotTheDefaults) {
  fs::create_symlink("gone.json", file());
  EXPECT_THAT(ErrorTextOf([&] { Load(); }), HasSubstr("peakgate.json: cannot read"));
}

TEST_F(SettingsFile, LaterRuleOutranksAnEarlierOneFieldByField) {
  const Settings settings = LoadFile(R"({"rules": [
    {"tolerance": 0.1, "flops_share": 0.5, "roofline_share": "60%"},
    {"tests": "Blas.*", "flops_share": "80%", "bandwidth_share": 0.7}
  ]})");
  const Rule blas = RuleFor(settings, OnZen("Blas.Dgemm"));
  EXPECT_EQ(blas.tolerance, 0.1);
  EXPECT_EQ(blas.flops_share, 0.8);
  EXPECT_EQ(blas.bandwidth_share, 0.7);
  EXPECT_EQ(blas.roofline_share, 0.6);
  const Rule other = RuleFor(settings, OnZen("Stream.Triad"));
  EXPECT_EQ(other.flops_share, 0.5);
  EXPECT_FALSE(other.bandwidth_share);
}

TEST_F(SettingsFile, RuleMatchesTestOrKeyAndIsExcludedByEither) {
  const Settings settings =
      LoadFile(R"({"rules": [{"tests": "A.One:*/large-A.Two:*/tiny", "tolerance": 0.1}]})");
  EXPECT_TRUE(RuleFor(settings, OnZen("A.One", "A.One/small")).tolerance);
  EXPECT_TRUE(RuleFor(settings, OnZen("B.One", "B.One/large")).tolerance);
  EXPECT_FALSE(RuleFor(settings, OnZen("B.One", "B.One/small")).tolerance);
  EXPECT_FALSE(RuleFor(settings, OnZen("A.One", "A.One/tiny")).tolerance);
  EXPECT_FALSE(RuleFor(settings, OnZen("A.Two", "A.Two/large")).tolerance);
}

TEST_F(SettingsFile, HardwareMatchesFingerprintOrModelInAnyCase) {
  const Rule rule = RuleFor(LoadFile(R"({"rules": [
    {"hardware": "epyc-2c-*", "tolerance": 0.1},
    {"hardware": "amd epyc*", "flops_share": 0.9},
    {"hardware": "*Xeon*", "roofline_share": 0.9}
  ]})"),
                            OnZen("A.B"));
  EXPECT_TRUE(rule.tolerance);
  EXPECT_TRUE(rule.flops_share);
  EXPECT_FALSE(rule.roofline_share);
}

TEST_F(SettingsFile, ModelCopiedWithANoBreakSpaceStillMatches) {
  const Settings settings =
      LoadFile(R"({"rules": [{"hardware": "AMD\u00A0EPYC*", "tolerance": 0}]})");
  EXPECT_TRUE(RuleFor(settings, OnZen("A.B")).tolerance);
}

TEST_F(SettingsFile, SpecsMergeAndCountInBillions) {
  const HardwareSpec spec = SpecFor(LoadFile(R"({"hardware": [
    {"fp32_gflops_per_core": 1, "fp64_gflops_per_core": 2, "matrix_fp32_gflops_per_core": 3,
     "matrix_fp64_gflops_per_core": 4, "l1_gb_per_s_per_core": 5, "l2_gb_per_s_per_core": 6,
     "l3_gb_per_s_per_core": 7, "memory_gb_per_s": 8},
    {"match": "*EPYC*", "fp64_gflops_per_core": 59.5},
    {"match": "*Xeon*", "memory_gb_per_s": 300}
  ]})"),
                                    OnZen(""));
  EXPECT_EQ(spec.vector_flops_per_second_per_core.at(Precision::kFp32), 1e9);
  EXPECT_EQ(spec.vector_flops_per_second_per_core.at(Precision::kFp64), 59.5e9);
  EXPECT_EQ(spec.matrix_flops_per_second_per_core.at(Precision::kFp32), 3e9);
  EXPECT_EQ(spec.matrix_flops_per_second_per_core.at(Precision::kFp64), 4e9);
  EXPECT_EQ(spec.cache_bytes_per_second_per_core.at(Level::kL1), 5e9);
  EXPECT_EQ(spec.cache_bytes_per_second_per_core.at(Level::kL2), 6e9);
  EXPECT_EQ(spec.cache_bytes_per_second_per_core.at(Level::kL3), 7e9);
  EXPECT_EQ(spec.memory_bytes_per_second, 8e9);
}

TEST_F(SettingsFile, MistakeNamesTheFileTheKeyAndWhatWasMeant) {
  const std::map<std::string, std::string> cases = {
      {R"({"tolerence": 0.1})", R"(unknown key "tolerence"; did you mean "tolerance"?)"},
      {R"({"PEAKGATE_FAIL_ON": "drift"})", R"(did you mean "fail_on"?)"},
      {R"({"tolerance": 3})", "tolerance is 3, but a tolerance is below 1; for 3%, write 0.03"},
      {R"({"tolerance": "0,03"})", R"(did you mean "0.03"?)"},
      {R"({"tolerance": true})", "tolerance is true, but must be a number"},
      {R"({"base": 1234567})", "base is 1234567, but must be text in quotes"},
      {R"({"cache": ""})", R"(cache is "", but must be a folder's path)"},
      {R"({"replay": []})", "replay is a list, but must be true or false"},
      {R"({"fail_on": true})", "fail_on is true, but must be a list"},
      {R"({"fail_on": ["drift", 1]})", "fail_on[1] is 1, but must be text"},
      {R"({"rules": {}})", "rules is an object, but must be a list"},
      {R"({"rules": [3]})", "rules[0] is 3, but must be an object"},
      {R"({"rules": [{"tests": "A.*"}]})", "rules[0] sets nothing"},
      {R"({"rules": [{"tests": "", "tolerance": 0}]})", R"(rules[0].tests is "")"},
      {R"({"rules": [{"test": "A.*"}]})",
       R"(rules[0] has the unknown key "test"; did you mean "tests"?)"},
      {R"({"rules": [{"tolerance": 0}, {"flops_share": 80}]})",
       "rules[1].flops_share is 80, but a share is at most 1; for 80%, write 0.80"},
      {R"({"rules": [{"roofline_share": "120%"}]})", "at most 100%"},
      {R"({"hardware": [{"match": "*"}]})", "hardware[0] sets nothing"},
      {R"({"hardware": [{"fp64_gflops": 50}]})", R"(did you mean "fp64_gflops_per_core"?)"},
      {R"({"hardware": [{"memory_gb_per_s": 0}]})", "a number above 0"},
      {R"({"hardware": [{"memory_gb_per_s": 4e10}]})", "did you mean 40?"},
      {"[]", "is a list, but must be an object"},
      {"{\n\"tolerance\": 3%}", ":2: not valid JSON"},
      {std::string(2 << 20, ' '), "larger than the limit"},
  };
  for (const auto& [json, expected] : cases) {
    const std::string error = FileError(json);
    EXPECT_THAT(error, StartsWith(file().string()));
    EXPECT_THAT(error, HasSubstr(expected));
  }
}

}  // namespace
}  // namespace peakgate
