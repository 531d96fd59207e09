#include <gmock/gmock.h>

#include "commands/why/environment/mixtures.h"
#include "core/system/paths.h"
#include "core/system/text.h"

namespace peakgate::why {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Key;
using ::testing::StartsWith;

// Two made-up conda environments, and jobs that have read all their files.
class WhySwaps : public testing::Test {
 protected:
  WhySwaps() {
    for (const char* side : {"old", "newer"})
      Install(side, "python-3.12.1-0", {{"bin/python", "python"}, {site_ + "README", ""}});
  }

  void Install(const std::string& side, const std::string& stem, const Variables& files,
               const std::string& depends = "") const {
    std::vector<std::string> names;
    for (const auto& [name, content] : files) {
      WriteFileQuickly(root_ / side / name, content);
      names.push_back('"' + name + '"');
    }
    WriteFileQuickly(
        root_ / side / "conda-meta" / (stem + ".json"),
        fmt::format(R"({{"depends": [{}], "files": [{}]}})", depends, Join(names, ",")));
  }

  Job JobIn(const std::string& side, const Variables& variables = {}) const {
    Job job{.start = {.program = root_ / side / "bin/python",
                      .directory = root_,
                      .arguments = {"python", "job.py"},
                      .variables = variables},
            .prefix = root_ / side,
            .files = {.is_known = true}};
    for (const fs::path& file : FilesBelow(job.prefix)) {
      if (file.filename() != "unused.py") job.files.read.insert(job.prefix / file);
    }
    return job;
  }

  Swaps Found() const { return FindSwaps(JobIn("old"), JobIn("newer")); }

  std::vector<std::string> TextsOf(const Swaps& swaps) const {
    std::vector<std::string> texts;
    texts.reserve(swaps.list.size());
    for (const Swap& swap : swaps.list) {
      texts.push_back(ReplaceAll(swap.difference.name + " => " + Join(swap.fixes, "; "),
                                 (root_ / "").native(), ""));
    }
    return texts;
  }

  const std::string site_ = "lib/python3.12/site-packages/";
  TemporaryFolder folder_{"/tmp"};
  fs::path root_ = RealPath(folder_.path());
};

TEST_F(WhySwaps, OnlySwitchesAndTuningVariablesShowTheirValues) {
  const Swaps swaps =
      FindSwaps(JobIn("old", {{"OMP_NUM_THREADS", "2"}, {"TOKEN", "hunter2"}, {"SHLVL", "1"}}),
                JobIn("newer", {{"OMP_NUM_THREADS", "64"}, {"TOKEN", "hunter3"}, {"DEBUG", "1"}}));
  EXPECT_THAT(TextsOf(swaps),
              ElementsAre("DEBUG was unset, is 1 => unset DEBUG",
                          "OMP_NUM_THREADS was 2, is 64 => set OMP_NUM_THREADS=2",
                          AllOf(StartsWith("TOKEN was <"), Not(HasSubstr("hunter")))));
}

TEST_F(WhySwaps, PathsIntoEachSidesOwnEnvironmentAreNoDifference) {
  const auto job = [&](const std::string& side) {
    const std::string prefix = root_ / side;
    return JobIn(side, {{"PATH", prefix + "/bin::/bin"},
                        {"CONDA_PREFIX", prefix},
                        {"LD_LIBRARY_PATH", side + "/lib"},
                        {"CFLAGS", "-O2 -I" + prefix + "/include"}});
  };
  EXPECT_THAT(TextsOf(FindSwaps(job("old"), job("newer"))), IsEmpty());
  EXPECT_EQ(WithPlaces("a/b:/env2/x::/env/x", "/env", {{"/env", "/to"}}), "a/b:/env2/x::/to/x");
}

TEST_F(WhySwaps, PackagesThatPinEachOtherAreOneAndBringTheirLibraries) {
  Install("old", "libblas-3.9-openblas", {{"lib/blas", "a"}}, R"("libopenblas >=0.3")");
  Install("old", "lib_cblas-3.9-openblas", {{"lib/cblas", "a"}}, R"("libblas 3.9 openblas")");
  Install("old", "libopenblas-0.3-0", {{"lib/openblas", "a"}});
  Install("newer", "libblas-3.9-netlib", {{"lib/blas", "b"}});
  Install("newer", "lib_cblas-3.9-netlib", {{"lib/cblas", "b"}});
  Install("newer", "idle-1-0", {{site_ + "unused.py", ""}});
  const Swaps swaps = Found();
  ASSERT_THAT(
      TextsOf(swaps),
      ElementsAre(
          "lib-cblas was 3.9 openblas, is 3.9 netlib; libblas was 3.9 openblas, is 3.9 netlib "
          "=> conda install -p newer lib_cblas=3.9=openblas libblas=3.9=openblas",
          "libopenblas was 0.3, is not installed => conda install -p newer libopenblas=0.3=0"));
  EXPECT_THAT(swaps.list[0].added, Contains(Key("lib/openblas")));
  EXPECT_EQ(swaps.unused_packages, 1);
}

TEST_F(WhySwaps, ACondaPackageThatPipHasReplacedIsInstalledAgain) {
  const std::string metadata = site_ + "six-1.dist-info";
  for (const char* side : {"old", "newer"})
    Install(side, "six-1-0", {{site_ + "six.py", side}, {metadata + "/METADATA", ""}});
  WriteFileQuickly(root_ / "old" / metadata / "INSTALLER", "conda");
  fs::remove_all(root_ / "newer" / metadata);
  WriteFileQuickly(root_ / "newer" / site_ / "six-2.dist-info/RECORD", "six.py,,");
  EXPECT_THAT(TextsOf(Found()),
              ElementsAre("six was 1, is 2 => uv pip uninstall --python newer/bin/python six; "
                          "conda install --force-reinstall -p newer six=1=0"));
}

TEST_F(WhySwaps, AFileThatWasChangedByHandIsFoundButAWrittenInPathIsNot) {
  for (const std::string side : {"old", "newer"}) {
    const std::string prefix = root_ / side;
    std::string binary = "head" + prefix + "/share";
    binary.resize(300);
    Install(side, "tool-1-0",
            {{"lib/tool", binary + "tail"}, {"bin/tool", "#!" + prefix + "/bin/python\n"}});
    Install(side, "six-1-0", {{site_ + "six.py", side}});
  }
  WriteFileQuickly(root_ / "newer" / site_ / "hook.pth", "import slow");
  EXPECT_THAT(TextsOf(Found()),
              ElementsAre(site_ + "hook.pth was not there => rm newer/" + site_ + "hook.pth",
                          StartsWith("six is 1 on both sides, but differs in " + site_ +
                                     "six.py => install -D old/")));
}

TEST_F(WhySwaps, AnotherPythonGetsOnlyPackagesThatAreNotCompiled) {
  const std::string site = "lib/python3.11/site-packages/";
  fs::remove_all(root_ / "old");
  Install("old", "python-3.11.1-0", {{"bin/python", "other"}, {"lib/python3.11/os.py", ""}});
  Install("old", "numpy-1-py311", {{site + "core.cpython-311-x86_64-linux-gnu.so", ""}});
  Install("old", "six-1-0", {{site + "six.py", "1"}});
  Install("newer", "six-2-0", {{site_ + "six.py", "2"}});
  Job other_arguments = JobIn("newer");
  other_arguments.start.arguments.emplace_back("--big");
  const Swaps swaps = FindSwaps(JobIn("old"), other_arguments);
  ASSERT_THAT(TextsOf(swaps), ElementsAre(StartsWith("six was 1, is 2")));
  EXPECT_THAT(swaps.list[0].added, ElementsAre(Key(site_ + "six.py")));
  EXPECT_THAT(swaps.unswapped,
              ElementsAre(StartsWith("the interpreter"), HasSubstr("(numpy)"), "the arguments"));
}

TEST_F(WhySwaps, TheJobIsNeitherASlowLauncherNorAChild) {
  const auto starts = [&](const char* side) {
    return std::vector<ProcessStart>{
        {.pid = 2, .parent = 1, .lifetime = Seconds(9), .program = "/usr/bin/launcher"},
        {.pid = 3, .parent = 2, .lifetime = Seconds(1), .program = root_ / side / "bin/python"},
        {.pid = 4, .parent = 3, .lifetime = Seconds(0.1), .program = "/usr/bin/uname"}};
  };
  const auto [fast, slow] = FindJobs(starts("old"), starts("newer"));
  EXPECT_EQ(fast.prefix, root_ / "old");
  EXPECT_EQ(slow.prefix, root_ / "newer");
}

TEST_F(WhySwaps, AMirrorForgetsWhatIsSwappedOutAndWritesNothingThroughALink) {
  Install("old", "a-1-0", {{"lib/a/a.py", "old"}, {"lib/only/b.py", ""}, {"lib/real.so", "old"}});
  Install("newer", "a-2-0", {{"lib/a/a.py", "new"}});
  fs::create_symlink("real.so", root_ / "old/lib/link.so");
  fs::create_directory_symlink(root_ / "newer/lib/a", root_ / "newer/lib/only");
  Mirror mirror(root_ / "mirror", root_ / "bytecode");
  const PrefixFiles old_files = ListPrefix(root_ / "old");
  PrefixFiles files = ListPrefix(root_ / "newer");
  for (const char* name : {"lib/a/a.py", "lib/only/b.py", "lib/link.so"})
    files[name] = old_files.at(name);
  mirror.Hold(files);
  EXPECT_EQ(ReadFile(root_ / "mirror/lib/a/a.py"), "old");
  EXPECT_EQ(ReadFile(root_ / "mirror/lib/link.so"), "old");
  EXPECT_FALSE(HasEntry(root_ / "newer/lib/a/b.py"));
  EXPECT_EQ(fs::hard_link_count(root_ / "old/lib/a/a.py"), 1);

  const fs::path compiled =
      root_ / "bytecode" / root_.relative_path() / "mirror/lib/a/a.cpython-312.pyc";
  WriteFileQuickly(compiled, "");
  files = ListPrefix(root_ / "newer");
  files.erase("lib/only");
  mirror.Hold(files);
  EXPECT_EQ(ReadFile(root_ / "mirror/lib/a/a.py"), "new");
  EXPECT_FALSE(HasEntry(compiled));
  EXPECT_FALSE(HasEntry(root_ / "mirror/lib/only"));
  EXPECT_TRUE(HasEntry(root_ / "old/lib/only/b.py"));
}

TEST(WhyMixtures, CpuTimesShowWhichRunsAreSlowUnlessTheJobWaits) {
  const Step blurred{.ratio = {{1.5, 2, 2.5}}, .pair_ratios = {1.7, 2.2}};
  Step step = blurred;
  PreferCpuRatios({2, 2}, {2, 6}, step);
  EXPECT_THAT(step.pair_ratios, ElementsAre(1, 3));
  step = blurred;
  PreferCpuRatios({2, 2}, {2, 2.5}, step);
  EXPECT_EQ(step.pair_ratios, blurred.pair_ratios);
}

}  // namespace
}  // namespace peakgate::why
