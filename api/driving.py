"""Moving a run that exists. `run` is an id, a unique prefix or `last`."""

import asyncio
from collections.abc import Sequence

from pydantic import Field

from reverdict.engine import adoption, host_answers, lifecycle
from reverdict.engine.adoption import Adoption as Adoption
from reverdict.engine.debate.staleness import drift_since
from reverdict.engine.origin import is_planned_here
from reverdict.engine.paths import PathName, Paths
from reverdict.fsm.core import Cancel
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.project import Drift
from reverdict.fsm.record import Record
from reverdict.reports.kinds import AnyOutcome
from reverdict.storage.history import latest
from reverdict.storage.journal import OnEvent


class Caps(Record):
    """New limits for a run. They go on the record. None leaves a limit as it is."""

    max_calls: int | None = None
    max_cost_usd: float | None = None
    max_tokens: int | None = None
    jobs: int | None = None


class HandedIn(Record):
    run: str
    label: str
    new: bool
    """False if the log already held this very result."""
    false_citations: tuple[str, ...] = Field(default=(), exclude_if=lambda found: not found)
    """Until the run goes on, the same answer can be saved again with these mended."""


def resume(
    run: str = "last",
    caps: Caps | None = None,
    *,
    repo: PathName = ".",
    db: PathName | None = None,
    on_event: OnEvent | None = None,
    cluster: str | None = None,
    seats: Sequence[str] = (),
) -> AnyOutcome:
    """Take a run as far as it can go. Interrupting this leaves the run ready to be resumed.

    Each of `seats` is `NAME`, to read that seat from the config again, or `NAME=SEAT`.
    """
    paths, changes = Paths.find(repo, db), (caps or Caps()).model_dump(exclude_none=True)
    return asyncio.run(
        lifecycle.carry_on(paths, run, changes, on_event, cluster=cluster, seats=seats)
    )


def save(
    run: str, label: str, answer: str | bytes, *, repo: PathName = ".", db: PathName | None = None
) -> HandedIn:
    """Hand in a host's answer. Raises `InvalidAnswer`, at no cost to the agent, if it is unfit."""
    with lifecycle.own_run(Paths.find(repo, db), run) as (journal, paths, masks):
        new = host_answers.save(journal, paths, masks, label, answer)
        to_mend = tuple(host_answers.to_mend(journal.run, label))
        return HandedIn(run=journal.run.id, label=label, new=new, false_citations=to_mend)


def fall(
    run: str, label: str, reason: str, *, repo: PathName = ".", db: PathName | None = None
) -> HandedIn:
    """Record that a host's agent will give no answer."""
    with lifecycle.own_run(Paths.find(repo, db), run) as (journal, paths, masks):
        new = host_answers.fall(journal, paths, masks, label, reason)
        return HandedIn(run=journal.run.id, label=label, new=new)


def cancel(run: str, *, repo: PathName = ".", db: PathName | None = None) -> AnyOutcome:
    """End a run with no result. A driver that is at work on it stops."""
    with lifecycle.own_run(Paths.find(repo, db), run) as (journal, paths, _):
        with journal.transaction():
            journal.record(Cancel())
            journal.advance()
        return lifecycle.keep_outcome(paths, journal)


def changes_since(run: str, *, repo: PathName = ".", db: PathName | None = None) -> Drift:
    """How the folder differs today from the run's last look at it."""
    paths = Paths.find(repo, db)
    with paths.open_log() as log:
        state = latest(log, log.find_run(run)).run
        paths = paths.of(state) if is_planned_here(state) else paths
        return drift_since(paths, log, state) if isinstance(state, Debate) else Drift()


def preview_adoption(run: str, *, repo: PathName = ".", db: PathName | None = None) -> Adoption:
    """What another user's run would execute and send, were it driven in this folder."""
    return adoption.preview(Paths.find(repo, db), run)


def adopt(run: str, fingerprint: str, *, repo: PathName = ".", db: PathName | None = None) -> None:
    """Record that a person accepted that preview. It holds for this user and this folder alone."""
    adoption.adopt(Paths.find(repo, db), run, fingerprint)
