"""Whether an agent's `quote` really stands at its `evidence`: `path:line`, `path:first-last`, or
a spreadsheet's `path:Sheet!D8`.

White space and a few lines of offset are forgiven; other words are not. A file that no model may
see is "no such file", so that citations cannot be used to guess at what it holds.
"""

import re
import unicodedata
from typing import Protocol

from reverdict.fsm.project import Citation
from reverdict.workspace.office import cells_in
from reverdict.workspace.view import Withheld

LINES_FORGIVEN = 3
_LINES_AROUND = 8
_MOST_LINES_SHOWN = 80

_EVIDENCE = re.compile(
    r"(?P<path>.+?)(?::|#(?=L)) ?L?(?P<first>[0-9]{1,9})(?::[0-9]{1,9})?"
    r"(?: ?[-\u2013] ?L?(?P<last>[0-9]{1,9}))?",
    re.DOTALL,
)
_CELLS = re.compile(
    r"(?P<path>.+?):'?(?P<sheet>[^:]+?)'?!(?P<cells>[A-Z$]{1,5}[0-9]{1,7}(:[A-Z$]{1,5}[0-9]{1,7})?)",
    re.IGNORECASE,
)
_TYPOGRAPHY = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--", "\u00ad\u200b\ufeff"
)


class Files(Protocol):
    def read(self, path: str) -> str:
        """Raises `Withheld`."""


def check_citation(view: Files, evidence: str, quote: str) -> Citation:
    wanted = _squeezed(quote)
    if not evidence.strip() or not wanted:
        return Citation.MISSING
    if (cited := _place(evidence)) is None:
        return Citation.MALFORMED
    if cited.re is _EVIDENCE and not 1 <= _lines(cited)[0] <= _lines(cited)[1]:
        return Citation.MALFORMED
    try:
        lines = view.read(cited["path"]).split("\n")
    except Withheld:
        return Citation.NO_SUCH_FILE
    if cited.re is _CELLS:
        rows = cells_in(lines, cited["sheet"], cited["cells"]).values()
        found = _is_among(wanted, [_squeezed(cell) for row in rows for cell in row])
        return Citation.FOUND if found else Citation.WRONG_QUOTE
    first, last = _lines(cited)
    # A quote must start near the cited lines. It may run on past them.
    start, end = max(first - 1 - LINES_FORGIVEN, 0), last + LINES_FORGIVEN
    near = _squeezed("".join(lines[start:end]))
    after = _squeezed("".join(lines[end : end + len(quote)]))
    found = 0 <= (near + after).find(wanted) < len(near)
    return Citation.FOUND if found else Citation.WRONG_QUOTE


def cited_path(evidence: str) -> str:
    """Empty for what is no citation."""
    cited = _place(evidence)
    return cited["path"].removeprefix("./") if cited else ""


def cited_text(view: Files, evidence: str) -> str:
    """What really stands there and nearby, with its lines numbered. Empty if there is no such."""
    if (cited := _place(evidence)) is None:
        return ""
    try:
        lines = view.read(cited["path"]).removesuffix("\n").split("\n")
    except Withheld:
        return ""
    if cited.re is _CELLS:
        indexes = list(cells_in(lines, cited["sheet"], cited["cells"]))
        first, last = (
            min(indexes, default=len(lines) + _LINES_AROUND) + 1,
            max(indexes, default=0) + 1,
        )
    else:
        first, last = _lines(cited)
    near = range(max(first - _LINES_AROUND, 1), min(last + _LINES_AROUND, len(lines)) + 1)
    return "\n".join(f"{number}| {lines[number - 1]}" for number in near[:_MOST_LINES_SHOWN])


def _place(evidence: str) -> re.Match[str] | None:
    text = evidence.strip().strip("`")
    return _CELLS.fullmatch(text) or _EVIDENCE.fullmatch(text)


def _lines(cited: re.Match[str]) -> tuple[int, int]:
    return int(cited["first"]), int(cited["last"] or cited["first"])


def _is_among(wanted: str, cells: list[str]) -> bool:
    """A figure must be a whole cell, though it may have separators: 120 is not in 1200."""
    if re.fullmatch(r"-?[\d,.]+", wanted):
        return wanted in cells or wanted.replace(",", "") in cells
    return any(wanted.strip("|") in joint.join(cells) for joint in ("|", ""))


def _squeezed(text: str) -> str:
    return "".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).split())
