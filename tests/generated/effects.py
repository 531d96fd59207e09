"""What a job does to files besides its work. It happens in the set-up, so it costs little."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Conduct:
    """One commit's side of an effect. Paths start at the work tree."""

    code: dict[str, str] = field(default_factory=dict)  # By language.
    writes: dict[str, str] = field(default_factory=dict)  # What a run leaves, and nothing else.
    tracked: dict[str, str] = field(default_factory=dict)
    untracked: dict[str, str] = field(default_factory=dict)  # The user's own files.
    ignored: str = ""


@dataclass(frozen=True)
class Effect:
    name: str
    old: Conduct
    new: Conduct

    @property
    def edits_the_job(self) -> bool:
        return self.old.code != self.new.code


def _write(path: str, line: str) -> dict[str, str]:
    return {
        "c": f'Write(SOURCE "{path}", "{line}");',
        "sh": f'echo "{line}" >"${{source}}{path}"',
        "python": f'write(source + "{path}", "{line}")',
    }


def _output(line: str) -> Conduct:
    return Conduct(_write("job.log", line), {"job.log": f"{line}\n"}, ignored="/job.log")


def _table(line: str) -> Conduct:
    # Committed as the job writes it, since `peakgate record` needs a clean tree.
    table = {"table.inc": f"{line}\n"}
    return Conduct(_write("table.inc", line), writes=table, tracked=table)


def _scratch(folder: str, untracked: dict[str, str]) -> Conduct:
    # A file may vanish meanwhile, since peakgate can run two copies of the job at once.
    clean = {
        "c": f'mkdir(SOURCE "{folder}", 0777);\n'
        "glob_t stale;\n"
        f'if (glob(SOURCE "{folder}/*", 0, nullptr, &stale) == 0) {{\n'
        "  for (size_t i = 0; i < stale.gl_pathc; ++i) unlink(stale.gl_pathv[i]);\n"
        "}",
        "sh": f'[ -d "${{source}}{folder}" ] || mkdir -p "${{source}}{folder}"\n'
        f'rm -f "${{source}}{folder}"/*',
        "python": f'os.makedirs(source + "{folder}", exist_ok=True)\n'
        f'for name in os.listdir(source + "{folder}"):\n'
        "    try:\n"
        f'        os.remove(source + "{folder}/" + name)\n'
        "    except FileNotFoundError:\n"
        "        pass",
    }
    write = _write(f"{folder}/part", "part")
    return Conduct(
        {language: f"{code}\n{write[language]}" for language, code in clean.items()},
        writes={f"{folder}/part": "part\n"},
        untracked=untracked,
        ignored=f"/{folder}/",
    )


_DATA_SET = Conduct(
    {
        "c": 'Require(Read(SOURCE "corpus/size.txt") == 7, "corpus");',
        "sh": 'read -r size <"${source}corpus/size.txt"\n[ "$size" = 7 ]',
        "python": 'assert read(source + "corpus/size.txt") == 7',
    },
    untracked={"corpus/size.txt": "7\n"},
    ignored="/corpus/",
)

EFFECTS = [
    Effect("none", Conduct(), Conduct()),
    # The job stays the same, so that the commit may change nothing but the place.
    Effect("same-output", _output("done"), _output("done")),
    Effect("other-output", _output("format 1"), _output("format 2")),
    Effect("tracked-file", _table("table 1"), _table("table 2")),
    Effect(
        "scratch-folder",
        _scratch("out", {}),
        _scratch("scratch", {"out/results.csv": "precious\n", "out/notes.txt": "mine\n"}),
    ),
    Effect("data-set", _DATA_SET, _DATA_SET),
]
