"""The diff that agents get. It holds nothing that a model may not see."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from reverdict.fsm.review.change import Change, ChangedFile, Kind
from reverdict.review.change.hunks import LineHunk, line_hunks
from reverdict.review.change.versions import Versions, is_text
from reverdict.workspace.keys import holds_private_key, is_key_like
from reverdict.workspace.text import decode

MOST_CHARS = 200_000
_LEAST_FILE_CHARS = 20_000
_CONTEXT = 3
_ORDER = (Kind.SOURCE, Kind.TESTS, Kind.REMOVAL, Kind.BUILD, Kind.SCRIPT, Kind.ANNOTATIONS)


@dataclass(frozen=True)
class Diff:
    text: str
    unseen: tuple[str, ...]


def write_diff(versions: Versions, change: Change, withheld: Callable[[str], str | None]) -> Diff:
    parts, unseen, room = [], [], MOST_CHARS
    files = in_reading_order(change)
    for number, file in enumerate(files):
        old = versions.read("old", file.renamed_from or file.path)
        new = versions.read("new", file.path)
        if why := why_unseen(file, old, new, withheld):
            unseen.append(f"{file.path} ({why})")
            continue
        share = min(room, max(room // (len(files) - number), _LEAST_FILE_CHARS))
        text = _unified(file, decode(old), decode(new))
        if len(text) > share:
            added, removed = text.count("\n+") - 1, text.count("\n-")
            text = text[: text.rfind("\n@@ ", 0, share) + 1]  # whole hunks, so that it still parses
            unseen.append(f"{file.path} (clipped, +{added} -{removed} in all)")
        parts.append(text)
        room -= len(text)
    return Diff("".join(parts), tuple(unseen))


def in_reading_order(change: Change) -> list[ChangedFile]:
    """Source and tests come first, so that a lock file is what gets clipped."""
    moved = {file.renamed_from for file in change.files}
    return sorted((file for file in change.files if file.path not in moved), key=_rank)


def _rank(file: ChangedFile) -> int:
    return next((rank for rank, kind in enumerate(_ORDER) if kind in file.kinds), len(_ORDER))


def why_unseen(
    file: ChangedFile, old: bytes, new: bytes, withheld: Callable[[str], str | None]
) -> str | None:
    if not (is_text(old) and is_text(new)):
        return "binary or very large"
    if any(map(is_key_like, (file.path, file.renamed_from or file.path))):
        return "its name is that of a key file"
    if holds_private_key(decode(old)) or holds_private_key(decode(new)):
        return "it holds a private key"
    return withheld(file.path) if file.new else None


def _unified(file: ChangedFile, old: str, new: str) -> str:
    source = file.renamed_from or (file.path if file.old else None)
    head = [
        f"--- {quoted(f'a/{source}') if source else '/dev/null'}",
        f"+++ {quoted(f'b/{file.path}') if file.new else '/dev/null'}",
    ]
    return "".join(f"{line}\n" for line in (*head, *_with_context(lines_of(old), lines_of(new))))


def _with_context(old: Sequence[str], new: Sequence[str]) -> Iterator[str]:
    groups: list[list[LineHunk]] = []
    for hunk in line_hunks(old, new):
        if groups and hunk.old.start - groups[-1][-1].old.stop <= 2 * _CONTEXT:
            groups[-1].append(hunk)
        else:
            groups.append([hunk])
    for group in groups:
        first, last = group[0], group[-1]
        above, below = min(_CONTEXT, first.old.start), min(_CONTEXT, len(old) - last.old.stop)
        was, now = (
            _place(a.start - above, b.stop + below) for a, b in zip(first, last, strict=True)
        )
        yield f"@@ -{was} +{now} @@"
        done = first.old.start - above
        for hunk in group:
            yield from (f" {line}" for line in old[done : hunk.old.start])
            yield from (f"-{old[number]}" for number in hunk.old)
            yield from (f"+{new[number]}" for number in hunk.new)
            done = hunk.old.stop
        yield from (f" {line}" for line in old[done : done + below])


def _place(start: int, stop: int) -> str:
    size = stop - start
    return str(stop) if size == 1 else f"{start + bool(size)},{size}"


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def quoted(path: str) -> str:
    return path if path.isprintable() else ascii(path)
