#include "store/records/lookup.h"

#include "examples.h"

namespace peakgate {
namespace {

using LookupTest = CheckoutTest;
WITH_BOTH_BACK_ENDS(LookupTest);

TEST_P(LookupTest, UncommittedRecordOfHeadIsAtDistanceZero) {
  const std::string head = Change();
  const fs::path file = RecordHead();
  const Baseline baseline = Find();
  EXPECT_EQ(baseline.commit, head);
  EXPECT_EQ(baseline.distance, 0);
  EXPECT_EQ(baseline.record->file, file);
  EXPECT_EQ(baseline.record->figures.amount, 0.25);
  EXPECT_THAT(baseline.stand_in, IsEmpty());
  EXPECT_FALSE(baseline.accepted_since_base);
}

TEST_P(LookupTest, EachWorkloadHasItsOwnNearestRecord) {
  const std::string first = ChangeAndRecord({"A", "B"});
  const std::string second = ChangeAndRecord({"A"});
  Change();
  EXPECT_EQ(Find("A").commit, second);
  EXPECT_EQ(Find("A").distance, 2);
  EXPECT_EQ(Find("B").commit, first);
  EXPECT_EQ(Find("B").distance, 4);
  EXPECT_EQ(LookIn(repo().root(), "C").why_none, "no record holds this workload");
  const auto all = FindAll();
  ASSERT_EQ(all.size(), 2);
  EXPECT_EQ(all.at("A").commit, second);
  EXPECT_EQ(all.at("B").commit, first);
}

TEST_P(LookupTest, OurHardwareIsPreferredOnlyWithinOneCommit) {
  Change();
  RecordHead({"A"}, kOurHardware);
  RecordHead({"A"}, kOtherHardware);
  EXPECT_EQ(Find().record->fingerprint.id, kOurHardware);
  Change();
  RecordHead({"A"}, kOtherHardware);
  EXPECT_EQ(Find().record->fingerprint.id, kOtherHardware);
}

TEST_P(LookupTest, RecordOfAGpuInThisHostIsPreferredToAnotherHosts) {
  const std::string ours = kOurHardware;
  const std::string with_gpu = ours.substr(0, ours.rfind('-')) + "-sm90-132u-80g-0123abcd";
  Change();
  RecordHead({"A"}, with_gpu);
  RecordHead({"A"}, "zen-64c-512g-sm90-132u-80g-4567abcd");
  EXPECT_EQ(Find().record->fingerprint.id, with_gpu);
}

TEST_P(LookupTest, RecordOfAnotherSuiteIsNotUsed) {
  Record record = ExampleRecord(Change());
  record.suite = "other";
  AddRecord(Store(), record);
  EXPECT_THAT(LookIn(repo().root()).why_none, HasSubstr("has no record of suite"));
}

TEST_P(LookupTest, DetachedMergeOfTwoRecordingBranchesKeepsBothAndTakesTheNearer) {
  Change();
  Branch("topic");
  const std::string topic = ChangeAndRecord({"A"}, "topic.cc");
  Switch("main");
  const std::string main = ChangeAndRecord({"A", "B"});
  Change();
  Switch("--detach");
  repo().Git({"merge", "--quiet", "--no-edit", "topic"});
  EXPECT_EQ(ListRecords(Store()).size(), 2);
  EXPECT_EQ(Find("A").commit, topic);
  EXPECT_EQ(Find("A").distance, 2);
  EXPECT_EQ(Find("B").commit, main);
}

TEST_P(LookupTest, OfTwoEquallyNearTheNewerCommitWins) {
  const std::string root = Change();
  const auto commit_in = [&](const char* year) {
    Command command{{"git", "commit-tree", "-p", root, "-m", year, root + "^{tree}"},
                    repo().root(),
                    CleanVariables()};
    command.variables["GIT_COMMITTER_DATE"] = fmt::format("{}-01-01T00:00:00Z", year);
    std::string commit = RunCaptured(command).output.substr(0, root.size());
    AddRecord(Store(), ExampleRecord(commit));
    return commit;
  };
  const std::string older = commit_in("2020");
  const std::string newer = commit_in("2021");
  for (const auto& [first, second] : {std::pair(older, newer), std::pair(newer, older)}) {
    Switch(repo().Git({"commit-tree", "-p", first, "-p", second, "-m", "merge", root + "^{tree}"}));
    EXPECT_EQ(Find().commit, newer);
  }
}

TEST_P(LookupTest, RecordOfAnotherBranchIsNotUsedEvenIfLeftInTheTree) {
  const std::string main = ChangeAndRecord({"A"});
  Branch("topic");
  ChangeAndRecord({"A", "B"});
  RecordHead({"A", "B"});
  Switch("main");
  ASSERT_EQ(ListRecords(Store()).size(), 2);
  EXPECT_EQ(Find("A").commit, main);
  EXPECT_THAT(LookIn(repo().root(), "B").why_none, HasSubstr("not ancestors of HEAD"));
}

TEST_P(LookupTest, SquashedRecordBelongsToTheCommitThatAddedIt) {
  ChangeAndRecord();
  Branch("topic");
  ChangeAndRecord();
  const std::string recorded = ChangeAndRecord();
  Switch("main");
  const std::string squashed = Squash("topic");
  Change();
  // Here the recorded commit still exists; in the clone it does not.
  for (const fs::path& root : {repo().root(), Clone({"--single-branch"})}) {
    const Baseline baseline = FindIn(root);
    EXPECT_EQ(baseline.commit, squashed);
    EXPECT_EQ(baseline.distance, 1);
    EXPECT_EQ(baseline.record->commit, recorded);
    EXPECT_FALSE(baseline.sources_differ);
    EXPECT_EQ(baseline.stand_in, squashed);
  }
}

TEST_P(LookupTest, RebasedRecordSaysThatTheSourcesDiffer) {
  Change();
  Branch("topic");
  ChangeAndRecord({"A"}, "topic.cc");
  Switch("main");
  Change();
  repo().Git({"rebase", "--quiet", "main", "topic"});
  const std::string adder = repo().Git({"rev-parse", "HEAD"});
  Switch("main");
  repo().Git({"merge", "--quiet", "--no-ff", "--no-edit", "topic"});
  const Baseline baseline = Find();
  EXPECT_EQ(baseline.commit, adder);
  EXPECT_TRUE(baseline.sources_differ);
  EXPECT_EQ(baseline.stand_in, adder);
}

TEST_P(LookupTest, SquashedRecordKeepsItsCommitWhenTheStoreMoves) {
  Change();
  Branch("topic");
  ChangeAndRecord({"A"}, "topic.cc");
  Switch("main");
  repo().Git({"merge", "--quiet", "--squash", "topic"});
  const std::string squashed = repo().Commit();
  Change();
  repo().Git({"mv", "baselines", "records"});
  repo().Commit();
  const Lookup lookup = FindBaseline(OpenRepository(repo().root()).get(),
                                     {.store = repo().root() / "records", .suite = "suite"}, "A");
  EXPECT_EQ(lookup.baseline.value().commit, squashed);
}

TEST_P(LookupTest, RecordCommittedLateStillBelongsToItsOwnCommit) {
  const std::string recorded = Change();
  Change();
  Change();
  AddRecord(Store(), ExampleRecord(recorded));
  repo().Commit();
  EXPECT_EQ(Find().commit, recorded);
  EXPECT_EQ(Find().distance, 3);
}

TEST_P(LookupTest, StoreMayLieOutsideTheRepository) {
  const std::string recorded = Change();
  Change();
  BaselineQuery query = QueryIn(repo().outside());
  AddRecord(query.store, ExampleRecord(recorded));
  AddRecord(query.store, ExampleRecord(kExampleCommit));
  EXPECT_EQ(FindBaseline(Open().get(), query, "A").baseline.value().commit, recorded);
}

TEST_P(LookupTest, DamagedRecordIsAnErrorOnlyWhereItCouldBeTheBaseline) {
  ChangeAndRecord({"A", "B"});
  Change();
  const fs::path damaged = RecordHead({"A"});
  const std::string near = ChangeAndRecord({"A"});
  WriteFileAtomically(damaged, "{");
  WriteFileAtomically(Store() / kOtherHardware / near / "suite.json", "{");
  WriteFileAtomically(Store() / kOurHardware / kExampleCommit / "suite.json", "{");
  EXPECT_EQ(Find("A").commit, near);
  fs::remove_all(Store() / kOtherHardware);
  EXPECT_THAT(ErrorTextOf([&] { Find("B"); }), HasSubstr(damaged.string()));
  EXPECT_THAT(ErrorTextOf([&] { Find("New"); }), HasSubstr(damaged.string()));
  EXPECT_THAT(ErrorTextOf([&] { FindAll(); }), HasSubstr(damaged.string()));
}

TEST_P(LookupTest, DamagedRecordOfOursIsNotPassedOverForAnotherMachines) {
  Change();
  const fs::path ours = RecordHead();
  WriteFileAtomically(ours, R"({"format": 6})");
  EXPECT_THAT(ErrorTextOf([&] { FindAll(); }), HasSubstr("upgrade peakgate"));
  RecordHead({"A"}, kOtherHardware);
  EXPECT_THAT(ErrorTextOf([&] { Find(); }), HasSubstr("upgrade peakgate"));
}

TEST_P(LookupTest, BaseWithoutARecordIsTheMergeBase) {
  ChangeAndRecord();
  const std::string fork = Change();
  Branch("topic");
  Change("topic.cc");
  Switch("main");
  Change();
  repo().Git({"tag", "--annotate", "--message=tag", "v1"});
  Switch("topic");
  for (const char* base : {"main", "v1", "HEAD~1"}) {
    const Baseline baseline = Find("A", base);
    EXPECT_EQ(baseline.commit, fork);
    EXPECT_EQ(baseline.distance, 1);
    EXPECT_FALSE(baseline.record);
    EXPECT_FALSE(baseline.accepted_since_base);
  }
  EXPECT_EQ(Find("A", "HEAD").distance, 0);
  EXPECT_THAT(FindAll("main"), ElementsAre(testing::Key("")));
}

TEST_P(LookupTest, RecordAfterTheMergeBaseOutranksItHoweverFar) {
  const std::string fork = Change();
  Branch("topic");
  const std::string accepted = ChangeAndRecord({"A"});
  Change();
  repo().Git({"checkout", "--quiet", "--detach", "main"});
  repo().Git({"merge", "--quiet", "--no-ff", "--no-edit", "topic"});
  const auto all = FindAll("main");
  EXPECT_EQ(all.at("A").commit, accepted);
  EXPECT_TRUE(all.at("A").accepted_since_base);
  EXPECT_EQ(all.at("").commit, fork);
  EXPECT_EQ(Find("A", "main").commit, accepted);
  EXPECT_EQ(Find("B", "main").commit, fork);
}

TEST_P(LookupTest, RecordOfTheMergeBaseIsAcceptedOnceCommitted) {
  const std::string fork = Change();
  RecordHead();
  Branch("topic");
  EXPECT_TRUE(Find("A", "main").record);
  EXPECT_FALSE(Find("A", "main").accepted_since_base);
  repo().Commit();
  EXPECT_EQ(Find("A", "main").commit, fork);
  EXPECT_TRUE(Find("A", "main").accepted_since_base);
}

TEST_P(LookupTest, RecordSquashedIntoTheMergeBaseIsNoNewAcceptance) {
  Change();
  Branch("merged");
  ChangeAndRecord();
  Switch("main");
  const std::string fork = Squash("merged");
  Branch("topic");
  Change();
  const Baseline baseline = Find("A", "main");
  EXPECT_EQ(baseline.commit, fork);
  EXPECT_TRUE(baseline.record);
  EXPECT_FALSE(baseline.accepted_since_base);
}

TEST_P(LookupTest, BadBaseIsAnErrorThatNamesTheSetting) {
  Change();
  repo().Git({"checkout", "--quiet", "--orphan", "unrelated"});
  Change();
  for (const char* base :
       {"origin/none", "--all", "-h", "HEAD:code.cc", "main..HEAD", "^main", ""}) {
    EXPECT_THAT(ErrorTextOf([&] { Find("A", base); }), HasSubstr("(PEAKGATE_BASE) names no commit"))
        << base;
  }
  EXPECT_THAT(ErrorTextOf([&] { Find("A", "main"); }), HasSubstr("no commit in common"));
}

}  // namespace
}  // namespace peakgate
