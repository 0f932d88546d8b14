"""Reviewing a coding agent's work each time that it says it is done."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import cast

from reverdict.engine import lifecycle
from reverdict.engine.debate.reviews import ReviewOptions, draft_review
from reverdict.engine.paths import PathName, Paths
from reverdict.engine.planning import in_range
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.review.turns import Session, Stop, working_folder

__all__ = ["Stop", "begin_turn", "end_turn", "folder_of"]

_MOST_TRIES = 7
"""Claude Code ends a turn by itself at the eighth hand-back, and the user would not hear why."""


def folder_of(project: PathName, cwd: PathName) -> Path | None:
    """The folder to review: the project, or its twin in a git worktree. None outside git."""
    return working_folder(Paths.find(project).root, Path(cwd).resolve())


def begin_turn(session: str, *, repo: PathName = ".", db: PathName | None = None) -> None:
    """Note the folder as it is, before the agent acts on a prompt."""
    _session(session, repo, db).begin_turn()


def end_turn(
    session: str,
    options: ReviewOptions | None = None,
    *,
    max_tries: int = 3,
    repo: PathName = ".",
    db: PathName | None = None,
) -> Stop:
    """Review the change, if the turn touched it, and say whether to hand it back."""
    in_range("--max-tries", max_tries, _MOST_TRIES)
    chosen = options or ReviewOptions()

    def review(base: str | None, earlier: str | None) -> DebateOutcome:
        paths = Paths.find(repo, db)
        draft = draft_review(paths, None, replace(chosen, base=base), earlier=earlier)
        return cast(DebateOutcome, asyncio.run(lifecycle.start(paths, draft)))

    return _session(session, repo, db).end_turn(chosen.base, max_tries, review)


def _session(id_: str, repo: PathName, db: PathName | None) -> Session:
    paths = Paths.find(repo, db)
    return Session(paths.root, paths.own_files(), id_)
