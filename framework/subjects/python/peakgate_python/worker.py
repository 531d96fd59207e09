"""The worker's end of protocol/replay.h, for any harness."""

from __future__ import annotations

import gc
import json
import os
import random
import select
import statistics
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any, Callable, NoReturn

from .threads import Absence, CoreUse, await_idle_threads

# They are not for the programs that a benchmark starts.
ASSIGNMENT: dict[str, Any] = json.loads(os.environ.pop("PEAKGATE_INTERNAL_WORKER", "null")) or {}
TASK: dict[str, Any] = json.loads(os.environ.pop("PEAKGATE_INTERNAL_PYTHON", "null")) or {}

LEAST_SECONDS = 1e-12
Job = Callable[[int], float]  # makes so many calls, and returns the time that they took


def _scatter_heap(seed: int) -> list[bytes]:
    """Python lays out the same objects alike in each process, which would be a constant bias."""
    draw = random.Random(seed).randrange
    return [bytes(size) for size in range(8, 520, 16) for _ in range(draw(4096 // size + 64))]


_padding = _scatter_heap(ASSIGNMENT.get("heap_offset", 0))
_report: dict[str, Any] = {}


class OutOfCallsError(Exception):
    pass


def repeating(function: Callable[..., Any], args: Any, kwargs: Any) -> Job:
    def job(calls: int) -> float:
        start = time.perf_counter()
        for _ in repeat(None, calls):
            function(*args, **kwargs)
        return time.perf_counter() - start

    return job


def prepared(prepare: Callable[[], Job], calls_after_each: int = 1) -> Job:
    """For a function that uses up its input. `prepare` is not timed."""
    current: Job
    left = 0

    def job(calls: int) -> float:
        nonlocal current, left
        seconds = 0.0
        while calls > 0:
            if left == 0:
                current, left = prepare(), calls_after_each
            batch = min(calls, left)
            seconds += current(batch)
            calls -= batch
            left -= batch
        return seconds

    return job


def _send(kind: str, **fields: Any) -> None:
    line = json.dumps({"type": kind, **fields}, ensure_ascii=False) + "\n"
    if "report" in TASK:
        _report[kind] = line
        return
    data = line.encode(errors="replace")
    while data:
        data = data[os.write(ASSIGNMENT["socket"], data) :]


def has_served() -> bool:
    return "served" in _report


def finish(**outcome: Any) -> NoReturn:
    """`outcome` is the "tests", or why the benchmark is "absent", a "skip" or a "failure"."""
    for stream in (sys.stdout, sys.stderr):
        if not stream.closed:
            stream.flush()
    if "report" in TASK:
        with open(TASK["report"], "w", encoding="utf-8", errors="replace") as file:
            json.dump({**_report, **outcome}, file, ensure_ascii=False)
    elif not has_served():
        why = outcome.get("absent") or f"skips it: {outcome.get('skip')}"
        print(outcome.get("failure", ""), file=sys.stderr, flush=True)
        _send("absent", failed="failure" in outcome, text=why)
    os._exit(0)  # to take a large library apart can cost seconds


class _Worker:
    def __init__(self, job: Job, is_one_shot: bool) -> None:
        self._job = job
        self._is_one_shot = is_one_shot
        self._calls = 0
        self._unread = b""

    def _time(self, calls: int) -> float:
        self._calls += calls
        if ASSIGNMENT["most_calls"] is not None and self._calls > ASSIGNMENT["most_calls"]:
            raise OutOfCallsError
        return max(self._job(calls), LEAST_SECONDS)

    def _batch(self, calls: int) -> tuple[float, float]:
        """The time of a call, without and with its preparation."""
        start = time.perf_counter()
        seconds = self._time(calls)
        return seconds / calls, (time.perf_counter() - start) / calls

    def _profile(self) -> dict[str, Any]:
        use = CoreUse()
        first_call, cost = self._batch(1)
        if self._is_one_shot:
            # Each process gives one sample. A long turn keeps the tool from asking for many.
            self._job = lambda calls: first_call * calls
            cost = max(cost, 1)
        batches = [(first_call, cost)]
        # The first call may load or compile what it needs, so only a very long one is the only one.
        if cost < 1:
            use, batches, calls = CoreUse(), [], 1
            end = time.perf_counter() + (0.012 if ASSIGNMENT["count_cores"] else 0.003)
            while not batches or time.perf_counter() < end:
                batches.append(self._batch(calls))
                calls = min(16 * calls, int(0.0005 / batches[-1][1]) + 1)
        seconds, costs = zip(*batches[len(batches) // 2 :])
        return {
            **use.fields(),
            "time": statistics.median(seconds),
            "cost": statistics.median(costs),
            "first_call": first_call,
        }

    def _try(self, cost: float) -> None:
        """The calls that the tracer must see."""
        start = time.perf_counter()
        while True:
            spent = time.perf_counter() - start
            if spent + cost > 1 or (self._calls >= TASK["calls"] and spent >= TASK["seconds"]):
                return
            self._time(int(0.002 / cost) + 1)

    def _next_order(self) -> dict[str, Any] | None:
        while b"\n" not in self._unread:
            data = os.read(ASSIGNMENT["socket"], 4096)
            if not data:
                return None
            self._unread += data
        line, _, self._unread = self._unread.partition(b"\n")
        order: dict[str, Any] = json.loads(line)
        return order

    def _call_until_told(self, calls: int) -> None:
        self._time(calls)
        while ASSIGNMENT["count"] is None and not (
            self._unread or select.select([ASSIGNMENT["socket"]], [], [], 0)[0]
        ):
            self._time(calls)

    def _follow_orders(self) -> None:
        absence = Absence()
        cpus = len(os.sched_getaffinity(0))
        is_pinned = False
        while (order := self._next_order()) is not None:
            if order["cpu"] is not None:
                os.sched_setaffinity(0, [order["cpu"]])
                is_pinned = True
            lead_in, calls = order["slice"]["lead_in"], order["slice"]["calls"]
            if order["until_told"]:
                self._call_until_told(calls)
            seconds, whole, waits, cpu_seconds = [], [], [], []
            for _ in range(order["repeats"]):
                before = absence.now()
                timed = self._time(lead_in) if lead_in else 0.0
                warm = self._time(calls)
                after = absence.now()
                timed += warm
                untimed = after.wall - before.wall - timed
                own, of_all = absence.between(before, after, timed, 1 if is_pinned else cpus)
                if self._is_one_shot:
                    of_all = 0.0
                elif is_pinned and own < timed:
                    timed, of_all = timed - own, 0.0
                count = lead_in + calls
                seconds.append(warm / calls if lead_in else timed / count)
                whole.append(timed / count)
                waits.append(of_all / count)
                cpu_seconds.append(max(after.all_ran - before.all_ran - untimed, 0.0) / count)
            _send(
                "samples",
                seconds=seconds,
                whole_seconds=whole,
                waits=waits,
                cpu_seconds=cpu_seconds,
                host_seconds=0,
                trace="",
            )

    def serve(self) -> None:
        os.access("/proc/peakgate-workload-starts", os.F_OK)  # see protocol/trace_marks.h
        if ASSIGNMENT["count_cores"]:
            await_idle_threads()
        # For a profile of the first call, that call is left to an order.
        profile = {**CoreUse().fields(), "time": 1, "cost": 1, "first_call": 0}
        if ASSIGNMENT["count"] is None:
            profile = self._profile()
        if "report" in TASK:
            self._try(profile["cost"])
        _send(
            "ready",
            protocol=ASSIGNMENT["protocol"],
            profile={**profile, "does_nothing": False, "on_device": False},
            calls=self._calls,
            libraries={"linked": [], "opened": []},
            parameter="one call" if self._is_one_shot else "",
            precision="",
            **dict.fromkeys(("flops", "bytes", "items", "percentile"), 0),
            **dict.fromkeys(("cold_cache", "on_stream"), False),
            **dict.fromkeys(("tolerance", "host_tolerance", "counts")),
        )
        if "report" not in TASK:
            self._follow_orders()


@contextmanager
def _undisturbed(disable_gc: bool) -> Iterator[None]:
    """Without a coverage tool's hooks, and with the output of a benchmark that prints dropped."""
    hooks, had_gc, output = (sys.gettrace(), sys.getprofile()), gc.isenabled(), os.dup(1)
    sys.stdout.flush()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    sys.settrace(None)
    sys.setprofile(None)
    # How soon the next collection comes would depend on all that the process has imported.
    gc.collect()
    if disable_gc:
        gc.disable()
    try:
        yield
    finally:
        sys.stdout.flush()
        os.dup2(output, 1)
        sys.settrace(hooks[0])
        sys.setprofile(hooks[1])
        if had_gc:
            gc.enable()


def serve(job: Job, disable_gc: bool, is_one_shot: bool = False) -> None:
    """Returns when the tool has no more orders."""
    try:
        with _undisturbed(disable_gc):
            _Worker(job, is_one_shot).serve()
    except Exception as error:
        if "report" in TASK:
            raise
        text = f"{type(error).__name__}: {error}"
        _send("threw", text=text, is_out_of_calls=isinstance(error, OutOfCallsError))
        os._exit(0)
    _report["served"] = True
