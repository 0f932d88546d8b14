"""Picks the report for a run's kind."""

from reverdict.fsm.council.state import Council
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.run import Run
from reverdict.reports.council.outcome import CouncilOutcome, council_outcome
from reverdict.reports.council.text import add_preview, council_page
from reverdict.reports.debate.outcome import DebateOutcome, debate_outcome
from reverdict.reports.debate.text import add_plan, debate_page
from reverdict.reports.page import Page

AnyOutcome = DebateOutcome | CouncilOutcome


def outcome_of(run: Run, head: str, prompts: str = "prompts") -> AnyOutcome:
    """`prompts` is the folder in which a host finds its prompts."""
    if isinstance(run, Debate):
        return debate_outcome(run, head, prompts)
    if isinstance(run, Council):
        return council_outcome(run, head, prompts)
    raise TypeError(run)


def page_of(outcome: AnyOutcome, where: str = "", diff: str = "", *, verbose: bool = False) -> Page:
    """`where` holds the flags that a suggested command needs to find this log."""
    if isinstance(outcome, CouncilOutcome):
        return council_page(outcome, where)
    return debate_page(outcome, where, diff, verbose=verbose)


def plan_page(outcome: AnyOutcome) -> Page:
    page = Page()
    if isinstance(outcome, CouncilOutcome):
        add_preview(page, outcome)
    else:
        add_plan(page, outcome)
    return page
