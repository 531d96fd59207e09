"""One case from start to end: record the baseline, make the change, gate it, and judge that."""

from __future__ import annotations

import os
import shutil
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path

from . import commits
from .cases import Case, draw
from .harness import CONFIGURE, Harness
from .listing import Listing, after_writing, differences, list_files, todays_bytecode
from .orphans import adopt_orphans, end_orphans
from .project import Tree, tree
from .shell import BrokenCaseError, Shell
from .verdicts import read_results, wrong_verdict

# The baseline, its record, and the change.
_COMMITS = 3


@dataclass(frozen=True)
class Run:
    folder: Path
    harness: Harness
    tolerance: str | None
    keep: bool
    family: str


@dataclass(frozen=True)
class Outcome:
    wrong: list[str] = field(default_factory=list)
    broken: str = ""
    verdict: str = ""
    method: str = ""


def _build(shell: Shell, harness: Harness) -> None:
    if not (shell.project / "build").exists():
        harness.skip_compiler_detection(shell.project)
        shell.hand_over()
        shell.check(*CONFIGURE)
    shell.check("cmake", "--build", "build")


def _commit(shell: Shell, subject: str, *paths: str) -> None:
    shell.check("git", "add", "--", *paths)
    shell.check("git", "commit", "--quiet", "--message", subject)


def _record(shell: Shell, harness: Harness, old: Tree) -> None:
    shell.write(old.tracked)
    # Python would miss an edit that keeps a module's size within the same second.
    earlier = time.time() - 60
    for name in old.tracked:
        os.utime(shell.project / name, (earlier, earlier), follow_symlinks=False)
    shell.check("git", "init", "--quiet", "--initial-branch", "main")
    _commit(shell, "Add the job", *old.tracked)
    shell.write(old.untracked)
    _build(shell, harness)
    shell.check("peakgate", "record", "--build-dir", "build")
    _commit(shell, "Record the baseline", "baselines")


def _change(shell: Shell, case: Case, old: Tree, new: Tree) -> None:
    edited = {name: text for name, text in new.tracked.items() if old.tracked.get(name) != text}
    removed = sorted(old.tracked.keys() - new.tracked.keys())
    added = sorted(new.tracked.keys() - old.tracked.keys())
    shell.write(edited)
    for name in removed:
        (shell.project / name).unlink()
    if case.runner.commits:
        _commit(shell, "Change the project", *edited, *removed)
    elif added:
        # Otherwise they would be the user's own inputs, which the old side may read too.
        shell.check("git", "add", "--", *added)


def _replace_with_shallow_clone(shell: Shell, case: Case) -> None:
    """As on a CI runner: the same path and cache, but a fresh clone that cannot fetch more."""
    origin = shell.project.rename(shell.folder / "origin")
    shell.project.mkdir()
    shell.hand_over()
    # Where only a rebuild can serve, no comparison is possible without the recorded commit. So
    # that clone is just deep enough to hold it.
    depth = _COMMITS if case.needs_rebuild else 1
    shell.check("git", "clone", "--quiet", f"--depth={depth}", origin.as_uri(), ".")
    shutil.rmtree(origin)


def remove_folder(folder: Path) -> None:
    """Also removes read-only folders, which the cache may hold."""
    for parent, names, _ in os.walk(folder):
        for path in (Path(parent, name) for name in names):
            if not path.is_symlink():
                path.chmod(stat.S_IRWXU)
    shutil.rmtree(folder)


def _wrong_files(project: Path, before: Listing, case: Case, method: str) -> str | None:
    after = list_files(project)
    # A job that cannot have changed need not be run.
    if method == "unchanged" and after == before:
        return None
    expected = {**after_writing(before, case.effect.new.writes), **todays_bytecode(project, after)}
    lines = differences(expected, after)
    if not lines:
        return None
    more = f" and {len(lines) - 4} more" if len(lines) > 4 else ""
    return f"the user's files are not as today's job leaves them: {', '.join(lines[:4])}{more}"


def _play(shell: Shell, case: Case, harness: Harness) -> Outcome:
    old, new = tree(case, harness, today=False), tree(case, harness, today=True)
    _record(shell, harness, old)
    _change(shell, case, old, new)
    if case.runner.shallow:
        _replace_with_shallow_clone(shell, case)
    if not case.runner.keeps_cache:
        remove_folder(shell.cache)
    shell.write(
        {name: text for name, text in new.untracked.items() if not (shell.project / name).exists()}
    )
    _build(shell, harness)

    before = list_files(shell.project)
    ctest = shell.run("ctest", "--test-dir", "build", "-L", "perf", "--output-on-failure")
    left = end_orphans()
    results = read_results(shell)
    verdict, method = (results[0].verdict, results[0].method) if results else ("", "")
    reasons = [
        wrong_verdict(ctest, results, slower=case.change.slower),
        _wrong_files(shell.project, before, case, method),
        f"still running: {', '.join(left)}" if left else None,
    ]
    return Outcome([reason for reason in reasons if reason], verdict=verdict, method=method)


def _play_commits(shell: Shell, case: commits.CommitCase, harness: Harness) -> Outcome:
    project = commits.Project(shell, case, harness)
    state = project.play()
    if case.runner.name == "shallow-clone":
        origin = shell.project.rename(shell.folder / "origin")
        shell.project.mkdir()
        shell.check("git", "clone", "--quiet", "--depth=1", origin.as_uri(), ".")
    if case.runner.name != "snapshot":
        remove_folder(shell.cache)
    project.build(state, afresh=True)

    before = list_files(shell.project)
    ctest = shell.run("ctest", "--test-dir", "build", "-L", "perf", "--output-on-failure")
    results = read_results(shell)
    others = [result.verdict for result in results if result.suite == "other_command"]
    results = [result for result in results if result.suite != "other_command"]
    slower = case.change.name == "slower"
    finding = case.besides.finding if slower and results else ""
    reasons = [
        wrong_verdict(ctest, results, slower=slower, more_skips=others.count("inconclusive")),
        f"it is not found to be {finding}"
        if finding and finding not in results[0].findings
        else "",
        "what the other branch accepted is red" if "fail" in others else "",
        "the user's files have changed" if list_files(shell.project) != before else "",
    ]
    verdict, method = (results[0].verdict, results[0].method) if results else ("", "")
    return Outcome([reason for reason in reasons if reason], verdict=verdict, method=method)


def run_case(run: Run, seed: int) -> Outcome:
    """A process may run only one case at a time, or it could not tell whose an orphan is."""
    case: Case | commits.CommitCase
    case = draw(seed) if run.family == "files" else commits.draw(seed)
    folder = run.folder / str(seed)
    try:
        adopt_orphans()
        ordinary_user = isinstance(case, Case) and case.runner.ordinary_user
        shell = Shell(folder, run.harness.prefix, ordinary_user=ordinary_user)
        if isinstance(case, Case) and case.runner.refuses_ptrace:
            shell.launcher = [str(run.harness.refuse_ptrace)]
        if run.tolerance:
            shell.variables["PEAKGATE_TOLERANCE"] = run.tolerance
        shell.save_variables()
        if isinstance(case, Case):
            return _play(shell, case, run.harness)
        return _play_commits(shell, case, run.harness)
    except BrokenCaseError as error:
        return Outcome(broken=str(error))
    except (OSError, ValueError, KeyError) as error:
        return Outcome(broken=repr(error))
    finally:
        end_orphans()
        if not run.keep and folder.exists():
            remove_folder(folder)
