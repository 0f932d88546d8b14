"""Code that no grammar reads is one part, which is tried hunk by hunk and line by line.

What looks like a comment is only a guess here, so it never exempts a file. It spares a line from
being tried by itself.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, zip_longest

from reverdict.ecosystems.language import Splice
from reverdict.review.change.hunks import LineHunk, line_hunks
from reverdict.review.parts.edits import Edit
from reverdict.review.parts.finding import ChangedPart
from reverdict.review.parts.plain import PlainEdit

_REMARK = re.compile(rb"\s*($|#[\s#]|//|/\*|\*[\s/]|--\s|;|%+\s)")
_WORD = re.compile(rb"""(?x) "[^"]*" | \w[\w.]* | [-+*/%<>=!~&|]+ | \S""")
_VALUE = re.compile(rb"""(?i)["\d]|[-+*/%<>=!~&|]+$|(true|false|and|or)$""")
_NUMBER = re.compile(rb"0|[1-9]\d{0,15}")
_PAIRS = (b"== !=", b"< <=", b"> >=", b"+ -", b"* /", b"&& ||", b"and or", b"true false")
_SWAPS = {a: b for pair in _PAIRS for a, b in (pair.split(), pair.split()[::-1])}
_MOST_HUNKS, _MOST_LINES = 16, 200


def unparsed_part(old: bytes | None, new: bytes) -> ChangedPart:
    before, after = (old or b"").splitlines(keepends=True), new.splitlines(keepends=True)
    text, hunks = _Lines(after), line_hunks(before, after)
    changed = [n for hunk in hunks for n in hunk.new or range(hunk.new.start, len(after))[:1]]
    code = [number for number in changed if not _REMARK.match(after[number])] or changed
    rows = [list(text.breaks(number)) for number in code[:: len(code) // _MOST_LINES + 1]]
    first, last = (changed[0] + 1, changed[-1] + 1) if changed else (0, 0)
    part = ChangedPart("", first, last, "edited" if old else "added")
    part.breaks = [edit for turn in zip_longest(*rows) for edit in turn if edit]
    if old and old != new:
        part.put_backs = [Edit(first, "", "", (Splice(0, len(new), old),))]
        swaps = [edit for hunk in hunks for edit in text.swapped_values(before, hunk)]
        others = (text.put_back(before, hunk) for hunk in hunks if _is_code(before, after, hunk))
        part.plain = [*swaps, *[PlainEdit(edit, False) for edit in others][:_MOST_HUNKS]]
        part.plain = part.plain or [PlainEdit(part.put_backs[0], False)]
    return part


def _is_code(before: Sequence[bytes], after: Sequence[bytes], hunk: LineHunk) -> bool:
    lines = (*(before[n] for n in hunk.old), *(after[n] for n in hunk.new))
    return not all(map(_REMARK.match, lines))


class _Lines:
    def __init__(self, lines: Sequence[bytes]) -> None:
        self.lines, self.starts = lines, [0, *accumulate(map(len, lines))]

    def put_back(self, before: Sequence[bytes], hunk: LineHunk) -> Edit:
        return self._edit(hunk.new, b"".join(before[number] for number in hunk.old))

    def swapped_values(self, before: Sequence[bytes], hunk: LineHunk) -> Iterator[PlainEdit]:
        """The lines in which nothing but a literal or an operator differs."""
        for was, now in zip(hunk.old, hunk.new, strict=False):
            old, new = _WORD.findall(before[was]), _WORD.findall(self.lines[now])
            differing = [
                w for pair in zip(old, new, strict=False) if len({*pair}) > 1 for w in pair
            ]
            is_swap = len(old) == len(new) and differing and all(map(_VALUE.match, differing))
            if is_swap and not _REMARK.match(self.lines[now]):
                yield PlainEdit(self._edit(range(now, now + 1), before[was]), True)

    def breaks(self, number: int) -> Iterator[Edit]:
        line, span = self.lines[number], range(number, number + 1)
        for word in _WORD.finditer(line):
            other = _SWAPS.get(word[0])
            if _NUMBER.fullmatch(word[0]):
                other = b"%d" % (int(word[0]) + 1)
            elif word[0].startswith(b'"') and len(word[0]) > 1:
                other = b'"X' + word[0][1:]
            if other:
                yield self._edit(span, line[: word.start()] + other + line[word.end() :])
        yield self._edit(span, b"\n")

    def _edit(self, span: range, text: bytes) -> Edit:
        now = b"".join(self.lines[span.start : span.stop])
        splice = Splice(self.starts[span.start], self.starts[span.stop], text)
        before, after = (each.decode(errors="replace").strip() for each in (now, text))
        return Edit(span.start + 1, before, after, (splice,))
