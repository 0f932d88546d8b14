"""Where trials run."""

import asyncio
import os
import sys
import tempfile
from collections import defaultdict
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal, Protocol

from reverdict.checks.secrets import Masker
from reverdict.ecosystems import language_of
from reverdict.ecosystems.grammar import NO_TEST, TEST_VARIABLE, TRACE_FILE
from reverdict.fsm.debate.plan import SandboxMode
from reverdict.review.trials.trial import Observation, Trial
from reverdict.sandbox.isolation import Isolation, isolate
from reverdict.sandbox.strict import FOR_CHECKS, confine
from reverdict.workspace.edits import Edits, File

CACHE_VARIABLE = "REVERDICT_TRIAL_CACHE"
"""A folder in which hooks may keep, by its content, what the next trial would work out again."""


class Executor(Protocol):
    @property
    def route(self) -> Literal["overlay", "copy"] | None:
        """None until something has run."""

    @property
    def width(self) -> int:
        """How many trials it can run at once."""

    async def run(self, trial: Trial) -> Observation:
        """Raises IsolationFailed if the tree cannot be set up."""

    def close(self) -> None: ...


class LocalExecutor:
    """This machine. The isolation is set up at the first trial, and lasts until `close`."""

    width = 1

    def __init__(
        self, root: Path, env: Mapping[str, str], masker: Masker, *, sandbox: SandboxMode = "auto"
    ) -> None:
        self._root, self._masker = root, masker
        self._setting_up = (
            confine(root, env, FOR_CHECKS)
            if sandbox == "strict"
            else isolate(root, env, overlay=sandbox == "auto")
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
        folder = Path(tempfile.mkdtemp(prefix="marks-", dir=self._isolation.scratch))
        marks = {path: folder / str(number) for number, path in enumerate(trial.marks)}
        edits, env, trace = self._with_restored(trial.edits), dict(trial.env), folder / "trace"
        (cache := self._isolation.scratch / "cache").mkdir(exist_ok=True)
        env[CACHE_VARIABLE] = str(cache)
        if trial.is_traced:
            env[TEST_VARIABLE], place = NO_TEST, (TRACE_FILE.encode(), os.fsencode(trace))
            edits = {
                p: f and replace(f, content=f.content.replace(*place)) for p, f in edits.items()
            }
        for path, mark in marks.items():
            file = edits[path] if path in edits else File.read(self._root / path)
            language = language_of(path)
            if file and language and (marked := language.marked(file.content, str(mark))):
                edits[path] = File(marked, file.mode)
        measured = await self._isolation.run(trial.check, edits, env, trial.timeout_s, self._masker)
        left = frozenset(path for path, mark in marks.items() if mark.exists())
        return replace(Observation.of(trial.check, measured, left), trace=_read_trace(trace))

    def _with_restored(self, edits: Edits) -> dict[str, File | None]:
        """A build folder outside the tree may hold an earlier edit, until that file looks newer."""
        self._compiled |= {p for p in edits if (language := language_of(p)) and language.compiled}
        restored = {path: File.read(self._root / path) for path in self._compiled - edits.keys()}
        gone = tuple(f"{path}/" for path, file in edits.items() if file is None)
        return {**{p: f for p, f in restored.items() if not p.startswith(gone)}, **edits}

    def close(self) -> None:
        self._stack.close()


def _read_trace(file: Path) -> dict[int, set[str]]:
    found: defaultdict[int, set[str]] = defaultdict(set)
    with suppress(FileNotFoundError), file.open(errors="replace") as lines:
        for line in lines:
            number, _, test = line.rstrip().partition(" ")
            if number.isdecimal():
                found[int(number)].add(sys.intern(test))
    return dict(found)
