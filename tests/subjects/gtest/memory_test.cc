#include <gtest/gtest.h>
#include <unistd.h>

#include <cstdint>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "client/heap_placement.h"
#include "subjects/gtest/memory_room.h"

namespace peakgate {
namespace {

// Exits with 0 if a buffer lands at the offset, although the heap had holes that would fit it.
[[noreturn]] void AllocateAfterPlacing(std::uint32_t offset, std::size_t bytes) {
  std::vector<std::string> blocks;
  for (std::size_t size = 24; size < 3000; size += 40) blocks.emplace_back(size, 'x');
  for (std::size_t i = 0; i < blocks.size(); i += 2) std::string().swap(blocks[i]);
  PlaceHeap(offset);
  const std::vector<char> buffer(bytes);
  std::_Exit(reinterpret_cast<std::uintptr_t>(buffer.data()) % 4096 == offset ? 0 : 1);
}

TEST(PlaceHeap, TheNextBufferStartsAtTheOffset) {
  const auto block = std::make_unique<int>();
  const auto address = reinterpret_cast<std::uintptr_t>(block.get());
  if (reinterpret_cast<std::uintptr_t>(::sbrk(0)) - address > (1U << 30U)) {
    GTEST_SKIP() << "another allocator, such as a sanitizer's";
  }
  // A fresh process, as a worker is.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(AllocateAfterPlacing(0, 2000), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(AllocateAfterPlacing(1232, 256), testing::ExitedWithCode(0), "");
  EXPECT_EXIT(AllocateAfterPlacing(4080, 32768), testing::ExitedWithCode(0), "");
}

// For a process of 1 GiB.
int CopiesWith(int available_mib, const std::map<std::string, std::string>& files = {}) {
  const TemporaryFolder root;
  WriteFileAtomically(root.path() / "proc/7/status", "Name:\ttest\nRssAnon:\t 1048576 kB\n");
  WriteFileAtomically(
      root.path() / "proc/meminfo",
      "MemFree:  1 kB\nMemAvailable:   " + std::to_string(available_mib * 1024) + " kB\n");
  for (const auto& [name, content] : files) WriteFileAtomically(root.path() / name, content);
  return CopiesThatFit(7, root.path());
}

TEST(CopiesThatFit, FollowsTheAvailableMemoryWithHeadroom) {
  EXPECT_EQ(CopiesWith(64000), 2);
  EXPECT_EQ(CopiesWith(2100), 1);
  EXPECT_EQ(CopiesWith(1000), 0);
}

TEST(CopiesThatFit, HeedsAnAncestorCgroupButNotItsPageCache) {
  EXPECT_EQ(
      CopiesWith(64000, {{"proc/self/cgroup", "0::/ci/job\n"},
                         {"sys/fs/cgroup/ci/job/memory.max", "max\n"},
                         {"sys/fs/cgroup/ci/memory.max", "3221225472\n"},
                         {"sys/fs/cgroup/ci/memory.stat", "anon 1073741824\nfile 2000000000\n"}}),
      1);
}

TEST(CopiesThatFit, HeedsAVersionOneCgroupThatIsMountedAtItsOwnFolder) {
  EXPECT_EQ(CopiesWith(64000, {{"proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a\n"},
                               {"sys/fs/cgroup/memory/memory.limit_in_bytes", "2147483648\n"},
                               {"sys/fs/cgroup/memory/memory.stat", "total_rss 1073741824\n"}}),
            0);
}

TEST(CopiesThatFit, AssumesRoomWhereNothingCanBeRead) {
  EXPECT_EQ(CopiesThatFit(7, TemporaryFolder().path()), 2);
}

}  // namespace
}  // namespace peakgate
