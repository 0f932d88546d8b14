"""A folder as the detectors see it, and what they find in it. Detection only ever reads."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from reverdict.ecosystems.tables import Table, load
from reverdict.workspace.text import decode

_MOST_BYTES = 500_000
SUITE_FOLDERS = frozenset({"test", "tests", "spec", "specs", "__tests__", "e2e"})
"""No project is looked for in these. One in `api-tests/` has tests that must run too."""
_ASIDE = frozenset(
    {
        *("doc", "docs", "example", "examples", "sample", "samples", "demo", "demos"),
        *("bench", "benches", "benchmark", "benchmarks", "fuzz", "template", "templates"),
        *("fixture", "fixtures", "__fixtures__", "testdata", "vendor", "third_party"),
        *("third-party", "site-packages", "build", "dist", "target"),
    }
)


@dataclass(frozen=True)
class InstalledTools:
    """How one project is tested, linted and built. Commands run in its folder."""

    test: str | None = None
    lint: str | None = None
    build: str | None = None
    package_manager: str | None = None
    covers: tuple[str, ...] = ()
    """The projects of the same stack below it that these commands take care of."""


@dataclass(frozen=True)
class Folder:
    root: Path
    installed_root: Path
    """Where ignored things such as `.venv` are looked for."""
    path: str = "."
    files: Sequence[str] = ()
    """From this folder, less those of `members`."""
    members: tuple[str, ...] = ()
    """The folders below it that hold projects of the same stack."""

    def has(self, *patterns: str) -> bool:
        return any(self.find(pattern) for pattern in patterns)

    def find(self, pattern: str) -> list[str]:
        place = self.root / self.path
        return sorted(file.relative_to(place).as_posix() for file in place.glob(pattern))

    def is_installed(self, pattern: str) -> bool:
        return any((self.installed_root / self.path).glob(pattern))

    def is_executable(self, name: str) -> bool:
        return os.access(self.root / self.path / name, os.X_OK)

    def upward(self) -> Iterator[tuple[str, "Folder"]]:
        """This folder and those above it as far as the root, each with the way to it (`../`)."""
        for depth, path in enumerate((Path(self.path), *Path(self.path).parents)):
            yield "../" * depth, Folder(self.root, self.installed_root, path.as_posix())

    def text(self, *names: str) -> str:
        """A missing or unreadable file is empty, here and below: the runner will report it."""
        return "\n".join(map(self._text, names))

    def load(self, name: str) -> Table:
        return load(name, self.text(name))

    def _text(self, name: str) -> str:
        file = self.root / self.path / name
        try:
            if not file.is_file():
                return ""
            with file.open("rb") as stream:
                return decode(stream.read(_MOST_BYTES))
        except OSError:
            return ""


@dataclass(frozen=True)
class Stack:
    """A kind of project, by its name in a profile."""

    name: str
    markers: tuple[str, ...]
    suffixes: tuple[str, ...]
    tools: Callable[[Folder], InstalledTools]
    needs_marker: bool = False
    """Its file extensions do not tell it from another stack."""
    weak_markers: tuple[str, ...] = ()
    """Those of its markers that make no new project inside another."""
    module_suffixes: tuple[str, ...] = ()
    """Of files that show a project to be there, in the nearest folder with a marker or a solution.

    With neither it is at the top, since the module's tests are in another module.
    """
    solution_suffixes: tuple[str, ...] = ()
    is_fallback: bool = False
    """It has no code of its own, and runs the tasks of whatever at the top has no runner."""


def is_aside(file: str) -> bool:
    """Whether it lies in a folder that holds neither the product nor its tests.

    Below a folder of sources or tests, such names mean nothing: `src/com/example/`.
    """
    for name in file.lower().split("/")[:-1]:
        if name in _ASIDE or name.startswith("."):
            return True
        if name == "src":
            return False
        if name in SUITE_FOLDERS:
            return "/fixtures/" in file or "/testdata/" in file
    return False


def matches(folder: str, patterns: Iterable[str]) -> bool:
    """Whether a workspace's member patterns, such as `packages/*` and `!packages/old`, take it."""
    from pathspec import GitIgnoreSpec

    # A pattern takes a folder and not those below it, so both are given a file name to end in.
    lines = [
        f"{'!' * pattern.startswith('!')}/{pattern.lstrip('!').removeprefix('./').strip('/')}/@"
        for pattern in patterns
    ]
    try:
        return GitIgnoreSpec.from_lines(lines).match_file(f"{folder}/@")
    except (ValueError, re.error):
        return False
