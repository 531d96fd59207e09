#include "sides/relink/link_command.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/system/files.h"

namespace peakgate {
namespace {

TEST(LinkCommand, KeepsNoOptionThatWritesAnotherFile) {
  for (const std::string option :
       {"-Wl,-Map=a.map,-zdefs", "-Wl,-zdefs,-Map,a.map", "-Xlinker -Map -Xlinker a.map -Wl,-zdefs",
        "-Wl,-zdefs,--thinlto-cache-dir=lto", "-Wl,-plugin-opt,cache-dir=lto,-zdefs",
        "-Wl,-plugin-opt=cache-dir=lto -Xlinker -zdefs", "-flto-incremental=lto -Wl,-zdefs",
        "-Wl,--dependency-file=a.d,-zdefs"}) {
    const TemporaryFolder build;
    const fs::path target = build.path() / "CMakeFiles/a.dir";
    fs::create_directories(target);
    WriteFileQuickly(build.path() / "CMakeFiles/TargetDirectories.txt", target.native());
    WriteFileQuickly(target / "link.txt", "c++ " + option + " a.o -o a");
    WriteFileQuickly(build.path() / "a", "");
    EXPECT_THAT(FindLinkCommand(build.path() / "a", {}).value().words,
                testing::ElementsAre("c++", "-Wl,-zdefs", "a.o"))
        << option;
  }
}

}  // namespace
}  // namespace peakgate
