#include "store/trend/trend.h"

#include <cmath>
#include <future>
#include <numbers>

#include "core/system/text.h"
#include "examples.h"
#include "store/trend/notes_ref.h"
#include "store/trend/recorded_runs.h"

namespace peakgate {
namespace {

NotedWorkload WorkloadAgainst(const std::string& baseline, std::optional<double> recorded = {},
                              const std::string& reason = "") {
  return {"suite", "A", "time", 0.03, baseline, reason, recorded};
}

NotedRun RunWithRatio(const NotedWorkload& workload, double ratio, const std::string& job = "",
                      const std::string& hardware = kOurHardware) {
  return {"2026-01-31T12:00:00Z",
          hardware,
          job,
          {&workload},
          {{static_cast<float>(std::log(ratio)), 0.005F}}};
}

class TrendTest : public testing::Test {
 protected:
  const ScratchRepository& repo() const { return repo_; }
  fs::path Store() const { return repo_.root() / "baselines"; }
  std::vector<std::string>& warnings() { return warnings_; }

  std::string Commit(const std::string& subject) const {
    repo_.Git({"commit", "--quiet", "--allow-empty", "--message", subject});
    return repo_.Git({"rev-parse", "HEAD"});
  }

  std::string Noted(const std::string& subject, const NotedWorkload& workload, double ratio,
                    const std::string& hardware = kOurHardware) const {
    std::string commit = Commit(subject);
    AddToNote(*OpenRepository(repo_.root()), commit, RunWithRatio(workload, ratio, "", hardware));
    return commit;
  }

  Trend Read(const fs::path& root = {}) {
    return ReadTrend(OpenRepository(root.empty() ? repo_.root() : root).get(), {Store()},
                     warnings_);
  }

  // Of the worst series: "slow +20.0%", or "slow: its reason" for a record.
  std::vector<std::string> Events() {
    const Trend trend = Read();
    std::vector<std::string> events;
    for (const TrendEvent& event : trend.series.at(0).events) {
      events.push_back(trend.commits.at(event.to).subject +
                       (event.kind == TrendEvent::Kind::kRecord ? ": " + event.reason + event.remark
                                                                : " " + FormatChange(event.ratio)));
    }
    return events;
  }

 private:
  VariableInScope no_user_settings_{"GIT_CONFIG_GLOBAL", "/dev/null"};
  ScratchRepository repo_;
  std::vector<std::string> warnings_;
};

TEST(TrendNote, ReadsBackWhatWasWrittenAndKeepsTextInItsField) {
  NotedWorkload first = WorkloadAgainst(kExampleCommit, 1.25, "why");
  first.earlier_changes = {{"0123456789", 0.5}};
  first.base = first.stand_in = kExampleCommit;
  first.measured = {kExampleCommit, 1.5};
  const NotedWorkload second = {"other", "B [a\tb\nworkload]", "allocations", 0, kExampleCommit};
  const NotedRun run{"t", "h", "a\tjob", {&first, &second}, {{0.25F, 0.5F, true, 1}, {}}, "tree"};
  NoteParser parser([&](const std::string&) { return FormatWorkloadList(run); });
  const NotedRun read = parser.Parse(Trim(FormatNoteLine(run, kExampleCommit)));
  ASSERT_EQ(read.workloads.size(), 2);
  EXPECT_EQ(*read.workloads[0], first);
  EXPECT_EQ(read.workloads[1]->key, "B [a?b?workload]");
  EXPECT_EQ(read.job, "a?job");
  EXPECT_EQ(FormatNoteLine(read, kExampleCommit), FormatNoteLine(run, kExampleCommit));
}

TEST(TrendNote, ALineThatIsCutOffAnywhereIsDamaged) {
  const NotedWorkload workload = WorkloadAgainst(kExampleCommit);
  const NotedRun run = RunWithRatio(workload, 1.5);
  NoteParser parser([&](const std::string&) { return FormatWorkloadList(run); });
  const std::string line(Trim(FormatNoteLine(run, kExampleCommit)));
  for (std::size_t size = 0; size < line.size(); ++size)
    EXPECT_THAT(ErrorTextOf([&] { parser.Parse(line.substr(0, size)); }), HasSubstr("is damaged"));
}

TEST_F(TrendTest, AGainStaysAfterItIsRecordedAndOnAnotherRunner) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  Noted("same", first, 1);
  // The run of the recorded commit outranks the record's own ratio.
  const NotedWorkload kept = WorkloadAgainst(Noted("fast", first, 0.7), 0.8, "kept");
  Noted("record", kept, 1, kOtherHardware);
  Noted("slow", kept, 1.1);
  EXPECT_THAT(Events(), ElementsAre("fast -30.0%", "record: kept", "slow +10.0%"));
  const TrendSeries series = Read().series.at(0);
  EXPECT_NEAR(series.ratio, 0.77, 0.001);
  EXPECT_NEAR(series.loss, 1.1, 0.001);
}

TEST_F(TrendTest, AStandInFollowsTheLineAndTheRecordsThatNoRunSaw) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  Noted("same", first, 1);
  Noted("fast", first, 0.7);
  NotedWorkload accepted = WorkloadAgainst(kExampleCommit, 1.2, "checks");
  accepted.earlier_changes = {{first.baseline, 3}, {std::string(40, 'e'), 1.5}};
  accepted.stand_in = std::string(40, 'd');
  Noted("merge", accepted, 1);
  EXPECT_THAT(Events(), ElementsAre("fast -30.0%", "merge +80.0%", "merge: checks"));
}

TEST_F(TrendTest, AStandInDoesNotRepeatAKeptGainThatARunHasMeasured) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  NotedWorkload accepted = WorkloadAgainst(kExampleCommit, 1.5, "checks");
  accepted.base = Noted("same", first, 1);
  accepted.earlier_changes = {{Noted("fast", first, 0.5), 0.5}};
  accepted.stand_in = std::string(40, 'd');
  Noted("merge", accepted, 1);
  EXPECT_THAT(Events(), ElementsAre("fast -50.0%", "merge +50.0%", "merge: checks"));
}

TEST_F(TrendTest, ARecordOfWhatTheLineHadLostDoesNotCountItTwice) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  Noted("same", first, 1);
  Noted("slow", first, 1.5);
  Noted("merge", WorkloadAgainst(kExampleCommit, 1.5, "so be it"), 1);
  EXPECT_THAT(Events(), ElementsAre("slow +50.0%", "merge: so be it"));
}

TEST_F(TrendTest, ACreepStaysOnceItsLastStepIsAccepted) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  for (const double ratio : {1.0, 1.012, 1.025}) Noted("small", first, ratio);
  NotedWorkload accepted = WorkloadAgainst(kExampleCommit, 1.02, "so be it");
  accepted.base = repo().Git({"rev-parse", "HEAD"});
  Noted("merge", accepted, 1);
  EXPECT_THAT(Events(), ElementsAre(testing::StartsWith("merge +4."), "merge: so be it"));
}

TEST_F(TrendTest, ACheaperInputHidesNoSlowerCode) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  const auto fails = [&](const std::string& subject, double whole) {
    NotedRun run = RunWithRatio(first, whole);
    run.ratios[0].of_code = std::numbers::ln2_v<float>;
    AddToNote(*OpenRepository(repo().root()), Commit(subject), run);
  };
  Noted("same", first, 1);
  fails("both", 0.6);
  fails("still", 0.6);
  Noted("fixed", first, 0.3);
  fails("again", 0.6);
  EXPECT_THAT(Events(), ElementsAre("both +100.0%", "fixed -85.0%", "again +100.0%"));
}

TEST_F(TrendTest, ANoteThatGitCopiedToOtherCodeIsNotItsRun) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  Noted("same", first, 1);
  Noted("slow", first, 2);
  repo().Git({"config", "notes.rewriteRef", "refs/notes/*"});
  repo().Git({"commit", "--amend", "--allow-empty", "--message", "reworded"});
  EXPECT_THAT(Events(), ElementsAre("reworded +100.0%"));
  repo().Write("code", "fixed");
  repo().Git({"add", "code"});
  repo().Git({"commit", "--amend", "--message", "fixed"});
  EXPECT_THAT(Events(), IsEmpty());
}

TEST_F(TrendTest, WhatAChangeCostsOnOtherHardwareIsNoStep) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  Noted("same", first, 1);
  Noted("slow", first, 1.5);
  Noted("elsewhere", first, 1.7, kOtherHardware);
  EXPECT_THAT(Events(), ElementsAre("slow +50.0%"));
}

TEST_F(TrendTest, EachJobHasItsOwnSeriesAndTheWorstIsFirst) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  for (const double ratio : {1, 2}) {
    const std::string commit = Noted("change", first, 1);
    AddToNote(*OpenRepository(repo().root()), commit, RunWithRatio(first, ratio, "clang"));
  }
  const std::vector<TrendSeries> series = Read().series;
  ASSERT_EQ(series.size(), 2);
  EXPECT_EQ(series[0].job, "clang");
  EXPECT_NEAR(series[0].loss, 2, 0.001);
  EXPECT_THAT(series[1].events, IsEmpty());
}

TEST_F(TrendTest, ADamagedOrNewerNoteIsNamedPassedOverAndKept) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  Noted("same", first, 1);
  const std::string damaged = Commit("damaged");
  repo().Git({"notes", "--ref", kNotesRef, "add", "-m", "<<<<<<< ours"});
  const std::string newer = Commit("newer");
  repo().Git({"notes", "--ref", kNotesRef, "add", "-m", "peakgate-run 2\tanything"});
  AddToNote(*OpenRepository(repo().root()), newer, RunWithRatio(first, 2));
  EXPECT_THAT(Events(), ElementsAre("newer +100.0%"));
  EXPECT_THAT(warnings(),
              ElementsAre(AllOf(HasSubstr(ShortCommit(damaged)), HasSubstr("is damaged")),
                          AllOf(HasSubstr(ShortCommit(newer)), HasSubstr("has format 2"),
                                HasSubstr("upgrade peakgate"))));
  EXPECT_EQ(Read().unread_notes, 2);
}

TEST_F(TrendTest, ABranchThatMergedItsTargetShowsTheTargetsLine) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  Noted("same", first, 1);
  repo().Git({"branch", "topic"});
  Noted("slow", first, 2);
  repo().Git({"checkout", "--quiet", "topic"});
  Commit("own");
  repo().Git({"merge", "--quiet", "--no-edit", "main"});
  EXPECT_THAT(Events(), ElementsAre("slow +100.0%"));
}

TEST_F(TrendTest, JobsThatPushAtOnceLoseNothing) {
  const NotedWorkload first = WorkloadAgainst(Commit("start"));
  const std::array commits = {Commit("one"), Commit("two")};
  const fs::path remote = repo().outside() / "remote";
  GitIn(repo().outside(), {"clone", "--quiet", "--bare", repo().root(), remote});
  std::vector<std::unique_ptr<Repository>> clones;
  for (std::size_t job = 0; job < 4; ++job) {
    const std::string name = std::to_string(job);
    GitIn(repo().outside(), {"clone", "--quiet", remote, name});
    clones.push_back(OpenRepository(repo().outside() / name));
    AddToNote(*clones.back(), commits.at(job % 2), RunWithRatio(first, 1, name));
  }
  std::vector<std::future<void>> pushes;
  pushes.reserve(clones.size());
  for (const auto& clone : clones)
    pushes.push_back(std::async(std::launch::async, [&] { PushNotes(*clone, "origin"); }));
  for (std::future<void>& push : pushes) push.get();

  GitIn(remote, {"gc", "--quiet", "--prune=now"});
  FetchNotes(*OpenRepository(repo().root()), remote);
  EXPECT_EQ(Read().series.size(), 4);
  EXPECT_THAT(warnings(), IsEmpty());
}

TEST_F(TrendTest, ARefusedPushEndsWithTheRemotesWordsAndWithoutItsToken) {
  Noted("same", WorkloadAgainst(kExampleCommit), 1);
  const fs::path remote = repo().outside() / "remote";
  GitIn(repo().outside(), {"init", "--quiet", "--bare", remote});
  GitIn(remote, {"config", "receive.hideRefs", "refs/notes"});
  const auto repository = OpenRepository(repo().root());
  EXPECT_THAT(ErrorTextOf([&] { PushNotes(*repository, remote); }),
              AllOf(HasSubstr("cannot push refs/notes/peakgate"), HasSubstr("hidden ref")));
  EXPECT_THAT(ErrorTextOf([&] { PushNotes(*repository, "file://me:secret@"); }),
              AllOf(HasSubstr("cannot"), testing::Not(HasSubstr("secret"))));
}

TEST_F(TrendTest, RecordsStandInBeforeTheFirstNote) {
  int second = 0;
  const auto record = [&](const std::string& subject, double seconds, std::optional<double> ratio) {
    Record one = ExampleRecord(Commit(subject));
    one.recordings[0].time = fmt::format("2026-01-31T12:00:0{}Z", ++second);
    one.recordings[0].workloads["A"].amount = seconds;
    one.recordings[0].workloads["A"].ratio = ratio;
    one.recordings[0].environment.compiler = subject == "first" ? "GNU 12" : "GNU 13";
    AddRecord(Store(), one);
    return one.commit;
  };
  record("first", 1, {});
  record("noisy day", 1.3, {});
  const std::string last = record("replayed", 1.3, 2);
  EXPECT_THAT(Events(), ElementsAre(AllOf(HasSubstr("noisy day: "), HasSubstr("GNU 12")),
                                    "replayed +100.0%"));
  Noted("noted", WorkloadAgainst(last, 2), 1.5);
  EXPECT_THAT(Events(), ElementsAre(testing::_, "replayed +100.0%", "noted +50.0%"));
}

TEST_F(TrendTest, RecordsFollowTheCommitsAndOnlyTheLatestAreRead) {
  const auto add = [&](const std::string& commit, const std::string& time) {
    Record record = ExampleRecord(commit);
    record.recordings[0].time = time;
    WriteFileQuickly(Store() / kOurHardware / commit / "suite.json", FormatRecord(record));
  };
  // Commits that are not in the repository, and an old one that was recorded last.
  for (int i = 0; i < 50; ++i)
    add(fmt::format("{:040}", 99 - i), fmt::format("2001-01-01T00:00:{:02}Z", i));
  const std::string own = Commit("old");
  add(own, "2999-01-01T00:00:00Z");
  add(kExampleCommit, "2998-01-01T00:00:00Z");
  WriteFileQuickly(Store() / kOurHardware / std::string(40, 'f') / "suite.json", "<<<<<<< a");

  const std::vector<TrendCommit> commits = Read().commits;
  ASSERT_EQ(commits.size(), kMostRecordsShown);
  EXPECT_EQ(commits[0].id, fmt::format("{:040}", 87));
  EXPECT_EQ(commits[38].id, own);
  EXPECT_EQ(commits[39].id, kExampleCommit);
  EXPECT_THAT(warnings(), ElementsAre(HasSubstr("ffff/suite.json")));
}

}  // namespace
}  // namespace peakgate
