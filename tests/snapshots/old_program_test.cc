#include "store/snapshots/old_program.h"

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include <fstream>

#include "core/system/error.h"
#include "elf/loader_patches.h"
#include "old_output.h"
#include "store/snapshots/snapshot.h"

namespace peakgate {
namespace {

constexpr const char* kPrintsValue = R"(
  #include <stdio.h>
  int value(void);
  int main(void) { printf("%d", value()); })";

// Prints a file or calls a plug-in, for each pair of arguments.
constexpr const char* kOpensFiles = R"(
  #include <dlfcn.h>
  #include <fcntl.h>
  #include <stdio.h>
  #include <string.h>
  #include <sys/stat.h>
  #include <unistd.h>
  int main(int count, char** words) {
    for (int i = 1; i + 1 < count; i += 2) {
      char path[4096] = "", text[64] = "";
      const char* how = words[i];
      if (words[i + 1][0] == '@') {
        if (readlink("/proc/self/exe", path, 2048) < 0) return 2;
        *strrchr(path, '/') = 0;
      }
      strcat(path, words[i + 1] + (words[i + 1][0] == '@'));
      struct stat status;
      if (!strcmp(how, "dlopen")) {
        void* plugin = dlopen(path, RTLD_NOW);
        if (!plugin) return puts(dlerror()), 3;
        printf("%d ", ((int (*)(void))dlsym(plugin, "value"))());
      } else if (!strcmp(how, "stat")) {
        printf("%d ", stat(path, &status) ? -1 : (int)status.st_size);
      } else if (!strcmp(how, "write")) {
        if (write(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0644), "written", 7) != 7) return 4;
      } else {
        int fd = !strcmp(how, "open") ? open(path, O_RDONLY) : fileno(fopen(path, "r"));
        if (read(fd, text, 63) < 0) return 5;
        printf("%s ", text);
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
                      std::uint64_t limit = kThirdPartyLimitBytes) const {
    const fs::path cache = folder_.path() / "the cache";
    const std::string id = TakeSnapshot(cache, suite_, "c1", libraries, limit).id;
    return OpenSnapshot(cache, id, suite_, "c1").program.value();
  }

  // Only the files that differ from today's when it is opened are redirected.
  OldProgram Reopened(const OldProgram& program) const {
    return OpenSnapshot(folder_.path() / "the cache", program.folder.filename(), suite_, "c1")
        .program.value();
  }

  TemporaryFolder folder_;
  fs::path build_ = folder_.path() / "my build";
  fs::path own_ = build_ / "lib/libvalue.so";
  fs::path installed_ = folder_.path() / "opt/libvalue.so";
  Suite suite_{.name = "perf",
               .executable = build_ / "bin/perf",
               .source_dir = folder_.path() / "my source",
               .build_dir = build_,
               .redirect_library = PEAKGATE_REDIRECT_LIBRARY};
};

TEST_F(OldBinary, LoadsItsOldLibraryDespiteEitherKindOfRunPath) {
  for (const char* tags : {"-Wl,--enable-new-dtags", "-Wl,--disable-new-dtags"}) {
    Library(own_, 1);
    LinkAgainst(own_, tags);
    const OldProgram program = Snapshot({.linked = {own_}});
    Library(own_, 2);
    EXPECT_EQ(OutputOf({{suite_.executable}}), "2");
    EXPECT_EQ(OldOutput(program, suite_), "1") << tags;
    EXPECT_FALSE(CommandFor(program, suite_, {}, {}, {}).variables.contains("LD_PRELOAD"));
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
  const OldProgram program = Snapshot({.linked = {installed_}});
  Library(installed_, 2);
  EXPECT_EQ(OldOutput(program, suite_), "1");
  EXPECT_EQ(OldOutput(program, suite_, Libraries::kTodays, {installed_}), "2");
  EXPECT_THROW(CheckLoadedLibraries(program, suite_, Libraries::kRecorded, {installed_}), Error);
  EXPECT_NO_THROW(CheckLoadedLibraries(program, suite_, Libraries::kTodays, {installed_}));
}

TEST_F(OldBinary, FindsALibraryThatWasLeftOut) {
  Library(installed_, 1);
  Compile(suite_.executable, kPrintsValue, {installed_});
  const OldProgram program = Snapshot({.linked = {installed_}}, 10);
  Library(installed_, 2);
  EXPECT_EQ(OldOutput(program, suite_), "2");
  EXPECT_NO_THROW(CheckLoadedLibraries(program, suite_, Libraries::kRecorded, {installed_}));
}

TEST_F(OldBinary, LoadingTodaysBuildIsAFaultUnlessItsContentIsTheRecordedOne) {
  Library(own_, 1, {"-Wl,-rpath,/nowhere,--disable-new-dtags"});
  LinkAgainst(own_, "-Wl,--enable-new-dtags");
  const OldProgram program = Snapshot({.linked = {own_}});
  const auto check = [&](const fs::path& loaded) {
    CheckLoadedLibraries(program, suite_, Libraries::kRecorded, {"linux-vdso.so.1", loaded});
  };
  EXPECT_NO_THROW(check(own_));
  Library(own_, 2);
  EXPECT_NO_THROW(check(program.own_libraries / "libvalue.so"));
  EXPECT_THAT([&] { check(own_); }, testing::ThrowsMessage<Error>(testing::HasSubstr(own_)));
  EXPECT_THROW(check(build_ / "libunrecorded.so"), Error);
}

TEST_F(OldBinary, GetsOldRuntimeFilesAndPluginsByEveryKindOfPath) {
  const fs::path kernel = suite_.source_dir / "kernels/a.cl";
  const fs::path plugin = build_ / "plugins/p.so";
  WriteFileAtomically(kernel, "old");
  WriteFileAtomically(suite_.source_dir / "kernels2", "unlisted");
  Library(plugin, 1);
  Library(installed_, 5);
  Compile(suite_.executable, kOpensFiles, {"-ldl", "-O1", "-D_FORTIFY_SOURCE=2"});
  suite_.runtime_files = {kernel.parent_path()};
  OldProgram program = Snapshot({.opened = {plugin, installed_}});
  WriteFileAtomically(kernel, "newer");
  Library(plugin, 2);
  Library(installed_, 6);
  program = Reopened(program);

  const auto output = [&](const std::vector<std::string>& arguments) {
    program.arguments = arguments;
    return OldOutput(program, suite_);
  };
  EXPECT_EQ(output({"open", kernel, "fopen", "../my source/./kernels/a.cl", "fopen",
                    "@/../../my source/kernels/a.cl", "stat", kernel}),
            "old old old 3");
  EXPECT_EQ(output({"dlopen", plugin, "dlopen", "plugins/p.so", "dlopen", "@/../plugins/p.so",
                    "dlopen", "p.so", "dlopen", installed_}),
            "1 1 1 1 5");
  EXPECT_EQ(OldOutput(program, suite_, Libraries::kTodays, {installed_}), "1 1 1 1 6");
  EXPECT_EQ(output({"open", suite_.source_dir / "kernels2"}), "unlisted");
  const fs::path made = kernel.parent_path() / "made";
  EXPECT_EQ(output({"write", made, "open", made}), "written");

  suite_.redirect_library.clear();
  EXPECT_THAT([&] { output({}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("peakgate_redirect")));
}

TEST_F(OldBinary, RedirectsBothTheRecordedBuildFolderAndTodays) {
  const fs::path data = build_ / "data.txt";
  WriteFileAtomically(data, "old");
  Compile(suite_.executable, kOpensFiles, {"-ldl"});
  suite_.runtime_files = {data};
  suite_.arguments = {"open", data, "open", "data.txt"};
  const fs::path cache = folder_.path() / "the cache";
  const std::string id = TakeSnapshot(cache, suite_, "c1", {}).id;
  fs::remove_all(build_);
  suite_.build_dir = folder_.path() / "another build";
  WriteFileAtomically(suite_.build_dir / "data.txt", "new");
  EXPECT_EQ(OldOutput(OpenSnapshot(cache, id, suite_, "c1").program.value(), suite_), "old old");
}

TEST_F(OldBinary, RedirectingKeepsTheRunPathOfDlopensCaller) {
  Library(installed_, 7);
  WriteFileAtomically(build_ / "data.txt", "old");
  Compile(suite_.executable, kOpensFiles,
          {"-ldl", "-Wl,--enable-new-dtags,-rpath," + installed_.parent_path().string()});
  suite_.runtime_files = {build_ / "data.txt"};
  suite_.arguments = {"dlopen", "libvalue.so"};
  EXPECT_EQ(OldOutput(Snapshot({}), suite_), "7");
}

TEST_F(OldBinary, RedirectingWorksUnderAddressSanitizer) {
  try {
    Compile(suite_.executable, kOpensFiles, {"-ldl", "-fsanitize=address"});
    OutputOf({{suite_.executable}});
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  WriteFileAtomically(build_ / "data.txt", "old");
  Library(own_, 1);
  suite_.runtime_files = {build_ / "data.txt", own_};
  suite_.arguments = {"fopen", "data.txt", "dlopen", own_};
  const OldProgram program = Snapshot({});
  WriteFileAtomically(build_ / "data.txt", "new");
  Library(own_, 2);
  EXPECT_EQ(OldOutput(Reopened(program), suite_), "old 1");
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
