"""The kinds of program that a case gates, and the languages that their jobs are written in.

A job has a set-up and a run. A test times only the run; a command does both. Work is counted in
microseconds, roughly, so that one data file serves every language.
"""

from __future__ import annotations

from dataclasses import dataclass

SPIN_H = """\
#pragma once
static inline unsigned long Spin(long microseconds) {
  unsigned long x = 1;
  for (long i = 0; i < microseconds * 750; ++i) {
    x = x * 3 + 1;
    asm volatile("" : "+r"(x));
    x ^= x >> 7;
  }
  return x;
}
"""

SPIN_SH = 'spin() { i=$(($1 * 3 / 4)); while [ "$i" -gt 0 ]; do i=$((i - 1)); done; }\n'

SPIN_PYTHON = """\
def spin(microseconds):
    x = 1
    for _ in range(microseconds * 33):
        x = (x + 3) & 63
"""

# C headers only: the C++ library's would take longer to compile than all else in a case.
_SYSTEM_H = """\
#pragma once
#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static inline void Require(bool holds, const char* what) {
  if (holds) return;
  perror(what);
  _exit(1);
}
static inline long Read(const char* path) {
  long number = 0;
  FILE* file = fopen(path, "r");
  Require(file && fscanf(file, "%ld", &number) == 1, path);
  fclose(file);
  return number;
}
static inline void Write(const char* path, const char* line) {
  FILE* file = fopen(path, "w");
  Require(file && fprintf(file, "%s\\n", line) > 0 && fclose(file) == 0, path);
}
static inline unsigned long Start(const char* path, char* const* variables) {
  char* words[] = {const_cast<char*>(path), nullptr};
  pid_t child = 0;
  int status = 1;
  Require(posix_spawn(&child, path, nullptr, nullptr, words, variables) == 0, path);
  while (waitpid(child, &status, 0) < 0) {}
  Require(status == 0, path);
  return 0;
}
// BUILT is absolute, or relative to the program.
static inline const char* Built() {
  static char path[4096];
  if (BUILT[0] == '/') return BUILT;
  Require(readlink("/proc/self/exe", path, sizeof path - 64) > 0, "/proc/self/exe");
  strcpy(strrchr(path, '/') + 1, BUILT);
  return path;
}
"""

_JOB_CC = """\
#include "spin.h"
#include "system.h"
@DECLARATIONS@
int edition = @EDITION@;
long work;
extern "C" void JobSetUp() {
@SET_UP@
}
extern "C" unsigned long JobRun() {
@RUN@
}
"""

_MAIN_CC = """\
int main() {
  JobSetUp();
  JobRun();
}
"""

_JOB_SH = f"""\
set -eu
edition=@EDITION@
source=${{0%job.sh}}
source=${{source:-./}}
built=${{1-}}
{SPIN_SH}
@DECLARATIONS@
@SET_UP@
@RUN@
"""

_JOB_PY = f"""\
import os
import sys

edition = @EDITION@
source = sys.argv[0][: -len("job.py")]
built = sys.argv[-1]
{SPIN_PYTHON}
def read(path):
    with open(path) as file:
        return int(file.read())
def write(path, line):
    with open(path, "w") as file:
        print(line, file=file)
@DECLARATIONS@
@SET_UP@
@RUN@
"""

_COMPILED = """\
add_executable(job job.cc)
target_compile_definitions(job PRIVATE SOURCE="@SOURCE@" BUILT="@BUILT@")
target_link_libraries(job PRIVATE @LIBRARIES@ ${CMAKE_DL_LIBS})
"""

_TEST_DEPENDS = """\
foreach(target @DEPENDS@)
  add_dependencies(job ${target})
endforeach()
"""


@dataclass(frozen=True)
class Kind:
    name: str
    language: str  # The key of the code in a place or an effect.
    files: dict[str, str]
    cmake: str
    microseconds: int
    slow_units: int = 3  # How many times the work makes the job 3 times slower.
    can_be_static: bool = False

    @property
    def compiled(self) -> bool:
        return self.language == "c"


# peakgate would repeat a shorter command within each pair, so that would save no time.
_COMMAND_MICROSECONDS = 15_000

_C_FILES = {"job.cc": _JOB_CC, "system.h": _SYSTEM_H}

KINDS = [
    Kind(
        "googletest",
        "c",
        _C_FILES,
        _COMPILED
        + _TEST_DEPENDS
        + 'target_link_libraries(job PRIVATE "@HARNESS@/suite.o" peakgate::main)\n'
        + 'peakgate_discover_tests(job PROPERTIES WORKING_DIRECTORY "@FOLDER@")\n',
        microseconds=30,
        can_be_static=True,
    ),
    # Never static: Debian has Google Benchmark only as a shared library.
    Kind(
        "benchmark",
        "c",
        _C_FILES,
        _COMPILED
        + _TEST_DEPENDS
        + "find_package(benchmark REQUIRED)\n"
        + 'target_link_libraries(job PRIVATE "@HARNESS@/benchmark.o" benchmark::benchmark)\n'
        + 'peakgate_add_benchmarks(job PROPERTIES WORKING_DIRECTORY "@FOLDER@")\n',
        microseconds=30,
    ),
    Kind(
        "command",
        "c",
        {**_C_FILES, "job.cc": _JOB_CC + _MAIN_CC},
        _COMPILED
        + "peakgate_add_command(NAME job COMMAND job\n"
        + '                     WORKING_DIRECTORY "@FOLDER@" DEPENDS @DEPENDS@)\n',
        microseconds=_COMMAND_MICROSECONDS,
        can_be_static=True,
    ),
    Kind(
        "sh",
        "sh",
        {"job.sh": _JOB_SH},
        'peakgate_add_command(NAME job COMMAND sh "@SOURCE@job.sh" @ARGUMENT@\n'
        '                     WORKING_DIRECTORY "@FOLDER@" DEPENDS @DEPENDS@)\n',
        microseconds=_COMMAND_MICROSECONDS,
    ),
    # The interpreter takes about 10 ms to start, and that does not grow.
    Kind(
        "python",
        "python",
        {"job.py": _JOB_PY},
        'peakgate_add_command(NAME job COMMAND "@PYTHON@" "@SOURCE@job.py" @ARGUMENT@\n'
        '                     WORKING_DIRECTORY "@FOLDER@" DEPENDS @DEPENDS@)\n',
        microseconds=12_000,
        slow_units=5,
    ),
]


@dataclass(frozen=True)
class Linkage:
    name: str
    static: bool


LINKAGES = [Linkage("dynamic", static=False), Linkage("static", static=True)]


@dataclass(frozen=True)
class Paths:
    """How the job names the project's files."""

    name: str
    absolute: bool
    values: dict[str, str]


PATHS = [
    Paths("relative", False, {"SOURCE": "", "BUILD": "", "FOLDER": "${CMAKE_SOURCE_DIR}"}),
    Paths(
        "absolute",
        True,
        {
            "SOURCE": "${CMAKE_SOURCE_DIR}/",
            "BUILD": "${CMAKE_BINARY_DIR}/",
            "FOLDER": "${CMAKE_BINARY_DIR}",
        },
    ),
]
