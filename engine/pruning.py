"""Which runs a prune removes, and which it spares.

It never changes what a later run would find: every ruling that could decide something stays, and so
does the whole history of each run that stays.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

from reverdict.engine.origin import is_planned_here
from reverdict.engine.paths import Paths
from reverdict.fsm.debate.rulings import given_last
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.errors import BrokenLog
from reverdict.fsm.run import Run
from reverdict.review.turns import unsettled_runs
from reverdict.storage.chain import stamp
from reverdict.storage.history import RUN_ID, fold
from reverdict.storage.log import Log
from reverdict.storage.pruning import StoredRun, stored_runs
from reverdict.workspace.temporary import remove


class Selection(NamedTuple):
    """Newest first."""

    going: list[StoredRun]
    spared: dict[str, str]
    """Each run that is old enough to go, and why it stays."""


def select(
    log: Log, before: datetime | None, keep: int | None, only: Collection[str] | None
) -> Selection:
    runs = stored_runs(log)
    newest = {each.run for each in [each for each in runs if each.is_over][: keep or 0]}
    old = {
        each.run: each
        for each in runs
        if each.run not in newest
        and (before is None or each.updated_at < stamp(before))
        and (only is None or each.run in only)
    }
    in_force, handed_back = set(_rulings_in_force(log, runs)), set(unsettled_runs())
    spared: dict[str, str] = {}
    for run_id, each in old.items():
        if log.locks.is_driven(run_id):
            spared[run_id] = "it is running"
        elif not each.is_over:
            spared[run_id] = "it has not ended; resume or cancel it"
        elif run_id in in_force:
            spared[run_id] = "its ruling is still in force"
        elif run_id in handed_back:
            spared[run_id] = "the stop hook handed it back, and it is not settled"
    kept = [each for each in runs if each.run not in old or each.run in spared]
    for child in kept:  # which grows, so that a parent's parent is reached
        if child.parent in old and child.parent not in spared:
            spared[child.parent] = f"run {child.run} builds on it"
            kept.append(old[child.parent])
    going = [each for each in old.values() if each.run not in spared]
    return Selection(going, {run_id: spared[run_id] for run_id in old if run_id in spared})


def _rulings_in_force(log: Log, runs: Sequence[StoredRun]) -> Iterator[str]:
    """All but a dismissal that this user has ruled on again.

    One whose content has changed applies again when that comes back, and an uphold outlasts a
    later dismissal that lapses.
    """
    ruled_later: set[tuple[str | None, str, str]] = set()
    for each in (each for each in runs if each.is_ruling):
        run = _as_planned_here(log, each.run)
        if not isinstance(run, Debate) or not run.plan.rulings:
            yield each.run
            continue
        given = given_last(run.plan.rulings)
        points = {(ruling.debate, ruling.id, ruling.content) for ruling in given}
        if given[-1].upholds or not points <= ruled_later:
            yield each.run
        ruled_later |= points


def _as_planned_here(log: Log, run_id: str) -> Run | None:
    """The run at its first event. None for a damaged run, and for anyone else's."""
    with suppress(BrokenLog):
        run = next(fold(log.rows(run_id))).run
        return run if is_planned_here(run) else None
    return None


def remove_files(paths: Paths, log: Log, run_id: str) -> None:
    """What follows from a run's events. A stranger's id or link never leads anywhere."""
    log.locks.forget(run_id)
    if run := _as_planned_here(log, run_id):
        paths = paths.of(run)
    folder = paths.run_folder(run_id)
    if RUN_ID.fullmatch(run_id) and not any(each.is_symlink() for each in folder.parents[:2]):
        with suppress(OSError):
            remove(folder)
