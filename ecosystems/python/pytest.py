"""pytest, with or without xdist. A summary must account for every case that was collected."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import NUMBER, STOPPED, counts_in
from reverdict.checks.tally import Tally
from reverdict.ecosystems.runner import Runner

_PERCENT = r"\[ *(?:(\d{1,3})%|\d+/\d+)\]"
_COUNT = rf"{NUMBER} (?:subtests )?[a-z]+"
_KNOWN = r"passed|failed|skipped|deselected|xfailed|xpassed|errors?|warnings?|subtests"
_SUMMARY = re.compile(
    rf"(=+ )?(no tests ran|(?={NUMBER} (?:{_KNOWN})\b){_COUNT}(?:, {_COUNT})*"
    r"|(?:no|[\d/]+) tests? collected[\w ,()]*?) in [\d.]+(?:s| seconds)(?: \([\d:]+\))?(?: =+)?$"
)
_COLLECTED = re.compile(
    rf"(?:collecting \.\.\. )?collected ({NUMBER}) items?(.*)"
    rf"|(?:\d+ workers?|gw0) \[({NUMBER})(?: items?)?\]"
)
_MARKS = re.compile(rf"(?:\S+\.\w+ )?([.sxXFERu,y-]+)(?: +({_PERCENT}))?$")
_VERBOSE = re.compile(r"([^\s:]+::.+?) (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)\b")
_LISTED = re.compile(r"(?:\[gw\d+\] \[[ \d%/]+\] )?(PASSED|FAILED|ERROR) (\S+?\.\w+(?:::.+)?)")
_X = re.compile(r"(pytest\b[^;&|\n]*?\s)-([qvs]*)x([qvs]*)(?=\s|$)")
_OUTCOMES = {
    "PASSED": CaseOutcome.PASSED,
    "FAILED": CaseOutcome.FAILED,
    "ERROR": CaseOutcome.FAILED,
}


class Pytest(Runner):
    runner = "pytest"
    call = r"(?:python[\d.]* (?:-\S+ (?:[^-\s]\S* )?)*?-m ?)?py\.?test(?:-?[\d.]+)?"
    passes_unexpectedly = r"\A\[XPASS\(strict\)\]|\A(Failed: )?Unexpected success"
    lists_only = "--co|--collect-?only|--setup-(?:plan|only)|--fixtures|--markers|-V"
    stops_early = r"--exitfirst|--maxfail[= ]\d+"
    env_to_the_end = (("PYTEST_ADDOPTS", "--continue-on-collection-errors --maxfail=0"),)
    keeps_journal = has_trial_hook = is_echoed = True
    sign = (
        rf"=+ test session starts|[.sxXFERu,y-]+ +{_PERCENT}$|ImportError while loading conftest"
        rf"|(?:=+ )?(?:no tests |[\d/]+ (?:{_KNOWN}|tests? collected)).* in \d"
    )

    @classmethod
    def to_the_end(cls, command: str) -> str:
        rest = super().to_the_end(command)
        return _X.sub(lambda m: m[1] + (f"-{m[2]}{m[3]}" if m[2] or m[3] else ""), rest)

    @staticmethod
    def only(names: Sequence[str]) -> dict[str, str]:
        return {"PYTEST_ADDOPTS": f"-k {shlex.quote(' or '.join(names))}"}

    @staticmethod
    def without_parameters(id_: str) -> str:
        return re.sub(r"(::[^\[]*)\[.*", r"\1", id_, flags=re.DOTALL)

    def begin(self) -> None:
        self._ended: Tally | None = None
        """The last session, held back since a second summary may still contradict the first."""
        self._reset()

    def _reset(self) -> None:
        self.running = False
        self._planned: int | None = None
        self._marks: Counter[str] = Counter()
        self._cases = Tally()
        self._doubted: Tally | None = None
        self._nested = 0
        self._shows_percent = self._reached_end = self._shows_captured = False

    def feed(self, line: str) -> None:
        if "= test session starts =" in line:
            self._start()
        elif summary := _SUMMARY.match(line):
            self._summary(summary[2], framed=bool(summary[1]))
        elif self._nested:
            return
        elif line.startswith("!!!"):
            self._interrupted(line.strip("! "))
        elif line.startswith("ImportError while loading conftest"):
            self.facts.broken = "a conftest.py did not load"
        elif line.startswith("---") and " Captured " in line:
            self._shows_captured = True
        elif self.running and self._planned is None and (found := _COLLECTED.match(line)):
            also = counts_in(found[2] or "")
            self._planned = int(found[1] or found[3]) - also["deselected"] + also["skipped"]
        else:
            self._progress(line)

    def _start(self) -> None:
        if self.running and self._doubted is None:
            self._nested += 1
            return
        self.close()
        self.running = True

    def _progress(self, line: str) -> None:
        if self.stream != "stdout":
            return
        marks = None if line.startswith("--") else _MARKS.match(line)
        if marks and (marks[2] or self.running or (self.named and not self._ended)):
            if self._reached_end and marks[2] and not (self.running or self._shows_captured):
                self.close()  # a second `pytest -qq`
            self._marks.update("" if self._shows_captured else marks[1])
            self._shows_percent |= bool(marks[2])
        elif "::" in line and (found := _VERBOSE.match(line)):
            self._name(found[1], found[2], "")
        elif found := _LISTED.fullmatch(line.partition(" - ")[0]):
            self._name(found[2], found[1], line.partition(" - ")[2])
        self._reached_end |= line.endswith("[100%]")

    def _name(self, node: str, word: str, message: str) -> None:
        outcome = (
            _OUTCOMES.get(word, CaseOutcome.SKIPPED) if "::" in node else CaseOutcome.LOAD_ERROR
        )
        self._cases.count(Case(node, outcome, node.partition("::")[0], message))

    def _interrupted(self, why: str) -> None:
        if "during collection" in why:
            self.facts.broken = "a test module did not load"
        elif re.search(r"\bExit\b|KeyboardInterrupt", why):
            self.facts.unfinished = "was told to exit before its last case"

    def _summary(self, text: str, *, framed: bool) -> None:
        if self._nested:
            self._nested -= framed
            return
        run = self._read(text)
        seen = run.executed + run.skipped
        if self.running:
            at_end = self._reached_end and not self._shows_captured
            if self._planned in (None, seen) or at_end or not seen:
                self._end(run)
            else:
                self._doubted = run
        elif self._shows_percent or (not framed and self._marks and not self._ended):
            self._end(run)
        elif self._ended and seen:
            # One of the two is a test's own print, or a run cut by `tail`: believe the worse.
            self._ended = max(self._ended, run, key=lambda one: (one.is_red, -one.passed))
        else:
            self.sum_up(run, backed=not seen)

    def _read(self, text: str) -> Tally:
        if "collected" in text:
            return Tally(nothing="only collected its tests")
        counts = counts_in(text)
        errors = counts["error"] + counts["errors"]
        run = Tally(passed=counts["passed"], failed=counts["failed"])
        run.skipped = counts["skipped"] + counts["xfailed"] + counts["xpassed"]
        run.failed += 0 if self.facts.broken else errors
        run.cases = list({case.id: case for case in self._cases.cases}.values())
        if counts["deselected"]:
            run.nothing = "its filter matched no test"
        return run

    def _end(self, run: Tally) -> None:
        if self._ended:
            self.sum_up(self._ended)
        if self._shows_percent and not run.failed and (self._marks["F"] or self._marks["E"]):
            run.fault = "marked a case as failed"
        self._ended = run
        self._reset()

    def close(self) -> None:
        if run := self._doubted:
            if not run.failed:
                run.unfinished = f"its summary does not match the {self._planned} cases collected"
            self._end(run)
        elif self.running or self._marks:
            self._end_without_summary()
        if self._ended:
            self.sum_up(self._ended)
            self._ended = None

    def _end_without_summary(self) -> None:
        run = Tally(failed=self._marks["F"] + self._marks["E"] or self._cases.failed)
        run.cases = [case for case in self._cases.cases if case.outcome is not CaseOutcome.PASSED]
        if self.running or not self._reached_end:
            run.unfinished = STOPPED
        elif self._marks["."]:
            run.unknown = "printed no summary"
        else:
            run.skipped = self._marks["s"] + self._marks["x"]
        self._end(run)
