"""What the outcome of every kind of run holds. This JSON is a public contract.

A finished run's outcome depends on its events alone, so it is the same, byte for byte, whether it
is printed live, shown later or replayed on another machine.
"""

from typing import Any, TypeVar

from pydantic import Field

from reverdict.fsm.calls import CallStatus
from reverdict.fsm.events import WaitingFor
from reverdict.fsm.plan import Estimate
from reverdict.fsm.record import Record
from reverdict.fsm.run import Run, RunStatus
from reverdict.fsm.seats import Fault, Receipt, SeatSpec
from reverdict.reports.messages.runs import why_fallen
from reverdict.reports.page import counted

NO_MODEL = "rules, no model"
R = TypeVar("R", bound=Record)


def copied(kind: type[R], source: object, /, **given: object) -> R:
    """A record whose fields, but for those given, are the source's attributes of the same names."""
    rest = {name: getattr(source, name) for name in kind.model_fields if name not in given}
    return kind(**rest, **given)


def spent(tokens: int, cost_usd: float) -> list[str]:
    """In words, and without what is zero."""
    parts = [counted(tokens, "token")] if tokens else []
    return [*parts, f"${cost_usd:.4f}"] if cost_usd else parts


def answer_file(prompts: str, label: str) -> str:
    """Beside the folder of a run's prompts."""
    return f"{prompts.removesuffix('prompts')}answers/{label}.json"


def _absent(value: object) -> bool:
    return value is None


class PendingCall(Record):
    label: str
    phase: str
    role: str
    prompt_file: str
    answer_file: str
    """`run` collects the answer from here."""
    answer_schema: dict[str, Any] = Field(serialization_alias="schema")
    assigned: dict[str, tuple[str, ...]]
    model: str | None
    context_id: str | None


class FallenAgent(Record):
    label: str
    phase: str
    role: str
    seat: str
    fault: Fault
    reason: str


class CallReceipt(Receipt):
    label: str
    attempt: int
    seat: str
    kind: str

    @property
    def served(self) -> str:
        return f"{self.status} {self.observed_model or ''}".strip()


class SeatEntry(Record):
    name: str
    kind: str
    model: str | None
    description: str


class Budget(Record):
    planned: int
    """The worst case, before retries."""
    executed: int
    max_calls: int
    lost: int
    tokens: int
    max_tokens: int | None
    cost_usd: float
    """The sum of the costs that are known."""
    max_cost_usd: float | None
    estimate: Estimate | None


class Outcome(Record):
    run: str
    status: RunStatus
    head: str
    protocol: int
    phase: str
    waiting_for: WaitingFor | None = Field(default=None, exclude_if=_absent)
    waiting_detail: str | None = Field(default=None, exclude_if=_absent)
    pending: tuple[PendingCall, ...] | None = Field(default=None, exclude_if=_absent)
    seats: tuple[SeatEntry, ...]
    fallen_agents: tuple[FallenAgent, ...]
    receipts: tuple[CallReceipt, ...]
    budget: Budget

    def __repr__(self) -> str:
        # An outcome can run to megabytes, and asyncio.run formats its task's result in passing.
        return f"<{type(self).__name__} of run {self.run}, {self.status}>"

    @property
    def has_model(self) -> bool:
        return any(seat.kind != "rules" for seat in self.seats)

    def to_json(self) -> str:
        return self.as_json(indent=2)


def shared_fields(run: Run, head: str, prompts: str, planned: int) -> dict[str, Any]:
    waiting = run.suspended if run.status is RunStatus.WAITING else None
    calls, limits = run.calls, run.limits
    return {
        "run": run.id,
        "status": run.status,
        "head": head,
        "protocol": run.plan.protocol,
        "phase": run.phase,
        "waiting_for": waiting.waiting_for if waiting else None,
        "waiting_detail": waiting.detail if waiting else None,
        "pending": None if run.is_over else _pending(run, prompts),
        "seats": [_seat(seat) for seat in run.seats.values()],
        "fallen_agents": _fallen(run),
        "receipts": _receipts(run),
        "budget": Budget(
            planned=planned,
            executed=calls.charged,
            max_calls=limits.max_calls,
            lost=calls.lost,
            tokens=calls.tokens,
            max_tokens=limits.max_tokens,
            cost_usd=round(calls.cost_usd, 6),
            max_cost_usd=limits.max_cost_usd,
            estimate=run.plan.estimate,
        ),
    }


def _seat(seat: SeatSpec) -> SeatEntry:
    names = dict.fromkeys(filter(None, (seat.name, seat.kind, seat.model)))
    return copied(SeatEntry, seat, description=NO_MODEL if seat.is_rules else ", ".join(names))


def _pending(run: Run, prompts: str) -> list[PendingCall]:
    return [
        copied(
            PendingCall,
            agent,
            prompt_file=f"{prompts}/{agent.label}.md",
            answer_file=answer_file(prompts, agent.label),
            answer_schema=run.schema(agent),
            assigned=dict(agent.assigned),
            model=run.seat_of(agent).model,
        )
        for agent in run.calls.having(CallStatus.RESERVED)
        if run.seat_of(agent).is_host
    ]


def _fallen(run: Run) -> list[FallenAgent]:
    return [
        copied(FallenAgent, agent, fault=agent.failures[-1].fault, reason=why_fallen(agent))
        for agent in run.calls
        if agent.status is CallStatus.FALLEN
    ]


def _receipts(run: Run) -> list[CallReceipt]:
    return [
        CallReceipt(
            label=agent.label,
            attempt=attempt,
            seat=agent.seat,
            kind=run.seat_of(agent).kind,
            **vars(receipt),
        )
        for agent in run.calls
        for attempt, receipt in agent.receipts
    ]
