"""What the runs of a probe showed."""

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.probes import ProbeResult, ProbeStatus

_UNUSABLE = {
    CheckStatus.ERROR: "it does not load",
    CheckStatus.EMPTY: "it ran no case",
    CheckStatus.UNCOUNTED: "it counted no case",
    CheckStatus.INCOMPLETE: "it did not finish",
    CheckStatus.NOT_RUN: "it could not start",
    CheckStatus.TIMEOUT: "it did not finish",
}


def probe_detail(probe: ProbeResult) -> str:
    match probe.status:
        case ProbeStatus.INVALID if probe.invalid:
            return probe.invalid
        case ProbeStatus.INVALID:
            first = probe.runs[0].result
            return (
                f"{_UNUSABLE.get(first.status, 'no case of its own was counted')}: {first.detail}"
            )
        case ProbeStatus.NOT_RUN:
            return probe.not_run or "it was not run twice"
        case ProbeStatus.REPRODUCED:
            case = probe.shown[0]
            return f"{case.test} failed both times: {case.message}".removesuffix(": ")
        case ProbeStatus.FLAKY if probe.failed_here_before:
            return "it failed on this very tree before"
        case ProbeStatus.FLAKY:
            return "its two runs disagree"
        case ProbeStatus.NOT_REPRODUCED:
            return "it passed both times"


def on_the_base(probe: ProbeResult) -> str:
    """Empty if it was not tried there."""
    if probe.regressed:
        return "a regression: it passes on the base"
    if probe.is_preexisting:
        return "pre-existing: it fails on the base too"
    return "it does not pass on the base either, where it goes wrong otherwise" * bool(probe.base)


def why_not_fixed(later: ProbeResult) -> str:
    if later.status is ProbeStatus.NOT_REPRODUCED:
        return "the case that failed no longer runs, so its passing shows nothing"
    still = "it still fails" if later.status is ProbeStatus.REPRODUCED else later.status
    return f"{still}: {probe_detail(later)}"
