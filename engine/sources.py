"""All that an agent may cite: the folder's files, the base's, the checks and their scripts."""

from functools import cached_property

from reverdict.checks.secrets import Masker
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.errors import Refusal
from reverdict.fsm.plan import Plan
from reverdict.fsm.project import Citation
from reverdict.review.change.base import open_repository
from reverdict.review.change.diff import why_unseen
from reverdict.review.change.versions import Versions
from reverdict.workspace.citations import check_citation, cited_text
from reverdict.workspace.scratch import scratch_files
from reverdict.workspace.text import decode
from reverdict.workspace.view import NO_SUCH_FILE, View, Withheld

BASE = "base:"


class Sources:
    """`plan` is unmasked. What goes in and comes out is masked."""

    def __init__(self, view: View, plan: Plan, masker: Masker) -> None:
        self._view, self._masker = view, masker
        self._checks = plan.checks if isinstance(plan, DebatePlan) else ()
        self._review = plan.review if isinstance(plan, DebatePlan) else None

    def look_up(self, evidence: str, quote: str) -> Citation:
        evidence, quote = map(self._masker.unmask, (evidence, quote))
        named = (each for each in self._checks if each.id == evidence.strip().partition(":")[0])
        if (check := next(named, None)) is None or not quote.strip():
            return check_citation(self, evidence, quote)
        found = "".join(quote.split()) in "".join(check.command.split())
        return Citation.FOUND if found else Citation.WRONG_QUOTE

    def text_at(self, evidence: str) -> str:
        return self._masker.mask(cited_text(self, self._masker.unmask(evidence)))

    def read(self, path: str) -> str:
        if self._review and path.startswith(BASE):
            return self._old(path.removeprefix(BASE).strip().removeprefix("./"))
        try:
            return self._view.read(path)
        except Withheld:
            if (script := self._scripts.get(self._view.locate(path) or "")) is None:
                raise
            return decode(script)

    def _old(self, path: str) -> str:
        """Only what the diff may show."""
        change = self._review and self._review.change
        file = next((f for f in change.files if f.path == path), None) if change else None
        if not (change and file):
            return self._view.read(path)
        try:
            versions = Versions.of(open_repository(self._view.root), change)
            old, new = versions.read("old", file.renamed_from or path), versions.read("new", path)
        except Refusal:
            raise Withheld(NO_SUCH_FILE) from None
        if why := why_unseen(file, old, new, self._view.withheld):
            raise Withheld(why)
        return decode(old)

    @cached_property
    def _scripts(self) -> dict[str, bytes]:
        named = (scratch_files(self._view.root, check) for check in self._checks)
        return {path: content for each in named for path, content in each.items()}
