#include "sides/tree/old_program.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <fstream>

#include "core/system/error.h"
#include "elf/loader_patches.h"
#include "old_output.h"
#include "sides/snapshot/snapshot.h"

namespace peakgate {
namespace {

constexpr const char* kPrintsValue = R"(
  #include <stdio.h>
  int value(void);
  int main(void) { printf("%d", value()); })";

// Prints a file or calls a plug-in, for each pair of arguments. "@" is the program's folder.
constexpr const char* kOpensFiles = R"(
  #include <dlfcn.h>
  #include <stdio.h>
  #include <string.h>
  #include <unistd.h>
  int main(int count, char** words) {
    for (int i = 1; i + 1 < count; i += 2) {
      char path[4096] = "", text[64] = "";
      if (words[i + 1][0] == '@') {
        if (readlink("/proc/self/exe", path, 2048) < 0) return 2;
        *strrchr(path, '/') = 0;
      }
      strcat(path, words[i + 1] + (words[i + 1][0] == '@'));
      if (!strcmp(words[i], "dlopen")) {
        void* plugin = dlopen(path, RTLD_NOW);
        if (!plugin) return puts(dlerror()), 3;
        printf("%d ", ((int (*)(void))dlsym(plugin, "value"))());
      } else {
        printf("%s ", fgets(text, sizeof text, fopen(path, "r")));
      }
    }
  })";

class OldBinary : public testing::Test {
 protected:
  void Compile(const fs::path& output, const std::string& source,
               const std::vector<std::string>& options = {}) const {
    const fs::path file = folder_.path() / "input.c";
    WriteFileAtomically(file, source);
    fs::create_directories(output.parent_path());
    Command command{{"cc", file, "-o", output}};
    command.arguments.insert(command.arguments.end(), options.begin(), options.end());
    OutputOf(command);
  }
  void Library(const fs::path& file, int value, std::vector<std::string> options = {}) const {
    options.insert(options.end(), {"-shared", "-fPIC"});
    Compile(file, fmt::format("int value(void) {{ return {}; }}", value), options);
  }
  void LinkAgainst(const fs::path& library, const std::string& tags) const {
    const std::string folder = library.parent_path();
    Compile(suite_.executable, kPrintsValue,
            {"-L" + folder, "-lvalue", "-Wl,-rpath," + folder, tags});
  }
  OldProgram Snapshot(const LoadedLibraries& libraries,
                      std::uint64_t limit = kThirdPartyLimitBytes) {
    fs::create_directories(suite_.source_dir);
    id_ = TakeSnapshot(TheProject(), "c1", {.libraries = libraries}, limit).id;
    return Reopened();
  }
  OldProgram Reopened() const { return OpenSnapshot(TheProject(), id_, "c1").program.value(); }
  Project TheProject() const {
    Project project{.suite = suite_};
    project.settings.cache = folder_.path() / "the cache";
    return project;
  }

  std::string id_;
  TemporaryFolder folder_;
  fs::path build_ = folder_.path() / "my build";
  fs::path own_ = build_ / "lib/libvalue.so";
  fs::path installed_ = folder_.path() / "opt/libvalue.so";
  Suite suite_{.name = "perf",
               .executable = build_ / "bin/perf",
               .source_dir = folder_.path() / "my source",
               .build_dir = build_};
};

TEST_F(OldBinary, LoadsItsOldLibraryDespiteEitherKindOfRunPath) {
  for (const char* tags : {"-Wl,--enable-new-dtags", "-Wl,--disable-new-dtags"}) {
    Library(own_, 1);
    LinkAgainst(own_, tags);
    const OldProgram program = Snapshot({.linked = {own_}});
    Library(own_, 2);
    EXPECT_EQ(OutputOf({{suite_.executable}}), "2");
    EXPECT_EQ(OldOutput(program, suite_), "1") << tags;
  }
}

TEST_F(OldBinary, LoadsItsOldLibraryWhenLinkedByPathWithSymbolVersions) {
  const fs::path script = folder_.path() / "versions";
  WriteFileAtomically(script, "V1 { global: value; };");
  Library(own_, 1, {"-Wl,--version-script=" + script.string()});
  Compile(suite_.executable, kPrintsValue, {own_});
  const OldProgram program = Snapshot({.linked = {own_}});
  Library(own_, 2, {"-Wl,--version-script=" + script.string()});
  EXPECT_EQ(OldOutput(program, suite_), "1");
}

TEST_F(OldBinary, RunsWithTheRecordedOrTodaysThirdPartyLibrary) {
  Library(installed_, 1);
  LinkAgainst(installed_, "-Wl,--disable-new-dtags");
  Snapshot({.linked = {installed_}});
  Library(installed_, 2);
  EXPECT_EQ(OldOutput(Reopened(), suite_), "1");
  EXPECT_EQ(OldOutput(Reopened(), suite_, Libraries::kTodays, {installed_}), "2");
}

TEST_F(OldBinary, FindsALibraryThatWasLeftOut) {
  Library(installed_, 1);
  Compile(suite_.executable, kPrintsValue, {installed_});
  Snapshot({.linked = {installed_}}, 10);
  Library(installed_, 2);
  EXPECT_EQ(OldOutput(Reopened(), suite_), "2");
}

TEST_F(OldBinary, GetsItsOwnBuiltFilesAndPluginsByEveryKindOfPath) {
  const fs::path kernel = build_ / "kernels/a.cl";
  const fs::path plugin = build_ / "plugins/p.so";
  WriteFileAtomically(kernel, "old");
  Library(plugin, 1);
  Compile(suite_.executable, kOpensFiles, {"-ldl"});
  suite_.runtime_files = {kernel.parent_path()};
  suite_.arguments = {"open",   kernel,
                      "open",   "../my build/./kernels/a.cl",
                      "open",   "@/../kernels/a.cl",
                      "dlopen", plugin,
                      "dlopen", "plugins/p.so",
                      "dlopen", "@/../plugins/p.so",
                      "dlopen", "p.so"};
  const OldProgram program = Snapshot({.opened = {plugin}});
  WriteFileAtomically(kernel, "newer");
  Library(plugin, 2);
  EXPECT_EQ(OldOutput(program, suite_), "old old old 1 1 1 1");
}

TEST_F(OldBinary, RunsForAnotherBuildFolderOnceItsOwnIsGone) {
  WriteFileAtomically(build_ / "data.txt", "old");
  Compile(suite_.executable, kOpensFiles, {"-ldl"});
  const auto use_build = [&](const fs::path& build) {
    suite_.build_dir = build;
    suite_.runtime_files = {build / "data.txt"};
    suite_.arguments = {"open", build / "data.txt", "open", "data.txt"};
  };
  use_build(build_);
  Snapshot({});
  fs::remove_all(build_);
  use_build(folder_.path() / "another build");
  WriteFileAtomically(suite_.build_dir / "data.txt", "new");
  EXPECT_EQ(OldOutput(Reopened(), suite_), "old old");
}

TEST_F(OldBinary, KnowsWhetherItHasOneOfTheUsersPathsCompiledIn) {
  const auto names_folders = [&](const fs::path& path) {
    Compile(suite_.executable,
            fmt::format("const char* path = \"{}\"; int main(void) {{}}", path.string()),
            {"-g", "-Wl,-rpath," + build_.string()});
    return Snapshot({}).snapshot.value().names_folders;
  };
  EXPECT_FALSE(names_folders(suite_.source_dir / "as_in_an_assertion.cc"));
  EXPECT_TRUE(names_folders(suite_.source_dir / "data"));
  EXPECT_TRUE(names_folders(build_));
}

TEST_F(OldBinary, PatchesOfAMangledElfFileStayInsideIt) {
  Library(own_, 1);
  Compile(suite_.executable, kPrintsValue, {own_, "-Wl,-rpath,/nowhere,--disable-new-dtags"});
  ASSERT_EQ(LoaderPatches(suite_.executable).size(), 2);
  const std::string sound = ReadFile(suite_.executable);
  const std::size_t dynamic = LoaderPatches(suite_.executable).front().offset;
  EXPECT_TRUE(rc::check([&] {
    std::string bytes = sound;
    for (int i = 0; i < 20; ++i) {
      const std::size_t at = *rc::gen::resize(100, rc::gen::inRange<std::size_t>(0, 400));
      bytes[i % 2 == 0 ? at + 16 : at + dynamic] = *rc::gen::arbitrary<char>();
    }
    if (*rc::gen::arbitrary<bool>()) bytes.resize(dynamic + *rc::gen::inRange<std::size_t>(0, 400));
    std::ofstream(own_, std::ios::binary) << bytes;
    for (const Patch& patch : LoaderPatches(own_)) {
      RC_ASSERT(patch.offset + patch.bytes.size() <= bytes.size());
    }
  }));
}

}  // namespace
}  // namespace peakgate
