"""Plans a review: a debate whose question is a change. Every refusal comes before any write."""

from dataclasses import dataclass

from reverdict.engine import planning
from reverdict.engine.debate.follow_ups import build_on, reusing
from reverdict.engine.debate.options import DebateOptions
from reverdict.engine.debate.planning import (
    estimated,
    flagged_checks,
    numbered,
    plan_debate,
    require_able_seats,
)
from reverdict.engine.paths import PathName, Paths
from reverdict.engine.planning import Draft
from reverdict.fsm.debate.answers import REVIEW_ANSWERS, schemas_of
from reverdict.fsm.debate.dossier import Dossier
from reverdict.fsm.debate.plan import MAX_GROUP, DebatePlan, Sizes
from reverdict.fsm.errors import Refusal
from reverdict.review.change.judges import base_profile, base_settings
from reverdict.review.dossier.shares import dossier_of
from reverdict.review.planning import FolderChange
from reverdict.storage.journal import Blobs
from reverdict.workspace.settings import Settings
from reverdict.workspace.tree import Manifest
from reverdict.workspace.view import View


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(DebateOptions):
    base: str | None = None
    refactor: bool = False
    mutants: bool = False
    time_budget: float | None = None
    """Seconds, for all of the controls together."""
    rulings: PathName | None = None
    """A file of a person's rulings."""


def draft_review(
    paths: Paths,
    claim: str | None,
    options: ReviewOptions,
    settings: Settings | None = None,
    *,
    earlier: str | None = None,
) -> Draft:
    """`settings` takes the place of the base's reverdict.toml. `earlier` may lend its controls."""
    planning.positive("--time-budget", options.time_budget)
    blobs, found = Blobs(), FolderChange(paths.root, options.base, paths.own_files())
    if not found.versions.changed:
        raise Refusal(
            f"there is no change to review: the folder is the same as at {found.base.name}; "
            "name an earlier base, as in --base HEAD~1"
        )
    settings = settings or base_settings(found.versions)
    resolved = base_profile(found.versions, settings, options.overrides)
    seals, gates = flagged_checks(options)
    chosen = found.checks(settings, resolved.profile.test_command, seals)
    checks, question = numbered([*chosen.checks, *gates]), found.claim if claim is None else claim
    has_writer = any(seat.partition("=")[0].strip() == "writer" for seat in options.seat)
    sizes = Sizes(thesis=int(has_writer), critics=1, seals=1)
    plan = plan_debate(paths, question, options, settings, resolved.profile, checks, blobs, sizes)
    require_able_seats(plan)
    tree = Manifest.from_bytes(blobs[plan.tree])
    is_set = chosen.source == "profile" and resolved.sources["test_command"] == "flag"
    is_declared = found.base.declares_refactor and settings.review.allow_refactor_trailer
    review = found.snapshot(checks, tree, blobs.put, settings.review).but(
        refactor=options.refactor or is_declared,
        mutants=options.mutants,
        time_budget_s=options.time_budget,
        caller_chose_checks=chosen.source == "flags" or is_set,
        checks_changed=chosen.changed,
        given_checks=(*(chosen.checks[:1] if is_set else ()), *seals, *gates),
    )
    plan = reusing(
        paths, plan.but(review=review, checks_from=chosen.source), options.after or earlier
    )
    if plan.has_model(tuple(plan.seats)):
        view = View(paths.root, skip=plan.skip)
        plan = _for_models(plan, dossier_of(found.versions, review.change, view, blobs.put), blobs)
    return planning.draft(build_on(paths, plan, options.after, options.rulings), blobs)


def _for_models(plan: DebatePlan, dossier: Dossier, blobs: Blobs) -> DebatePlan:
    needed = len(dossier.shares) if plan.has_model(plan.pools.critic) else 1
    sizes = plan.sizes.but(critics=max(plan.sizes.critics, needed))
    if needed > MAX_GROUP:
        raise Refusal(f"the change would take {needed} critics to read; review it in parts")
    if sizes.worst_case > plan.limits.max_calls:
        raise Refusal(
            f"the change takes {needed} critics to read, and --max-calls is "
            f"{plan.limits.max_calls}; pass --max-calls {sizes.worst_case} or more"
        )
    templates = planning.snapshot_templates("debate", blobs, "review")
    schemas = schemas_of(REVIEW_ANSWERS)
    return estimated(
        plan.but(dossier=dossier, sizes=sizes, templates=templates, schemas=schemas), blobs
    )
