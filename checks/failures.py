"""What each failed test said, kept apart from the output, of which the log has only the ends."""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from reverdict.checks.cases import Case
from reverdict.checks.secrets import Masker
from reverdict.checks.tally import TRACE_LINES
from reverdict.fsm.checks import FailedTest

_MOST_TESTS = 1000
_MOST_CHARS = 100_000
"""Once these are spent, a test keeps only the start of what it said."""
_LINE_CHARS = 200
_ENDING_LINES = 6
_MOST_SOUGHT = 200
_PASSAGE_LINES = 200
_NAME_BEGINS = re.compile(r"(?:\S*(?:::|[#.])(?=[^\W\d]))?(?:.* > )?")
_COMPLAINT = re.compile(
    r"^E  |\w(?:Error|Exception)\b|(?i:\b(?:assert\w*|expected|got|actual|panicked|line \d+)\b)"
)
_LATER_FRAMES = re.compile(r"(?m)^([ \t]+(?:at|from) \S.*\n)(?:[ \t]+(?:at|from) \S.*\n?)+")
_ENDS_A_PASSAGE = re.compile(
    r"\s*(?:not )?ok \d|1\.\.\d|[=_-]{3,} .* [=_-]{3,}$|={20}"
    r"|(?i:.{0,40}\b(?:\d+ (?:tests?|examples?)\b|(?:tests|total):? +\d))"
)


def failures_of(
    red: Sequence[Case], output: Iterable[str], folder: Path | None, masker: Masker
) -> Iterator[FailedTest]:
    """Of masked cases. `output` is read only if the runner's report says nothing of one."""
    silent = [case.id for case in red if not (case.message or case.trace)]
    quoted = _passages(silent[:_MOST_SOUGHT], output) if silent else {}
    room = _MOST_CHARS
    for case in red[:_MOST_TESTS]:
        texts = (case.message, case.trace or masker.mask(quoted.get(case.id, "")))
        message, trace = (t.replace(f"{folder}/", "") if folder else t for t in texts)
        trace = "\n".join(line[:_LINE_CHARS] for line in trace.split("\n"))
        if room < 0:
            message, trace = (message or trace)[:_LINE_CHARS], ""
        room -= len(message) + len(trace)
        yield FailedTest(test=masker.mask(case.id)[:300], message=message, trace=trace)


def ending_of(output: str, failures: Sequence[FailedTest], failed: int) -> str:
    """Of code that does not build, a runner's message seldom says more than that."""
    if any(each.trace or (failed and each.message) for each in failures):
        return ""
    lines = [line[:_LINE_CHARS] for line in without_frames(output).splitlines() if line.strip()]
    return "\n".join(lines[-_ENDING_LINES:])


def without_frames(output: str) -> str:
    """Where a stack is printed below its error, a long one would push that out of sight."""
    return _LATER_FRAMES.sub(r"\1", output)


def _passages(ids: Sequence[str], output: Iterable[str]) -> dict[str, str]:
    """For each test, of the passages that follow its name, the one that complains most."""
    named = {_NAME_BEGINS.sub("", id_, count=1) or id_: id_ for id_ in ids if id_}
    names = "|".join(map(re.escape, sorted(named, key=len, reverse=True))) or "(?!)"
    mention = re.compile(rf"(?<!\w)(?:{names})(?!\w)")
    best: dict[str, tuple[int, str]] = {}
    for name, lines in _after_each(mention, output):
        hits = [number for number, line in enumerate(lines) if _COMPLAINT.search(line)]
        if len(hits) > best.get(name, (0, ""))[0]:
            start = max(hits[0] - TRACE_LINES // 2, 0)
            best[name] = len(hits), "\n".join(lines[start : start + TRACE_LINES])
    return {named[name]: text for name, (_, text) in best.items()}


def _after_each(mention: re.Pattern[str], output: Iterable[str]) -> Iterator[tuple[str, list[str]]]:
    name, lines = "", list[str]()
    for line in output:
        found = mention.search(line)
        is_outdented = lines and lines[0][0].isspace() and line[:1].strip()
        is_over = is_outdented or _ENDS_A_PASSAGE.match(line) or len(lines) >= _PASSAGE_LINES
        if name and (is_over or (found and found[0] != name)):
            yield name, lines
            name = ""
        if name and line.strip("-=_ ") and (lines or not found):
            lines.append(line)
        elif found and not (name and lines):
            name, lines = found[0], []
    if name:
        yield name, lines
