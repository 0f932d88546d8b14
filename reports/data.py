"""All that a report is made from: a verified run, its events and its blobs.

A report is a pure function of this, so a log and a bundle of the same run give the same bytes.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

from reverdict.fsm.events import Event
from reverdict.fsm.record import Digest
from reverdict.fsm.run import Run
from reverdict.reports.council.text import SCOPE as COUNCIL_SCOPE
from reverdict.reports.kinds import AnyOutcome
from reverdict.reports.messages.verdicts import TONES
from reverdict.reports.page import Tone

_HOME = re.compile(r"(/home/|/Users/)[\w.-]+")


class TimedEvent(NamedTuple):
    """An event, and the run just after it."""

    seq: int
    at: datetime
    hash: str
    event: Event
    run: Run


class Headline(NamedTuple):
    kind: str
    """`debate`, `review` or `council`."""
    word: str
    tone: Tone
    line: str
    question: str
    scope: str


@dataclass(frozen=True)
class ReportData:
    outcome: AnyOutcome
    entries: Sequence[TimedEvent]
    text: Callable[[Digest], str]
    files: Mapping[str, str]
    """The judged tree: each path, with its content id."""

    @property
    def run(self) -> Run:
        return self.entries[-1].run

    @cached_property
    def headline(self) -> Headline:
        return headline_of(self.outcome)

    @cached_property
    def diff(self) -> str:
        change = self.outcome.change if self.outcome.kind == "debate" else None
        return self.text(change.diff) if change else ""

    def anonymous(self, report: str) -> str:
        """Tracebacks name the user's home folder, and a report is made to be passed on."""
        home = _HOME.match(self.run.plan.root)
        return (
            re.sub(rf"{re.escape(home[0])}(?![\w-])", f"{home[1]}USER", report) if home else report
        )


def headline_of(outcome: AnyOutcome) -> Headline:
    if outcome.kind == "council":
        kind, question = "council", outcome.question
        if outcome.recommendation is not None:
            word = "RECOMMENDATION" if outcome.quorum else "NO QUORUM"
            tone: Tone = "heading" if outcome.quorum else "unsure"
            return Headline(kind, word, tone, outcome.recommendation, question, COUNCIL_SCOPE)
    else:
        kind, question = "review" if outcome.change else "debate", outcome.verdict_question
        if verdict := outcome.global_verdict:
            tone = TONES[verdict.outcome]
            return Headline(kind, verdict.outcome, tone, verdict.sentence, question, outcome.scope)
    line = outcome.waiting_detail or f"the run is still in {outcome.phase}, or stopped there"
    if outcome.status == "cancelled":
        line = "a person cancelled the run"
    scope = "This run has no result. Nothing here is a verdict."
    word = "UNFINISHED" if outcome.status == "interrupted" else outcome.status.upper()
    return Headline(kind, word, "unsure", line, question, scope)
