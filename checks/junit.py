"""Reads JUnit XML as a stream. Only `<testcase>` elements count, since totals repeat and lie.

A report that is malformed, enormous or declares entities counts nothing, and says why.
"""

from pathlib import Path
from xml.parsers import expat

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.tally import MESSAGE_CHARS, TRACE_LINES, Tally, last_lines

MOST_BYTES = 512 * 1024**2
_CHUNK_BYTES = 1 << 20
_MOST_TAG_BYTES = 16 * _CHUNK_BYTES
_MOST_DEPTH = 100
_END_CHARS = 20_000
_FIRST_LINES = 4
_NOT_RUN = frozenset({"notrun", "skipped", "disabled", "ignored", "pending"})


class _Unreadable(Exception):
    pass


class _Report:
    def __init__(self, runner: str) -> None:
        self.tally = Tally(runner)
        self._depth = 0
        self._case: dict[str, str] | None = None
        self._outcome = CaseOutcome.PASSED
        self._message = self._text = ""
        self._in_failure = False
        self._retried = False
        self._claimed = 0

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > _MOST_DEPTH:
            raise _Unreadable("it is nested too deeply")
        if self._depth == 1 and tag not in ("testsuite", "testsuites"):
            raise _Unreadable("its root is not <testsuite> or <testsuites>")
        if tag == "testcase":
            self._start_case(attributes)
        elif tag in ("failure", "error"):
            self._failure(attributes)
        elif tag == "skipped" and self._outcome is CaseOutcome.PASSED:
            self._outcome = CaseOutcome.SKIPPED
        elif tag in ("flakyFailure", "flakyError"):
            self._retried = True
        elif tag in ("testsuite", "testsuites"):
            claims = (attributes.get(name, "0").strip("0 ") for name in ("failures", "errors"))
            self._claimed |= any(claims)

    def _start_case(self, attributes: dict[str, str]) -> None:
        if self._case is not None:
            raise _Unreadable("one <testcase> is inside another")
        status = attributes.get("status", "").lower()
        self._case, self._message, self._text, self._retried = attributes, "", "", False
        self._outcome = CaseOutcome.SKIPPED if status in _NOT_RUN else CaseOutcome.PASSED
        if status.startswith(("fail", "error")):
            self._outcome = CaseOutcome.FAILED

    def _failure(self, attributes: dict[str, str]) -> None:
        if self._case is None:
            self.tally.fault = "its report holds an error outside any case"
        self._outcome, self._in_failure = CaseOutcome.FAILED, not self._text
        parts = (attributes.get("type"), attributes.get("message"))
        self._message = self._message or ": ".join(filter(None, parts))[:MESSAGE_CHARS]

    def text(self, text: str) -> None:
        if self._in_failure:
            self._text += text
            if len(self._text) > 4 * _END_CHARS:
                head, tail = self._text[:_END_CHARS], self._text[-_END_CHARS:]
                self._text = head[: head.rfind("\n") + 1] + tail.partition("\n")[2]

    def end(self, tag: str) -> None:
        self._depth -= 1
        self._in_failure = False
        if tag == "testcase" and (case := self._case) is not None:
            name = ".".join(filter(None, (case.get("classname"), case.get("name"))))
            name = name[:MESSAGE_CHARS]
            if name or self._outcome is not CaseOutcome.PASSED:
                file = case.get("file", "")[:MESSAGE_CHARS] or None
                trace = self._text and _trace(self._text, case.get("classname", ""))
                said = (self._message, self._retried)
                self.tally.count(Case(name, self._outcome, file, *said, trace=trace))
            else:  # what pytest writes for a case that ended the session
                self.tally.unfinished = "its report holds a case with no name"
            self._case = None
        elif self._depth == 0 and self._claimed and not self.tally.is_red:
            self.tally.fault = "its report counts failures in its totals"


def _trace(text: str, owner: str) -> str:
    """Its start, and what leads up to the test's own last frame: runners differ in their order."""
    lines, owner = [line for line in text.split("\n") if line.strip()], owner.rpartition(".")[2]
    own = [number for number, line in enumerate(lines, 1) if owner and owner in line]
    end = own[-1] if own and own[-1] > _FIRST_LINES else len(lines)
    return last_lines(*lines[:_FIRST_LINES], *lines[_FIRST_LINES:end][_FIRST_LINES - TRACE_LINES :])


def read_junit(path: Path, runner: str) -> Tally:
    report = _Report(runner)
    try:
        _parse(path, report)
    except (_Unreadable, expat.ExpatError, OSError, ValueError, LookupError) as error:
        report.tally.drop_passes("")
        report.tally.unknown = f"{path.name} cannot be read as JUnit XML: {error}"
    return report.tally


def _parse(path: Path, report: _Report) -> None:
    if not path.is_file():
        raise _Unreadable("it is not a plain file")
    if path.stat().st_size > MOST_BYTES:
        raise _Unreadable("it is larger than 512 MiB")
    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = report.start, report.end
    parser.CharacterDataHandler, parser.buffer_text = report.text, True
    parser.EntityDeclHandler = _refuse_entity
    with path.open("rb") as file:
        while chunk := file.read(_CHUNK_BYTES):
            parser.Parse(chunk, False)
            if file.tell() - parser.CurrentByteIndex > _MOST_TAG_BYTES:
                raise _Unreadable("one of its tags is larger than 16 MiB")
    parser.Parse(b"", True)


def _refuse_entity(*_: object) -> None:
    raise _Unreadable("it declares entities")
