"""What the runs of a probe showed. The engine records facts; the result follows from them here.

A probe is reproduced only if the same counted case fails twice. It is fixed only if every such
case then passes twice, so one that is skipped, renamed, filtered out or unloadable is not.
"""

import re
from collections.abc import Iterator
from enum import StrEnum

from reverdict.fsm.checks import CheckResult, CheckStatus
from reverdict.fsm.record import Digest, Record
from reverdict.fsm.review.results import WHOLE_COMMAND

RUNS = 2
_VARYING = re.compile(r"0x[0-9a-f]+|\d+(\.\d+)? ?m?s\b|\(\d+\)(?= panicked)")
"""Addresses, durations and Rust's thread ids."""
_USABLE = (CheckStatus.PASSED, CheckStatus.FAILED)


class ProbeStatus(StrEnum):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not_reproduced"
    FLAKY = "flaky"
    INVALID = "invalid"
    NOT_RUN = "not_run"


class FailedCase(Record):
    test: str
    message: str = ""
    lacks_name: bool = False
    """It failed only because something that it names does not exist."""

    def is_like(self, other: "FailedCase") -> bool:
        return _VARYING.sub("", self.message) == _VARYING.sub("", other.message)


class ProbeRun(Record):
    result: CheckResult
    failed: tuple[FailedCase, ...] = ()
    passed: tuple[str, ...] = ()
    """These two hold the probe's own cases, and none of the project's that ran beside them."""
    output: Digest

    @property
    def is_usable(self) -> bool:
        return self.result.status in _USABLE and bool(self.failed or self.passed)

    def failure(self, test: str) -> FailedCase | None:
        found = (case for case in self.failed if case.test == test and self.is_usable)
        return next(found, None)


class ProbeResult(Record):
    invalid: str | None = None
    not_run: str | None = None
    """These two say why nothing ran."""
    sandbox: str = ""
    control: str | None = None
    """The project's test that first passed in the same sandbox. None if it has no passing test."""
    runs: tuple[ProbeRun, ...] = ()
    base: ProbeRun | None = None
    failed_here_before: bool = False
    """An earlier run saw it fail on this very tree, so a pass now is luck and no fix."""

    @property
    def shown(self) -> list[FailedCase]:
        """The cases that failed every time."""
        if self.invalid or self.not_run or len(self.runs) < RUNS:
            return []
        return [c for c in self.runs[0].failed if all(run.failure(c.test) for run in self.runs)]

    @property
    def status(self) -> ProbeStatus:
        if self.invalid or (self.runs and not any(run.is_usable for run in self.runs)):
            return ProbeStatus.INVALID
        if self.not_run or len(self.runs) < RUNS:
            return ProbeStatus.NOT_RUN
        if self.shown:
            return ProbeStatus.REPRODUCED
        wavers = self.failed_here_before or any(
            run.failed or not run.is_usable for run in self.runs
        )
        return ProbeStatus.FLAKY if wavers else ProbeStatus.NOT_REPRODUCED

    @property
    def is_preexisting(self) -> bool:
        """Only if the base fails in the same words. Lacking the new code is not the same defect."""

        def fails_alike(case: FailedCase) -> bool:
            base = self.base
            if base is None or (old := base.failure(case.test)) is None or old.lacks_name:
                return False
            return old.is_like(case) if case.message else base.output == self.runs[0].output

        return bool(self.shown) and all(map(fails_alike, self.shown))

    @property
    def regressed(self) -> list[FailedCase]:
        """The cases that pass on the base, and fail on the change."""
        return [case for case in self.shown if self.base and case.test in self.base.passed]

    def is_fixed_in(self, later: "ProbeResult | None") -> bool:
        if not (self.shown and later and later.status is ProbeStatus.NOT_REPRODUCED):
            return False
        needed = {case.test for case in self.shown}
        # A script that names no case stands or falls by its count.
        least = (self.runs[0].result.cases or 0) if WHOLE_COMMAND in needed else 0
        return all(
            needed <= {*run.passed} and (run.result.cases or 0) >= least for run in later.runs
        )

    def blobs(self) -> Iterator[Digest]:
        yield from (run.output for run in (*self.runs, self.base) if run)
