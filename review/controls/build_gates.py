"""`build_gates`: the base's type-check and build commands, on the change.

One that fails is tried on the base too. If it fails there, it shows nothing about the change.
"""

from reverdict.fsm.checks import CheckResult, CheckStatus
from reverdict.fsm.review.results import BuildGates
from reverdict.review.trials.context import Baseline, ReviewContext
from reverdict.review.trials.trial import Observation

_NEVER_RUN = Observation(CheckResult(status=CheckStatus.NOT_RUN, exit_code=None), "", ())


async def measure(context: ReviewContext, _: str) -> BuildGates:
    passed, failed, unusable = [], {}, []
    for gate in context.review.build_gates:
        baseline = Baseline(gate, _NEVER_RUN)
        seen = await context.run("types and build, new source", baseline, {})
        if seen.result.exit_code == 0:
            passed.append(gate.command)
            continue
        before = await context.run("types and build, old source", baseline, context.swaps.base())
        if before.result.exit_code == 0:
            failed[gate.command] = seen.cause
        else:
            unusable.append(gate.command)
            context.warn(f"`{gate.command}` fails on the base too, so it shows nothing")
    return BuildGates(passed=tuple(passed), failed=failed, unusable=tuple(unusable))
