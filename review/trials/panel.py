"""Some tests of one check, and whether they notice an edit.

A test counts only if it passes under a placebo: the same files swapped, with no change of
behaviour. So one that fails whenever a file is touched, such as a test of `git status`, notices
nothing, and neither does a run that executed nothing.
"""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from reverdict.checks.cases import Case
from reverdict.ecosystems import known
from reverdict.ecosystems.ecosystem import any_of
from reverdict.fsm.review.parts import Notice
from reverdict.fsm.review.results import Failure, Witness
from reverdict.review.change.suite import Narrowing, Suite
from reverdict.review.trials.context import Baseline, ReviewContext, Start, Stop, takes_picks
from reverdict.review.trials.failures import failure_of, gist
from reverdict.review.trials.picks import Picks
from reverdict.review.trials.trial import Observation, name_of
from reverdict.workspace.edits import Edits

_LEAST_CPU_S = 0.25
_MANY_TESTS, _LONG_S = 60, 2
_NONE_LOADS = {Failure.DOES_NOT_LOAD}
_CRASH = any_of(each.crashes for each in known().grammars.values())
_ASSERTS = any_of((r"(?i:assert|expect|should|verify|check|equal|require\.)", *known().assertions))


class EditKind(StrEnum):
    """Each is a trial's purpose, as the log words it."""

    PUT_BACK = "one part put back"
    OLD_SOURCE = "new tests, old source"
    BREAK = "a break"
    FURTHER_BREAK = "one more break"
    """Of a part that an assertion is known to guard, so that any failure will do."""
    BREAK_FOR_OLD_TESTS = "a break, old tests"
    BREAK_FOR_NEW_TESTS = "a break, new tests"

    @property
    def waits_briefly(self) -> bool:
        """Many a break is an endless loop. That shows little, so it is waited for briefly."""
        return self in (EditKind.BREAK, EditKind.FURTHER_BREAK, EditKind.BREAK_FOR_NEW_TESTS)

    @property
    def spare_cpu_s(self) -> float:
        """What a hook lets one test take beyond five times its usual, before it cuts it off."""
        return _LEAST_CPU_S if self is EditKind.FURTHER_BREAK else 0.5 if self.waits_briefly else 8


def is_crash(message: str) -> bool:
    return _CRASH.search(message) is not None


class Tried(NamedTuple):
    failures: list[Witness]
    """Those on behaviour first. The others only lack a name, or did not load."""
    notices: list[Notice]
    """Of the failures on behaviour, the most telling first."""
    is_clean: bool
    """Every test that passes under the placebo ran, and passed."""


@dataclass(eq=False)
class Panel:
    context: ReviewContext
    baseline: Baseline
    suite: Suite
    narrowing: Narrowing | None
    placebo: Edits
    is_traced: bool = False
    under: Edits = field(default_factory=dict)
    """Laid in every run, such as the base's tests."""
    start: Start | None = None
    healthy_run: Observation | None = None
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def healthy(self) -> Observation:
        async with self._one_at_a_time:
            self.healthy_run = self.healthy_run or await self.context.run(
                "placebo",
                self.baseline,
                {**self.under, **self.placebo},
                self.narrowing,
                marks=self.context.to_mark if self.is_traced else (),
                is_traced=self.is_traced,
                like=await self.context.reference(self.baseline),
                start=self.start,
            )
        return self.healthy_run

    def with_trace_of(self, traced: Observation) -> "Panel":
        self.healthy_run = self.healthy_run and replace(self.healthy_run, trace=traced.trace)
        return self

    async def steady(self) -> dict[str, Case]:
        """The tests that pass at their first try, in the real check too, less the quarantined."""
        real, healthy = self.baseline.real, await self.healthy()
        unsteady = {case.id for case in (*real.tests, *healthy.tests) if case.retried} | {*real.red}
        unsteady |= set(filter(self.context.review.is_quarantined, healthy.passed))
        return {id_: case for id_, case in healthy.passed.items() if id_ not in unsteady}

    async def tries(
        self, purpose: EditKind, edits: Edits, *, twice: bool = False, places: Collection[int] = ()
    ) -> Tried:
        """With `twice`, a failure counts only if it comes again: chance must vouch for nothing.

        `places` are traced places of which one must run before the edits can make a difference.
        """
        healthy, steady = await self.healthy(), await self.steady()
        if not steady:
            return Tried([], [], is_clean=False)
        attempt = partial(self._attempt, purpose, edits, places, twice=twice)
        # A few quick tests all run, so that the report can name each witness.
        is_long = len(steady) > _MANY_TESTS or healthy.result.duration_s > _LONG_S
        stops: list[Stop] = ["failure"] if purpose is EditKind.FURTHER_BREAK else []
        if purpose.waits_briefly or (purpose is EditKind.PUT_BACK and is_long):
            stops.append("assertion")
        for stop in stops:
            tried, seen = await attempt(stop=stop)
            is_settled = any(
                each.by == "assertion" or (each.counts and stop == "failure")
                for each in tried.notices
            )
            # A run that went further would end at the same hang.
            is_over = not seen.red or seen.spins or len(seen.cases) >= len(healthy.cases)
            if is_settled or is_over:
                return tried
        return (await attempt(stop=None))[0]

    async def _attempt(
        self,
        purpose: EditKind,
        edits: Edits,
        places: Collection[int],
        *,
        twice: bool,
        stop: Stop | None,
    ) -> tuple[Tried, Observation]:
        healthy, steady = await self.healthy(), await self.steady()
        is_brief = purpose.waits_briefly

        async def run(narrowing: Narrowing | None, *, again: bool, spare_s: float) -> Observation:
            seen = await self.context.run(
                purpose,
                self.baseline,
                {**self.under, **edits},
                narrowing,
                timeout_s=self.context.patience_s(healthy, briefly=is_brief),
                again=again,
                variables={"REVERDICT_PATIENCE": str(spare_s)},
                start=self.start if places else None,
                places=places,
                stop=stop,
            )
            return seen.named_as_in(healthy, is_sure=narrowing is self.narrowing)

        seen = await run(self.narrowing, again=False, spare_s=purpose.spare_cpu_s)
        failures = list(self._failures(healthy, steady, seen))
        is_sure = is_brief and seen.hangs(healthy) and not seen.spins
        # A part that cannot go back alone shows nothing either way.
        is_sure |= purpose is EditKind.PUT_BACK and {f.how for f in failures} == _NONE_LOADS
        if twice and failures and not is_sure:
            spare_s = _LEAST_CPU_S if seen.spins else purpose.spare_cpu_s
            again = partial(run, again=True, spare_s=spare_s)
            failures, seen = await self._repeated(failures, seen, again)
        failures.sort(key=lambda each: not each.how.is_strong)
        strong = (each for each in failures if each.how.is_strong)
        notices = [self._notice(each, steady[each.test], seen) for each in strong]
        notices.sort(key=lambda each: each.by)
        # By count, as ids may vary from run to run.
        return Tried(failures, notices, not failures and len(seen.passed) >= len(steady)), seen

    async def _repeated(
        self,
        failures: list[Witness],
        seen: Observation,
        run: Callable[[Narrowing | None], Awaitable[Observation]],
    ) -> tuple[list[Witness], Observation]:
        """Those that fail again: alone, which is quick, or else among the others."""
        healthy, steady = await self.healthy(), await self.steady()

        def failing_in(again: Observation) -> list[Witness]:
            # By name, as the ids of parameters may vary, and come in another order.
            later = self._failures(healthy, steady, again)
            repeated = {(name_of(steady[each.test]), each.how) for each in later}
            return [f for f in failures if (name_of(steady[f.test]), f.how) in repeated]

        def alone(some: list[Witness]) -> Narrowing:
            return Narrowing(picks=Picks.of(steady[each.test] for each in some))

        red = [each for each in failures if each.test in seen.red]
        hung = [each for each in failures if each.how is Failure.HANGS and seen.spins]
        is_enough = red and (not hung or any(each.how.is_strong for each in red))
        if takes_picks(healthy) and is_enough and {*red} <= {*failing_in(await run(alone(red)))}:
            return red, seen
        if takes_picks(healthy) and hung and (await run(alone(hung))).spins:
            return hung, seen
        repeated = failing_in(again := await run(self.narrowing))
        return repeated, seen if repeated else again

    def _failures(
        self, healthy: Observation, steady: dict[str, Case], seen: Observation
    ) -> Iterator[Witness]:
        check = self.baseline.check.id
        for id_ in steady:
            if case := seen.red.get(id_):
                how = failure_of(case, seen.output)
                yield Witness(check=check, test=id_, how=how, message=gist(case.message))
        gone = [id_ for id_ in steady if id_ not in seen.cases]
        unloaded = [case for case in seen.red.values() if case.id not in healthy.cases]
        if gone and seen.hangs(healthy) and not unloaded:
            yield Witness(check=check, test=gone[0], how=Failure.HANGS, message=seen.result.detail)
        elif len(seen.passed) < len(healthy.passed) and not seen.is_green:
            message = gist(unloaded[0].message if unloaded else seen.complaint)
            for id_ in gone:
                yield Witness(check=check, test=id_, how=Failure.DOES_NOT_LOAD, message=message)

    def _notice(self, failure: Witness, test: Case, seen: Observation) -> Notice:
        said = seen.red[test.id].message if test.id in seen.red else ""
        notice = Notice(test=test.id, message=failure.message, by="assertion")
        if failure.how is Failure.HANGS or is_crash(said):
            # A test that is not written down, such as a doctest, is taken to assert.
            bodies = [
                t.text.replace(t.name, "", 1) for _, t in self.suite.find(name_of(test), test.file)
            ]
            asserts = not bodies or any(map(_ASSERTS.search, bodies))
            return notice.but(by="crash" if asserts else "crash_alone")
        return notice
