"""What a check's failed tests said."""

import re
from itertools import takewhile

from reverdict.fsm.checks import CheckResult, FailedTest

_FRAME = re.compile(r"at .*:\d|stack backtrace:")


def failed_tests(result: CheckResult) -> tuple[FailedTest, ...]:
    """An older log has only their names."""
    return result.failures or tuple(FailedTest(test=test) for test in result.failed_tests)


def unnamed_failures(result: CheckResult) -> int:
    return max((result.failed or 0) - len(failed_tests(result)), 0)


def said_by(test: FailedTest, most: int = 30) -> list[str]:
    """The start of its message and the end of its trace, at most so many lines of each."""
    message, trace = (
        [line.strip() for line in text.split("\n") if line.strip()]
        for text in (test.message, test.trace)
    )
    # Some runners' messages run on into the trace.
    frames = {*trace, *filter(_FRAME.match, message)}
    start = [*message[:1], *takewhile(lambda line: line not in frames, message[1:])]
    shown = [*start[:most], *["…"] * (len(start) > most)]
    return [*shown, *[line for line in trace if line not in shown][-most:]]


def failures_in_full(result: CheckResult) -> str:
    """To follow the check's output, from which they may have been cut."""
    told = [
        "\n    ".join([each.test, *said]) for each in result.failures if (said := said_by(each))
    ]
    return "\n".join(["\n[what each failed test said]", *told, ""]) if told else ""
