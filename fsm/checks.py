"""A check as it is planned, and as the engine measured it."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from reverdict.fsm.record import Digest, Record


class Check(Record):
    id: str
    command: str
    gate: bool = False
    """Judged by exit code alone: it can fail a run but never confirm one."""
    cwd: str = "."
    setup: str | None = None
    """Runs first, in the same folder. Its output is never counted."""
    paths: tuple[str, ...] = ()
    """Patterns, one of which a reviewed change must touch for this check to be needed."""
    parallel: bool = False
    """It needs nothing of this machine or of the other checks, so a cluster's worker may run it."""


def startable(due: Iterable[Check], at_once: int) -> Iterator[Check]:
    """The first of these checks. One that a worker may run takes up none of the places."""
    for check in due:
        at_once -= not check.parallel
        if at_once < 0:
            return
        yield check


class CheckStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERROR = "error"
    EMPTY = "empty"
    UNCOUNTED = "uncounted"
    INCOMPLETE = "incomplete"
    NOT_RUN = "not_run"
    TIMEOUT = "timeout"

    @property
    def is_red(self) -> bool:
        return self in (CheckStatus.FAILED, CheckStatus.ERROR)


class FailedTest(Record):
    test: str
    message: str = ""
    trace: str = ""
    """The lines of its traceback, or of what it printed, that are nearest to the failure."""


class CheckResult(Record):
    status: CheckStatus
    exit_code: int | None
    """None when the command was killed at its timeout or never started."""
    cases: int | None = None
    """Passed plus failed. Skips and expected failures do not count. None when unknown."""
    failed: int | None = None
    skipped: int | None = None
    detail: str = ""
    """One line that says why the status is what it is."""
    runners: tuple[str, ...] = ()
    failed_tests: tuple[str, ...] = ()
    """The first few ids of failed cases."""
    failures: tuple[FailedTest, ...] = ()
    """What the first thousand of them said."""
    ending: str = ""
    """The last lines of its output, if it did not pass and no failed test says why."""
    duration_s: float = 0.0
    output_bytes: int = 0
    output_digest: Digest | None = None
    """Of the whole output, of which the log keeps only the start and the end."""
    worker: str | None = None
    """The cluster's worker that ran it. None for the machine that drove the run."""
    kept_here: str | None = None
    """Why no worker's result was taken, where one was asked for."""
