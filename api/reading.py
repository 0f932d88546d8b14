"""Reading runs. Nothing here writes, or needs a tree, a seat or a network.

`run` is an id, a unique prefix, `last`, or a bundle's path. Whatever reads one run verifies it
first, and raises `BrokenLog` if it is damaged, or `RulesDisagree`, which is one, if it is intact
but against its rules. For a run that `prune` removed it raises `Pruned`, which is a `Refusal`.
"""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING, Literal

from reverdict.api._lookup import Found, find, is_file_name
from reverdict.engine.paths import PathName, Paths
from reverdict.fsm import rules
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.errors import BrokenLog, Refusal, RulesDisagree
from reverdict.fsm.record import Record
from reverdict.fsm.run import RunStatus
from reverdict.reports.debate.experiments_outcome import probe_entry
from reverdict.reports.failures import failures_in_full
from reverdict.reports.kinds import AnyOutcome
from reverdict.reports.replay import Rejudged as Rejudged
from reverdict.storage.bundle import Bundle
from reverdict.storage.chain import Row
from reverdict.storage.filters import RunFilter as RunFilter
from reverdict.storage.history import Moment as Moment
from reverdict.storage.history import chain, evidence, lineage, moments
from reverdict.storage.log import BlankLog, Log
from reverdict.storage.log import Pruned as Pruned

if TYPE_CHECKING:
    from reverdict.storage.signatures import PublicKey


class RunSummary(Record):
    """What a run's first and last events claim. `show` and `verify` check them."""

    run: str
    status: RunStatus
    kind: str
    outcome: str | None
    question: str | None
    started_at: str
    updated_at: str
    events: int
    head: str


class Verification(Record):
    run: str
    """For a bundle that cannot be read, its path."""
    ok: bool
    status: RunStatus | Literal["broken"]
    intact: bool = False
    """Every event and blob matches its hash, in this run and in those that it builds on."""
    rules_agree: bool | None = None
    """The run's own rules give every move and the verdict. None if it is not intact."""
    outcome: str | None = None
    events: int | None = None
    head: str | None = None
    linked: tuple[str, ...] = ()
    signed_by: str | None = None
    """The fingerprint of a bundle's key. Anyone can make a key, so see `key_matches`."""
    key_matches: bool | None = None
    commit: str | None = None
    commit_matches: bool | None = None
    problem: str | None = None


def runs(
    only: RunFilter | None = None, *, repo: PathName = ".", db: PathName | None = None
) -> list[RunSummary]:
    """Newest first. A folder that has no log has no runs."""
    from reverdict.storage.tables import list_runs

    paths, only = Paths.find(repo, db), only or RunFilter()
    if db is None and not paths.db.exists():
        return []
    found: list[RunSummary] = []
    with suppress(BlankLog), paths.open_log() as log:
        found = [
            RunSummary(
                **row.model_dump(exclude={"position", "status", "kind"}),
                kind=kind,
                status=_live_status(log, row.run, RunStatus(row.status)),
            )
            for row, kind in list_runs(log, only)
        ]
    return [each for each in found if not only.status or each.status in only.status][: only.limit]


def show(run: PathName = "last", *, repo: PathName = ".", db: PathName | None = None) -> AnyOutcome:
    """As `replay`, but a run that a driver is at work on has the status `running`."""
    with find(run, repo, db) as found:
        outcome = found.outcome(found.last())
        if not isinstance(found.source, Log):
            return outcome
        status = _live_status(found.source, outcome.run, outcome.status)
        return outcome.but(status=status)


def follow_ups(
    run: PathName = "last", *, repo: PathName = ".", db: PathName | None = None
) -> list[str]:
    """The later runs of the log that build on this one, directly or not. Oldest first."""
    with find(run, repo, db) as found:
        if not isinstance(log := found.source, Log) or log.find_run("last") == found.run_id:
            return []
        from reverdict.storage.tables import follow_ups_of

        return follow_ups_of(log, found.run_id)


def replay(
    run: PathName = "last",
    *,
    at: int | None = None,
    repo: PathName = ".",
    db: PathName | None = None,
) -> AnyOutcome:
    """Recompute the outcome from the events alone, or as it stood just after event `at`."""
    with find(run, repo, db) as found:
        last = found.last()
        if at is None:
            return found.outcome(last)
        if not 1 <= at <= last.row.seq:
            raise Refusal(f"run {found.run_id} has events 1 to {last.row.seq}, so no event {at}")
        return found.outcome(
            next(m for m in moments(found.source, found.run_id) if m.row.seq == at)
        )


def rejudge(
    run: PathName = "last", *, repo: PathName = ".", db: PathName | None = None
) -> Rejudged:
    """Roll a finished run's answers and measurements up under the latest protocol."""
    with find(run, repo, db) as found:
        state = found.last().run
    if state.status is not RunStatus.FINISHED:
        raise Refusal(f"run {state.id} is {state.status}, so it has no verdict to judge again")
    then, (now, unmeasured) = state.conclusion(), rules.rejudge(state)
    return Rejudged(
        protocol=rules.latest(),
        outcome=now.outcome,
        reasons=now.reasons,
        recorded_outcome=then.outcome,
        recorded_reasons=then.reasons,
        differs=now != then,
        unmeasured=unmeasured,
    )


def events(
    run: PathName = "last", *, repo: PathName = ".", db: PathName | None = None
) -> list[Moment]:
    with find(run, repo, db) as found:
        return list(moments(found.source, found.run_id))


def stored_events(
    run: PathName = "last", *, repo: PathName = ".", db: PathName | None = None
) -> tuple[list[Row], list[Moment]]:
    """Every row of an undamaged run, and as many of them as its rules agree with, as `events`."""
    with find(run, repo, db) as found:
        agreed: list[Moment] = []
        with suppress(RulesDisagree):
            agreed.extend(moments(found.source, found.run_id))
        return list(chain(found.source.rows(found.run_id))), agreed


def output(run: PathName, name: str, *, repo: PathName = ".", db: PathName | None = None) -> str:
    """What the log kept of a check's or a probe's output, or an agent's last raw answer.

    After a check's output comes what each of its failed tests said.
    """
    with find(run, repo, db) as found:
        state = found.last().run
        if isinstance(state, Debate) and name in state.measured:
            measured = state.measured[name]
            return found.text(measured.output) + failures_in_full(measured.result)
        if isinstance(state, Debate) and name in state.objections:
            probe = probe_entry(state.objections[name])
            if probe and probe.output:
                return found.text(probe.output)
        agent = state.calls.find(name)
        result = agent and (agent.recorded or next(reversed(agent.failures), None))
        if not result:
            raise Refusal(
                f"run {state.id} has no output named {name!r}; give a check's id, such as "
                "check-1, an agent's label, such as thesis-1, or an objection whose probe ran"
            )
        return found.text(result.raw) if result.raw else ""


def diff_of(
    outcome: AnyOutcome,
    run: PathName | None = None,
    *,
    repo: PathName = ".",
    db: PathName | None = None,
) -> str:
    """A review's diff, as the log keeps it. `run` names the bundle, if the outcome is from one."""
    if outcome.kind == "council" or outcome.change is None:
        return ""
    with find(run if run and is_file_name(run) else outcome.run, repo, db) as found:
        return found.text(outcome.change.diff)


def verify(
    run: PathName = "last",
    *,
    head: str | None = None,
    key: PathName | None = None,
    commit: str | None = None,
    repo: PathName = ".",
    db: PathName | None = None,
) -> Verification:
    """Check the chain, the blobs, every move, the verdict and the linked runs.

    What fails is reported, not raised. A chain cannot show that it was cut or rewritten whole:
    `head`, a hash that was kept elsewhere, can, and so can `key`, the file of a bundle's public
    key. `commit` must hold exactly the files that were judged.
    """
    keys = None
    if key is not None:
        from reverdict.engine.keys import public_keys

        if not is_file_name(run):
            raise Refusal("only a bundle is signed; with --key, name a bundle's file")
        keys = public_keys(key)
    try:
        with find(run, repo, db) as found:
            return _verify(found, head, keys, commit)
    except BrokenLog as error:
        return _broken(run, error)


def verify_all(*, repo: PathName = ".", db: PathName | None = None) -> list[Verification]:
    paths = Paths.find(repo, db)
    with paths.open_log() as log, log.reading():
        return [_verify(Found(paths, log, run_id)) for run_id in log.run_ids()]


def _live_status(log: Log, run_id: str, status: RunStatus) -> RunStatus:
    is_open = status in (RunStatus.WAITING, RunStatus.INTERRUPTED)
    return RunStatus.RUNNING if is_open and log.locks.is_driven(run_id) else status


def _verify(
    found: Found,
    head: str | None = None,
    keys: list[PublicKey] | None = None,
    ref: str | None = None,
) -> Verification:
    source, run_id = found.source, found.run_id
    try:
        try:
            last, *earlier = lineage(source, run_id)
        except RulesDisagree as error:  # damage further on is the graver news
            rows = evidence(source, run_id).runs[run_id]
            return _broken(run_id, error).but(intact=True, rules_agree=False, head=rows[-1].hash)
    except BrokenLog as error:
        return _broken(run_id, error)
    problems = [] if head is None else _head_problems(found, last, head.strip().lower())
    facts: dict[str, object] = {}
    if isinstance(source, Bundle):
        facts["signed_by"] = source.signer.fingerprint if source.signer else None
        if keys is not None:
            facts["key_matches"] = not (why := source.untrusted(keys))
            problems += [f"the bundle of run {run_id}: {why}"] if why else []
    if ref is not None:
        from reverdict.engine.commits import compare_commit

        compared = compare_commit(found.paths.root, ref, source, last.run)
        facts |= {"commit": compared.commit, "commit_matches": not compared.differences}
        problems += [problem] if (problem := compared.problem) else []
    return Verification(
        run=run_id,
        ok=not problems,
        intact=True,
        rules_agree=True,
        status=last.run.status,
        outcome=last.run.conclusion().outcome if last.run.status is RunStatus.FINISHED else None,
        events=last.row.seq,
        head=last.row.hash,
        linked=tuple(moment.run.id for moment in earlier),
        problem="; ".join(problems) or None,
    ).but(**facts)


def _broken(run: PathName, error: BrokenLog) -> Verification:
    return Verification(run=str(run), ok=False, status="broken", problem=str(error))


def _head_problems(found: Found, last: Moment, expected: str) -> list[str]:
    if expected == last.row.hash:
        return []
    rows = found.source.rows(found.run_id)
    earlier = next((row.seq for row in rows if row.hash == expected), None)
    why = (
        f"that is event {earlier} of {last.row.seq}"
        if earlier
        else "its tail was cut, it was rewritten, or the hash is another run's"
    )
    return [f"run {found.run_id} ends at {last.row.hash}, not at the head that was given: {why}"]
