#include "observe/tracer/tracer.h"

#include <gmock/gmock.h>

#include "core/system/paths.h"
#include "observe/tracer/open_watch.h"

namespace peakgate {
namespace {

using testing::Contains;

class Tracing : public testing::Test {
 protected:
  Tracing() { WriteFileAtomically(kept_ / "folder/file", "mine"); }

  FileUse Trace(const std::string& script) const {
    Tracer tracer({.kept = {kept_}, .exempt = {kept_ / "exempt"}});
    Command command{{"sh", "-c", script}, root_};
    tracer.Follow(command);
    RunCaptured(command);
    return tracer.Finish();
  }
  void Compile(const std::string& source) const {
    ASSERT_TRUE(
        RunCaptured({{"cc", "-static", "-xc", "-", "-o", root_ / "program"}}, source).status.ok());
  }

  TemporaryFolder folder_;
  fs::path root_ = RealPath(folder_.path());
  fs::path kept_ = root_ / "kept";
};

TEST_F(Tracing, SeesAStaticChildWithoutVariablesThatChangesItsFolder) {
  Compile(R"(
    #include <fcntl.h>
    #include <sys/syscall.h>
    #include <unistd.h>
    int main(void) { return chdir("kept/folder") || syscall(SYS_openat, AT_FDCWD, "file", 0) < 0; })");
  const FileUse use = Trace("env -i ./program");
  EXPECT_TRUE(use.is_known);
  EXPECT_THAT(use.programs, Contains(root_ / "program"));
  EXPECT_THAT(use.read, Contains(kept_ / "folder/file"));
}

TEST_F(Tracing, TellsLinksListingsMissingFilesAndOutputsApart) {
  fs::create_symlink("kept/folder/file", root_ / "link");
  const FileUse use = Trace("cat link kept/* absent; echo >out; cat out");
  EXPECT_THAT(use.Inputs(), testing::IsSupersetOf({root_ / "link", kept_ / "folder/file", kept_}));
  EXPECT_THAT(use.missing, Contains(root_ / "absent"));
  EXPECT_THAT(use.Inputs(), testing::Not(Contains(root_ / "out")));
}

TEST_F(Tracing, StopsEveryKindOfChangeBeforeItHappens) {
  const auto listing = [&] {
    return RunCaptured({{"find", kept_, "-printf", "%p %s %m %n %T@\n"}}).output;
  };
  const std::string before = listing();
  fs::create_symlink(kept_ / "folder/file", root_ / "link");
  fs::create_symlink(kept_ / "absent", root_ / "dangling");
  for (const char* change :
       {"echo >kept/new", "echo >>link", "echo >dangling", "true <>link", "truncate -s0 link",
        "chmod 600 link", "touch link", "rm -r kept/folder", "mkdir kept/new", "mkfifo kept/new",
        "ln -s x kept/new", "ln kept/folder/file hard", "mv kept/folder moved", "mv kept moved",
        "echo >other; mv other kept/folder/file", "cd kept/folder; echo >../new",
        "echo >/proc/self/cwd/kept/new", "exec 3<link; echo >/dev/fd/3",
        "env -i setsid -w rm kept/folder/file"}) {
    const FileUse use = Trace(std::string(change) + "; echo >went-on");
    EXPECT_TRUE(IsAtOrBelow(use.refused, kept_)) << change;
    EXPECT_FALSE(fs::remove(root_ / "went-on")) << change;
    ASSERT_EQ(listing(), before) << change;
  }
}

TEST_F(Tracing, AllowsWhatChangesNothingThatIsKept) {
  fs::create_directory(kept_ / "exempt");
  const FileUse use = Trace(
      "mkdir -p kept/folder; rm -f kept/absent; echo >kept/exempt/new; ln -s kept link; rm link; "
      "echo >went-on");
  EXPECT_EQ(use.refused, "");
  EXPECT_TRUE(fs::exists(root_ / "went-on"));
}

TEST_F(Tracing, TwoRunsCollideOnASocketsName) {
  Compile(R"(
    #include <sys/socket.h>
    #include <sys/un.h>
    #include <unistd.h>
    int main(void) {
      struct sockaddr_un address = {AF_UNIX, "socket"};
      return bind(socket(AF_UNIX, SOCK_STREAM, 0), (void*)&address, sizeof address) || unlink("socket");
    })");
  EXPECT_THAT(CollisionOf(Trace("./program"), Trace("./program")), testing::HasSubstr("socket"));
  EXPECT_EQ(CollisionOf(Trace("./program"), Trace("true")), "");
}

TEST_F(Tracing, EndsWhatTheRunLeavesBehind) {
  Trace("setsid sleep 100 >/dev/null 2>&1 & echo -n $! >pid");
  EXPECT_EQ(TryReadFile(fs::path("/proc") / ReadFile(root_ / "pid") / "cmdline").value_or(""), "");
}

TEST_F(Tracing, WatchTellsOfAnOpenedFileWithoutATracer) {
  const OpenWatch watch({root_ / "absent", kept_ / "folder/file"});
  EXPECT_EQ(watch.FirstOpened(), "");
  RunCaptured({{"cat", kept_ / "folder/file"}});
  EXPECT_EQ(watch.FirstOpened(), kept_ / "folder/file");
}

}  // namespace

}  // namespace peakgate
