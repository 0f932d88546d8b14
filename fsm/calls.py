"""Who must answer, who has, and what it has cost.

An assignment is one agent's place in one phase:

    READY ─reserve─▶ RESERVED ─answer─▶ ANSWERED
      ▲ ▲               │ │
      │ └─lost, released┘ └─fail─▶ FAILED ─▶ FALLEN
      └───────────retry granted──────┘

Assignments keep the order in which they were made, and everything that is derived from answers
reads them in that order. So the order in which answers arrive changes nothing.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto

from reverdict.fsm.answers import Answer
from reverdict.fsm.errors import BrokenLog
from reverdict.fsm.events import (
    AgentFell,
    AnswerRecorded,
    AttemptFailed,
    CallReleased,
    CallReserved,
    CitationsMended,
)
from reverdict.fsm.record import Digest, replaced
from reverdict.fsm.seats import Receipt


class CallStatus(Enum):
    READY = auto()
    RESERVED = auto()
    FAILED = auto()
    ANSWERED = auto()
    FALLEN = auto()


@dataclass(frozen=True)
class Assignment:
    label: str
    phase: str
    role: str
    seat: str
    assigned: Mapping[str, tuple[str, ...]]
    """The ids that this agent must deal with, by kind."""
    context_id: str | None = None
    """Names the persistent context that this call starts or resumes."""
    status: CallStatus = CallStatus.READY
    reserved: CallReserved | None = None
    failures: tuple[AttemptFailed, ...] = ()
    retried: bool = False
    recorded: AnswerRecorded | None = None
    answer: Answer | None = None
    receipts: tuple[tuple[int, Receipt], ...] = ()
    """Each with the attempt that it belongs to."""
    seq: int = 0
    """The event that settled this assignment."""

    @property
    def attempt(self) -> int:
        """A lost call is asked again as the same attempt, so that a crash changes no prompt."""
        return 2 if self.retried else 1

    @property
    def is_settled(self) -> bool:
        return self.status is CallStatus.ANSWERED or self.status is CallStatus.FALLEN

    @property
    def earns_retry(self) -> bool:
        return not self.retried and self.failures[-1].fault.earns_retry


@dataclass(frozen=True)
class Calls:
    earlier: Mapping[str, Assignment] = field(default_factory=dict)
    current: Mapping[str, Assignment] = field(default_factory=dict)
    contexts: Mapping[str, Digest] = field(default_factory=dict)
    ready: int = 0
    failed: int = 0
    unsettled: int = 0
    """These three count assignments of the current phase, so that no step has to scan them."""
    charged: int = 0
    lost: int = 0
    tokens: int = 0
    cost_usd: float = 0.0

    def __iter__(self) -> Iterator[Assignment]:
        yield from self.earlier.values()
        yield from self.current.values()

    def find(self, label: str) -> Assignment | None:
        return self.current.get(label) or self.earlier.get(label)

    def in_phase(self, phase: str) -> list[Assignment]:
        return [agent for agent in self if agent.phase == phase]

    def having(self, status: CallStatus) -> Iterator[Assignment]:
        return (agent for agent in self.current.values() if agent.status is status)

    def expect(self, label: str, status: CallStatus) -> Assignment:
        agent = self.current.get(label)
        if agent is None or agent.status is not status:
            raise BrokenLog(f"{label!r} has no call that is {status.name.lower()}")
        return agent

    def close_phase(self) -> "Calls":
        earlier = {**self.earlier, **self.current}
        return replace(self, earlier=earlier, current={}, ready=0, failed=0, unsettled=0)

    def assign(self, agents: Iterable[Assignment]) -> "Calls":
        new = {agent.label: agent for agent in agents}
        ready, unsettled = self.ready + len(new), self.unsettled + len(new)
        return replace(self, current={**self.current, **new}, ready=ready, unsettled=unsettled)

    def reserve(self, event: CallReserved) -> "Calls":
        agent = self.expect(event.label, CallStatus.READY)
        if (event.attempt, event.seat) != (agent.attempt, agent.seat):
            raise BrokenLog(f"{agent.label} is due for attempt {agent.attempt} on {agent.seat}")
        return self._put(replaced(agent, status=CallStatus.RESERVED, reserved=event), charged=1)

    def record(self, event: AnswerRecorded, answer: Answer, seq: int) -> "Calls":
        agent = self.expect(event.label, CallStatus.RESERVED)
        receipts = _receipts(agent, event.receipt)
        agent = replaced(
            agent,
            status=CallStatus.ANSWERED,
            recorded=event,
            answer=answer,
            receipts=receipts,
            seq=seq,
        )
        return self._put(agent, receipt=event.receipt, context=event.context)

    def mend(self, event: CitationsMended, answer: Answer) -> "Calls":
        agent = self.expect(event.label, CallStatus.ANSWERED)
        recorded = agent.recorded and agent.recorded.but(**dict(event))
        mended = replace(agent, recorded=recorded, answer=answer)
        return replace(self, current={**self.current, agent.label: mended})

    def fail(self, event: AttemptFailed) -> "Calls":
        agent = self.expect(event.label, CallStatus.RESERVED)
        failures, receipts = (*agent.failures, event), _receipts(agent, event.receipt)
        agent = replace(agent, status=CallStatus.FAILED, failures=failures, receipts=receipts)
        return self._put(agent, receipt=event.receipt, context=event.context)

    def lose(self, label: str) -> "Calls":
        agent = replace(self.expect(label, CallStatus.RESERVED), status=CallStatus.READY)
        return replace(self._put(agent), lost=self.lost + 1)

    def release(self, event: CallReleased) -> "Calls":
        agent = self.expect(event.label, CallStatus.RESERVED)
        agent = replace(agent, status=CallStatus.READY, receipts=_receipts(agent, event.receipt))
        return self._put(agent, charged=-1, receipt=event.receipt)

    def retry(self, label: str) -> "Calls":
        agent = self.expect(label, CallStatus.FAILED)
        return self._put(replace(agent, status=CallStatus.READY, retried=True))

    def fall(self, event: AgentFell, seq: int) -> "Calls":
        agent = self.expect(event.label, CallStatus.FAILED)
        return self._put(replace(agent, status=CallStatus.FALLEN, seq=seq))

    def _put(
        self,
        agent: Assignment,
        *,
        charged: int = 0,
        receipt: Receipt | None = None,
        context: Digest | None = None,
    ) -> "Calls":
        was, now = self.current[agent.label].status, agent.status
        contexts, tokens, cost_usd = self.contexts, self.tokens, self.cost_usd
        if context and agent.context_id:
            contexts = {**contexts, agent.context_id: context}
        if receipt:
            tokens += (receipt.input_tokens or 0) + (receipt.output_tokens or 0)
            cost_usd += receipt.cost_usd or 0.0
        return replaced(
            self,
            current={**self.current, agent.label: agent},
            contexts=contexts,
            ready=self.ready + (now is CallStatus.READY) - (was is CallStatus.READY),
            failed=self.failed + (now is CallStatus.FAILED) - (was is CallStatus.FAILED),
            unsettled=self.unsettled - agent.is_settled,
            charged=self.charged + charged,
            tokens=tokens,
            cost_usd=cost_usd,
        )


def _receipts(agent: Assignment, new: Receipt | None) -> tuple[tuple[int, Receipt], ...]:
    return (*agent.receipts, (agent.attempt, new)) if new else agent.receipts
