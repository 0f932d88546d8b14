"""What the two routes of isolation share."""

import asyncio
import marshal
import sys
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Literal

from reverdict.checks.run import Measured, run_check
from reverdict.checks.secrets import Masker
from reverdict.ecosystems import known
from reverdict.fsm.checks import Check
from reverdict.sandbox.ci_files import without_ci_files
from reverdict.workspace.edits import LINK_MODE, Edits, File
from reverdict.workspace.git import find_repository

LAUNCH = Path(__file__).with_name("launch.py")

Undo = tuple[str, str, int]
"""An overlay, the tree under it, and the time in nanoseconds since which it was written to."""


class IsolationFailed(Exception):
    """The tree could not be set up, so the check never started."""


class Isolation(ABC):
    route: ClassVar[Literal["overlay", "copy"]]

    def __init__(self, root: Path, env: Mapping[str, str], scratch: Path) -> None:
        self.original = root.resolve()
        self.repository = find_repository(root)
        # All of the work tree, as a package's tests may reach for what lies above it.
        self.top = self.repository.top if self.repository else self.original
        self.scratch = scratch
        self.root = self.original
        """Where the check sees the folder."""
        self.env = without_ci_files(env)
        self.laid: Edits = {}
        """The edits of the last run."""

    async def run(
        self, check: Check, edits: Edits, env: Mapping[str, str], timeout_s: float, masker: Masker
    ) -> Measured:
        """`env` is added to the variables of the same name."""
        check = await self.order(check, edits)
        measured = await run_check(
            check,
            self.root,
            env=self.variables(check, env),
            timeout_s=timeout_s,
            masker=masker,
            wrap=self.launched,
        )
        if self.orders.exists() and measured.result.exit_code is not None:
            raise IsolationFailed(measured.output.strip().rpartition("\n")[2])
        return measured

    async def order(self, check: Check, edits: Edits, overlays: Sequence[Undo] = ()) -> Check:
        """Writes what the launcher is to lay, and gives the check as it must run."""
        try:
            check = await asyncio.to_thread(self.prepare, check)
        except OSError as error:
            raise IsolationFailed(str(error)) from None
        self.laid = edits
        plain = {path: (f.content, self._mode(path, f)) if f else None for path, f in edits.items()}
        folders = str(self.root), str(self.root / check.cwd)
        self.orders.write_bytes(marshal.dumps((*folders, plain, [*overlays])))
        return check

    def variables(self, check: Check, env: Mapping[str, str]) -> dict[str, str]:
        variables = self.env | {k: f"{self.env.get(k, '')} {v}".strip() for k, v in env.items()}
        for isolated in known().isolated_env:
            variables |= isolated(variables, self.root / check.cwd)
        return variables

    def launched(self, argv: Sequence[str], reports: Path) -> Sequence[str]:
        return self.enter([*self.launcher(), str(self.orders), *argv], reports)

    @property
    def orders(self) -> Path:
        return self.scratch / "orders"

    def lacked_files(self) -> bool:
        """Whether a run, since this was last asked, wanted files that only the next will have."""
        return False

    def originals(self) -> Mapping[Path, Path] | None:
        """For each overlay, where a check sees what lies under it. None if no runner can stay."""
        return None

    def _mode(self, path: str, file: File) -> str:
        """Where git's modes are not the disk's, a script that runs now must run once swapped."""
        if self.repository is None or self.repository.trusts_modes or file.mode == LINK_MODE:
            return file.mode
        return (File.read(self.original / path) or file).mode

    def prepare(self, check: Check) -> Check:
        """Make the tree the working tree again, and give the check as it must run there."""
        return check

    def launcher(self) -> list[str]:
        return [sys.executable, "-I", "-S", str(LAUNCH)]

    @abstractmethod
    def enter(self, argv: Sequence[str], reports: Path) -> Sequence[str]: ...

    @cached_property
    def git_folders(self) -> tuple[Path, Path] | None:
        """This work tree's own git folder, and the one that all work trees share."""
        if self.repository is None:
            return None
        asked = ("rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir")
        own, common = self.repository.run(*asked).decode(errors="surrogateescape").splitlines()
        return Path(own), Path(common)


def active_environments(env: Mapping[str, str]) -> list[Path]:
    return [folder for kind in known().environments for folder in kind.active_environments(env)]
