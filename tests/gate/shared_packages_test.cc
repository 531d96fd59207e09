#include "gate/regression/shared_packages.h"

#include <gtest/gtest.h>

#include "support/scratch_repository.h"

namespace peakgate {
namespace {

PackageUse UsingDep(const std::string& version, const fs::path& file = "/env/dep.py") {
  return {{file}, {{"dep", {.version = version, .used = {file}}}}};
}

class SharedPackages : public testing::Test {
 protected:
  // Commits the first text, and leaves the second in the work tree.
  void Edit(const std::string& file, const std::string& before, const std::string& after) {
    repository_.Write(file, before);
    commit_ = repository_.Commit();
    repository_.Write(file, after);
  }

  std::vector<LockChange> Changes() const {
    return LockChangesSince({.repository = OpenRepository(repository_.root()),
                             .settings = {.baselines = repository_.root() / "baselines"}},
                            commit_);
  }

  bool Fails(const PackageUse& old_side, const PackageUse& today) const {
    return !FindSharedPackages(Changes(), old_side, today).empty();
  }

  ScratchRepository repository_;
  std::string commit_;
};

TEST_F(SharedPackages, BumpFailsUnlessEachSideHasItsOwnVersion) {
  Edit("requirements.txt", "dep==1\n", "dep==2\n");
  EXPECT_FALSE(FindSharedPackages(Changes(), UsingDep("2"), UsingDep("2")).at(0).is_stale);
  EXPECT_TRUE(
      FindSharedPackages(Changes(), UsingDep("1", "/tree/dep.py"), UsingDep("1")).at(0).is_stale);
  EXPECT_FALSE(Fails(UsingDep("1", "/tree/dep.py"), UsingDep("2")));
}

TEST_F(SharedPackages, PackageThatASideDoesNotUseIsLeftOut) {
  Edit("requirements.txt", "dep==1\n", "dep==2\n");
  const PackageUse unused{{"/lib/libdep.so"}, {{"dep", {.version = "2"}}}};
  EXPECT_FALSE(Fails(unused, unused));
  EXPECT_FALSE(Fails(unused, UsingDep("2")));
}

TEST_F(SharedPackages, CommentsHashesAndMovesChangeNoEntry) {
  repository_.Write("requirements-base.txt", "");
  Edit("requirements.txt", "dep==1 --hash=a --hash=b\nsix==1\n",
       "# new\nDep==1 --hash=b --hash=a\r\n");
  repository_.Write("requirements-base.txt", "six==1\n");
  EXPECT_TRUE(Changes().empty());
}

TEST_F(SharedPackages, RangeFailsOnlyWhereOneEntryExcludesTheVersion) {
  Edit("requirements.txt", "dep>=1,<3\n", "dep>=2\n");
  EXPECT_FALSE(Fails(UsingDep("2.5"), UsingDep("2.5")));
  EXPECT_TRUE(Fails(UsingDep("3"), UsingDep("3")));
}

TEST_F(SharedPackages, FileOfAnotherEnvironmentIsLeftOut) {
  repository_.Write("requirements.txt", "dep==5\n");
  Edit("docs/requirements.txt", "dep==1\n", "dep==2\n");
  EXPECT_FALSE(Fails(UsingDep("5"), UsingDep("5")));
  EXPECT_FALSE(Fails(UsingDep("4"), UsingDep("4")));
  EXPECT_TRUE(Fails(UsingDep("2"), UsingDep("2")));
}

TEST_F(SharedPackages, TwoCommitsOfOneVersionAreToldByTheirFiles) {
  Edit("requirements.txt", "dep @ git+https://host/dep@a\n", "dep @ git+https://host/dep@b\n");
  EXPECT_TRUE(Fails(UsingDep("1"), UsingDep("1")));
  EXPECT_FALSE(Fails(UsingDep("1", "/tree/dep.py"), UsingDep("1")));
}

TEST_F(SharedPackages, LibraryWithoutAVersionIsToldByItsName) {
  Edit("conanfile.txt", "[requires]\ndep/2\n", "[requires]\ndep/6\n");
  EXPECT_TRUE(Fails({{"/deps/libdep.so.1"}}, {{"/deps/libdep.so.1"}}));
  EXPECT_FALSE(Fails({{"/snapshot/libdep.so.1"}}, {{"/deps/libdep.so.1"}}));
  EXPECT_FALSE(Fails({{"/deps/libdepth.so"}}, {{"/deps/libdepth.so"}}));
}

}  // namespace
}  // namespace peakgate
