"""A test runner: the reader of its output, with what else is known of it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from reverdict.checks.cases import Case
from reverdict.checks.readers.base import Reader
from reverdict.checks.tally import Tally

CALL = r"(?:^|[;&|(\n]) *(?:(?:export|env|\w+=[^\s;&|]*) +)*?"
"""The start of a command, as opposed to one of its arguments."""


class Runner(Reader):
    call: ClassVar[str] = "(?!)"
    """Matches a command that runs tests, from its program's name on."""
    lists_only: ClassVar[str] = "--help"
    """The flags with which it runs none."""
    stops_early: ClassVar[str] = "(?!)"
    """The flags with which it stops at a failure."""
    env_to_the_end: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Words to add to these variables, where its configuration may make it stop."""
    is_echoed: ClassVar[bool] = False
    """A line that names it may be a wrapper's echo of its command, with no prefix."""
    speaks_tap: ClassVar[bool] = False
    keeps_journal: ClassVar[bool] = False
    has_trial_hook: ClassVar[bool] = False
    """Its hook runs just the tests that a trial picks, and can keep it up between trials."""
    has_journal_per_file: ClassVar[bool] = False
    isolates_files: ClassVar[bool] = False
    """Nothing that one test file does in memory reaches another."""
    hides_files: ClassVar[bool] = False
    """It does not say which file a test is in."""
    drops_cases: ClassVar[str] = ""
    """Code in a test file that makes it leave cases out, with no trace on its console."""
    passes_unexpectedly: ClassVar[str] = "(?!)"
    """In the message of a test that is marked to fail, and did not."""
    skip_marker: ClassVar[str] = ""
    """For `Language.skipping`, if it still names a test that is skipped so."""

    def __init__(self, *, named: bool) -> None:
        super().__init__(named=named)
        self.begin()

    def begin(self) -> None:
        """Set up its own state."""

    def end(self, run: Tally, *, backed: bool = False) -> None:
        """Sum up a run, and begin afresh. One whose start was seen is always backed."""
        self.sum_up(run, backed=backed or self.running)
        self.running = False
        self.begin()

    @classmethod
    def to_the_end(cls, command: str) -> str:
        """Any command, with this runner made to go on after a failure."""
        return re.sub(rf"\s(?:{cls.stops_early})(?=\s|$)", "", command)

    @staticmethod
    def only_files(paths: Sequence[str]) -> dict[str, str]:
        """Variables that spare it starting others, where it would start some that hold no test."""
        return {}

    @staticmethod
    def only(names: Sequence[str]) -> dict[str, str]:
        """Words to add to these variables, so that it runs little else than these functions."""
        return {}

    @staticmethod
    def doubt_of_reports(run: "Invocation") -> str:
        """Why the XML reports that it left in this run may hide cases, or empty."""
        return ""

    @staticmethod
    def without_parameters(id_: str) -> str:
        return id_

    @staticmethod
    def tidied(case: Case) -> Case:
        """Without what an unrelated edit would change in its id."""
        return case


@dataclass
class Invocation:
    """A check that is about to run. An ecosystem may change its command and its variables."""

    command: str
    env: dict[str, str]
    folder: Path
    counted: bool
    shared: Path
    """A new folder for each check. Its file `started` is touched when the command starts."""
    hooks: Path
    reports: Path

    def add(self, variable: str, separator: str, value: str, *, first: bool = False) -> None:
        parts = [self.env.get(variable), value]
        self.env[variable] = separator.join(filter(None, parts[::-1] if first else parts))
