"""Starting, continuing and adding to a run: the log, the lock and the run's files around each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import reduce
from typing import TYPE_CHECKING

from reverdict.cluster import connected
from reverdict.engine.caller import OpenSeat
from reverdict.engine.driver import Driver
from reverdict.engine.masks import RunMasker, begin, require_runnable
from reverdict.engine.origin import is_own, is_planned_here, paths_for
from reverdict.engine.paths import Paths
from reverdict.engine.planning import Draft, checked_limits
from reverdict.engine.reseating import seat_changes
from reverdict.fsm.core import decide, evolve
from reverdict.fsm.errors import Refusal
from reverdict.fsm.events import LimitsChanged, RunSuspended, WaitingFor
from reverdict.fsm.plan import Limits
from reverdict.reports.council.markdown import council_markdown
from reverdict.reports.kinds import AnyOutcome, outcome_of
from reverdict.reports.messages.runs import awaited_approval
from reverdict.storage.garbage import collects_rarely
from reverdict.storage.journal import Journal, OnEvent
from reverdict.workspace.temporary import remove_abandoned
from reverdict.workspace.writing import replace_file

if TYPE_CHECKING:
    from reverdict.cluster.connection import Scheduler


def hold(paths: Paths, draft: Draft) -> AnyOutcome:
    """Put a plan in the log, and start nothing."""
    with paths.open_log(create=True) as log:
        journal, _ = begin(log, paths.root, draft)
        with journal.transaction():
            detail = "the run is planned, and nothing was sent or run"
            ready = RunSuspended(waiting_for=WaitingFor.START, detail=detail)
            journal.record(awaited_approval(journal.run) or ready)
        return _outcome(paths, journal)


@collects_rarely
async def start(
    paths: Paths,
    draft: Draft,
    on_event: OnEvent | None = None,
    open_seat: OpenSeat | None = None,
    cluster: str | None = None,
) -> AnyOutcome:
    async with connected(cluster) as workers:
        with paths.open_log(create=True) as log, log.locks.driving(draft.run_id):
            journal, masks = begin(log, paths.root, draft, on_event)
            return await _drive(paths, journal, masks, open_seat, workers)


@collects_rarely
async def carry_on(
    paths: Paths,
    name: str,
    caps: dict[str, float],
    on_event: OnEvent | None = None,
    open_seat: OpenSeat | None = None,
    cluster: str | None = None,
    seats: Sequence[str] = (),
) -> AnyOutcome:
    """`caps` holds the fields of the run's limits that the caller changes."""
    with paths.open_log() as log:
        journal = Journal.open(log, log.find_run(name), on_event)
        run = journal.run
        if run.is_over:
            return keep_outcome(paths.of(run) if is_planned_here(run) else paths, journal)
        paths = paths_for(paths, run)
        if not paths.root.is_dir():
            raise Refusal(f"run {run.id} is about {paths.root}, which is gone; put it back first")
        with log.locks.driving(run.id):
            changes = list(seat_changes(run, seats)) if seats else []
            reseated = reduce(lambda now, change: evolve(now, *decide(now, change)), changes, run)
            masks = RunMasker.of(paths.root, reseated)
            require_runnable(paths, run, masks)
            for change in changes:
                masks.require_clean(change.seat)
            journal.secrets = masks.masker
            with journal.transaction():
                limits = Limits.model_validate(dict(journal.run.limits) | caps)
                if (caps or changes) and not journal.run.is_over:
                    checked = checked_limits(limits, reseated.seats.values())
                    for change in changes:
                        journal.record(change)
                    journal.record(LimitsChanged(limits=checked))
            async with connected(cluster) as workers:
                return await _drive(paths, journal, masks, open_seat, workers)


@contextmanager
def own_run(paths: Paths, name: str) -> Iterator[tuple[Journal, Paths, RunMasker]]:
    """For adding to a run without driving it."""
    with paths.open_log() as log:
        journal = Journal.open(log, log.find_run(name))
        paths = paths_for(paths, journal.run)
        masks = RunMasker.of(paths.root, journal.run)
        journal.secrets = masks.masker
        yield journal, paths, masks


async def _drive(
    paths: Paths,
    journal: Journal,
    masks: RunMasker,
    open_seat: OpenSeat | None,
    workers: "Scheduler | None",
) -> AnyOutcome:
    remove_abandoned()
    try:
        await Driver(journal, paths, masks, open_seat, workers).drive()
    except (Refusal, OSError) as error:
        # Such as a full disk. All that was committed stands.
        cause = masks.masker.mask(str(error))
        resume = f"reverdict resume {journal.run.id}"
        raise Refusal(f"{cause}; then continue with `{resume}`") from None
    return keep_outcome(paths, journal)


def keep_outcome(paths: Paths, journal: Journal) -> AnyOutcome:
    """The file is a copy of what the log gives, so failing to write it must not hide a verdict."""
    outcome = _outcome(paths, journal)
    if paths.root.is_dir() and is_own(journal.run):
        with suppress(OSError):
            folder = paths.run_folder(outcome.run)
            replace_file(folder / "outcome.json", f"{outcome.to_json()}\n")
            if outcome.kind == "council" and outcome.recommendation:
                replace_file(folder / "report.md", council_markdown(outcome))
    return outcome


def _outcome(paths: Paths, journal: Journal) -> AnyOutcome:
    return outcome_of(journal.run, journal.last.row.hash, str(paths.prompts(journal.run.id)))
