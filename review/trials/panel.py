"""Some tests of one check, and whether they notice an edit.

A test counts only if it passes under a placebo: the same files swapped, with no change of
behaviour. So one that fails whenever a file is touched, such as a test of `git status`, notices
nothing, and neither does a run that executed nothing.
"""

import asyncio
from collections.abc import Collection, Iterator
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
from reverdict.review.trials.context import Baseline, ReviewContext, Start
from reverdict.review.trials.failures import failure_of, gist
from reverdict.review.trials.trial import Observation, name_of
from reverdict.workspace.edits import Edits

_BRIEF_CPU_S, _PATIENT_CPU_S = 1, 8
"""What a hook lets one test take beyond five times its usual, before it cuts it off."""
_CRASH = any_of(each.crashes for each in known().grammars.values())
_ASSERTS = any_of((r"(?i:assert|expect|should|verify|check|equal|require\.)", *known().assertions))


class EditKind(StrEnum):
    """Each is a trial's purpose, as the log words it."""

    PUT_BACK = "one part put back"
    OLD_SOURCE = "new tests, old source"
    BREAK = "a break"
    BREAK_FOR_OLD_TESTS = "a break, old tests"
    BREAK_FOR_NEW_TESTS = "a break, new tests"

    @property
    def waits_briefly(self) -> bool:
        """Many a break is an endless loop. That shows little, so it is waited for briefly, once."""
        return self in (EditKind.BREAK, EditKind.BREAK_FOR_NEW_TESTS)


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
    _healthy: Observation | None = None
    _one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def healthy(self) -> Observation:
        async with self._one_at_a_time:
            self._healthy = self._healthy or await self.context.run(
                "placebo",
                self.baseline,
                {**self.under, **self.placebo},
                self.narrowing,
                marks=self.context.to_mark if self.is_traced else (),
                is_traced=self.is_traced,
                like=await self.context.reference(self.baseline),
                start=self.start,
            )
        return self._healthy

    def with_trace_of(self, traced: Observation) -> "Panel":
        self._healthy = self._healthy and replace(self._healthy, trace=traced.trace)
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
        is_brief = purpose.waits_briefly
        limit_s = self.context.patience_s(healthy, briefly=is_brief)
        env = {"REVERDICT_PATIENCE": str(_BRIEF_CPU_S if is_brief else _PATIENT_CPU_S)}
        if is_brief and not twice and len(steady) == len(healthy.passed) and not healthy.red:
            env["REVERDICT_FIRST_ASSERTION"] = "1"
        run = partial(self._run, purpose, edits, env, places, healthy, limit_s)
        seen = await run()
        failures = list(self._failures(healthy, steady, seen))
        if twice and failures and not (seen.hangs(healthy) if is_brief else seen.spins):
            again = await run(again=True)
            # By name, as the ids of parameters may vary, and come in another order.
            later = self._failures(healthy, steady, again)
            repeated = {(name_of(steady[each.test]), each.how) for each in later}
            failures = [f for f in failures if (name_of(steady[f.test]), f.how) in repeated]
            seen = seen if failures else again
        failures.sort(key=lambda each: not each.how.is_strong)
        strong = (each for each in failures if each.how.is_strong)
        notices = [self._notice(each, steady[each.test], seen) for each in strong]
        notices.sort(key=lambda each: each.by)
        # By count, as ids may vary from run to run.
        return Tried(failures, notices, not failures and len(seen.passed) >= len(steady))

    async def _run(
        self,
        purpose: str,
        edits: Edits,
        env: dict[str, str],
        places: Collection[int],
        healthy: Observation,
        limit_s: float,
        *,
        again: bool = False,
    ) -> Observation:
        laid = {**self.under, **edits}
        seen = await self.context.run(
            purpose,
            self.baseline,
            laid,
            self.narrowing,
            timeout_s=limit_s,
            again=again,
            variables=env,
            start=self.start if places else None,
            places=places,
        )
        return seen.named_as_in(healthy, is_sure=True)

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
