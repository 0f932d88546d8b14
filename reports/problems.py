"""What keeps a run from passing, and where in the tree each thing lies.

A run has no problem only if it is a CONFIRM or a council with its quorum. One that is unfinished
has one too, so that no gate takes a run without a verdict for a pass.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from reverdict.fsm.debate.reasons import Code, WordedReason
from reverdict.fsm.project import Citation
from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.parts import Part
from reverdict.fsm.review.results import Canary
from reverdict.fsm.run import RunStatus
from reverdict.reports.data import ReportData
from reverdict.reports.debate.outcome import DebateOutcome, ObjectionEntry
from reverdict.reports.review.outcome import old_tests_in

UNFINISHED = "run_unfinished"
_EVIDENCE = re.compile(r"(?:\./)?(.+?):L?(\d{1,9})(?:\s*[-\u2013]\s*L?(\d{1,9}))?(?::\d+)?")


class Place(NamedTuple):
    path: str
    first: int | None = None
    last: int | None = None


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
        is_over = outcome.status is RunStatus.CANCELLED
        settle = "Start a new run." if is_over else f"Go on with `reverdict resume {outcome.run}`."
        detail = f"there is no result: {headline.line}"
        return [Problem(UNFINISHED, UNFINISHED, headline.word, detail, settle, (data.run.seq,))]
    if outcome.kind == "council":
        settled = {agent.label: agent.seq for agent in data.run.calls}
        return [
            Problem(
                id=f"seat_lost:{fallen.label}",
                code="seat_lost",
                outcome=headline.word,
                detail=f"{fallen.label} fell, on {fallen.seat}: {fallen.reason}",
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
            places=tuple(
                p for p in dict.fromkeys(_places(outcome, reason)) if p.path in data.files
            ),
            echoes=outcome.only_echoes(reason),
        )
        for reason in (outcome.global_verdict.reasons if outcome.global_verdict else ())
    ]


def cited_place(objection: ObjectionEntry) -> Place | None:
    """Only a citation that the engine found is pointed at."""
    cited = _EVIDENCE.fullmatch(objection.evidence.strip())
    if cited is None or objection.citation is not Citation.FOUND:
        return None
    first = max(int(cited[2]), 1)
    return Place(cited[1], first, max(first, int(cited[3] or 0)))


def _in_need(part: Part) -> list[Place]:
    """The lines that need a test, or all of the part."""
    missed = [each.line for each in part.breaks if not each.is_noticed]
    lines = [*part.unrun, *part.unentered, *(each.line for each in part.unwitnessed)] or missed
    if part.name and lines and part.runs is not False:
        return [Place(part.path, line, line) for line in sorted({*lines})]
    return [Place(part.path, part.first or None, part.last or None)]


def _places(outcome: DebateOutcome, reason: WordedReason) -> Iterator[Place]:
    about = reason.subject
    for objection in outcome.objections:
        if objection.id == about and (place := cited_place(objection)):
            yield place
    for check in outcome.checks:
        if check.id == about:
            folder = "" if check.cwd == "." else f"{check.cwd.rstrip('/')}/"
            yield from (Place(folder + test.partition("::")[0]) for test in check.failed_tests)
    match reason.code:
        case Code.CHANGE_UNWITNESSED if outcome.parts:
            yield from (place for p in outcome.parts if p.lacks for place in _in_need(p))
        case Code.CODE_REMOVED:
            yield from (Place(part.path) for part in outcome.parts if part.state == "removed")
        case Code.CHANGE_UNWITNESSED if outcome.change:
            for file in outcome.change.files:
                if Kind.SOURCE in file.kinds and file.package == (about or "."):
                    yield from (Place(file.path, *span) for span in file.lines or [(None, None)])
        case Code.CHANGE_NOT_LOADED:
            found = (each.finding for each in outcome.controls if isinstance(each.finding, Canary))
            paths = (file.path for each in found for file in each.unloaded)
            # Under version 1 of the rules, each file has a reason of its own.
            yield from (Place(p) for p in paths if not about or f"{about}:".startswith(f"{p}:"))
        case Code.EXPECTATIONS_CHANGED:
            # Its line is the base's, and means nothing in the new file.
            yield from (Place(t.place.rpartition(":")[0]) for t in old_tests_in(outcome.controls))
        case Code.CHECK_CANNOT_FAIL:
            yield from map(Place, outcome.plan.context)
