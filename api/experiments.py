"""A run's probes and patches: reading them, trying them again, and putting them into the tree."""

import asyncio
from collections.abc import Sequence

from reverdict.api._lookup import find
from reverdict.engine.debate import proposals
from reverdict.engine.debate.follow_ups import open_parent
from reverdict.engine.debate.proposals import ProbeRerun, Written
from reverdict.engine.paths import PathName, Paths
from reverdict.fsm.debate.arguments import Objection
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.errors import Refusal
from reverdict.reports.debate.experiments_outcome import PatchEntry, patch_entries
from reverdict.reports.debate.outcome import ObjectionEntry, objection_entry
from reverdict.storage.history import latest

__all__ = ["ProbeRerun", "Probed", "Written", "apply", "probes", "run_probes", "write_probes"]


class Probed(ObjectionEntry):
    output: str
    """What the probe printed when it last ran."""


def probes(
    run: PathName = "last",
    ids: Sequence[str] = (),
    *,
    repo: PathName = ".",
    db: PathName | None = None,
) -> list[Probed]:
    """The objections that have a probe, or those that `ids` names. Reproduced ones first."""
    with find(run, repo, db) as found:
        state = latest(found.source, found.run_id).run
        if not isinstance(state, Debate):
            raise Refusal(f"run {state.id} is a council, which has no probes")
        entries = [objection_entry(state, each) for each in _chosen(state, ids)]
        return [
            Probed(**dict(each), output=found.text(each.probe.output) if each.probe.output else "")
            for each in entries
            if each.probe
        ]


def run_probes(
    run: str = "last", ids: Sequence[str] = (), *, repo: PathName = ".", db: PathName | None = None
) -> list[ProbeRerun]:
    """Run reproduced probes once on today's tree, in strict isolation. Nothing is recorded."""
    paths = Paths.find(repo, db)
    with paths.open_log() as log:
        parent = open_parent(paths, log, run)
    chosen = [each for each in _chosen(parent.run, ids) if ids or each.is_reproduced]
    return asyncio.run(proposals.rerun(parent, chosen))


def write_probes(
    run: str = "last", ids: Sequence[str] = (), *, repo: PathName = ".", db: PathName | None = None
) -> list[Written]:
    """Copy reproduced probes into the tree, as regression tests. Nothing is overwritten."""
    paths = Paths.find(repo, db)
    with paths.open_log() as log:
        parent = open_parent(paths, log, run)
    chosen = [each for each in _chosen(parent.run, ids) if ids or each.is_reproduced]
    return [proposals.write_probe(parent, each, is_named=bool(ids)) for each in chosen]


def apply(run: str, thesis: str, *, repo: PathName = ".", db: PathName | None = None) -> PatchEntry:
    """Put an agent's patch into the tree. Refuses if the tree has moved on since the run."""
    paths = Paths.find(repo, db)
    with paths.open_log() as log:
        parent = open_parent(paths, log, run)
        proposals.apply_patch(parent, log, thesis)
    return next(each for each in patch_entries(parent.run) if each.thesis_id == thesis)


def _chosen(run: Debate, ids: Sequence[str]) -> list[Objection]:
    probed = {each.id: each for each in run.objections.values() if each.attack.probe}
    ids = [ids] if isinstance(ids, str) else ids
    if unknown := [id_ for id_ in ids if id_ not in probed]:
        have = f"those with one are {', '.join(probed)}" if probed else "no objection has one"
        raise Refusal(f"run {run.id} has no probe for {unknown[0]!r}; {have}")
    chosen = [probed[id_] for id_ in dict.fromkeys(ids or probed)]
    return sorted(chosen, key=lambda each: not each.is_reproduced)
