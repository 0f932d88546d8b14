"""`parts`: for each part of one changed file, what runs it and what notices it."""

import posixpath

from reverdict.ecosystems import ecosystem_of
from reverdict.fsm.review.change import ChangedFile, Kind
from reverdict.fsm.review.parts import Part, Parts
from reverdict.review.parts.grading import Grading
from reverdict.review.parts.judges import Judges
from reverdict.review.parts.whole_files import data_part, removed_part
from reverdict.review.trials.context import ReviewContext, can_mark
from reverdict.review.trials.panel import EditKind


async def measure(context: ReviewContext, path: str) -> Parts:
    file = next(file for file in context.change.files if file.path == path)
    judges = await Judges.of(context)
    found = await _changed(judges, file) if Kind.SOURCE in file.kinds and file.new else []
    if file.removed or not file.new:
        found.append(await removed_part(judges, file))
    if any(part.runs for part in found):
        context.marks.add(path)
    return Parts(parts=tuple(found))


async def _changed(judges: Judges, file: ChangedFile) -> list[Part]:
    if (parts := judges.code.parts[file.path]) is None:
        return [await data_part(judges, file)]
    found = [await Grading(judges, file.path, part).result() for part in parts]
    if found and not any(part.runs for part in found) and _may_be_data(judges, file.path):
        # Mostly nothing reads any of them, and one run can tell that of all.
        unloaded = (path for path in judges.code.untraced if _may_be_data(judges, path))
        emptied = {path: judges.context.versions.file("new", path, b"") for path in unloaded}
        if not (await judges.tries(EditKind.BREAK, emptied)).is_clean:
            as_data = await data_part(judges, file)
            return [as_data] if as_data.runs else found
    return found


def _may_be_data(judges: Judges, path: str) -> bool:
    """Code that no check loads may be read as text by code in another language, as a template is.

    Not if a test names the file: one that searches the source for a phrase runs none of it.
    """
    context, name = judges.context, posixpath.basename(path).encode()
    tests = context.new_suite.tests
    return (
        can_mark(path)
        and path not in context.marks
        and any(ecosystem_of(test) is not ecosystem_of(path) for test in tests)
        and not any(name in context.new_suite.text(test) for test in tests)
    )
