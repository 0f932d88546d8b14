"""A coding agent's turns: the folder as each began, and how often its work was handed back.

A turn is reviewed only if it changed the folder, so a question about unfinished work is never
held up. A hand-back is on disk before it is made, so the bound on them holds whatever the agent's
program reports.
"""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from platformdirs import user_state_path
from pydantic import ValidationError

from reverdict.fsm.debate.reasons import Code, WordedReason
from reverdict.fsm.errors import Refusal
from reverdict.fsm.record import Digest, Record, digest_of, to_json, to_utf8
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.review.change.base import find_base, open_repository
from reverdict.review.planning import FolderChange
from reverdict.workspace.git import Repository, find_repository
from reverdict.workspace.tree import head_commit, scan
from reverdict.workspace.writing import replace_file

_KEPT_S = 30 * 24 * 3600
_OF_THE_SETUP = (
    Code.NO_COUNTED_CHECK,
    Code.CHECK_NOT_RUN,
    Code.CHECK_UNCOUNTED,
    Code.CONTROL_NOT_RUN,
    Code.VERIFIER_INCONCLUSIVE,  # with no model, it only echoes another reason
)


@dataclass(frozen=True)
class Stop:
    outcome: DebateOutcome | None = None
    """None if there was nothing new to review."""
    tries_left: int | None = None
    """Set when the work is handed back: how many more times it can be."""
    unsettled: str | None = None
    """A run that was handed back, after which the agent changed nothing."""


class _Turn(Record):
    is_open: bool = False
    commit: str | None = None
    """HEAD as the turn began."""
    tree: Digest | None = None
    """The files as the turn began, or as they were last reviewed."""
    handed_back: int = 0
    unsettled: str | None = None
    """The run whose reasons were last handed back."""
    raised: tuple[Digest, ...] = ()
    """The questions for the user with which an earlier turn ended."""
    raising: tuple[Digest, ...] = ()
    """Those of the last hand-back."""
    reviewed: str | None = None
    """The last review of this session."""


@dataclass(frozen=True)
class Session:
    root: Path
    skip: tuple[str, ...]
    id: str

    def begin_turn(self) -> None:
        turn = self._load()
        # One that the user interrupted goes on, or its changes would never be reviewed.
        if not turn.is_open:
            commit = head_commit(self.root)
            kept = _Turn(raised=turn.raised, reviewed=turn.reviewed)
            self._save(kept.but(is_open=True, commit=commit, tree=self._tree()))
        _forget_old(self._file.parent)

    def end_turn(
        self,
        base: str | None,
        most_tries: int,
        review: Callable[[str | None, str | None], DebateOutcome],
    ) -> Stop:
        """`review` gets the base, and the last review."""
        turn = self._load()
        # Closed first, so that a review that is refused or killed is not tried at every stop.
        closed = _Turn(tree=self._tree(), raised=turn.raised + turn.raising, reviewed=turn.reviewed)
        self._save(closed)
        if closed.tree == turn.tree:
            return Stop(unsettled=turn.unsettled)
        base = base or self._base(turn)
        if not FolderChange(self.root, base, self.skip).versions.changed:
            return Stop()
        outcome = review(base, turn.reviewed)
        reasons = outcome.global_verdict.reasons if outcome.global_verdict else ()
        questions = [_as_question(reason) for reason in reasons]
        contents = tuple(filter(None, questions))
        is_news = any(question not in turn.raised for question in questions)
        tree = self._tree()  # the checks may have left files
        if not is_news or turn.handed_back >= most_tries:
            self._save(closed.but(tree=tree, raised=turn.raised + contents, reviewed=outcome.run))
            return Stop(outcome=outcome)
        tries = turn.handed_back + 1
        turn = turn.but(is_open=True, tree=tree, handed_back=tries, reviewed=outcome.run)
        self._save(turn.but(unsettled=outcome.run, raising=contents))
        return Stop(outcome=outcome, tries_left=most_tries - tries)

    def _base(self, turn: _Turn) -> str | None:
        """On the default branch the usual base is HEAD, which misses what the turn committed."""
        try:
            usual = find_base(open_repository(self.root), None)
        except Refusal:  # no default branch is known
            return turn.commit
        return turn.commit if usual.name == "HEAD" else None

    def _tree(self) -> Digest:
        return digest_of(scan(self.root, skip=self.skip).to_bytes())

    @property
    def _file(self) -> Path:
        name = digest_of(to_utf8(to_json([self.id, str(self.root)]))).rpartition(":")[2]
        return _folder() / f"{name}.json"

    def _load(self) -> _Turn:
        try:
            return _Turn.model_validate_json(self._file.read_bytes())
        except (FileNotFoundError, ValidationError):
            return _Turn()

    def _save(self, turn: _Turn) -> None:
        replace_file(self._file, turn.as_json())


def unsettled_runs() -> Iterator[str]:
    """Those that were handed back in a turn that is still open."""
    for file in _folder().glob("*.json"):
        with suppress(OSError, ValidationError):
            yield from filter(None, [_Turn.model_validate_json(file.read_bytes()).unsettled])


def _folder() -> Path:
    return user_state_path("reverdict") / "turns"


def working_folder(project: Path, cwd: Path) -> Path | None:
    """The project, or its twin in the work tree that the agent has moved to. None outside git."""
    home = find_repository(project)
    if home is None or head_commit(project) is None:
        return None
    here = find_repository(cwd) if cwd.is_dir() else None
    is_twin = here is not None and _store(here) == _store(home)
    return here.top / home.prefix if here and is_twin else project


def _store(repository: Repository) -> Path:
    found = repository.run("rev-parse", "--git-common-dir").rstrip(b"\n")
    return (repository.folder / os.fsdecode(found)).resolve()


def _as_question(reason: WordedReason) -> Digest | None:
    """What tells a reason that may be the user's to settle from any other. None for a failure."""
    return digest_of(to_utf8(reason.id)) if reason.code in _OF_THE_SETUP else reason.content


def _forget_old(folder: Path) -> None:
    for file in folder.glob("*.json"):
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > _KEPT_S:
                file.unlink()
