"""Puts a debate's or a review's summary together."""

from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.summary import notes
from reverdict.reports.summary.grounds import grounds_of, warned_of
from reverdict.reports.summary.parts import grades_of
from reverdict.reports.summary.shapes import Summary
from reverdict.reports.summary.steps import next_steps


def summary_of(outcome: DebateOutcome, where: str = "", diff: str = "") -> Summary:
    """`where` holds the flags that a command needs to find the log. `diff` lets it quote code."""
    return Summary(
        grounds=grounds_of(outcome, diff),
        steps=next_steps(outcome, where),
        grades=grades_of(outcome),
        notes=[
            each for each in (*warned_of(outcome, diff), *notes.notes_of(outcome)) if each.items
        ],
        arguments=[each for each in notes.arguments_of(outcome) if each.items],
        machinery=[each for each in notes.machinery_of(outcome) if each.items],
    )
