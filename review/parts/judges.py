"""The parts of a change, and for each the tests that run it.

The changed tests are traced first, as they mostly settle it. The rest of the suite is traced only
when something is left unrun or unnoticed. A traced run is also the placebo.
"""

import json
from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable, Mapping, Sequence
from typing import Self

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.ecosystems import grammar_of, language_of
from reverdict.ecosystems.language import spliced
from reverdict.fsm.review.change import ChangedFile, Kind
from reverdict.fsm.review.results import Failure
from reverdict.review.change.suite import Focus, changed_tests
from reverdict.review.parts.edits import Edit
from reverdict.review.parts.finding import ChangedPart, parts_of
from reverdict.review.parts.outline import Statement
from reverdict.review.parts.tracing import Traced, Tracer
from reverdict.review.parts.unparsed import unparsed_part
from reverdict.review.trials.context import (
    Baseline,
    ReviewContext,
    Start,
    fails_in_isolation,
    takes_picks,
)
from reverdict.review.trials.panel import EditKind, Panel, Tried
from reverdict.workspace.edits import Edits, File

_FEW_TESTS = 20
_SLOW_S = 2

Tests = tuple[Case, ...]


class Judges:
    def __init__(self, context: ReviewContext, collected: Collection[str]) -> None:
        self.context, self.collected = context, collected
        self.tracer = Tracer()
        self.is_blind = False
        """Tracing made tests fail, so what left no trace may have run all the same."""
        change, versions = context.change, context.versions
        self.old: Edits = {}
        for package in sorted({file.package for file in change.files}):
            self.old = {**self.old, **context.swaps.old_source(package, collected)}
        self.parts = {
            file.path: self._parts(file) for file in change.having(Kind.SOURCE) if file.new
        }
        self.untraced = context.swaps.placebo(self.parts)
        self.traced = {**self.untraced, **{p: f for p in self.untraced if (f := self._traced(p))}}
        outside = (
            (p, part) for p, parts in self.parts.items() for part in parts or () if not part.body
        )
        self._at_import = {n for path, part in outside for n in self.numbers(path, part.statements)}
        self.changed_tests = changed_tests(versions, change, context.new_suite, collected)
        self._red_anyway: set[str] = set()
        self._runners: dict[tuple[Panel, frozenset[int], int], Tests | None] = {}
        self._likely: defaultdict[Panel, Tests] = defaultdict(tuple)
        self._panels: dict[tuple[str, object], Panel | None] = {}

    @classmethod
    async def of(cls, context: ReviewContext) -> Self:
        """The same for every control of a run."""
        if cls not in context.kept:
            seen = [await context.reference(each) for each in context.baselines]
            context.kept[cls] = cls(context, {path for each in seen for path in each.files})
        judges: Self = context.kept[cls]
        return judges

    def _parts(self, file: ChangedFile) -> list[ChangedPart] | None:
        """None for data, and for code in which no part shows what changed."""
        versions, path = self.context.versions, file.path
        language, grammar, new = language_of(path), grammar_of(path), versions.text("new", path)
        if not (language and file.executable and new):
            return None
        old = self.old.get(path) or File(versions.text("old", file.renamed_from or path))
        lines = {line for first, last in file.lines for line in range(first, last + 1)}
        found = parts_of(language, grammar, old.content, new, lines) if grammar else None
        if found is None:
            return [unparsed_part(old.content, new)]
        tests = {test.name for test in language.tests(new)} if path in self.collected else ()
        found = [part for part in found if part.name.rpartition(".")[2] not in tests]
        # It is source for some reason, so if no part shows that, the whole file must.
        return found if found or file.removed or file.renamed_from else None

    def _traced(self, path: str) -> File | None:
        grammar, parts = grammar_of(path), self.parts[path]
        if not (grammar and parts):
            return None
        what = [each for part in parts for each in (*traced_in(part), *part.handlers)]
        content = self.tracer.traced(path, grammar, self.context.versions.read("new", path), what)
        return self.context.versions.file("new", path, content)

    def laid(self, path: str, edit: Edit) -> Edits:
        versions = self.context.versions
        return {path: versions.file("new", path, spliced(versions.read("new", path), edit.splices))}

    def places(self, path: str, edit: Edit, around: Iterable[Traced | None]) -> set[int]:
        """The first of `around` that is traced, and that holds all that the edit changes."""
        content = self.context.versions.read("new", path)
        for each in filter(None, around):
            node = each.node if isinstance(each, Statement) else each
            if (numbers := self.numbers(path, [each])) and edit.is_inside(node, content):
                return numbers
        return set()

    def numbers(self, path: str, what: Sequence[Traced]) -> set[int]:
        found = (self.tracer.numbers.get((path, each)) for each in what)
        return {number for number in found if number is not None}

    async def ran(self, path: str, what: Sequence[Traced]) -> set[Traced]:
        """Those that a passing test runs."""
        missing = self.numbers(path, what)
        for is_whole in (False, True):
            for baseline in self.context.baselines:
                if missing and (panel := await self._traced_panel(baseline, is_whole=is_whole)):
                    missing = {n for n in missing if await self._tests_that_ran(panel, {n}) == ()}
        return {each for each in what if self.numbers(path, [each]) - missing}

    async def tries(
        self,
        purpose: EditKind,
        edits: Edits,
        on: Collection[int] = (),
        *,
        twice: bool = False,
        until_asserted: bool = False,
        places: Collection[int] = (),
        alike: Edits | None = None,
    ) -> Tried:
        """Against the tests that run any of the traced places `on`, or with none, against all.

        `alike` is this break together with others. Slow tests that miss that miss each of them.
        """
        best = Tried([], [], is_clean=False)
        async for panel in self._panels_for(on, alike):
            if (
                alike
                and await _is_slow(panel)
                and (await panel.tries(EditKind.BREAK, alike)).is_clean
            ):
                tried = Tried([], [], is_clean=True)
            else:
                tried = await panel.tries(purpose, edits, twice=twice, places=places)
            await self._learn(panel, tried)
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

    async def _learn(self, panel: Panel, tried: Tried) -> None:
        """A test that notices one edit is likely to notice the next, and is quick to ask."""
        if tried.notices and await _is_slow(panel):
            case, likely = (await panel.steady())[tried.notices[0].test], self._likely[panel]
            self._likely[panel] = (*likely, case)[-_FEW_TESTS:] if case not in likely else likely

    async def _panels_for(
        self, numbers: Collection[int], alike: Edits | None
    ) -> AsyncIterator[Panel]:
        for is_whole in (False, True):
            for baseline in self.context.baselines:
                panel = await self._traced_panel(baseline, is_whole=is_whole)
                if panel is None:
                    continue
                focus = (
                    await self._tests_that_ran(panel, numbers)
                    if numbers and not self.is_blind
                    else None
                )
                if focus and not self._at_import.isdisjoint(numbers):
                    focus = None  # it ran for the first test to import it, and serves them all
                if focus is None and await _is_slow(panel):
                    if alike:
                        await self._learn(panel, await panel.tries(EditKind.BREAK, alike))
                    likely = self._likely[panel]
                    if likely and (first := await self._narrowed(baseline, likely)):
                        yield first
                if focus is None or (focus and not is_whole):
                    yield panel
                elif focus:
                    # A break of much-used code fails hundreds of tests, slowly. A few mostly do.
                    few = await self._tests_that_ran(panel, numbers, _FEW_TESTS)
                    if few and few != focus and (first := await self._narrowed(baseline, few)):
                        yield first
                    yield await self._narrowed(baseline, focus) or panel

    async def _tests_that_ran(
        self, panel: Panel, numbers: Collection[int], few: int = 0
    ) -> Tests | None:
        if (key := (panel, frozenset(numbers), few)) not in self._runners:
            self._runners[key] = await tests_that_ran(panel, numbers, few)
        return self._runners[key]

    async def _traced_panel(self, baseline: Baseline, *, is_whole: bool) -> Panel | None:
        has_changed_tests = any(tests is None or tests for tests in self.changed_tests.values())
        if not is_whole:
            return await self._narrowed(baseline, self.changed_tests) if has_changed_tests else None
        return await self._narrowed(baseline, None)

    async def _narrowed(self, baseline: Baseline, focus: Focus | Tests | None) -> Panel | None:
        key = (baseline.check.id, frozenset(focus.items()) if isinstance(focus, Mapping) else focus)
        if key not in self._panels:
            self._panels[key] = await self._new_panel(baseline, focus)
        return self._panels[key]

    async def _new_panel(self, baseline: Baseline, focus: Focus | Tests | None) -> Panel | None:
        context, reference = self.context, await self.context.reference(baseline)
        narrowing = context.narrow(context.new_suite, focus, reference) if focus else None
        if focus and not narrowing:
            return None
        panel = Panel(context, baseline, context.new_suite, narrowing, self.traced, is_traced=True)
        if takes_picks(reference):
            panel.start = Start(self.traced, tuple(context.to_mark), picks=None)
        seen = await panel.healthy()
        if seen.red.keys() - self._red_anyway or not (seen.passed or seen.is_green):
            plain = Panel(context, baseline, context.new_suite, narrowing, self.untraced)
            if len((await plain.healthy()).passed) > len(seen.passed):
                panel, self.is_blind = plain.with_trace_of(seen), True
            self._red_anyway |= (await plain.healthy()).red.keys()
        seen = await panel.healthy()
        if not (focus or seen.passed) and reference.passed:
            raise fails_in_isolation(baseline, seen)
        if not focus and (faults := seen.red.keys() & reference.passed.keys()):
            context.warn(f"{min(faults)} fails in isolation, though it passed in the real check")
        return panel if seen.passed else None


async def _is_slow(panel: Panel) -> bool:
    is_long = (await panel.healthy()).result.duration_s > _SLOW_S
    return is_long and panel.narrowing is None and panel.context.takes_shortcuts


def traced_in(part: ChangedPart) -> list[Traced]:
    return [*part.statements, *([part.body] if part.body else [])]


async def tests_that_ran(panel: Panel, numbers: Collection[int], few: int = 0) -> Tests | None:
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
