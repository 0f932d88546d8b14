"""Runs the probe or the patch that the core asks for, from nothing but the log and the folder."""

import asyncio
from functools import cached_property
from pathlib import Path

from reverdict.ecosystems.paths import is_runner_configuration, kind_by_path
from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.answers import Probe
from reverdict.fsm.debate.arguments import Objection
from reverdict.fsm.debate.measurements import Measurement
from reverdict.fsm.debate.patches import PatchedCheck, PatchedFile, PatchResult
from reverdict.fsm.debate.probes import ProbeResult
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.errors import Refusal
from reverdict.fsm.record import digest_of
from reverdict.fsm.review.change import Kind
from reverdict.review.change.base import open_repository
from reverdict.review.change.swaps import Swaps
from reverdict.review.change.versions import Versions
from reverdict.review.experiments.patches import Unfit, patched
from reverdict.review.experiments.probes import (
    Keep,
    Prober,
    StrictExecutor,
    check_probe,
    try_sandbox,
)
from reverdict.review.measuring import baselines_of
from reverdict.review.trials.surroundings import Surroundings
from reverdict.review.trials.trial import Observation, Trial
from reverdict.sandbox.route import IsolationFailed
from reverdict.sandbox.strict import NoSandbox
from reverdict.workspace.edits import Edits
from reverdict.workspace.keys import holds_private_key, is_key_like
from reverdict.workspace.text import decode
from reverdict.workspace.tree import Manifest
from reverdict.workspace.view import View

MOST_PROBES = 20
MOST_PATCHES = 8
_PROBE_S = 60


class Experiments:
    """For a run whose checks are all measured."""

    def __init__(
        self, run: Debate, here: Surroundings, executor: StrictExecutor | None = None
    ) -> None:
        self._plan, self._root = run.plan, here.root
        self._executor = executor or StrictExecutor(here.root, here.env, here.masker)
        self._baselines = baselines_of(run, here)
        files = Manifest.from_bytes(here.read(run.plan.tree)).files.keys()
        # A probe may first have to build the project, as the slowest check did.
        slowest_s = max((each.result.duration_s for each in run.measurements), default=0)
        limit_s = min(run.plan.check_timeout_s, round(_PROBE_S + 2 * slowest_s))
        self._prober = Prober(self._executor, files, self._baselines, limit_s)
        self._blank: ProbeResult | None = None
        self._unpatched: dict[str, Observation] = {}

    def close(self) -> None:
        self._executor.close()

    async def probe(self, run: Debate, objection: Objection, keep: Keep) -> ProbeResult:
        if objection.probe:
            return await self.again(objection, keep, {})
        probe, done = _probe_of(objection), run.objections.values()
        try:
            check_probe(self._root, probe)
        except Unfit as why:
            return ProbeResult(invalid=str(why))
        new = {each.attack.probe: each.probe for each in done if each.probe and not each.is_carried}
        if probe in new:
            return new[probe]
        if sum(bool(result.runs) for result in new.values()) >= MOST_PROBES:
            return ProbeResult(not_run=f"a run tries only its {MOST_PROBES} gravest probes")
        return await self._measure(probe, keep, {}, (), on_base=self._plan.review is not None)

    async def again(self, objection: Objection, keep: Keep, under: Edits) -> ProbeResult:
        watched = [case.test for case in objection.probe.shown] if objection.probe else []
        return await self._measure(_probe_of(objection), keep, under, tuple(watched), on_base=False)

    async def _measure(
        self, probe: Probe, keep: Keep, under: Edits, watched: tuple[str, ...], *, on_base: bool
    ) -> ProbeResult:
        blank = await self._tried_sandbox()
        if blank.not_run:
            return blank
        try:
            result = blank.but(runs=await self._prober.twice(probe, keep, under, watched))
            if on_base and result.shown:
                failed = [case.test for case in result.shown]
                return result.but(base=await self._prober.once(probe, keep, self._base, failed))
        except IsolationFailed as error:
            return ProbeResult(not_run=f"the sandbox could not be set up: {error}")
        return result

    async def _tried_sandbox(self) -> ProbeResult:
        """A result with no runs, which says how the sandbox was tried or why it is of no use."""
        self._blank = self._blank or await self._try_sandbox()
        return self._blank

    async def _try_sandbox(self) -> ProbeResult:
        if self._plan.sandbox == "off":
            return ProbeResult(not_run="--sandbox off runs nothing that a model wrote")
        sandbox = await self._executor.sandbox()
        if isinstance(sandbox, NoSandbox):
            return ProbeResult(not_run=f"nothing that a model wrote runs unconfined: {sandbox.why}")
        try:
            control = await try_sandbox(self._executor, self._baselines, self._plan.check_timeout_s)
        except IsolationFailed as error:
            return ProbeResult(not_run=f"the sandbox does not suit this project: {error}")
        return ProbeResult(sandbox=sandbox, control=control)

    @cached_property
    def _base(self) -> Edits:
        """Less the key files, which the base's version must not bring back into the sandbox."""
        if (review := self._plan.review) is None:
            return {}
        versions = Versions.of(open_repository(self._root), review.change)
        return {
            path: file
            for path, file in Swaps(versions, review.change, self._plan.checks).base().items()
            if not (is_key_like(path) or holds_private_key(decode(file.content if file else b"")))
        }

    async def patch(self, run: Debate, thesis_id: str, keep: Keep) -> PatchResult:
        text, view = run.proposed_patches[thesis_id], View(self._root, skip=self._plan.skip)
        tried = {run.proposed_patches[id_]: result for id_, result in run.patches.items()}
        if text in tried:
            return tried[text]
        try:
            edits = await asyncio.to_thread(patched, view, text)
        except Unfit as why:
            return PatchResult(invalid=str(why))
        except Refusal as why:
            return PatchResult(not_run=str(why))
        result = PatchResult(files=patched_files(self._root, edits))
        why_not = (await self._tried_sandbox()).not_run
        if sum(bool(each.checks or each.probes) for each in tried.values()) >= MOST_PATCHES:
            why_not = f"a run tries only its first {MOST_PATCHES} patches"
        if why_not:
            return result.but(not_run=why_not)
        try:
            checks = {m.check.id: await self._check(m, edits, keep) for m in run.measurements}
        except IsolationFailed as error:
            return result.but(not_run=f"the sandbox could not be set up: {error}")
        reproduced = [each for each in run.objections.values() if each.is_reproduced]
        probes = {each.id: await self.again(each, keep, edits) for each in reproduced}
        return result.but(checks=checks, probes=probes)

    async def _check(self, real: Measurement, edits: Edits, keep: Keep) -> PatchedCheck:
        check, limit_s = real.check, self._plan.check_timeout_s
        seen, is_alike = await self._executor.run(Trial(check, edits, timeout_s=limit_s)), False
        if real.status is CheckStatus.PASSED and seen.result.status is not CheckStatus.PASSED:
            if check.id not in self._unpatched:
                self._unpatched[check.id] = await self._executor.run(
                    Trial(check, timeout_s=limit_s)
                )
            plain = self._unpatched[check.id]
            is_alike = plain.result.status is seen.result.status and seen.red.keys() <= {*plain.red}
        return PatchedCheck(result=seen.result, output=keep(seen.output), fails_unpatched=is_alike)


def patched_files(root: Path, edits: Edits) -> tuple[PatchedFile, ...]:
    return tuple(
        PatchedFile(
            path=path,
            state="removed" if file is None else "edited" if (root / path).exists() else "added",
            content=file and digest_of(file.content),
            judges=kind_by_path(path, ".") is Kind.TESTS or is_runner_configuration(path),
        )
        for path, file in edits.items()
    )


def _probe_of(objection: Objection) -> Probe:
    if objection.attack.probe is None:
        raise RuntimeError(f"{objection.id} has no probe")
    return objection.attack.probe
