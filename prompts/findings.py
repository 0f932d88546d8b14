"""What the engine measured, in sentences for a model. A list is cut between its lines."""

from collections.abc import Collection, Iterator, Sequence

from reverdict.fsm.debate.state import Debate
from reverdict.fsm.review.parts import Part, Parts
from reverdict.fsm.review.results import BaseTests, Expectations, Finding, OldTest
from reverdict.reports.messages import parts
from reverdict.reports.messages.review import summed_up

_MOST_OLD_TESTS = 8
_MOST_BREAKS = 4


def in_words(finding: Finding) -> str:
    if isinstance(finding, Parts):
        return "\n".join(line for part in finding.parts for line in _part(part))
    tests: Sequence[OldTest] = finding.weakened if isinstance(finding, Expectations) else ()
    tests = finding.in_question if isinstance(finding, BaseTests) else tests
    shown = [
        f"  {t.test} ({t.fate}, and now {t.now}): {t.message}" for t in tests[:_MOST_OLD_TESTS]
    ]
    return "\n".join([summed_up(finding)[1], *shown])


def measured(run: Debate, files: Collection[str]) -> Iterator[str]:
    """The checks, the old tests, and the parts of these files."""
    for each in run.measurements:
        flaky = ", though only when it was run again" * each.was_flaky
        yield f"{each.check.id}: {each.status}{flaky}. {each.result.detail}".strip()
    results = [each.result for each in run.controls.values()]
    for result in results:
        if not isinstance(result.finding, Parts):
            yield f"{result.id}: {in_words(result.finding)}"
    for result in results:
        if isinstance(result.finding, Parts) and result.scope in files:
            yield from ("\n".join(_part(part)) for part in result.finding.parts)


def _part(part: Part) -> Iterator[str]:
    yield f"{part.place}, {part.state}: {parts.evidence(part)}"
    if part.unrun:
        yield f"  no test runs line {', '.join(map(str, dict.fromkeys(part.unrun)))}"
    for edit in [each for each in part.breaks if not each.is_noticed][:_MOST_BREAKS]:
        yield f"  no test notices {parts.broken(edit)}, at line {edit.line}"
