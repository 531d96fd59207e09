#include "commands/bisect/culprit.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cmath>
#include <map>

#include "commands/bisect/conclusion.h"
#include "commands/bisect/gate_run.h"
#include "core/system/error.h"
#include "support/scratch_repository.h"

namespace peakgate::bisect {
namespace {

using testing::HasSubstr;

// Real commits, whose times are given and not measured. The tolerance is 10%.
class BisectHistory : public testing::Test {
 protected:
  static constexpr double kBroken = 0;

  std::string Add(const std::vector<std::string>& parents, double time) {
    std::vector<std::string> arguments = {"commit-tree", tree_, "-m",
                                          fmt::format("number {}", times_.size())};
    for (const std::string& parent : parents) arguments.insert(arguments.end(), {"-p", parent});
    std::string commit = scratch_.Git(arguments);
    times_[commit] = time;
    return commit;
  }

  std::vector<std::string> AddLine(const std::string& parent, const std::vector<double>& times) {
    std::vector<std::string> line;
    line.reserve(times.size());
    for (const double time : times)
      line.push_back(Add({line.empty() ? parent : line.back()}, time));
    return line;
  }

  Step CompareTimes(const std::string& earlier, const std::string& later) const {
    if (times_.at(earlier) == kBroken || times_.at(later) == kBroken) {
      return {.why_unknown = "it does not build"};
    }
    const double ratio = times_.at(later) / times_.at(earlier);
    const Interval interval{ratio - 0.005, ratio, ratio + 0.005};
    if (std::abs(ratio - 1.1) < 0.005) return {Speed::kUnknown, interval, "inconclusive"};
    return {ratio > 1.1 ? Speed::kSlow : Speed::kFast, interval};
  }

  Culprit Find(const std::string& from, const std::string& tip, std::size_t max_steps = 30) const {
    return FindCulprit(
        *repository_, from, tip,
        [this](const std::string& a, const std::string& b) { return CompareTimes(a, b); },
        max_steps);
  }

  std::string Text(const Culprit& culprit) const {
    return DescribeCulprit(*repository_, culprit, scratch_.root() / "baselines", 0.1);
  }

  ScratchRepository scratch_;
  std::string tree_ = scratch_.Git({"write-tree"});
  std::map<std::string, double> times_;
  std::string root_ = Add({}, 100);
  std::unique_ptr<Repository> repository_ = OpenRepository(scratch_.root());
};

TEST_F(BisectHistory, StepsOverBrokenCommits) {
  const auto line = AddLine(root_, {100, kBroken, kBroken, kBroken, 100, 200, 200, 200});
  const Culprit culprit = Find(root_, line.back());
  EXPECT_EQ(culprit.kind, Culprit::Kind::kCommit);
  EXPECT_EQ(culprit.suspects, std::vector{line[5]});
  EXPECT_THAT(Text(culprit), HasSubstr(fmt::format("commit is {:.10} number 6\n", line[5])));
}

TEST_F(BisectHistory, BrokenCommitsBeforeTheFirstSlowOneAreAllSuspects) {
  const auto line = AddLine(root_, {100, kBroken, kBroken, 200, 200});
  const Culprit culprit = Find(root_, line.back());
  EXPECT_EQ(culprit.kind, Culprit::Kind::kRange);
  EXPECT_THAT(culprit.suspects, testing::ElementsAre(line[1], line[2], line[3]));
  EXPECT_THAT(Text(culprit), HasSubstr("these 3 commits; the last is slow, and the others could"));
  EXPECT_THAT(Text(Find(root_, line.back(), 1)), HasSubstr("Raise --max-steps"));
}

TEST_F(BisectHistory, SmallStepsAreGradualAlsoWhereOneIsInconclusive) {
  for (const double near : {108.0, 110.0}) {
    const auto line = AddLine(root_, {103, 106, near, 112, 115});
    const Culprit culprit = Find(root_, line.back());
    EXPECT_EQ(culprit.kind, Culprit::Kind::kGradual);
    EXPECT_THAT(Text(culprit), HasSubstr(fmt::format("add up to over 10% at {:.10}", line[3])));
  }
}

TEST_F(BisectHistory, InconclusiveLastStepIsNotCalledCertain) {
  const auto line = AddLine(root_, {105, 115.5, 116});
  EXPECT_THAT(Text(Find(root_, line.back())),
              HasSubstr(fmt::format("seems to be {:.10}", line[1])));
}

TEST_F(BisectHistory, TipThatIsNotSlowOnceRebuiltIsNotBlamed) {
  const auto line = AddLine(root_, {100, 100, 100});
  EXPECT_THAT(Text(Find(root_, line.back())), HasSubstr("No commit was found"));
  EXPECT_EQ(Find(root_, root_).kind, Culprit::Kind::kNotReproduced);
}

TEST_F(BisectHistory, FollowsAMergeIntoABranchThatForkedBeforeAGain) {
  const std::string baseline = Add({root_}, 50);
  const auto branch = AddLine(root_, {100, 100, 200, 200});  // all slower than the baseline
  const std::string merge = Add({Add({baseline}, 50), Add({root_}, 100), branch.back()}, 100);
  const Culprit culprit = Find(baseline, Add({merge}, 100));
  EXPECT_EQ(culprit.kind, Culprit::Kind::kCommit);
  EXPECT_EQ(culprit.suspects, std::vector{branch[2]});
  EXPECT_THAT(Text(culprit), HasSubstr(fmt::format("merged by {:.10}", merge)));
}

TEST_F(BisectHistory, MergeOfTwoFastSidesIsItselfToBlame) {
  const std::string merge = Add({Add({root_}, 100), Add({root_}, 100)}, 200);
  EXPECT_EQ(Find(root_, merge).suspects, std::vector{merge});
  EXPECT_THAT(Text(Find(root_, merge)), HasSubstr("Neither branch is slow alone"));
  EXPECT_THAT(Text(Find(root_, Add({Add({root_}, 100), Add({root_}, kBroken)}, 200))),
              HasSubstr("The merged branch could not be judged: it does not build"));
}

TEST_F(BisectHistory, BaselineMayLieBehindASecondParent) {
  const auto branch = AddLine(root_, {100, 100, 200});
  const std::string aside = Add({root_}, 100);
  EXPECT_EQ(Find(branch[0], Add({aside, branch[2]}, 200)).suspects, std::vector{branch[2]});
  EXPECT_THROW(Find(aside, branch[2]), Error);
}

TEST(BisectVariables, AreModifiedAsCtestDoes) {
  const Variables before = {{"A", "a"}, {"B", "b"}, {"C", "c"}, {"D", "d"}};
  EXPECT_EQ(Modified(before, {"A=path_list_prepend:/x:y", "A=string_append:=!",
                              "B=unset:", "C=set:1", "C=reset:", "D=cmake_list_append:e",
                              "E=path_list_append:/e", "F=set:f", "F=reset:"}),
            (Variables{{"A", "/x:y:a=!"}, {"C", "c"}, {"D", "d;e"}, {"E", "/e"}}));
}

}  // namespace
}  // namespace peakgate::bisect
