#include "core/system/files.h"

#include <fcntl.h>
#include <gmock/gmock.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "core/system/content_hash.h"
#include "support/error_text.h"

namespace peakgate {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// While it lives, a write stops part of the way and then fails, as on a disk that fills up.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit before_{};
  void (*handler_)(int);
};

std::ptrdiff_t CountEntries(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), fs::directory_iterator());
}

TEST(AtomicWrite, CreatesTheFoldersAndLeavesOnlyTheFile) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "a b" / "-c" / "record";
  const std::string content("zero\0byte", 9);
  WriteFileAtomically(file, "a longer first version");
  WriteFileAtomically(file, content);
  EXPECT_EQ(ReadFile(file), content);
  EXPECT_EQ(CountEntries(file.parent_path()), 1);
}

TEST(AtomicWrite, KeepsTheOldContentWhenSpaceRunsOut) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "record";
  WriteFileAtomically(file, "old");
  const std::string error = ErrorTextOf([&] {
    const FileSizeLimit limit(100);
    WriteFileAtomically(file, std::string(1000, 'x'));
  });
  EXPECT_THAT(error, AllOf(HasSubstr(file.string()), HasSubstr(ErrnoText(EFBIG))));
  EXPECT_EQ(ReadFile(file), "old");
  EXPECT_EQ(CountEntries(folder.path()), 1);
}

TEST(AtomicWrite, ReaderNeverSeesAMixOfTwoWriters) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "record";
  const std::string first(100000, 'a');
  const std::string second(50000, 'b');
  WriteFileAtomically(file, first);
  std::atomic<int> writing = 2;
  const auto write = [&](const std::string& content) {
    for (int i = 0; i < 20; ++i) WriteFileAtomically(file, content);
    --writing;
  };
  const std::jthread one([&] { write(first); });
  const std::jthread other([&] { write(second); });
  do {
    const std::string seen = ReadFile(file);
    ASSERT_TRUE(seen == first || seen == second) << seen.size() << " bytes";
  } while (writing > 0);
}

TEST(AtomicWrite, NamesAFileThatStandsInAFoldersPlace) {
  const TemporaryFolder folder;
  WriteFileAtomically(folder.path() / "store", "");
  EXPECT_THAT(ErrorTextOf([&] { WriteFileAtomically(folder.path() / "store" / "record", ""); }),
              HasSubstr("store: cannot create the folder"));
}

TEST(WriteAll, ReportsAFullDisk) {
  const Descriptor full(::open("/dev/full", O_WRONLY | O_CLOEXEC));
  ASSERT_TRUE(full);
  EXPECT_FALSE(WriteAll(full.get(), "text"));
  EXPECT_EQ(errno, ENOSPC);
}

TEST(ReadFile, RefusesWhatIsMissingOrNoRegularFile) {
  const TemporaryFolder folder;
  const fs::path pipe = folder.path() / "pipe";
  ASSERT_EQ(::mkfifo(pipe.c_str(), 0600), 0);
  EXPECT_THAT(ErrorTextOf([&] { ReadFile(pipe); }), HasSubstr("pipe: not a regular file"));
  EXPECT_THAT(ErrorTextOf([&] { ReadFile(folder.path()); }), HasSubstr("not a regular file"));
  EXPECT_THAT(ErrorTextOf([&] { ReadFile(folder.path() / "gone"); }),
              HasSubstr("gone: cannot read"));
  EXPECT_EQ(TryReadFile(folder.path() / "gone"), std::nullopt);
  EXPECT_EQ(TryReadFile(pipe), std::nullopt);
}

TEST(ReadFile, TakesAFileAtTheLimitAndRefusesOneOverIt) {
  const TemporaryFolder folder;
  const fs::path file = folder.path() / "file";
  WriteFileAtomically(file, "12345");
  EXPECT_EQ(ReadFile(file, 5), "12345");
  EXPECT_THAT(ErrorTextOf([&] { ReadFile(file, 4); }), HasSubstr("limit of 4 bytes"));
}

TEST(ReadFile, ReadsAKernelFileThatClaimsToBeEmpty) {
  EXPECT_THAT(ReadFile("/proc/self/status"), HasSubstr("Pid:"));
}

TEST(IsInside, ComparesWholeNamesAndFollowsLinks) {
  const TemporaryFolder folder;
  const fs::path build = folder.path() / "build";
  fs::create_directory(build);
  fs::create_directory_symlink(folder.path(), build / "out");
  fs::create_directory_symlink(build, folder.path() / "in");
  EXPECT_TRUE(IsInside(build, build));
  EXPECT_TRUE(IsInside(build / "not" / "yet", build));
  EXPECT_TRUE(IsInside(folder.path() / "in" / "file", build));
  EXPECT_FALSE(IsInside(folder.path() / "build2", build));
  EXPECT_FALSE(IsInside(build / ".." / "file", build));
  EXPECT_FALSE(IsInside(build / "out" / "file", build));
  EXPECT_FALSE(IsInside(build, ""));
}

TEST(TemporaryFolder, GoesWithItsContentButNotWithWhatItLinksTo) {
  const TemporaryFolder kept;
  WriteFileAtomically(kept.path() / "file", "kept");
  fs::path path;
  {
    const TemporaryFolder folder;
    path = folder.path();
    WriteFileAtomically(path / "deep" / "file", "");
    fs::create_directory_symlink(kept.path(), path / "link");
  }
  EXPECT_FALSE(fs::exists(path));
  EXPECT_EQ(ReadFile(kept.path() / "file"), "kept");
}

TEST(ContentHash, IsXxh3Of128Bits) { EXPECT_EQ(HashText(""), "99aa06d3014798d86001c324468d497f"); }

TEST(ContentHash, CoversTheLastByteOfALargeFile) {
  const TemporaryFolder folder;
  std::string content(300001, 'x');
  WriteFileAtomically(folder.path() / "file", content);
  EXPECT_EQ(HashFile(folder.path() / "file"), HashText(content));
  content.back() = 'y';
  EXPECT_NE(HashFile(folder.path() / "file"), HashText(content));
}

TEST(ContentHash, OnlyLowerCaseDigitsAreHex) {
  EXPECT_TRUE(IsHex("09af"));
  for (const char* text : {"", "09AF", "../ab", "ab "}) EXPECT_FALSE(IsHex(text)) << text;
}

}  // namespace
}  // namespace peakgate
