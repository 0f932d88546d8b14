"""For each part of a change, the tests that run it and what they make of an edit.

The changed tests are traced first, as they mostly settle it, and then those that name the part. The
rest are traced only when something is left unrun or unnoticed.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from functools import cache, partial
from typing import Self

from reverdict.fsm.review.results import Failure
from reverdict.review.change.suite import Focus
from reverdict.review.parts.changed_code import ChangedCode
from reverdict.review.parts.edits import Edit
from reverdict.review.parts.naming import cases_named_after, tests_spelling
from reverdict.review.parts.panels import Panels, Tests
from reverdict.review.parts.together import Together
from reverdict.review.parts.tracing import Traced
from reverdict.review.trials.context import (
    Baseline,
    ReviewContext,
    takes_picks,
)
from reverdict.review.trials.panel import EditKind, Panel, Tried
from reverdict.review.trials.trial import Observation
from reverdict.workspace.edits import Edits

_FEW_TESTS, _MANY_TESTS = 20, 200
_SLOW_S = 2
_CLEAN = Tried([], [], is_clean=True)


class Judges:
    def __init__(self, context: ReviewContext, collected: Collection[str]) -> None:
        self.context, self.collected = context, collected
        self.code = ChangedCode(context, collected)
        self.panels = Panels(context, self.code)
        self._spelling = cache(partial(tests_spelling, context.new_suite))
        self._likely: defaultdict[tuple[Panel, tuple[str, ...]], Tests] = defaultdict(tuple)
        """For each slow panel and the edited files, the tests that noticed an edit."""
        self._missed: defaultdict[str, set[tuple[str, Edit] | None]] = defaultdict(set)
        """For each check, the edits that all of its tests missed together."""

    @classmethod
    async def of(cls, context: ReviewContext) -> Self:
        """The same for every control of a run."""
        if cls not in context.kept:
            seen = [await context.reference(each) for each in context.baselines]
            context.kept[cls] = cls(context, {path for each in seen for path in each.files})
        judges: Self = context.kept[cls]
        return judges

    async def ran(self, path: str, what: Sequence[Traced]) -> set[Traced]:
        """Those that a passing test runs."""
        missing = self.code.numbers(path, what)
        panels = self._widening(missing)
        while missing and (panel := await anext(panels, None)):
            missing = {n for n in missing if await self.panels.tests_that_ran(panel, {n}) == ()}
        return {each for each in what if self.code.numbers(path, [each]) - missing}

    async def tries(
        self,
        purpose: EditKind,
        edits: Edits,
        on: Collection[int] = (),
        *,
        twice: bool = False,
        until_asserted: bool = False,
        places: Collection[int] = (),
        together: Together | None = None,
    ) -> Tried:
        """Against the tests that run any of the traced places `on`, or with none, against all."""
        best = Tried([], [], is_clean=False)
        ask = partial(Panel.tries, purpose=purpose, edits=edits, twice=twice, places=places)
        async for tried in self._answers(ask, tuple(edits), on, together):
            first = next(iter(tried.notices), None)
            # More tests would only hang again.
            goes_on = until_asserted and not any(f.how is Failure.HANGS for f in tried.failures)
            if first and (first.by == "assertion" or (first.counts and not goes_on)):
                return tried
            if not best.failures or (first and not any(each.counts for each in best.notices)):
                best = tried
            if tried.failures and not tried.notices:
                break  # it does not build or lacks a name, whatever tests run
        return best

    async def _answers(
        self,
        ask: Callable[[Panel], Awaitable[Tried]],
        paths: tuple[str, ...],
        numbers: Collection[int],
        together: Together | None,
    ) -> AsyncIterator[Tried]:
        """All of a slow suite is asked last, and alone only if that cannot be helped."""
        asked: list[Panel] = []
        key = together and (together.path, together.edit)
        if all(key in self._missed[each.check.id] for each in self.context.baselines):
            yield _CLEAN
            return
        async for panel in self._panels_for(numbers, asked):
            likely, missed = None, self._missed[panel.baseline.check.id]
            is_slow = await _is_slow(panel)
            while is_slow and likely != self._likely[panel, paths] and key not in missed:
                likely = self._likely[panel, paths]
                if likely and (first := await self.panels.of(panel.baseline, likely)):
                    asked.append(first)
                    yield await ask(first)
                if together and (edits := await together.missed_by(asked)):
                    await self._learn(panel, paths, tried := await together.tried(panel, edits))
                    missed.update((together.path, each) for each in edits if tried.is_clean)
            asked.append(panel)
            tried = _CLEAN if key in missed else await ask(panel)
            if is_slow:
                await self._learn(panel, paths, tried)
            yield tried

    async def _learn(self, panel: Panel, paths: tuple[str, ...], tried: Tried) -> None:
        """A test that notices one edit is likely to notice the next, and is quick to ask."""
        likely, steady = self._likely[panel, paths], await panel.steady()
        for case in (steady[each.test] for each in tried.notices[:1]):
            if case not in likely:
                self._likely[panel, paths] = (*likely, case)[-_FEW_TESTS:]

    async def _panels_for(
        self, numbers: Collection[int], asked: Sequence[Panel]
    ) -> AsyncIterator[Panel]:
        is_in_body = all(self.code.part_at[number].body for number in numbers)
        async for panel in self._widening(numbers):
            is_told = numbers and not self.panels.is_blind
            focus = await self.panels.tests_that_ran(panel, numbers) if is_told else None
            if focus == ():
                continue
            # Outside a function, it ran for the first test to import it, and serves them all.
            if focus is None or not is_in_body or await _is_as_quick(panel):
                yield panel
                continue
            # A break of much-used code fails hundreds of tests, slowly. A few mostly do.
            few = await self.panels.tests_that_ran(panel, numbers, _FEW_TESTS) or focus
            for tests in dict.fromkeys((few, focus)):
                is_most = 2 * len(tests) > len(await panel.steady())  # no placebo is worth that
                if await _lack_some(asked, panel, tests) and not is_most:
                    yield await self.panels.of(panel.baseline, tests) or panel
            # As when a test passes only after some other.
            if await _lack_some(asked, panel, focus):
                yield panel

    async def _widening(self, numbers: Collection[int]) -> AsyncIterator[Panel]:
        """Each is run only once the one before has not settled it."""
        baselines = self.context.baselines
        is_any_changed = any(tests is None or tests for tests in self.panels.changed_tests.values())
        for baseline in baselines if is_any_changed else ():
            if panel := await self.panels.of(baseline, self.panels.changed_tests):
                yield panel
        for baseline in baselines if numbers and self.context.takes_shortcuts else ():
            tests = _is_large(baseline.real) and self._named_after(baseline, min(numbers))
            if tests and (panel := await self.panels.of(baseline, tests)):
                yield panel
        for baseline in baselines:
            if panel := await self.panels.of(baseline, None):
                yield panel

    def _named_after(self, baseline: Baseline, number: int) -> Focus | Tests:
        part = self.code.part_at[number]
        if part.body:  # once all have been traced, it is known which tests run it
            return () if self.panels.has_whole(baseline) else self._spelling(part.name)
        is_slow = baseline.real.duration_s > _SLOW_S
        cases = baseline.real.passed.values() if is_slow else ()
        return cases_named_after(cases, self.code.path_of[part], part)


def _is_large(real: Observation) -> bool:
    """Enough so to be worth one more run, which is cheap where the runner stays up."""
    return len(real.tests) > _MANY_TESTS if takes_picks(real) else real.duration_s > 2 * _SLOW_S


async def _lack_some(asked: Sequence[Panel], panel: Panel, tests: Tests) -> bool:
    """Whether any of the panel's `tests` has had no say. A file stands for all of its own."""
    own = [each for each in asked if each.baseline is panel.baseline]
    left = (await panel.steady()).keys() - {id_ for each in own for id_ in await each.steady()}
    ids, steady = {case.id for case in tests}, await panel.steady()
    return any(id_ in ids or steady[id_].file in ids for id_ in left)


async def _is_as_quick(panel: Panel) -> bool:
    """As a still narrower one, which needs a placebo of its own."""
    is_few = len(await panel.steady()) <= _FEW_TESTS
    return bool(panel.narrowing) and (is_few or not takes_picks(panel.baseline.real))


async def _is_slow(panel: Panel) -> bool:
    is_long = (await panel.healthy()).result.duration_s > _SLOW_S
    return is_long and panel.narrowing is None and panel.context.takes_shortcuts
