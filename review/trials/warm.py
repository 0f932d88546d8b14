"""Runs trials in forks of a runner that stays up, wherever that must give the same result.

Most of a short trial is the runner's start, the project's imports and collecting the tests. A fork
from before any of the project is loaded spares the first. A fork from just before the first test
spares all three, but only for an edit to code that had not run by then. Three things keep that
honest, and when one fails the trial is run the slower way:

- The trace shows that none of the edited code ran before the fork.
- The trace shows that its old, traced version did not run after it either.
- The tests that fail then pass with no edit, so no earlier trial's leavings made them fail. That is
  asked of all at once when a control ends, and after each trial once it has gone wrong.
"""

import os
import posixpath
from dataclasses import dataclass, field, replace
from pathlib import Path

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.secrets import Masker
from reverdict.checks.server import Point
from reverdict.ecosystems import known, language_of
from reverdict.review.trials.picks import Picks
from reverdict.review.trials.prepared import Prepared
from reverdict.review.trials.trial import Observation, Trial
from reverdict.sandbox.route import Isolation
from reverdict.sandbox.served import Served

_MOST_RUNNERS = 4


@dataclass(eq=False)
class _Runner:
    start: Trial
    point: Point
    prepared: Prepared
    served: Served | None = None
    is_usable: bool = True
    ran_early: set[int] = field(default_factory=set)
    trace_bytes: int = 0
    failed: dict[str, Case] = field(default_factory=dict)
    """Under some edit, and not yet seen to pass again with none."""
    timeout_s: float = 0


class WarmRunners:
    def __init__(self, isolation: Isolation, masker: Masker, cache: Path) -> None:
        self._isolation, self._masker, self._cache = isolation, masker, cache
        self._runners: list[_Runner] = []
        """The last used is last."""
        self._is_wary = self._lost_failures = False

    async def run(self, trial: Trial) -> Observation | None:
        """None if it needs a runner of its own."""
        if trial.start and (seen := await self._from_its_start(trial, trial.start)):
            return seen
        if any(map(_may_be_built, trial.edits)):  # by a launcher such as `uv run`
            return None
        env = {name: words for name, words in trial.env.items() if "REVERDICT" not in name}
        # Forks share a hash seed, so a second opinion comes from a runner of its own.
        start = Trial(trial.check, env=env | {"REVERDICT_REPEATS": str(trial.is_repeat)})
        runner = await self._up(start, "start", trial.timeout_s)
        own = Prepared(trial, self._isolation, self._cache)
        return await self._run(runner, trial, own, own)

    async def _from_its_start(self, trial: Trial, start: Trial) -> Observation | None:
        edits = {path: f for path, f in trial.edits.items() if f != start.edits.get(path)}
        if edits and not trial.places:
            return None
        runner = await self._up(start, "tests", trial.timeout_s)
        if not runner.ran_early.isdisjoint(trial.places):
            return None
        seen = await self._swapped(runner, replace(trial, edits=edits))
        if seen is None or (edits and not runner.prepared.trace().keys().isdisjoint(trial.places)):
            return None
        failed = seen.having(CaseOutcome.FAILED)
        if not edits:
            return None if failed or not (seen.is_green or seen.red) else seen
        if failed and not trial.is_repeat:
            runner.failed |= failed
            runner.timeout_s += trial.timeout_s
        return seen if not self._is_wary or await self._pass_unedited(runner) else None

    async def do_failures_stand(self) -> bool:
        """Those since this was last asked. If not, their trials must be run again."""
        passing = [await self._pass_unedited(each) for each in [*self._runners]]
        stand, self._lost_failures = all(passing) and not self._lost_failures, False
        self._is_wary |= not stand
        return stand

    async def _pass_unedited(self, runner: _Runner) -> bool:
        if not runner.failed:
            return True
        failed, start = runner.failed, runner.start
        picks = Picks.of(failed.values())
        unedited = Trial(start.check, env=start.env, timeout_s=runner.timeout_s, picks=picks)
        runner.failed, runner.timeout_s = {}, 0
        placebo = await self._swapped(runner, unedited)
        runner.is_usable = bool(placebo and placebo.passed.keys() >= failed.keys())
        if not runner.is_usable:
            self._close(runner)
        return runner.is_usable

    async def _swapped(self, runner: _Runner, trial: Trial) -> Observation | None:
        os.truncate(runner.prepared.trace_file, runner.trace_bytes)
        own = Prepared(replace(trial, marks=()), self._isolation, self._cache)
        return await self._run(runner, trial, own, runner.prepared)

    async def _run(
        self, runner: _Runner, trial: Trial, own: Prepared, observer: Prepared
    ) -> Observation | None:
        if (served := runner.served) is None:
            return None
        try:
            measured = await served.run(own.edits, own.env, trial.timeout_s, self._masker)
        finally:
            if not served.server.is_idle:
                self._close(runner)
        saved_s = served.server.start_s
        return replace(observer.observed(trial, measured), saved_s=saved_s) if measured else None

    async def _up(self, start: Trial, point: Point, timeout_s: float) -> _Runner:
        runner = next((r for r in self._runners if (r.start, r.point) == (start, point)), None)
        runner = runner or _Runner(start, point, Prepared(start, self._isolation, self._cache))
        self._runners = [*(each for each in self._runners if each is not runner), runner]
        if runner.served or not runner.is_usable:
            return runner
        for other in [each for each in self._runners if each.served][: 1 - _MOST_RUNNERS]:
            self._close(other)
        prepared = runner.prepared
        prepared.trace_file.write_bytes(b"")
        served = Served(self._isolation, start.check, prepared.edits, prepared.env)
        runner.served = await served.started(point, timeout_s)
        runner.is_usable = runner.served is not None
        runner.ran_early = set(prepared.trace())
        runner.trace_bytes = prepared.trace_file.stat().st_size
        return runner

    def close(self) -> None:
        while self._runners:
            self._close(self._runners.pop())

    def _close(self, runner: _Runner) -> None:
        """Its leavings go with it, so nothing can vouch any more for the failures that it saw."""
        self._lost_failures |= bool(runner.failed)
        if runner.served:
            runner.served.server.close()
        runner.served, runner.failed = None, {}


def _may_be_built(path: str) -> bool:
    language = language_of(path)
    return posixpath.basename(path) in known().manifests or bool(language and language.compiled)
