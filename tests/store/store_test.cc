#include "store/records/store.h"

#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <set>

#include "examples.h"

namespace peakgate {
namespace {

class StoreTest : public testing::Test {
 protected:
  fs::path Store() const { return folder_.path() / "the store"; }
  fs::path Add(const std::vector<std::string>& keys,
               const std::string& commit = kExampleCommit) const {
    return AddRecord(Store(), ExampleRecord(commit, keys));
  }
  // Files and folders.
  std::ptrdiff_t CountEntries() const {
    return std::distance(fs::recursive_directory_iterator(Store()), {});
  }
  std::set<std::string> StoredKeys() const {
    std::set<std::string> keys;
    for (const RecordFile& file : ListRecords(Store())) {
      for (const Recording& recording : ReadRecord(file.path).recordings) {
        for (const auto& [key, figures] : recording.workloads) keys.insert(key);
      }
    }
    return keys;
  }

 private:
  TemporaryFolder folder_;
};

// The child exits with 0 when `body` returns true.
pid_t ForkToRun(const std::function<bool()>& body) {
  const pid_t child = ::fork();
  if (child != 0) return child;
  bool succeeded = false;
  ErrorTextOf([&] { succeeded = body(); });
  std::_Exit(succeeded ? 0 : 1);
}

int WaitStatusOf(pid_t child) {
  int status = -1;
  ::waitpid(child, &status, 0);
  return status;
}

TEST_F(StoreTest, RecordLiesUnderFingerprintAndCommitWithNothingBesideIt) {
  EXPECT_THAT(ListRecords(Store()), IsEmpty());
  const fs::path file = Add({"A"});
  EXPECT_EQ(file, Store() / kOurHardware / kExampleCommit / "suite.json");
  EXPECT_EQ(ReadRecord(file), ExampleRecord(kExampleCommit));
  EXPECT_EQ(CountEntries(), 3);
}

TEST_F(StoreTest, ListingPassesOverOtherFiles) {
  const fs::path file = Add({"A"});
  WriteFileAtomically(Store() / "README.md", "");
  WriteFileAtomically(Store() / kOurHardware / "notes/suite.json", "");
  WriteFileAtomically(file.parent_path() / "._suite.json", "");
  WriteFileAtomically(file.parent_path() / "suite.json.orig", "");
  const std::vector<RecordFile> files = ListRecords(Store());
  ASSERT_EQ(files.size(), 1);
  EXPECT_EQ(files[0].path, file);
  EXPECT_EQ(files[0].suite, "suite");
  EXPECT_EQ(files[0].commit, kExampleCommit);
  EXPECT_EQ(files[0].fingerprint_id, kOurHardware);
}

TEST_F(StoreTest, FileInThePlaceOfTheStoreIsAnError) {
  WriteFileAtomically(Store(), "");
  EXPECT_THAT(ErrorTextOf([&] { ListRecords(Store()); }), HasSubstr("not a folder"));
}

TEST_F(StoreTest, RecordingSomeTestsKeepsTheOthers) {
  Add({"A", "B"});
  const Record record = ReadRecord(Add({"B", "C"}));
  ASSERT_EQ(record.recordings.size(), 2);
  EXPECT_EQ(record.recordings[0], ExampleRecord(kExampleCommit, {"A"}).recordings[0]);
  EXPECT_EQ(record.recordings[1].workloads.size(), 2);
  EXPECT_EQ(ReadRecord(Add({"A", "B", "C"})).recordings.size(), 1);
}

TEST_F(StoreTest, DamagedRecordIsNotOverwritten) {
  const fs::path file = Add({"A"});
  WriteFileAtomically(file, "{ damaged");
  EXPECT_THAT(ErrorTextOf([&] { Add({"B"}); }),
              AllOf(HasSubstr(file.string()), HasSubstr("Restore the file from git")));
  EXPECT_EQ(ReadFile(file), "{ damaged");
}

TEST_F(StoreTest, RecordThatCouldNotBeReadBackIsNotWritten) {
  Record record = ExampleRecord(kExampleCommit);
  record.recordings[0].workloads["A"].amount = std::numeric_limits<double>::infinity();
  EXPECT_THROW(AddRecord(Store(), record), Error);
  EXPECT_THROW(AddRecord(Store(), ExampleRecord(kExampleCommit, {"A"}, "../outside")), Error);
  EXPECT_TRUE(fs::is_empty(Store().parent_path()));
}

TEST_F(StoreTest, RemovingTheLastRecordLeavesAnEmptyStore) {
  Add({"A"});
  Add({"B"}, std::string(40, 'b'));
  RemoveRecord(ListRecords(Store()).at(0));
  EXPECT_THAT(StoredKeys(), ElementsAre("B"));
  EXPECT_EQ(CountEntries(), 3);
  RemoveRecord(ListRecords(Store()).at(0));
  EXPECT_EQ(CountEntries(), 0);
}

TEST_F(StoreTest, FullDiskLeavesEarlierRecordsWhole) {
  const fs::path file = Add({"A"});
  const std::string before = ReadFile(file);
  const pid_t child = ForkToRun([&] {
    const rlimit limit{100, 100};
    ::setrlimit(RLIMIT_FSIZE, &limit);
    std::signal(SIGXFSZ, SIG_IGN);
    return testing::Value(ErrorTextOf([&] { Add({"B"}); }), HasSubstr("cannot write")) &&
           testing::Value(ErrorTextOf([&] { Add({"B"}, std::string(40, 'b')); }),
                          HasSubstr("cannot write"));
  });
  EXPECT_EQ(WaitStatusOf(child), 0);
  EXPECT_EQ(ReadFile(file), before);
  EXPECT_EQ(CountEntries(), 3);
}

TEST_F(StoreTest, RecordersAtOnceLoseNothing) {
  std::vector<pid_t> children(4);
  for (std::size_t i = 0; i < children.size(); ++i) {
    children[i] = ForkToRun([&] {
      for (int n = 0; n < 10; ++n) Add({fmt::format("{}.{}", i, n)});
      return true;
    });
  }
  for (const pid_t child : children) EXPECT_EQ(WaitStatusOf(child), 0);
  EXPECT_EQ(StoredKeys().size(), 40);
  EXPECT_EQ(CountEntries(), 3);
}

enum class Traced { kKilled, kFinished, kRefused };

// Only system calls change files, so a kill on entering and leaving each one covers every point.
Traced KillAtSystemCall(int stops, const std::function<void()>& body) {
  const pid_t child = ForkToRun([&] {
    if (::ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) != 0) return false;
    std::raise(SIGSTOP);
    body();
    return true;
  });
  if (!WIFSTOPPED(WaitStatusOf(child))) return Traced::kRefused;
  for (int i = 0; i < stops; ++i) {
    ::ptrace(PTRACE_SYSCALL, child, nullptr, nullptr);
    if (!WIFSTOPPED(WaitStatusOf(child))) return Traced::kFinished;
  }
  ::kill(child, SIGKILL);
  WaitStatusOf(child);
  return Traced::kKilled;
}

TEST_F(StoreTest, KillAtAnyPointLeavesTheOldRecordOrTheNew) {
  std::set<std::set<std::string>> outcomes;
  Traced traced = Traced::kKilled;
  for (int stops = 0; traced == Traced::kKilled; ++stops) {
    fs::remove_all(Store());
    Add({"A"});
    traced = KillAtSystemCall(stops, [&] { Add({"B"}); });
    if (traced == Traced::kRefused) GTEST_SKIP() << "this system does not allow ptrace";
    outcomes.insert(StoredKeys());
    // The next recorder is not locked out, and clears away what is left.
    Add({"C"}, std::string(40, 'c'));
    ASSERT_EQ(CountEntries(), 5) << stops;
  }
  EXPECT_THAT(outcomes, ElementsAre(ElementsAre("A"), ElementsAre("A", "B")));
}

}  // namespace
}  // namespace peakgate
