"""Where in the tree a reason, an objection or a gap lies."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from reverdict.fsm.debate.reasons import Code, WordedReason
from reverdict.fsm.project import Citation
from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.parts import Part
from reverdict.fsm.review.results import Canary, OldTest
from reverdict.reports.debate.outcome import DebateOutcome, ObjectionEntry
from reverdict.reports.review.outcome import concerns_in, old_tests_in

_EVIDENCE = re.compile(r"(?:\./)?(.+?):L?(\d{1,9})(?:\s*[-\u2013]\s*L?(\d{1,9}))?(?::\d+)?")


class Place(NamedTuple):
    path: str
    first: int | None = None
    last: int | None = None
    on_base: int | None = None
    """A line of the old file, for what has none in the new."""


def old_test_place(test: OldTest) -> Place:
    path, _, line = test.place.rpartition(":")
    return Place(path, on_base=int(line)) if line.isdecimal() else Place(test.place)


def places_of(outcome: DebateOutcome, reason: WordedReason) -> list[Place]:
    return list(dict.fromkeys(_places(outcome, reason)))


def cited_place(objection: ObjectionEntry) -> Place | None:
    """Only a citation that the engine found is pointed at."""
    cited = _EVIDENCE.fullmatch(objection.evidence.strip())
    if cited is None or objection.citation is not Citation.FOUND:
        return None
    first = max(int(cited[2]), 1)
    return Place(cited[1], first, max(first, int(cited[3] or 0)))


def in_need(part: Part) -> list[Place]:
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
            yield from (place for p in outcome.parts if p.lacks for place in in_need(p))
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
            yield from (Place(old_test_place(t).path) for t in old_tests_in(outcome.controls))
            yield from (Place(each.path) for each in concerns_in(outcome.controls))
        case Code.CHECK_CANNOT_FAIL:
            yield from map(Place, outcome.plan.context)
        case _ if outcome.change and not about:
            words = {*re.split(r"[:,;]? ", reason.detail)}
            yield from (Place(file.path) for file in outcome.change.files if file.path in words)
