"""Where things are: the target folder, the log, and each run's own files."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from reverdict.checks.secrets import LABEL
from reverdict.engine.user_state import own_folders
from reverdict.fsm.errors import Refusal
from reverdict.fsm.record import digest_of
from reverdict.fsm.run import Run
from reverdict.storage.log import Log
from reverdict.workspace.home import ensure_home
from reverdict.workspace.litter import HOME

PathName = str | os.PathLike[str]


@dataclass(frozen=True)
class Paths:
    root: Path
    db: Path

    @classmethod
    def find(cls, repo: PathName = ".", db: PathName | None = None) -> Self:
        root = Path(repo).expanduser().resolve()
        if not root.is_dir():
            raise Refusal(f"{repo} is not a folder; name the target folder with --repo")
        chosen = db or os.environ.get("REVERDICT_DB")
        return cls(root, Path(chosen).expanduser().resolve() if chosen else _default_log(root))

    def open_log(self, *, create: bool = False) -> Log:
        if create and (self.db == _usual_log(self.root) or self._is_writable):
            ensure_home(self.root)
        return Log(self.db, create=create)

    def of(self, run: Run) -> "Paths":
        """A log inside its folder moves with it. One that is kept elsewhere remembers the path."""
        if self.db == _usual_log(self.root) or LABEL.search(run.plan.root):
            return self
        return Paths(Path(run.plan.root), self.db)

    def run_folder(self, run_id: str) -> Path:
        home = self.root / HOME if self._is_writable else self.db.parent
        return home / "runs" / run_id

    def prompts(self, run_id: str) -> Path:
        """Where a host finds each of its prompts, as `LABEL.md`."""
        return self.run_folder(run_id) / "prompts"

    def own_files(self) -> tuple[str, ...]:
        """What we ourselves write inside the folder: a moved log, and redirected output."""
        files = [Path(f"{self.db}{suffix}") for suffix in ("", "-wal", "-shm", "-locks")]
        files += [Path(os.path.realpath(f"/dev/fd/{stream}")) for stream in (1, 2)]
        inside = [path.relative_to(self.root) for path in files if self.root in path.parents]
        return tuple(dict.fromkeys(path.as_posix() for path in inside if path.parts[0] != HOME))

    @property
    def _is_writable(self) -> bool:
        return os.access(self.root, os.W_OK)


def folder_of_last_run(*roots: Path) -> Path:
    """That whose own log was written to last. The first, if none has one."""

    def written(root: Path) -> int:
        files = (Path(f"{_default_log(root)}{suffix}") for suffix in ("", "-wal"))
        found = [file.stat() for file in files if os.access(file, os.R_OK)]
        return max((each.st_mtime_ns for each in found if each.st_size), default=0)

    return max(roots, key=written)


def _default_log(root: Path) -> Path:
    """A read-only folder with no log of its own has one in the user's."""
    usual = _usual_log(root)
    if os.access(root, os.W_OK) or usual.exists():
        return usual
    name = digest_of(os.fsencode(root))[-16:]
    return next((folder.resolve() / "logs" / name / "log.db" for folder in own_folders()), usual)


def _usual_log(root: Path) -> Path:
    return root / HOME / "log.db"
