"""Measures one part alone: put back, if it is old, and broken in a few small ways.

The sample of breaks grows only while the part looks badly tested, so one that starts well is tried
less.
"""

import asyncio
from collections.abc import Sequence
from itertools import dropwhile

from reverdict.ecosystems import grammar_of
from reverdict.fsm.review.parts import EMPTIED, Notice, Part, TriedEdit
from reverdict.review.parts.breaks import last_resorts
from reverdict.review.parts.changed_code import traced_in
from reverdict.review.parts.edits import Edit
from reverdict.review.parts.finding import ChangedPart
from reverdict.review.parts.judges import Judges
from reverdict.review.parts.plain import PlainEdit
from reverdict.review.parts.together import Together
from reverdict.review.parts.tracing import Traced
from reverdict.review.trials.panel import EditKind, Tried

MOST_BREAKS, WITH_MUTANTS = 8, 24
"""For each part."""
MOST_WITNESSES = 5
_LEAST_LEAD, _MOST_LEAD = 2, 4
"""A sample ends when the noticed breaks lead the missed by one for each statement, within these."""
_ENOUGH_UNNOTICED = 8
"""So many edits with no witness hold a part whatever the rest would show."""
_BREAKS_FOR_AN_EDIT = 3
_MOST_EDITS = 40
"""Of more that each need a witness, as in a generated table, an even sample is tried."""


class Grading:
    def __init__(self, judges: Judges, path: str, part: ChangedPart) -> None:
        self.judges, self.path, self.part = judges, path, part
        self.traced = traced_in(part)
        self.ran: set[Traced] = set()
        self.witnesses: list[Notice] = []
        self.edits_untried = 0

    async def result(self) -> Part:
        judges, part = self.judges, self.part
        found = Part(
            path=self.path, name=part.name, first=part.first, last=part.last, state=part.state
        )
        if part.only_declares:
            return found.but(exempt="declares")
        if part.only_words_an_error:
            return found.but(exempt="wording")
        self.ran = await judges.ran(self.path, [*self.traced, *part.handlers])
        statements = [each for each in part.statements if self._numbers([each])]
        runs = self._runs(statements)
        breaks = [each for each in part.breaks if self._may_run(each)] if runs is not False else []
        unwitnessed = await self._put_back() if runs is not False else []
        if self.witnesses and not part.name and not judges.context.review.mutants:
            breaks = []  # with no grammar, too many would fall on what does nothing
        tried, left = await self._break(breaks)
        if (
            breaks
            and not self.witnesses
            and all(e.notice and e.notice.by != "assertion" for e in tried)
        ):
            tried += await self._last_resorts(breaks, has_crashed=bool(tried))
        # What is not known to run must be noticed, or nothing of it was measured at all.
        acts = bool(
            breaks or not part.name or any(not s.logs for s in part.statements if part.body)
        )
        is_breakable = bool(tried or (acts and runs is None)) and not part.only_names
        is_noticed = bool(self.witnesses or any(each.notice for each in tried))
        if judges.panels.is_blind and self.witnesses and len(statements) == 1:
            self.ran.update(statements)
        runs = True if is_noticed else bool(runs) if judges.panels.is_blind else runs
        handlers = (b for b in part.handlers if self._numbers([b]) and b not in self.ran)
        return found.but(
            runs=runs,
            statements=len(statements),
            unrun=tuple(each.line for each in statements if each not in self.ran),
            unentered=tuple((block.parent or block).start_point[0] + 1 for block in handlers),
            witnesses=tuple(self.witnesses[:MOST_WITNESSES]),
            unwitnessed=tuple(unwitnessed),
            is_breakable=is_breakable,
            breaks=tuple(tried),
            untried=left + self.edits_untried + (len(part.breaks) - len(breaks)) * bool(part.name),
        )

    def _numbers(self, what: Sequence[Traced]) -> set[int]:
        return self.judges.code.numbers(self.path, what)

    def _runs(self, statements: Sequence[Traced]) -> bool | None:
        """A function runs only if some statement that changed in it does."""
        telling = statements or [each for each in self.traced if self._numbers([each])]
        if self.ran.intersection(telling):
            return True
        return False if telling and not self.judges.panels.is_blind else None

    def _may_run(self, edit: Edit) -> bool:
        is_traced = edit.within is not None and self._numbers([edit.within])
        return edit.within in self.ran or self.judges.panels.is_blind or not is_traced

    async def _try(
        self, purpose: EditKind, edit: Edit, *, twice: bool, until_asserted: bool = False
    ) -> Tried:
        is_traced = edit.within is not None and edit.within in self.ran
        on = (
            [edit.within]
            if edit.within and is_traced and purpose is not EditKind.PUT_BACK
            else self.traced
        )
        laid = self.judges.code.laid(self.path, edit)
        is_whole = self.judges.code.is_traced_whole(self.path, self.part)
        places = self.judges.code.places(
            self.path, edit, (edit.within, self.part.body if is_whole else None)
        )
        return await self.judges.tries(
            purpose,
            laid,
            self._numbers(on),
            twice=twice,
            until_asserted=until_asserted,
            places=places,
            together=self._together(purpose, edit),
        )

    def _together(self, purpose: EditKind, edit: Edit) -> Together | None:
        """With those still to come, of which none keeps another from running."""
        code = self.judges.code
        if purpose is EditKind.PUT_BACK:
            outside = (part for part in code.parts[self.path] or () if not part.body)
            later = dropwhile(lambda part: part is not self.part, outside)
            alike = [each for part in later for each in part.put_backs]
        else:
            breaks = () if self.part.body else self.part.breaks[:MOST_BREAKS]
            later_breaks = dropwhile(lambda each: each is not edit, breaks)
            alike = [each for each in later_breaks if each.within and not each.within.has_inner]
        return Together(code, self.path, purpose, edit, alike) if edit in alike else None

    async def _put_back(self) -> list[TriedEdit]:
        """Finds the witnesses, and returns the plain edits that have none."""
        plain = [each for each in self.part.plain if self._may_run(each.edit)]
        for edit in self.part.put_backs:
            tried = await self._try(EditKind.PUT_BACK, edit, twice=True)
            if tried.is_clean:
                return [_shown(each.edit) for each in plain[:_ENOUGH_UNNOTICED]]
            if tried.notices:
                self.witnesses = tried.notices
                break
        unnoticed: list[PlainEdit] = []
        alone = [each for each in plain if each.stands_alone]
        sample = alone[::-1][:: len(alone) // _MOST_EDITS + 1][::-1]
        self.edits_untried = len(alone) - len(sample)
        for each in (*sample, *(each for each in plain if not each.stands_alone)):
            is_due = each.stands_alone or not self.witnesses
            if (
                is_due
                and len(unnoticed) < _ENOUGH_UNNOTICED
                and await self._is_unnoticed(each.edit)
            ):
                unnoticed.append(each)
        return [_shown(each.edit) for each in unnoticed if each.stands_alone or not self.witnesses]

    async def _is_unnoticed(self, edit: Edit) -> bool:
        """For an edit that others need, and that cannot go back, breaks of its statement stand."""
        tried = await self._try(EditKind.PUT_BACK, edit, twice=not self.witnesses)
        self.witnesses = self.witnesses or tried.notices
        if tried.notices or tried.is_clean:
            return tried.is_clean
        own = (each for each in self.part.breaks if edit.within and each.within is edit.within)
        missed = 0
        for each in own:
            tried = await self._try(EditKind.BREAK, each, twice=False)
            missed += tried.is_clean
            if tried.notices or missed == _BREAKS_FOR_AN_EDIT:
                break
        return bool(missed) and not tried.notices

    async def _break(self, breaks: Sequence[Edit]) -> tuple[list[TriedEdit], int]:
        """Those that were tried and made a program that runs, and how many were not tried."""
        context, found, left = self.judges.context, list[TriedEdit](), list(breaks)
        most = WITH_MUTANTS if context.review.mutants else MOST_BREAKS
        while left and len(found) < most and len(breaks) - len(left) < 2 * most:
            if not (context.review.mutants or self._needs_more(found, left)):
                break
            # One notice decides the grade, so that one must come twice.
            twice = not (self.witnesses or any(each.is_noticed for each in found))
            width = context.width if context.review.mutants and not twice else 1
            batch, left = left[:width], left[width:]
            wanted = not self._is_asserted(found)
            purpose = EditKind.BREAK if wanted else EditKind.FURTHER_BREAK
            trying = (self._try(purpose, e, twice=twice, until_asserted=wanted) for e in batch)
            # All of a batch end before an obstacle is raised, so that none is left running.
            results = await asyncio.gather(*trying, return_exceptions=True)
            for edit, tried in zip(batch, results, strict=True):
                if isinstance(tried, BaseException):
                    raise tried
                if tried.notices or tried.is_clean:
                    found.append(_shown(edit, *tried.notices[:1]))
                if tried.notices and edit.within:
                    self.ran.add(edit.within)
        return found, len(left)

    async def _last_resorts(self, usual: Sequence[Edit], *, has_crashed: bool) -> list[TriedEdit]:
        """For when each of the usual breaks only crashed, or did not build."""
        grammar = grammar_of(self.path)
        spare = last_resorts(grammar, self.part.statements) if grammar else []
        spare = [each for each in spare if each not in usual and self._may_run(each)]
        # The last result is the one that a test must look at. Another break may change nothing.
        emptied = [each for each in spare if each.after == EMPTIED][-1:]
        return (await self._break(emptied if has_crashed else spare))[0]

    def _is_asserted(self, found: Sequence[TriedEdit]) -> bool:
        """The old code's crash is the very bug, so a witness need only assert something."""
        by_break = any(each.notice and each.notice.by == "assertion" for each in found)
        return by_break or any(each.counts for each in self.witnesses)

    def _needs_more(self, found: Sequence[TriedEdit], left: Sequence[Edit]) -> bool:
        lead = sum(1 if each.is_noticed else -1 for each in found)
        return (
            lead < min(max(len(self.part.statements), _LEAST_LEAD), _MOST_LEAD)
            or not self._is_asserted(found)
            or (self.judges.panels.is_blind and any(each.within not in self.ran for each in left))
        )


def _shown(edit: Edit, notice: Notice | None = None) -> TriedEdit:
    before, after = edit.shown
    return TriedEdit(line=edit.line, before=before, after=after, notice=notice)
