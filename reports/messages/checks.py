"""A check's result in a few words."""

from reverdict.fsm.checks import CheckResult, CheckStatus
from reverdict.reports.page import Tone, counted


def tally(result: CheckResult) -> str:
    parts = [] if result.cases is None else [counted(result.cases, "case")]
    parts += [f"{result.failed} failed"] if result.failed else []
    parts += [f"{result.skipped} skipped"] if result.skipped else []
    parts += [] if result.exit_code is None else [f"exit {result.exit_code}"]
    parts += [f"{result.duration_s:.1f} s"]
    parts += [f"on {result.worker}"] if result.worker else []
    parts += [f"run here, as {result.kept_here}"] if result.kept_here else []
    return ", ".join(parts)


def status_tone(status: CheckStatus) -> Tone:
    return "good" if status is CheckStatus.PASSED else "bad" if status.is_red else "unsure"
