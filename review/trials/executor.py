"""Where trials run."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Literal, Protocol

from reverdict.checks.secrets import Masker
from reverdict.checks.server import can_serve
from reverdict.ecosystems import language_of
from reverdict.fsm.debate.plan import SandboxMode
from reverdict.review.trials.prepared import Prepared
from reverdict.review.trials.trial import Observation, Trial
from reverdict.review.trials.warm import WarmRunners
from reverdict.sandbox.isolation import Isolation, isolate
from reverdict.sandbox.strict import FOR_CHECKS, confine
from reverdict.workspace.edits import Edits, File


def takes_shortcuts() -> bool:
    """Without them, every trial starts its own runner, and nothing is taken from another run."""
    return not os.environ.get("REVERDICT_NO_SHORTCUTS")


class Executor(Protocol):
    @property
    def route(self) -> Literal["overlay", "copy"] | None:
        """None until something has run."""

    @property
    def width(self) -> int:
        """How many trials it can run at once."""

    async def run(self, trial: Trial) -> Observation:
        """Raises IsolationFailed if the tree cannot be set up."""

    async def do_failures_stand(self) -> bool:
        """False if one since this was last asked may be due to an earlier trial."""

    def close(self) -> None: ...


class LocalExecutor:
    """This machine. The isolation is set up at the first trial, and lasts until `close`."""

    width = 1

    def __init__(
        self,
        root: Path,
        env: Mapping[str, str],
        masker: Masker,
        *,
        sandbox: SandboxMode = "auto",
        cache: Path | None = None,
        keeps_warm: bool = True,
    ) -> None:
        """`cache` is the folder that the real checks filled. The strict sandbox cannot see it."""
        self._root, self._masker = root, masker
        self._cache = None if sandbox == "strict" else cache
        self._keeps_warm = keeps_warm and takes_shortcuts()
        self._warm: WarmRunners | None = None
        self._setting_up = (
            confine(root, env, FOR_CHECKS)
            if sandbox == "strict"
            else isolate(root, env, overlay=sandbox == "auto", is_lazy=takes_shortcuts())
        )
        self._stack = ExitStack()
        self._compiled: set[str] = set()
        self._isolation: Isolation | None = None

    @property
    def route(self) -> Literal["overlay", "copy"] | None:
        return self._isolation.route if self._isolation else None

    async def run(self, trial: Trial) -> Observation:
        if self._isolation is None:
            self._isolation = await asyncio.to_thread(self._stack.enter_context, self._setting_up)
        isolation, cache = self._isolation, self._cache or self._isolation.scratch / "cache"
        cache.mkdir(exist_ok=True)
        if self._keeps_warm and not self._warm:
            self._warm = WarmRunners(isolation, self._masker, cache)
            self._stack.callback(self._warm.close)
        trial = replace(trial, edits=self._with_restored(trial.edits))
        while True:
            seen = await self._run(trial, isolation, cache)
            if not isolation.lacked_files():
                return seen
            if self._warm:
                self._warm.close()

    async def do_failures_stand(self) -> bool:
        return not self._warm or await self._warm.do_failures_stand()

    async def _run(self, trial: Trial, isolation: Isolation, cache: Path) -> Observation:
        if self._warm and can_serve(trial.check) and (seen := await self._warm.run(trial)):
            return seen
        own = Prepared(trial, isolation, cache)
        measured = await isolation.run(
            trial.check, own.edits, own.env, trial.timeout_s, self._masker
        )
        return own.observed(trial, measured)

    def _with_restored(self, edits: Edits) -> dict[str, File | None]:
        """A build folder outside the tree may hold an earlier edit, until that file looks newer."""
        self._compiled |= {p for p in edits if (language := language_of(p)) and language.compiled}
        restored = {path: File.read(self._root / path) for path in self._compiled - edits.keys()}
        gone = tuple(f"{path}/" for path, file in edits.items() if file is None)
        return {**{p: f for p, f in restored.items() if not p.startswith(gone)}, **edits}

    def close(self) -> None:
        self._stack.close()
