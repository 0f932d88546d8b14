"""Nothing that was checked before is checked less, unless a person accepts just that."""

from collections.abc import Iterator

from reverdict.fsm.debate.reasons import Code, Reason, reason
from reverdict.fsm.debate.state import Controlled, ControlRule, Debate
from reverdict.fsm.review.change import Kind, Review, content_digest
from reverdict.fsm.review.results import BaseTests, Control, Expectations, OldTest
from reverdict.fsm.rules.v1.controls import CONTROLS, if_green


def _in_question(run: Debate) -> list[OldTest]:
    found = run.finding(Control.BASE_TESTS)
    return found.in_question if isinstance(found, BaseTests) else []


def _if_old_tests_change(run: Debate, review: Review) -> list[str]:
    edits_tests = any(file.old or file.is_judge for file in review.change.having(Kind.TESTS))
    is_measured = isinstance(run.finding(Control.BASE_TESTS), BaseTests)
    return [""] if is_measured and (edits_tests or _in_question(run)) else []


def from_old_tests(run: Debate) -> Iterator[Reason]:
    review, found = run.plan.review, run.finding(Control.EXPECTATIONS)
    weakened = found.weakened if isinstance(found, Expectations) else ()
    if not (review and (tests := [*_in_question(run), *weakened])):
        return
    # Where it is not known what they rest on, the whole change stands for that.
    concerns = found.concerns if isinstance(found, Expectations) else ()
    is_known = isinstance(found, Expectations) and all(test.content for test in tests)
    files = () if is_known else review.change.having(Kind.SOURCE, Kind.TESTS, Kind.REMOVAL)
    facts = sorted([test.test, test.fate, test.content or ""] for test in tests)
    content = content_digest(files, facts, sorted(each.content for each in concerns))
    both = (Control.BASE_TESTS, Control.EXPECTATIONS)
    events = [each.seq for job, each in run.controls.items() if job.control in both]
    yield reason(Code.EXPECTATIONS_CHANGED, "", events, content, tests=tests)


def _if_tests_can_differ(run: Debate, review: Review) -> list[str]:
    """A file that needs no test may be vendored code, which can make one skip."""
    is_vendored = any(file.executable for file in review.change.having(Kind.NO_TEST_NEEDED))
    return [""] if is_vendored else list(CONTROLS[Control.BASE_TESTS].scopes(run))


def _no_longer_starts(run: Debate, controlled: Controlled) -> Iterator[Reason]:
    reasons = CONTROLS[Control.BASE_TESTS].reasons(run, controlled)
    return (each for each in reasons if each.code is Code.CHECKS_CHANGED)


BASE_TESTS = ControlRule(if_green(_if_tests_can_differ), _no_longer_starts)
EXPECTATIONS = ControlRule(if_green(_if_old_tests_change))
