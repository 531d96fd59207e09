"""The files of a case's project, at the baseline and today."""

from __future__ import annotations

import re
from dataclasses import dataclass

from .cases import Case
from .effects import Conduct
from .harness import PREAMBLE, Harness
from .kinds import SPIN_H
from .places import Files, Work


@dataclass(frozen=True)
class Tree:
    tracked: Files
    untracked: Files


def _fill(template: str, values: dict[str, str]) -> str:
    return re.sub(r"@([A-Z_]+)@", lambda match: values[match[1]], template)


def _cmake_lists(case: Case, harness: Harness) -> str:
    place = case.place
    values = {
        **case.paths.values,
        "BUILT": case.paths.values["BUILD"] + place.built if place.built else "",
        # A script has no other way to find the build folder.
        "ARGUMENT": f'"${{CMAKE_BINARY_DIR}}/{place.built}"' if place.built else "",
        "LIBRARIES": place.libraries,
        "DEPENDS": place.depends,
        "HARNESS": str(harness.folder),
        "PYTHON": harness.python,
    }
    static = "add_link_options(-static)\n" if case.linkage.static else ""
    return f"{PREAMBLE}{static}{place.cmake}\n{_fill(case.kind.cmake, values)}"


def _job(case: Case, conduct: Conduct, edition: int) -> dict[str, str]:
    language = case.kind.language
    values = {
        "EDITION": str(edition),
        "DECLARATIONS": case.place.declarations.get(language, ""),
        # The effect comes first, since a place may leave the working folder.
        "SET_UP": f"{conduct.code.get(language, '')}\n{case.place.set_up.get(language, '')}",
        "RUN": case.place.run[language],
    }
    return {path: _fill(text, values) for path, text in case.kind.files.items()}


def tree(case: Case, harness: Harness, *, today: bool) -> Tree:
    change = case.change
    conduct = case.effect.new if today else case.effect.old
    work = Work(
        unit_microseconds=max(case.kind.microseconds, case.place.least_microseconds),
        units=case.kind.slow_units if today and change.slower else 1,
    )
    ignored = ["/build/", case.place.ignored, conduct.ignored]
    tracked: Files = {
        ".gitignore": "".join(f"{line}\n" for line in ignored if line),
        "README.md": "A job, described.\n" if today and change.edits_the_readme else "A job.\n",
        "CMakeLists.txt": _cmake_lists(case, harness),
        "spin.h": SPIN_H,
        **_job(case, conduct, edition=2 if today and change.edits_the_job else 1),
        **case.place.files(work),
        **conduct.tracked,
    }
    return Tree(tracked, {**conduct.untracked})
