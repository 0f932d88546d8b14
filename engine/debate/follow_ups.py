"""Plans a run that builds on a finished one: a ruling, a recheck, or a new debate after it.

Only a run of this user's own can be built on, as its plan names commands and holds rulings. Every
refusal comes before anything is written. A ruling measures nothing, so it keeps its parent's
version of the rules. A recheck and a new review get the latest.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from reverdict.engine import planning
from reverdict.engine.debate import rulings
from reverdict.engine.debate.planning import numbered, require_able_seats, require_sandbox
from reverdict.engine.debate.rulings import KnownRulings
from reverdict.engine.masks import RunMasker
from reverdict.engine.origin import is_planned_here, paths_for
from reverdict.engine.paths import PathName, Paths
from reverdict.engine.planning import Draft
from reverdict.fsm import rules
from reverdict.fsm.checks import Check
from reverdict.fsm.debate.answers import ANSWERS, schemas_of
from reverdict.fsm.debate.carried import How
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.errors import Refusal
from reverdict.fsm.plan import Link
from reverdict.fsm.review.change import Review
from reverdict.fsm.run import RunStatus
from reverdict.review.change.base import base_today, open_repository
from reverdict.review.change.judges import base_profile, base_settings, needed_checks
from reverdict.review.planning import FolderChange
from reverdict.review.reuse import with_earlier_controls
from reverdict.seats.config import load_config
from reverdict.storage.history import latest
from reverdict.storage.journal import Blobs
from reverdict.storage.log import Log
from reverdict.workspace.context import read_documents
from reverdict.workspace.settings import Settings
from reverdict.workspace.tree import Manifest, head_commit, scan


@dataclass(frozen=True)
class Parent:
    run: Debate
    head: str
    paths: Paths


def open_parent(paths: Paths, log: Log, name: str) -> Parent:
    last = latest(log, log.find_run(name))
    run = last.run
    if not isinstance(run, Debate):
        raise Refusal(f"run {run.id} is a council; name a debate or a review")
    paths = paths_for(paths, run)
    if run.status is not RunStatus.FINISHED:
        fix = "start a new one" if run.is_over else f"finish it with `reverdict resume {run.id}`"
        raise Refusal(f"run {run.id} is {run.status}, so it has no verdict to build on; {fix}")
    if not paths.root.is_dir():
        raise Refusal(f"run {run.id} is about {paths.root}, which is gone; put it back first")
    return Parent(run, last.row.hash, paths)


def draft_ruling(paths: Paths, name: str, given: rulings.Given) -> tuple[Paths, Draft]:
    with paths.open_log() as log, log.reading():
        parent = open_parent(paths, log, name)
        known = _rulings_for(parent, log)
    known = known.and_then(rulings.rulings_for(parent.run, given))
    return parent.paths, planning.draft(_continued(parent, "rule", known), Blobs())


def draft_recheck(
    paths: Paths, name: str, *, refactor: bool = False, ask: bool = False
) -> tuple[Paths, Draft]:
    with paths.open_log() as log, log.reading():
        parent = open_parent(paths, log, name)
        known = _rulings_for(parent, log)
        masks = RunMasker.of(parent.paths.root, parent.run)
        read = masks.tree(log, parent.run.debated_tree).files
    old, paths, blobs = masks.real(parent.run.plan), parent.paths, Blobs()
    if refactor and not old.review:
        raise Refusal(f"run {parent.run.id} is no review, so --refactor means nothing for it")
    require_sandbox(old.sandbox)
    skip = tuple(dict.fromkeys((*old.skip, *paths.own_files())))
    tree = scan(paths.root, skip=skip, also=[file.path for file in old.context])
    plan = _continued(parent, "recheck", known, rules.latest()).but(
        closes=False,
        checks=old.checks,
        context=old.context,
        worker_setup=old.worker_setup,
        tree=blobs.put(tree.to_bytes()),
        commit=head_commit(paths.root),
        skip=skip,
        key_names=tuple(sorted({*parent.run.key_names, *load_config().key_names})),
        unread=tuple(sorted({path for path, _ in read.items() ^ tree.files.items()})),
    )
    if old.review:
        review = old.review.but(refactor=old.review.refactor or refactor)
        plan = reusing(paths, _with_todays_change(plan, review, tree, blobs), parent.run.id)
    return paths, planning.draft(_with_closer(plan, blobs) if ask else plan, blobs)


def reusing(paths: Paths, plan: DebatePlan, name: str | None) -> DebatePlan:
    """With the controls of that review, if it is still there and they still hold."""
    if name is not None:
        with suppress(Refusal), paths.open_log() as log, log.reading():
            run = (parent := open_parent(paths, log, name)).run
            # What an adopted run measured is a stranger's word, and a ruling may carry that on.
            if is_planned_here(run) and not (run.plan.carried and run.plan.carried.measured):
                its_plan = RunMasker.of(parent.paths.root, run).real(run.plan)
                return with_earlier_controls(plan, run, its_plan, log.blob)
    return plan


def _with_closer(plan: DebatePlan, blobs: Blobs) -> DebatePlan:
    """It is shown the documents as they are today."""
    if not plan.has_model(plan.pools.verifier):
        raise Refusal("--ask needs a model, and that run had none as a verifier; use --after")
    require_able_seats(plan)
    view = planning.MaskedView(Path(plan.root), plan.skip, plan.key_names)
    shown = [file.path for file in plan.context if not file.withheld]
    read = read_documents(view, shown, most_chars=planning.CONTEXT_CHARS)
    today = {file.path: file for file in planning.attach(read, blobs)}
    return plan.but(
        closes=True,
        context=tuple(today.get(file.path, file) for file in plan.context),
        templates=planning.snapshot_templates("debate", blobs),
        schemas=schemas_of(ANSWERS),
    )


def build_on(
    paths: Paths, plan: DebatePlan, after: str | None, file: PathName | None
) -> DebatePlan:
    """A new plan, with the rulings that it is to honour and the run that it follows."""
    known = KnownRulings()
    if after is not None:
        with paths.open_log() as log, log.reading():
            parent = open_parent(paths, log, after)
            plan, known = _linked(plan, parent, "after"), _rulings_for(parent, log, everything=True)
    elif paths.db.exists():
        # A kill or a race can leave it blank.
        with paths.open_log(create=True) as log, log.reading():
            known = rulings.in_log(log)
    if file is not None and plan.review:
        known = known.and_then(rulings.in_file(file, paths.root, plan.review.change.base))
    return plan.but(rulings=known.own, unverified_rulings=known.unverified)


def _rulings_for(parent: Parent, log: Log, *, everything: bool = False) -> KnownRulings:
    """Also those given since, so that naming an older run of the history loses none of them."""
    run, logged = parent.run, rulings.in_log(log)
    inherited = run.rules.inherited_rulings(run)
    newest = max((each.at for each in inherited if each.at), default="")
    later = [each for each in logged.own if (each.at or "") > newest]
    if not (everything or run.plan.review):
        later = [each for each in later if each.debate == run.debate_id]
    own, unverified = KnownRulings(inherited, run.plan.unverified_rulings).and_then(later)
    # Those of an adopted history are the user's own by now.
    more = (each for each in logged.unverified if each not in own)
    return KnownRulings(own, tuple(dict.fromkeys((*unverified, *more))))


def _linked(plan: DebatePlan, parent: Parent, how: How) -> DebatePlan:
    carried = rules.VERSIONS[plan.protocol].debate.carry(parent.run, parent.head, how)
    return plan.but(parent=Link(run=parent.run.id, head=parent.head), carried=carried)


def _continued(parent: Parent, how: How, known: KnownRulings, protocol: int = 0) -> DebatePlan:
    plan = parent.run.plan.but(
        protocol=protocol or parent.run.plan.protocol,
        tool_version=planning.tool_version(),
        root=str(parent.paths.root),
        estimate=None,
        rulings=known.own,
        unverified_rulings=known.unverified,
    )
    return _linked(plan, parent, how)


def _with_todays_change(plan: DebatePlan, old: Review, tree: Manifest, blobs: Blobs) -> DebatePlan:
    """From today's merge base, so that what was merged in since is no part of the change."""
    commit = base_today(open_repository(Path(plan.root)), old.change.base_name, old.change.base)
    found = FolderChange(Path(plan.root), commit, plan.skip)
    if found.base.commit != commit:
        raise Refusal(
            f"HEAD no longer builds on {commit[:12]}, where the reviewed change began; check out "
            "its branch, or start a new review with --after"
        )
    if not (changed := found.versions.changed):
        raise Refusal(f"there is no change left to recheck: the folder is as at {commit[:12]}")
    settings = base_settings(found.versions)
    if commit == old.change.base:
        # The change may have grown into the paths of checks that it did not need before.
        needed = [] if old.checks_changed else settings.checks
        had = {check.but(id="") for check in plan.checks}
        more = [check for check in needed_checks(needed, changed) if check.but(id="") not in had]
        plan, terms = plan.but(checks=_renumbered([*plan.checks, *more], plan.checks)), old.terms
    else:
        plan, terms = _on_new_base(plan, old, found, settings)
    now = found.snapshot(plan.checks, tree, blobs.put, settings.review)
    change = now.change.but(base_name=old.change.base_name)
    return plan.but(review=now.but(change=change, given_checks=old.given_checks, **terms))


def _on_new_base(
    plan: DebatePlan, old: Review, found: FolderChange, settings: Settings
) -> tuple[DebatePlan, dict[str, object]]:
    """With that base's checks and terms, and those that the caller chose."""
    given = plan.given_checks
    command = base_profile(found.versions, settings, ()).profile.test_command
    chosen = found.checks(settings, command, [check for check in given if not check.gate])
    gates = [check for check in given if check.gate]
    checks = _renumbered([*chosen.checks, *gates], plan.checks)
    return plan.but(checks=checks, checks_from=chosen.source), old.terms | {
        "quarantine": settings.review.quarantine,
        "warn": settings.review.warn,
        "caller_chose_checks": chosen.source == "flags",
        "checks_changed": chosen.changed,
    }


def _renumbered(checks: Sequence[Check], before: Sequence[Check]) -> tuple[Check, ...]:
    """A check keeps its id, by which the carried opinions name it. A new one gets a new id."""
    unused = list(before)
    numbers = count(max((int(each.id.rpartition("-")[2]) for each in before), default=0) + 1)
    result = []
    for check in numbered(checks):
        same = next((each for each in unused if each.but(id=check.id) == check), None)
        unused = [each for each in unused if each is not same]
        result.append(same or check.but(id=f"check-{next(numbers)}"))
    return tuple(result)
