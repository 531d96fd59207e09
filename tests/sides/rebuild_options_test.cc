#include <fmt/format.h>

#include "old_output.h"
#include "sides/rebuild/relocation.h"
#include "tiny_project.h"

namespace peakgate {
namespace {

class RebuildsOptions : public TinyProject {
 protected:
  // Today's commit has lost its optimisation, and the user has changed an option.
  std::string OutputAfterChange(const std::string& before, const std::string& after,
                                std::vector<std::string> options = {}) {
    const std::string choice = "set(USER_CHOICE default CACHE STRING \"A choice\")\n";
    const std::string old = CommitProject(choice + before);
    CommitProject(choice + after);
    options.emplace_back("-DUSER_CHOICE=mine");
    Configure(options);
    Configure();
    return RebuiltOutput(old);
  }

  // The preset "ci" takes `settings` from a parent in an included file.
  std::string CommitPresets(const std::string& settings) const {
    repository_.Write("sub project/presets/base.json", fmt::format(R"({{"version": 4,
      "configurePresets": [{{"name": "base", "hidden": true, "generator": "Unix Makefiles",
        "binaryDir": "${{sourceDir}}/../../my build", {}}}]}})",
                                                                   settings));
    repository_.Write("sub project/CMakePresets.json", R"({"version": 4,
      "include": ["presets/base.json"],
      "configurePresets": [
        {"name": "ci", "inherits": "base", "cacheVariables": {"USER_CHOICE": "${presetName}"}},
        {"name": "alt", "inherits": ["base"], "cacheVariables": {"USER_CHOICE": "alt"}}]})");
    return CommitProject("");
  }
};

TEST_F(RebuildsOptions, FlagInCMakeListsIsTheCommits) {
  EXPECT_EQ(OutputAfterChange("add_compile_options(-O3)", ""), "fast mine");
}

TEST_F(RebuildsOptions, DefaultOfAnOptionIsTheCommits) {
  const std::string use = "\nif(FAST)\nadd_compile_options(-O3)\nendif()";
  EXPECT_EQ(OutputAfterChange("option(FAST \"\" ON)" + use, "option(FAST \"\" OFF)" + use),
            "fast mine");
}

TEST_F(RebuildsOptions, CachedDefaultIsTheCommits) {
  const std::string use = " CACHE STRING \"\")\nadd_compile_options(${LEVEL})";
  EXPECT_EQ(OutputAfterChange("set(LEVEL -O3" + use, "set(LEVEL -O0" + use), "fast mine");
}

TEST_F(RebuildsOptions, DefaultThatDependsOnTheUsersOptionIsTheCommits) {
  const auto with_level = [](const std::string& level) {
    return "set(level -Wall)\nif(USER_CHOICE STREQUAL mine)\nset(level " + level + ")\nset(VALUE " +
           level + " CACHE STRING \"\")\nendif()\n" +
           "set(LEVEL ${level} CACHE STRING \"\")\nadd_compile_options(${LEVEL})";
  };
  EXPECT_EQ(OutputAfterChange(with_level("-O3"), with_level("-O0")), "fast mine -O3");
}

TEST_F(RebuildsOptions, FlagThatTheCommitAppendsToTheCacheIsTheCommits) {
  EXPECT_EQ(
      OutputAfterChange("", R"(set(CMAKE_C_FLAGS "${CMAKE_C_FLAGS} -O0" CACHE STRING "" FORCE))",
                        {"-DCMAKE_C_FLAGS=-O2"}),
      "fast mine");
}

std::string DefaultBuildType(const std::string& type) {
  return "if(NOT CMAKE_BUILD_TYPE)\nset(CMAKE_BUILD_TYPE " + type +
         " CACHE STRING \"Type\" FORCE)\nendif()";
}

TEST_F(RebuildsOptions, DefaultBuildTypeIsTheCommits) {
  EXPECT_EQ(OutputAfterChange(DefaultBuildType("Release"), DefaultBuildType("Debug")), "fast mine");
}

TEST_F(RebuildsOptions, UsersBuildTypeCountsEvenWhereItIsTodaysDefault) {
  EXPECT_EQ(OutputAfterChange("", DefaultBuildType("Release"), {"-DCMAKE_BUILD_TYPE=Release"}),
            "fast mine");
}

TEST_F(RebuildsOptions, OptionWithoutWhichTheProjectFailsIsFound) {
  const std::string needs =
      "if(NOT USER_CHOICE STREQUAL mine)\nmessage(FATAL_ERROR no)\nendif()\nset(VALUE ";
  EXPECT_EQ(OutputAfterChange(needs + "old CACHE STRING \"\")", needs + "new CACHE STRING \"\")"),
            "slow mine old");
}

TEST_F(RebuildsOptions, TrackedToolchainIsTheCommitsAndAnUntrackedPrefixTodays) {
  repository_.Write(".gitignore", "prefix/\n");
  repository_.Write("prefix/lib/cmake/Dep/DepConfig.cmake", "set(VALUE dep)\n");
  repository_.Write("tool chain.cmake", "set(CMAKE_C_FLAGS_INIT -O3)\n");
  const std::string old = CommitProject("find_package(Dep REQUIRED)");
  repository_.Write("tool chain.cmake", "set(CMAKE_C_FLAGS_INIT -O0)\n");
  repository_.Commit();
  Configure({"--toolchain", repository_.root() / "tool chain.cmake",
             "-DCMAKE_PREFIX_PATH=" + (repository_.root() / "prefix").string()});
  EXPECT_EQ(RebuiltOutput(old), "fast  dep");
}

TEST_F(RebuildsOptions, VariableOfAPresetIsTheCommitsUnlessTheUserOverridesIt) {
  const std::string old =
      CommitPresets(R"("cacheVariables": {"CMAKE_BUILD_TYPE": "Release", "VALUE": "old"})");
  CommitPresets(R"("cacheVariables": {"CMAKE_BUILD_TYPE": "Debug", "VALUE": "new"})");
  ConfigureWithPreset({"ci", "-DVALUE=mine"});
  EXPECT_EQ(RebuiltOutput(old), "fast ci mine");
}

TEST_F(RebuildsOptions, VariablesAddedToOrRemovedFromAPresetAreTheCommits) {
  const std::string old = CommitPresets(R"("cacheVariables": {"CMAKE_C_FLAGS": "-O3"})");
  CommitPresets(R"("cacheVariables": {"VALUE": "new"})");
  build_ = repository_.outside() / "not the preset's";
  ConfigureWithPreset({"alt", "-B", build_});
  EXPECT_EQ(RebuiltOutput(old), "fast alt");
}

TEST_F(RebuildsOptions, EnvironmentOfAnUntrackedUserPresetsParentIsTheCommits) {
  repository_.Write(".gitignore", "CMakeUserPresets.json\n");
  repository_.Write("sub project/CMakeUserPresets.json", R"({"version": 4, "configurePresets": [
    {"name": "me", "inherits": "ci", "cacheVariables": {"VALUE": {"type": "STRING", "value": "v"}}}]})");
  const std::string old = CommitPresets(R"("environment": {"L": "3", "CFLAGS": "-O$env{L}"})");
  CommitPresets(R"("environment": {"CFLAGS": "-O0"})");
  ConfigureWithPreset({"me"});
  EXPECT_EQ(RebuiltOutput(old), "fast me v");
}

TEST_F(RebuildsOptions, SwitchTurnedBackToItsDefaultAgainstThePresetIsTheUsers) {
  CommitPresets(R"("cacheVariables": {"VALUE": true})");
  const std::string old = CommitProject("option(VALUE \"\" OFF)");
  ConfigureWithPreset({"ci", "-DVALUE=OFF"});
  EXPECT_EQ(RebuiltOutput(old), "slow ci OFF");
}

TEST_F(RebuildsOptions, OnlyTheRebuildDownloadsDependenciesAgain) {
  const fs::path downloads = repository_.outside() / "downloads";
  fs::create_directories(downloads);
  const std::string old = CommitProject(fmt::format(R"(include(FetchContent)
    FetchContent_Declare(Dep DOWNLOAD_COMMAND mktemp -p "{}")
    FetchContent_MakeAvailable(Dep)
    set(VALUE "${{dep_SOURCE_DIR}}"))",
                                                    downloads.string()));
  Configure();
  EXPECT_THAT(RebuiltOutput(old), testing::HasSubstr(cache_ / "rebuilds"));
  EXPECT_EQ(CountChildren(downloads), 2);
}

TEST(Relocation, MovesWhatTheCommitHasAndWhatABuildWrites) {
  const TemporaryFolder folder;
  const fs::path root = folder.path() / "my tree";
  const Checkout today{root, root, root / "build", folder.path()};
  const Checkout old = CheckoutIn(folder.path() / "old", today);
  for (const fs::path& file : {root / "include/a.h", old.root / "include/a.h", root / "prefix/a",
                               today.build / "conan.cmake"}) {
    WriteFileAtomically(file, "");
  }
  const auto moved = [&](const std::string& name, const std::string& value) {
    return CachedValue(Relocate({{name, {"STRING", value}}}, today, old), name);
  };
  const auto flags = [](const fs::path& tree) {
    return "-O2 -I\"" + tree.string() + "/include\" -g";
  };
  const std::string prefix = root / "prefix";
  EXPECT_EQ(moved("CMAKE_C_FLAGS", flags(root)), flags(old.root));
  EXPECT_EQ(moved("LIST", prefix + ";;" + root.string()), prefix + ";;" + old.root.string());
  EXPECT_EQ(moved("RELATIVE", "lib" + root.string()), "lib" + root.string());
  EXPECT_EQ(moved("CMAKE_TOOLCHAIN_FILE", today.build / "conan.cmake"),
            today.build / "conan.cmake");
  EXPECT_EQ(moved("GENERATED", today.build / "gen"), old.build / "gen");
  EXPECT_EQ(moved("CMAKE_RUNTIME_OUTPUT_DIRECTORY", "/elsewhere/bin"), old.build / "outputs/bin");
}

}  // namespace
}  // namespace peakgate
