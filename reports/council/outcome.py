"""A council's outcome: a recommendation, never a verdict."""

from typing import Any, Literal

from reverdict.fsm.calls import CallStatus
from reverdict.fsm.council.answers import (
    Attribution,
    CouncilRole,
    Judgement,
    PeerReview,
    PointRuling,
    RoundDigest,
)
from reverdict.fsm.council.events import NOT_NEEDED
from reverdict.fsm.council.findings import Diversity, diversity_of, recommendation_of, synthesis_of
from reverdict.fsm.council.plan import PlannedStep
from reverdict.fsm.council.state import Council, lean_triggers
from reverdict.fsm.record import Digest, Record
from reverdict.fsm.run import RunStatus
from reverdict.reports.council.commands import debate_command, revised_command
from reverdict.reports.council.preview import CouncilPreview, preview_of
from reverdict.reports.messages.runs import attachment_warning
from reverdict.reports.outcome import Outcome, copied, shared_fields

_STATUS = {
    CallStatus.READY: "planned",
    CallStatus.RESERVED: "pending",
    CallStatus.FAILED: "pending",
    CallStatus.ANSWERED: "answered",
    CallStatus.FALLEN: "fallen",
}


class StepEntry(Record):
    label: str
    role: CouncilRole
    status: str
    """`planned`, `pending`, `answered`, `fallen`, `conditional-not-needed` or `not-reached`."""
    seat: str
    context_id: str
    letter: str | None
    """The anonymous id under which others read this seat."""
    answer: dict[str, Any] | None


class LeanDecision(Record):
    triggers: dict[str, bool]
    organizer_confidence: int
    judges_needed: bool
    organizer_answer: Digest


class SplitPoint(Record):
    point: str
    text: str
    rulings: dict[str, PointRuling]


class TestableEntry(Record):
    claim: str
    command: str
    """Its check was written by a model. Read it before you run it."""


class CouncilOutcome(Outcome):
    kind: Literal["council"] = "council"
    question: str
    fingerprint: str
    approved: bool
    plan: CouncilPreview
    steps: tuple[StepEntry, ...]
    recommendation: str | None = None
    quorum: bool | None = None
    answer_confidence: int | None = None
    diversity_confidence: Diversity | None = None
    reasoning: str | None = None
    next_step: str | None = None
    would_reverse: str | None = None
    consensus: tuple[str, ...] = ()
    dissent: tuple[str, ...] = ()
    split_judges: tuple[SplitPoint, ...] = ()
    blind_spots: tuple[str, ...] = ()
    evidence_gaps: tuple[str, ...] = ()
    attributions: tuple[Attribution, ...] = ()
    testable_claims: tuple[TestableEntry, ...] = ()
    lean_decision: LeanDecision | None = None
    revised_plan: str | None = None
    """After a lost seat: the command for a new preview, which needs its own approval."""
    warnings: tuple[str, ...]

    @property
    def views(self) -> dict[str, str]:
        """Each seat's last word, by the letter under which the others read it."""
        said = {
            step.letter: text
            for step in self.steps
            if step.letter and step.answer
            if (text := step.answer.get("answer") or step.answer.get("position"))
        }
        return dict(sorted(said.items()))


def council_outcome(run: Council, head: str, prompts: str = "") -> CouncilOutcome:
    plan = run.plan
    return CouncilOutcome(
        **shared_fields(run, head, prompts, len(plan.steps)),
        question=plan.question,
        fingerprint=run.fingerprint,
        approved=run.approved == run.fingerprint,
        plan=preview_of(run),
        steps=tuple(_step(run, step) for step in plan.steps),
        warnings=tuple(_warnings(run)),
        **(_result(run) | _evidence(run) if run.status is RunStatus.FINISHED else {}),
    )


def _step(run: Council, step: PlannedStep) -> StepEntry:
    agent = run.calls.find(step.label)
    if step.label in run.skipped:
        status: str = NOT_NEEDED
    elif run.is_over and not (agent and agent.is_settled):
        status = "not-reached"
    else:
        status = _STATUS[agent.status if agent else CallStatus.READY]
    answer = agent.recorded.answer if agent and agent.recorded else None
    letter = run.letters.get(step.context_id)
    return copied(StepEntry, step, status=status, letter=letter, answer=answer)


def _warnings(run: Council) -> list[str]:
    warnings = list(filter(None, map(attachment_warning, run.plan.context)))
    trimmed = [what for agent in run.calls if agent.reserved for what in agent.reserved.trimmed]
    if trimmed:
        warnings.append(f"trimmed in a prompt: {', '.join(dict.fromkeys(trimmed))}")
    return warnings


def _result(run: Council) -> dict[str, Any]:
    result: dict[str, Any] = {
        "recommendation": recommendation_of(run),
        "quorum": not run.lost,
        "diversity_confidence": diversity_of(run),
    }
    if (synthesis := synthesis_of(run)) is None:
        next_step = "Mend or replace the lost seat, and approve a new plan."
        return result | {"next_step": next_step, "revised_plan": revised_command(run)}
    return result | {
        "answer_confidence": synthesis.confidence,
        "reasoning": synthesis.reasoning,
        "next_step": synthesis.next_step,
        "would_reverse": synthesis.would_reverse,
        "dissent": synthesis.dissent,
        "attributions": synthesis.attributions,
        "testable_claims": [
            TestableEntry(claim=each.claim, command=debate_command(each))
            for each in synthesis.testable_claims
        ],
    }


def _evidence(run: Council) -> dict[str, Any]:
    """Taken from the roles' own answers, so that the synthesis cannot smooth it over."""
    answers = [agent.answer for agent in run.calls]
    if digests := [answer for answer in answers if isinstance(answer, RoundDigest)]:
        return {"consensus": digests[-1].agreements, "evidence_gaps": digests[-1].evidence_gaps}
    if reviews := [answer for answer in answers if isinstance(answer, PeerReview)]:
        spots = [text for r in reviews for text in (r.largest_blind_spot, *r.shared_omissions)]
        return {"blind_spots": list(dict.fromkeys(filter(None, spots)))}
    if (organized := run.organized) is None:
        return {}
    points = [
        SplitPoint(point=id_, text=text, rulings=_rulings(run, id_))
        for id_, (_, text) in organized.open_points.items()
    ]
    ruled = {point.point: {each.ruling for each in point.rulings.values()} for point in points}
    return {
        "consensus": [point.text for point in organized.consensus],
        "blind_spots": [point.text for point in organized.blind_spots],
        "split_judges": [point for point in points if len(ruled[point.point]) > 1],
        "evidence_gaps": [point.text for point in points if ruled[point.point] == {"unresolved"}],
        "lean_decision": _lean_decision(run),
    }


def _rulings(run: Council, point: str) -> dict[str, PointRuling]:
    return {
        agent.label: ruling
        for agent in run.calls
        if isinstance(agent.answer, Judgement)
        for ruling in agent.answer.rulings
        if ruling.point == point
    }


def _lean_decision(run: Council) -> LeanDecision | None:
    agent, organized = run.calls.find("organizer"), run.organized
    if run.plan.profile != "lean" or not (organized and agent and agent.recorded):
        return None
    triggers = lean_triggers(organized)
    return LeanDecision(
        triggers=triggers,
        organizer_confidence=organized.confidence,
        judges_needed=any(triggers.values()),
        organizer_answer=agent.recorded.raw,
    )
