"""The tests that a trial is to run, for a runner whose hook can leave out the others."""

import json
import posixpath
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from reverdict.checks.cases import Case

VARIABLE = "REVERDICT_PICKS"
UNCHANGED = "(state unchanged)"


@dataclass(frozen=True)
class Picks:
    ids: frozenset[str] = frozenset()
    files: frozenset[str] = frozenset()
    """All of their tests."""
    written: frozenset[tuple[str, str, str]] = frozenset()
    """The file, class and name of test functions, wherever those are collected."""
    not_picked: frozenset[str] = frozenset()
    """The names of the other test functions in those files."""
    names_the_rest: bool = False
    """The others are reported as skipped."""
    go_last: bool = False
    """The others run too, and first."""
    neighbours: int | None = None
    """With a number, a case `UNCHANGED` tells that they left the process as they found it. That
    many tests run before them, to fill what is made on first use, and then one runs after them."""

    @classmethod
    def of(cls, cases: Iterable[Case]) -> Self:
        """A case whose id is its file stands for all of that."""
        own = list(cases)
        files = {case.id: case.file for case in own if case.file and "::" not in case.id}
        return cls(frozenset(c.id for c in own if c.id not in files), frozenset(files.values()))

    def as_json(self, cwd: str) -> str:
        """With paths from the check's folder, as its ids have them."""
        return json.dumps(
            {
                "ids": [*self.ids],
                "files": [posixpath.relpath(path, cwd) for path in self.files],
                "written": [[posixpath.relpath(path, cwd), *rest] for path, *rest in self.written],
                "not_picked": [*self.not_picked],
                "names_the_rest": self.names_the_rest,
                "go_last": self.go_last,
                "neighbours": self.neighbours,
            }
        )
