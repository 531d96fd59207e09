"""What the threads of this process do with the CPUs."""

from __future__ import annotations

import os
import resource
import threading
import time
from typing import Any, NamedTuple


def own_threads() -> list[int]:
    return [int(name) for name in os.listdir("/proc/self/task")]


def _read(thread: int, name: str) -> bytes:
    try:
        with open(f"/proc/self/task/{thread}/{name}", "rb") as file:
            return file.read()
    except OSError:  # it has ended
        return b""


def _waited_in(schedstat: bytes) -> float:
    fields = schedstat.split()
    return int(fields[1]) * 1e-9 if len(fields) > 1 else 0.0


def _cpu_time(thread: int) -> float:
    try:
        return time.clock_gettime(~thread << 3 | 6)  # as pthread_getcpuclockid makes it
    except OSError:
        return 0.0


def _cpu_time_of_all() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def await_idle_threads() -> None:
    """A pool spins for a while after it starts, which is no use of a core."""
    others = set(own_threads()) - {threading.get_native_id()}
    deadline = time.monotonic() + 0.4
    while time.monotonic() < deadline and any(
        _read(thread, "stat").rpartition(b") ")[2].startswith(b"R") for thread in others
    ):
        time.sleep(0.002)


class CoreUse:
    """Counts the cores that work between its making and `fields`, as client/core_use.cc does."""

    def __init__(self) -> None:
        self._threads = self._times()
        self._total = _cpu_time_of_all()
        self._start = time.perf_counter()

    @staticmethod
    def _times() -> dict[int, tuple[float, float]]:
        return {t: (_cpu_time(t), _waited_in(_read(t, "schedstat"))) for t in own_threads()}

    def fields(self) -> dict[str, Any]:
        wall = time.perf_counter() - self._start
        total = max(_cpu_time_of_all() - self._total, 1e-9)
        ran, waited = {}, {}
        for thread, (running, waiting) in self._times().items():
            before = self._threads.get(thread, (0.0, 0.0))
            ran[thread], waited[thread] = running - before[0], waiting - before[1]
        ended = total - sum(ran.values())
        passing = max(1, int(ended / wall + 0.75)) if ended > 0.1 * total else 0
        lasting = sum(seconds >= 0.2 * max(ran.values()) for seconds in ran.values())
        takes_turns = not passing and total + sum(waited.values()) < 1.15 * wall
        caller = threading.get_native_id()
        return {
            "cores": 1 if takes_turns else min(lasting + passing, len(os.sched_getaffinity(0))),
            "load": total / wall,
            "threads": max(1, sum(seconds > 0 for seconds in ran.values()) + passing),
            "caller_only": ran[caller] > 0.9 * total and ran[caller] + waited[caller] > 0.6 * wall,
        }


class Reading(NamedTuple):
    others_waited: float
    all_ran: float
    blocks: int
    waited: float
    ran: float
    wall: float


class Absence:
    """The time for which the threads had no CPU, as client/absence.cc takes it."""

    def __init__(self) -> None:
        self._files: dict[int, int] = {}
        for thread in own_threads()[:64]:
            path = f"/proc/self/task/{thread}/schedstat"
            if os.path.exists(path):
                self._files[thread] = os.open(path, os.O_RDONLY)
        self._caller = self._files.pop(threading.get_native_id(), -1)
        first = time.thread_time()
        self._has_fine_clock = 0 < time.thread_time() - first < 0.001

    @staticmethod
    def _waited(file: int) -> float:
        try:
            return _waited_in(os.pread(file, 96, 0))
        except OSError:
            return 0.0

    def now(self) -> Reading:
        return Reading(
            sum(map(self._waited, self._files.values())),
            _cpu_time_of_all(),
            resource.getrusage(resource.RUSAGE_THREAD).ru_nvcsw,
            self._waited(self._caller),
            time.thread_time(),
            time.perf_counter(),
        )

    def between(self, a: Reading, b: Reading, timed: float, cpus: int) -> tuple[float, float]:
        """What the timed part has surely lost: of the caller, and of all threads."""
        wall = b.wall - a.wall
        caller = b.waited - a.waited
        if self._has_fine_clock and a.blocks == b.blocks:
            caller = wall - (b.ran - a.ran)
        left_to_others = max(cpus * wall - (b.all_ran - a.all_ran), 0.0)
        caller = min(max(caller - (wall - timed), 0.0), left_to_others)
        return caller, min(caller + b.others_waited - a.others_waited, left_to_others)
