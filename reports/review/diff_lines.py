"""Reads the diff that a review stored."""

import re
from typing import NamedTuple

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


class DiffLine(NamedTuple):
    kind: str
    """`hunk`, `add`, `del` or `same`."""
    old: int | None
    new: int | None
    text: str


def new_lines(diff: str) -> dict[tuple[str, int], str]:
    files = read_diff(diff).items()
    return {(name[2:], line.new): line.text for name, lines in files for line in lines if line.new}


def read_diff(diff: str) -> dict[str, list[DiffLine]]:
    """A hunk's own counts say where it ends, so that code which looks like a header stays code."""
    files: dict[str, list[DiffLine]] = {}
    lines: list[DiffLine] = []
    name = ""
    old = new = old_left = new_left = 0
    for text in diff.split("\n"):
        if (old_left > 0 or new_left > 0) and text[:1] in ("+", "-", " "):
            in_old, in_new = text[0] != "+", text[0] != "-"
            kind = "same" if in_old and in_new else "add" if in_new else "del"
            lines.append(DiffLine(kind, old if in_old else None, new if in_new else None, text[1:]))
            old, old_left = old + in_old, old_left - in_old
            new, new_left = new + in_new, new_left - in_new
        elif hunk := _HUNK.match(text):
            old, old_left, new, new_left = (int(number or 1) for number in hunk.groups())
            lines.append(DiffLine("hunk", None, None, hunk[0]))
        elif text.startswith("--- "):
            name = text[4:]
        elif text.startswith("+++ "):
            lines = files[name if text == "+++ /dev/null" else text[4:]] = []
    return files
