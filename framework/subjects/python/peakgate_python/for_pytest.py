"""A plug-in that lists the tests with a `benchmark` fixture, or serves one of them."""

from __future__ import annotations

import os
from collections.abc import Generator
from typing import Any, Callable, TypeVar, cast

import pytest

from . import worker
from .worker import ASSIGNMENT, TASK

Hook = TypeVar("Hook")
_outcome: dict[str, str] = {}

# A pytest that a test starts is no worker.
os.environ.pop("PYTEST_ADDOPTS", None)
# pytest-benchmark runs `git describe --dirty` as it loads, which would read each changed file.
_hides_git = os.environ.setdefault("GIT_DIR", os.devnull) == os.devnull


def _hook(**options: bool) -> Callable[[Hook], Hook]:
    """Some releases of pytest have no types for it."""
    decorator: Callable[[Hook], Hook] = cast(Any, pytest).hookimpl(**options)
    return decorator


def _job_of(
    target: Callable[..., Any], args: Any, kwargs: Any, setup: Any = None, teardown: Any = None
) -> worker.Job:
    given = args, kwargs or {}
    used: list[Any] = []

    def prepare() -> worker.Job:
        if teardown and used:
            teardown(*used[0][0], **used[0][1])
        used[:] = [(setup and setup()) or given]
        return worker.repeating(target, *used[0])

    return worker.prepared(prepare) if setup or teardown else worker.repeating(target, *given)


def _take_over(kind: Any) -> None:
    """The fixture itself makes one last call, for a test that looks at its result or its stats."""
    own_pedantic = kind.pedantic

    def serve(fixture: Any, job: worker.Job, is_one_shot: bool = False) -> None:
        if not worker.has_served():
            worker.serve(job, getattr(fixture, "_disable_gc", False), is_one_shot)

    def pedantic(
        fixture: Any,
        target: Callable[..., Any],
        args: Any = (),
        kwargs: Any = None,
        setup: Any = None,
        *more: Any,
        **options: Any,
    ) -> Any:
        teardown = {"teardown": options["teardown"]} if "teardown" in options else {}
        calls = options.get("rounds", 1) * options.get("iterations", 1)
        if setup or more or calls + options.get("warmup_rounds", 0) > 1:
            serve(fixture, _job_of(target, args, kwargs, setup, **teardown))
            return own_pedantic(fixture, target, args, kwargs, setup, **teardown)
        # The test asks for one call, which may be a cold one, or use up its input.
        results: list[Any] = []
        once = worker.repeating(lambda: results.append(target(*args, **kwargs or {})), (), {})
        serve(fixture, once, is_one_shot=True)
        return own_pedantic(fixture, lambda *_, **__: results[0], args, kwargs, **teardown)

    def call(fixture: Any, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        serve(fixture, worker.repeating(function, args, kwargs))
        return own_pedantic(fixture, function, args, kwargs)

    kind.__call__ = call
    kind.pedantic = pedantic


@_hook(tryfirst=True)
def pytest_load_initial_conftests() -> None:
    if _hides_git:
        os.environ.pop("GIT_DIR", None)


@_hook(hookwrapper=True)
def pytest_cmdline_main(config: Any) -> Generator[None, Any, None]:
    os.makedirs(TASK["scratch"], exist_ok=True)
    # One process runs one test, and writes nothing.
    vars(config.option).update(
        numprocesses=0,
        dist="no",
        forked=False,
        timeout=0,
        reruns=0,
        basetemp=os.path.join(TASK["scratch"], str(os.getpid())),
        benchmark_skip=False,
        benchmark_disable=False,
        benchmark_compare=[],
        benchmark_storage=f"file://{TASK['scratch']}/benchmarks",
    )
    yield


@_hook(tryfirst=True)
def pytest_collection(session: Any) -> None:
    root = str(session.config.rootdir)
    file = os.path.join(root, ASSIGNMENT.get("key", "").partition("::")[0])
    if os.path.isfile(file):
        session.config.args[:] = [file]


def pytest_collectreport(report: Any) -> None:
    if report.failed:
        _outcome["failure"] = f"{report.nodeid} cannot be imported:\n{report.longreprtext}"
    elif report.skipped:
        _outcome["skip"] = _reason_of(report)


def _reason_of(report: Any) -> str:
    return str(
        report.longrepr[-1] if isinstance(report.longrepr, tuple) else "it is expected to fail"
    )


def _is_benchmark(item: Any) -> bool:
    code = getattr(getattr(item, "function", None), "__code__", None)
    asks_for_it = code and "getfixturevalue" in code.co_names and "benchmark" in code.co_consts
    return bool(asks_for_it) or "benchmark" in getattr(item, "fixturenames", ())


@_hook(tryfirst=True)
def pytest_runtestloop(session: Any) -> None:
    if "failure" in _outcome:
        worker.finish(failure=_outcome["failure"])
    items = [item for item in session.items if _is_benchmark(item)]
    if not ASSIGNMENT:
        worker.finish(tests=[item.nodeid for item in items])
    session.items[:] = [item for item in items if item.nodeid == ASSIGNMENT["key"]][:1]
    if not session.items:
        worker.finish(absent="has no such test")
    _outcome.clear()


@_hook(hookwrapper=True)
def pytest_fixture_setup(fixturedef: Any) -> Generator[None, Any, None]:
    made = yield
    if fixturedef.argname != "benchmark" or made.excinfo:
        return
    kind: Any = type(made.get_result())
    # A project's own wrapper goes on to call the plug-in's.
    if kind.__module__.startswith(("pytest_benchmark", "pytest_codspeed")):
        _take_over(kind)


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed:
        _outcome.setdefault("failure", report.longreprtext)
    elif report.skipped:
        _outcome.setdefault("skip", _reason_of(report))
    if report.when == "teardown":
        if not _outcome and not worker.has_served():
            _outcome["skip"] = "it never calls its benchmark fixture"
        worker.finish(**_outcome)
