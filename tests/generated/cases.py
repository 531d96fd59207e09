"""The dimensions, and how a seed picks one row of each.

To add a dimension, write its table, add a field to `Case`, and deal it in `draw`. Each dimension
has its own random numbers, so a new one leaves the others' rows as they were for every seed.
"""

from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Callable, TypeVar

from .effects import EFFECTS, Effect
from .kinds import KINDS, LINKAGES, PATHS, Kind, Linkage, Paths
from .places import PLACES, Place

Row = TypeVar("Row")


@dataclass(frozen=True)
class Change:
    """What was done since the baseline was recorded."""

    name: str
    slower: bool = False
    edits_the_job: bool = False
    edits_the_readme: bool = False


_SLOWER = Change("slower", slower=True)

# A row that is listed twice is drawn twice as often.
CHANGES = [
    _SLOWER,
    _SLOWER,
    Change("readme", edits_the_readme=True),
    Change("harmless-edit", edits_the_job=True),
]


@dataclass(frozen=True)
class Runner:
    """Where the gate runs, and as whom."""

    name: str
    keeps_cache: bool = True
    shallow: bool = False
    commits: bool = True
    ordinary_user: bool = False
    refuses_ptrace: bool = False


RUNNERS = [
    Runner("snapshot"),
    Runner("rebuild", keeps_cache=False),
    Runner("shallow-clone", shallow=True),
    Runner("uncommitted", commits=False),
    Runner("ordinary-user", ordinary_user=True),
    Runner("no-ptrace", refuses_ptrace=True),
]


@dataclass(frozen=True)
class Case:
    seed: int
    kind: Kind
    linkage: Linkage
    paths: Paths
    place: Place
    effect: Effect
    runner: Runner
    change: Change

    def dimensions(self) -> list[str]:
        """Each as "kind=python"."""
        names = [field.name for field in fields(self) if field.name != "seed"]
        return [f"{name}={getattr(self, name).name}" for name in names]

    def __str__(self) -> str:
        return f"seed {self.seed} ({' '.join(self.dimensions())})"

    @property
    def needs_rebuild(self) -> bool:
        """Whether the recorded program would write the user's files, or read changed ones."""
        reads_changed = self.change.slower and self.place.opened_by_path
        writes = bool(self.effect.old.writes)
        return self.kind.compiled and self.paths.absolute and (reads_changed or writes)


def deal(
    seed: int, dimension: str, table: Sequence[Row], fits: Callable[[Row], bool] = lambda _: True
) -> Row:
    """Deals consecutive seeds from a shuffled deck, so that even a short run meets every row."""
    deck, position = divmod(seed, len(table))
    row = random.Random(f"{dimension} deck {deck}").sample(table, len(table))[position]
    if fits(row):
        return row
    return random.Random(f"{dimension} seed {seed}").choice([row for row in table if fits(row)])


def draw(seed: int) -> Case:
    kind = deal(seed, "kind", KINDS)
    change = deal(seed, "change", CHANGES)
    place = deal(seed, "place", PLACES, lambda row: kind.language in row.run)
    can_be_static = kind.can_be_static and not place.needs_loader
    return Case(
        seed=seed,
        kind=kind,
        linkage=deal(seed, "linkage", LINKAGES, lambda row: can_be_static or not row.static),
        paths=deal(seed, "paths", PATHS),
        place=place,
        effect=deal(
            seed, "effect", EFFECTS, lambda row: not (change.edits_the_readme and row.edits_the_job)
        ),
        runner=deal(seed, "runner", RUNNERS),
        change=change,
    )
