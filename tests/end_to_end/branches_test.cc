// A pull request accepts a slowdown while other branches change the same workload.

#include <fmt/format.h>

#include "end_to_end/listed.h"

namespace peakgate {
namespace {

// The cost is the product of three scripts' numbers. The pull request's makes it 50% higher.
class TwoBranches : public ListedCosts {
 protected:
  void SetUp() override {
    SetTolerance("5%");
    Commit({{"peakgate.json", R"x({"suites": [
                {"name": "job", "command": "sh job.sh", "cost": "([0-9]+ ms)"}]})x"},
            {"job.sh", "echo $(($(sh main.sh) * $(sh topic.sh) * $(sh more.sh))) ms"},
            {"main.sh", "echo 20"},
            {"topic.sh", "echo 10"},
            {"more.sh", "echo 1"}});
    Record({});
    ASSERT_TRUE(RunAndNote(0));
    Git({"checkout", "-b", "topic"});
    Commit({{"topic.sh", "echo 15"}});
    Record({"--reason", "meant"}, {{"PEAKGATE_BASE", "main"}});
    Git({"checkout", "main"});
  }

  void Git(const Words& arguments) const { repository().Git(arguments); }

  void Record(Words options, const Variables& variables = {}) const {
    options.insert(options.begin(), "record");
    ASSERT_TRUE(Ended(Tool(options, variables), 0, {"Recorded job"}));
    repository().Commit();
  }

  testing::AssertionResult RunAndNote(int status, const Words& patterns = {}) const {
    const Ran ran = Tool({"run", "--verbose"});
    EXPECT_TRUE(Ended(Tool({"trend", "add"}), 0, {"Added 1 ratio"}));
    return Ended(ran, status, patterns);
  }

  void Gain(int number) const {
    Commit({{"main.sh", fmt::format("echo {}", number)}});
    ASSERT_TRUE(RunAndNote(0, {"improved"}));
  }

  // On a new branch, which stays checked out.
  void Accept(const std::string& branch, const std::string& target, const Variables& files) const {
    Git({"checkout", "-b", branch, target});
    Commit(files);
    Record({"--reason", branch}, {{"PEAKGATE_BASE", target}});
  }

  void Merge(const std::string& branch, const std::string& target = "main") const {
    Git({"checkout", target});
    Git({"merge", "--no-ff", "--no-edit", branch});
  }

  void KeepTwoGains() const {
    for (const int number : {16, 10}) {
      Gain(number);
      Record({"--improved"});
    }
  }
};

TEST_F(TwoBranches, TheTargetsGainCoversNoMoreThanWasAccepted) {
  Gain(10);
  Git({"rebase", "main", "topic"});
  EXPECT_TRUE(Ended(Against("main"), 0, {"accepted"}));
  Commit({{"more.sh", "echo 2"}});
  EXPECT_TRUE(Ended(Against("main"), 1, {"+200.0%", "against another base revision"}));

  // Accepted again, it stays so when the target moves on.
  Record({"--reason", "all of it"}, {{"PEAKGATE_BASE", "main"}});
  Git({"checkout", "main"});
  Commit({{"notes.txt", "later"}});
  Git({"rebase", "main", "topic"});
  EXPECT_TRUE(Ended(Against("main"), 0, {"all of it"}));
}

TEST_F(TwoBranches, KeptGainsUndoNoAcceptanceAndAreHeldAfterTheMerge) {
  KeepTwoGains();
  Git({"branch", "target"});
  Git({"merge", "--no-edit", "topic"});
  EXPECT_TRUE(Ended(Against("target"), 0));
  EXPECT_TRUE(RunAndNote(0, {"the first commit with both"}));
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time -25.0% in all", "accepted  +50.0%*meant"}));
  Commit({{"more.sh", "echo 2"}});
  EXPECT_TRUE(Ended(Tool({"run"}), 1, {"+100.0%"}));

  // The next record knows both, also where no history says so.
  const std::string merged = Commit({{"more.sh", "echo 1"}});
  Gain(5);
  Record({"--improved"});
  Squash(merged);
  const Ran ran = Tool({"run", "--verbose"});
  EXPECT_TRUE(Ended(ran, 0));
  EXPECT_EQ(ran.Count("the first commit with both"), 0) << ran;
}

TEST_F(TwoBranches, ASquashThatHoldsMoreThanWasAcceptedFails) {
  KeepTwoGains();
  Git({"merge", "--squash", "topic"});
  Commit({{"more.sh", "echo 2"}});
  EXPECT_TRUE(RunAndNote(1, {"+200.0%"}));
}

TEST_F(TwoBranches, ABranchThatTookInItsTargetIsStillTheOneThatArrives) {
  KeepTwoGains();
  Git({"checkout", "topic"});
  Commit({{"more.sh", "echo 2"}});
  Git({"merge", "--no-edit", "main"});
  Merge("topic");
  EXPECT_TRUE(RunAndNote(1, {"+200.0%"}));
  // What was allowed for the merge does not hide the earlier, smaller steps.
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time +50.0% in all", "step *-20.0%", "step *+200.0%"}));
}

TEST_F(TwoBranches, TwoAcceptedSlowdownsPassTogether) {
  Commit({{"main.sh", "echo 40"}});
  Record({"--reason", "needed"});
  ASSERT_TRUE(RunAndNote(0));
  Git({"merge", "--squash", "topic"});
  repository().Commit();
  EXPECT_TRUE(RunAndNote(0));
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time +200.0% in all", "step *+50.0%"}));

  // Without the history the newer record decides, and the failure says what is missing.
  repository().Write(".git/shallow", Commit({{"notes.txt", "later"}}) + "\n");
  EXPECT_TRUE(Ended(Tool({"run"}), 1, {"accepted +*% on another branch", "git fetch --unshallow"}));
}

TEST_F(TwoBranches, TheTrendHasTheMergesOwnStepWhicheverCommitRan) {
  Gain(10);
  Git({"merge", "--squash", "topic"});
  const std::string squashed = repository().Commit();
  EXPECT_TRUE(RunAndNote(0, {"it can still be had"}));
  const Words events = {"time -25.0% in all", "step *-50.0%", "step *+50.0%"};
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, events));

  Git({"branch", "--delete", "--force", "topic"});
  Commit({{"notes.txt", "later"}});
  Squash(squashed);
  EXPECT_TRUE(RunAndNote(0, {"is used instead"}));
  const Ran later = Tool({"trend"});
  EXPECT_TRUE(Ended(later, 0, events));
  EXPECT_EQ(later.Count("accepted"), 1) << later;
}

TEST_F(TwoBranches, ASecondAcceptanceAfterAnUpdateCountsTheFirstOnce) {
  KeepTwoGains();
  Merge("main", "topic");
  Commit({{"more.sh", "echo 2"}});
  EXPECT_TRUE(
      Ended(Tool({"record"}, {{"PEAKGATE_BASE", "main"}}), 0, {"+200.0% against the base"}));
  repository().Commit();
  EXPECT_TRUE(Ended(Against("main"), 0, {"time +200.0% against the baseline before"}));
}

TEST_F(TwoBranches, AStackedAcceptanceCoversNothingOfTheBranchBelow) {
  Git({"checkout", "-b", "below"});
  Commit({{"main.sh", "echo 40"}});
  Accept("above", "below", {{"more.sh", "echo 2"}});
  Merge("above", "below");
  EXPECT_TRUE(Ended(Against("main"), 1, {"+300.0%"}));

  // The failure looks back beyond the record, where the cause is.
  Merge("below");
  EXPECT_TRUE(RunAndNote(1, {"+300.0%", "main.sh"}));
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time +300.0% in all"}));
}

TEST_F(TwoBranches, AnAcceptedStackLandsWholeBesideAnotherAcceptance) {
  Accept("above", "topic", {{"more.sh", "echo 2"}});
  Merge("above", "topic");
  Accept("other", "main", {{"main.sh", "echo 30"}});
  Merge("other");
  Git({"branch", "target"});
  Merge("topic");
  EXPECT_TRUE(Ended(Against("target"), 0, {"time +200.0% against the baseline before"}));
  EXPECT_TRUE(RunAndNote(0));
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time +350.0% in all"}));
}

TEST_F(TwoBranches, ABackportIsNotComparedWithTheBranchThatItCameFrom) {
  Git({"branch", "release"});
  Gain(10);
  Accept("fix", "main", {{"more.sh", "echo 2"}});
  Git({"checkout", "release"});
  Git({"cherry-pick", "main..fix"});
  Commit({{"notes.txt", "later"}});
  EXPECT_TRUE(Ended(Tool({"run", "--verbose"}), 0, {"code that this branch lacks"}));
  Commit({{"topic.sh", "echo 15"}});
  EXPECT_TRUE(Ended(Tool({"run"}), 1, {"+50.0%"}));
}

TEST_F(TwoBranches, ThreeAcceptancesHoldAfterAPrune) {
  Accept("second", "main", {{"more.sh", "echo 2"}});
  Accept("third", "main", {{"main.sh", "echo 30"}});
  for (const char* branch : {"topic", "second", "third"}) Merge(branch);
  EXPECT_TRUE(RunAndNote(0));
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time +350.0% in all"}));
  EXPECT_TRUE(Ended(Tool({"baselines", "prune", "--keep", "1"}), 0, {"Removed 1 record"}));
  repository().Commit();
  EXPECT_TRUE(Ended(Tool({"run"}), 0));
}

TEST_F(TwoBranches, TheTrendHasWhatAMergeCostAndItsRevert) {
  Accept("second", "main", {{"more.sh", "echo 4"}});
  Commit({{"more.sh", "echo 2"}});
  Merge("topic");
  Git({"branch", "first-merge"});
  EXPECT_TRUE(RunAndNote(0));
  Merge("second");
  EXPECT_TRUE(RunAndNote(0));
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time +200.0% in all", "step *+100.0%"}));
  Git({"revert", "--no-edit", "--mainline", "1", "first-merge"});
  EXPECT_TRUE(RunAndNote(0));
  EXPECT_TRUE(Ended(Tool({"trend"}), 0, {"time +100.0% in all", "step *-33.3%"}));
}

}  // namespace
}  // namespace peakgate
