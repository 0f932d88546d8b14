"""What the controls of one run share: the executor, the real checks' results, and the time left.

A control is a function of a `ControlContext`. It decides which trials to run, and never how.
"""

import posixpath
import time
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, Literal, NamedTuple

from reverdict.checks.cases import Case
from reverdict.ecosystems import known, language_of, runner_named
from reverdict.fsm.checks import Check
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.review.change import Kind, Review
from reverdict.fsm.review.results import Control, ControlResult, Finding, NotRun, TrialRun
from reverdict.review.change.picking import ALL_TESTS, picks_its_tests
from reverdict.review.change.suite import Focus, Narrowing, Suite
from reverdict.review.change.swaps import Swaps
from reverdict.review.trials.executor import Executor, takes_shortcuts
from reverdict.review.trials.picks import Picks
from reverdict.review.trials.trial import Observation, Trial, name_of
from reverdict.sandbox.route import IsolationFailed
from reverdict.workspace.edits import Edits

Stop = Literal["failure", "assertion"]
"""The first of which a run need not go on after."""


class CannotControl(Exception):
    def __init__(self, cause: str, fix: str) -> None:
        super().__init__(cause)
        self.finding = NotRun(cause=cause, fix=fix)


@dataclass(frozen=True)
class Baseline:
    """A counted check, and what the engine saw when it really ran."""

    check: Check
    real: Observation


class Start(NamedTuple):
    """The traced tree from which a runner that stays up may try edits, and what it collects."""

    edits: Edits
    marks: tuple[str, ...]
    picks: Picks | None


class ControlContext:
    debate: Debate
    root: Path
    counted: Mapping[str, Baseline]
    """By id. `baselines` has those of them that ran to their end."""

    def __init__(self, executor: Executor, check_timeout_s: float) -> None:
        self.check_timeout_s = check_timeout_s
        self.baselines: Sequence[Baseline] = ()
        self.marks: set[str] = set()
        self.marked_whole: set[str] = set()
        """The checks that have passed with every file marked, and with all of their tests."""
        self.takes_shortcuts = takes_shortcuts()
        self._executor = executor
        self._seen: list[tuple[Trial, Observation]] = []
        self._answers: dict[Check, str] = {}
        self._runs: list[TrialRun] = []
        self._warnings: list[str] = []
        self._deadline: float | None = None

    async def measure(
        self,
        control: Control,
        scope: str,
        find: Callable[[], Awaitable[Finding]],
        time_left_s: float | None = None,
    ) -> ControlResult:
        began = time.monotonic()
        self._deadline = None if time_left_s is None else began + time_left_s
        self._runs, self._warnings = [], []
        try:
            finding = await find()
            while not await self._executor.do_failures_stand():
                self._seen = [(trial, seen) for trial, seen in self._seen if seen.is_green]
                finding = await find()
        except CannotControl as obstacle:
            finding = obstacle.finding
        except IsolationFailed as error:
            cause = f"the tree could not be isolated: {error}"
            finding = NotRun(cause=cause, fix="Mend that, or try --sandbox off, which uses a copy.")
        return ControlResult(
            control=control,
            scope=scope,
            finding=finding,
            route=self._executor.route if self._runs else None,
            runs=tuple(self._runs),
            marks=tuple(sorted(self.marks)),
            warnings=tuple(dict.fromkeys(self._warnings)),
            duration_s=round(time.monotonic() - began, 3),
        )

    @property
    def width(self) -> int:
        return self._executor.width

    def warn(self, text: str) -> None:
        self._warnings.append(text)

    async def run(
        self,
        purpose: str,
        baseline: Baseline,
        edits: Edits,
        narrowing: Narrowing | None = None,
        *,
        marks: Iterable[str] = (),
        is_traced: bool = False,
        timeout_s: float | None = None,
        again: bool = False,
        like: Observation | None = None,
        variables: Mapping[str, str] = {},
        start: Start | None = None,
        places: Iterable[int] = (),
        stop: Stop | None = None,
    ) -> Observation:
        """A trial that was run before is not run twice, unless `again` asks for that.

        `like` is another run of the same tests, whose ids this one is to share.
        """
        narrowing = narrowing or Narrowing()
        runners = [*map(runner_named, dict.fromkeys(baseline.real.result.runners))]
        env = dict(pair for runner in runners for pair in runner.env_to_the_end)
        env |= {name: f"{env.get(name, '')} {more}".strip() for name, more in narrowing.env.items()}
        env |= ALL_TESTS if self.picks_its_tests(baseline.check) else {}
        if len(runners) == 1 and narrowing.files and self.takes_shortcuts:
            paths = (posixpath.relpath(path, baseline.check.cwd) for path in narrowing.files)
            env |= runners[0].only_files(sorted(paths))
        has_hook = takes_picks(baseline.real)
        check = baseline.check if stop and not has_hook else _to_the_end(baseline.check)
        variables = {**variables, **({"REVERDICT_STOP": stop} if stop and has_hook else {})}
        trial = Trial(
            check,
            {**edits, **narrowing.edits},
            {**env, **variables},
            tuple(marks),
            purpose=purpose,
            is_traced=is_traced,
            picks=narrowing.picks,
            start=start
            and Trial(check, start.edits, env, start.marks, is_traced=True, picks=start.picks),
            places=frozenset(places),
            is_repeat=again,
        )
        seen = next((seen for earlier, seen in self._seen if earlier == trial), None)
        if seen is None or again or seen.timed_out:
            limit_s = min(timeout_s or self.check_timeout_s, self.check_timeout_s)
            seen = await self._run_anew(purpose, baseline, trial, limit_s)
        if ALL_TESTS.keys() <= env.keys() and _ran_less(baseline, trial, seen, narrowing):
            raise CannotControl(
                f"`{baseline.check.command}` picks its own tests, and with {purpose} it left out "
                "some that it had run",
                "Make the check a command that runs all of the tests.",
            )
        return seen.named_as_in(like) if like else seen

    def picks_its_tests(self, check: Check) -> bool:
        return False

    async def _run_anew(
        self, purpose: str, baseline: Baseline, trial: Trial, limit_s: float
    ) -> Observation:
        seen = await self._run_within_budget(trial, limit_s)
        seen = seen if baseline.real.names_its_tests else seen.as_one_test()
        result = seen.result
        self._seen.append((trial, seen))
        self.marks |= seen.marks
        self._runs.append(
            TrialRun(
                purpose=purpose,
                check=baseline.check.id,
                status=result.status,
                cases=result.cases,
                failed=result.failed,
                duration_s=result.duration_s,
                worker=result.worker,
            )
        )
        return seen

    async def ask(self, question: Check) -> str:
        """The output of a short command that only looks at the environment."""
        if question not in self._answers:
            seen = await self._run_within_budget(Trial(question), self.check_timeout_s)
            self._answers[question] = seen.output
        return self._answers[question]

    async def reference(self, baseline: Baseline) -> Observation:
        """The new tests on the new source. A real run that was flaky may have stopped early."""
        if not baseline.real.is_green or self.picks_its_tests(baseline.check):
            return await self.run("new tests, new source", baseline, {}, like=baseline.real)
        return baseline.real if baseline.real.names_its_tests else baseline.real.as_one_test()

    async def _run_within_budget(self, trial: Trial, limit_s: float) -> Observation:
        left_s = limit_s if self._deadline is None else self._deadline - time.monotonic()
        if left_s > 0:
            seen = await self._executor.run(replace(trial, timeout_s=min(limit_s, left_s)))
            if not seen.timed_out or left_s >= limit_s:  # being cut short is no hang
                return seen
        raise CannotControl("the time budget ran out", "Raise --time-budget, or leave it out.")


class ReviewContext(ControlContext):
    def __init__(
        self,
        executor: Executor,
        check_timeout_s: float,
        review: Review,
        swaps: Swaps,
    ) -> None:
        super().__init__(executor, check_timeout_s)
        versions = swaps.versions
        self.review, self.change = review, review.change
        self.versions, self.swaps = versions, swaps
        self.old_suite = Suite(versions, "old", review.change)
        self.new_suite = Suite(versions, "new", review.change)
        self.kept: dict[type, Any] = {}
        """What several controls share, by its type."""
        self._picks = cache(partial(picks_its_tests, versions=versions))

    def picks_its_tests(self, check: Check) -> bool:
        return self._picks(check)

    @cached_property
    def to_mark(self) -> list[str]:
        """With the top of each package, whose mark tells if the tests import this copy."""
        files = [*self.review.must_load, *self.change.having(Kind.SCRIPT)]
        paths = [file.path for file in files if file.new and file.executable]
        tree, languages = self.versions.ids["new"], {path: language_of(path) for path in paths}
        tops = (each.top_of_package(path, tree) for path, each in languages.items() if each)
        paths += filter(None, tops)
        return [path for path in dict.fromkeys(paths) if can_mark(path)]

    def narrow(
        self, suite: Suite, focus: Focus | Iterable[Case], full: Observation
    ) -> Narrowing | None:
        """None when the check cannot be narrowed. `full` is a run of all of that suite."""
        if not any(case.runner for case in full.tests):
            return None
        if takes_picks(full):
            return Narrowing(
                picks=suite.picked(focus) if isinstance(focus, Mapping) else Picks.of(focus)
            )
        if not isinstance(focus, Mapping):
            focus = suite.focus_on((name_of(case), case.file) for case in focus)
        narrowing = suite.narrowed(focus, full.files)
        return narrowing if narrowing.edits or narrowing.env else None

    def patience_s(self, healthy: Observation, *, briefly: bool = False) -> float:
        """How long a run may take, given a healthy one, before it counts as a hang."""
        languages = (language_of(file.path) for file in self.change.files)
        builds = any(language and language.compiled for language in languages)
        return (120 if builds else 2 if briefly else 10) + 4 * healthy.duration_s


def takes_picks(seen: Observation) -> bool:
    runners = seen.result.runners
    return bool(runners) and all(runner_named(each).has_trial_hook for each in runners)


def can_mark(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.marked(b"", "mark") is not None


def fails_in_isolation(baseline: Baseline, seen: Observation) -> CannotControl:
    return CannotControl(
        f"`{baseline.check.command}` passes in the folder but not in isolation: "
        + seen.cause[:300],
        "Make the check independent of the folder's path and of earlier runs; or change the route "
        "of isolation, by installing bubblewrap 0.11 or with --sandbox off.",
    )


def _to_the_end(check: Check) -> Check:
    """A control needs every test's result, so it does not stop at the first failure."""
    command = check.command
    for runner in known().runners:
        command = runner.to_the_end(command)
    return check.model_copy(update={"command": command})


def _ran_less(baseline: Baseline, trial: Trial, seen: Observation, narrowing: Narrowing) -> bool:
    """Whether a green trial passed over tests of the real check that its tree holds."""
    real, result = baseline.real, seen.result
    if not seen.is_green or narrowing.env or narrowing.picks:
        return False
    files = {path for path in real.files if trial.edits.get(path, True)}
    if narrowing.edits or not real.names_its_tests:
        return bool(real.result.cases and (files or not real.files)) and not (
            result.cases or result.skipped
        )
    return not files <= seen.files
