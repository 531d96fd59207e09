"""The second family of cases: what else a commit changes, and the history that leads to it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

from .cases import deal
from .harness import CONFIGURE, PREAMBLE, Harness
from .kinds import SPIN_H
from .shell import Shell


@dataclass(frozen=True)
class State:
    """All that the files of one commit are made from."""

    units: int = 1  # How slow the code is.
    function: str = "Parse"
    test: str = "Parse"
    test_file: str = "job.cc"
    comment: str = ""
    size: int = 4  # In the test.
    lines: int = 4  # Of its input.
    argument: str = "--lvl"
    simd: bool = True  # As the CI script has it.
    default_checks: str = "OFF"  # An option that costs nothing.
    dependency: int = 1  # How slow a static library is.
    unused_package: int = 1
    other_units: int = 1  # Of a second job.


@dataclass(frozen=True)
class Kind:
    name: str
    source: str
    cmake: str
    microseconds: int


_TIMED = "@FUNCTION@(@SIZE@, lines)"

KINDS = [
    Kind(
        "googletest",
        f'#include "@HARNESS@/short_test.h"\nTEST(Job, @TEST@) {{\n  const long lines = Lines();\n'
        f"  EXPECT_NO_REGRESSION({_TIMED});\n}}\n",
        'target_link_libraries(job PRIVATE "@HARNESS@/short_test.o" peakgate::main)\n'
        'peakgate_discover_tests(job PROPERTIES WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}")\n',
        microseconds=2,
    ),
    Kind(
        "benchmark",
        "#include <benchmark/benchmark.h>\nstatic void BM_@TEST@(benchmark::State& state) {\n"
        f"  const long lines = Lines();\n  for (auto _ : state) {_TIMED};\n}}\n"
        "BENCHMARK(BM_@TEST@);\nBENCHMARK_MAIN();\n",
        "find_package(benchmark REQUIRED)\n"
        "target_link_libraries(job PRIVATE benchmark::benchmark)\n"
        'peakgate_add_benchmarks(job PROPERTIES WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}")\n',
        microseconds=2,
    ),
    Kind(
        "command",
        '#include <string.h>\nint main(int, char** words) {\n  if (strcmp(words[1], "@ARGUMENT@"))'
        f" return 2;\n  const long lines = Lines();\n  {_TIMED};\n}}\n",
        "peakgate_add_command(NAME job COMMAND job @ARGUMENT@)\n",
        microseconds=900,
    ),
]


@dataclass(frozen=True)
class Besides:
    """What the commit does, with and without a slowdown."""

    name: str
    edit: Callable[[State], State]
    kinds: tuple[str, ...] = ("googletest", "benchmark", "command")
    # Where that is not the code's own.
    slow: Callable[[State], State] = lambda state: replace(state, units=3 * state.units)
    finding: str = ""  # That the slowdown must be given.


_TESTS = ("googletest", "benchmark")

BESIDES = [
    Besides("nothing", lambda state: replace(state, unused_package=2)),
    Besides("comment", lambda state: replace(state, comment="// Why it is timed.\n")),
    Besides("test-name", lambda state: replace(state, test="Read"), _TESTS),
    Besides("api-name", lambda state: replace(state, test="Read", function="Read")),
    Besides("test-size", lambda state: replace(state, size=1), _TESTS),
    Besides("test-file", lambda state: replace(state, test_file="speed/job.cc", size=2), _TESTS),
    Besides("input-size", lambda state: replace(state, lines=1)),
    Besides("argument", lambda state: replace(state, argument="--level"), ("command",)),
    Besides("option-default", lambda state: replace(state, default_checks="ON")),
    Besides(
        "option-in-script",
        lambda state: replace(state, comment="\n"),
        slow=lambda state: replace(state, simd=False),
        finding="option-changed",
    ),
    Besides(
        "dependency",
        lambda state: replace(state, unused_package=2),
        slow=lambda state: replace(state, dependency=4),
    ),
]


@dataclass(frozen=True)
class Named:
    name: str


HISTORIES = [
    Named(name) for name in ("main", "pull-request", "squash", "rebase", "amend", "two-branches")
]
RUNNERS = [Named(name) for name in ("snapshot", "rebuild", "shallow-clone")]
CHANGES = [Named("slower"), Named("same")]


@dataclass(frozen=True)
class CommitCase:
    seed: int
    kind: Kind
    besides: Besides
    history: Named
    runner: Named
    change: Named

    def dimensions(self) -> list[str]:
        names = ("kind", "besides", "history", "runner", "change")
        return [f"{name}={getattr(self, name).name}" for name in names]

    def __str__(self) -> str:
        return f"seed {self.seed} ({' '.join(self.dimensions())})"


def draw(seed: int) -> CommitCase:
    kind = deal(seed, "kind", KINDS)
    history = deal(seed, "history", HISTORIES)
    return CommitCase(
        seed,
        kind,
        deal(seed, "besides", BESIDES, lambda row: kind.name in row.kinds),
        history,
        # The others need more history than that.
        deal(seed, "runner", RUNNERS, lambda row: history.name == "main" or row != RUNNERS[2]),
        deal(seed, "change", CHANGES),
    )


_LINES = """\
#include <stdio.h>
static long Lines() {
  long count = 0;
  FILE* file = fopen("input.txt", "r");
  for (int c; (c = fgetc(file)) != EOF;) count += c == '\\n';
  fclose(file);
  return count;
}
"""


def _files(case: CommitCase, harness: Harness, state: State) -> dict[str, str]:
    def fill(text: str) -> str:
        values = {"HARNESS": harness.folder, **vars(state)}
        for name, value in values.items():
            text = text.replace(f"@{name.upper()}@", str(value))
        return text

    declaration = "unsigned long @FUNCTION@(long size, long lines)"
    files = {
        ".gitignore": "/build/\n",
        "ci.sh": f"cmake -S . -B build{' -DSIMD=ON' if state.simd else ''}\n",
        "conanfile.txt": "dependency/@DEPENDENCY@\nunused/@UNUSED_PACKAGE@\n",
        "input.txt": "line\n" * state.lines,
        "other.sh": f"sleep 0.0{state.other_units}\n",
        "work.cc": f"unsigned long Dependency(long);\n{declaration} {{\n  return Dependency("
        f"size * lines * {case.kind.microseconds} * @UNITS@ * (SIMD ? 1 : 4));\n}}\n",
        state.test_file: f"@COMMENT@{_LINES}{declaration};\n{case.kind.source}",
        "CMakeLists.txt": f"{PREAMBLE}"
        'option(SIMD "" OFF)\noption(CHECKS "" @DEFAULT_CHECKS@)\n'
        "find_library(DEPENDENCY dependency REQUIRED)\nadd_library(work work.cc)\n"
        "target_compile_definitions(work PRIVATE SIMD=$<BOOL:${SIMD}>)\n"
        "target_link_libraries(work ${DEPENDENCY})\nadd_executable(job @TEST_FILE@)\n"
        f"target_link_libraries(job PRIVATE work)\n{case.kind.cmake}",
    }
    if case.history.name == "two-branches":
        files["CMakeLists.txt"] += "peakgate_add_command(NAME other COMMAND sh other.sh)\n"
    return {name: fill(text) for name, text in files.items()}


class Project:
    """Plays a case's history, up to the build that is gated."""

    def __init__(self, shell: Shell, case: CommitCase, harness: Harness) -> None:
        self._shell = shell
        self._case = case
        self._harness = harness
        self._installed = 0
        self._configured = False
        shell.variables["CMAKE_LIBRARY_PATH"] = str(shell.folder / "packages")

    def _git(self, *words: str) -> None:
        self._shell.check("git", *words)

    def _commit(self, state: State, *options: str) -> None:
        project = self._shell.project
        files = _files(self._case, self._harness, state)
        if state.test_file != State().test_file:
            (project / State().test_file).unlink(missing_ok=True)
        self._shell.write(
            {
                name: text
                for name, text in files.items()
                if not (project / name).exists() or (project / name).read_text() != text
            }
        )
        self._git("add", "--all")
        self._git("commit", "--quiet", "--allow-empty", "--message", "Change it", *options)

    def _install(self, version: int) -> None:
        packages = self._shell.folder / "packages"
        packages.mkdir(exist_ok=True)
        source = packages / "dependency.cc"
        body = f"unsigned long Dependency(long n) {{ return Spin({version} * n); }}\n"
        source.write_text(SPIN_H + body)
        built = f"{source}.o"
        self._shell.check("c++", "-O2", "-falign-functions=64", "-c", str(source), "-o", built)
        self._shell.check("ar", "rcs", str(packages / "libdependency.a"), built)
        self._installed = version

    def build(self, state: State, *, afresh: bool = False) -> None:
        if self._installed != state.dependency:
            self._install(state.dependency)
        if afresh or not self._configured:
            self._shell.check("rm", "-rf", "build")
            self._harness.skip_compiler_detection(self._shell.project)
            self._shell.check(*CONFIGURE, *(["-DSIMD=ON"] if state.simd else []))
            self._configured = True
        self._shell.check("cmake", "--build", "build")

    def _record(self, state: State) -> None:
        self.build(state)
        self._shell.check("peakgate", "record", "--build-dir", "build")
        self._commit(state)

    def _accept_on_branch(self, branch: str, state: State) -> None:
        self._git("checkout", "--quiet", "-b", branch, "main")
        self._commit(state)
        self._shell.variables["PEAKGATE_BASE"] = "main"
        self._record(state)
        del self._shell.variables["PEAKGATE_BASE"]

    def _move_main(self) -> None:
        self._git("checkout", "--quiet", "main")
        self._shell.write({"README.md": "A job.\n"})
        self._git("add", "README.md")
        self._git("commit", "--quiet", "--message", "Describe it")

    def _merge(self, history: str) -> None:
        if history == "two-branches":
            self._accept_on_branch("other", State(other_units=6))
        self._move_main()
        if history == "squash":
            self._git("merge", "--quiet", "--squash", "topic")
            self._git("commit", "--quiet", "--message", "Squash it")
        elif history == "rebase":
            self._git("rebase", "--quiet", "main", "topic")
            self._git("checkout", "--quiet", "-B", "main")
        else:
            for branch in ("topic", "other"):
                self._git("merge", "--quiet", "--no-edit", branch)
        self._git("branch", "--quiet", "-D", "topic")

    def play(self) -> State:
        """Returns today's state, which is committed and not yet built."""
        case, history = self._case, self._case.history.name
        state = State()
        self._git("init", "--quiet", "--initial-branch", "main")
        self._commit(state)
        self._record(state)
        if history == "pull-request":
            self._git("checkout", "--quiet", "-b", "topic")
            self._shell.variables["PEAKGATE_BASE"] = "main"
        elif history != "main":
            state = State(units=3)
            self._accept_on_branch("topic", state)
        if history in ("squash", "rebase", "two-branches"):
            self._merge(history)
        if history == "two-branches":
            state = replace(state, other_units=6)
        state = case.besides.edit(state)
        if case.change.name == "slower":
            state = case.besides.slow(state)
        if history == "amend":
            self._git("reset", "--quiet", "--soft", "main")
        self._commit(state)
        # As on a runner that clones afresh, the rewritten commits are gone.
        self._git("reflog", "expire", "--expire=now", "--all")
        self._git("gc", "--quiet", "--prune=now")
        return state
