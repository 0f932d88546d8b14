"""Plans a review: a debate whose question is a change. Every refusal comes before any write."""

from dataclasses import dataclass

from reverdict.engine import planning
from reverdict.engine.debate.follow_ups import build_on
from reverdict.engine.debate.options import DebateOptions
from reverdict.engine.debate.planning import (
    flagged_checks,
    numbered,
    plan_debate,
    require_able_seats,
)
from reverdict.engine.paths import PathName, Paths
from reverdict.engine.planning import Draft
from reverdict.fsm.errors import Refusal
from reverdict.review.change.judges import base_profile, base_settings
from reverdict.review.planning import FolderChange
from reverdict.storage.journal import Blobs
from reverdict.workspace.settings import Settings
from reverdict.workspace.tree import Manifest


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(DebateOptions):
    base: str | None = None
    refactor: bool = False
    mutants: bool = False
    time_budget: float | None = None
    """Seconds, for all of the controls together."""
    rulings: PathName | None = None
    """A file of a person's rulings."""
    after: str | None = None
    """The run whose objections and rulings the critics are shown."""


def draft_review(
    paths: Paths, claim: str | None, options: ReviewOptions, settings: Settings | None = None
) -> Draft:
    """`settings` takes the place of the base's reverdict.toml."""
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
    plan = plan_debate(paths, question, options, settings, resolved.profile, checks, blobs)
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
    plan = plan.but(review=review, checks_from=chosen.source)
    return planning.draft(build_on(paths, plan, options.after, options.rulings), blobs)
