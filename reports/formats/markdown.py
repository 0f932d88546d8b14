"""A run as a pull request comment: the verdict and why in view, and the rest folded away.

The comment is a list of whole blocks, most important first. What does not fit is left out from
the end, so no cut ever opens a fence, and the verdict, its scope and the head always stay.
"""

from collections.abc import Iterator, Sequence

from reverdict.fsm.checks import CheckStatus
from reverdict.reports.council.markdown import council_blocks
from reverdict.reports.data import ReportData
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.markup import block, code, inline
from reverdict.reports.outcome import spent
from reverdict.reports.page import counted
from reverdict.reports.plain import one_line
from reverdict.reports.summary.building import summary_of
from reverdict.reports.summary.notes import checks_in
from reverdict.reports.summary.shapes import Ground, Item, NextStep, Quote, Section, ends_of

MARKER = "<!-- reverdict -->"
"""The first line, by which a bot finds its own comment again."""
MOST_BYTES = 60_000
"""GitHub takes 65,536 characters. The rest is room for a bot's own lines."""
_MOST_ITEMS, _MOST_EVIDENCE, _MOST_QUOTES = 15, 5, 16
_REASON_BYTES = 35_000
"""Past these, reasons give way to the commands and the grades."""
_TAIL_LINES, _TAIL_CHARS = 30, 3000
_CUT = "\n*The rest does not fit in a comment. `reverdict report --format html` has all of it.*"
_SIGNS = {"good": "✅", "bad": "❌", "unsure": "⚠️"}


def markdown(data: ReportData) -> str:
    outcome = data.outcome
    if outcome.kind == "council":
        blocks = council_blocks(outcome)
    else:
        blocks = [f"{each}\n" for each in _debate(data, outcome) if each]
    footer = data.anonymous(_footer(data))
    kept, room = [MARKER], MOST_BYTES - len(f"{MARKER}\n{_CUT}\n{footer}".encode())
    for each in map(data.anonymous, blocks):
        if (size := len(each.encode()) + 1) <= room:
            kept.append(each)
            room -= size
    if len(kept) <= len(blocks):
        kept.append(_CUT)
    return "\n".join([*kept, footer])


def _footer(data: ReportData) -> str:
    outcome, budget = data.outcome, data.outcome.budget
    seats = [inline(seat.description, most=80) for seat in outcome.seats[:8]]
    used = [counted(budget.executed, "call"), *spent(budget.tokens, budget.cost_usd)]
    facts = [f"Seats: {'; '.join(seats)}. Used: {', '.join(used)}."] if outcome.has_model else []
    if outcome.kind == "debate":
        commit = f", when HEAD was {code(outcome.commit[:12])}" if outcome.commit else ""
        facts.insert(0, f"Tree {code(outcome.tree[:19])}{commit}.")
    check = code(f"reverdict verify {outcome.run} --head {outcome.head}")
    return f"\n---\n\n{inline(data.headline.scope)}\n\n<sub>{' '.join(facts)} {check}</sub>\n"


def _debate(data: ReportData, outcome: DebateOutcome) -> Iterator[str]:
    headline, summary = data.headline, summary_of(outcome, diff=data.diff)
    yield f"## {_SIGNS[headline.tone]} Reverdict: {headline.word}"
    yield inline(headline.line, most=1200)
    yield f"**{'Claim' if outcome.change else 'Question'}:** {inline(headline.question, most=600)}"
    room = _REASON_BYTES
    for number, text in enumerate(map(_ground, summary.grounds)):
        if (room := room - len(text.encode())) < 0:
            left = counted(len(summary.grounds) - number, "more reason")
            yield f"*{left}: what follows does not fit in a comment.*"
            break
        yield text
    yield next_block(summary.steps)
    yield from (_section(each) for each in (summary.grades, *summary.notes))
    yield _section(checks_in(outcome.worst_checks_first))
    for check in outcome.worst_checks_first[:3]:
        if check.status is not CheckStatus.PASSED and (output := data.text(check.output).strip()):
            tail = "\n".join(output.split("\n")[-_TAIL_LINES:])[-_TAIL_CHARS:]
            yield _folded(
                "The end of the output", f"{code(check.command, most=200)}\n\n{block(tail)}"
            )
    yield from (_folded(each.heading, _items(each)) for each in summary.arguments)
    yield _folded("How it was measured", "\n\n".join(map(_section, summary.machinery)))


def next_block(steps: Sequence[NextStep]) -> str:
    blocks = (f"{step.when}:\n\n{block(one_line(step.command), 'sh')}" for step in steps)
    return "\n\n".join(["### Next", *blocks]) if steps else ""


def _ground(ground: Ground) -> str:
    evidence = ground.evidence
    said = f"{_SIGNS[ground.tone]} **{inline(evidence.heading, most=1500)}**"
    parts = (
        f"{said} <sub>{code(ground.id, most=120)}</sub>",
        _items(evidence, _MOST_EVIDENCE),
        f"**To settle it:** {inline(ground.settle, most=600)}",
    )
    return "\n\n".join(filter(None, parts))


def _section(section: Section) -> str:
    return f"### {inline(section.heading, most=300)}\n\n{_items(section)}" if section.items else ""


def _items(section: Section, most: int = _MOST_ITEMS) -> str:
    lines = [*map(_item, section.items[:most])]
    more = len(section.items[most:]) + section.unlisted
    return "\n".join([*lines, *[f"- and {more:,} more"] * bool(more)]).rstrip()


def _item(item: Item) -> str:
    said = (item.name and code(item.name, most=200), inline(item.text, most=900))
    line = f"- {f'**{inline(item.tag)}** ' * bool(item.tag)}{': '.join(filter(None, said))}"
    lines = [*map(_quote, ends_of(item.quotes, _MOST_QUOTES))]
    return "\n\n".join([line, block("\n".join(lines), "diff"), ""]) if lines else line


def _quote(quote: Quote) -> str:
    sign = {"bad": "-", "good": "+"}.get(quote.tone, " ")
    tag = f"{quote.tag}: " if quote.tag and sign == " " else ""
    return f"{sign} {tag}{quote.text[:200]}"


def _folded(summary: str, body: str) -> str:
    """`summary` is our own text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>" if body else ""
