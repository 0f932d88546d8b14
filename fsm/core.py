"""The three pure functions that run, resume, audit and recompute every kind of run.

- `decide(run, input)` gives the events that an input leads to, or refuses it.
- `evolve(run, event)` folds one event in. Replay uses nothing else, so it checks all the rules.
- `pending(run)` says what may start now.

Retries are handed out only when every first attempt of the phase is in, and then in label order.
Were they handed out on arrival, the quickest failure would get the last spare call.
"""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import ValidationError

from reverdict.fsm.answers import Answer
from reverdict.fsm.calls import Assignment, CallStatus
from reverdict.fsm.errors import BrokenLog, InvalidAnswer, Refusal
from reverdict.fsm.events import (
    AgentFell,
    AnswerRecorded,
    AttemptFailed,
    AttemptLost,
    CallDelayed,
    CallReleased,
    CallReserved,
    CitationsMended,
    Event,
    LimitsChanged,
    PhaseChanged,
    RetryGranted,
    RunCancelled,
    RunFinished,
    RunSuspended,
    SeatChanged,
    Step,
)
from reverdict.fsm.phases import CANCEL
from reverdict.fsm.record import explain, replaced
from reverdict.fsm.run import CANCELLED, FINISHED, Job, Rules, Run, RunT
from reverdict.fsm.seats import SeatSpec


@dataclass(frozen=True)
class Advance:
    """Asks for the next step that follows from the events so far."""


@dataclass(frozen=True)
class Cancel:
    pass


Input = Advance | Cancel | Event


def decide(run: Run, given: Input) -> Sequence[Event]:
    match given:
        case Advance():
            step = _next_step(run)
            return [step] if step else []
        case Cancel() if run.phase == CANCELLED:
            return []
        case AnswerRecorded() if _mends(run, given):
            return [CitationsMended(**{n: getattr(given, n) for n in CitationsMended.model_fields})]
        case AnswerRecorded() | AttemptFailed() if _is_repeat(run, given):
            return []
        case _ if run.phase in (FINISHED, CANCELLED):
            raise Refusal(f"run {run.id} is {run.phase.lower()}, and takes nothing more")
        case Cancel():
            return [*filter(None, [_move(run, cancels=True)]), RunCancelled()]
        case AttemptFailed(label=label, fault=fault):
            retried = run.calls.current[label].retried
            if retried or not fault.earns_retry:
                return [given, AgentFell(label=label, retried=retried)]
        case LimitsChanged(limits=limits) if limits == run.limits:
            return []
        case LimitsChanged(limits=limits) if limits.max_calls < run.limits.max_calls:
            raise Refusal(f"--max-calls can only be raised; it is {run.limits.max_calls} now")
        case SeatChanged(seat=seat) if why := _why_unfit(run, seat):
            raise Refusal(why)
        case RunSuspended() if given == run.suspended:
            return []
    return [given]


def pending(run: Run) -> Iterator[Job | Assignment]:
    """The jobs that should be running, then the assignments whose call may be reserved."""
    if run.phase in (FINISHED, CANCELLED):
        return
    yield from run.jobs()
    if run.calls.ready and not (shortfall(run) or run.needs_approval):
        yield from run.calls.having(CallStatus.READY)


def shortfall(run: Run) -> Literal["calls", "cost", "tokens"] | None:
    """Which cap keeps the next call from starting."""
    calls, limits = run.calls, run.limits
    if run.calls_needed > limits.max_calls:
        return "calls"
    if limits.max_cost_usd is not None and calls.cost_usd >= limits.max_cost_usd:
        return "cost"
    if limits.max_tokens is not None and calls.tokens >= limits.max_tokens:
        return "tokens"
    return None


def evolve(run: RunT, event: Event) -> RunT:
    """Raises `BrokenLog` for an event that the rules do not allow here."""
    seq = run.seq + 1
    rules: Rules[RunT] = run.rules
    if run.is_over:
        raise BrokenLog("it follows the run's last event")
    if isinstance(event, Step):
        _check_step(run, event)
    elif run.phase in (FINISHED, CANCELLED):
        raise BrokenLog(f"the run is {run.phase.lower()}")
    match event:
        case CallReserved():
            if cap := shortfall(run):
                raise BrokenLog(f"the call is over the cap on {cap}")
            if run.needs_approval:
                raise BrokenLog("the call was not approved")
            calls = run.calls.reserve(event)
        # A host or a person can add these to a waiting run, which then still waits for a driver.
        case AnswerRecorded():
            answer = _read(run, run.calls.expect(event.label, CallStatus.RESERVED), event)
            return replaced(run, seq=seq, calls=run.calls.record(event, answer, seq))
        case CitationsMended() if not _mends(run, event):
            raise BrokenLog("it changes more than the citations of an unread answer")
        case CitationsMended():
            answer = _read(run, run.calls.current[event.label], event)
            return replace(run, seq=seq, calls=run.calls.mend(event, answer))
        case AttemptFailed():
            return replace(run, seq=seq, calls=run.calls.fail(event))
        case AgentFell():
            return replace(run, seq=seq, calls=run.calls.fall(event, seq))
        case LimitsChanged():
            return replace(run, seq=seq, limits=event.limits)
        case RunSuspended():
            return replace(run, seq=seq, suspended=event)
        case SeatChanged() if why := _why_unfit(run, event.seat):
            raise BrokenLog(why)
        case SeatChanged():
            changes = (*run.seat_changes, (seq, event))
            return replace(run, seq=seq, seat_changes=changes, suspended=None)
        case AttemptLost():
            calls = run.calls.lose(event.label)
        case CallReleased():
            calls = run.calls.release(event)
        case CallDelayed():
            run.calls.expect(event.label, CallStatus.RESERVED)
            calls = run.calls
        case RetryGranted():
            calls = run.calls.retry(event.label)
        case PhaseChanged():
            phase = run.table.phases(event.dest)
            run = replace(run, seq=seq, suspended=None)
            return replace(run, phase=phase) if phase == CANCELLED else rules.enter(run, phase)
        case RunFinished() | RunCancelled():
            ended = copy(run)  # with the reasons that were worked out, as it adds no fact
            vars(ended).update(seq=seq, is_over=True)
            return ended
        case _:
            return rules.apply(replace(run, seq=seq, suspended=None), event)
    return replaced(run, seq=seq, calls=calls, suspended=None)


def _why_unfit(run: Run, seat: SeatSpec) -> str | None:
    old = run.seats.get(seat.name)
    if old is None:
        return f"run {run.id} has no seat {seat.name}"
    if old.is_rules or seat.is_rules:  # agents are assigned by which seats have a model
        return "the built-in rules cannot change places with a model in mid-run; start a new run"
    own = (agent for agent in run.calls if agent.seat == seat.name)
    if seat.kind != old.kind and any(agent.context_id in run.calls.contexts for agent in own):
        return (
            f"seat {seat.name} has a saved context that only a {old.kind} seat can resume; "
            "name one of that kind, or start a new run"
        )
    return None


def _next_step(run: Run) -> Step | None:
    if run.is_over:
        return None
    if run.phase == FINISHED:
        return run.conclusion()
    if run.phase == CANCELLED:
        return RunCancelled()
    if run.calls.failed:
        return _settle_failure(run)
    if run.calls.unsettled:
        return None
    return run.rules.own_step(run) or _move(run)


def _settle_failure(run: Run) -> Step | None:
    failed = list(run.calls.having(CallStatus.FAILED))
    if hopeless := next((agent for agent in failed if not agent.earns_retry), None):
        return AgentFell(label=hopeless.label, retried=hopeless.retried)
    first_attempts_out = any(
        agent.status in (CallStatus.READY, CallStatus.RESERVED) and not agent.retried
        for agent in run.calls.current.values()
    )
    if first_attempts_out:
        return None
    if run.spare_calls > 0:
        return RetryGranted(label=failed[0].label)
    return AgentFell(label=failed[0].label, retried=False)


def _move(run: Run, *, cancels: bool = False) -> PhaseChanged | None:
    if (move := run.table.due(run.phase, run, cancels=cancels)) is None:
        return None
    row = {"from": move.source, "to": move.dest, "trigger": move.trigger}
    return PhaseChanged.model_validate(row)


def _check_step(run: Run, step: Step) -> None:
    cancels = isinstance(step, PhaseChanged) and step.trigger == CANCEL
    due = _move(run, cancels=True) if cancels else _next_step(run)
    if step != due:
        expected = f"{due.TYPE} {due.as_json()}" if due else "no step yet"
        raise BrokenLog(f"it records {step.as_json()}, but the rules give {expected}")


def _read(run: Run, agent: Assignment, event: AnswerRecorded | CitationsMended) -> Answer:
    validator = run.rules.answer_type(run, agent).__pydantic_validator__
    try:
        answer: Answer = validator.validate_python(event.answer)
        answer.check_ids(agent.assigned)
    except ValidationError as error:
        raise BrokenLog(f"the answer is invalid: {explain(error)}") from None
    except InvalidAnswer as error:
        raise BrokenLog(f"the answer is invalid: {error}") from None
    if len(answer.cited()) != len(event.citations):
        raise BrokenLog("not every citation of the answer was looked up")
    return answer


def _mends(run: Run, event: AnswerRecorded | CitationsMended) -> bool:
    agent = run.calls.find(event.label)
    if not (agent and agent.recorded and run.may_mend(agent)):
        return False
    old, new = agent.recorded.answer, event.answer
    return old != new and _uncited(old) == _uncited(new)


def _uncited(said: object) -> object:
    if isinstance(said, dict):
        return {k: _uncited(v) for k, v in said.items() if k not in ("evidence", "quote")}
    return [*map(_uncited, said)] if isinstance(said, list) else said


def _is_repeat(run: Run, result: AnswerRecorded | AttemptFailed) -> bool:
    """Whether this very result is in the log already. Refuses one that contradicts the log."""
    agent = run.calls.find(result.label)
    if agent is None or agent.status is CallStatus.READY:
        raise Refusal(f"run {run.id} has no call pending for {result.label!r}")
    if agent.status is CallStatus.RESERVED:
        return False
    if agent.recorded is None:
        if isinstance(result, AttemptFailed):
            return True
        raise Refusal(f"{agent.label} has fallen, and can no longer answer")
    if isinstance(result, AnswerRecorded) and result.answer == agent.recorded.answer:
        return True
    raise Refusal(f"{agent.label} has already answered, and a recorded answer is never replaced")
