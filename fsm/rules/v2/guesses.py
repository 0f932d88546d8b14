"""A test command that was only detected may be the wrong one, and its reason says when."""

from collections.abc import Iterator

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.reasons import Code, Reason
from reverdict.fsm.debate.state import ControlRule, Debate
from reverdict.fsm.review.results import Control, Rerun
from reverdict.fsm.rules.v1 import reasons
from reverdict.fsm.rules.v1.controls import CONTROLS

_RAN_NOTHING = (Code.CHECK_NOT_RUN, Code.CHECK_EMPTY)


def _guessed(run: Debate) -> list[str]:
    review = run.plan.review
    is_detected = review and run.plan.checks_from == "profile" and not review.caller_chose_checks
    return [check.id for check in run.plan.checks if not check.gate][:1] if is_detected else []


def _to_rerun(run: Debate) -> list[str]:
    unloaded = (id_ for id_ in _guessed(run) if run.measured[id_].status is CheckStatus.ERROR)
    return [*CONTROLS[Control.RERUN].scopes(run), *unloaded]


def from_checks(run: Debate) -> Iterator[Reason]:
    for each in reasons.from_checks(run):
        rerun = run.finding(Control.RERUN, each.subject)
        base_error = rerun.base_error if isinstance(rerun, Rerun) else ""
        is_doubted = each.subject in _guessed(run) and (base_error or each.code in _RAN_NOTHING)
        yield each.but(values=each.values | {"doubt": base_error}) if is_doubted else each


RERUN = ControlRule(_to_rerun, CONTROLS[Control.RERUN].reasons)
