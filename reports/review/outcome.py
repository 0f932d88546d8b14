"""A review's part of the outcome: the change, and what each control found."""

from collections.abc import Iterable, Iterator

from pydantic import Field

from reverdict.fsm.debate.state import Debate
from reverdict.fsm.record import Record
from reverdict.fsm.review.change import ChangedFile, Kind, Rename, Review
from reverdict.fsm.review.gaps import Lack, Totals
from reverdict.fsm.review.parts import Part, PartGrade
from reverdict.fsm.review.results import (
    BaseTests,
    BuildGates,
    Concern,
    Control,
    ControlResult,
    Expectations,
    OldTest,
    Revert,
)
from reverdict.reports.messages import parts
from reverdict.reports.messages.review import summed_up
from reverdict.reports.plain import listed


class FileEntry(ChangedFile):
    state: str
    """`added`, `edited`, `renamed` or `removed`."""


class ChangeEntry(Record):
    base: str
    base_name: str
    kinds: tuple[Kind, ...]
    refactor: bool
    files: tuple[FileEntry, ...]
    renames: tuple[Rename, ...]
    diff: str
    """The blob that holds the diff."""


class ControlEntry(ControlResult):
    outcome: str
    """One word, such as `red`, `weak` or `green` for `revert`, and `not_run` for any control."""
    summary: str


class PartEntry(Part):
    grade_: PartGrade = Field(alias="grade")
    lacks: tuple[Lack, ...]
    """What of it keeps the change from CONFIRM, or would but for a waiver."""
    summary: str


def part_entries(run: Debate) -> tuple[PartEntry, ...]:
    gaps = [gap for reason in run.all_reasons for gap in reason.values.get("gaps", ())]
    return tuple(
        PartEntry(
            **dict(part),
            grade_=part.grade,
            lacks=tuple(gap.lack for gap in gaps if gap.part is part),
            summary=parts.evidence(part),
        )
        for part in (*run.parts, *_exempt_by_policy(run))
    )


def _exempt_by_policy(run: Debate) -> Iterator[Part]:
    for file in run.plan.review.change.having(Kind.NO_TEST_NEEDED) if run.plan.review else ():
        state = "removed" if not file.new else "edited" if file.old else "added"
        yield Part(path=file.path, name="", first=0, last=0, state=state, exempt="policy")


def old_tests_in(controls: Iterable[ControlEntry]) -> list[OldTest]:
    """Those that a person must look at."""
    found = [each.finding for each in controls]
    failing = (test for each in found if isinstance(each, BaseTests) for test in each.in_question)
    return [
        *failing,
        *(t for each in found if isinstance(each, Expectations) for t in each.weakened),
    ]


def concerns_in(controls: Iterable[ControlEntry]) -> list[Concern]:
    found = (each.finding for each in controls if isinstance(each.finding, Expectations))
    return [concern for each in found for concern in each.concerns]


def change_entry(review: Review) -> ChangeEntry:
    change = review.change
    return ChangeEntry(
        base=change.base,
        base_name=change.base_name,
        kinds=tuple(kind for kind in Kind if change.having(kind)),
        refactor=review.refactor,
        files=tuple(FileEntry(**dict(file), state=file.status) for file in change.files),
        renames=change.renames,
        diff=review.diff,
    )


def control_entry(result: ControlResult) -> ControlEntry:
    outcome, summary = summed_up(result.finding)
    return ControlEntry(**dict(result), outcome=outcome, summary=summary)


def shown_of(run: Debate, review: Review) -> str:
    """For the headline of a CONFIRM: what was shown."""
    change = review.change
    if run.parts:
        said = (parts.grades(run.parts), parts.figures(Totals.of(run.parts)), "the old tests pass")
        shown = "as a refactor: " * review.refactor + "; ".join(filter(None, said))
    elif review.refactor and change.packages:
        shown = "as a refactor: the old tests pass, and the checks load every changed file"
    elif change.packages:
        reverts = [run.finding(Control.REVERT, package) for package in change.packages]
        is_weak = any(isinstance(each, Revert) and each.outcome == "weak" for each in reverts)
        fails = "when the new code is broken" if is_weak else "without the change"
        shown = f"a test fails {fails}, and the old tests still pass"
    elif change.only_removes:
        shown = "it removes only what nothing names, and the other old tests still pass"
    elif run.finding(Control.BASE_TESTS):
        shown = "no source changed, and the old tests still pass"
    elif change.having(Kind.NO_TEST_NEEDED):
        shown = "no source changed"
    elif change.having(Kind.SCRIPT):
        shown = "no source changed, and the checks run the changed scripts"
    else:
        shown = "no behaviour changed"
    return shown


def exceptions(review: Review) -> Iterator[str]:
    change = review.change
    if renamed := [_renamed(each) for each in change.renames if each.is_public]:
        yield f"public names change: {listed(renamed, 4)}"
    if exempt := [file.path for file in change.having(Kind.NO_TEST_NEEDED)]:
        yield f"by policy, no test is needed for {listed(exempt, 3)}"


def _renamed(rename: Rename) -> str:
    return f"{rename.name} to {rename.now if rename.now != rename.name else rename.now_at}"


def not_measured(run: Debate, review: Review) -> list[str]:
    """The changed files that no check reads, such as a Dockerfile or a workflow."""
    found = run.finding(Control.BUILD_GATES)
    passed = found.passed if isinstance(found, BuildGates) else ()
    read = {path for gate in review.build_gates if gate.command in passed for path in gate.paths}
    configuration = (file for file in review.change.files if file.kinds == (Kind.BUILD,))
    return [file.path for file in configuration if not file.is_judge and file.path not in read]
