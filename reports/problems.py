"""What keeps a run from passing, and where in the tree each thing lies.

A run has no problem only if it is a CONFIRM or a council with its quorum. One that is unfinished
has one too, so that no gate takes a run without a verdict for a pass.
"""

from dataclasses import dataclass

from reverdict.fsm.run import RunStatus
from reverdict.reports.data import ReportData
from reverdict.reports.places import Place, places_of
from reverdict.reports.summary.steps import next_steps

UNFINISHED = "run_unfinished"


@dataclass(frozen=True)
class Problem:
    id: str
    code: str
    outcome: str
    """What this alone would make of the run."""
    detail: str
    settle: str
    events: tuple[int, ...]
    places: tuple[Place, ...] = ()
    echoes: bool = False
    """A `rules` verifier's, which only repeats what its checks say."""

    @property
    def subject(self) -> str:
        return self.id.partition(":")[2]


def problems_of(data: ReportData) -> list[Problem]:
    outcome, headline = data.outcome, data.headline
    if outcome.status is not RunStatus.FINISHED:
        steps = (f"{step.when}: `{step.command}`." for step in next_steps(outcome))
        is_over = outcome.status is RunStatus.CANCELLED
        settle = "Start a new run." if is_over else " ".join(steps)
        detail = f"there is no result: {headline.line}"
        return [Problem(UNFINISHED, UNFINISHED, headline.word, detail, settle, (data.run.seq,))]
    if outcome.kind == "council":
        settled = {agent.label: agent.seq for agent in data.run.calls}
        return [
            Problem(
                id=f"seat_lost:{fallen.label}",
                code="seat_lost",
                outcome=headline.word,
                detail=f"{fallen.label} gave no usable answer, on {fallen.seat}: {fallen.reason}",
                settle=outcome.next_step or "",
                events=(settled[fallen.label],),
            )
            for fallen in outcome.fallen_agents
        ]
    return [
        Problem(
            id=reason.id,
            code=reason.code,
            outcome=reason.code.verdict,
            detail=reason.detail,
            settle=reason.settle,
            events=reason.events,
            places=tuple(p for p in places_of(outcome, reason) if p.path in data.files),
            echoes=outcome.only_echoes(reason),
        )
        for reason in (outcome.global_verdict.reasons if outcome.global_verdict else ())
    ]
