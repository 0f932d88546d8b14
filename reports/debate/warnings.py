"""What a reader should know, though it changes no verdict."""

from collections.abc import Iterator, Sequence
from math import ceil

from reverdict.fsm.calls import CallStatus
from reverdict.fsm.debate.answers import Role
from reverdict.fsm.debate.arguments import Standing, Tag
from reverdict.fsm.debate.plan import COMFORTABLE_THESES, DebatePlan
from reverdict.fsm.debate.probes import ProbeStatus
from reverdict.fsm.debate.rulings import Fate
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.project import Citation
from reverdict.fsm.review.results import BlankContext, Control
from reverdict.reports.debate.coherence import Coherence
from reverdict.reports.messages.probes import probe_detail
from reverdict.reports.messages.runs import attachment_warning, why_fallen
from reverdict.reports.plain import listed
from reverdict.reports.review.limits import control_warnings


def plan_warnings(plan: DebatePlan) -> Iterator[str]:
    if not plan.has_model(tuple(plan.seats)):
        return
    if (load := ceil(plan.sizes.thesis / plan.sizes.critics)) > COMFORTABLE_THESES:
        yield f"a critic gets up to {load} theses, more than {COMFORTABLE_THESES}; add --critics"
    yield from filter(None, map(attachment_warning, (*plan.context, *plan.guidelines)))


def warnings_of(run: Debate, coherence: Sequence[Coherence]) -> Iterator[str]:
    yield from plan_warnings(run.plan)
    for each in run.objections.values():
        if (fate := run.decisions[each.id].fate) in (Fate.MINOR, Fate.PRE_EXISTING):
            yield f"{each.id} is {'a regression, but ' * each.is_regression}{fate}: {each.summary}"
    yield from control_warnings(run)
    if isinstance(found := run.finding(Control.BLANK_CONTEXT), BlankContext) and found.noticed_by:
        unread = [path for path, check in found.files.items() if check is None]
        yield from _listing("no check notices if this context file alone is emptied", unread)
        yield from _listing("not emptied on its own, as there are too many files", found.untried)
    for agent in run.calls:
        if agent.status is CallStatus.FALLEN and agent.role != Role.VERIFIER:
            yield f"{agent.label} fell: {why_fallen(agent)}"
    yield from _about_arguments(run)
    contents = run.contents
    ignored = [each for each in run.plan.unverified_rulings if each.content in contents]
    said = [f"{each.by} {each.ruling} {each.id}" for each in ignored]
    yield from _listing("not applied, as this user's key does not vouch for the ruling", said)
    for review in coherence:
        if review.coherence != "ok":
            notes = "; ".join(review.notes)
            yield f"{review.verifier}'s CONFIRM was corrected to {review.effective}: {notes}"
    asked = (agent for agent in run.calls if not run.seat_of(agent).is_rules)
    trimmed = [what for agent in asked if agent.reserved for what in agent.reserved.trimmed]
    yield from _listing("trimmed in a prompt, and whole in the log", trimmed)
    rewritten = [path for _, look in run.looks for path in look.drift.rewritten]
    yield from _listing("rewritten by a check, and taken for its report", sorted(rewritten))


def _about_arguments(run: Debate) -> Iterator[str]:
    objections = run.objections.values()
    doubtful = [
        f"finding {number} of {thesis.id}"
        for thesis in run.theses.values()
        for number, citation in enumerate(thesis.citations, start=1)
        if citation is not Citation.FOUND
    ]
    doubtful += [each.id for each in objections if Tag.UNSUBSTANTIATED in each.tags]
    yield from _listing("unsubstantiated, with a missing or false citation", doubtful)
    probes = [(each, each.probe) for each in objections if each.probe]
    old = [each.id for each, probe in probes if probe.is_preexisting]
    yield from _listing("reproduced, but pre-existing: the probe fails on the base too", old)
    unused: dict[str, list[str]] = {}
    for each, probe in probes:
        if probe.status in (ProbeStatus.INVALID, ProbeStatus.NOT_RUN, ProbeStatus.FLAKY):
            unused.setdefault(f"probe {probe.status} ({probe_detail(probe)})", []).append(each.id)
    for why, ids in unused.items():
        yield from _listing(why, ids)
    strays = [each.id for each in objections if Tag.OUT_OF_PARTITION in each.tags]
    yield from _listing("out_of_partition, and rerouted to the thesis that it names", strays)
    orphans = [each.id for each in objections if each.standing is Standing.ORPHAN]
    yield from _listing("orphan, raised against no surviving thesis", orphans)


def _listing(heading: str, items: Sequence[str]) -> Iterator[str]:
    if distinct := list(dict.fromkeys(items)):
        yield f"{heading}: {listed(distinct, 12)}"
