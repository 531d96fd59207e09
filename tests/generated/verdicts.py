"""Checks what ctest and the report say against what the change did."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from .shell import Finished, Shell

_GREEN = ("pass", "improved", "inconclusive")


@dataclass(frozen=True)
class Result:
    assertion: str
    verdict: str
    summary: str
    method: str  # Where the old side came from.
    not_replayed: str
    fault: bool
    suite: str
    findings: list[str]


def read_results(shell: Shell) -> list[Result]:
    report = shell.folder / "report.json"
    shell.run(
        "peakgate", "report", "--build-dir", "build", "--format", "json", "--output", str(report)
    )
    if not report.exists():
        return []
    return [
        Result(
            assertion=result["assertion"],
            verdict=result["verdict"],
            summary=" ".join(result["summary"].split()),
            method=(result.get("baseline") or {}).get("method", ""),
            not_replayed=" ".join(str(result.get("not_replayed") or "").split()),
            fault=bool(result.get("fault")),
            suite=result["suite"],
            findings=[finding["id"] for finding in result["findings"]],
        )
        for result in json.loads(report.read_text())["results"]
    ]


def _wrong_for_slower(ctest: Finished, result: Result) -> str | None:
    if ctest.status == 0 or result.verdict != "fail":
        return "the slowdown is not caught"
    if result.fault or "slower" not in ctest.output:
        return "it fails, but not for the slowdown"
    return None


def _wrong_for_same(ctest: Finished, result: Result, more_skips: int) -> str | None:
    if ctest.status != 0 or result.verdict == "fail":
        return "the same speed is red"
    if result.verdict not in _GREEN:
        return "the same speed is not judged"
    skipped = re.findall(r"Test +#\d+: (\S+) [ .]*\*\*\*Skipped", ctest.output)
    if len(skipped) > (result.verdict == "inconclusive") + more_skips:
        return f"ctest skipped {', '.join(skipped)}"
    return None


def wrong_verdict(
    ctest: Finished, results: list[Result], *, slower: bool, more_skips: int = 0
) -> str | None:
    """Why the gate's answer is wrong, if it is. `more_skips` are those of other tests."""
    if ctest.status is None:
        return "ctest hung"
    if [result.assertion for result in results] != ["EXPECT_NO_REGRESSION"]:
        found = [f"{result.assertion}: {result.summary}" for result in results]
        return f"ctest exited with {ctest.status}, and the report holds {found}, not one comparison"
    result = results[0]
    reason = (
        _wrong_for_slower(ctest, result) if slower else _wrong_for_same(ctest, result, more_skips)
    )
    if reason:
        return f"{reason} [{result.verdict}: {result.summary}]"
    # Every case allows a comparison, and stored numbers would hide that none was made.
    if result.not_replayed or result.method == "stored":
        return f"the baseline was not run [{result.not_replayed}]"
    return None
