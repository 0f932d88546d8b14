"""Runs the control that the core asks for, from nothing but the log and the folder."""

from collections.abc import Callable
from importlib import import_module

from reverdict.checks.cases import load_cases
from reverdict.checks.measured import Measured
from reverdict.fsm.debate.jobs import RunControl
from reverdict.fsm.debate.measurements import Measurement
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.record import Digest
from reverdict.fsm.review.results import Control, ControlResult, Finding, control_id
from reverdict.review.change.base import open_repository
from reverdict.review.change.swaps import Swaps
from reverdict.review.change.versions import Versions
from reverdict.review.reuse import results_digest
from reverdict.review.trials.context import Baseline, CannotControl, ControlContext, ReviewContext
from reverdict.review.trials.executor import Executor, LocalExecutor
from reverdict.review.trials.surroundings import Surroundings
from reverdict.review.trials.trial import Observation


class Controls:
    def __init__(self, run: Debate, here: Surroundings, executor: Executor | None = None) -> None:
        plan, review = run.plan, run.plan.review
        root, env, masker, _, cache = here
        self._executor = executor or LocalExecutor(
            root, env, masker, sandbox=plan.sandbox, cache=cache
        )
        self._context = ControlContext(self._executor, plan.check_timeout_s)
        if review:
            versions = Versions.of(open_repository(root), review.change)
            swaps = Swaps(versions, review.change, plan.checks)
            self._context = ReviewContext(self._executor, plan.check_timeout_s, review, swaps)
        self._context.root = root
        self._context.counted = {each.check.id: each for each in baselines_of(run, here)}
        self._earlier: dict[str, ControlResult] = {}
        if review and review.earlier:
            seen = ((id_, each.real) for id_, each in self._context.counted.items())
            if review.earlier.checks == {id_: results_digest(r.result, r.tests) for id_, r in seen}:
                self._earlier = {each.id: each for each in review.earlier.controls}

    async def measure(self, run: Debate, job: RunControl) -> ControlResult:
        if earlier := self._earlier.get(control_id(job.control, job.scope)):
            return earlier
        context = self._context
        context.debate = run
        context.baselines = [context.counted[each.check.id] for each in run.controllable]
        context.marks |= {path for each in run.controls.values() for path in each.result.marks}
        budget_s = run.plan.review.time_budget_s if run.plan.review else None
        spent_s = sum(each.result.duration_s for each in run.controls.values())
        left_s = None if budget_s is None else budget_s - spent_s
        return await context.measure(job.control, job.scope, lambda: self._find(job), left_s)

    def close(self) -> None:
        self._executor.close()

    async def _find(self, job: RunControl) -> Finding:
        """Each control is the `measure` of the module that has its name."""
        if not self._context.baselines and job.control is not Control.RERUN:
            raise CannotControl("no counted check ran to its end", "Mend the checks first.")
        control = import_module(f"reverdict.review.controls.{job.control}")
        finding: Finding = await control.measure(self._context, job.scope)
        return finding


def baselines_of(run: Debate, here: Surroundings) -> list[Baseline]:
    return [_baseline(each, here.read) for each in run.measurements if not each.check.gate]


def _baseline(measured: Measurement, read: Callable[[Digest], bytes]) -> Baseline:
    cases = load_cases(read(measured.tests)) if measured.tests else []
    real = Measured(measured.result, read(measured.output).decode(), cases)
    return Baseline(measured.check, Observation.of(measured.check, real))
