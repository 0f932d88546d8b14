"""Edits outside functions, such as to tables, that a slow suite is asked about at once.

Any test may read such a value, so only a run of them all can tell that none notices an edit. What
they miss together is taken to be missed alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from reverdict.review.parts.changed_code import ChangedCode
from reverdict.review.parts.edits import Edit, merged
from reverdict.review.trials.panel import EditKind, Panel, Tried


@dataclass(frozen=True)
class Together:
    code: ChangedCode
    path: str
    purpose: EditKind
    edit: Edit
    """The one that is being tried."""
    alike: Sequence[Edit]

    async def missed_by(self, quick: Sequence[Panel]) -> list[Edit]:
        """The edit, with the others that those tests miss too. Empty if that leaves it alone."""
        missed: list[Edit] = []
        for each in (self.edit, *self.alike):
            missed += [] if each in missed or any(map(each.overlaps, missed)) else [each]
        for panel in quick:
            if len(missed) > 1 and not (await self.tried(panel, missed)).is_clean:
                missed = [each for each in missed if (await self.tried(panel, [each])).is_clean]
        return missed if len(missed) > 1 and self.edit in missed else []

    async def tried(self, panel: Panel, edits: Sequence[Edit]) -> Tried:
        return await panel.tries(self.purpose, self.code.laid(self.path, merged(edits)))
