"""`base_tests`: the base's tests, on the new source.

An old test that fails here was either hidden by the change or had its expectation changed on
purpose. Only a person can tell which, so the finding sets the old text beside the new.
"""

import re
from dataclasses import replace

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.ecosystems import runner_named
from reverdict.ecosystems.paths import is_test_path
from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.results import WHOLE_COMMAND, BaseTests, Failure, OldTest, OldTestFate
from reverdict.review.change.commands import for_base
from reverdict.review.change.suite import Focus, Narrowing, Suite
from reverdict.review.parts.judges import Judges
from reverdict.review.trials.context import (
    Baseline,
    CannotControl,
    ReviewContext,
    fails_in_isolation,
)
from reverdict.review.trials.edited_tests import EditedTests
from reverdict.review.trials.failures import failure_of
from reverdict.review.trials.lost_tests import QUICK_S, lost_tests
from reverdict.review.trials.old_tests import (
    describe,
    edited_behind,
    leaves_other_tests_alone,
    names_removed,
)
from reverdict.review.trials.picks import UNCHANGED
from reverdict.review.trials.trial import Observation, name_of

_NEIGHBOURS = 4
_OLD_ON_NEW = "old tests, new source"
_ONLY_COVERAGE = re.compile(
    r"(?i)coverage failure|required test coverage|coverage.{0,60}threshold|no tests? (files )?found"
)
"""Old tests cannot be expected to cover new code."""
_NEVER_READ_BY_TESTS = re.compile(r"\.(git|circleci|pre-commit|readthedocs|editorconfig)")
_NO_FILE = re.compile(r"No such file|ENOENT")


async def measure(context: ReviewContext, _: str) -> BaseTests:
    renamed = {file.path: file.renamed_from for file in context.change.files if file.renamed_from}
    found = []
    for baseline in context.baselines:
        if check := for_base(baseline.check, context.versions, renamed):
            reference = await context.reference(baseline)
            found.append(
                await _OnNewSource(
                    context, baseline, replace(baseline, check=check), reference
                ).run()
            )
    return BaseTests(
        passed=sum(each.passed for each in found),
        tests=tuple(test for each in found for test in each.tests),
        added={check: count for each in found for check, count in each.added.items()},
        removed_with_code=tuple(id_ for each in found for id_ in each.removed_with_code),
        cannot_run=tuple(why for each in found for why in each.cannot_run),
    )


class _OnNewSource:
    """Of one check. `before` is that check without the paths that the change adds."""

    def __init__(
        self, context: ReviewContext, baseline: Baseline, before: Baseline, reference: Observation
    ) -> None:
        self.context, self.baseline, self.before, self.reference = (
            context,
            baseline,
            before,
            reference,
        )
        self.edits = context.swaps.old_tests(reference.files)
        self.are_unedited = not self.edits and before.check == baseline.check

    async def run(self) -> BaseTests:
        context, old, red = self.context, self.reference, dict[str, Case]()
        # A runner that picks its tests may have left out some that fail.
        if self.edits or self.before.check != self.baseline.check or self._picks_and_is_red:
            old = await self._only_edited() or await self._old(None, again=False)
            if not old.passed and not _has_tests(context):
                return BaseTests()
            if old.result.status is CheckStatus.NOT_RUN or self._ran_nothing(old):
                why = f"`{self.before.check.command}` on the base's tests: {old.result.detail}"
                return BaseTests(cannot_run=(why,))
            if old.result.status is CheckStatus.UNCOUNTED is not self.reference.result.status:
                cause = f"the base's tests gave no count on the new source: {old.result.detail}"
                raise CannotControl(cause, "Mend that on the base first, or waive this.")
            old, red = await self._settled(old)
            red = await self._without_isolation_faults(red, old)
            if red and self._picks_and_is_red:
                base = await context.run("old tests, old source", self.before, context.swaps.base())
                red = {id_: case for id_, case in red.items() if id_ not in base.red}
        excused = [id_ for id_, case in red.items() if self._went_with_code(case, old)]
        failing = [c for id_, c in red.items() if id_ not in excused and not self._is_mended(c)]
        tests = [self._describe(case, OldTestFate.FAILS, case.message) for case in failing]
        tests += edited_behind(context, self.baseline.check.id, failing, old)
        causes = context.change.having(Kind.SOURCE, Kind.REMOVAL, Kind.BUILD)
        if any(not _NEVER_READ_BY_TESTS.match(file.path) for file in causes):
            judges = context.kept.get(Judges) if self.are_unedited else None
            lost = await lost_tests(context, self.before, old, judges)
            fates = ((case, self._fate_of_lost(case, old)) for case in lost)
            tests += [self._describe(case, fate) for case, fate in fates if fate]
        return BaseTests(
            passed=(old.result.cases or 0) - (old.result.failed or 0),
            tests=(*tests, *self._dropped(old)),
            added={self.baseline.check.id: (self.reference.ran - old.ran).total()},
            removed_with_code=tuple(excused),
        )

    @property
    def _picks_and_is_red(self) -> bool:
        return self.context.picks_its_tests(self.baseline.check) and bool(self.reference.red)

    async def _only_edited(self) -> Observation | None:
        """The same as a whole run would give, if running just the edited tests can tell that."""
        context, reference = self.context, self.reference
        is_same_check = self.before.check == self.baseline.check
        if not (is_same_check and self.baseline.real.names_its_tests and context.takes_shortcuts):
            return None
        edited = EditedTests(context, self.edits.keys(), reference)
        if edited.are_all:
            return None
        narrowing: Narrowing | None
        if edited.needs_watching:
            if not await self._help_no_other(edited):
                return None
            narrowing = self._watched(context.old_suite, edited.old)
        else:
            narrowing = context.narrow(context.old_suite, edited.old, reference)
        if not edited.old:
            self.are_unedited = True
            return edited.with_the_rest(None)
        old = await self._old(narrowing, again=False) if narrowing else None
        is_told = old and (UNCHANGED in old.cases or not edited.needs_watching)
        return edited.with_the_rest(old) if is_told else None

    async def _help_no_other(self, edited: EditedTests) -> bool:
        """Whether the unchanged tests are known to pass without the changed ones before them."""
        judges = await Judges.of(self.context)
        if (whole := judges.panels.reordered.get(self.baseline.check.id)) and edited.come_too_late(
            whole
        ):
            return True
        new = self._watched(self.context.new_suite, edited.new)
        watched = await judges.panels.traced(self.baseline, new).healthy()
        return watched.is_green and UNCHANGED in watched.cases

    def _watched(self, suite: Suite, focus: Focus) -> Narrowing:
        """A quick suite is rather run whole than given the benefit of a doubt."""
        is_long = self.reference.duration_s > QUICK_S
        return Narrowing(picks=replace(suite.picked(focus), neighbours=_NEIGHBOURS * is_long))

    async def _old(self, narrowing: Narrowing | None, *, again: bool) -> Observation:
        """The first run leaves marks."""
        limit_s = 30 + self.context.patience_s(self.reference)
        return await self.context.run(
            _OLD_ON_NEW,
            self.before,
            self.edits,
            narrowing,
            marks=() if again else self.context.to_mark,
            timeout_s=limit_s,
            again=again,
        )

    def _ran_nothing(self, old: Observation) -> bool:
        """Though the check really ran tests that the base has too."""
        if old.result.status is not CheckStatus.EMPTY or old.result.skipped:
            return False
        suite, passed = self.context.old_suite, self.baseline.real.passed.values()
        return any(path == c.file for c in passed for path, _ in suite.find(name_of(c), c.file))

    async def _settled(self, old: Observation) -> tuple[Observation, dict[str, Case]]:
        """What fails a second time, and without our marks. A narrowed run can only confirm."""
        red = _red(old)
        if not red or old.timed_out:
            return old, red
        narrowing = (
            self.context.narrow(self.context.old_suite, red.values(), old) if old.red else None
        )
        if (
            narrowing
            and red.keys() <= (await self._old(narrowing, again=True)).named_as_in(old).red.keys()
        ):
            return old, red
        again = (await self._old(None, again=True)).named_as_in(old)
        for id_ in old.red.keys() ^ again.red.keys():
            self.context.warn(f"the old test {id_} failed in one of two runs on the new source")
        # One that the first run did not have cannot be said to have passed then.
        twice = {id_: case for id_, case in _red(again).items() if id_ not in old.passed}
        return again, twice

    async def _without_isolation_faults(
        self, red: dict[str, Case], old: Observation
    ) -> dict[str, Case]:
        context, reference, purpose = self.context, self.reference, "new tests, new source"
        unloaded = old.having(CaseOutcome.LOAD_ERROR)
        shared = [case for id_, case in red.items() if id_ in reference.passed or id_ in unloaded]
        if not shared and WHOLE_COMMAND not in red:
            return red
        narrowing = context.narrow(context.new_suite, shared, reference) if old.red else None
        placebo = context.swaps.placebo(self.edits)
        new = await context.run(purpose, self.baseline, placebo, narrowing)
        if narrowing and new.red.keys() & red.keys():  # narrowing itself may be the cause
            new = await context.run(purpose, self.baseline, placebo)
        faults = _red(new).keys() & red.keys()
        if WHOLE_COMMAND in faults or (faults and not new.passed):
            raise fails_in_isolation(self.baseline, new)
        for id_ in sorted(faults):
            context.warn(f"{id_} fails in isolation, though it passed in the real check")
        return {id_: case for id_, case in red.items() if id_ not in faults}

    def _is_mended(self, case: Case) -> bool:
        """It was marked as known to fail, and fails only because it no longer does."""
        is_surprise = re.search(runner_named(case.runner).passes_unexpectedly, case.message)
        return bool(is_surprise) and case.id in self.reference.passed

    def _went_with_code(self, case: Case, old: Observation) -> bool:
        context = self.context
        if not context.change.only_removes:
            return False
        if failure_of(case) is Failure.DOES_NOT_LOAD or case.id == WHOLE_COMMAND:
            said = case.message if case.file else old.output
            is_gone = failure_of(case) is not Failure.FAILS and names_removed(context, said)
            return is_gone and leaves_other_tests_alone(context)
        is_missing = failure_of(case) is Failure.MISSING_NAME or _NO_FILE.search(case.message)
        is_removed = name_of(case) not in self.reference.ran
        return bool(is_missing) and is_removed and names_removed(context, case.message)

    def _fate_of_lost(self, case: Case, old: Observation) -> OldTestFate | None:
        """A test inside a source file moves, or goes, with the code that it is written in."""
        written = self.context.old_suite.find(name_of(case), case.file)
        homes = {case.file} if case.file else {path for path, _ in written}
        if case.id in old.cases:
            return OldTestFate.LOST
        if any(file.path in homes for file in self.context.change.having(Kind.REMOVAL)):
            return None
        is_in_source = any(file.path in homes for file in self.context.change.having(Kind.SOURCE))
        return OldTestFate.DROPPED if is_in_source else OldTestFate.LOST

    def _dropped(self, old: Observation) -> list[OldTest]:
        if not self.baseline.real.names_its_tests:
            then, now = old.result.cases or 0, self.reference.result.cases or 0
            whole = Case(WHOLE_COMMAND, CaseOutcome.PASSED)
            said = f"the base's tests count {then} cases, and the change's {now}"
            return (
                [self._describe(whole, OldTestFate.DROPPED, said)]
                if old.is_green and then > now
                else []
            )
        passing = {name_of(case): case for case in old.passed.values()}
        failing = {name_of(case) for case in old.red.values()}
        names = (old.ran - self.reference.ran).elements()
        cases = (replace(passing[name], id=name) for name in names if name not in failing)
        return [self._describe(case, OldTestFate.DROPPED) for case in cases]

    def _describe(self, case: Case, fate: OldTestFate, message: str = "") -> OldTest:
        return describe(self.context, self.baseline.check.id, case, fate, message)


def _red(seen: Observation) -> dict[str, Case]:
    """Its red cases, or the whole command if that failed and no case did."""
    if seen.red or seen.is_green or (seen.passed and _ONLY_COVERAGE.search(seen.output)):
        return seen.red
    outcome = (
        CaseOutcome.LOAD_ERROR if seen.result.status is CheckStatus.ERROR else CaseOutcome.FAILED
    )
    return {WHOLE_COMMAND: Case(WHOLE_COMMAND, outcome, message=seen.complaint)}


def _has_tests(context: ReviewContext) -> bool:
    """Whether the base has any test."""
    edited = [file for file in context.change.having(Kind.TESTS) if file.old and file.executable]
    by_path = (is_test_path(path) for path in context.versions.ids["old"])
    return bool(edited) or any(context.old_suite.tests.values()) or any(by_path)
