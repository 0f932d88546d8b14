"""The impure half of a protocol: its prompts, its seats and its jobs. The driver needs no more."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from reverdict.engine.host_answers import answer_path
from reverdict.engine.masks import RunMasker
from reverdict.engine.paths import Paths
from reverdict.fsm.calls import Assignment
from reverdict.fsm.run import Job
from reverdict.fsm.seats import SeatSpec
from reverdict.prompts.rendering import Prompt, Renderer
from reverdict.seats.contract import Seat
from reverdict.storage.journal import Journal
from reverdict.workspace.view import View


class Protocol(ABC):
    def __init__(self, journal: Journal, paths: Paths, masks: RunMasker) -> None:
        self._paths = paths
        self._masks = masks
        self._journal = journal
        self._renderer = Renderer(
            journal.run.plan.templates,
            lru_cache(1024)(journal.text),
            lambda label: str(answer_path(paths, journal.run, label)),
        )

    @abstractmethod
    def prompt(self, agent: Assignment) -> Prompt: ...

    @abstractmethod
    def open_seat(self, spec: SeatSpec, view: View) -> Seat: ...

    def reconcile(self) -> None:  # noqa: B027
        """Within the driver's first transaction: record what changed while nobody was driving."""

    def close(self) -> None:  # noqa: B027
        """Once nothing of it runs any more."""

    async def perform(self, job: Job) -> None:
        """Do the job and commit what came of it, so that the core no longer asks for it."""
        raise NotImplementedError(job)

    def schema(self, agent: Assignment) -> Mapping[str, Any]:
        return self._renderer.schema(self._journal.run, agent).value

    def reply_cap_tokens(self, agent: Assignment) -> int | None:
        return None
