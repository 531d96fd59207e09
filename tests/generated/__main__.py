"""Runs the cases and prints those that are wrong. scripts/generated-cases describes the options."""

from __future__ import annotations

import argparse
import os
import sys
import tempfile
import time
import traceback
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Union

from . import commits
from .cases import Case, draw
from .harness import make_harness
from .scenario import Outcome, Run, remove_folder, run_case
from .shell import BrokenCaseError

AnyCase = Union[Case, commits.CommitCase]

# How far --only looks for cases.
_MOST_SEEDS = 100_000


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"'{text}' is not a number above 0")
    return int(text)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/generated-cases", add_help=False, allow_abbrev=False
    )
    parser.add_argument("--prefix", type=Path)
    parser.add_argument("--family", choices=["files", "commits"], default="files")
    parser.add_argument("--cases", type=_positive, default=500)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=_positive, default=2)
    parser.add_argument("--only", action="append", default=[])
    parser.add_argument("--tolerance")
    parser.add_argument("--keep", action="store_true")
    parser.add_argument("--list", action="store_true")
    parser.add_argument("--verbose", action="store_true")
    return parser


def _choose(family: str, first_seed: int, count: int, only: set[str]) -> list[AnyCase]:
    cases = []
    for seed in range(first_seed, first_seed + max(count, _MOST_SEEDS)):
        case: AnyCase = draw(seed) if family == "files" else commits.draw(seed)
        if only.issubset(case.dimensions()):
            cases.append(case)
        if len(cases) == count:
            break
    return cases


def _run_all(run: Run, cases: list[AnyCase], jobs: int, *, verbose: bool) -> list[Outcome]:
    outcomes = []
    pool = ProcessPoolExecutor(jobs)
    try:
        # Seeds are sent, since a case holds functions, which cannot be pickled.
        pending = pool.map(partial(run_case, run), [case.seed for case in cases])
        for case, outcome in zip(cases, pending):
            if outcome.broken:
                print(f"broke: {case}: {outcome.broken}", flush=True)
            elif outcome.wrong:
                print(f"wrong: {case}: {'; '.join(outcome.wrong)}", flush=True)
            elif verbose:
                print(f"right: {case}: {outcome.verdict}, {outcome.method}", flush=True)
            outcomes.append(outcome)
    finally:
        pool.shutdown(cancel_futures=True)
    return outcomes


def _summarise(outcomes: list[Outcome], seconds: float) -> int:
    right = [outcome for outcome in outcomes if not outcome.wrong and not outcome.broken]
    failed = len(outcomes) - len(right)
    verdicts = Counter(outcome.verdict for outcome in right)
    methods = Counter(outcome.method for outcome in right)
    if failed:
        print("To rerun one and keep its folder, add: --seed SEED --cases 1 --keep")
    print(
        f"Right verdicts: slower {verdicts['fail']}, pass {verdicts['pass']}, "
        f"improved {verdicts['improved']}, inconclusive {verdicts['inconclusive']}"
    )
    if right:
        print("Their old sides:", ", ".join(f"{name} {n}" for name, n in sorted(methods.items())))
    print(f"Time: {seconds:.0f} s, or {seconds / len(outcomes):.1f} s a case")
    print(f"{len(right)} passed, {failed} failed")
    if any(outcome.broken for outcome in outcomes):
        return 2
    return 1 if failed else 0


def main() -> int:
    parser = _parser()
    options = parser.parse_args()
    cases = _choose(options.family, options.seed, options.cases, set(options.only))
    if not cases:
        parser.error(f"no case has {' and '.join(options.only)}; --list shows the names")
    if options.list:
        print(*cases, sep="\n")
        return 0
    if options.prefix is None or not (options.prefix / "bin/peakgate").is_file():
        parser.error("--prefix must name a folder that holds bin/peakgate")

    # The modes of new files are checked, and an ordinary user must reach the shared ones.
    os.umask(0o022)
    folder = Path(tempfile.mkdtemp(prefix="peakgate-cases-")).resolve()
    folder.chmod(0o755)
    if options.keep:
        print(f"Each case is kept in {folder}/<seed>, with log.txt and variables.sh", flush=True)
    try:
        harness = make_harness(folder, options.prefix.resolve())
        run = Run(folder, harness, options.tolerance, options.keep, options.family)
        start = time.monotonic()
        outcomes = _run_all(run, cases, options.jobs, verbose=options.verbose)
        return _summarise(outcomes, time.monotonic() - start)
    except BrokenCaseError as error:
        print(f"broke: the shared harness: {error}")
        return 2
    except Exception:
        # Python's own status, 1, would read as a wrong case.
        traceback.print_exc()
        return 2
    finally:
        if not options.keep:
            remove_folder(folder)


if __name__ == "__main__":
    sys.exit(main())
