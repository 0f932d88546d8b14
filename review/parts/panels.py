"""Sets of tests, each run once with the changed code traced. That run is also their placebo."""

import json
from collections.abc import Collection, Mapping
from dataclasses import replace

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.review.change.suite import Focus, Narrowing, changed_tests
from reverdict.review.parts.changed_code import ChangedCode
from reverdict.review.trials.context import (
    Baseline,
    ReviewContext,
    Start,
    fails_in_isolation,
    takes_picks,
)
from reverdict.review.trials.panel import Panel
from reverdict.review.trials.trial import Observation

Tests = tuple[Case, ...]


class Panels:
    def __init__(self, context: ReviewContext, code: ChangedCode) -> None:
        self.context, self.code = context, code
        self.is_blind = False
        """Tracing made tests fail, so what left no trace may have run all the same."""
        change, versions = context.change, context.versions
        self.changed_tests = changed_tests(versions, change, context.new_suite, code.collected)
        self.reordered: dict[str, Observation] = {}
        """By check: a green run of all of its tests, in which the changed ones were to go last."""
        self._red_anyway: set[str] = set()
        self._runners: dict[tuple[Panel, frozenset[int], int], Tests | None] = {}
        self._panels: dict[tuple[str, object], Panel | None] = {}

    async def are_unaffected(self, baseline: Baseline, narrowing: Narrowing) -> bool:
        """Whether those tests, and collecting all the others, reach nothing that changed."""
        if self.is_blind or not (self.context.takes_shortcuts and self.code.is_only_in_bodies):
            return False
        seen = await self.traced(baseline, narrowing).healthy()
        return seen.is_green and not (seen.trace or seen.marks & self.code.new_scripts)

    def traced(self, baseline: Baseline, narrowing: Narrowing | None) -> Panel:
        context, traced = self.context, self.code.traced
        panel = Panel(context, baseline, context.new_suite, narrowing, traced, is_traced=True)
        if takes_picks(baseline.real):
            panel.start = Start(traced, tuple(context.to_mark), picks=None)
        return panel

    async def tests_that_ran(
        self, panel: Panel, numbers: Collection[int], few: int = 0
    ) -> Tests | None:
        if (key := (panel, frozenset(numbers), few)) not in self._runners:
            self._runners[key] = await _tests_that_ran(panel, numbers, few)
        return self._runners[key]

    async def of(self, baseline: Baseline, focus: Focus | Tests | None) -> Panel | None:
        """With no `focus`, all of its tests. None if they cannot be picked, or none passes."""
        key = (baseline.check.id, frozenset(focus.items()) if isinstance(focus, Mapping) else focus)
        if key not in self._panels:
            self._panels[key] = await self._new_panel(baseline, focus)
        return self._panels[key]

    def has_whole(self, baseline: Baseline) -> bool:
        return (baseline.check.id, None) in self._panels

    async def _with_changed_tests_last(self, baseline: Baseline) -> Observation | None:
        """A traced run of all, which then also shows that the old tests pass without the new."""
        context, real = self.context, baseline.real
        if not (context.takes_shortcuts and takes_picks(real) and any(self.changed_tests.values())):
            return None
        picks = replace(context.new_suite.picked(self.changed_tests), go_last=True)
        seen = await self.traced(baseline, Narrowing(picks=picks)).healthy()
        return seen if seen.is_green and seen.passed.keys() >= real.passed.keys() else None

    async def _new_panel(self, baseline: Baseline, focus: Focus | Tests | None) -> Panel | None:
        context, reference = self.context, await self.context.reference(baseline)
        narrowing = context.narrow(context.new_suite, focus, reference) if focus else None
        if focus and not narrowing:
            return None
        panel = self.traced(baseline, narrowing)
        if not focus and (whole := await self._with_changed_tests_last(baseline)):
            panel.healthy_run = self.reordered[baseline.check.id] = whole
        seen = await panel.healthy()
        if seen.red.keys() - self._red_anyway or not (seen.passed or seen.is_green):
            plain = Panel(context, baseline, context.new_suite, narrowing, self.code.untraced)
            if len((await plain.healthy()).passed) > len(seen.passed):
                panel, self.is_blind = plain.with_trace_of(seen), True
            self._red_anyway |= (await plain.healthy()).red.keys()
        seen = await panel.healthy()
        if not (focus or seen.passed) and reference.passed:
            raise fails_in_isolation(baseline, seen)
        if not focus and seen.is_green and panel.is_traced:
            context.marked_whole.add(baseline.check.id)
        if not focus and (faults := seen.red.keys() & reference.passed.keys()):
            context.warn(f"{min(faults)} fails in isolation, though it passed in the real check")
        return panel if seen.passed else None


async def _tests_that_ran(panel: Panel, numbers: Collection[int], few: int = 0) -> Tests | None:
    """Empty if none did. None if it is not known which. With `few`, a sample if there are many."""
    seen, steady = await panel.healthy(), await panel.steady()
    cases, files = [], set[str]()
    for tag in {tag for number in numbers for tag in seen.trace.get(number, ())}:
        id_ = _test_id(tag)
        case = seen.cases.get(id_.removeprefix("*"))
        if case is None or (id_.startswith("*") and not case.file):
            return None if steady else ()
        if id_.startswith("*") and case.file:
            files.add(case.file)
        elif case.id in steady:
            cases.append(case)
    cases.sort(key=lambda case: case.id)
    if few and len(cases) > 3 * few:
        return tuple(cases[:: len(cases) // few])
    whole = (Case(file, CaseOutcome.PASSED, file) for file in sorted(files))
    return (*whole, *(case for case in cases if case.file not in files))


def _test_id(tag: str) -> str:
    try:
        return str(json.loads(tag))
    except ValueError:
        return ""
