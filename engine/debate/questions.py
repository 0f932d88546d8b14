"""Plans a debate of a question. Every refusal comes before anything is written."""

import shlex

from reverdict.engine import planning
from reverdict.engine.debate.follow_ups import build_on
from reverdict.engine.debate.options import DebateOptions
from reverdict.engine.debate.planning import choose_checks, plan_debate, require_able_seats
from reverdict.engine.paths import Paths
from reverdict.engine.planning import Draft
from reverdict.fsm.errors import Refusal
from reverdict.storage.journal import Blobs
from reverdict.workspace.profile import resolve_profile
from reverdict.workspace.settings import load_settings


def draft_debate(paths: Paths, question: str, options: DebateOptions) -> Draft:
    blobs, settings = Blobs(), load_settings(paths.root)
    profile = resolve_profile(paths.root, settings, options.overrides).profile
    checks, checks_from = choose_checks(options, settings, profile)
    plan = plan_debate(paths, question, options, settings, profile, checks, blobs)
    plan = plan.but(checks_from=checks_from)
    if checks_from == "profile" and all(plan.seats[s].is_rules for s in plan.pools.verifier):
        raise Refusal(
            "with no model seated, nothing can tell whether the project's tests bear on this "
            f"question; if they do, add --seal {shlex.quote(checks[0].command)}"
        )
    require_able_seats(plan)
    if options.after is not None:
        plan = build_on(paths, plan, options.after, None)
    return planning.draft(plan, blobs)
