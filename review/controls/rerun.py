"""Runs a check's failed tests once more, to tell a flaky failure from a real or an old one."""

from reverdict.checks.cases import CaseOutcome
from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.review.results import Rerun
from reverdict.review.change.commands import for_base
from reverdict.review.trials.context import Baseline, ReviewContext
from reverdict.review.trials.failures import gist
from reverdict.review.trials.trial import Observation

_PURPOSE = "failed tests, once more"


async def measure(context: ReviewContext, check: str) -> Rerun:
    baseline = context.counted[check]
    real = baseline.real
    # Where the runner names only its failures, the whole command stands for them.
    real = real if real.names_its_tests else real.as_one_test()
    if not real.red:
        return Rerun()
    if not real.having(CaseOutcome.LOAD_ERROR) and await _pass_now(context, baseline, real):
        return Rerun(flaky=tuple(real.red))
    if for_base(baseline.check, context.versions, {}) != baseline.check:
        return Rerun()
    narrowing = context.narrow(context.old_suite, real.red.values(), real)
    limit_s = context.patience_s(real)
    base = await context.run(
        "old tests, old source", baseline, context.swaps.base(), narrowing, timeout_s=limit_s
    )
    old = tuple(id_ for id_ in real.red if id_ in base.red)
    said = (base.cause or "it fails") if len(old) == len(real.red) else ""
    return Rerun(preexisting=old, base_error=gist(said))


async def _pass_now(context: ReviewContext, baseline: Baseline, real: Observation) -> bool:
    """Alone first, which is quick. Then among the others, as a failure may depend on those."""
    if narrowing := context.narrow(context.new_suite, real.red.values(), real):
        alone = await context.run(_PURPOSE, baseline, {}, narrowing, like=real)
        if alone.red.keys() & real.red.keys():
            return False
    whole = await context.run(_PURPOSE, baseline, {}, like=real)
    return whole.result.status is CheckStatus.PASSED and real.red.keys() <= whole.passed.keys()
