"""What all cases of a run share, made once since it takes longer than a case."""

from __future__ import annotations

import os
import shutil
import stat
import sys
from dataclasses import dataclass
from pathlib import Path

from .shell import Shell

PREAMBLE = """\
cmake_minimum_required(VERSION 3.22)
project(generated CXX)
enable_testing()
find_package(peakgate REQUIRED)
"""

CONFIGURE = ("cmake", "-S", ".", "-B", "build", "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release")

_JOB = 'extern "C" void JobSetUp();\nextern "C" unsigned long JobRun();\n'

_SOURCES = {
    "suite.cc": f"""\
#include <peakgate/peakgate.h>
{_JOB}
TEST(Job, Run) {{
  JobSetUp();
  EXPECT_NO_REGRESSION(peakgate::Workload([] {{ return JobRun(); }}));
}}
""",
    # GoogleTest's own header would take longer to compile than all else in a case.
    "short_test.h": """\
#pragma once
bool AddTest(const char* suite, const char* name, void (*body)());
void ExpectNoRegression(unsigned long (*call)(const void*), const void* context);
template <typename Call>
void ExpectNoRegression(const Call& call) {
  ExpectNoRegression([](const void* it) { return (*static_cast<const Call*>(it))(); }, &call);
}
#define TEST(suite, name) \\
  static void suite##name(); \\
  static const bool has##name = AddTest(#suite, #name, suite##name); \\
  static void suite##name()
#define EXPECT_NO_REGRESSION(call) ExpectNoRegression([=] { return call; })
""",
    "short_test.cc": """\
#include <peakgate/peakgate.h>
struct ShortTest : testing::Test {
  explicit ShortTest(void (*body)()) : body(body) {}
  void TestBody() override { body(); }
  void (*body)();
};
bool AddTest(const char* suite, const char* name, void (*body)()) {
  return testing::RegisterTest(suite, name, nullptr, nullptr, __FILE__, __LINE__,
                               [=]() -> testing::Test* { return new ShortTest(body); });
}
void ExpectNoRegression(unsigned long (*call)(const void*), const void* context) {
  EXPECT_NO_REGRESSION(peakgate::Workload([=] { return call(context); }));
}
""",
    "benchmark.cc": f"""\
#include <benchmark/benchmark.h>
{_JOB}
static void BM_Job(benchmark::State& state) {{
  [[maybe_unused]] static const bool once = (JobSetUp(), true);
  for (auto _ : state) benchmark::DoNotOptimize(JobRun());
}}
BENCHMARK(BM_Job);
BENCHMARK_MAIN();
""",
    # Runs its arguments as a container would whose profile forbids ptrace.
    "refuse_ptrace.cc": """\
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int, char** argv) {
  sock_filter rules[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_ptrace, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  sock_fprog filter = {sizeof rules / sizeof *rules, rules};
  if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0 &&
      prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
    execvp(argv[1], argv + 1);
  }
  perror("refuse_ptrace");
  return 127;
}
""",
}

_TARGETS = """\
find_package(benchmark REQUIRED)
add_library(suite OBJECT suite.cc)
target_link_libraries(suite PRIVATE peakgate::peakgate)
add_library(short_test OBJECT short_test.cc)
target_link_libraries(short_test PRIVATE peakgate::peakgate)
add_library(benchmark OBJECT benchmark.cc)
target_link_libraries(benchmark PRIVATE benchmark::benchmark)
add_executable(refuse_ptrace refuse_ptrace.cc)
"""


@dataclass(frozen=True)
class Harness:
    folder: Path  # Holds the objects of the tests.
    prefix: Path
    python: str

    @property
    def refuse_ptrace(self) -> Path:
        return self.folder / "build/refuse_ptrace"

    def skip_compiler_detection(self, project: Path) -> None:
        """Starts the project's build folder with what a first configure would find out."""
        blank = self.folder / "blank"
        for found in blank.glob("CMakeFiles/*/CMakeCXXCompiler.cmake"):
            shutil.copytree(found.parent, project / "build" / found.parent.relative_to(blank))
        cache = (blank / "CMakeCache.txt").read_text()
        (project / "build/CMakeCache.txt").write_text(cache.replace(str(self.folder), str(project)))


def _is_public(prefix: Path) -> bool:
    tool = prefix / "bin/peakgate"
    return all(path.stat().st_mode & stat.S_IXOTH for path in (tool, *tool.parents))


def _public_copy(prefix: Path, folder: Path) -> Path:
    copy = folder / "copy" / prefix.name
    shutil.copytree(prefix, copy, symlinks=True)
    for path in (copy, *copy.rglob("*")):
        if not path.is_symlink():
            path.chmod(0o755 if path.stat().st_mode & stat.S_IXUSR else 0o644)
    return copy


def make_harness(folder: Path, prefix: Path) -> Harness:
    if os.geteuid() == 0 and not _is_public(prefix):
        prefix = _public_copy(prefix, folder)
    shell = Shell(folder / "harness", prefix)
    project = shell.project
    shell.write({"CMakeLists.txt": PREAMBLE})
    shell.check(*CONFIGURE)
    shutil.copytree(project / "build", project / "blank")

    shell.write({"CMakeLists.txt": PREAMBLE + _TARGETS, **_SOURCES})
    shell.check(*CONFIGURE)
    shell.check("cmake", "--build", "build", "--parallel", "2")
    for name in ("suite", "short_test", "benchmark"):
        shutil.copy(project / f"build/CMakeFiles/{name}.dir/{name}.cc.o", project / f"{name}.o")
    # The system's: one in a home folder is closed to other users, and a shim is slow to start.
    python = shutil.which("python3", path=os.defpath) or sys.executable
    return Harness(project, prefix, python)
