"""For each control: what it found, and the reasons that follow from it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, assert_never

from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.review.change import ChangedFile, FileFault
from reverdict.fsm.review.parts import PartGrade, Parts
from reverdict.fsm.review.results import (
    BaseTests,
    BlankContext,
    BuildGates,
    Canary,
    Cause,
    Expectations,
    Finding,
    Mutants,
    NotRun,
    OldTest,
    OldTestFate,
    Rerun,
    Revert,
    Unloaded,
)
from reverdict.reports.messages import parts
from reverdict.reports.page import counted
from reverdict.reports.plain import listed

Words = tuple[str, str]
"""What is wrong, and what would settle it."""

_WORST_LAST = (
    PartGrade.EXEMPT,
    PartGrade.WITNESSED,
    PartGrade.GUARDED,
    PartGrade.UNGUARDED,
    PartGrade.NOT_RUN,
)
_FATES = {
    OldTestFate.WEAKENED: ("notices less than it did", "notice less than they did"),
    OldTestFate.FAILS: ("fails on the new source", "fail on the new source"),
    OldTestFate.LOST: (
        "ran on the base, but is skipped or gone on the new source",
        "ran on the base, but are skipped or gone on the new source",
    ),
    OldTestFate.DROPPED: ("still passes, but no longer runs", "still pass, but no longer run"),
}


def summed_up(finding: Finding) -> tuple[str, str]:
    match finding:
        case NotRun():
            return "not_run", finding.cause
        case Rerun(flaky=flaky) if flaky:
            return "flaky", f"passed when run once more: {listed(flaky)}"
        case Rerun(preexisting=old):
            return "red", "the failure stands" + f"; pre-existing: {listed(old)}" * bool(old)
        case Revert():
            return finding.outcome, _about_revert(finding)
        case BaseTests():
            return "red" if finding.in_question else "green", _about_base_tests(finding)
        case Canary(unloaded=unloaded) if unloaded:
            return "not_loaded", f"not loaded: {listed([each.path for each in unloaded])}"
        case Canary(loaded=loaded):
            return "loaded", f"the checks load {listed(loaded)}" if loaded else "nothing is missing"
        case Mutants(killed=killed):
            tried = counted(len(finding.mutants), "small break")
            return "killed" if killed else "survived", f"the tests notice {len(killed)} of {tried}"
        case BlankContext(noticed_by=checks) if checks:
            return "red", f"{listed(checks)} fails with the context files emptied"
        case BlankContext():
            return "green", "every check passes with the context files emptied"
        case Parts(parts=found):
            worst = max(
                (each.grade for each in found), key=_WORST_LAST.index, default=PartGrade.EXEMPT
            )
            return worst, parts.grades(found)
        case Expectations():
            return "red" if finding.weakened else "green", _about_expectations(finding)
        case BuildGates(failed=failed) if failed:
            return "red", f"fails with the change: {listed(list(failed))}"
        case BuildGates():
            lists = {"passes": finding.passed, "fails on the base too": finding.unusable}
            return "green", "; ".join(
                f"{how}: {listed(all_)}" for how, all_ in lists.items() if all_
            )
        case _:
            assert_never(finding)


def _about_revert(revert: Revert) -> str:
    strong = [witness for witness in revert.witnesses if witness.how.is_strong]
    if strong:
        return f"the old source fails {counted(len(strong), 'test')}"
    if revert.witnesses:
        return f"the old source only lacks a name for {counted(len(revert.witnesses), 'test')}"
    return "no test fails on the old source"


def _about_base_tests(found: BaseTests) -> str:
    said = [f"the new source passes {counted(found.passed, 'old test')}"]
    for fate, words in ((OldTestFate.FAILS, "fails"), (OldTestFate.LOST, "skips or loses")):
        said += [f"{words} {len(found.having(fate))}"] if found.having(fate) else []
    dropped, added = len(found.having(OldTestFate.DROPPED)), sum(found.added.values())
    swapped = f"; the change drops {dropped} and adds {added}" if dropped else ""
    gone = len(found.removed_with_code)
    return " and ".join(said) + swapped + f"; {gone} went with the removed code" * bool(gone)


def _about_expectations(found: Expectations) -> str:
    if not found.compared:
        return "no old test that still passes checks less"
    tried = f"{counted(found.breaks, 'break')}, and {found.untried:,} more were not tried"
    return f"{len(found.weakened)} of {counted(found.compared, 'edited test')} weakened, on {tried}"


def _not_run(control: str, why: NotRun | None = None, whys: Mapping[str, NotRun] = {}) -> Words:
    """Under version 1 of the rules, each control has a reason of its own."""
    alike: dict[NotRun, list[str]] = {}
    for id_, each in ({control: why} if why else whys).items():
        alike.setdefault(each, []).append(id_)
    said = [
        f"{listed(ids)} {'were' if ids[1:] else 'was'} not run: {each.cause}"
        for each, ids in alike.items()
    ]
    return "; ".join(said), " ".join(dict.fromkeys(each.fix for each in alike))


def _flaky(_: str, command: str, tests: Sequence[str]) -> Words:
    return (
        f"`{command}` failed, and passed when run once more: {listed(tests)}",
        "Make the test steady; or, if it is known to be flaky, list its id under `quarantine` in "
        "the [review] table of the base's reverdict.toml.",
    )


def _unwitnessed(_: str, **values: Any) -> Words:
    return parts.unwitnessed(**values) if "gaps" in values else _unwitnessed_package(**values)


def _unwitnessed_package(files: Sequence[ChangedFile], breaks: int | None) -> Words:
    """Under version 1 of the rules."""
    lines = listed([file.place + ("" if file.new else " (removed)") for file in files])
    detail = f"no test fails without the change to {lines}"
    if breaks is not None:
        tried = f"and notice none of {breaks} small breaks of it"
        tried = tried if breaks else "and it holds no behaviour that could be broken"
        detail = f"the tests need only the names that the change adds to {lines}, {tried}"
    return detail, (
        "Add a test that fails without these lines. If no behaviour is meant to change, review it "
        "with --refactor."
    )


def _expectations(_: str, tests: Sequence[OldTest]) -> Words:
    said = []
    for fate, (of_one, of_many) in _FATES.items():
        ids = [test.test for test in tests if test.fate is fate]
        if len(ids) == 1:
            said.append(f"an old test {of_one}: {ids[0]}")
        elif ids:
            said.append(f"{len(ids)} old tests {of_many}: {listed(ids)}")
    return "; ".join(said), (
        "Compare each old test with what became of it. If the change means to expect something "
        "else, a person must accept that; if not, it hides a regression."
    )


def _not_loaded(_: str, file: Unloaded | None = None, files: Sequence[Unloaded] = ()) -> Words:
    """Under version 1 of the rules, each file has a reason of its own."""
    files = [file] if file else files
    unreached = [each for each in files if each.cause is Cause.NEVER_REACHED]
    together = [each.but(path=listed([f.path for f in unreached], 10)) for each in unreached[:1]]
    words = [*map(_unloaded, [*together, *(each for each in files if each not in unreached)])]
    details, settles = zip(*words, strict=True)
    return listed(details, separator="; "), " ".join(dict.fromkeys(settles))


def _unloaded(file: Unloaded) -> Words:
    match file.cause:
        case Cause.NEVER_REACHED:
            settle = "Add a test that imports or runs it, or name a check that does with --seal."
            return f"the checks never load {file.path}", settle
        case Cause.OTHER_COPY:
            return f"the checks never load {file.path}: they get another copy, {file.detail}", (
                "Make the tests use the working tree: install it with `pip install -e .`, link "
                "the workspace, or build it in the check's `setup`."
            )
        case Cause.NOT_INSTALLED:
            settle = "Install the change's dependencies, then review it again."
            return f"the checks ran without what {file.path} asks for: {file.detail}", settle
        case Cause.IGNORED_IMPORT:
            return (
                f"{file.path} imports {file.detail}, which git ignores, so it won't be committed",
                "Take it out of .gitignore, or add it with `git add -f`.",
            )


def _faults(faults: Sequence[FileFault]) -> str:
    return listed([f"{each.path}: {each.problem}" for each in faults], separator="; ")


def _file_broken(_: str, faults: Sequence[FileFault]) -> Words:
    return _faults(faults), "Mend the file. If it is meant to be so, a person must accept that."


def _build_failed(_: str, failed: Mapping[str, str]) -> Words:
    said = [
        f"`{command}` passes on the base, and fails now: {why}" for command, why in failed.items()
    ]
    return "; ".join(said), "Fix what it reports, then run it again."


def _checks_changed(_: str, why: str = "", faults: Sequence[FileFault] = ()) -> Words:
    if faults:
        settle = "Undo that. If it is meant, a person must accept it."
        return f"the change makes the project check less: {_faults(faults)}", settle
    return why, (
        "A change cannot pick its own judge. Read its checks; if they are right, name them with "
        "--seal, or merge them first."
    )


def _needs_person(_: str, paths: Sequence[str]) -> Words:
    return (
        f"the project's policy has a person read every change to {listed(paths, 10)}",
        "Read the change, and accept it.",
    )


def _cannot_fail(_: str, paths: Sequence[str]) -> Words:
    return (
        f"every check still passes with {listed(paths)} emptied, so none depends on what is there",
        "Make a check read its figures from the documents, and fail if they are wrong.",
    )


MESSAGES: dict[Code, Callable[..., Words]] = {
    Code.CONTROL_NOT_RUN: _not_run,
    Code.CHECK_FLAKY: _flaky,
    Code.CHANGE_UNWITNESSED: _unwitnessed,
    Code.EXPECTATIONS_CHANGED: _expectations,
    Code.CHANGE_NOT_LOADED: _not_loaded,
    Code.CHECKS_CHANGED: _checks_changed,
    Code.CODE_REMOVED: parts.removed,
    Code.FILE_BROKEN: _file_broken,
    Code.NEEDS_PERSON: _needs_person,
    Code.BUILD_FAILED: _build_failed,
    Code.CHECK_CANNOT_FAIL: _cannot_fail,
}
