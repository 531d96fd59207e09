#include "sides/snapshot/snapshot.h"

#include <gmock/gmock.h>
#include <sys/resource.h>

#include <chrono>
#include <csignal>
#include <fstream>
#include <thread>

#include "core/system/content_hash.h"
#include "core/system/error.h"
#include "old_output.h"
#include "sides/cache/cache.h"
#include "sides/cache/cache_layout.h"

namespace peakgate {
namespace {

// Plain files stand in for programs: nothing is run here.
class SnapshotStore : public testing::Test {
 protected:
  SnapshotStore() {
    WriteFileAtomically(suite_.executable, "program");
    fs::create_directory(suite_.source_dir);
  }

  Project TheProject() const {
    Project project{.suite = suite_};
    project.settings.cache = cache_;
    return project;
  }
  fs::path Library(const std::string& name, std::size_t bytes) const {
    fs::path file = folder_.path() / "installed" / name;
    WriteFileAtomically(file, name + std::string(bytes - name.size(), 'x'));
    return file;
  }
  std::string Take(const std::string& commit, const std::vector<std::string>& linked = {}) const {
    return TakeSnapshot(TheProject(), commit, {.libraries = {.linked = linked}}).id;
  }
  OpenedSnapshot Open(const std::string& id, const std::string& commit = "c1") const {
    return OpenSnapshot(TheProject(), id, commit);
  }
  fs::path KeptLibraries(const std::string& id) const {
    return cache_ / "snapshots" / id / "third-party";
  }
  void Age(const std::string& id, int hours) const {
    fs::last_write_time(cache_ / "snapshots" / id / kInUseFile,
                        fs::file_time_type::clock::now() - std::chrono::hours(hours));
  }

  TemporaryFolder folder_;
  fs::path cache_ = folder_.path() / "the cache";
  Suite suite_{.name = "perf",
               .executable = folder_.path() / "build/perf",
               .source_dir = folder_.path() / "source",
               .build_dir = folder_.path() / "build",
               .arguments = {"--size", "two\nlines\t100%"}};
};

TEST_F(SnapshotStore, KeepsItsCopyWhenTheLinkerRewritesTheOriginalInPlace) {
  const std::string id = Take("c1");
  std::ofstream(suite_.executable) << "changed";
  const OldProgram program = Open(id).program.value();
  EXPECT_EQ(ReadFile(program.suite.executable), "program");
  EXPECT_EQ(program.suite.arguments, suite_.arguments);
}

TEST_F(SnapshotStore, StoresEachContentOnce) {
  const fs::path blas = Library("libblas.so.3", 1000);
  const std::string first = Take("c1", {blas});
  const std::string second = Take("c2", {blas});
  EXPECT_NE(first, second);
  EXPECT_EQ(Take("c1", {blas}), first);
  EXPECT_EQ(CountChildren(cache_ / "objects"), 2);
  EXPECT_TRUE(fs::equivalent(KeptLibraries(first) / "libblas.so.3",
                             KeptLibraries(second) / "libblas.so.3"));
}

TEST_F(SnapshotStore, NeverHoldsTheCRuntimeOrADriver) {
  std::vector<std::string> linked = {"linux-vdso.so.1"};
  for (const char* name :
       {"libc.so.6", "libm-2.31.so", "ld-linux-x86-64.so.2", "libgcc_s.so.1", "libnss_files.so.2",
        "libasan.so.8", "libcuda.so.1", "libnvidia-ml.so.1",
        "libnvidia-ptxjitcompiler.so.550.54.15", "libhsa-runtime64.so.1", "libdrm_amdgpu.so.1",
        "librocblas.so.4", "libpeakgate_preload.so", "gconv/UTF-16.so", "libstdc++.so.6",
        "libgomp.so.1", "libcudart.so.12"}) {
    linked.push_back(Library(name, 100));
  }
  const TakenSnapshot taken = TakeSnapshot(TheProject(), "c1", {.libraries = {.linked = linked}});
  std::vector<std::string> kept;
  for (const auto& file : fs::directory_iterator(KeptLibraries(taken.id))) {
    kept.push_back(file.path().filename());
  }
  EXPECT_THAT(kept,
              testing::UnorderedElementsAre("libstdc++.so.6", "libgomp.so.1", "libcudart.so.12"));
  EXPECT_THAT(taken.notes, testing::IsEmpty());
}

TEST_F(SnapshotStore, LeavesOutTheLargestLibraryOverTheCapAndSaysSo) {
  const TakenSnapshot taken = TakeSnapshot(
      TheProject(), "c1",
      {.libraries = {.linked = {Library("libbig.so", 900), Library("libsmall.so", 200)}}}, 1000);
  EXPECT_THAT(taken.notes, testing::ElementsAre(testing::HasSubstr("libbig.so")));
  const fs::path folder = KeptLibraries(taken.id);
  EXPECT_TRUE(fs::is_symlink(folder / "libbig.so"));
  EXPECT_FALSE(fs::is_symlink(folder / "libsmall.so"));
}

TEST_F(SnapshotStore, RefusesAnIdOfAnotherCommitOrSuiteOrOutsideTheCache) {
  const std::string id = Take("c1");
  EXPECT_FALSE(Open(id, "c2").program);
  Project other = TheProject();
  other.suite.name = "other";
  EXPECT_FALSE(OpenSnapshot(other, id, "c1").program);
  EXPECT_FALSE(Open("../snapshots/" + id).program);
  EXPECT_FALSE(HasSnapshot(cache_, "../snapshots/" + id));
  EXPECT_TRUE(Open(id).program);
}

TEST_F(SnapshotStore, DamageIsNoticedRemovedAndRepairedByTheNextSnapshot) {
  const fs::path blas = Library("libblas.so.3", 1000);
  const std::string id = Take("c1", {blas});
  DamageFile(KeptLibraries(id) / "libblas.so.3");
  const OpenedSnapshot damaged = Open(id);
  EXPECT_FALSE(damaged.program);
  EXPECT_THAT(damaged.damage, testing::HasSubstr("libblas.so.3"));
  EXPECT_FALSE(HasSnapshot(cache_, id));
  EXPECT_EQ(CountChildren(cache_ / "objects"), 1);
  EXPECT_TRUE(Open(Take("c1", {blas})).program);
}

TEST_F(SnapshotStore, ReplacesADamagedSnapshotThatNobodyOpened) {
  DamageFile(cache_ / "snapshots" / Take("c1") / "build/perf");
  EXPECT_EQ(ReadFile(Open(Take("c1")).program.value().suite.executable), "program");
}

TEST_F(SnapshotStore, AlteredManifestIsDamage) {
  const std::string id = Take("c1");
  DamageFile(cache_ / "snapshots" / id / kManifestFile);
  EXPECT_THAT(Open(id).damage, testing::HasSubstr("manifest"));
}

TEST_F(SnapshotStore, BadInputIsAClearError) {
  suite_.runtime_files = {suite_.build_dir / "missing.cl"};
  EXPECT_THAT([&] { Take("c1"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("RUNTIME_FILES")));
  cache_ = folder_.path() / "a:b";
  EXPECT_THAT([&] { Take("c1"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("PEAKGATE_CACHE")));
}

TEST_F(SnapshotStore, HoldsNoArgumentAndDoesNotStandForOthers) {
  suite_.arguments = {"--token=s3cret-value"};
  const std::string id = Take("c1");
  EXPECT_TRUE(Open(id).program);
  EXPECT_EQ(RunCaptured({{"grep", "-rl", "s3cret", cache_}}).output, "");
  suite_.arguments = {"--token=another"};
  EXPECT_THAT(Open(id).why_unfit, testing::HasSubstr("EXTRA_ARGS"));
}

TEST_F(SnapshotStore, DoesNotStandForAnotherUntrackedInput) {
  const fs::path input = suite_.source_dir / "input.txt";
  WriteFileAtomically(input, "one");
  const std::string id = TakeSnapshot(TheProject(), "c1", {.read = {input}}).id;
  EXPECT_TRUE(Open(id).program);
  WriteFileAtomically(input, "other");
  EXPECT_THAT(Open(id).why_unfit, testing::HasSubstr(input));
}

TEST_F(SnapshotStore, RuntimeFolderMayHoldALinkCycle) {
  WriteFileAtomically(suite_.build_dir / "data/a.txt", "a");
  fs::create_directory_symlink(".", suite_.build_dir / "data/again");
  suite_.runtime_files = {suite_.build_dir / "data"};
  EXPECT_EQ(ReadFile(Open(Take("c1")).program.value().tree.build / "data/again/a.txt"), "a");
}

TEST_F(SnapshotStore, KillAtAnyMomentLeavesOnlyWholeSnapshots) {
  const std::vector<std::string> linked = {Library("liba.so", 1 << 20),
                                           Library("libb.so", 1 << 20)};
  const std::string earlier = Take("c0");
  for (int round = 0; round < 20; ++round) {
    const pid_t pid = StartForked([&] {
      for (int i = 0;; ++i) {
        std::ofstream(linked[0], std::ios::app) << i;
        Take("c1", linked);
      }
    });
    std::this_thread::sleep_for(std::chrono::microseconds(700 * round));
    ::kill(pid, SIGKILL);
    WaitForForked(pid);
  }
  for (const auto& snapshot : fs::directory_iterator(cache_ / "snapshots")) {
    const std::string id = snapshot.path().filename();
    EXPECT_TRUE(Open(id, id == earlier ? "c0" : "c1").program);
  }
  PruneCache(cache_, {.source_dir = suite_.source_dir, .keep_snapshots = {earlier}});
  EXPECT_EQ(CountChildren(cache_ / "staging"), 0);
  EXPECT_EQ(CountChildren(cache_ / "objects"), 1);
}

TEST_F(SnapshotStore, FullDiskIsAnErrorAndLeavesNoSnapshot) {
  const std::string earlier = Take("c0");
  const fs::path big = Library("libbig.so", 1 << 20);
  const pid_t pid = StartForked([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    const rlimit limit{100'000, 100'000};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    Take("c1", {big});
  });
  EXPECT_EQ(WaitForForked(pid), W_EXITCODE(1, 0));
  EXPECT_EQ(CountChildren(cache_ / "snapshots"), 1);
  EXPECT_EQ(CountChildren(cache_ / "staging"), 0);
  EXPECT_TRUE(Open(earlier, "c0").program);
}

TEST_F(SnapshotStore, TwoRecordersAndATrimAtOnceAllSucceed) {
  const fs::path blas = Library("libblas.so.3", 1 << 18);
  const auto record = [&] {
    for (int i = 0; i < 10; ++i) Take("c" + std::to_string(i), {blas});
  };
  const pid_t first = StartForked(record);
  const pid_t second = StartForked(record);
  for (int i = 0; i < 10; ++i) TrimCache(cache_, 1e9, {});
  EXPECT_EQ(WaitForForked(first), 0);
  EXPECT_EQ(WaitForForked(second), 0);
  EXPECT_EQ(CountChildren(cache_ / "snapshots"), 10);
  EXPECT_TRUE(Open(Take("c1", {blas})).program);
}

TEST_F(SnapshotStore, TrimRemovesTheLeastRecentlyUsedAndCountsSharedFilesOnce) {
  const fs::path shared = Library("libshared.so", 100'000);
  const std::string kept = Take("c1", {shared, Library("lib1.so", 100'000)});
  const std::string old = Take("c2", {shared, Library("lib2.so", 100'000)});
  const std::string recent = Take("c3", {shared, Library("lib3.so", 100'000)});
  Age(kept, 3);
  Age(old, 2);
  EXPECT_EQ(TrimCache(cache_, 450'000, {}).snapshots, 0);
  const Freed freed = TrimCache(cache_, 350'000, {kept});
  EXPECT_EQ(freed.snapshots, 1);
  EXPECT_NEAR(static_cast<double>(freed.bytes), 100'000, 5000);
  EXPECT_FALSE(HasSnapshot(cache_, old));
  EXPECT_TRUE(Open(kept).program);
  EXPECT_TRUE(Open(recent, "c3").program);
  EXPECT_EQ(TrimRebuilds(cache_, 1, "").snapshots, 0);
}

TEST_F(SnapshotStore, PruningSparesWhatIsKeptInUseOrAnotherProjects) {
  const OpenedSnapshot in_use = Open(Take("c1"));
  const std::string kept = Take("c2");
  const std::string unused = Take("c3");
  CachePruning pruning{.source_dir = suite_.source_dir, .keep_snapshots = {kept}, .dry_run = true};
  suite_.source_dir = folder_.path() / "another project";
  Take("c4");
  WriteFileAtomically(cache_ / "snapshots/holiday/photo", "not ours");

  EXPECT_EQ(PruneCache(cache_, pruning).snapshots, 1);
  EXPECT_TRUE(HasSnapshot(cache_, unused));
  pruning.dry_run = false;
  EXPECT_EQ(PruneCache(cache_, pruning).snapshots, 1);
  EXPECT_FALSE(HasSnapshot(cache_, unused));
  EXPECT_EQ(CountChildren(cache_ / "snapshots"), 4);
}

TEST_F(SnapshotStore, PruningRemovesOnlyTheJournalsThatAreOld) {
  const fs::path old = cache_ / "why" / HashText("old");
  const fs::path foreign = cache_ / "why/notes";
  for (const fs::path& file : {old, foreign, cache_ / "why" / HashText("new")})
    WriteFileAtomically(file, "{}");
  for (const fs::path& file : {old, foreign})
    fs::last_write_time(file, fs::last_write_time(file) - std::chrono::days(8));
  PruneCache(cache_, {});
  EXPECT_FALSE(PathExists(old));
  EXPECT_EQ(CountChildren(cache_ / "why"), 2);
}

}  // namespace
}  // namespace peakgate
