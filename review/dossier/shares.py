"""Splits a change among critics, by file. No code is left out: a long file goes to several."""

from collections.abc import Callable, Iterator, Sequence

from reverdict.ecosystems import ecosystem_of, language_of
from reverdict.fsm.debate.dossier import Dossier, Share
from reverdict.fsm.record import Digest
from reverdict.fsm.review.change import Change, ChangedFile, Kind
from reverdict.review.change.diff import in_reading_order, quoted, why_unseen
from reverdict.review.change.versions import Versions
from reverdict.review.dossier.callers import Callers
from reverdict.review.dossier.excerpts import FileExcerpt, excerpt_of
from reverdict.workspace.git import split_names
from reverdict.workspace.view import View

SHARE_CHARS = 80_000
_DATA_CHARS = 20_000
"""The most that is shown of a file which is not the project's own code, such as a lock file."""
_OWN = {Kind.SOURCE, Kind.TESTS, Kind.REMOVAL, Kind.SCRIPT, Kind.BUILD}
_MOST_PACKAGES = 150


def dossier_of(
    versions: Versions, change: Change, view: View, keep: Callable[[str], Digest]
) -> Dossier:
    excerpts: dict[str, FileExcerpt] = {}
    unseen, shares = [], [list[tuple[str, str]]()]
    for file in in_reading_order(change):
        old = versions.read("old", file.renamed_from or file.path)
        new = versions.read("new", file.path)
        if why := why_unseen(file, old, new, view.withheld):
            unseen.append(f"{file.path} ({why})")
            continue
        excerpts[file.path] = excerpt_of(file, old, new)
        is_code = bool(_OWN & {*file.kinds}) and (file.executable or bool(language_of(file.path)))
        pieces = list(
            _pieces(file, excerpts[file.path].rows, SHARE_CHARS if is_code else _DATA_CHARS)
        )
        if pieces[1:] and not is_code:
            unseen.append(f"{file.path} (clipped)")
        for piece in pieces if is_code else pieces[:1]:
            if shares[-1] and len(piece) + sum(len(text) for _, text in shares[-1]) > SHARE_CHARS:
                shares.append([])
            shares[-1].append((file.path, piece))
    source = [f.path for f in change.having(Kind.SOURCE, Kind.REMOVAL) if f.path in excerpts]
    changed = {path: excerpts[path].functions for path in source}
    callers = Callers(versions, changed, {p: e.shown for p, e in excerpts.items()}, view.withheld)

    def share(pieces: Sequence[tuple[str, str]]) -> Share:
        files, diff = tuple(dict(pieces)), "".join(text for _, text in pieces)
        return Share(files=files, diff=keep(diff), callers=keep(callers.of(files)))

    finders = {find for path in excerpts for find in ecosystem_of(path).packages}
    packages = sorted({name for find in finders for name in find(versions.root)}, key=str.casefold)
    more = len(packages) - _MOST_PACKAGES
    return Dossier(
        messages=keep(_messages(versions, change)),
        installed=", ".join(packages[:_MOST_PACKAGES]) + f", and {more} more" * (more > 0),
        shares={f"share-{number}": share(each) for number, each in enumerate(shares, start=1)},
        unseen=tuple(unseen),
    )


def _pieces(file: ChangedFile, rows: Sequence[str], room: int) -> Iterator[str]:
    """Cut between lines only, as half of a secret would not be masked."""
    moved = f" from {quoted(file.renamed_from)}" if file.renamed_from else ""
    head = f"=== {quoted(file.path)} ({file.status}{moved})"
    piece, size = [head], len(head)
    for row in rows:
        if piece[1:] and size + len(row) >= room:
            yield "\n".join([*piece, "... (the file goes on)", ""])
            piece, size = [f"{head}, continued"], len(head)
        piece.append(row)
        size += len(row) + 1
    yield "\n".join([*piece, ""])


def _messages(versions: Versions, change: Change) -> str:
    form = ("-z", "--reverse", "--no-merges", "--no-show-signature", "--format=%B")
    log = versions.repository.run("log", *form, f"{change.base}..HEAD", "--")
    return "\n\n---\n\n".join(each.strip() for each in split_names(log))
