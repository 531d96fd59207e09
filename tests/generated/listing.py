"""Checks that the user's files are as today's code alone would leave them."""

from __future__ import annotations

import hashlib
import os
import stat
import struct
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

_NOT_THE_USERS = ("build/peakgate", "build/Testing")


@dataclass(frozen=True)
class Entry:
    mode: int
    content: str = ""  # A file's hash, or a link's target.


Listing = dict[str, Entry]

_NEW_FOLDER = Entry(stat.S_IFDIR | 0o755)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def list_files(project: Path) -> Listing:
    """The work tree, .git and the build folder."""
    listing = {}
    pending = list(project.iterdir())
    while pending:
        path = pending.pop()
        name = str(path.relative_to(project))
        if name in _NOT_THE_USERS:
            continue
        mode = path.lstat().st_mode
        content = ""
        if stat.S_ISDIR(mode):
            pending.extend(path.iterdir())
        elif stat.S_ISLNK(mode):
            content = os.readlink(path)
        elif stat.S_ISREG(mode):
            content = _hash(path.read_bytes())
        listing[name] = Entry(mode, content)
    return listing


def after_writing(before: Listing, writes: dict[str, str]) -> Listing:
    listing = dict(before)
    for name, text in writes.items():
        listing[name] = Entry(stat.S_IFREG | 0o644, _hash(text.encode()))
        for folder in list(PurePosixPath(name).parents)[:-1]:
            listing.setdefault(str(folder), _NEW_FOLDER)
    return listing


def todays_bytecode(project: Path, after: Listing) -> Listing:
    """What Python compiled from today's modules. It is told by its header, as Python does."""
    listing = {}
    for path in project.glob("__pycache__/*.pyc"):
        source = project / f"{path.name.partition('.')[0]}.py"
        if not source.exists():
            continue
        status = source.stat()
        if path.read_bytes()[8:16] == struct.pack("<II", int(status.st_mtime), status.st_size):
            name = str(path.relative_to(project))
            listing.update({"__pycache__": _NEW_FOLDER, name: after[name]})
    return listing


def differences(expected: Listing, found: Listing) -> list[str]:
    lines = []
    for name in sorted(expected.keys() | found.keys()):
        if name not in found:
            lines.append(f"{name} is missing")
        elif name not in expected:
            lines.append(f"{name} was added")
        elif found[name].mode != expected[name].mode:
            lines.append(f"{name} has the mode {stat.filemode(found[name].mode)}")
        elif found[name] != expected[name]:
            lines.append(f"{name} has other content")
    return lines
