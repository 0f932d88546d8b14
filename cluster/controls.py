"""Controls, on workers that have proved to be like the driver.

That proof covers the new tree alone. So a check that ran on the driver runs there on the base too,
and the driver makes the second of the two red runs on which a verdict rests. Whatever a worker
finds against the change is measured again on the driver, whose result stands.
"""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal

from reverdict.checks.cases import CaseOutcome
from reverdict.cluster.cluster import Cluster
from reverdict.cluster.orders import Elsewhere
from reverdict.cluster.parity import difference
from reverdict.cluster.pool import ONE_AND_A_SPARE, WorkerPool
from reverdict.fsm.debate.jobs import RunControl
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.review.parts import Part, PartGrade, Parts
from reverdict.fsm.review.results import (
    BaseTests,
    Canary,
    Control,
    ControlResult,
    NotRun,
    Revert,
)
from reverdict.review.measuring import Controls, baselines_of
from reverdict.review.parts.grading import WITH_MUTANTS
from reverdict.review.trials.context import Baseline
from reverdict.review.trials.executor import Executor, LocalExecutor
from reverdict.review.trials.surroundings import Surroundings
from reverdict.review.trials.trial import Observation, Trial
from reverdict.sandbox.route import IsolationFailed

_SHARED = (Control.PARTS, Control.REVERT, Control.BASE_TESTS, Control.CANARY)
"""Any other rests on one red run, which could be red for want of an ignored file."""
_ON_BASE = "old tests, old source"


class SharedControls:
    """With no cluster, as after a resume with no cluster, every control runs on the driver."""

    def __init__(self, run: Debate, here: Surroundings, cluster: Cluster | None) -> None:
        self._cluster = cluster
        self._baselines = baselines_of(run, here)
        self._local = LocalExecutor(here.root, here.env, here.masker, sandbox=run.plan.sandbox)
        self._open: Callable[[Debate, Executor], Controls] = lambda run, executor: Controls(
            run, here, executor
        )
        self._here = self._open(run, self._local)
        self._unrepeated = [each for each in self._baselines if each.real.result.worker]
        if cluster:
            self._executor = _SharedExecutor(cluster, self._local, self._baselines)
            self._there = self._open(run, self._executor)

    async def measure(self, run: Debate, job: RunControl) -> ControlResult:
        # Only the machine on which a test failed can tell whether that was by chance.
        if job.control is Control.RERUN:
            return await self._here.measure(run, job)
        if self._cluster is None or job.control not in _SHARED:
            return await self._measure_here(run, job)
        try:
            result, notes = await self._measure_there(run, job), self._executor.pool.notes
        except Elsewhere as why:
            result, notes = await self._measure_here(run, job), [f"controls ran here, as {why}"]
        return result.but(warnings=(*result.warnings, *notes))

    def close(self) -> None:
        self._local.close()

    async def _measure_there(self, run: Debate, job: RunControl) -> ControlResult:
        await self._executor.begin(job.control)
        result = await self._there.measure(run, job)
        if not _stands(result):
            return await self._measure_here(run, job)
        # --time-budget is not charged for a worker's setup, nor for one that was lost.
        spent_s = min(result.duration_s, round(sum(each.duration_s for each in result.runs), 3))
        return result.but(duration_s=spent_s)

    async def _measure_here(self, run: Debate, job: RunControl) -> ControlResult:
        if self._unrepeated and (doubt := await self._repeat_here(run)):
            fix = "Make the workers like this machine, or take `parallel` off that check."
            finding = NotRun(cause=doubt, fix=fix)
            return ControlResult(control=job.control, scope=job.scope, finding=finding)
        return await self._here.measure(run, job)

    async def _repeat_here(self, run: Debate) -> str | None:
        """Runs the checks that passed on workers, and says how one differs here, if any does.

        A control would take their failures for the fault of its isolation, and a worker's speed
        for the measure of a hang.
        """
        measured = dict(run.measured)
        for baseline in self._unrepeated:
            check, real = baseline.check, baseline.real
            try:
                seen = await self._local.run(Trial(check, timeout_s=run.plan.check_timeout_s))
            except IsolationFailed as error:
                return f"the tree could not be isolated: {error}"
            if found := difference(real, seen):
                return f"{check.id} passed on {real.result.worker}, but here {found}"
            measured[check.id] = replace(measured[check.id], result=seen.result)
        self._here, self._unrepeated = self._open(replace(run, measured=measured), self._local), []
        return None


def _stands(result: ControlResult) -> bool:
    """Whether there is nothing in it for a person to look at."""
    match result.finding:
        case Revert() as found:
            return found.outcome == "red" and not result.warnings
        case BaseTests() as found:
            odd = found.tests or found.removed_with_code or found.cannot_run
            return not (odd or result.warnings)
        case Canary(unloaded=unloaded):
            return not unloaded
        case Parts(parts=parts):
            return all(map(_is_covered, parts)) and not result.warnings
    return False


def _is_covered(part: Part) -> bool:
    is_noticed = part.grade in (PartGrade.WITNESSED, PartGrade.GUARDED, PartGrade.EXEMPT)
    is_missed = 2 * sum(each.is_noticed for each in part.breaks) < len(part.breaks)
    return is_noticed and not (is_missed or part.unrun or part.unentered or part.unwitnessed)


class _SharedExecutor:
    def __init__(
        self, cluster: Cluster, local: LocalExecutor, baselines: Sequence[Baseline]
    ) -> None:
        review = cluster.plan.review
        wanted = WITH_MUTANTS if review and review.mutants else ONE_AND_A_SPARE
        self.pool = WorkerPool(
            cluster.scheduler, partial(cluster.prove, baselines=baselines), wanted
        )
        self.route: Literal["overlay", "copy"] | None = None
        self._cluster, self._local = cluster, local
        self._real = {baseline.check.id: baseline.real for baseline in baselines}
        self._one_here = asyncio.Lock()
        self._sent: list[Trial] = []
        self._control = Control.PARTS

    @property
    def width(self) -> int:
        return max(self.pool.size, 1)

    async def begin(self, control: Control) -> None:
        """Returns once a worker is ready, so that the wait is not on the control's clock."""
        self._control = control
        await self._cluster.tree_archive()
        await self.pool.do(self._cluster.supply)

    async def run(self, trial: Trial) -> Observation:
        untimed, real = replace(trial, timeout_s=0), self._real[trial.check.id]
        is_base = trial.purpose == _ON_BASE and not real.result.worker
        is_second = untimed in self._sent
        # A gate is a question about what is installed where the checks really ran.
        if is_second or is_base or trial.check.gate:
            async with self._one_here:
                seen = await self._local.run(trial)
            self.route = self.route or self._local.route
            return seen
        self._cluster.require_sendable(trial)
        ran = await self.pool.do(lambda worker: self._cluster.run(worker, trial))
        self._sent.append(untimed)
        self.route = ran.route
        if self._control is Control.BASE_TESTS and _skips_more(ran.seen, real):
            raise Elsewhere(f"an old test was skipped on {ran.seen.result.worker}")
        return ran.seen

    async def do_failures_stand(self) -> bool:
        return await self._local.do_failures_stand()

    def close(self) -> None:
        pass


def _skips_more(seen: Observation, real: Observation) -> bool:
    has_others = seen.having(CaseOutcome.SKIPPED).keys() - real.having(CaseOutcome.SKIPPED).keys()
    return bool(has_others) or (seen.result.skipped or 0) > (real.result.skipped or 0)
