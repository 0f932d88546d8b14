"""A review's diff, marked with what the controls saw.

A mark claims no more than was measured. A file is tested only if no part of it lacks a test.
Under version 1 of the rules, `revert` speaks only of a whole file.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from reverdict.fsm.debate.rulings import Fate
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.review.change import ChangedFile, Kind
from reverdict.fsm.review.parts import Part, PartGrade, Parts
from reverdict.fsm.review.results import Canary, Cause, Control, Mutant, Mutants, Revert
from reverdict.reports.debate.outcome import DebateOutcome, ObjectionEntry
from reverdict.reports.messages.parts import broken
from reverdict.reports.messages.review import summed_up
from reverdict.reports.page import counted
from reverdict.reports.places import Place, cited_place
from reverdict.reports.review.diff_lines import DiffLine, read_diff
from reverdict.reports.review.outcome import PartEntry

_WHOLE = re.compile(r"(.*), \+(\d+) -(\d+) in all")
_STARTS_CODE = re.compile(r"\s*(?![#*]|/[/*])\S.*\w")
_TESTED = (PartGrade.WITNESSED, PartGrade.GUARDED)
_LOADING = (Cause.NEVER_REACHED, Cause.OTHER_COPY)


class Mark(NamedTuple):
    tone: str
    word: str
    text: str
    link: str | None = None


_RAN = Mark("quiet", "ran", "A passing test runs this.")
_NOT_RUN = Mark("unsure", "not run", "No passing test runs this.")


class MarkedLine(NamedTuple):
    kind: str
    old: int | None
    new: int | None
    text: str
    label: Mark | None
    """What was measured of this line, in a word."""
    notes: Sequence[Mark]


@dataclass(frozen=True)
class FileDiff:
    file: ChangedFile
    id: str
    mark: Mark | None
    lines: list[MarkedLine]
    unseen: str | None
    """Why the log does not hold all of its diff."""
    counts: tuple[int, int] | None
    """The lines that it adds and removes. None where the log cannot tell."""
    matters: bool
    """A reason is about it."""

    def anchor(self, place: Place) -> str:
        """Of the first row at that place or after it, or else of the file."""
        for number, line in enumerate(self.lines):
            is_reached = place.first and line.new and line.new >= place.first
            if is_reached or (place.on_base and line.old and line.old >= place.on_base):
                return f"{self.id}-{number}"
        return self.id


def file_diffs(
    run: Debate, outcome: DebateOutcome, diff: str, places: Sequence[Place]
) -> list[FileDiff]:
    """First those that the reasons are about, at these places, then source, then tests."""
    review = run.plan.review
    if review is None:
        return []
    by_header, marks = read_diff(diff), _line_marks(run, outcome.objections)
    moved = {file.renamed_from for file in review.change.files}
    unseen = dict(note.removesuffix(")").rpartition(" (")[::2] for note in review.unseen)
    ranks = {path: rank for rank, path in enumerate(dict.fromkeys(p.path for p in places))}
    parts: defaultdict[str, list[PartEntry]] = defaultdict(list)
    for part in outcome.parts:
        parts[part.path].append(part)

    def rank(file: ChangedFile) -> tuple[int, bool, bool]:
        kinds = file.kinds
        return ranks.get(file.path, len(ranks)), Kind.SOURCE not in kinds, Kind.TESTS not in kinds

    diffs: list[FileDiff] = []
    for file in sorted((each for each in review.change.files if each.path not in moved), key=rank):
        lines, own = by_header.get(_header(file), []), parts[file.path]
        why, counts = _counted(lines, unseen.get(file.path))
        labels = dict(label for part in own for label in _ran(part, lines))
        marked = [
            _marked(s, labels.get(s.new or 0), marks.get((file.path, s.new), ())) for s in lines
        ]
        mark, id_ = _file_mark(run, file, own), f"file-{len(diffs) + 1}"
        diffs.append(FileDiff(file, id_, mark, marked, why, counts, file.path in ranks))
    return diffs


def _counted(
    lines: Sequence[DiffLine], unseen: str | None
) -> tuple[str | None, tuple[int, int] | None]:
    if unseen is None:
        kinds = Counter(line.kind for line in lines)
        return None, (kinds["add"], kinds["del"])
    whole = _WHOLE.fullmatch(unseen)
    return (whole[1], (int(whole[2]), int(whole[3]))) if whole else (unseen, None)


def _ran(part: Part, lines: Sequence[DiffLine]) -> Iterator[tuple[int, Mark]]:
    """Only the first line of an unrun statement is known, so the rest of one gets no mark."""
    if part.exempt or part.runs is None or not part.statements:
        return
    own = [
        (line.new, len(line.text) - len(line.text.lstrip()))
        for line in lines
        if line.kind == "add" and line.new and part.first <= line.new <= part.last
        if _STARTS_CODE.match(line.text)
    ]
    unrun, depth = {*part.unrun}, None
    for (number, indent), (following, _) in pairwise([*own, (0, 0)]):
        if number in unrun or (not part.runs and depth is not None):
            depth = indent if depth is None else min(depth, indent)
            yield number, _NOT_RUN
        elif part.runs and (depth is None or (indent <= depth and following not in unrun)):
            depth = None
            yield number, _RAN


def _marked(line: DiffLine, ran: Mark | None, marks: Sequence[Mark]) -> MarkedLine:
    """The worst that was measured of it gives the label."""
    noticed = [each.text for each in marks if each.tone == "good"]
    notes = [each for each in marks if each.tone != "good"]
    label = next((each for each in notes if not each.link), ran)
    if noticed and label in (None, _RAN):
        label = Mark("good", f"{counted(len(noticed), 'break')} caught", "; ".join(noticed))
    return MarkedLine(*line, label, notes)


def _header(file: ChangedFile) -> str:
    name = f"{'b' if file.new else 'a'}/{file.path}"
    return name if name.isprintable() else ascii(name)


def _file_mark(run: Debate, file: ChangedFile, parts: Sequence[PartEntry]) -> Mark | None:
    canary = run.finding(Control.CANARY)
    revert, mutants = (
        run.finding(name, file.package) for name in (Control.REVERT, Control.MUTANTS)
    )
    unloaded = canary.unloaded if isinstance(canary, Canary) else ()
    if any(each.path == file.path and each.cause in _LOADING for each in unloaded):
        return Mark("unsure", "never loaded", "The checks never load this file.")
    if isinstance(found := run.finding(Control.PARTS, file.path), Parts) and found.parts:
        text = summed_up(found)[1]
        is_tested = any(each.grade in _TESTED for each in parts)
        if any(each.lacks for each in parts):
            return Mark("unsure", "partly tested" if is_tested else "not tested", text)
        if any(each.state == "removed" and not each.witnesses for each in parts):
            return Mark("unsure", "removes code", text)
        return Mark("good", "tested", text) if is_tested else Mark("quiet", "needs no test", text)
    if Kind.SOURCE not in file.kinds:
        return None
    if isinstance(revert, Revert):
        tried = mutants.mutants if isinstance(mutants, Mutants) else ()
        return _witness_mark(file, revert, [each for each in tried if each.path == file.path])
    if isinstance(canary, Canary) and file.path in canary.loaded:
        return Mark("quiet", "loaded", "The checks load this file. No test was run without it.")
    return Mark("quiet", "not measured", "No control measured whether a test needs this change.")


def _witness_mark(file: ChangedFile, revert: Revert, mutants: Sequence[Mutant]) -> Mark:
    is_needed = revert.outcome == "red" and file.path in revert.needed
    noticed = sum(each.killed_by is not None for each in mutants)
    breaks = f"The tests notice {noticed} of {counted(len(mutants), 'small break')} of it."
    if revert.outcome == "green":
        return Mark("unsure", "not tested", "No test fails without the change.")
    if noticed < len(mutants):
        return Mark("unsure", "partly tested" if is_needed or noticed else "not tested", breaks)
    if is_needed:
        text = "A test fails without this file's change, though it may not need every line."
        return Mark("good", "tested", text)
    if mutants:
        return Mark("good", "tested", breaks)
    if revert.outcome == "red":
        text = "A test fails without the change as a whole. It is not known to need this file."
        return Mark("quiet", "not measured alone", text)
    return Mark("unsure", "not tested", "No test is known to need what this file's change does.")


def _line_marks(
    run: Debate, objections: Sequence[ObjectionEntry]
) -> Mapping[tuple[str, int | None], list[Mark]]:
    marks: defaultdict[tuple[str, int | None], list[Mark]] = defaultdict(list)
    for path, line, mark in _marked_lines(run, objections):
        marks[path, line].append(mark)
    return marks


def _marked_lines(
    run: Debate, objections: Sequence[ObjectionEntry]
) -> Iterator[tuple[str, int | None, Mark]]:
    for part in run.parts:
        for line in part.unentered:
            yield part.path, line, Mark("unsure", "not entered", "No test reaches this handler.")
        for edit in part.unwitnessed:
            text = "The tests still pass when this edit is undone."
            yield part.path, edit.line, Mark("unsure", "edit not tested", text)
        for edit in part.breaks if part.name else ():
            if edit.notice and edit.is_noticed:
                mark = Mark("good", "noticed", f"{broken(edit)} fails {edit.notice.test}")
            else:
                mark = Mark("unsure", "break missed", f"No assertion fails with {broken(edit)}")
            yield part.path, edit.line, mark
    for controlled in run.controls.values():
        finding = controlled.result.finding
        for mutant in finding.mutants if isinstance(finding, Mutants) else ():
            change = f"`{mutant.before}` becoming `{mutant.after}`"
            if mutant.killed_by:
                mark = Mark("good", "noticed", f"{change} fails {mutant.killed_by}")
            else:
                mark = Mark("unsure", "break missed", f"The tests still pass with {change}")
            yield mutant.path, mutant.line, mark
    # An objection from an earlier run cites lines that may have moved since.
    for each in (each for each in objections if not run.objections[each.id].is_carried):
        if each.fate not in (Fate.DISMISSED, Fate.FIXED) and (place := cited_place(each)):
            tone = "bad" if each.fate is Fate.UPHELD else "unsure" if each.fate.stands else "quiet"
            word = each.fate if each.fate.stands else each.severity
            yield (
                place.path,
                place.first,
                Mark(tone, word, each.problem, each.id),
            )
