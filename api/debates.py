"""Planning a debate, and running it."""

import asyncio
from typing import cast

from reverdict.engine import lifecycle
from reverdict.engine.debate.options import DebateOptions
from reverdict.engine.debate.preview import preview_prompt
from reverdict.engine.debate.questions import draft_debate
from reverdict.engine.paths import PathName, Paths
from reverdict.fsm.debate.answers import Role
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.storage.journal import OnEvent

__all__ = ["DebateOptions", "brief", "debate", "prompt"]

_DEFAULTS = DebateOptions()


def debate(
    question: str,
    options: DebateOptions = _DEFAULTS,
    *,
    repo: PathName = ".",
    db: PathName | None = None,
    on_event: OnEvent | None = None,
    cluster: str | None = None,
) -> DebateOutcome:
    """Plan a debate, and take it as far as it can go. Raises `Refusal` before any run starts."""
    paths = Paths.find(repo, db)
    draft = draft_debate(paths, question, options)
    running = lifecycle.start(paths, draft, on_event, cluster=cluster)
    return cast(DebateOutcome, asyncio.run(running))


def brief(
    question: str,
    options: DebateOptions = _DEFAULTS,
    *,
    repo: PathName = ".",
    db: PathName | None = None,
) -> DebateOutcome:
    """Plan a debate, and start nothing. `resume` runs it."""
    paths = Paths.find(repo, db)
    return cast(DebateOutcome, lifecycle.hold(paths, draft_debate(paths, question, options)))


def prompt(
    role: str,
    question: str = "(the question)",
    options: DebateOptions = _DEFAULTS,
    *,
    repo: PathName = ".",
) -> str:
    """What a `writer`, `critic`, `synthesis` or `verifier` would be told here. Writes nothing."""
    return preview_prompt(Paths.find(repo), Role(role), question, options)
