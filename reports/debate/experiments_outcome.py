"""The outcome's part about probes and patches."""

from typing import Literal

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.answers import ProbeFile
from reverdict.fsm.debate.arguments import Objection
from reverdict.fsm.debate.measurements import Measurement, borne_out
from reverdict.fsm.debate.patches import PatchedCheck, PatchedFile, PatchResult
from reverdict.fsm.debate.probes import FailedCase, ProbeResult, ProbeStatus
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.record import Digest, Record
from reverdict.reports.messages.probes import probe_detail, why_not_fixed

Trial = Literal["passed", "failed", "unclear"]


class ProbeEntry(Record):
    result: ProbeStatus | None
    """Of its first runs, in the debate that raised it. None until it has run."""
    detail: str
    command: str
    files: tuple[ProbeFile, ...]
    failed: tuple[FailedCase, ...]
    """The cases that failed both times."""
    preexisting: bool
    regressed: tuple[str, ...] = ()
    """Those of them that pass on the base."""
    fixed: bool | None
    """Whether those cases passed when a linked run tried it again. None if none did."""
    recheck: str | None
    sandbox: str | None
    control: str | None
    """The project's test that first passed in the same sandbox."""
    output: Digest | None
    """The blob that holds what its latest run printed."""
    worker: str | None = None
    kept_here: str | None = None
    """These two are of that run too, and are as a check's."""


class PatchTrial(Record):
    id: str
    """Of a check, or of a probe's objection."""
    result: Trial
    detail: str
    output: Digest | None


class PatchEntry(Record):
    """A candidate fix. It is advice: the verdict is about the tree without it."""

    thesis_id: str
    """The label of the writer or the critic who gave it."""
    result: Trial | Literal["invalid", "not_run"]
    detail: str
    diff: str
    files: tuple[PatchedFile, ...]
    checks: tuple[PatchTrial, ...]
    probes: tuple[PatchTrial, ...]


def probe_entry(objection: Objection) -> ProbeEntry | None:
    probe, first, retry = objection.attack.probe, objection.probe, objection.retry
    if probe is None:
        return None
    recheck = _again(objection.id, first, retry) if first and retry else None
    ran = [run.result for each in (first, retry) if each for run in each.runs]
    return ProbeEntry(
        result=first.status if first else None,
        detail=probe_detail(first) if first else "",
        command=probe.command,
        files=probe.files,
        failed=tuple(first.shown if first else ()),
        preexisting=bool(first and first.is_preexisting),
        regressed=tuple(case.test for case in (first.regressed if first else ())),
        fixed=recheck and recheck.result == "passed",
        recheck=recheck and recheck.detail,
        sandbox=(first.sandbox or None) if first else None,
        control=first.control if first else None,
        output=_last_output(retry) or _last_output(first),
        worker=ran[-1].worker if ran else None,
        kept_here=ran[-1].kept_here if ran else None,
    )


def _last_output(result: ProbeResult | None) -> Digest | None:
    return result.runs[-1].output if result and result.runs else None


def _again(id_: str, first: ProbeResult, later: ProbeResult) -> PatchTrial:
    output = _last_output(later)
    if first.is_fixed_in(later):
        return PatchTrial(id=id_, result="passed", detail="it passes now", output=output)
    result: Trial = "failed" if later.shown else "unclear"
    return PatchTrial(id=id_, result=result, detail=why_not_fixed(later), output=output)


def patch_entries(run: Debate) -> tuple[PatchEntry, ...]:
    return tuple(_patch(run, id_, result) for id_, result in run.patches.items())


def _patch(run: Debate, thesis_id: str, tried: PatchResult) -> PatchEntry:
    checks = [_check(run.measured[id_], each) for id_, each in tried.checks.items()]
    probes = [
        _again(id_, first, later)
        for id_, later in tried.probes.items()
        if (first := run.objections[id_].probe)
    ]
    # A probe that is no reason against the tree is none against a patch.
    needed = [*checks, *(p for p in probes if run.decisions[p.id].fate.stands)]
    result, detail = _summed_up(run, tried, needed)
    return PatchEntry(
        thesis_id=thesis_id,
        result=result,
        detail=detail,
        diff=run.proposed_patches[thesis_id],
        files=tried.files,
        checks=tuple(checks),
        probes=tuple(probes),
    )


def _check(real: Measurement, tried: PatchedCheck) -> PatchTrial:
    status, detail = borne_out(real.check, tried.result), tried.result.detail
    result: Trial = "failed" if status.is_red else "unclear"
    lost = (real.result.cases or 0) - (tried.result.cases or 0)
    if tried.fails_unpatched:
        result, detail = "unclear", f"{detail}, as it does in the sandbox with no patch"
    elif status is CheckStatus.PASSED and lost > 0:
        detail += f", which is {lost} fewer than ran in the folder"
    elif status is CheckStatus.PASSED:
        result = "passed"
    return PatchTrial(id=real.check.id, result=result, detail=detail, output=tried.output)


def _summed_up(
    run: Debate, tried: PatchResult, trials: list[PatchTrial]
) -> tuple[Trial | Literal["invalid", "not_run"], str]:
    if tried.invalid or tried.not_run:
        return "invalid" if tried.invalid else "not_run", tried.invalid or tried.not_run or ""
    for result in ("failed", "unclear"):
        if first := next((each for each in trials if each.result == result), None):
            return first.result, f"{first.id}: {first.detail}"
    has_probes = len(trials) > len(tried.checks)
    if not (run.plan.has_counted_check or has_probes):
        return "unclear", "there is no counted check or probe to try it with"
    return "passed", "the checks and the probes pass with it" if has_probes else "the checks pass"
