"""One test case, as its runner reported it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from enum import StrEnum

from reverdict.fsm.record import to_json


class CaseOutcome(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    LOAD_ERROR = "load_error"


@dataclass(frozen=True, slots=True)
class Case:
    id: str
    """The runner's own id, with paths relative to the check's folder. Ids can repeat."""
    outcome: CaseOutcome
    file: str | None = None
    message: str = ""
    """The start of a failure's message, with the type of the exception."""
    retried: bool = False
    """It passed only on the runner's own retry."""
    runner: str = ""
    trace: str = ""
    """The few lines nearest to a failure. They are stored only in a check's result."""


_STORED = ("id", "outcome", "file", "message", "retried", "runner")


def dump_cases(cases: Iterable[Case]) -> str:
    return to_json([{name: getattr(case, name) for name in _STORED} for case in cases])


def load_cases(stored: bytes) -> list[Case]:
    """Runs of protocol 1 stored each case as a list of its fields."""
    rows = (
        r if isinstance(r, dict) else dict(zip(_STORED, r, strict=True)) for r in json.loads(stored)
    )
    return [Case(**row | {"outcome": CaseOutcome(row["outcome"])}) for row in rows]
