"""A run's state, and the rules that its plan selects.

`core.py` holds what all kinds of run and all versions share: calls, retries, the budget, waiting
and cancelling. `Rules` add the phase table, who is asked, which job is due, and the conclusion.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, TypeVar

from reverdict.fsm.answers import Answer, read_answer, with_ids
from reverdict.fsm.calls import Assignment, Calls
from reverdict.fsm.events import Event, RunFinished, RunSuspended, SeatChanged, Step
from reverdict.fsm.phases import Table
from reverdict.fsm.plan import Limits, Plan
from reverdict.fsm.seats import SeatSpec

FINISHED = "FINISHED"
CANCELLED = "CANCELLED"
"""Every table has phases of these names."""


class RunStatus(StrEnum):
    FINISHED = "finished"
    WAITING = "waiting"
    INTERRUPTED = "interrupted"
    CANCELLED = "cancelled"
    RUNNING = "running"
    """The log cannot tell this from `interrupted`; only the driver's lock can."""


@dataclass(frozen=True)
class Job:
    """Work for the engine that is no call, such as a check. Equal jobs are the same job."""


RunT = TypeVar("RunT", bound="Run")


@dataclass(frozen=True, kw_only=True)
class Rules(Generic[RunT]):
    """One version of how a kind of run moves. Each part is a pure function of the run."""

    table: Callable[[RunT], Table[Any]]
    own_step: Callable[[RunT], Step | None]
    """With every call settled: a step that comes before the next move, if one is due."""
    enter: Callable[[RunT, Any], RunT]
    """Takes in the answers of the phase that ends, and assigns the calls of this one."""
    apply: Callable[[RunT, Event], RunT]
    """Folds in an event that only this kind of run has, or raises `BrokenLog`."""
    answer_type: Callable[[RunT, Assignment], type[Answer]]
    later_calls: Callable[[RunT], int]
    """The most first attempts that agents who are not yet assigned can need."""
    conclusion: Callable[[RunT], RunFinished]
    covered: Callable[["Run"], Mapping[str, Any]]
    """The plan, as marks of origin and fingerprints cover it."""
    jobs: Callable[[RunT], Sequence[Job]] = lambda _: ()
    """Those that should be running now."""
    needs_approval: Callable[[RunT], bool] = lambda _: False
    mends_citations: bool = False


@dataclass(frozen=True, kw_only=True)
class Run:
    id: str
    plan: Plan
    stored: bytes = field(repr=False)
    """The payload of the first event, which holds the plan."""
    rules: Rules[Any] = field(repr=False)
    phase: StrEnum
    limits: Limits
    seq: int = 1
    """Of the last event that was folded in."""
    calls: Calls = field(default_factory=Calls)
    masked: Mapping[str, str] = field(default_factory=dict)
    """As the first event has it."""
    seat_changes: tuple[tuple[int, SeatChanged], ...] = ()
    """Oldest first, each with its `seq`."""
    suspended: RunSuspended | None = None
    is_over: bool = False
    """True only after a terminal event, so that a log with a cut tail never reads as finished."""

    @property
    def status(self) -> RunStatus:
        if self.is_over:
            return RunStatus.FINISHED if self.phase == FINISHED else RunStatus.CANCELLED
        return RunStatus.WAITING if self.suspended else RunStatus.INTERRUPTED

    @property
    def calls_needed(self) -> int:
        """The cap that lets the run finish, in the worst case, with no further retry."""
        return self.calls.charged + self.calls.ready + self.rules.later_calls(self)

    @property
    def spare_calls(self) -> int:
        """What retries may draw on.

        Lost calls are left out, so that a crash never costs an agent its retry and with it
        changes the verdict. If they leave too little, the run waits for a higher cap instead.
        """
        return self.limits.max_calls - self.calls_needed + self.calls.lost

    @property
    def changed_seats(self) -> dict[str, SeatChanged]:
        return {change.seat.name: change for _, change in self.seat_changes}

    @property
    def seats(self) -> dict[str, SeatSpec]:
        """As they are now."""
        return self.plan.seats | {name: each.seat for name, each in self.changed_seats.items()}

    @property
    def key_names(self) -> tuple[str, ...]:
        added = filter(None, (change.seat.api_key_env for _, change in self.seat_changes))
        return tuple(dict.fromkeys((*self.plan.key_names, *added)))

    def seat_of(self, agent: Assignment) -> SeatSpec:
        """For an agent that is settled, the seat as it was then."""
        for seq, change in reversed(self.seat_changes):
            if change.seat.name == agent.seat and not (agent.is_settled and agent.seq < seq):
                return change.seat
        return self.plan.seats[agent.seat]

    def schema(self, agent: Assignment) -> dict[str, Any]:
        return with_ids(self.plan.schemas[agent.role], agent.assigned)

    def read(self, agent: Assignment, text: str) -> Answer:
        """Raises `InvalidAnswer`."""
        answer = read_answer(self.rules.answer_type(self, agent), text)
        answer.check_ids(agent.assigned)
        return answer

    def may_mend(self, agent: Assignment) -> bool:
        """Whether it has a false citation, in an answer that nobody has read yet."""
        is_unread = agent.label in self.calls.current and self.seat_of(agent).is_host
        found = agent.recorded.citations if agent.recorded else ()
        return self.rules.mends_citations and is_unread and any(each.is_false for each in found)

    def jobs(self) -> Sequence[Job]:
        return self.rules.jobs(self)

    def conclusion(self) -> RunFinished:
        return self.rules.conclusion(self)

    @property
    def table(self) -> Table[Any]:
        return self.rules.table(self)

    @property
    def needs_approval(self) -> bool:
        return self.rules.needs_approval(self)
