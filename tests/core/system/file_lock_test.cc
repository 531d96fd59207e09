#include "core/system/file_lock.h"

#include <gmock/gmock.h>

#include <csignal>

#include "core/system/process.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

class Locks : public ::testing::Test {
 public:
  TemporaryFolder folder;
  fs::path path = folder.path() / "lock";
};

TEST_F(Locks, ExclusiveHolderKeepsEveryoneOutUntilItEnds) {
  {
    const FileLock held(path);
    EXPECT_FALSE(FileLock::Try(path));
    EXPECT_FALSE(FileLock::Try(path, FileLock::Mode::kShared));
  }
  EXPECT_TRUE(FileLock::Try(path));
}

TEST_F(Locks, SharedHolderAdmitsOnlyOtherSharedOnes) {
  const FileLock held(path, FileLock::Mode::kShared);
  EXPECT_TRUE(FileLock::Try(path, FileLock::Mode::kShared));
  EXPECT_FALSE(FileLock::Try(path));
}

TEST_F(Locks, FolderCanBeLocked) {
  const FileLock held(folder.path());
  EXPECT_FALSE(FileLock::Try(folder.path()));
}

TEST_F(Locks, LockingKeepsTheContent) {
  WriteFileAtomically(path, "content");
  const FileLock held(path);
  EXPECT_EQ(ReadFile(path), "content");
}

TEST_F(Locks, WaitingIsAnnouncedOnlyWhenThereIsAHolder) {
  int announced = 0;
  std::optional<FileLock> first;
  first.emplace(path, FileLock::Mode::kExclusive, [&] { ++announced; });
  EXPECT_EQ(announced, 0);
  const FileLock second(path, FileLock::Mode::kExclusive, [&] {
    ++announced;
    first.reset();
  });
  EXPECT_EQ(announced, 1);
  EXPECT_FALSE(FileLock::Try(path));
}

TEST_F(Locks, KilledHolderLeavesItFree) {
  EXPECT_EXIT(
      {
        const FileLock held(path);
        std::raise(SIGKILL);
      },
      ::testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(FileLock::Try(path));
}

TEST_F(Locks, ChildDoesNotInheritIt) {
  std::optional<FileLock> held = FileLock::Try(path);
  ASSERT_TRUE(held);
  const Child child({.arguments = {"sleep", "60"}});
  held.reset();
  // The child closes its descriptors one by one, so the lock may outlast the start by a moment.
  const FileLock again(path);
  EXPECT_FALSE(child.HasExited());
}

TEST_F(Locks, MissingFolderIsNamed) {
  EXPECT_THAT(ErrorTextOf([&] { FileLock::Try(folder.path() / "gone" / "lock"); }),
              ::testing::HasSubstr("gone/lock: cannot open the lock"));
}

}  // namespace
}  // namespace peakgate
