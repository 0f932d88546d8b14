"""The outcome's part about a person's rulings, and about the runs that this one builds on."""

from collections.abc import Iterator
from typing import Literal

from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.debate.carried import EarlierRun, How
from reverdict.fsm.debate.rulings import Fate, PersonRuling
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.record import Record
from reverdict.fsm.run import RunStatus
from reverdict.reports.messages.reasons import worded
from reverdict.reports.page import counted
from reverdict.reports.plain import listed


class RulingEntry(PersonRuling):
    """In the form that `review --rulings` reads."""

    state: Literal["applied", "lapsed"]
    """`lapsed`: nothing in this run has the content that it was given for."""


class Settled(Record):
    """What would be a reason, and is none."""

    id: str
    how: Literal["fixed", "dismissed", "waived", "warned", "lapsed"]
    detail: str


class LinkEntry(Record):
    how: How
    parent: str
    debate: str
    """The run in which the agents spoke."""
    story: tuple[EarlierRun, ...]
    """Every earlier run, oldest first, and then this one if it is finished."""
    unread: tuple[str, ...]
    """The files that differ from what the agents read."""


def link_entry(run: Debate, head: str) -> LinkEntry | None:
    carried, parent = run.plan.carried, run.plan.parent
    if not (carried and parent):
        return None
    own = [run.in_history(head)] if run.status is RunStatus.FINISHED else []
    return LinkEntry(
        how=carried.how,
        parent=parent.run,
        debate=run.debate_id,
        story=(*carried.story, *own),
        unread=_unread(run),
    )


def _unread(run: Debate) -> tuple[str, ...]:
    """With the scratch scripts that a check names, which are no part of the tree."""
    if not ((carried := run.plan.carried) and carried.argued):
        return ()
    scripts = [item for each in run.measurements for item in each.scratch.items()]
    edited = [path for path, blob in scripts if carried.argued.scratch.get(path) != blob]
    return tuple(dict.fromkeys((*run.plan.unread, *edited)))


def ruling_entries(run: Debate) -> tuple[RulingEntry, ...]:
    """For a finished run. Those of the log that are about other changes are left out."""
    reasons, decisions = run.all_reasons, run.decisions.values()
    applied = [*(each.person for each in decisions), *map(run.ruling_about, reasons)]
    contents = run.contents
    history = {None, *(each.run for each in run.plan.carried.story)} if run.plan.carried else {None}
    latest = {(each.id, each.content): each for each in run.plan.rulings}
    return tuple(
        RulingEntry(**dict(each), state="applied" if each in applied else "lapsed")
        for each in latest.values()
        if each in applied or (each.debate in history and each.content not in contents)
    )


def settled_in(run: Debate) -> Iterator[Settled]:
    for each in run.objections.values():
        fate, _, ruling = run.decisions[each.id]
        if fate is Fate.FIXED:
            why = f"a verifier found it gone ({each.closed.reason})" if each.closed else ""
            detail = f"{why or 'its probe passes now'}: {each.summary}"
            yield Settled(id=each.id, how="fixed", detail=detail)
        elif ruling and not ruling.upholds:
            yield Settled(id=each.id, how="dismissed", detail=f"by {ruling.by}: {ruling.reason}")
    for reason, ruling in run.waivers:
        yield Settled(id=reason.id, how="waived", detail=f"by {ruling.by}: {ruling.reason}")
    for reason in run.warned:
        yield Settled(id=reason.id, how="warned", detail=worded(reason).detail)
    for opinion in run.opinions:
        if opinion.answer and run.rules.has_lapsed(run, opinion):
            verdict = opinion.answer.verdict
            gone = "is fixed or dismissed" if verdict is Verdict.REVISE else "is measured now"
            detail = f"all that its {verdict} rested on {gone}"
            yield Settled(id=opinion.verifier, how="lapsed", detail=detail)


def rests_on(run: Debate) -> list[str]:
    """For the headline of a CONFIRM: what it owes to a person, to a fix or to an earlier run."""
    settled = list(settled_in(run))
    waived = [each.id for each in settled if each.how in ("waived", "dismissed")]
    fixed = [each.id for each in settled if each.how == "fixed"]
    parts = [f"on a person's waiver of {listed(waived, 4)}"] if waived else []
    if warned := [each.id for each in settled if each.how == "warned"]:
        parts.append(f"despite {listed(warned, 4)}, of which the policy only warns")
    for is_closed, by in ((False, "the critic's own test"), (True, "a verifier's reading")):
        if ids := [id_ for id_ in fixed if bool(run.objections[id_].closed) == is_closed]:
            parts.append(f"{listed(ids, 4)} fixed, by {by}")
    return parts


def unread_edits(run: Debate) -> list[str]:
    who = "no critic" if any(each.closed for each in run.objections.values()) else "no agent"
    unread = _unread(run)
    return [f"{who} has read the edits to {counted(len(unread), 'file')}"] if unread else []
