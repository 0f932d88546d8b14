"""Reasons about the project around the code: its gates, data, build and policy."""

from collections.abc import Iterable, Iterator

from reverdict.fsm.debate.reasons import Code, Reason, reason
from reverdict.fsm.debate.state import Controlled, ControlRule, Debate
from reverdict.fsm.review.change import FileFault, Review, content_digest
from reverdict.fsm.review.results import BuildGates
from reverdict.fsm.rules.v1.controls import if_green


def from_files(run: Debate) -> Iterator[Reason]:
    if review := run.plan.review:
        yield from _about(review, Code.CHECKS_CHANGED, "weakened", review.weakened_gates)
        yield from _about(review, Code.FILE_BROKEN, "", review.broken)
        if paths := review.needs_person:
            content = content_digest(file for file in review.change.files if file.path in paths)
            yield reason(Code.NEEDS_PERSON, "", [1], content, paths=paths)


def _about(
    review: Review, code: Code, subject: str, faults: Iterable[FileFault]
) -> Iterator[Reason]:
    if paths := {fault.path for fault in faults}:
        content = content_digest((f for f in review.change.files if f.path in paths), sorted(paths))
        yield reason(code, subject, [1], content, faults=faults)


def _build_failed(run: Debate, controlled: Controlled) -> Iterator[Reason]:
    if isinstance(found := controlled.result.finding, BuildGates) and found.failed:
        yield reason(Code.BUILD_FAILED, "", [controlled.seq], failed=found.failed)


BUILD_GATES = ControlRule(
    if_green(lambda _, review: [""] * bool(review.build_gates)), _build_failed
)
