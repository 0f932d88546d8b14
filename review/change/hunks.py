"""Where two lists of lines differ. Git finds that in a moment, where difflib can take minutes."""

import re
from collections.abc import Hashable, Sequence
from typing import NamedTuple

from reverdict.workspace.git import Repository
from reverdict.workspace.temporary import temporary_folder

_HEADER = re.compile(rb"(?m)^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")
_DIFF = ("diff", "--no-index", "--no-color", "--unified=0", "--inter-hunk-context=0")


class LineHunk(NamedTuple):
    """The lines `old` give way to the lines `new`. Either may be none."""

    old: range
    new: range


def line_hunks(old: Sequence[Hashable], new: Sequence[Hashable]) -> list[LineHunk]:
    if not (old and new):
        return [LineHunk(range(len(old)), range(len(new)))] if old or new else []
    # Git gets a number for each line, so that no secret is written out.
    numbers = {line: b"%d\n" % number for number, line in enumerate({*old, *new})}
    with temporary_folder() as folder:
        for name, lines in (("old", old), ("new", new)):
            (folder / name).write_bytes(b"".join(numbers[line] for line in lines))
        patch = Repository(folder, folder, "").run(
            *_DIFF, "--diff-algorithm=histogram", "--no-indent-heuristic", "old", "new", ok=(0, 1)
        )
    return [LineHunk(_span(a, b), _span(c, d)) for a, b, c, d in _HEADER.findall(patch)]


def _span(first: bytes, count: bytes) -> range:
    """Of no lines, git names the line before."""
    start, size = int(first), int(count or 1)
    return range(start - 1, start - 1 + size) if size else range(start, start)
