"""What `dotnet test` prints, with VSTest or Microsoft.Testing.Platform, and TRX reports."""

import re
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import NUMBER, STOPPED, labelled_counts_in
from reverdict.checks.tally import Tally
from reverdict.ecosystems.runner import Invocation, Runner

_START = r"Test run for .+\.(?:dll|exe) ?\(|Running tests from .+\.(?:dll|exe) \("
_ONE_LINE = r" *(?:Passed|Failed|Skipped)! +- Failed: +\d+, Passed: "
_HEADING = r"Test Run (?:Successful|Failed)\.$|Test run summary: "
_COUNT = re.compile(rf"(?i) *(total tests|total|passed|succeeded|failed|skipped): ({NUMBER})$")
_FAILED = re.compile(r"  Failed (.+?)(?: \[[^\[\]]*s\])?$|failed (.+) \(\d[\w ]*s\)$")
_NONE = r"No test is available in |No test matches the given testcase filter "
_ABORTED = r"Test Run (?:Aborted|Canceled)|The active test run was aborted"
COMPILE_ERROR = r".*: error (?:CS|FS|BC)\d+: "
_OUTCOMES = {"Passed": "", "NotExecuted": "skipped", "Inconclusive": "skipped"}


class DotnetTest(Runner):
    """Projects run side by side, so their lines interleave, and each run needs its own end."""

    runner = "dotnet"
    call = "dotnet test"
    lists_only = "-t|--list-tests"
    hides_files = True
    sign = rf"{_START}|{_ONE_LINE}|{_HEADING}"
    sums_up_once = False

    @staticmethod
    def without_parameters(id_: str) -> str:
        return re.sub(r"(?s) ?\(.*", "", id_)

    def begin(self) -> None:
        self._open = 0
        self._counts: Counter[str] | None = None

    def feed(self, line: str) -> None:
        if self._counts is not None and (found := _COUNT.match(line)):
            self._counts[found[1].lower()] = int(found[2])
        elif re.match(r" *(?:Total time|duration): ", line) and self._counts is not None:
            self._sum_up(self._counts)
        elif re.match(_START, line):
            self._open += 1
        elif re.match(_ONE_LINE, line):
            self._sum_up(labelled_counts_in(" ".join(line.partition("- ")[2].split())))
        elif re.match(_HEADING, line):
            self._counts = Counter()
            if line.startswith("Test run summary"):  # one for all of the projects
                self._open = min(self._open, 1)
            if "Failed" in line:
                self.facts.fault = "the test run failed"
        elif re.match(_NONE, line):
            self._open = max(self._open - 1, 0)
            self.facts.nothing = "found no test"
        elif re.match(_ABORTED, line):
            self.facts.unfinished = "was aborted"
        elif re.match(COMPILE_ERROR, line) and not self._open:
            self.facts.broken = "the code did not compile"
        elif self._open and (found := _FAILED.match(line)):
            self.facts.name(Case(found[1] or found[2], CaseOutcome.FAILED))

    def _sum_up(self, counts: Counter[str]) -> None:
        run = Tally(passed=counts["passed"] + counts["succeeded"], failed=counts["failed"])
        run.skipped = counts["skipped"]
        self.sum_up(run, backed=self._open > 0)
        self._open, self._counts = max(self._open - 1, 0), None

    def close(self) -> None:
        if self._open:
            self.facts.unfinished = self.facts.unfinished or STOPPED


def reports_of(run: Invocation) -> list[tuple[Path, str]]:
    return [(_as_junit(trx), DotnetTest.runner) for trx in sorted(run.reports.glob("*.trx"))]


def _as_junit(trx: Path) -> Path:
    """The file itself if it is malformed, so that whoever reads it says so."""
    try:
        report = ElementTree.parse(trx)
    except (ElementTree.ParseError, OSError, ValueError, LookupError):
        return trx
    owners = {
        test.get("id"): method.get("className", "").partition(",")[0]
        for test in report.iterfind("{*}TestDefinitions/{*}UnitTest")
        for method in test.iterfind("{*}TestMethod")
    }
    suite = ElementTree.Element("testsuite")
    for result in report.iterfind(".//{*}UnitTestResult"):
        if result.find("{*}InnerResults") is None:
            owner = owners.get(result.get("testId"), "")
            name = result.get("testName", "").removeprefix(f"{owner}.")
            case = ElementTree.SubElement(suite, "testcase", classname=owner, name=name)
            if tag := _OUTCOMES.get(result.get("outcome", ""), "failure"):
                message = result.findtext("{*}Output/{*}ErrorInfo/{*}Message", "")
                stack = result.findtext("{*}Output/{*}ErrorInfo/{*}StackTrace")
                ElementTree.SubElement(case, tag, message=message).text = stack
    ElementTree.ElementTree(suite).write(junit := trx.with_suffix(".xml"))
    return junit
