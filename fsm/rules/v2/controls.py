"""The controls of version 2, and the reasons that they give as one for many files."""

from collections.abc import Iterator, Mapping

from reverdict.fsm.debate.reasons import Code, Reason, reason
from reverdict.fsm.debate.state import ControlRule, Debate
from reverdict.fsm.review.change import content_digest
from reverdict.fsm.review.results import Canary, Control, NotRun
from reverdict.fsm.rules.v1 import controls as v1
from reverdict.fsm.rules.v2 import expectations, guesses, parts, project

CONTROLS: Mapping[Control, ControlRule] = {
    Control.RERUN: guesses.RERUN,
    Control.BUILD_GATES: project.BUILD_GATES,
    Control.PARTS: parts.PARTS,
    Control.REVERT: parts.REVERT,
    Control.BASE_TESTS: expectations.BASE_TESTS,
    Control.EXPECTATIONS: expectations.EXPECTATIONS,
    # After those, as their runs have mostly left the marks that it needs.
    Control.CANARY: ControlRule(v1.CONTROLS[Control.CANARY].scopes),
    Control.BLANK_CONTEXT: v1.CONTROLS[Control.BLANK_CONTEXT],
}


def from_controls(run: Debate) -> Iterator[Reason]:
    yield from (each for each in v1.from_controls(run) if each.code is not Code.CONTROL_NOT_RUN)
    yield from _not_run(run)
    yield from _not_loaded(run)


def _not_run(run: Debate) -> Iterator[Reason]:
    """A person may accept a review that measured less, of that very change."""
    left = [each for each in run.controls.values() if isinstance(each.result.finding, NotRun)]
    if left:
        review, whys = run.plan.review, {each.result.id: each.result.finding for each in left}
        content = content_digest(review.change.files, sorted(whys)) if review else None
        yield reason(Code.CONTROL_NOT_RUN, "", [each.seq for each in left], content, whys=whys)


def _not_loaded(run: Debate) -> Iterator[Reason]:
    review, found = run.plan.review, run.finding(Control.CANARY)
    if review and isinstance(found, Canary) and found.unloaded:
        paths = {each.path for each in found.unloaded}
        causes = sorted([each.path, each.cause] for each in found.unloaded)
        content = content_digest((f for f in review.change.files if f.path in paths), causes)
        seq = run.controlled(Control.CANARY).seq
        yield reason(Code.CHANGE_NOT_LOADED, "", [seq], content, files=found.unloaded)
