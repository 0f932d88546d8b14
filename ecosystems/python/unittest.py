"""Python's unittest. Its skips include those of classes and subtests, which `Ran N` does not."""

import re

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import NUMBER, STOPPED, labelled_counts_in
from reverdict.checks.tally import Tally
from reverdict.ecosystems.runner import Runner

_RULE = "-" * 70
_RAN = re.compile(rf"Ran ({NUMBER}) tests? in [\d.]+s$")
_STATUS = re.compile(r"(OK|FAILED|NO TESTS RAN)( \(.*\))?$")
_MARKS = re.compile(r"[.sxuFE]+$")
_VERBOSE = re.compile(r"(test\w*) \(([\w.]+)\) \.\.\.(?: (ok|skipped|expected|FAIL|ERROR)\b|$)")
_FAILURE = re.compile(r"(?:FAIL|ERROR): (\S+) \(([\w.]+)\)")


class Unittest(Runner):
    runner = "unittest"
    call = r"python[\d.]* (?:-\S+ (?:[^-\s]\S* )?)*?-m ?unittest"
    passes_unexpectedly = r"\Aunexpected success\Z"
    stops_early = "--failfast"
    keeps_journal = True
    skip_marker = '@__import__("unittest").skip("not in focus")'
    sign = rf"{_RULE}$|Ran \d+ tests? in |[.sxu]+$|test\w* \([\w.]+\) \.\.\.|(?:FAIL|ERROR): \S+ \("
    prints_to = "stderr"

    def begin(self) -> None:
        self._previous = ""
        self._reset()

    def _reset(self) -> None:
        self._ran: int | None = None
        self._ruled = self._started = False
        self._marks = ""
        self._dots = 0
        self._cases = Tally()

    def feed(self, line: str) -> None:
        if ran := _RAN.match(line):
            self._ran, self._ruled = int(ran[1]), self._previous == _RULE
        elif self._ran is not None and (status := _STATUS.match(line)):
            self._summary(self._ran, status[1], status[2] or "")
        elif self.named and line.startswith(("FAILED (failures=", "FAILED (errors=")):
            self.facts.fault = "reported FAILED"
        elif line == _RULE:
            self._dots = self._previous.count(".") if _MARKS.match(self._previous) else 0
        elif found := _FAILURE.match(line):
            loaded = "_FailedTest" not in found[2]
            name = _id(found) if loaded else found[1]
            self._cases.count(Case(name, CaseOutcome.FAILED if loaded else CaseOutcome.LOAD_ERROR))
        elif found := _VERBOSE.match(line):
            self._started = True
            self._marks = "F" if found[3] in ("FAIL", "ERROR") else self._marks
            if found[3] in ("ok", "skipped", "expected"):
                outcome = CaseOutcome.PASSED if found[3] == "ok" else CaseOutcome.SKIPPED
                self._cases.count(Case(_id(found), outcome))
        elif self.named and self.stream == "stderr" and _MARKS.match(line):
            self._marks = line
        self._previous = line

    def _summary(self, ran: int, status: str, details: str) -> None:
        counts = labelled_counts_in(details)
        run = Tally(cases=list(dict.fromkeys(self._cases.cases)), broken=self._cases.broken)
        ran -= sum(case.outcome is CaseOutcome.LOAD_ERROR for case in run.cases)
        failures = counts["failures"] + counts["errors"] + counts["unexpected successes"]
        if status == "FAILED":
            named = sum(case.outcome is CaseOutcome.FAILED for case in run.cases)
            run.failed = named if self._cases.failed or run.broken else min(ran, failures)
            run.fault = "reported FAILED"
        skips = counts["skipped"] + counts["expected failures"]
        seen_passing = min(ran, max(self._dots, self._cases.passed))
        if seen_passing and counts["skipped"] > ran:
            skips = counts["expected failures"]  # more skips than cases: they are of subtests
        run.passed = max(ran - skips - run.failed, seen_passing)
        run.skipped = skips
        self.sum_up(run, backed=self._ruled)
        self._reset()

    def close(self) -> None:
        if self._marks or self._started:
            self.facts.failed += self._marks.count("F") + self._marks.count("E")
            self.facts.unfinished = STOPPED


def _id(found: re.Match[str]) -> str:
    method, place = found[1], found[2]
    return place if place.endswith(f".{method}") else f"{place}.{method}"  # before Python 3.11
