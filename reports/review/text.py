"""A review for the terminal: what changed, which tests witness it, and which stopped running."""

from collections.abc import Sequence

from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.parts import Parts
from reverdict.fsm.review.results import BaseTests, Control, OldTest, OldTestFate, Revert
from reverdict.reports.page import Page, Tone
from reverdict.reports.plain import listed
from reverdict.reports.review.outcome import (
    ChangeEntry,
    ControlEntry,
    PartEntry,
    concerns_in,
    old_tests_in,
)

_MOST, _MOST_PARTS = 8, 20
_SOURCE_FIRST = (Kind.SOURCE, Kind.REMOVAL, Kind.TESTS)
_NOW = {
    "edited": "the change edits it",
    "removed": "the change removes it",
    "unchanged": "its text is the same, so something else in the change keeps it quiet",
    "unknown": "",
}
_GOOD = {
    Control.REVERT: "red",
    Control.BASE_TESTS: "green",
    Control.CANARY: "loaded",
    Control.MUTANTS: "killed",
    Control.BLANK_CONTEXT: "red",
    Control.BUILD_GATES: "green",
    Control.EXPECTATIONS: "green",
}


def add_old_tests(page: Page, controls: Sequence[ControlEntry]) -> None:
    """Those in question, each with its old and its new assertion."""
    for test in page.section("Old tests to look at", old_tests_in(controls), _MOST):
        _add_old_test(page, test)
    for each in page.section("What their results rest on", concerns_in(controls), _MOST):
        page.add(f"{each.name} ({each.path})" if each.name else each.path)
        for line in each.diff.splitlines():
            tone: Tone = "good" if line.startswith("+") else "bad"
            page.add(line[1:], tag=line[:1], tone=tone, indent=4, most=160)


def add_parts(page: Page, parts: Sequence[PartEntry]) -> None:
    for part in page.section("Parts", sorted(parts, key=lambda each: not each.lacks), _MOST_PARTS):
        is_removal = part.state == "removed" and not (part.witnesses or part.exempt)
        tone: Tone = "unsure" if part.lacks or is_removal else "good"
        page.add(
            f"{part.place}: {part.summary}", tag="removed" if is_removal else part.grade, tone=tone
        )


def _add_old_test(page: Page, test: OldTest) -> None:
    page.add(test.test, tag=test.fate, tone="unsure")
    if test.message:
        page.add(test.message, indent=4, most=240)
    if note := "; ".join(
        filter(None, (test.place, _NOW[test.now] * (test.fate is not OldTestFate.LOST)))
    ):
        page.add(note, tone="quiet", indent=4)
    sides: tuple[tuple[str, str, Tone], ...] = (("old", test.old, "bad"), ("new", test.new, "good"))
    for tag, text, tone in sides:
        for line in text.splitlines():
            page.add(line, tag=tag, tone=tone, indent=4, most=160)


def add_change(page: Page, change: ChangeEntry) -> None:
    page.heading(f"The change, from {change.base_name} ({change.base[:10]})")
    for kind in sorted(change.kinds, key=lambda each: (*_SOURCE_FIRST, each).index(each)):
        files = [file for file in change.files if kind in file.kinds]
        names = [f.path if f.state == "edited" else f"{f.path} ({f.state})" for f in files]
        page.add(listed(names, most=6), tag=kind, tone="quiet")
    names = [f"{each.name} ({each.path}) to {each.now} ({each.now_at})" for each in change.renames]
    if names:
        page.add(listed(names, most=12), tag="renames", tone="quiet", most=2000)


def add_controls(page: Page, controls: Sequence[ControlEntry]) -> None:
    if controls:
        routes = sorted({each.route for each in controls if each.route})
        page.heading("Controls" + "".join(f", in {_article(route)}" for route in routes[:1]))
    for each in (each for each in controls if not isinstance(each.finding, Parts)):
        tone: Tone = "good" if _GOOD.get(each.control) == each.outcome else "unsure"
        workers = sorted({run.worker for run in each.runs if run.worker})
        where = f" (on {listed(workers, most=3)})" if workers else ""
        page.add(each.summary + where, tag=each.id, tone=tone)
    findings = [each.finding for each in controls]
    witnesses = [line for each in findings if isinstance(each, Revert) for line in _witnesses(each)]
    _add_list(page, "Tests that witness the change, and how they fail without it", witnesses)
    old = [each for each in findings if isinstance(each, BaseTests) and not each.in_question]
    gone = [id_ for each in old for id_ in (*(t.test for t in each.tests), *each.removed_with_code)]
    _add_list(page, "Tests that stopped running", gone)


def _witnesses(revert: Revert) -> list[str]:
    shown = [each for each in revert.witnesses if each.how.is_strong] or revert.witnesses
    return [f"{each.test}: {each.message}".removesuffix(": ") for each in shown]


def _add_list(page: Page, heading: str, lines: Sequence[str]) -> None:
    for line in page.section(heading, lines, _MOST):
        page.add(line, most=200)


def add_limits(page: Page, limits: Sequence[str]) -> None:
    _add_list(page, "Limits: what no test was seen to notice", limits)


def _article(route: str) -> str:
    return "an overlay" if route == "overlay" else "a copy"
