"""Each event as one line, for `log` and for live progress."""

from reverdict.fsm import events
from reverdict.fsm.council import events as council
from reverdict.fsm.debate import events as debate
from reverdict.fsm.debate.jobs import RunCheck, RunControl
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.events import Event
from reverdict.fsm.review.results import Control, control_id
from reverdict.fsm.run import Run
from reverdict.reports.debate.experiments_outcome import patch_entries
from reverdict.reports.messages.checks import tally
from reverdict.reports.messages.probes import probe_detail
from reverdict.reports.messages.review import summed_up
from reverdict.reports.messages.verdicts import without_echoes
from reverdict.reports.page import counted

_FEW_AGENTS = 12
_NEWS = (
    events.AttemptFailed,
    events.AttemptLost,
    events.CallDelayed,
    events.CallReleased,
    events.AgentFell,
    events.SeatChanged,
    debate.StandInsCalled,
    debate.ProbesReturned,
    debate.CheckStarted,
    debate.CheckMeasured,
    debate.ControlStarted,
    debate.ControlMeasured,
    debate.ExperimentStarted,
    debate.ProbeMeasured,
    debate.PatchMeasured,
    council.StepSkipped,
    council.ApprovalVoided,
)
"""The events that live progress always shows."""


def has_model(run: Run) -> bool:
    return not all(seat.is_rules for seat in run.seats.values())


def is_by_rules(event: Event, run: Run) -> bool:
    """With no model, the rules go through the agents' motions, and that is no news."""
    motions = (events.CallReserved, events.AnswerRecorded, debate.VerifiersCalled)
    return isinstance(event, motions) and not has_model(run)


def describe(event: Event, run: Run) -> str:
    """`run` is the state just after the event. The line may still hold unprintable text."""
    if is_by_rules(event, run):
        return "a step of the built-in rules"
    match event:
        case events.PhaseChanged():
            return f"{event.source} → {event.dest} ({event.trigger})"
        case events.CallReserved():
            return f"{event.label} is asked on {event.seat}, attempt {event.attempt}"
        case events.AnswerRecorded():
            return f"{event.label} answered"
        case events.AttemptFailed():
            return f"{event.label} failed ({event.fault}): {event.detail}"
        case events.AttemptLost():
            return f"{event.label} was in flight at a crash, and is asked again"
        case events.CallDelayed():
            return f"{event.label} tries again in {event.wait_s:.1f} s: {event.detail}"
        case events.CallReleased():
            return f"{event.label} could not be asked: {event.detail}"
        case events.RetryGranted():
            return f"{event.label} gets its retry"
        case events.AgentFell():
            return f"{event.label} has failed for good"
        case events.LimitsChanged():
            return ", ".join(f"{key} {value}" for key, value in event.limits if value is not None)
        case events.SeatChanged(seat=seat):
            return f"seat {seat.name} is now {seat.kind}, model {seat.model or 'not named'}"
        case events.RunSuspended():
            return f"waiting for {event.waiting_for}: {event.detail}"
        case events.RunFinished():
            reasons = without_echoes(event.reasons, has_model(run))
            return " ".join([event.outcome, *reasons, *(f"warned:{id_}" for id_ in event.warned)])
        case debate.DebatePlanned() | council.CouncilPlanned():
            return event.plan.question
        case debate.StandInsCalled():
            return f"stand-ins take over from {', '.join(event.fallen)}"
        case debate.ProbesReturned():
            return f"probes that did not load go back to {', '.join(event.critics)}"
        case events.CitationsMended():
            return f"{event.label} mended its citations"
        case debate.CheckStarted():
            return f"{event.check} is running"
        case debate.CheckMeasured():
            return f"{event.check}: {event.result.status} ({tally(event.result)})"
        case debate.ControlStarted():
            return f"{control_id(event.control, event.scope)} is running"
        case debate.ControlMeasured(result=result):
            return f"{result.id}: {summed_up(result.finding)[1]} ({result.duration_s:.1f} s)"
        case debate.ExperimentStarted():
            return f"what came with {event.of} is being tried in the sandbox"
        case debate.ProbeMeasured(result=probe):
            return f"the probe of {event.objection}: {probe.status} ({probe_detail(probe)})"
        case debate.PatchMeasured() if isinstance(run, Debate):
            patch = patch_entries(run)[-1]
            return f"the patch of {event.thesis}: {patch.result} ({patch.detail})"
        case debate.TreeObserved(drift=drift):
            changed = ", ".join(drift.changed) or "nothing that was planned has changed"
            return changed + (f"; added by a check: {', '.join(drift.added)}" * bool(drift.added))
        case debate.VerifiersCalled():
            return f"{counted(len(run.calls.current), 'verifier')} assigned"
        case council.CouncilApproved():
            return f"plan {event.fingerprint[:12]} was approved, through {event.channel}"
        case council.ApprovalVoided():
            return event.detail
        case council.StepSkipped():
            return f"{event.label}: {event.status}, by the answer of {event.decided_by}"
    return event.TYPE.replace("_", " ")


def progress_line(event: Event, run: Run) -> str | None:
    """What is worth telling someone who is watching: trouble always, routine only in small runs."""
    match event:
        case events.PhaseChanged() if not has_model(run):
            return None
        case events.PhaseChanged() if run.calls.unsettled:
            return f"{event.dest}: {counted(run.calls.unsettled, 'agent')}"
        case events.PhaseChanged() if run.jobs():
            return event.dest
        case events.AnswerRecorded() if len(run.calls.current) <= _FEW_AGENTS:
            agent = run.calls.current[event.label]
            return (
                None if run.seat_of(agent).is_rules else f"  {event.label} answered ({agent.seat})"
            )
    return f"  {describe(event, run)}" if isinstance(event, _NEWS) else None


def activity(run: Run) -> str:
    """What is going on at this moment."""
    calls = run.calls
    if not (calls.unsettled and has_model(run)):
        return next(map(_doing, run.jobs()), "working")
    done = len(calls.current) - calls.unsettled
    cost = f", ${calls.cost_usd:.2f} so far" if calls.cost_usd else ""
    return f"{run.phase}: {done} of {len(calls.current)} agents done{cost}"


def _doing(job: object) -> str:
    match job:
        case RunCheck():
            return f"running {job.check.command}"
        case RunControl(control=Control.PARTS):
            return f"undoing and breaking the changes to {job.scope}"
        case RunControl(control=Control.BASE_TESTS | Control.EXPECTATIONS):
            return "comparing the old tests with the new"
    return "measuring"
