#include "base/cpu_quota.h"

#include <gtest/gtest.h>
#include "core/system/files.h"

namespace peakgate {
namespace {

class CpuQuota : public testing::Test {
 protected:
  void Write(const char* path, std::string_view text) {
    WriteFileAtomically(root_.path() / path, text);
  }
  void JoinUnified(const std::string& cgroup) {
    Write("proc/self/cgroup", "0::" + cgroup + "\n");
    Write("proc/self/mountinfo",
          "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
          "30 22 0:26 / /sys/fs/cgroup rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
  }
  std::optional<double> Read() const { return ReadCpuQuota(root_.path()); }

 private:
  TemporaryFolder root_;
};

TEST_F(CpuQuota, IsAbsentWithoutCgroups) { EXPECT_EQ(Read(), std::nullopt); }

TEST_F(CpuQuota, IsReadAtTheTopOfAContainersNamespace) {
  JoinUnified("/");
  Write("sys/fs/cgroup/cpu.max", "150000 100000\n");
  EXPECT_EQ(Read(), 1.5);
}

TEST_F(CpuQuota, TightestOfNestedCgroupsCounts) {
  JoinUnified("/pods/pod:1/job");
  Write("sys/fs/cgroup/pods/cpu.max", "800000 100000\n");
  Write("sys/fs/cgroup/pods/pod:1/cpu.max", "100000 50000\n");
  Write("sys/fs/cgroup/pods/pod:1/job/cpu.max", "400000 100000\n");
  Write("sys/fs/cgroup/pods/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(Read(), 2.0);
}

TEST_F(CpuQuota, NoLimitAndNonsenseAreIgnored) {
  JoinUnified("/");
  for (const char* text : {"max 100000\n", "", "100000 0\n", "a b\n", "100000\n"}) {
    Write("sys/fs/cgroup/cpu.max", text);
    EXPECT_EQ(Read(), std::nullopt) << text;
  }
}

TEST_F(CpuQuota, PathOutsideTheMountIsNotFollowed) {
  JoinUnified("/../other");
  Write("sys/fs/cgroup/cpu.max", "300000 100000\n");
  Write("sys/fs/other/cpu.max", "100000 100000\n");
  EXPECT_EQ(Read(), 3.0);
}

TEST_F(CpuQuota, Version1IsReadBelowAMountThatShowsOnlyTheContainer) {
  Write("proc/self/cgroup", "5:cpuset:/elsewhere\n4:cpu,cpuacct:/docker/abc/job\n0::/\n");
  Write("proc/self/mountinfo",
        "40 30 0:30 / /cgroups/cpuset ro - cgroup cgroup rw,cpuset\n"
        "41 30 0:31 /docker/abc /cgroups/cpu\\040time ro - cgroup cgroup rw,cpu,cpuacct\n");
  Write("cgroups/cpu time/cpu.cfs_quota_us", "-1\n");
  Write("cgroups/cpu time/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(Read(), std::nullopt);
  Write("cgroups/cpu time/job/cpu.cfs_quota_us", "200000\n");
  Write("cgroups/cpu time/job/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(Read(), 2.0);
}

}  // namespace
}  // namespace peakgate
