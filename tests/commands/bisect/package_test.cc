// The packages, and the CI steps that they hold, away from peakgate's checkout.

#include <fmt/format.h>

#include <set>

#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "main_build.h"
#include "packages.h"
#include "sides/rebuild/cmake_cache.h"

namespace peakgate::bisect {
namespace {

fs::path MakePackage(const Consumer& project, const char* generator, const char* pattern) {
  const fs::path folder = project.repository().outside() / "packages";
  project.Must({kCpack, "-G", generator, "-B", folder, "--config",
                fs::path(kPeakgateBuild) / "CPackConfig.cmake"});
  fs::remove_all(folder / "_CPack_Packages");
  return FilesNamed(folder, pattern).at(0);
}

void ExpectNothingFromTheCheckout(const fs::path& prefix, const fs::path& build) {
  EXPECT_THAT(ReadFile(build / "perf.peakgate"), testing::HasSubstr("client=" + prefix.string()));
  for (const fs::path& file : FilesNamed(prefix, "*.cmake")) {
    for (const char* folder : {kPeakgateSource, kPeakgateBuild}) {
      EXPECT_EQ(ReadFile(file).find(fmt::format("{}/", folder)), std::string::npos) << file;
    }
  }
}

// "a (>= 1), b | c" gives a, b and c.
std::set<std::string> PackagesIn(const std::string& depends) {
  std::set<std::string> names;
  for (const std::string& entry : Split(ReplaceAll(depends, "|", ","), ',')) {
    if (!Trim(entry).empty()) names.insert(Split(Trim(entry), ' ').front());
  }
  return names;
}

// Each library that the project's CMake found must come with the package.
void ExpectDependsCoverTheBuild(const Consumer& project, const fs::path& deb) {
  const auto direct = PackagesIn(project.Must({"dpkg-deb", "--field", deb, "Depends"}).text);
  EXPECT_THAT(direct, testing::IsSupersetOf({"cmake", "git", "libc6", "libstdc++6"}));
  Words query = {"dpkg-query", "--show", "--showformat=${Depends},"};
  query.insert(query.end(), direct.begin(), direct.end());
  std::set<std::string> brought = PackagesIn(RunCaptured({query}).output);
  brought.insert(direct.begin(), direct.end());

  Words search = {"dpkg-query", "--search"};
  for (const auto& [name, entry] : ParseCMakeCache(ReadFile(project.build() / "CMakeCache.txt"))) {
    if (entry.value.starts_with("/usr/lib") &&
        MatchesFilter(name, "pkgcfg_lib_*:*_LIBRARY:*_DIR-CMAKE_*:*HIP*:*CUDA*")) {
      search.push_back(entry.value);
    }
  }
  const Words owners = Split(RunCaptured({search}).output, '\n');
  EXPECT_THAT(owners, testing::ElementsAre(testing::StartsWith("libgtest-dev")));
  for (const std::string& line : owners) {
    EXPECT_TRUE(brought.contains(line.substr(0, line.find_first_of(":,")))) << line;
  }
}

TEST(Packages, DebGatesAProjectAndDependsOnWhatThatNeeds) {
  if (!fs::exists("/usr/bin/dpkg-shlibdeps")) GTEST_SKIP() << "a .deb needs dpkg-dev";
  Consumer project({.start = false});
  const fs::path deb = MakePackage(project, "DEB", "peakgate_*.deb");
  const fs::path prefix = project.repository().outside() / "root/usr";
  project.Must({"dpkg-deb", "--extract", deb, prefix.parent_path()});
  project.repository().Commit();
  project.Configure(project.source(), project.build(),
                    {fmt::format("-DCMAKE_PREFIX_PATH={};{}", prefix.string(), kPrefixPath)});
  project.Must({prefix / "bin/peakgate", "record", "--build-dir", project.build()});
  project.Commit({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"Engine.Run is slower than"}));
  ExpectNothingFromTheCheckout(prefix, project.build());
  ExpectDependsCoverTheBuild(project, deb);
}

TEST(Packages, TarballRunsTheCiStepsOnAPullRequest) {
  const std::string target = "main-$(touch${IFS}run)";
  const std::string branch = "topic;`touch${IFS}run`'\"";
  const std::string reason = "--it's \"checked\" now; $(touch run)";
  const Consumer project({.start = false});
  const ScratchRepository& author = project.repository();
  const fs::path prefix = author.outside() / "unpacked";
  fs::create_directories(prefix);
  project.Must({"tar", "--extract", "--strip-components=1", "--directory", prefix, "--file",
                MakePackage(project, "TGZ", "peakgate-*.tar.gz")});

  const std::string base = author.Commit();
  author.Git({"branch", target});
  project.WriteEngine({.steps = kSlowSteps});
  author.Commit();
  author.Git({"branch", branch});
  const fs::path clone = author.outside() / "runner";
  author.Git({"clone", "--quiet", "--depth=1", "--branch", branch,
              "file://" + author.root().string(), clone});

  const fs::path summary = author.outside() / "summary.md";
  const auto step = [&](Words arguments, Variables variables = {}) {
    arguments.insert(arguments.begin(), prefix / "share/peakgate/ci/peakgate.sh");
    variables.insert({{"PATH", fmt::format("{}/bin:{}:{}", prefix.string(),
                                           fs::path(kCmake).parent_path().string(),
                                           GetVariable("PATH").value_or(""))},
                      {"PEAKGATE_CACHE", clone / ".peakgate-cache"},
                      {"GITHUB_STEP_SUMMARY", summary},
                      {"PERF_TARGET_BRANCH", target},
                      {"PERF_BRANCH", branch},
                      {"PERF_DEB", ""}});
    Command command = project.CommandFor(std::move(arguments), variables);
    command.directory = clone;
    return RunToEnd(command);
  };
  EXPECT_TRUE(Ended(step({"install"}), 0));
  EXPECT_TRUE(Ended(step({"history"}, {{"PERF_TARGET_BRANCH", "a:b"}}), 2, {"must name a branch"}));
  ASSERT_TRUE(Ended(step({"history"}), 0));
  EXPECT_TRUE(Ended(step({"gate"}), 2, {"no perf test ran"}));
  ASSERT_TRUE(
      Ended(step({"build", "-G", kGenerator, fmt::format("-DCMAKE_CXX_COMPILER={}", kCxxCompiler),
                  fmt::format("-DCMAKE_CXX_FLAGS={}", kCompilerFlags),
                  fmt::format("-DCMAKE_PREFIX_PATH={}", kPrefixPath)}),
            0));
  ExpectNothingFromTheCheckout(prefix, clone / "build");

  EXPECT_TRUE(Ended(step({"gate"}), 1, {"Engine.Run is slower than " + base.substr(0, 10)}));
  EXPECT_TRUE(Ended(step({"summary"}), 0, {"Engine.Run"}));
  EXPECT_THAT(TryReadFile(summary).value_or(""), testing::HasSubstr("Engine.Run"));
  EXPECT_EQ(FilesNamed(clone / "perf-report", "*").size(), 3U);

  EXPECT_TRUE(Ended(step({"accept"}, {{"PERF_REASON", ""}}), 2, {"set PERF_REASON"}));
  ASSERT_TRUE(Ended(step({"accept"}, {{"PERF_REASON", reason}}), 0));
  EXPECT_EQ(author.Git({"log", "-1", "--format=%b", branch}), reason);
  EXPECT_THAT(Split(author.Git({"show", "--format=", "--name-only", branch}), '\n'),
              testing::ElementsAre(testing::StartsWith("baselines/")));
  EXPECT_TRUE(Ended(step({"gate"}), 0));
  EXPECT_TRUE(Ended(step({"summary"}), 0, {reason}));
  EXPECT_FALSE(fs::exists(clone / "run"));
}

TEST(Packages, AMissingOrOldDependencyIsNamedWithItsPackage) {
  const TemporaryFolder folder;
  WriteFileAtomically(folder.path() / "libhwy.pc", "Name: hwy\nDescription:\nVersion: 0.16.0\n");
  Variables variables = CurrentVariables();
  variables["PKG_CONFIG_PATH"] = folder.path();
  const Ran configure = RunToEnd({{kCmake, "-S", kPeakgateSource, "-B", "build",
                                   "-DPEAKGATE_GPUS=OFF", "-DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON"},
                                  folder.path(),
                                  variables});
  EXPECT_TRUE(Ended(configure, 1,
                    {"CLI11 2 or later: libcli11-dev (apt)",
                     "libhwy 1 or later, not 0.16.0: libhwy-dev (apt)", "portable archive"}));
}

}  // namespace
}  // namespace peakgate::bisect
