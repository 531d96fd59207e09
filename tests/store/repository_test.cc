#include "store/git/repository.h"

#include "examples.h"

namespace peakgate {
namespace {

class RepositoryTest : public CheckoutTest {
 protected:
  std::vector<std::string> Modified() const { return Open()->ModifiedFiles(Store()); }

  fs::path Export(const std::string& commit) const {
    fs::path folder = repo().outside() / "exports/-an export";
    fs::remove_all(folder);
    Open()->Export(commit, folder);
    return folder;
  }

  // "lib" holds "deep". Returns the commit that adds them.
  std::string AddNestedSubmodules() const {
    const ScratchRepository inner;
    inner.Write("inner.cc", "old inner");
    inner.Commit();
    const ScratchRepository middle;
    middle.Write("middle.cc", "old middle");
    middle.Git({"submodule", "--quiet", "add", inner.root(), "deep"});
    middle.Commit();
    repo().Git({"submodule", "--quiet", "add", "--name", "a.name", middle.root(), "lib"});
    repo().Git({"submodule", "--quiet", "update", "--init", "--recursive"});
    return repo().Commit();
  }

  std::string TreeOf(const std::string& entries) const {
    return RunCaptured({{"git", "mktree"}, repo().root(), CleanVariables()}, entries)
        .output.substr(0, 40);
  }
};
WITH_BOTH_BACK_ENDS(RepositoryTest);

TEST_P(RepositoryTest, ChangesSinceACommitLeaveOutTheStore) {
  repo().Write("gone.cc", "1");
  repo().Write("lib", "a file that becomes a folder");
  repo().Write("same/edited.cc", "1");
  const std::string base = ChangeAndRecord();
  fs::remove(repo().root() / "gone.cc");
  fs::remove(repo().root() / "lib");
  repo().Write("lib/deep/new.cc", "1");
  const std::string tip = repo().Commit("Move the library\n\nWhy.");
  repo().Write("same/edited.cc", "2");

  const Changes changes = Open()->ChangesSince(base, std::nullopt, Store(), 1);
  EXPECT_EQ(changes.commit_count, 2);
  ASSERT_EQ(changes.commits.size(), 1);
  EXPECT_EQ(changes.commits[0].id, tip);
  EXPECT_EQ(changes.commits[0].subject, "Move the library");
  EXPECT_THAT(changes.files, ElementsAre("gone.cc", "lib", "lib/deep/new.cc", "same/edited.cc"));
  EXPECT_THAT(Open()->ChangesSince(tip, tip, Store(), 9).files, IsEmpty());
}

TEST(Libgit2, ServesPlainAndShallowClonesWithoutTheGitProgram) {
  const ScratchRepository repo;
  repo.Write("code.cc", "1");
  const std::string recorded = repo.Commit();
  AddRecord(repo.root() / "baselines", ExampleRecord(recorded));
  repo.Commit();
  repo.Write("code.cc", "changed");
  GitIn(repo.outside(), {"clone", "--quiet", "--depth=1", "file://" + repo.root().string(), "cut"});
  const VariableInScope no_git("PATH", repo.outside());
  const auto repository = OpenRepository(repo.root());
  const BaselineQuery query{.store = repo.root() / "baselines", .suite = "suite"};
  EXPECT_EQ(FindBaseline(repository.get(), query, "A").baseline.value().commit, recorded);
  const fs::path cut = repo.outside() / "cut";
  EXPECT_TRUE(
      FindBaseline(OpenRepository(cut).get(), {cut / "baselines", "", "suite"}, "A").baseline);
  EXPECT_THAT(repository->ModifiedFiles(query.store), ElementsAre("code.cc"));
  EXPECT_THAT(ErrorTextOf([&] { repository->Export(recorded, repo.outside() / "export"); }),
              HasSubstr("cannot run git"));
}

TEST_P(RepositoryTest, HasOnlyCommitsAndOnlyByFullId) {
  const std::string commit = Change();
  const auto repository = Open();
  EXPECT_EQ(repository->Head(), commit);
  EXPECT_TRUE(repository->HasCommit(commit));
  EXPECT_FALSE(repository->HasCommit(repo().Git({"rev-parse", "HEAD^{tree}"})));
  EXPECT_FALSE(repository->HasCommit("--all"));
  EXPECT_THROW(repository->SourceHash(kExampleCommit, Store()), Error);
  EXPECT_THROW(Export(kExampleCommit), Error);
  EXPECT_THROW(Export("--empty"), Error);
}

TEST_P(RepositoryTest, ModifiedFilesAreTheTrackedOnesOutsideTheStore) {
  for (const char* file : {"edited ü", "gone", "same", "baselines/x", "baselines.md"}) {
    repo().Write(file, "old");
  }
  repo().Commit();
  repo().Write("untracked", "");
  repo().Write("same", "old");
  EXPECT_THAT(Modified(), IsEmpty());
  for (const char* file : {"edited ü", "staged", "baselines/x", "baselines.md"}) {
    repo().Write(file, "newer");
  }
  repo().Git({"add", "staged"});
  fs::remove(repo().root() / "gone");
  const std::string index = ReadFile(repo().root() / ".git/index");
  EXPECT_THAT(Modified(), ElementsAre("baselines.md", "edited ü", "gone", "staged"));
  EXPECT_EQ(ReadFile(repo().root() / ".git/index"), index);
}

TEST_P(RepositoryTest, EditedSubmoduleIsModifiedEvenIfGitIsToldToIgnoreIt) {
  AddNestedSubmodules();
  repo().Write("lib/untracked", "");
  EXPECT_THAT(Modified(), IsEmpty());
  repo().Git({"config", "submodule.a.name.ignore", "all"});
  repo().Write("lib/deep/inner.cc", "edited");
  EXPECT_THAT(Modified(), ElementsAre("lib"));
}

TEST_P(RepositoryTest, SparseCheckoutIsCleanAndExportsInFull) {
  Change("kept/a");
  const std::string commit = Change("left out/b");
  repo().Git({"sparse-checkout", "set", "kept"});
  ASSERT_FALSE(fs::exists(repo().root() / "left out"));
  EXPECT_THAT(Modified(), IsEmpty());
  EXPECT_EQ(ReadFile(Export(commit) / "left out/b"), "2");
}

TEST_P(RepositoryTest, SourceHashSeesAllButTheStore) {
  const auto hash = [&](const std::string& commit) {
    return Open()->SourceHash(commit, repo().root() / "perf/store");
  };
  const std::string first = hash(Change());
  EXPECT_EQ(hash(Change("perf/store/record")), first);
  const std::string second = hash(Change("perf/suite.cc"));
  EXPECT_NE(second, first);
  fs::permissions(repo().root() / "code.cc", fs::perms::owner_all);
  EXPECT_NE(hash(repo().Commit()), second);
}

TEST_P(RepositoryTest, ExportKeepsEveryFileModeAndLinkAndLeavesTheCheckoutAlone) {
  repo().Write(".gitattributes", "tests export-ignore\n");
  repo().Write("tests/perf.cc", "old");
  repo().Write("run.sh", "");
  fs::permissions(repo().root() / "run.sh", fs::perms::owner_all);
  fs::create_symlink("tests/perf.cc", repo().root() / "link");
  const std::string commit = repo().Commit();
  Change("tests/perf.cc");
  const std::string index = ReadFile(repo().root() / ".git/index");

  const fs::path folder = Export(commit);
  EXPECT_EQ(ReadFile(folder / "tests/perf.cc"), "old");
  EXPECT_EQ(fs::read_symlink(folder / "link"), "tests/perf.cc");
  EXPECT_NE(fs::status(folder / "run.sh").permissions() & fs::perms::owner_exec, fs::perms::none);
  EXPECT_EQ(GitIn(folder, {"rev-parse", "HEAD"}), commit);
  EXPECT_EQ(GitIn(folder, {"status", "--porcelain"}), "");
  fs::remove_all(folder / ".git");
  EXPECT_EQ(std::distance(fs::recursive_directory_iterator(folder.parent_path()), {}), 6);
  EXPECT_EQ(ReadFile(repo().root() / ".git/index"), index);
  EXPECT_EQ(ReadFile(repo().root() / "tests/perf.cc"), "1");
  EXPECT_THAT(ErrorTextOf([&] { Open()->Export(commit, folder); }), HasSubstr("not empty"));
}

TEST_P(RepositoryTest, ExportHasNestedSubmodulesAsTheCommitHadThem) {
  const std::string commit = AddNestedSubmodules();
  repo().Write("lib/deep/inner.cc", "new");
  repo().Write("lib/middle.cc", "new");
  for (const char* folder : {"lib/deep", "lib", "."}) {
    GitIn(repo().root() / folder, {"commit", "--quiet", "--all", "--message=new"});
  }
  const auto expect_old_files = [&] {
    const fs::path folder = Export(commit);
    EXPECT_EQ(ReadFile(folder / "lib/middle.cc"), "old middle");
    EXPECT_EQ(ReadFile(folder / "lib/deep/inner.cc"), "old inner");
  };
  expect_old_files();
  EXPECT_THAT(Modified(), IsEmpty());
  repo().Git({"rm", "--quiet", "--force", "lib"});
  repo().Commit();
  expect_old_files();
  fs::remove_all(repo().root() / ".git/modules");
  EXPECT_THAT(ErrorTextOf([&] { Export(commit); }), HasSubstr("git submodule update"));
}

TEST_P(RepositoryTest, SubmoduleThatIsNotCheckedOutStaysEmpty) {
  const std::string commit = AddNestedSubmodules();
  Open(Clone({}))->Export(commit, repo().outside() / "export");
  EXPECT_TRUE(fs::is_empty(repo().outside() / "export/lib"));
}

TEST_P(RepositoryTest, ExportRefusesAPathThatLeavesItsFolder) {
  Change();
  const std::string files = repo().Git({"rev-parse", "HEAD^{tree}"});
  const std::string tree = TreeOf(fmt::format("040000 tree {}\t..\n", files));
  const std::string commit = repo().Git({"commit-tree", "-m", "bad path", tree});
  EXPECT_THAT(ErrorTextOf([&] { Export(commit); }), HasSubstr("invalid path"));
  EXPECT_FALSE(fs::exists(repo().outside() / "exports/code.cc"));
}

}  // namespace
}  // namespace peakgate
