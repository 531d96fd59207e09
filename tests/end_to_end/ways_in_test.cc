// The ways in which a project gets peakgate, and what it may bring of its own.

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <string>
#include "core/system/text.h"
#include "end_to_end/consumer.h"
#include "main_build.h"

namespace peakgate {
namespace {

void ExpectGated(const Consumer& project) {
  const std::string fast = project.Accept();
  EXPECT_TRUE(Ended(project.Ctest(), 0));
  EXPECT_EQ(project.Judgement(), "pass snapshot " + fast);
  project.Commit({.steps = kSlowSteps});
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"cause*[slower-function]"}));
  EXPECT_EQ(project.Judgement(), "fail snapshot " + fast);
}

// A repository that holds today's peakgate.
class Upstream {
 public:
  Upstream() {
    for (const char* name : {"CMakeLists.txt", "framework"}) {
      fs::copy(fs::path(kPeakgateSource) / name, repository_.root() / name,
               fs::copy_options::recursive);
    }
    repository_.Commit();
  }

  // To compile the tool a second time would take as long as all other tests together. So its build
  // copies the installed one, after one source has shown which flags it gets.
  void ShortenToolsBuild() const {
    repository_.Write("framework/flags.cc",
                      "#include <fmt/format.h>\n#include <nlohmann/json_fwd.hpp>\n");
    repository_.Write(
        "framework/CMakeLists.txt",
        fmt::format(R"(
add_library(peakgate_core STATIC flags.cc)
set(copy "${{CMAKE_COMMAND}}" -E copy)
add_custom_target(peakgate_cli VERBATIM DEPENDS peakgate_core
  COMMAND ${{copy}} [[{0}]] "${{PROJECT_BINARY_DIR}}/bin/peakgate"
  COMMAND "${{CMAKE_COMMAND}}" -E make_directory "${{PROJECT_BINARY_DIR}}/lib"
  COMMAND ${{copy}} [[{1}]] "${{PROJECT_BINARY_DIR}}/lib/libpeakgate_preload.so")
)",
                    (fs::path(kInstallPrefix) / "bin/peakgate").string(),
                    FilesNamed(kInstallPrefix, "libpeakgate_preload.so").at(0).string()));
    repository_.Commit();
  }

  std::string Fetch() const {
    return fmt::format(
        "include(FetchContent)\n"
        "FetchContent_Declare(peakgate GIT_TAG main GIT_REPOSITORY [[file://{}]])\n"
        "FetchContent_MakeAvailable(peakgate)",
        ReplaceAll(repository_.root(), " ", "%20"));
  }

 private:
  ScratchRepository repository_;
};

// The tool would not build with these.
constexpr const char* kHostileFlags = R"(
set(PEAKGATE_USE_INSTALLED_TOOL OFF CACHE BOOL "")
string(APPEND CMAKE_CXX_FLAGS " -Dnlohmann=1")
add_compile_definitions(fmt=1)
add_library(fmt::fmt INTERFACE IMPORTED)
)";

TEST(FetchContent, ToolsOwnBuildHasItsOutputsAndNoneOfTheProjectsFlags) {
  const Upstream upstream;
  const Consumer project({.get_peakgate = kHostileFlags + upstream.Fetch(), .start = false});
  project.Must({kCmake, "-S", project.source(), "-B", project.build(), "-G", "Ninja",
                fmt::format("-DCMAKE_CXX_COMPILER={}", kCxxCompiler),
                fmt::format("-DCMAKE_PREFIX_PATH={}", kPrefixPath)});
  const Ran commands = project.Must({"ninja", "-C", project.build() / "_deps/peakgate-build/tool",
                                     "-t", "commands", "peakgate_cli"});
  EXPECT_TRUE(Ended(commands, 0, {"-o bin/peakgate ", "-o lib/libpeakgate_preload.so "}));
  EXPECT_EQ(commands.Count("nlohmann=1") + commands.Count("fmt=1") + commands.Count("gtest.a"), 0);
}

TEST(FetchContent, ToolIsBuiltApartFromTheProjectAndNeverForABaseline) {
  const Upstream upstream;
  upstream.ShortenToolsBuild();
  const Consumer project({.get_peakgate = kHostileFlags + upstream.Fetch(), .build_type = ""});
  ASSERT_THAT(FilesNamed(project.build(), "libpeakgate_core.a"), testing::SizeIs(1));
  ExpectGated(project);
  project.EmptyCache();
  EXPECT_TRUE(Ended(project.Ctest(), kCtestFailed, {"replay of its rebuild"}));
  EXPECT_THAT(FilesNamed(project.cache(), "libpeakgate_client.a"), testing::SizeIs(1));
  EXPECT_THAT(FilesNamed(project.cache(), "libpeakgate_core.a"), testing::IsEmpty());
}

// The project's GoogleTest has one more virtual function than the system's, as another version may.
TEST(WaysIn, SubdirectoryUsesTheInstalledToolAndTheProjectsLaterGoogleTest) {
  const fs::path sources = "/usr/src/googletest/googletest";
  if (!fs::exists(sources)) GTEST_SKIP() << "no sources of GoogleTest";
  Consumer project({.start = false});
  const fs::path own = project.repository().outside() / "googletest";
  fs::copy(sources, own, fs::copy_options::recursive);
  const fs::path header = own / "include/gtest/gtest.h";
  const std::string destructor = "virtual ~TestEventListener()";
  ASSERT_THAT(ReadFile(header), testing::HasSubstr(destructor));
  WriteFileAtomically(
      header, ReplaceAll(ReadFile(header), destructor, "virtual void Other() {}\n" + destructor));
  project.WriteLists(
      {.get_peakgate = fmt::format("add_subdirectory([[{}]] _deps/peakgate)", kPeakgateSource),
       .suites =
           fmt::format("peakgate_add_suite(perf SOURCES ${{engine_suite}} LIBRARIES engine)\n"
                       "add_library(gtest STATIC [[{0}/src/gtest-all.cc]])\n"
                       "target_include_directories(gtest PUBLIC [[{0}/include]] PRIVATE [[{0}]])\n"
                       "target_compile_options(gtest PRIVATE -O0)",
                       own.string())});
  project.repository().Commit();
  EXPECT_TRUE(Ended(project.Start(), 0, {"using the tool*install prefix/bin/peakgate"}));
  EXPECT_THAT(FilesNamed(project.build(), "libpeakgate_core.a"), testing::IsEmpty());
  ExpectGated(project);
}

TEST(WaysIn, InstalledClientIsCompiledAgainOnlyForAnotherGoogleTestOrAbi) {
  Consumer project({.start = false});
  const auto compiles_client = [&](const std::string& before) {
    project.WriteLists({.get_peakgate = before + "\nfind_package(peakgate REQUIRED)",
                        .suites = "add_executable(perf ${engine_suite})\n"
                                  "target_link_libraries(perf engine peakgate::main)"});
    fs::remove_all(project.build());
    project.Must({kCmake, "-S", project.source(), "-B", project.build(), "-G", "Ninja",
                  fmt::format("-DCMAKE_CXX_COMPILER={}", kCxxCompiler),
                  fmt::format("-DCMAKE_PREFIX_PATH={};{}", kInstallPrefix, kPrefixPath)});
    return project.Must({"ninja", "-C", project.build(), "-n"}).Count("peakgate_client.cc") > 0;
  };
  EXPECT_FALSE(compiles_client(""));
  EXPECT_FALSE(compiles_client("find_package(GTest REQUIRED)"));
  EXPECT_TRUE(compiles_client("add_library(gtest STATIC engine.cc)"));
  EXPECT_TRUE(compiles_client("add_compile_definitions(_GLIBCXX_DEBUG)"));
  project.Write("other/gtest/gtest.h", "// another version\n");
  EXPECT_TRUE(
      compiles_client("add_library(GTest::gtest INTERFACE IMPORTED)\n"
                      "target_include_directories(GTest::gtest INTERFACE other)"));
}

TEST(WaysIn, CondasGoogleTestIsLinkedWithCondasLibstdcxx) {
  Consumer project({.start = false});
  project.Write("prefix/lib/libgtest.so", "");
  project.Write("prefix/lib/libstdc++.so.6", "");
  project.WriteLists({.get_peakgate = R"(
add_library(GTest::gtest SHARED IMPORTED)
set_target_properties(GTest::gtest PROPERTIES
                      IMPORTED_LOCATION "${CMAKE_SOURCE_DIR}/prefix/lib/libgtest.so")
find_package(peakgate REQUIRED))",
                      .suites = "peakgate_add_suite(perf SOURCES ${engine_suite})"});
  const auto links_runtime = [&] {
    project.Must({kCmake, "-S", project.source(), "-B", project.build(), "-G", "Ninja",
                  fmt::format("-DCMAKE_PREFIX_PATH={};{}", kInstallPrefix, kPrefixPath)});
    return project.Must({"ninja", "-C", project.build(), "-t", "commands", "perf"})
               .Count("stdc++") > 0;
  };
  EXPECT_FALSE(links_runtime());
  project.Write("prefix/conda-meta/history", "");
  EXPECT_TRUE(links_runtime());
}

TEST(WaysIn, StaticProgramIsGated) {
  if (kIsSanitized) GTEST_SKIP() << "a sanitizer is not static";
  ExpectGated(
      Consumer({.library = "add_library(engine STATIC engine.cc)",
                .suites = "peakgate_add_suite(perf SOURCES ${engine_suite} LIBRARIES engine)\n"
                          "target_link_options(perf PRIVATE -static)"}));
}

TEST(WaysIn, ProjectWithLibrariesOfTheToolsNamesIsGated) {
  const Consumer project({.get_peakgate = R"(
file(CONFIGURE OUTPUT own.cc CONTENT "extern \"C\" int inflate() { return 0; }")
foreach(name fmt z zstd nlohmann_json)
  add_library(${name} SHARED "${CMAKE_BINARY_DIR}/own.cc")
  add_library(${name}::${name} ALIAS ${name})
  set_target_properties(${name} PROPERTIES SOVERSION 1)
endforeach()
find_package(peakgate REQUIRED))",
                          .suites = R"(
peakgate_add_suite(perf SOURCES ${engine_suite}
                   LIBRARIES -Wl,--no-as-needed engine fmt::fmt z zstd nlohmann_json))"});
  const Ran loaded = project.Must({"ldd", project.build() / "perf"});
  EXPECT_TRUE(Ended(loaded, 0, {"libz.so.1 => *build folder/", "libzstd.so.1 => *build folder/"}));
  ExpectGated(project);
}

}  // namespace

}  // namespace peakgate
