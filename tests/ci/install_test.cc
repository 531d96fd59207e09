// The steps `install` and `build`, with scripts in place of the programs that they call.

#include "runner.h"

namespace peakgate::ci {
namespace {

// Laid out as a release's archive. Its tool is the script.
fs::path MakeArchive(const Runner& runner, const std::string& script,
                     const char* file = "bin/peakgate") {
  const TemporaryFolder folder;
  WriteScript(folder.path() / "peakgate-1.0-linux-any" / file, script);
  fs::path archive = runner.home() / "it's a.tar.gz";
  EXPECT_TRUE(Ended(
      runner.Run({"tar", "-czf", archive, "-C", folder.path(), "peakgate-1.0-linux-any"}), 0));
  return archive;
}

TEST(CiInstall, AnArchiveServesTheLaterStepsUntilTheNextInstall) {
  const Runner runner;
  runner.checkout().Write("CMakeLists.txt", "");
  runner.Fake("cmake", "peakgate");
  runner.Fake("peakgate", "echo of the system");
  const Variables variables = {{"PERF_PACKAGE", MakeArchive(runner, "echo of the archive")},
                               {"PERF_DEB", "outranked.deb"},
                               {"GITHUB_PATH", runner.home() / "path"}};
  ASSERT_TRUE(Ended(runner.Step("install", variables), 0));
  EXPECT_TRUE(Ended(runner.Step("build"), 0, {"of the archive"}));
  EXPECT_TRUE(fs::exists(fs::path(Trim(runner.Read("path"))) / "peakgate"));
  EXPECT_EQ(runner.checkout().Git({"status", "--porcelain"}), "?? CMakeLists.txt");
  EXPECT_EQ(runner.Read("calls"), "") << "an archive needs no root and no network";

  ASSERT_TRUE(Ended(runner.Step("install"), 0));
  EXPECT_TRUE(Ended(runner.Step("build"), 0, {"of the system"}));
}

TEST(CiInstall, DownloadsAUrlAndChecksItsSum) {
  const Runner runner;
  const fs::path archive = MakeArchive(runner, "echo downloaded");
  runner.Fake("curl", fmt::format(R"(echo "${{*: -1}}" >"$HOME/url"
                                     until [[ $1 == --output ]]; do shift; done; cp {} "$2")",
                                  ShellQuote(archive.string())));
  const std::string url = "https://packages.invalid/latest?a=$(id)&b";
  const auto install = [&](const std::string& sum) {
    return runner.Step("install", {{"PERF_PACKAGE", url}, {"PERF_PACKAGE_SHA256", sum}});
  };
  const std::string sum = runner.Run({"sha256sum", archive}).text.substr(0, 64);
  EXPECT_TRUE(Ended(install(sum), 0, {"downloaded"}));
  EXPECT_EQ(runner.Read("url"), url + "\n");

  const Ran wrong = install("abc");
  EXPECT_TRUE(Ended(wrong, 2, {sum + ", but PERF_PACKAGE_SHA256 is 'abc'"}));
  EXPECT_EQ(wrong.Count("downloaded"), 0);
  runner.Fake("curl", "exit 22");
  EXPECT_TRUE(Ended(install(sum), 2, {"PERF_PACKAGE could not be downloaded"}));
}

TEST(CiInstall, ADebAndOtherPackagesGoToApt) {
  for (const char* setting : {"PERF_PACKAGE", "PERF_DEB"}) {
    const Runner runner;
    runner.checkout().Write("package", "!<arch>\n");
    ASSERT_TRUE(Ended(
        runner.Step("install", {{setting, "package"}, {"PERF_APT_PACKAGES", "g++  *\nmake"}}), 0));
    EXPECT_THAT(Split(runner.Read("calls"), '\n'),
                testing::ElementsAre(testing::StartsWith("<apt-get><update>"),
                                     testing::EndsWith("<--><g++><*><make>"),
                                     testing::EndsWith("/peakgate.deb>")));
  }
}

TEST(CiInstall, AWheelServesAsAnArchiveDoes) {
  const Runner runner;
  const fs::path tree = runner.home() / "tree";
  WriteFileAtomically(tree / "lib/cmake/peakgate/peakgateConfigVersion.cmake",
                      "set(PACKAGE_VERSION \"1.2\")");
  fs::create_symlink("cmake/peakgate/peakgateConfigVersion.cmake", tree / "lib/link");
  fs::create_directory(tree / "bin");
  fs::copy_file("/bin/true", tree / "bin/peakgate");
  const Ran made = runner.Run({RecipeFile("../packaging/make_wheel.py"), tree, runner.home()});
  ASSERT_TRUE(Ended(made, 0, {"peakgate-1.2-py3-none-manylinux_2_28_"}));
  ASSERT_TRUE(Ended(runner.Step("install", {{"PERF_PACKAGE", std::string(Trim(made.text))},
                                            {"GITHUB_PATH", runner.home() / "path"}}),
                    0));
  EXPECT_EQ(ReadFile(fs::path(Trim(runner.Read("path"))) / "../lib/link"),
            ReadFile(tree / "lib/link"));
  runner.checkout().Write("half.whl", "PK");
  EXPECT_TRUE(
      Ended(runner.Step("install", {{"PERF_PACKAGE", "half.whl"}}), 2, {"not a whole wheel"}));
}

TEST(CiInstall, ABadPackageIsNamed) {
  const Runner runner;
  runner.checkout().Write("page.html", "<html>Sign in</html>");
  const auto install = [&](const std::string& package) {
    return runner.Step("install", {{"PERF_PACKAGE", package}});
  };
  EXPECT_TRUE(Ended(install("none.deb"), 2, {"PERF_PACKAGE is 'none.deb', but there is no such"}));
  EXPECT_TRUE(Ended(install("http://packages.invalid/a.deb"), 2, {"a path or an https URL"}));
  EXPECT_TRUE(Ended(install("page.html"), 2, {"PERF_PACKAGE is neither a .deb nor"}));
  EXPECT_TRUE(Ended(install(MakeArchive(runner, "", "README")), 2, {"holds no bin/peakgate"}));
  EXPECT_TRUE(Ended(install(MakeArchive(runner, "exit 126")), 2, {"does not run on this"}));
  EXPECT_EQ(runner.Read("calls"), "");
  runner.Fake("apt-get", "[[ $1 == update ]]");
  EXPECT_TRUE(Ended(runner.Step("install", {{"PERF_APT_PACKAGES", "none"}}), 2,
                    {"could not install the packages for PERF_APT_PACKAGES"}));
}

TEST(CiBuild, AvoidsABuildFolderThatHoldsTrackedFiles) {
  const std::pair<const char*, const char*> cases[] = {{"builder/a", "build"},
                                                       {"build/.gitkeep", "build"},
                                                       {"build/cmake/a", "build-perf"},
                                                       {"build", "build-perf"}};
  for (const auto& [tracked, folder] : cases) {
    const Runner runner;
    runner.Fake("cmake", R"(printf '<%s>' "$@")");
    runner.checkout().Write("CMakeLists.txt", "");
    runner.checkout().Write(tracked, "");
    runner.checkout().Commit();
    EXPECT_TRUE(Ended(runner.Step("build"), 0, {fmt::format("<-S><.><-B><{}>", folder)}));
    EXPECT_TRUE(Ended(runner.Step("build", {{"PERF_BUILD_DIR", "my own"}}), 0, {"<-B><my own>"}));
  }
}

TEST(CiBuild, TakesTheSourceFolderAndKeepsOptionsWhole) {
  const Runner runner;
  runner.Fake("cmake", R"(printf '<%s>' "$@")");
  runner.checkout().Write("sub folder/CMakeLists.txt", "");
  EXPECT_TRUE(Ended(runner.Step("build"), 2, {"'.' has no CMakeLists.txt; set PERF_SOURCE_DIR"}));
  EXPECT_TRUE(Ended(runner.Run({RecipeFile("peakgate.sh"), "build", "-S", "sub folder"}), 0));
  EXPECT_TRUE(Ended(runner.Run({RecipeFile("peakgate.sh"), "build", "-DC=1"},
                               {{"PERF_SOURCE_DIR", "sub folder"},
                                {"PERF_CMAKE_OPTIONS", "-DA=-O2 $(id)\n\n  -DB=a;b\\c\n"}}),
                    0, {"<-S><sub folder>*=Release><-DA=-O2 $(id)><-DB=a;b\\c><-DC=1><--build>"}));
}

}  // namespace
}  // namespace peakgate::ci
