"""CONFIRM needs every part of a change to be run by a test that would notice it breaking."""

from collections.abc import Iterator, Sequence

from reverdict.fsm.debate.reasons import Code, Reason, reason
from reverdict.fsm.debate.state import ControlRule, Debate
from reverdict.fsm.review.change import Kind, Review, content_digest
from reverdict.fsm.review.gaps import Gap, Lack, Totals
from reverdict.fsm.review.parts import Part, PartGrade, Parts
from reverdict.fsm.review.results import Control, Revert
from reverdict.fsm.rules.v1.controls import if_green

LEAST_SHARE_RUN = 0.8
LEAST_SHARE_NOTICED = 0.5
LEAST_BREAKS = 4
"""A share of fewer says little."""
LEAST_SHARE_OF_A_PART = 0.25
"""Below this, the breaks that tests notice elsewhere do not make up for it."""


def _files(run: Debate, review: Review) -> list[str]:
    return [f.path for f in review.change.files if Kind.SOURCE in f.kinds or f.removed]


def _packages_to_revert(run: Debate, review: Review) -> list[str]:
    """Some parts cannot be put back alone, as others need them. Then all go back together."""
    is_measured = all(isinstance(run.finding(Control.PARTS, p), Parts) for p in _files(run, review))
    parts = _changed(run)
    if review.refactor or not is_measured or _shows_a_change(parts) or any(_of_each(parts, review)):
        return []
    return review.change.packages


def from_parts(run: Debate) -> Iterator[Reason]:
    if (review := run.plan.review) is None:
        return
    measured = [each for job, each in run.controls.items() if job.control is Control.PARTS]
    events, parts = [each.seq for each in measured], _changed(run)
    gaps = [*_of_each(parts, review), *_of_all(parts)]
    reverts = [run.finding(Control.REVERT, package) for package in review.change.packages]
    is_shown = _shows_a_change(parts) or any(isinstance(r, Revert) and r.witnesses for r in reverts)
    if not (gaps or is_shown or review.refactor) and any(isinstance(r, Revert) for r in reverts):
        acting = [part for part in parts if not part.exempt]
        gaps = [Gap(Lack.NO_WITNESS, part) for part in acting or parts]
    if gaps:
        content = _content(review, [gap.part for gap in gaps], [gap.lack for gap in gaps])
        yield reason(
            Code.CHANGE_UNWITNESSED, "", events, content, gaps=gaps, totals=Totals.of(parts)
        )
    if gone := [part for part in run.parts if part.state == "removed" and not part.witnesses]:
        yield reason(Code.CODE_REMOVED, "", events, _content(review, gone), parts=gone)


def _changed(run: Debate) -> list[Part]:
    return [part for part in run.parts if part.state != "removed"]


def _shows_a_change(parts: Sequence[Part]) -> bool:
    grades = {(part.state, part.grade) for part in parts}
    return ("added", PartGrade.GUARDED) in grades or any(part.witnesses for part in parts)


def _of_each(parts: Sequence[Part], review: Review) -> Iterator[Gap]:
    for part in parts:
        if part.grade is PartGrade.NOT_RUN:
            yield Gap(Lack.NOT_RUN, part)
        elif _is_unguarded(part):
            yield Gap(Lack.UNGUARDED, part)
        elif part.unwitnessed and not review.refactor:
            yield Gap(Lack.UNWITNESSED_EDIT, part)
        if part.unentered and part.grade is not PartGrade.NOT_RUN:
            yield Gap(Lack.UNENTERED_HANDLER, part)


def _is_unguarded(part: Part) -> bool:
    return part.grade is PartGrade.UNGUARDED and part.is_breakable


def _of_all(parts: Sequence[Part]) -> Iterator[Gap]:
    """A part that no test notices is named already, and counts against no other."""
    parts = [p for p in parts if p.grade is not PartGrade.NOT_RUN and not _is_unguarded(p)]
    totals = Totals.of(parts)
    tested = [part for part in parts if part.grade in (PartGrade.WITNESSED, PartGrade.GUARDED)]
    if totals.ran < LEAST_SHARE_RUN * totals.statements:
        yield from (Gap(Lack.FEW_STATEMENTS, part) for part in parts if part.unrun)
    are_few = _notices_under(LEAST_SHARE_NOTICED, totals)
    for part in tested:
        own = Totals.of([part])
        if (are_few and own.noticed < own.tried) or _notices_under(LEAST_SHARE_OF_A_PART, own):
            yield Gap(Lack.FEW_BREAKS, part)
    # The old code's crash is the very bug, so a test that asserts may witness a fix by it.
    by_assertion = any(b.notice and b.notice.by == "assertion" for p in parts for b in p.breaks)
    # Some code, such as an alias, can be broken only into a crash.
    is_all_noticed = totals.noticed == totals.tried and not totals.untried
    if not (
        by_assertion
        or is_all_noticed
        or any(each.counts for part in parts for each in part.witnesses)
    ):
        yield from (Gap(Lack.NO_ASSERTION, part) for part in tested)


def _notices_under(share: float, totals: Totals) -> bool:
    return totals.tried >= LEAST_BREAKS and totals.noticed < share * totals.tried


def _content(review: Review, parts: Sequence[Part], *facts: object) -> str:
    paths = {part.path for part in parts}
    files = [file for file in review.change.files if file.path in paths]
    return content_digest(files, [[part.name, part.unrun] for part in parts], *facts)


PARTS = ControlRule(if_green(_files))
REVERT = ControlRule(if_green(_packages_to_revert))
