"""The events that every kind of run shares. `TYPE` is the stable name stored in the log."""

from collections.abc import Iterable
from enum import StrEnum
from typing import Any, ClassVar

from pydantic import Field

from reverdict.fsm.plan import Limits
from reverdict.fsm.project import Citation
from reverdict.fsm.record import Digest, Record
from reverdict.fsm.seats import Fault, Receipt, SeatSpec


class Event(Record):
    TYPE: ClassVar[str]
    VERSION: ClassVar[int] = 1

    def blobs(self) -> Iterable[Digest | None]:
        """The blobs that must be in the log with this event."""
        return ()


class FirstEvent(Event):
    masked: dict[str, str] = Field(default_factory=dict, exclude_if=lambda masked: not masked)
    """A keyed hash of each secret that the plan's commands and paths held, by its label's name."""


class Step(Event):
    """An event that follows from those before it. Replay works it out again and compares."""


class PhaseChanged(Step):
    """The run moved along one row of its phase table."""

    TYPE = "phase_changed"
    source: str = Field(alias="from")
    dest: str = Field(alias="to")
    trigger: str


class CallReserved(Event):
    """A call was charged to the budget. This is on disk before the prompt is sent."""

    TYPE = "call_reserved"
    label: str
    attempt: int
    seat: str
    prompt: Digest
    trimmed: tuple[str, ...] = ()

    def blobs(self) -> Iterable[Digest | None]:
        return (self.prompt,)


class AnswerRecorded(Event):
    """A valid answer arrived. It is never asked for again."""

    TYPE = "answer_recorded"
    label: str
    answer: dict[str, Any]
    citations: tuple[Citation, ...] = ()
    raw: Digest
    receipt: Receipt
    context: Digest | None = None

    def blobs(self) -> Iterable[Digest | None]:
        return (self.raw, self.context)


class CitationsMended(Event):
    """A host handed in the same answer with other citations, before anyone had read it."""

    TYPE = "citations_mended"
    label: str
    answer: dict[str, Any]
    citations: tuple[Citation, ...]
    raw: Digest

    def blobs(self) -> Iterable[Digest | None]:
        return (self.raw,)


class AttemptFailed(Event):
    """A charged call gave no usable answer."""

    TYPE = "attempt_failed"
    label: str
    fault: Fault
    detail: str
    raw: Digest | None = None
    receipt: Receipt
    context: Digest | None = None

    def blobs(self) -> Iterable[Digest | None]:
        return (self.raw, self.context)


class AttemptLost(Event):
    """The driver died with this call in flight. It stays charged, but uses up no retry."""

    TYPE = "attempt_lost"
    label: str


class CallDelayed(Event):
    """The provider turned a request away, and the seat will try again after a pause."""

    TYPE = "call_delayed"
    label: str
    detail: str
    wait_s: float


class CallReleased(Event):
    """The provider refused the call or is down. The call is not charged."""

    TYPE = "call_released"
    label: str
    detail: str
    receipt: Receipt | None = None


class RetryGranted(Step):
    """An agent whose first attempt failed gets its one retry."""

    TYPE = "retry_granted"
    label: str


class AgentFell(Step):
    """An agent will give no answer. That never counts as agreement."""

    TYPE = "agent_fell"
    label: str
    retried: bool


class LimitsChanged(Event):
    """A person changed the run's caps."""

    TYPE = "limits_changed"
    limits: Limits


class SeatChanged(Event):
    """A person gave one of the run's seats other settings, for all of its later calls."""

    TYPE = "seat_changed"
    seat: SeatSpec
    vendor: str
    preflight: tuple[str, ...] = ()
    origin: str
    """As a plan's, since a seat names a command or an endpoint."""


class WaitingFor(StrEnum):
    START = "start"
    HOST = "host"
    APPROVAL = "approval"
    BUDGET = "budget"
    PROVIDER = "provider"


class RunSuspended(Event):
    """The driver went as far as it could."""

    TYPE = "run_suspended"
    waiting_for: WaitingFor
    detail: str


class RunFinished(Step):
    """The last event of a finished run. Its outcome is a claim that replay checks, not an input."""

    TYPE = "run_finished"
    outcome: str
    reasons: tuple[str, ...] = ()
    warned: tuple[str, ...] = Field(default=(), exclude_if=lambda ids: not ids)
    """The reasons that a review's policy turns into warnings."""


class RunCancelled(Step):
    """The last event of a cancelled run."""

    TYPE = "run_cancelled"
