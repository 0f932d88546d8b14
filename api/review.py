"""Reviewing a change, and the changes of the past."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import cast

from reverdict.api.reading import output
from reverdict.engine import lifecycle
from reverdict.engine.debate.reviews import ReviewOptions, draft_review
from reverdict.engine.paths import PathName, Paths
from reverdict.engine.planning import in_range, tool_version
from reverdict.engine.user_state import own_folders
from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.errors import Refusal
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.review.backtest import Backtest, PastCommit
from reverdict.review import backtest as history
from reverdict.seats.config import load_config
from reverdict.storage.journal import OnEvent
from reverdict.workspace.temporary import temporary_folder

__all__ = ["ReviewOptions", "backtest", "review"]

_DEFAULTS = ReviewOptions()


def review(
    claim: str | None = None,
    options: ReviewOptions = _DEFAULTS,
    *,
    repo: PathName = ".",
    db: PathName | None = None,
    on_event: OnEvent | None = None,
    cluster: str | None = None,
) -> DebateOutcome:
    """Review the folder's change. The claim defaults to the subjects of its commits."""
    paths = Paths.find(repo, db)
    draft = draft_review(paths, claim, options)
    running = lifecycle.start(paths, draft, on_event, cluster=cluster)
    return cast(DebateOutcome, asyncio.run(running))


def backtest(
    last: int | None = None,
    options: ReviewOptions = _DEFAULTS,
    *,
    repo: PathName = ".",
    on_commit: Callable[[PastCommit], None] = lambda _: None,
    commits: str = "HEAD",
    source_only: bool = False,
    fresh: bool = False,
) -> Backtest:
    """Review past first-parent commits, with no model. Writes nothing in the folder.

    It takes all of a range such as `v1.0..main`, or else the last 20 up to `commits`. After an
    interruption, the same call goes on from there, unless it is `fresh`.
    """
    if last is not None:
        in_range("--last", last, history.MOST_COMMITS)
    if options.seat:
        raise Refusal("a backtest asks no model; leave out the seats")
    if options.sandbox == "strict" or options.after or options.rulings:
        raise Refusal("a backtest takes no --sandbox strict, --after or --rulings")
    reviewer, root = partial(_review_past, options), Paths.find(repo).root
    span, key_names = history.CommitSpan(commits, last, source_only), load_config().key_names
    with temporary_folder() as fleeting:  # for a user with nowhere to keep anything
        folder = next(own_folders(), fleeting) / "backtests"
        progress = history.Unfinished.of(folder, root, span, options, tool_version())
        if fresh:
            progress.forget()
        return asyncio.run(
            history.backtest(root, span, options.seal, reviewer, on_commit, progress, key_names)
        )


def _review_past(options: ReviewOptions, past: history.PastReview) -> tuple[DebateOutcome, str]:
    paths = Paths.find(past.root, past.db)
    options = replace(options, base=past.base, seal=past.seals)
    draft = draft_review(paths, past.claim, options, past.settings)
    outcome = cast(DebateOutcome, asyncio.run(lifecycle.start(paths, draft)))
    failed = (each.id for each in outcome.checks if each.status is not CheckStatus.PASSED)
    check = next(failed, None)
    return outcome, output(outcome.run, check, repo=past.root, db=past.db) if check else ""
