#!/usr/bin/env python3
"""Makes a wheel of an installed tree, such as the unpacked portable archive.

The wheel holds no Python. Its files keep their places below the environment's prefix, so the tool
finds its libraries, and CMake finds the package through PATH, as they do in the archive.
"""

from __future__ import annotations

import argparse
import base64
import csv
import hashlib
import io
import re
import stat
import sys
import zipfile
from collections.abc import Iterator
from pathlib import Path

ARCHITECTURES = {62: "x86_64", 183: "aarch64"}  # by the ELF header's e_machine


def read_version(tree: Path) -> str:
    for file in tree.glob("lib*/**/cmake/peakgate/peakgateConfigVersion.cmake"):
        if found := re.search(r'set\(PACKAGE_VERSION "([0-9.]+)"\)', file.read_text()):
            return found[1]
    sys.exit(f"{tree}: has no CMake package of peakgate, which gives the version")


def read_architecture(tool: Path) -> str:
    with tool.open("rb") as file:
        header = file.read(20)
    machine = int.from_bytes(header[18:], "little")
    if not header.startswith(b"\x7fELF") or machine not in ARCHITECTURES:
        sys.exit(f"{tool}: is not a program for x86-64 or aarch64")
    return ARCHITECTURES[machine]


def files_below(folder: Path) -> Iterator[Path]:
    """Follows links, since a wheel cannot hold one."""
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from files_below(path)
        else:
            yield path


def place_in_wheel(relative: Path) -> str:
    # pipx and uv expose what is under `scripts`.
    if relative.parts[0] == "bin":
        return f"scripts/{relative.relative_to('bin')}"
    return f"data/{relative}"


def add_file(wheel: zipfile.ZipFile, name: str, content: bytes, mode: int = 0o644) -> list[str]:
    """Returns its row of RECORD. Its date is fixed, so one tree always gives the same wheel."""
    entry = zipfile.ZipInfo(name)
    entry.external_attr = (stat.S_IFREG | mode) << 16
    wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=")
    return [name, f"sha256={digest.decode()}", str(len(content))]


def make_wheel(tree: Path, folder: Path, glibc: str) -> Path:
    tag = f"py3-none-manylinux_{glibc.replace('.', '_')}_{read_architecture(tree / 'bin/peakgate')}"
    version = read_version(tree)
    stem = f"peakgate-{version}"
    descriptions = {
        "METADATA": f"Metadata-Version: 2.1\nName: peakgate\nVersion: {version}\n"
        "Summary: Fails a build when code got slower, and says why\n",
        "WHEEL": f"Wheel-Version: 1.0\nGenerator: peakgate\nRoot-Is-Purelib: false\nTag: {tag}\n",
    }
    files = list(files_below(tree))
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as wheel:
        rows = []
        for file in files:
            name = f"{stem}.data/{place_in_wheel(file.relative_to(tree))}"
            mode = 0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644
            rows.append(add_file(wheel, name, file.read_bytes(), mode))
        for name, text in descriptions.items():
            rows.append(add_file(wheel, f"{stem}.dist-info/{name}", text.encode()))
        record_name = f"{stem}.dist-info/RECORD"
        record = io.StringIO()
        csv.writer(record, lineterminator="\n").writerows([*rows, [record_name, "", ""]])
        add_file(wheel, record_name, record.getvalue().encode())
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{stem}-{tag}.whl"
    path.write_bytes(archive.getvalue())
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tree", type=Path, help="the folder that has bin/peakgate")
    parser.add_argument("folder", type=Path, help="where the wheel is written")
    parser.add_argument("--glibc", default="2.28", help="the oldest that the tree runs with")
    arguments = parser.parse_args()
    try:
        print(make_wheel(arguments.tree, arguments.folder, arguments.glibc))
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")


if __name__ == "__main__":
    main()
