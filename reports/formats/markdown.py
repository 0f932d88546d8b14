"""A run as a pull request comment: the verdict and why in view, and the rest folded away.

The comment is a list of whole blocks, most important first. What does not fit is left out from
the end, so no cut ever opens a fence, and the verdict, its scope and the head always stay.
"""

from collections.abc import Iterable, Iterator, Sequence

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.rulings import Fate
from reverdict.fsm.review.parts import Parts
from reverdict.fsm.review.results import Revert
from reverdict.reports.council.markdown import council_blocks
from reverdict.reports.data import ReportData
from reverdict.reports.debate.outcome import CheckEntry, DebateOutcome, ObjectionEntry
from reverdict.reports.debate.text import tally
from reverdict.reports.markup import block, code, inline
from reverdict.reports.outcome import spent
from reverdict.reports.page import counted
from reverdict.reports.problems import problems_of
from reverdict.reports.review.outcome import concerns_in, old_tests_in

MARKER = "<!-- reverdict -->"
"""The first line, by which a bot finds its own comment again."""
MOST_BYTES = 60_000
"""GitHub takes 65,536 characters. The rest is room for a bot's own lines."""
_MOST_ITEMS = 15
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
    facts = [f"Seats: {'; '.join(seats)}. Used: {', '.join(used)}."]
    if outcome.kind == "debate":
        commit = f", when HEAD was {code(outcome.commit[:12])}" if outcome.commit else ""
        facts.insert(0, f"Tree {code(outcome.tree[:19])}{commit}.")
    check = code(f"reverdict verify {outcome.run} --head {outcome.head}")
    return f"\n---\n\n{inline(data.headline.scope)}\n\n<sub>{' '.join(facts)} {check}</sub>\n"


def _debate(data: ReportData, outcome: DebateOutcome) -> Iterator[str]:
    headline, verdict = data.headline, outcome.global_verdict
    yield f"## {_SIGNS[headline.tone]} Reverdict: {headline.word}"
    yield inline(headline.line, most=600)
    yield f"**{'Claim' if outcome.change else 'Question'}:** {inline(headline.question, most=600)}"
    yield from _probes(outcome, "Regressions", outcome.regressions)
    problems = [problem for problem in problems_of(data) if not problem.echoes]
    yield from _section(
        "Why, and what would settle it",
        (
            f"{code(each.id, most=120)}: {inline(each.detail, most=700)}\n"
            f"  - {inline(each.settle, most=400)}"
            for each in problems
        ),
    )
    shown = (each for each in outcome.objections if each.is_shown_by_test and each.fate.stands)
    others = [each for each in shown if each not in outcome.regressions]
    yield from _probes(outcome, "Reproduced by a test", others)
    yield from _old_tests(outcome)
    yield from _story(outcome)
    yield from _section("Checks", map(_check, outcome.worst_checks_first))
    yield from _section("Controls", _controls(outcome))
    if verdict:
        limits = (inline(limit, most=300) for limit in verdict.limits)
        yield from _section("What no test was seen to notice", limits)
        yield from _section("Warnings", (inline(each, most=400) for each in verdict.warnings))
    for check in outcome.worst_checks_first[:3]:
        if check.status is not CheckStatus.PASSED and (output := data.text(check.output).strip()):
            tail = "\n".join(output.split("\n")[-_TAIL_LINES:])[-_TAIL_CHARS:]
            yield _folded(
                "The end of the output", f"{code(check.command, most=200)}\n\n{block(tail)}"
            )
    patches = (
        f"**{inline(each.result)}** {inline(each.thesis_id)}: {inline(each.detail, most=300)}"
        for each in outcome.patches
    )
    yield from _section("Proposed fixes, which are no part of the verdict", patches)
    if objections := sorted(outcome.objections, key=lambda each: each.severity.rank):
        items = _items(map(_objection, objections))
        yield _folded(counted(len(objections), "objection"), "\n".join(items))
    advice = {each.thesis: each for each in reversed(outcome.advice)}
    if advice:
        theses = (
            f"**{inline(t.id)}:** {inline(t.thesis, most=900)}" for t in [*advice.values()][::-1]
        )
        yield _folded(
            "The agents' advice, which is no part of the verdict", "\n".join(_items(theses))
        )


def _items(items: Iterable[str]) -> Sequence[str]:
    lines = [f"- {item}" for item in items]
    more = len(lines) - _MOST_ITEMS
    return [*lines[:_MOST_ITEMS], f"- and {more:,} more"] if more > 0 else lines


def _section(heading: str, items: Iterable[str]) -> Iterator[str]:
    if lines := _items(items):
        yield "\n".join([f"### {heading}", "", *lines])


def _folded(summary: str, body: str) -> str:
    """`summary` is our own text."""
    return f"<details><summary>{summary}</summary>\n\n{body}\n\n</details>"


def _check(check: CheckEntry) -> str:
    gate = "gate, " if check.gate else ""
    line = f"**{inline(check.status)}** {code(check.command, most=300)} ({gate}{tally(check)})"
    return "\n".join([line, *(f"  - {code(test, most=200)}" for test in check.failed_tests[:5])])


def _controls(outcome: DebateOutcome) -> Iterator[str]:
    for part in sorted(outcome.parts, key=lambda each: not each.lacks):
        said = inline(part.summary, most=400)
        yield f"**{inline(part.grade)}** {code(part.place, most=200)}: {said}"
    for control in (each for each in outcome.controls if not isinstance(each.finding, Parts)):
        witnesses = control.finding.witnesses if isinstance(control.finding, Revert) else ()
        line = f"{code(control.id, most=120)}: {inline(control.summary, most=400)}"
        yield "\n".join([line, *(f"  - {code(each.test, most=200)}" for each in witnesses[:3])])


def _probes(outcome: DebateOutcome, heading: str, shown: Sequence[ObjectionEntry]) -> Iterator[str]:
    if shown:
        yield f"### {heading}"
    for each in shown[:5]:
        if probe := each.probe:
            yield f"{code(each.id)}: {inline(probe.recheck or probe.detail, most=400)}"
            if probe.regressed:
                keep = code(f"reverdict probes {outcome.run} {each.id} --write")
                test = code(probe.regressed[0], most=200)
                yield f"{test} passed before the change, and fails now. Keep it with {keep}."
            files = [
                f"{code(file.path, most=200)}\n\n{block(_start(file.content))}"
                for file in probe.files[:3]
            ]
            command = block(_start(probe.command))
            yield _folded("The test, which a model wrote", "\n\n".join([*files, command]))


def _start(text: str) -> str:
    return text if len(text) <= _TAIL_CHARS else f"{text[:_TAIL_CHARS]}\n…"


def _story(outcome: DebateOutcome) -> Iterator[str]:
    settled = (
        f"**{e.how}** {code(e.id, most=120)}, {inline(e.detail, most=400)}" for e in outcome.settled
    )
    yield from _section("Settled", settled)
    if link := outcome.link:
        chapters = (
            f"{code(e.run, most=64)} {e.how}: {e.outcome}" for e in link.story[-_MOST_ITEMS:]
        )
        yield from _section("The runs so far", chapters)
        yield from _section(
            "Edits that no agent has read", (code(p, most=200) for p in link.unread)
        )


def _old_tests(outcome: DebateOutcome) -> Iterator[str]:
    tests = old_tests_in(outcome.controls)
    if tests:
        yield "### Old tests to look at"
    for test in tests[:5]:
        yield f"{code(test.test, most=200)} ({test.fate}) {inline(test.message, most=240)}"
        sides = (("-", test.old), ("+", test.new))
        lines = [f"{sign} {line[:200]}" for sign, text in sides for line in text.splitlines()[:10]]
        yield block("\n".join(lines), "diff") if lines else ""
    for each in concerns_in(outcome.controls)[:5]:
        yield f"That rests on {code(f'{each.path} {each.name}'.strip(), most=200)}"
        yield block(each.diff, "diff") if each.diff else ""


def _objection(objection: ObjectionEntry) -> str:
    answered = "" if objection.state == "to_answer" else objection.state
    state = answered if objection.fate is Fate.NOTED else objection.fate
    facts = ", ".join(filter(None, (objection.id, objection.evidence, state, *objection.tags)))
    problem = inline(objection.problem, most=500)
    return f"**{objection.severity}:** {problem} ({inline(facts, most=200)})"
