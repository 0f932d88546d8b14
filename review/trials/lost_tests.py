"""Finds old tests that ran on the base, and that the new source makes skip or vanish.

That takes a run on the base. To keep it short, only the suspects run: the tests that are written
down but did not run on the new source, and those that only the base makes at run time. Where it can
be done, the others are skipped, so that their ids still show.
"""

from collections import Counter
from dataclasses import replace

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.ecosystems import runner_named
from reverdict.review.change.suite import Focus, Narrowing, focus_of, joined
from reverdict.review.parts.judges import Judges
from reverdict.review.trials.context import Baseline, ReviewContext, takes_picks
from reverdict.review.trials.trial import Observation, name_of

QUICK_S = 5
"""A suite that is this quick runs whole, which also finds tests that are made at run time."""


async def lost_tests(
    context: ReviewContext, baseline: Baseline, old: Observation, judges: Judges | None
) -> list[Case]:
    """`old` is the run of the base's tests on the new source. With `judges`, none was edited."""
    if not baseline.real.names_its_tests:
        base = await _on_base(context, baseline, None)
        is_fewer = old.is_green and (base.result.cases or 0) > (old.result.cases or 0)
        return list(base.passed.values()) if is_fewer else []
    focus, runners = _suspects(context, old), set(baseline.real.result.runners)
    marker = runner_named(min(runners)).skip_marker if len(runners) == 1 else ""
    if marker or takes_picks(baseline.real):

        def listed(focus: Focus) -> Narrowing:
            if marker:
                return context.old_suite.listed(focus, old.files, marker)
            return Narrowing(picks=replace(context.old_suite.picked(focus), names_the_rest=True))

        if judges and not marker and await judges.panels.are_unaffected(baseline, listed(focus)):
            return []
        base = await _on_base(context, baseline, listed(focus))
        vanished = _missing(base.having(CaseOutcome.SKIPPED, CaseOutcome.PASSED), base, old)
        unproven = [case for case in vanished if case.id not in base.passed]
        wider = context.old_suite.focus_on((name_of(case), case.file) for case in unproven)
        if (both := joined(focus, wider)) != focus:
            base = await _on_base(context, baseline, listed(both))
    elif old.result.duration_s < QUICK_S:
        base = await _on_base(context, baseline, None)
    elif focus := joined(focus, await _making_fewer(context, baseline, old)):
        base = await _narrowly(context, baseline, focus, old)
    else:
        return []
    base, skipped = base.named_as_in(old), old.having(CaseOutcome.SKIPPED)
    lost = [case for id_, case in base.passed.items() if id_ in skipped]
    return lost + _missing(base.passed, base, old)


def _suspects(context: ReviewContext, old: Observation) -> Focus:
    suite = context.old_suite
    ran = {
        written
        for name, file in {(name_of(c), c.file) for c in (*old.passed.values(), *old.red.values())}
        for written in suite.find(name, file)
    }
    silent = focus_of(
        (p, t) for p, tests in suite.tests.items() for t in tests if (p, t) not in ran
    )
    skips = suite.focus_on((name_of(c), c.file) for c in old.having(CaseOutcome.SKIPPED).values())
    return joined(silent, skips)


async def _making_fewer(context: ReviewContext, baseline: Baseline, old: Observation) -> Focus:
    """The files that make more tests at run time on the base. Those are named there, not run."""
    suite = context.old_suite
    listings = suite.listings(old.files)
    makers: Focus = dict.fromkeys(listings)
    narrowing = context.narrow(suite, makers, old) or Narrowing()
    if not makers or not all(case.file for case in old.tests):  # it cannot name what it skips
        return makers
    listed = await _on_base(context, baseline, replace(narrowing, edits=narrowing.edits | listings))
    if not listed.is_green and not listed.tests:
        return makers
    named = listed.named_as_in(old)
    vanished = _missing(named.having(CaseOutcome.SKIPPED, CaseOutcome.PASSED), named, old)
    unlisted = listed.having(CaseOutcome.LOAD_ERROR).values()
    return {case.file: None for case in (*vanished, *unlisted) if case.file}


async def _narrowly(
    context: ReviewContext, baseline: Baseline, focus: Focus, old: Observation
) -> Observation:
    # The last test to run shows that narrowing did not make the command stop on its way.
    last = list(old.passed.values())[-1:]
    ending = context.old_suite.focus_on((name_of(case), case.file) for case in last)
    both = joined(focus, ending)
    base = await _on_base(context, baseline, context.narrow(context.old_suite, both, old))
    if last and last[0].id in base.passed:
        return base
    return await _on_base(context, baseline, None)


async def _on_base(
    context: ReviewContext, baseline: Baseline, narrowing: Narrowing | None
) -> Observation:
    # No short limit: what is lost may be the slow part of the suite.
    return await context.run("old tests, old source", baseline, context.swaps.base(), narrowing)


def _missing(cases: dict[str, Case], base: Observation, old: Observation) -> list[Case]:
    """Those that the new source has no id for. Ids may vary between runs, so counts decide."""
    unloaded = old.having(CaseOutcome.LOAD_ERROR)
    if any(case.file is None for case in unloaded.values()) or not (old.is_green or old.red):
        return []  # it stopped, and that is reported already
    then, now = (Counter(case.file for case in seen.cases.values()) for seen in (base, old))
    skipped_files = {c.file for c in old.having(CaseOutcome.SKIPPED).values() if c.id == c.file}
    broken_files = {case.file for case in unloaded.values()}
    return [
        case
        for id_, case in cases.items()
        if id_ not in old.cases and case.file not in broken_files
        if then[case.file] > now[case.file] or case.file in skipped_files
    ]
