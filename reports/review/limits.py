"""What a review's verdict does not cover, and what a reader should know. Neither changes it."""

from collections.abc import Iterator

from reverdict.fsm.debate.state import Debate
from reverdict.fsm.review.change import Kind, Review
from reverdict.fsm.review.results import Canary, Control, Mutants, Rerun, Revert
from reverdict.reports.messages.parts import broken
from reverdict.reports.plain import listed


def limits_of(run: Debate, review: Review) -> Iterator[str]:
    change, canary = review.change, run.finding(Control.CANARY)
    unloaded = {each.path for each in canary.unloaded} if isinstance(canary, Canary) else set()
    for part in run.parts:
        for edit in (
            edit for edit in part.breaks if edit.before != part.path and not edit.is_noticed
        ):
            yield f"{part.path}:{edit.line}: no test notices {broken(edit)}"
        if part.unrun and part.runs:
            yield f"{part.path}:{listed([*map(str, part.unrun)], 8, ',')}: no test runs this"
    for package in () if run.parts else change.packages:
        revert, mutants = (run.finding(name, package) for name in (Control.REVERT, Control.MUTANTS))
        needed = {*revert.needed} if isinstance(revert, Revert) else set()
        if isinstance(mutants, Mutants):
            needed |= {mutant.path for mutant in mutants.killed}
            for each in mutants.survivors:
                tests = "no test notices" if review.mutants else "the new tests do not notice"
                yield f"{each.path}:{each.line}: {tests} `{each.before}` becoming `{each.after}`"
            if review.mutants and mutants.untried:
                yield f"{mutants.untried} more mutants were not tried"
        if isinstance(revert, Revert) and revert.witnesses:
            for file in change.source_of(package):
                if file.path not in needed | unloaded:
                    yield f"{file.place}: no red test is known to need this part of the change"
    if isinstance(canary, Canary):
        for file in change.having(Kind.SCRIPT):
            if file.new and file.path not in {*canary.loaded, *unloaded}:
                yield f"{file.path}: no check was seen to run this script"


def control_warnings(run: Debate) -> Iterator[str]:
    review = run.plan.review
    if review and review.unseen and not all(seat.is_rules for seat in run.plan.seats.values()):
        yield f"not shown whole to the agents: {listed(review.unseen)}"
    for result in (each.result for each in run.controls.values()):
        yield from result.warnings
        if review and isinstance(result.finding, Rerun):
            flaky = result.finding.flaky
            if waived := [test for test in flaky if review.is_quarantined(test)]:
                yield f"flaky, and quarantined by the base's reverdict.toml: {listed(waived)}"
