"""For `replay`: a run as it stood at one event, and its verdict under today's rules."""

from reverdict.fsm.calls import CallStatus
from reverdict.fsm.events import Event
from reverdict.fsm.record import Record
from reverdict.fsm.run import Run
from reverdict.reports import sections
from reverdict.reports.data import headline_of
from reverdict.reports.debate.text import add_section
from reverdict.reports.event_lines import describe
from reverdict.reports.kinds import AnyOutcome, page_of
from reverdict.reports.page import Page, counted
from reverdict.reports.plain import listed
from reverdict.reports.summary.notes import checks_in, controls_in

_STATES = {
    CallStatus.ANSWERED: "answered",
    CallStatus.RESERVED: "in flight",
    CallStatus.READY: "not yet asked",
    CallStatus.FAILED: "failed once",
    CallStatus.FALLEN: "gave no answer",
}


class Rejudged(Record):
    """What today's rules make of a run's answers and measurements. It is never recorded."""

    protocol: int
    outcome: str
    reasons: tuple[str, ...]
    recorded_outcome: str
    recorded_reasons: tuple[str, ...]
    differs: bool
    unmeasured: tuple[str, ...]
    """The controls that today's rules ask for, and that this run never ran."""


def moment_page(outcome: AnyOutcome, event: Event, run: Run) -> Page:
    """It offers no command, as the run has since gone on."""
    page = Page()
    page.add(describe(event, run), tag=f"AT EVENT {run.seq}", tone="unsure", indent=0)
    page.fact("question", headline_of(outcome).question)
    page.fact("phase", f"{run.phase}, with no result yet")
    for status, words in _STATES.items() if outcome.has_model else ():
        if labels := [agent.label for agent in run.calls if agent.status is status]:
            page.fact(words, listed(labels))
    if outcome.kind == "debate":
        theses = counted(len(outcome.theses), "thesis", "theses")
        objections = counted(len(outcome.objections), "objection")
        page.facts({"taken in": f"{theses}, {objections}" * outcome.has_model})
        for section in (checks_in(outcome.checks), *controls_in(outcome.controls)):
            add_section(page, section)
    page.heading("Record")
    sections.add_record(page, outcome)
    return page


def rejudged_page(outcome: AnyOutcome, now: Rejudged, where: str) -> Page:
    page = Page()
    page.add(f"{now.recorded_outcome}, under protocol {outcome.protocol}", tag="recorded", indent=0)
    same = "" if now.differs else ", for the same reasons" if now.reasons else ", the same"
    text = f"{now.outcome}, under protocol {now.protocol}{same}"
    page.add(text, tag="latest rules", tone="unsure" if now.differs else "plain", indent=0)
    for tag, ids, others in (
        ("only now", now.reasons, now.recorded_reasons),
        ("only then", now.recorded_reasons, now.reasons),
    ):
        if only := [id_ for id_ in ids if id_ not in others]:
            page.add(listed(only), tag=tag, tone="unsure")
    if now.unmeasured:
        lacks = f"{listed(now.unmeasured)}; `reverdict recheck {outcome.run}{where}` measures anew"
        page.add(lacks, tag="not measured", tone="unsure")
    page.gap()
    page.rows += page_of(outcome, where).rows
    return page
