"""What was measured of each part of a change: a function, or a run of statements outside one."""

from enum import StrEnum
from typing import Literal

from reverdict.fsm.record import Record

EMPTIED = "(emptied)"
"""Stands for the code that turns a value into an empty one of its type, or an empty one into 1."""


class PartGrade(StrEnum):
    WITNESSED = "witnessed"
    """With only this part put back, a test fails on its behaviour."""
    GUARDED = "guarded"
    """Tests notice breaks of it."""
    UNGUARDED = "unguarded"
    NOT_RUN = "not_run"
    EXEMPT = "exempt"


class Notice(Record):
    """A test that passes on the change, and fails with an edit."""

    test: str
    message: str = ""
    by: Literal["assertion", "crash", "crash_alone"]
    """`crash_alone`: the test asserts nothing, so this shows only that the line ran."""

    @property
    def counts(self) -> bool:
        return self.by != "crash_alone"


class TriedEdit(Record):
    line: int
    before: str
    after: str
    notice: Notice | None = None

    @property
    def is_noticed(self) -> bool:
        return self.notice is not None and self.notice.counts


class Part(Record):
    path: str
    name: str
    """Of the function, or the start of the first statement. Empty for a file that is one part."""
    first: int
    last: int
    state: Literal["added", "edited", "removed"]
    exempt: Literal["declares", "wording", "policy"] | None = None
    runs: bool | None = None
    """Whether a passing test runs it. None where that cannot be traced."""
    statements: int = 0
    """The changed ones that can be traced."""
    unrun: tuple[int, ...] = ()
    """The line of each of those that did not run."""
    unentered: tuple[int, ...] = ()
    """The line of each new handler that swallows an error, and that no test enters."""
    witnesses: tuple[Notice, ...] = ()
    """The first few tests that fail without it."""
    unwitnessed: tuple[TriedEdit, ...] = ()
    """Edits that plainly change behaviour. Each was put back, and no test failed."""
    is_breakable: bool = False
    breaks: tuple[TriedEdit, ...] = ()
    untried: int = 0

    @property
    def grade(self) -> PartGrade:
        if self.exempt:
            return PartGrade.EXEMPT
        if self.witnesses:
            return PartGrade.WITNESSED
        if self.runs is False:
            return PartGrade.NOT_RUN
        # Crashes show only that lines ran, so they are enough only if no break was missed.
        is_asserted = any(each.notice and each.notice.by == "assertion" for each in self.breaks)
        is_guarded = is_asserted or (self.breaks and all(each.is_noticed for each in self.breaks))
        return PartGrade.GUARDED if is_guarded else PartGrade.UNGUARDED

    @property
    def place(self) -> str:
        lines = f":{self.first}" + f"-{self.last}" * (self.last > self.first) if self.first else ""
        return f"{self.name} ({self.path}{lines})" if self.name else self.path


class Parts(Record):
    """Of one file."""

    kind: Literal["parts"] = "parts"
    parts: tuple[Part, ...] = ()
