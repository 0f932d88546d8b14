"""Builds the record of a finished command from its spooled output and its reports.

What is clipped here is masked first. A case's id and file stay as they are, since controls look
them up in the source; whoever stores or shows them masks them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.command import read_command
from reverdict.checks.console import read_console
from reverdict.checks.dropped import doubt_in_files
from reverdict.checks.failures import ending_of, failures_of
from reverdict.checks.secrets import Masker
from reverdict.checks.spool import digest_of_files, excerpt, lines_of
from reverdict.checks.status import judge, judge_gate, total_of
from reverdict.checks.tally import Tally
from reverdict.checks.witnesses import believe
from reverdict.fsm.checks import Check, CheckResult, CheckStatus

_MOST_FAILED_IDS = 20
_MESSAGE_CHARS = 500
_ID_CHARS = 1000
_DETAIL_CHARS = 300


@dataclass(frozen=True)
class Measured:
    result: CheckResult
    output: str
    """Masked, and about 32 KB at most: a longer one keeps a marked start and end."""
    # Out of the repr, which asyncio.run builds of its result.
    tests: Sequence[Case] = field(default=(), repr=False)
    """The cases whose ids are known. Console text may name only the failed ones."""


@dataclass(frozen=True)
class Capture:
    stdout: Path
    stderr: Path
    exit_code: int | None
    duration_s: float = 0.0
    cut_short: tuple[CheckStatus, str] | None = None
    """A status that is settled whatever the output says, as after a timeout."""
    folder: Path | None = None
    """Where it ran. A saved capture has none."""


def read_capture(
    check: Check, capture: Capture, masker: Masker, reports: Sequence[Tally] = ()
) -> Measured:
    command = read_command(check.command)
    console = read_console(command, lines_of(capture.stdout), lines_of(capture.stderr))
    tallies = [] if check.gate else believe(command, console, reports)
    for tally in tallies:
        if all(report.runner != tally.runner for report in reports):
            tally.doubt = tally.doubt or doubt_in_files(tally.runner, capture.folder)
    if capture.cut_short or capture.exit_code is None:
        status, detail = capture.cut_short or (CheckStatus.TIMEOUT, "killed at its timeout")
    elif check.gate:
        status, detail = judge_gate(command, console, capture.exit_code)
    else:
        status, detail = judge(command, console, tallies, capture.exit_code)
    tests = [_masked(case, tally.runner, masker) for tally in tallies for case in tally.cases]
    outcomes = (CaseOutcome.FAILED, CaseOutcome.LOAD_ERROR)
    red: dict[str, Case] = {}
    for case in (case for case in tests if case.outcome in outcomes):
        red.setdefault(case.id, case)
    total = total_of(tallies)
    is_unknown = total.unknown or capture.cut_short or status is CheckStatus.UNCOUNTED
    counted = status is CheckStatus.EMPTY or (bool(tallies) and not is_unknown and _adds_up(total))
    streams = (capture.stdout, capture.stderr)
    output = chain.from_iterable(map(lines_of, streams))
    failures = tuple(failures_of([*red.values()], output, capture.folder, masker))
    text = excerpt(*streams, masker)
    result = CheckResult(
        status=status,
        exit_code=capture.exit_code,
        cases=total.executed if counted else None,
        failed=total.failed if counted or total.failed else None,
        skipped=total.skipped if counted else None,
        detail=" ".join(masker.mask(detail).split())[:_DETAIL_CHARS],
        runners=tuple(tally.runner for tally in tallies),
        failed_tests=tuple(each.test for each in failures[:_MOST_FAILED_IDS]),
        failures=failures,
        ending="" if status is CheckStatus.PASSED else ending_of(text, failures, total.failed),
        duration_s=round(capture.duration_s, 3),
        output_bytes=sum(stream.stat().st_size for stream in streams),
        output_digest=digest_of_files(streams),
    )
    return Measured(result, text, tests)


def _adds_up(total: Tally) -> bool:
    """A run that stopped early has a count only if it named each case as it went."""
    return not total.unfinished or 0 < total.executed <= len(total.cases)


def _masked(case: Case, runner: str, masker: Masker) -> Case:
    return Case(
        masker.clip(case.id, _ID_CHARS),
        case.outcome,
        case.file,
        masker.mask(case.message)[:_MESSAGE_CHARS],
        case.retried,
        runner,
        case.trace and masker.mask(case.trace),
    )
