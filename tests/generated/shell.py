"""A case's folder, and the commands that its user types there."""

from __future__ import annotations

import os
import pwd
import shlex
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from .places import Files, Link

# Generous, since a command shares the machine with other cases.
_TIMEOUT_SECONDS = 600

# All else is dropped, so that peakgate, git and CMake run with their default settings.
_INHERITED = ("CXX", "CMAKE_PREFIX_PATH", "LD_LIBRARY_PATH")

_GIT_CONFIG = """\
[user]
name = case
email = case@example.invalid
[maintenance]
auto = false
"""


class BrokenCaseError(Exception):
    """The case could not be set up, so it says nothing about the gate."""


@dataclass(frozen=True)
class Finished:
    status: int | None  # None if it hung.
    output: str


class Shell:
    def __init__(self, folder: Path, prefix: Path, *, ordinary_user: bool = False) -> None:
        self.folder = folder
        self.project = folder / "project"
        self.cache = folder / "cache"
        self.launcher: list[str] = []
        self.variables = {
            **{name: os.environ[name] for name in _INHERITED if name in os.environ},
            "PATH": f"{prefix / 'bin'}:{os.environ.get('PATH', os.defpath)}",
            "HOME": str(folder / "home"),
            "TMPDIR": str(folder / "tmp"),
            "GIT_CONFIG_NOSYSTEM": "1",
            "PEAKGATE_CACHE": str(self.cache),
            # The cases do not take turns, so each has the others as noisy neighbours.
            "PEAKGATE_INTERNAL_LOCK_HELD": "1",
        }
        self._user = pwd.getpwnam("nobody") if ordinary_user and os.geteuid() == 0 else None
        for name in ("project", "home", "tmp"):
            (folder / name).mkdir(parents=True)
        (folder / "home/.gitconfig").write_text(_GIT_CONFIG)
        self.hand_over()

    def hand_over(self) -> None:
        """Gives the user the files that this process made."""
        if self._user is not None:
            for path in (self.folder, *self.folder.rglob("*")):
                if path.lstat().st_uid != self._user.pw_uid:
                    os.lchown(path, self._user.pw_uid, self._user.pw_gid)

    def write(self, files: Files) -> None:
        for name, content in files.items():
            path = self.project / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.unlink(missing_ok=True)
            if isinstance(content, Link):
                path.symlink_to(content.target)
            else:
                path.write_text(content)
                path.chmod(0o755 if content.startswith("#!") else 0o644)
        self.hand_over()

    def run(self, *words: str) -> Finished:
        """Runs a command in the project, and adds it and its output to log.txt."""
        command = [*self.launcher, *words]
        user = self._user
        # A file, since a process that is left behind would hold a pipe open.
        with (self.folder / "log.txt").open("a+b", buffering=0) as log:
            log.write(f"$ {shlex.join(command)}\n".encode())
            start, began = log.tell(), time.monotonic()
            status: int | None
            try:
                status = subprocess.call(
                    command,
                    cwd=self.project,
                    env=self.variables,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    timeout=_TIMEOUT_SECONDS,
                    user=user.pw_uid if user else None,
                    group=user.pw_gid if user else None,
                    extra_groups=[] if user else None,
                )
            except subprocess.TimeoutExpired:
                status = None
            log.seek(start)
            output = log.read().decode(errors="replace")
            log.write(f"[status {status} after {time.monotonic() - began:.2f} s]\n".encode())
        return Finished(status, output)

    def check(self, *words: str) -> None:
        finished = self.run(*words)
        if finished.status != 0:
            ending = "hung" if finished.status is None else f"exited with {finished.status}"
            last_words = " ".join(finished.output.split())[-400:]
            raise BrokenCaseError(f"`{shlex.join(words)}` {ending}: {last_words}")

    def save_variables(self) -> None:
        """Writes variables.sh, for going on by hand in a folder that was kept."""
        lines = [f"export {name}={shlex.quote(value)}\n" for name, value in self.variables.items()]
        (self.folder / "variables.sh").write_text("".join(lines))
