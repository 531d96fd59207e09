"""Lists the benchmarks of an asv suite, or serves one of them. asv's own runner finds them."""

from __future__ import annotations

import importlib
import itertools
import math
import os
import pickle
import sys
import traceback
from typing import Any

from . import worker
from .worker import ASSIGNMENT, TASK


def _names_of(benchmark: Any) -> list[str]:
    """One for each choice of parameters, in the order of set_param_idx."""
    if not benchmark.params:
        return [benchmark.name]
    choices = itertools.product(*benchmark.params)
    return [f"{benchmark.name}({', '.join(choice)})" for choice in choices]


def _add_cache(benchmark: Any) -> None:
    """As with asv, setup_cache runs once, and the benchmark runs in its folder."""
    os.makedirs(TASK["scratch"], exist_ok=True)
    os.chdir(TASK["scratch"])
    if benchmark.setup_cache_key is None:
        return
    if "report" in TASK or not os.path.exists("cache.pickle"):
        with open("cache.pickle", "wb") as file:
            pickle.dump(benchmark.do_setup_cache(), file)
    with open("cache.pickle", "rb") as stored:
        cache = pickle.load(stored)
    if cache is not None:
        benchmark.insert_param(cache)


def _job_of(benchmark: Any) -> worker.Job:
    job = worker.repeating(benchmark.func, benchmark._current_params, {})

    def prepare() -> worker.Job:
        benchmark.redo_setup()
        return job

    # asv runs the set-up before each sample, and the sample of a slow function is one call.
    number = benchmark.number or int(TASK["is_slow"])
    if number:
        return worker.prepared(prepare, number)
    if "report" not in TASK:
        return job
    seconds = math.inf

    def while_slow(calls: int) -> float:
        nonlocal seconds
        seconds = (prepare() if seconds > benchmark.sample_time else job)(calls)
        return seconds

    return while_slow


def _serve(discovery: Any, root: str, name: str) -> dict[str, str]:
    try:
        benchmark = discovery.get_benchmark_from_name(root, name.partition("(")[0])
    except ValueError as error:
        if "Could not find benchmark" not in str(error):
            raise
        benchmark = None
    if benchmark is None or name not in _names_of(benchmark):
        return {"absent": "has no such benchmark"}
    if benchmark.type != "time" or type(benchmark).__name__ != "TimeBenchmark":
        return {"skip": "only asv's time_ benchmarks are judged"}
    if benchmark.params:
        benchmark.set_param_idx(_names_of(benchmark).index(name))
    # skip_params names them without the cache.
    if tuple(benchmark._current_params) in getattr(benchmark, "_skip_tuples", ()):
        return {"skip": "it is among its skip_params"}
    _add_cache(benchmark)
    try:
        if benchmark.do_setup():
            return {"skip": "its setup raises NotImplementedError"}
        worker.serve(_job_of(benchmark), disable_gc=True)
    except NotImplementedError as error:
        if type(error).__name__ != "SkipNotImplemented":
            raise
        return {"skip": str(error) or "it raises SkipNotImplemented"}
    finally:
        benchmark.do_teardown()
    return {}


def main() -> None:
    # An installed project comes first, since its sources may lack their compiled parts.
    sys.path.append(sys.path.pop(0) if sys.path[0] == os.getcwd() else os.getcwd())
    root = os.path.abspath(TASK["folder"])
    try:
        discovery = importlib.import_module("asv_runner.discovery")
    except ImportError:
        worker.finish(failure=f"{sys.executable} has no asv_runner; install asv 0.6 or later")
    try:
        if not os.path.isdir(root):
            worker.finish(absent=f"has no folder {TASK['folder']}")
        if ASSIGNMENT:
            worker.finish(**_serve(discovery, root, ASSIGNMENT["key"]))
        discovery.update_sys_path(root)
        worker.finish(tests=[n for one in discovery.disc_benchmarks(root) for n in _names_of(one)])
    except Exception:
        worker.finish(failure=traceback.format_exc())


if __name__ == "__main__":
    main()
