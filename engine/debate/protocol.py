"""How the driver prompts a debate's agents and measures its checks."""

import os
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, cast

from reverdict.checks.cases import dump_cases, load_cases
from reverdict.checks.run import Measured, run_check
from reverdict.checks.secrets import Masker
from reverdict.engine.debate.placement import Placement
from reverdict.engine.debate.watch import TreeWatch
from reverdict.engine.inbox import Entry, Inbox
from reverdict.engine.masks import RunMasker
from reverdict.engine.paths import Paths
from reverdict.engine.protocols import Protocol
from reverdict.engine.sources import Sources
from reverdict.fsm.calls import Assignment
from reverdict.fsm.checks import Check
from reverdict.fsm.debate.events import (
    CheckMeasured,
    CheckStarted,
    ControlMeasured,
    ControlStarted,
    ExperimentStarted,
    PatchMeasured,
    ProbeMeasured,
)
from reverdict.fsm.debate.jobs import LookAtTree, RunCheck, RunControl, RunProbe, TryPatch
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.events import Event
from reverdict.fsm.record import Digest, to_utf8
from reverdict.fsm.run import Job
from reverdict.fsm.seats import SeatSpec
from reverdict.fsm.texts import with_texts
from reverdict.prompts.debate import DebatePrompts
from reverdict.prompts.rendering import Prompt
from reverdict.review.trials.surroundings import CACHE_VARIABLE, Surroundings
from reverdict.seats.contract import Seat
from reverdict.seats.kinds import open_seat
from reverdict.seats.rules.seat import RulesSeat
from reverdict.storage.journal import Blobs, Journal
from reverdict.storage.masking import in_bytes
from reverdict.workspace.scratch import scratch_files
from reverdict.workspace.temporary import temporary_folder
from reverdict.workspace.text import decode
from reverdict.workspace.view import View

if TYPE_CHECKING:
    from reverdict.cluster.connection import Scheduler
    from reverdict.cluster.controls import SharedControls
    from reverdict.review.experiments.measuring import Experiments
    from reverdict.review.measuring import Controls


class DebateProtocol(Protocol):
    def __init__(
        self,
        journal: Journal,
        paths: Paths,
        inbox: Inbox,
        masks: RunMasker,
        scheduler: "Scheduler | None" = None,
    ) -> None:
        super().__init__(journal, paths, masks)
        # Its parts get no method of it: a cycle would keep the run's state until a collection.
        self._debate = partial(_debate_of, journal)
        self._inbox = inbox
        self._controls: Controls | SharedControls | None = None
        self._experiments: Experiments | None = None
        self._watch = TreeWatch(self._debate, journal.log, paths, inbox, masks)
        keys = journal.run.key_names
        self._masker = masks.masker
        self._env = {name: value for name, value in os.environ.items() if name not in keys}
        plan, self._stack = self._real().plan, ExitStack()
        self._cache = self._stack.enter_context(temporary_folder()) if plan.review else None
        read = partial(_real_blob, journal, self._masker)
        here = Surroundings(paths.root, self._env, self._masker, read, self._cache)
        self._placement = Placement(plan, here, scheduler)
        sources = Sources(View(paths.root, skip=plan.skip), plan, self._masker)
        self._prompts = DebatePrompts(self._renderer, sources.text_at)

    def close(self) -> None:
        self._stack.close()

    def _real(self) -> Debate:
        """The run as measuring needs it, with its own commands, paths and test ids unmasked."""
        run, real = self._debate(), self._masks.real
        return replace(
            run,
            plan=real(run.plan).but(key_names=run.key_names),
            measured={id_: replace(m, check=real(m.check)) for id_, m in run.measured.items()},
            controls=with_texts(run.controls, self._masker.unmask),
        )

    def prompt(self, agent: Assignment) -> Prompt:
        return self._prompts.prompt(self._debate(), agent)

    def open_seat(self, spec: SeatSpec, view: View) -> Seat:
        # A run that calls nobody must not need a seat's key or program.
        if self._debate().plan.worst_case and not spec.is_rules:
            return open_seat(spec, view, masker=self._masker)
        review = self._debate().plan.review
        diff = self._journal.log.blob(review.diff).decode() if review else ""
        return RulesSeat(view, self._debate, diff)

    async def perform(self, job: Job) -> None:
        match job:
            case RunCheck():
                await self._measure(self._masks.real(job.check))
            case RunControl():
                await self._control(job)
            case RunProbe() | TryPatch():
                await self._experiment(job)
            case LookAtTree():
                await self._watch.last_look()
            case _:
                await super().perform(job)

    async def _measure(self, check: Check) -> None:
        root, blobs = self._paths.root, Blobs()
        scratch = {
            path: blobs.put(decode(content)) for path, content in scratch_files(root, check).items()
        }
        await self._watch.check_starts(
            Entry([CheckStarted(check=check.id, scratch=scratch)], blobs)
        )
        got, blobs = await self._placement.check(check, self._run), Blobs()
        self._masker.look_again(root)
        output, tests = blobs.put(got.output), None
        if self._debate().plan.review or _has_experiments(self._debate()):
            tests = blobs.put(dump_cases(got.tests))
        measured = CheckMeasured(check=check.id, result=got.result, output=output, tests=tests)
        await self._watch.check_ended(Entry([measured], blobs))

    async def _run(self, check: Check) -> Measured:
        plan, root = self._debate().plan, self._paths.root
        if plan.sandbox == "strict":
            from reverdict.sandbox.strict import run_confined

            return await run_confined(check, root, self._env, plan.check_timeout_s, self._masker)
        env = self._env | ({CACHE_VARIABLE: str(self._cache)} if self._cache else {})
        timeout_s = plan.check_timeout_s
        return await run_check(check, root, env=env, timeout_s=timeout_s, masker=self._masker)

    async def _experiment(self, job: RunProbe | TryPatch) -> None:
        """The experiments share one temporary copy, which goes after the last of them."""
        id_ = job.objection if isinstance(job, RunProbe) else job.thesis
        await self._inbox.commit(Entry([ExperimentStarted(of=id_)]))
        run, blobs, is_last = self._real(), Blobs(), True
        experiments = self._experiments = self._experiments or self._placement.experiments(run)
        try:
            if isinstance(job, RunProbe):
                result = await experiments.probe(run, run.objections[id_], blobs.put)
                event: Event = ProbeMeasured(objection=id_, result=result)
            else:
                event = PatchMeasured(
                    thesis=id_, result=await experiments.patch(run, id_, blobs.put)
                )
            await self._inbox.commit(Entry([event], blobs))
            is_last = not self._has_job(RunProbe, TryPatch)
        finally:
            if is_last:
                experiments.close()
                self._experiments = None

    def _has_job(self, *kinds: type[Job]) -> bool:
        return any(isinstance(job, kinds) for job in self._debate().jobs())

    async def _control(self, job: RunControl) -> None:
        """The controls share one isolation, which goes after the last of them."""
        await self._inbox.commit(Entry([ControlStarted(control=job.control, scope=job.scope)]))
        controls = self._controls = self._controls or self._placement.controls(self._real())
        is_last = True
        try:
            result = await controls.measure(self._real(), self._masks.real(job))
            await self._inbox.commit(Entry([ControlMeasured(result=result.but(scope=job.scope))]))
            is_last = not self._has_job(RunControl)
        finally:
            if is_last:
                controls.close()


def _debate_of(journal: Journal) -> Debate:
    return cast(Debate, journal.run)


def _real_blob(journal: Journal, masker: Masker, digest: Digest) -> bytes:
    """Output and messages stay masked, as they are clipped again."""
    run, content = _debate_of(journal), journal.log.blob(digest)
    if digest == run.plan.tree:
        return in_bytes(masker.unmask, content)
    if b"[masked " in content and any(digest == each.tests for each in run.measurements):
        stored, real = load_cases(content), load_cases(in_bytes(masker.unmask, content))
        pairs = zip(real, stored, strict=True)
        return to_utf8(dump_cases(replace(case, message=old.message) for case, old in pairs))
    return content


def _has_experiments(run: Debate) -> bool:
    has_probe = any(each.attack.probe for each in run.objections.values())
    return has_probe or bool(run.proposed_patches)
