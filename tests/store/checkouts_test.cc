#include <unistd.h>

#include "examples.h"

namespace peakgate {
namespace {

class OddCheckoutTest : public CheckoutTest {
 protected:
  // Ends with a squashed record, which takes all that a back end can do to find.
  void BuildHistory() {
    first_ = ChangeAndRecord({"A", "B"});
    Branch("topic");
    ChangeAndRecord({"A"});
    Switch("main");
    squashed_ = Squash("topic");
    Change();
  }

  void ExpectEverythingWorks(const fs::path& root) const {
    const auto repository = Open(root);
    ASSERT_TRUE(repository);
    EXPECT_EQ(repository->Root(), root);
    EXPECT_TRUE(repository->HasCommit(first_));
    EXPECT_FALSE(repository->HasCommit(std::string(first_.size(), 'a')));
    EXPECT_THAT(repository->ModifiedFiles(root / "baselines"), IsEmpty());
    EXPECT_EQ(FindIn(root, "A").commit, squashed_);
    EXPECT_FALSE(FindIn(root, "A").sources_differ);
    EXPECT_EQ(FindIn(root, "B").commit, first_);
    EXPECT_EQ(FindIn(root, "C", "HEAD~1").commit, squashed_);
    repository->Export(first_, repo().outside() / "export");
    EXPECT_EQ(ReadFile(repo().outside() / "export/code.cc"), "1");
  }

 private:
  std::string first_;
  std::string squashed_;
};
WITH_BOTH_BACK_ENDS(OddCheckoutTest);

TEST_P(OddCheckoutTest, TarballAndEmptyRepositoryHaveNoBaselineAndSayWhy) {
  EXPECT_EQ(Open(repo().outside()), nullptr);
  EXPECT_THAT(LookIn(repo().outside()).why_none, HasSubstr("not in a git repository"));
  EXPECT_EQ(LookIn(repo().root()).why_none, "the repository has no commit");
  EXPECT_THAT(FindAll(), IsEmpty());
}

TEST_P(OddCheckoutTest, BrokenRepositoryIsAnErrorAndNoTarball) {
  WriteFileAtomically(repo().outside() / "moved/.git", "gitdir: /nowhere/worktrees/x\n");
  EXPECT_THAT(ErrorTextOf([&] { Open(repo().outside() / "moved"); }),
              HasSubstr("cannot open the git repository"));
}

TEST_P(OddCheckoutTest, LinkedWorktreeWorks) {
  BuildHistory();
  repo().Git({"worktree", "add", "--quiet", "--detach", "../linked tree"});
  ChangeAndRecord({"A", "B"});
  ExpectEverythingWorks(repo().outside() / "linked tree");
}

TEST_P(OddCheckoutTest, ProjectThatIsASubmoduleWorks) {
  BuildHistory();
  const ScratchRepository outer;
  outer.Git({"submodule", "--quiet", "add", repo().root(), "third party/project"});
  outer.Commit();
  ExpectEverythingWorks(outer.root() / "third party/project");
}

TEST_P(OddCheckoutTest, CloneWithoutBlobsWorks) {
  BuildHistory();
  ExpectEverythingWorks(Clone({"--single-branch", "--filter=blob:none"}));
}

TEST_P(OddCheckoutTest, CloneWithoutTreesWorks) {
  BuildHistory();
  ExpectEverythingWorks(Clone({"--single-branch", "--filter=tree:0"}));
}

TEST_P(OddCheckoutTest, Sha256IdsWork) {
  Reinitialise({"--object-format=sha256"});
  BuildHistory();
  ExpectEverythingWorks(repo().root());
}

TEST_P(OddCheckoutTest, ReftableWorks) {
  if (testing::Value(ErrorTextOf([&] { Reinitialise({"--ref-format=reftable"}); }),
                     HasSubstr("unknown option"))) {
    GTEST_SKIP() << "reftable needs git 2.45 in PATH; this is " << repo().Git({"--version"});
  }
  ASSERT_TRUE(fs::exists(repo().root() / ".git/reftable"));
  BuildHistory();
  ExpectEverythingWorks(repo().root());
}

TEST_P(OddCheckoutTest, AnotherUsersRepositoryWorksOnceGitTrustsIt) {
  BuildHistory();
  // Only root can give a folder away. Otherwise git is told to act as if it had been.
  const bool given_away = ::geteuid() == 0 && ::chown(repo().root().c_str(), 12345, 12345) == 0;
  const VariableInScope pretend("GIT_TEST_ASSUME_DIFFERENT_OWNER", given_away ? "0" : "1");
  EXPECT_THAT(ErrorTextOf([&] { OpenWithGitProgram(repo().root()); }), HasSubstr("safe.directory"));
  WriteFileAtomically(repo().outside() / "gitconfig", "[safe]\ndirectory = *\n");
  const VariableInScope settings("GIT_CONFIG_GLOBAL", repo().outside() / "gitconfig");
  ExpectEverythingWorks(repo().root());
}

TEST_P(OddCheckoutTest, VariablesOfAGitHookAreNotFollowed) {
  BuildHistory();
  const ScratchRepository other;
  const VariableInScope folder("GIT_DIR", other.root() / ".git");
  const VariableInScope tree("GIT_WORK_TREE", other.root());
  const VariableInScope index("GIT_INDEX_FILE", other.outside() / "index");
  ExpectEverythingWorks(repo().root());
  EXPECT_FALSE(fs::exists(other.outside() / "index"));
}

TEST_P(OddCheckoutTest, ProjectAndStoreMayLieInASubfolderBehindALink) {
  const std::string first = Change("a project/code.cc");
  fs::create_directory_symlink(repo().root(), repo().outside() / "link");
  const fs::path project = repo().outside() / "link/a project";
  EXPECT_EQ(Open(project)->Root(), repo().root());
  Record record = ExampleRecord(kExampleCommit);
  record.source_hash = Open(project)->SourceHash(first, project / "baselines/");
  AddRecord(project / "baselines", record);
  const std::string adder = repo().Commit();
  EXPECT_EQ(FindIn(project).commit, adder);
  EXPECT_FALSE(FindIn(project).sources_differ);
}

TEST_P(OddCheckoutTest, DepthOneCloneUsesTheNewestRecordInTheTree) {
  const std::string older = ChangeAndRecord({"A", "B"});
  const std::string newest = Change();
  RecordHead({"A"});
  RecordHead({"A"}, kOtherHardware);
  repo().Commit();
  const fs::path clone = Clone({"--depth=1"});
  Record leftover = ExampleRecord(kExampleCommit, {"A", "C"});
  leftover.recordings[0].time = "2030-01-01T00:00:00Z";
  AddRecord(clone / "baselines", leftover);

  const Baseline baseline = FindIn(clone);
  EXPECT_EQ(baseline.commit, newest);
  EXPECT_EQ(baseline.record->fingerprint.id, kOurHardware);
  EXPECT_EQ(baseline.distance, std::nullopt);

  EXPECT_FALSE(Open(clone)->HasCommit(newest));
  EXPECT_EQ(FindIn(clone, "B").commit, older);
  EXPECT_THAT(LookIn(clone, "C").why_none, HasSubstr("git fetch --unshallow"));
  EXPECT_THAT(ErrorTextOf([&] { FindIn(clone, "A", "HEAD~1"); }),
              HasSubstr("git fetch --unshallow"));

  // Nothing says that a damaged record was not the newest.
  fs::resize_file(FindIn(clone, "B").record->file, 10);
  EXPECT_THAT(ErrorTextOf([&] { FindIn(clone); }), HasSubstr(older));
}

TEST_P(OddCheckoutTest, ShallowCloneUsesTheHistoryThatItHas) {
  BuildHistory();
  const fs::path clone = Clone({"--depth=3"});
  EXPECT_EQ(FindIn(clone, "A").distance, 1);
  EXPECT_EQ(FindIn(clone, "B").distance, std::nullopt);
  EXPECT_EQ(FindIn(clone, "B", "HEAD~2").distance, 2);
}

TEST_P(OddCheckoutTest, CommitBeyondTheCutIsNotTakenForSquashed) {
  const std::string recorded = Change();
  Change();
  AddRecord(Store(), ExampleRecord(recorded));
  repo().Commit();
  const Baseline baseline = FindIn(Clone({"--depth=2"}));
  EXPECT_EQ(baseline.commit, recorded);
  EXPECT_EQ(baseline.distance, std::nullopt);
}

}  // namespace
}  // namespace peakgate
