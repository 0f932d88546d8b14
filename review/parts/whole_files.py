"""Measures what can only be tried as a whole: a data file, and what a file loses."""

from functools import lru_cache

from reverdict.fsm.review.change import ChangedFile
from reverdict.fsm.review.parts import Notice, Part, TriedEdit
from reverdict.fsm.review.results import Failure
from reverdict.review.change.hunks import line_hunks
from reverdict.review.parts.grading import MOST_WITNESSES
from reverdict.review.parts.judges import Judges
from reverdict.review.trials.panel import EditKind, Tried, is_crash
from reverdict.workspace.edits import Edits, File

_FEW_FILES = 2


async def data_part(judges: Judges, file: ChangedFile) -> Part:
    """Any edit to it is plain, and its one break is to empty it."""
    context, path = judges.context, file.path
    first, last = (file.lines[0][0], file.lines[-1][1]) if file.lines else (0, 0)
    old = judges.code.old.get(path) if file.old else None
    if file.renamed_from:
        old = context.versions.file("old", file.renamed_from)
    part = Part(path=path, name="", first=first, last=last, state="edited" if old else "added")
    if old and old != context.versions.file("new", path):
        tried = await judges.tries(EditKind.PUT_BACK, {path: old}, twice=True)
        if tried.notices:
            return part.but(runs=True, witnesses=tuple(tried.notices[:MOST_WITNESSES]))
        part = part.but(unwitnessed=(TriedEdit(line=first, before="", after=""),) * tried.is_clean)
    emptied = {path: context.versions.file("new", path, b"")}
    # A change may add a thousand files that no test reads, and one run can tell that of all.
    others = (
        p for p, parts in judges.code.parts.items() if parts is None and p in judges.code.untraced
    )
    every: Edits = {p: context.versions.file("new", p, b"") for p in others}
    tried = await judges.tries(EditKind.BREAK, every)
    if not tried.is_clean:
        tried = await judges.tries(EditKind.BREAK, emptied, twice=True)
    notice = next(iter(tried.notices), None) or _first_failure(tried)
    broken = TriedEdit(line=first, before=path, after="", notice=notice)
    return part.but(runs=True if notice else None, is_breakable=True, breaks=(broken,))


def _first_failure(tried: Tried) -> Notice | None:
    failure = next(iter(tried.failures), None)
    return Notice(test=failure.test, message=failure.message, by="crash") if failure else None


async def removed_part(judges: Judges, file: ChangedFile) -> Part:
    """Witnessed if an assertion fails with the removed code back, and nothing else put back."""
    context, path = judges.context, file.path
    # Mostly no test notices any of them, and one run can tell that of all.
    losing = [each for each in context.change.files if each.removed]
    tried = None
    if file.removed and len(losing) > _FEW_FILES and context.takes_shortcuts:
        every = {each.path: _with_what_it_lost(judges, each) for each in losing}
        tried = await judges.tries(EditKind.PUT_BACK, every)
    if not (tried and tried.is_clean):
        edits = {path: _with_what_it_lost(judges, file)}
        tried = await judges.tries(EditKind.PUT_BACK, edits, twice=True)
    failed = (f for f in tried.failures if f.how not in (Failure.DOES_NOT_LOAD, Failure.HANGS))
    # A crash may show only that the old code misses something else that the change took away.
    asserted = (each for each in failed if not is_crash(each.message))
    notices = [Notice(test=each.test, message=each.message, by="assertion") for each in asserted]
    name = ", ".join(name for name in file.removed if name != path)
    part = Part(path=path, name=name, first=0, last=0, state="removed")
    return part.but(witnesses=tuple(notices[:MOST_WITNESSES]))


def _with_what_it_lost(judges: Judges, file: ChangedFile) -> File | None:
    """Its other parts stay as they are."""
    versions, path = judges.context.versions, file.path
    old = judges.code.old.get(path) or versions.file("old", path)
    if not old or judges.code.parts.get(path, []) == []:
        return old
    return versions.file("new", path, _with_deleted_lines(old.content, versions.read("new", path)))


@lru_cache(maxsize=256)
def _with_deleted_lines(old: bytes, new: bytes) -> bytes:
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for was, now in reversed(line_hunks(before, after)):
        if not now:
            after[now.start : now.start] = before[was.start : was.stop]
    return b"".join(after)
