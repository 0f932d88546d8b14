"""Why a verdict is not CONFIRM, as facts. `reports/messages/` puts them into words."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any

from pydantic import Field

from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.record import Digest, Record


class Code(StrEnum):
    CHECK_FAILED = "check_failed"
    OBJECTION_UPHELD = "objection_upheld"
    VERIFIER_REVISE = "verifier_revise"
    CHECK_EMPTY = "check_empty"
    CHECK_UNCOUNTED = "check_uncounted"
    CHECK_INCOMPLETE = "check_incomplete"
    CHECK_NOT_RUN = "check_not_run"
    CHECK_TIMEOUT = "check_timeout"
    NO_COUNTED_CHECK = "no_counted_check"
    VERIFIER_FALLEN = "verifier_fallen"
    VERIFIER_INCONCLUSIVE = "verifier_inconclusive"
    PHASE_SILENT = "phase_silent"
    THESIS_UNREVIEWED = "thesis_unreviewed"
    OBJECTION_OPEN = "objection_open"
    PROBE_DISPUTED = "probe_disputed"
    TREE_CHANGED = "tree_changed"
    CHANGE_UNWITNESSED = "change_unwitnessed"
    CHANGE_NOT_LOADED = "change_not_loaded"
    EXPECTATIONS_CHANGED = "expectations_changed"
    CHECK_FLAKY = "check_flaky"
    CHECKS_CHANGED = "checks_changed"
    CHECK_CANNOT_FAIL = "check_cannot_fail"
    CONTROL_NOT_RUN = "control_not_run"
    BUILD_FAILED = "build_failed"
    FILE_BROKEN = "file_broken"
    CODE_REMOVED = "code_removed"
    NEEDS_PERSON = "needs_person"
    RULING_UNVERIFIED = "ruling_unverified"

    @property
    def verdict(self) -> Verdict:
        revise = (Code.CHECK_FAILED, Code.BUILD_FAILED, Code.OBJECTION_UPHELD, Code.VERIFIER_REVISE)
        return Verdict.REVISE if self in revise else Verdict.INCONCLUSIVE

    @property
    def is_of_objection(self) -> bool:
        return self in (Code.OBJECTION_UPHELD, Code.OBJECTION_OPEN, Code.PROBE_DISPUTED)


class Reason(Record):
    code: Code
    subject: str = ""
    """What it is about, such as a check's id."""
    values: dict[str, Any] = Field(default_factory=dict)
    events: tuple[int, ...]
    content: Digest | None = None
    """Of a reason that a person may rule on: the digest of the content that it concerns."""

    @property
    def id(self) -> str:
        return f"{self.code}:{self.subject}" if self.subject else str(self.code)


def reason(
    code: Code, subject: str, events: Iterable[int], content: Digest | None = None, **values: Any
) -> Reason:
    return Reason(code=code, subject=subject, values=values, events=tuple(events), content=content)


class WordedReason(Record):
    """A reason in sentences, as reports show one, and as plans of protocol 1 may hold one."""

    id: str
    """The code and what it is about, such as `check_failed:check-1`."""
    code: Code
    detail: str
    settle: str
    """What would settle it."""
    events: tuple[int, ...]
    content: Digest | None = None
    """Of a reason that a person may rule on: the digest of the content that it concerns."""

    @property
    def subject(self) -> str:
        return self.id.partition(":")[2]


def verdict_of(reasons: Iterable[Reason]) -> Verdict:
    verdicts = {each.code.verdict for each in reasons}
    if Verdict.REVISE in verdicts:
        return Verdict.REVISE
    return Verdict.INCONCLUSIVE if verdicts else Verdict.CONFIRM
