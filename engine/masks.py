"""A run's masker, and the way back from its masked plan to the commands and paths that it meant.

The first event holds a keyed hash of each value that the run needs. Only such a label is ever
undone in a plan, and only by that very value. So a label that someone typed, or that came in a
stranger's log, gets no secret, and a changed value never runs in place of the planned one.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from reverdict.checks.secrets import LABEL, Masker
from reverdict.engine.origin import mark_of, marks_of
from reverdict.engine.paths import Paths
from reverdict.engine.planning import Draft
from reverdict.fsm.catalog import open_run
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.errors import Refusal
from reverdict.fsm.events import Event
from reverdict.fsm.plan import Plan
from reverdict.fsm.record import Digest
from reverdict.fsm.run import Run
from reverdict.fsm.seats import SeatSpec
from reverdict.fsm.texts import texts_in, with_texts
from reverdict.storage.history import RunSource, latest
from reverdict.storage.journal import Journal, OnEvent
from reverdict.storage.log import Log
from reverdict.storage.masking import in_bytes
from reverdict.workspace.litter import HOME
from reverdict.workspace.tree import Manifest

T = TypeVar("T")


class RunMasker:
    def __init__(self, root: Path, plan: Plan, needed: Mapping[str, str]) -> None:
        self.masker = Masker.of_folder(root, plan.key_names, "\n".join(texts_in(plan.seats)))
        values = self.masker.values.values() if needed else ()
        by_mark = {mark: value for value in values for mark in _marks(value)}
        self._known = {name: by_mark[mark] for name, mark in needed.items() if mark in by_mark}
        self._lost = needed.keys() - self._known.keys()
        self.masker.pin(self._known)

    @classmethod
    def of(cls, root: Path, run: Run) -> "RunMasker":
        return cls(root, run.plan.but(key_names=run.key_names, seats=run.seats), run.masked)

    def need(self, parts: Iterable[str]) -> dict[str, str]:
        """Notes the secrets in these parts of a new plan, and gives them as its event has them."""
        values = {name: self.masker.values[name] for name in self.masker.names_in("\0".join(parts))}
        self._known |= values
        return {name: _marks(value)[0] for name, value in sorted(values.items())}

    def real(self, planned: T) -> T:
        """A plan, or a part of one, as it was given."""
        if not self._known:
            return planned
        return with_texts(planned, lambda text: self.masker.unmask(text, self._known))

    def tree(self, source: RunSource, digest: Digest) -> Manifest:
        return Manifest.from_bytes(in_bytes(self.masker.unmask, source.blob(digest)))

    def require(self, run_id: str, planned: object = None) -> None:
        """Refuses unless each value is known that the run needs, or that this part of it does."""
        labels = {found[1] for text in texts_in(planned) for found in LABEL.finditer(text)}
        if lost := self._lost if planned is None else self._lost & labels:
            name = min(lost).partition("#")[0]
            raise Refusal(
                f"a command or path of run {run_id} holds the value that {name} had, which no log "
                f"keeps and which is no longer known; give {name} that value, or start a new run"
            )

    def require_clean(self, seat: SeatSpec) -> None:
        if names := self.masker.names_in("\n".join(texts_in(seat))):
            raise Refusal(
                f"seat {self.masker.mask(seat.name)} holds the value of "
                f"{min(names).partition('#')[0]}, and a seat is copied into the log; export the "
                "secret, and name its variable in api_key_env"
            )


def require_runnable(paths: Paths, run: Run, masks: RunMasker) -> None:
    if not _only_rules(run.plan):
        masks.require(run.id)
    is_elsewhere = paths.db.parent != paths.root / HOME
    if is_elsewhere and LABEL.search(root := run.plan.root) and masks.real(root) != str(paths.root):
        raise Refusal(f"run {run.id} is about {root}; name that folder with --repo")


def begin(
    log: Log, root: Path, draft: Draft, on_event: OnEvent | None = None
) -> tuple[Journal, RunMasker]:
    """Puts a plan in the log, masked, and marked as this user's."""
    run_id, plan, blobs = draft.run_id, draft.planned.plan, draft.blobs
    with log.reading():
        parent = latest(log, log.find_run(plan.parent.run)).run if plan.parent else None
    masks = RunMasker(root, plan, parent.masked if parent else {})
    masker, parts = masks.masker, _needed_parts(plan, blobs)
    if parent and not _only_rules(plan):
        masks.require(parent.id, parts)
    needed = dict(parent.masked) if parent and _only_rules(plan) else masks.need(parts)
    if not isinstance(plan, DebatePlan) or plan.worst_case:
        for seat in plan.seats.values():
            masks.require_clean(seat)
    # What a run takes over must equal its parent's record, whatever has become a secret since.
    inherited = texts_in((parent.plan, getattr(plan, "carried", None))) if parent else []
    as_stored = {form: text for text in inherited for form in (masks.real(text), text)}

    def mark(stored: Event) -> Event:
        run = open_run(run_id, stored)
        return stored.but(plan=run.plan.but(origin=mark_of(run)), masked=needed)

    def mask(text: str) -> str:
        return as_stored.get(text) or masker.mask(text)

    journal = Journal.begin(log, run_id, draft.planned, blobs, mask, mark, on_event)
    journal.secrets = masker
    return journal, masks


def _marks(value: str) -> list[str]:
    return marks_of(f"secret\n{value}")


def _only_rules(plan: Plan) -> bool:
    return isinstance(plan, DebatePlan) and plan.carried is not None and plan.carried.how == "rule"


def _needed_parts(plan: Plan, blobs: Mapping[Digest, bytes]) -> list[str]:
    """The texts that are run or opened, as opposed to shown."""
    parts: list[object] = [plan.root, plan.skip, [file.path for file in plan.context]]
    if isinstance(plan, DebatePlan):
        change = plan.review and (plan.review.change.files, plan.review.change.removed_names)
        files = blobs.get(plan.tree, b"").decode(errors="surrogateescape")
        parts += [plan.checks, plan.worker_setup, change, files]
    return texts_in(parts)
