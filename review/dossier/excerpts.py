"""One file's change as a critic reads it: each changed function entire, and every line numbered."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from reverdict.ecosystems import grammar_of
from reverdict.fsm.review.change import ChangedFile, Kind
from reverdict.review.change.diff import lines_of
from reverdict.review.change.hunks import LineHunk, line_hunks
from reverdict.review.parts.outline import outline_of
from reverdict.workspace.text import decode

_AROUND = 6
_AROUND_IN_A_LONG_FUNCTION = 60
_LONG_FUNCTION = 400
_SHORT_FILE = 120


class Span(NamedTuple):
    name: str
    lines: range
    """Counted from 0."""


@dataclass(frozen=True)
class FileExcerpt:
    rows: Sequence[str]
    shown: frozenset[int]
    """The lines of the new version that it holds."""
    functions: Sequence[str]
    """The names of those that the change edits or removes."""


def functions_in(path: str, content: bytes) -> list[Span]:
    grammar = grammar_of(path)
    outline = grammar and outline_of(grammar, content)
    return [
        Span(each.name, range(each.node.start_point[0], each.node.end_point[0] + 1))
        for each in (outline.functions.values() if outline else ())
    ]


def excerpt_of(file: ChangedFile, old: bytes, new: bytes) -> FileExcerpt:
    before, after = lines_of(decode(old)), lines_of(decode(new))
    hunks = line_hunks(before, after)
    was, now = functions_in(file.path, old), functions_in(file.path, new)
    is_short = Kind.SOURCE in file.kinds and len(after) <= _SHORT_FILE
    shown = set(range(len(after)) if is_short else ())
    names: list[str] = []
    for hunk in hunks:
        edited = [each.name for each in was if _meets(each.lines, hunk.old)]
        around = [each for each in now if _meets(each.lines, hunk.new) or each.name in edited]
        names += edited
        is_long = any(len(each.lines) > _LONG_FUNCTION for each in around)
        margin = _AROUND_IN_A_LONG_FUNCTION if is_long else _AROUND
        shown.update(
            range(max(hunk.new.start - margin, 0), min(hunk.new.stop + margin, len(after)))
        )
        shown.update(*(each.lines for each in around if len(each.lines) <= _LONG_FUNCTION))
    rows = list(_rows(before, after, hunks, shown))
    return FileExcerpt(rows, frozenset(shown), list(dict.fromkeys(names)))


def _meets(function: range, changed: range) -> bool:
    """Where no line is changed, it is the place between two lines."""
    return changed.start < function.stop and function.start < changed.stop


def _rows(
    before: Sequence[str], after: Sequence[str], hunks: Sequence[LineHunk], shown: set[int]
) -> Iterator[str]:
    removed = {hunk.new.start: hunk.old for hunk in hunks}
    added = {number for hunk in hunks for number in hunk.new}
    for number in range(len(after) + 1):
        yield from (f"-{old + 1}| {before[old]}" for old in removed.get(number, ()))
        if number < len(after) and number in shown:
            yield f"{'+' if number in added else ' '}{number + 1}| {after[number]}"
        elif number < len(after) and number - 1 in shown:
            yield "..."
