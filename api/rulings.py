"""Bringing a review to an end. Each call starts a linked run, and leaves the earlier one alone."""

import asyncio
from collections.abc import Sequence
from typing import cast

from reverdict.engine import lifecycle
from reverdict.engine.debate import follow_ups
from reverdict.engine.debate.rulings import Given, Word
from reverdict.engine.paths import PathName, Paths
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.storage.journal import OnEvent

__all__ = ["recheck", "rule"]


def rule(
    run: str,
    id: str | Sequence[str],
    *,
    ruling: Word,
    reason: str,
    by: str | None = None,
    channel: str = "api",
    repo: PathName = ".",
    db: PathName | None = None,
    on_event: OnEvent | None = None,
) -> DebateOutcome:
    """Record a person's ruling on objections or waivable reasons, and recompute the verdict.

    Nothing runs, so the verdict is about the tree that `run` judged. `by` defaults to the user.
    """
    given = Given([id] if isinstance(id, str) else id, ruling, reason, by, channel)
    paths, draft = follow_ups.draft_ruling(Paths.find(repo, db), run, given)
    return cast(DebateOutcome, asyncio.run(lifecycle.start(paths, draft, on_event)))


def recheck(
    run: str = "last",
    *,
    refactor: bool = False,
    ask: bool = False,
    repo: PathName = ".",
    db: PathName | None = None,
    on_event: OnEvent | None = None,
    cluster: str | None = None,
) -> DebateOutcome:
    """Run the checks, controls and reproduced probes on today's tree, with no model call.

    With `ask`, one verifier says which of the objections that have no failing probe are fixed.
    """
    paths, draft = follow_ups.draft_recheck(Paths.find(repo, db), run, refactor=refactor, ask=ask)
    running = lifecycle.start(paths, draft, on_event, cluster=cluster)
    return cast(DebateOutcome, asyncio.run(running))
