"""Takes an earlier review's controls for a change that has since differed only in its documents."""

import posixpath
from collections.abc import Callable, Iterable
from pathlib import Path

from reverdict.checks.cases import Case, load_cases
from reverdict.fsm.checks import CheckResult
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.record import Digest, digest_of, to_json, to_utf8
from reverdict.fsm.review.change import ChangedFile, EarlierControls, Kind, Review
from reverdict.fsm.review.results import Canary, Control, ControlResult, NotRun
from reverdict.review.change.base import open_repository
from reverdict.review.change.suite import Suite
from reverdict.review.change.versions import Versions
from reverdict.review.trials.executor import takes_shortcuts


def with_earlier_controls(
    plan: DebatePlan, earlier: Debate, its_plan: DebatePlan, read: Callable[[Digest], bytes]
) -> DebatePlan:
    """`its_plan` is the earlier run's, unmasked as the new one still is."""
    now, then = plan.review, its_plan.review
    if not (now and then and takes_shortcuts() and _terms(plan, now) == _terms(its_plan, then)):
        return plan
    results = [each.result for each in earlier.controls.values()]
    has_drifted = any(look.tree != earlier.plan.tree for _, look in earlier.looks)
    differing = {*now.change.files} ^ {*then.change.files}
    if has_drifted or any(map(_blames_the_setup, results)) or not _are_unread(differing, plan, now):
        return plan
    checks = {
        each.check.id: results_digest(each.result, load_cases(read(each.tests)))
        for each in earlier.measurements
        if each.tests and not each.check.gate
    }
    controls = tuple(
        each.but(runs=(), duration_s=0.0, measured_in=each.measured_in or earlier.id)
        for each in results
        if not each.warnings and each.control is not Control.BLANK_CONTEXT
    )
    return plan.but(review=now.but(earlier=EarlierControls(checks=checks, controls=controls)))


def results_digest(result: CheckResult, cases: Iterable[Case]) -> Digest:
    """What is installed is no part of a plan, so each check must give these same results again."""
    outcomes = sorted([case.id, case.outcome, str(case.retried)] for case in cases)
    return digest_of(to_utf8(to_json([result.status, result.cases, result.skipped, outcomes])))


def _terms(plan: DebatePlan, review: Review) -> object:
    settings = (plan.protocol, plan.tool_version, plan.checks, plan.sandbox, plan.check_timeout_s)
    return settings, review.change.base, review.mutants, review.quarantine, review.build_gates


def _blames_the_setup(result: ControlResult) -> bool:
    """That may have been mended with no edit."""
    found = result.finding
    is_unloaded = isinstance(found, Canary) and bool(found.unloaded)
    return is_unloaded or isinstance(found, NotRun) or result.control is Control.RERUN


def _are_unread(files: set[ChangedFile], plan: DebatePlan, review: Review) -> bool:
    """Whether they are documents that no test names."""
    if any(file.kinds != (Kind.DOCS,) or not file.new for file in files):
        return False
    versions = Versions.of(open_repository(Path(plan.root)), review.change)
    suites = [Suite(versions, side, review.change) for side in ("old", "new")] if files else []
    names = {to_utf8(posixpath.basename(file.path)) for file in files}
    return not any(name in s.text(path) for s in suites for path in s.tests for name in names)
