"""The edits to try on markup that shares a file with code, such as a component's template."""

from itertools import zip_longest

from reverdict.ecosystems.language import Language, Splice
from reverdict.review.change.hunks import line_hunks
from reverdict.review.parts.edits import Edit


def markup_edits(language: Language, old: bytes, new: bytes) -> tuple[list[Edit], list[Edit]]:
    """One that puts back each run of changed lines, and the breaks of those lines."""
    before, after = language.markup(old), language.markup(new)

    def edit(lines: list[Splice], at: int, text: bytes) -> Edit:
        splices = (Splice(at, at, text), *(Splice(line.start, line.end, b"") for line in lines))
        texts = (b"".join(line.text for line in lines), text)
        now, then = (each.decode(errors="replace").strip() for each in texts)
        return Edit(new.count(b"\n", 0, at) + 1, now, then, splices)

    hunks, changed = [], []
    for was, now in line_hunks(*([line.text.strip() for line in side] for side in (before, after))):
        lines = after[now.start : now.stop]
        at = lines[0].start if lines else after[now.start - 1].end if now.start else 0
        hunks.append(edit(lines, at, b"".join(before[number].text for number in was)))
        changed += lines
    rows = ([edit([n], n.start, text) for text in language.broken_markup(n.text)] for n in changed)
    breaks = [each for turn in zip_longest(*rows) for each in turn if each]
    return hunks, breaks or [edit([line], line.start, b"") for line in changed]
