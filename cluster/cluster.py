"""A cluster as one run sees it: its workers, with the run's tree on them.

Everything that is sent goes through here, and is looked over for secrets first.
"""

import asyncio
from collections import defaultdict
from collections.abc import Callable, Coroutine, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from reverdict.checks.secrets import Masker
from reverdict.cluster.address import is_private
from reverdict.cluster.orders import Deliver, Elsewhere, Holds, NameSandbox, Ran, RunTrial, Worker
from reverdict.cluster.parity import require_alike, require_no_other_copy
from reverdict.cluster.tree_archive import TreeArchive, holds_secret, may_travel, pack
from reverdict.fsm.checks import Check
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.record import Digest, to_utf8
from reverdict.review.trials.context import Baseline
from reverdict.review.trials.trial import Observation, Trial
from reverdict.sandbox.bubblewrap import NoSandbox
from reverdict.workspace.tree import Manifest

if TYPE_CHECKING:
    from reverdict.cluster.connection import Scheduler


class Cluster:
    def __init__(
        self,
        scheduler: "Scheduler",
        plan: DebatePlan,
        root: Path,
        masker: Masker,
        read: Callable[[Digest], bytes],
    ) -> None:
        self.scheduler, self.plan, self.root = scheduler, plan, root
        self._masker = masker
        self._tree = Manifest.from_bytes(read(plan.tree)).files
        self._once: dict[tuple[str, Worker], asyncio.Task[None]] = {}
        self._turns: dict[Worker, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._pace_s: dict[Worker, float] = {}
        """How long the checks took on each worker that has proved itself."""

    async def tree_archive(self) -> TreeArchive:
        return await asyncio.shield(self._packing)

    async def supply(self, worker: Worker) -> None:
        await self._just_once("supply", worker, lambda: self._supply(worker))

    async def vet(self, worker: Worker, check: Check) -> None:
        async def look() -> None:
            executor, paths = _OnWorker(self, worker), (await self.tree_archive()).paths
            await require_no_other_copy(executor, check, self.plan.check_timeout_s, paths)

        await self._just_once(f"vet {check.id}", worker, look)

    async def prove(self, worker: Worker, baselines: Sequence[Baseline]) -> None:
        await self.supply(worker)
        await self._just_once("prove", worker, lambda: self._prove(worker, baselines))

    async def sandbox_of(self, worker: Worker) -> str | NoSandbox:
        order = NameSandbox(tree=(await self.tree_archive()).digest)
        found: str | NoSandbox = await self.scheduler.ask(worker, order, self.plan.check_timeout_s)
        return found

    def require_sendable(self, trial: Trial) -> None:
        words = [trial.check.command, trial.check.setup or "", *trial.env.values()]
        if holds_secret(to_utf8("\n".join(words)), self._masker):
            raise Elsewhere(f"the command of {trial.check.id} holds a secret")
        for path, file in trial.edits.items():
            if file and not may_travel(path, file, self._masker):
                raise Elsewhere(f"it needs {path}, which may hold a key")

    async def run(
        self, worker: Worker, trial: Trial, sandbox: Literal["for_models"] | None = None
    ) -> Ran:
        trial = replace(trial, start=None)  # a worker keeps no runner up
        self.require_sendable(trial)
        # The time limit may come from a healthy run on a quicker worker.
        if own_s := self._pace_s.get(worker):
            limit_s = trial.timeout_s * own_s / min(self._pace_s.values())
            trial = replace(trial, timeout_s=min(limit_s, self.plan.check_timeout_s))
        order = RunTrial(
            tree=(await self.tree_archive()).digest,
            key_names=self.plan.key_names,
            trial=trial,
            sandbox=sandbox or self.plan.sandbox,
        )
        async with self._turns[worker]:
            ran: Ran = await self.scheduler.ask(worker, order, trial.timeout_s)
        return replace(ran, seen=self._received(ran.seen, worker))

    @cached_property
    def _packing(self) -> asyncio.Task[TreeArchive]:
        # A setup runs unconfined, and would run the code of the stranger whose change this is.
        setup = None if self.plan.sandbox == "strict" else self.plan.worker_setup
        packing = asyncio.to_thread(pack, self.root, self._tree, setup, self._masker)
        return self.scheduler.start(packing)

    async def _just_once(
        self, what: str, worker: Worker, work: Callable[[], Coroutine[Any, Any, None]]
    ) -> None:
        if (what, worker) not in self._once:
            self._once[what, worker] = self.scheduler.start(work())
        await asyncio.shield(self._once[what, worker])

    async def _supply(self, worker: Worker) -> None:
        if not is_private(worker.address):
            raise Elsewhere("it is not on this machine, and has no TLS")
        tree_archive, limit_s = await self.tree_archive(), self.plan.check_timeout_s
        if not await self.scheduler.ask(worker, Holds(tree=tree_archive.digest), limit_s):
            order = Deliver(
                tree=tree_archive.digest,
                key_names=self.plan.key_names,
                archive=tree_archive.archive,
                timeout_s=limit_s,
            )
            await self.scheduler.ask(worker, order, limit_s)

    async def _prove(self, worker: Worker, baselines: Sequence[Baseline]) -> None:
        for baseline in baselines:
            await self.vet(worker, baseline.check)
        paths = (await self.tree_archive()).paths
        took_s = await require_alike(_OnWorker(self, worker), baselines, self.plan, paths)
        self._pace_s[worker] = max(took_s, 0.001)

    def _received(self, seen: Observation, worker: Worker) -> Observation:
        """The worker masked its own secrets, and does not know ours."""
        mask = self._masker.mask
        result = seen.result.but(worker=worker.name, detail=mask(seen.result.detail))
        tests = [replace(case, message=mask(case.message)) for case in seen.tests]
        return replace(seen, result=result, output=mask(seen.output), tests=tests)


class _OnWorker:
    route: Literal["overlay", "copy"] | None = None
    width = 1

    def __init__(self, cluster: Cluster, worker: Worker) -> None:
        self._cluster, self._worker = cluster, worker

    async def run(self, trial: Trial) -> Observation:
        return (await self._cluster.run(self._worker, trial)).seen

    async def do_failures_stand(self) -> bool:
        return True  # each trial there has a runner of its own

    def close(self) -> None:
        pass
