"""Finds the processes that a case left behind.

This process adopts its orphaned descendants, so one that has a new session or an empty environment
is found too, and one of another case never is.
"""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import time
from pathlib import Path

_PR_SET_CHILD_SUBREAPER = 36

# A process that was just killed needs a moment to go.
_GRACE_SECONDS = 2


def adopt_orphans() -> None:
    if ctypes.CDLL(None, use_errno=True).prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1)) != 0:
        raise OSError(ctypes.get_errno(), "cannot become a subreaper")


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0] != 0:
            pass
    except ChildProcessError:
        return False
    return True


def _children() -> dict[int, str]:
    names = {}
    for path in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            head, _, tail = (path / "stat").read_text(errors="replace").rpartition(")")
            if tail and int(tail.split()[1]) == os.getpid():
                names[int(path.name)] = head.partition("(")[2]
    return names


def end_orphans() -> list[str]:
    """Kills those that do not end by themselves, and returns their names."""
    deadline = time.monotonic() + _GRACE_SECONDS
    left: dict[int, str] = {}
    while _has_children():
        if time.monotonic() > deadline:
            for pid, name in _children().items():
                left[pid] = name
                os.kill(pid, signal.SIGKILL)
        time.sleep(0.01)
    return sorted(left.values())
