"""The places that hold a job's amount of work, and so the slowdown."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Callable, Union

from .kinds import SPIN_PYTHON, SPIN_SH


@dataclass(frozen=True)
class Link:
    target: str


Files = dict[str, Union[str, Link]]


@dataclass(frozen=True)
class Work:
    unit_microseconds: int
    units: int

    @property
    def microseconds(self) -> int:
        return self.unit_microseconds * self.units


@dataclass(frozen=True)
class Place:
    """Code is given by language. A place serves the languages that `run` has."""

    name: str
    files: Callable[[Work], Files]
    run: dict[str, str]
    set_up: dict[str, str] = field(default_factory=dict)
    declarations: dict[str, str] = field(default_factory=dict)
    cmake: str = ""
    libraries: str = ""  # Targets that the job links.
    depends: str = ""  # Targets that it declares a need for.
    built: str = ""  # The file in the build folder that it opens.
    ignored: str = ""
    opened_by_path: bool = True
    needs_loader: bool = False
    least_microseconds: int = 0


def _texts(templates: dict[str, str]) -> Callable[[Work], Files]:
    return lambda work: {
        path: text.replace("@WORK@", str(work.microseconds)) for path, text in templates.items()
    }


_WORK_CC = '#include "spin.h"\nextern "C" unsigned long Work() { return Spin(@WORK@); }\n'
_SPIN = {"c": "return Spin(work);", "sh": 'spin "$work"', "python": "spin(work)"}


def _library(kind: str) -> Place:
    return Place(
        f"{kind}-library",
        _texts({"work.cc": _WORK_CC}),
        run={"c": "return Work();"},
        declarations={"c": 'extern "C" unsigned long Work();'},
        cmake=f"add_library(work {kind.upper()} work.cc)",
        libraries="work",
        opened_by_path=False,
        needs_loader=kind == "shared",
    )


_HEADER = Place(
    "header",
    _texts({"work.h": "static inline unsigned long Work() { return Spin(@WORK@); }\n"}),
    run={"c": "return Work();"},
    declarations={"c": '#include "work.h"'},
    opened_by_path=False,
)

# A script's library.
_MODULE = Place(
    "module",
    _texts(
        {
            "work.sh": "work() { spin @WORK@; }\n",
            "work.py": SPIN_PYTHON + "def work():\n    spin(@WORK@)\n",
        }
    ),
    run={"sh": "work", "python": "work()"},
    declarations={"sh": '. "${source}work.sh"', "python": "from work import work"},
    ignored="__pycache__/",
)


def _reads(path: str) -> dict[str, str]:
    return {
        "c": f'work = Read(SOURCE "{path}");',
        "sh": f'read -r work <"${{source}}{path}"',
        "python": f'work = read(source + "{path}")',
    }


_DATA = Place("data", _texts({"data/work.txt": "@WORK@\n"}), _SPIN, _reads("data/work.txt"))

# No file changes: there are more of them.
_DATA_BY_GLOB = Place(
    "data-by-glob",
    lambda work: {f"data/{i}.txt": f"{work.unit_microseconds}\n" for i in range(work.units)},
    _SPIN,
    {
        "c": "glob_t found;\n"
        'Require(glob(SOURCE "data/*.txt", 0, nullptr, &found) == 0, "glob");\n'
        "for (size_t i = 0; i < found.gl_pathc; ++i) work += Read(found.gl_pathv[i]);",
        "sh": "work=0\n"
        'for file in "$source"data/*.txt; do read -r more <"$file"; work=$((work + more)); done',
        "python": 'import glob\nwork = sum(map(read, glob.glob(source + "data/*.txt")))',
    },
)

_DATA_BY_CHDIR = replace(
    _DATA,
    name="data-by-chdir",
    set_up={
        "c": 'int back = open(".", O_RDONLY);\n'
        'Require(chdir(SOURCE "data") == 0, "chdir");\n'
        'work = Read("work.txt");\n'
        'Require(fchdir(back) == 0 && close(back) == 0, "fchdir");',
        "sh": 'cd "${source}data"\nread -r work <work.txt',
        "python": 'os.chdir(source + "data")\nwork = read("work.txt")',
    },
)

_DATA_BY_LINK = Place(
    "data-by-link",
    lambda work: {
        f"data/{work.units}.txt": f"{work.microseconds}\n",
        "data/current": Link(f"{work.units}.txt"),
    },
    _SPIN,
    _reads("data/current"),
)

_PLUGIN = Place(
    "plugin",
    _texts({"work.cc": _WORK_CC}),
    run={"c": "return plugged();", "python": "plugin.Work()"},
    set_up={
        "c": "void* plugin = dlopen(Built(), RTLD_NOW);\n"
        'Require(plugin, "dlopen");\n'
        'plugged = reinterpret_cast<unsigned long (*)()>(dlsym(plugin, "Work"));',
        "python": "import ctypes\nplugin = ctypes.CDLL(built)",
    },
    declarations={"c": "unsigned long (*plugged)();"},
    cmake="add_library(work MODULE work.cc)",
    depends="work",
    built="libwork.so",
    needs_loader=True,
)

# Enough that starting the child is the smaller part.
_CHILD_MICROSECONDS = 6_000


def _starts(c: str, sh: str, python: str, *, empty: bool) -> dict[str, str]:
    return {
        "c": f"char* none[] = {{nullptr}};\nreturn Start({c}, {'none' if empty else 'environ'});",
        "sh": f'{"env -i " if empty else ""}"{sh}"',
        "python": f"child = {python}\n"
        f"sys.exit(os.spawnve(os.P_WAIT, child, [child], {'{}' if empty else 'os.environ'}))",
    }


def _child_program(name: str, *, empty: bool) -> Place:
    return Place(
        name,
        _texts({"child.cc": '#include "spin.h"\nint main() { Spin(@WORK@); }\n'}),
        _starts("Built()", "$built", "built", empty=empty),
        cmake="add_executable(child child.cc)",
        depends="child",
        built="child",
        least_microseconds=_CHILD_MICROSECONDS,
    )


def _child_script(name: str, *, empty: bool) -> Place:
    return Place(
        name,
        _texts({"bin/child": f"#!/bin/sh\n{SPIN_SH}spin @WORK@\n"}),
        _starts('SOURCE "bin/child"', "${source}bin/child", 'source + "bin/child"', empty=empty),
        least_microseconds=_CHILD_MICROSECONDS,
    )


def _generates(output: str) -> str:
    return (
        f'add_custom_command(OUTPUT "{output}" DEPENDS work.in VERBATIM\n'
        f'  COMMAND "${{CMAKE_COMMAND}}" -E copy "${{CMAKE_SOURCE_DIR}}/work.in" "{output}")\n'
        f'add_custom_target(work ALL DEPENDS "{output}")'
    )


_GENERATED_IN_BUILD = Place(
    "generated-in-build",
    _texts({"work.in": "@WORK@\n"}),
    _SPIN,
    {"c": "work = Read(Built());", "sh": 'read -r work <"$built"', "python": "work = read(built)"},
    cmake=_generates("${CMAKE_BINARY_DIR}/work.txt"),
    depends="work",
    built="work.txt",
)

_GENERATED_IN_SOURCES = Place(
    "generated-in-sources",
    _texts({"work.in": "@WORK@\n"}),
    _SPIN,
    _reads("work.txt"),
    cmake=_generates("${CMAKE_SOURCE_DIR}/work.txt"),
    depends="work",
    ignored="/work.txt",
)

PLACES = [
    _library("static"),
    _library("shared"),
    _HEADER,
    _MODULE,
    _DATA,
    _DATA_BY_GLOB,
    _DATA_BY_CHDIR,
    _DATA_BY_LINK,
    _PLUGIN,
    replace(_PLUGIN, name="undeclared-plugin", depends=""),
    _child_program("child-program", empty=False),
    _child_program("child-program-no-environment", empty=True),
    _child_script("child-script", empty=False),
    _child_script("child-script-no-environment", empty=True),
    _GENERATED_IN_BUILD,
    _GENERATED_IN_SOURCES,
]
