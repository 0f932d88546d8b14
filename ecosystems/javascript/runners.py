"""Jest, Vitest, Mocha and Node's own runner."""

import re
from collections import Counter
from collections.abc import Sequence

from reverdict.checks.readers.base import NUMBER, STOPPED, counts_in
from reverdict.checks.tally import Tally
from reverdict.ecosystems.runner import Runner

_FILE = r" ?(PASS|FAIL) ++(?!.* [>\[] ).*\.[cm]?[jt]sx?(?: \(.*\))?$"
_FILE_LINE = re.compile(_FILE)


def _run_of(passed: int, failed: int, skipped: int, failed_files: int) -> Tally:
    broken = "a test file failed to run" if failed_files and not failed else ""
    return Tally(passed=passed, failed=failed, skipped=skipped, broken=broken)


class Jest(Runner):
    """Its `Tests:` line leaves out files that did not load; only `Test Suites:` shows them."""

    runner = "jest"
    call = "jest"
    passes_unexpectedly = "Failing test passed even though it was supposed to fail"
    lists_only = "--listTests|--showConfig|--clearCache|-v"
    stops_early = r"--bail(=\d+)?"
    keeps_journal = isolates_files = True
    sign = (
        rf"Test Suites: |Tests: +\d+ [a-z]|No tests found(?:, | related)|  ● +process\.ex|{_FILE}"
    )
    prints_to = "stderr"

    def begin(self) -> None:
        self._suites: Counter[str] | None = None
        self._files: Counter[str] = Counter()

    def feed(self, line: str) -> None:
        if line.startswith("Test Suites: "):
            self._suites = counts_in(line)
        elif line.startswith("Tests: ") and line.endswith(" total"):
            self._summary(counts_in(line))
        elif re.match(r"No tests found(?:, exiting| related)", line):
            self.sum_up(Tally(nothing="found no test file"))
        elif re.match(r"  ● +process\.exit called with", line):
            self.facts.unfinished = "a test called process.exit"
        elif found := _FILE_LINE.match(line):
            self._files[found[1]] += 1

    def _summary(self, tests: Counter[str]) -> None:
        suites, self._suites = self._suites, None
        skipped = tests["skipped"] + tests["todo"]
        run = _run_of(tests["passed"], tests["failed"], skipped, suites["failed"] if suites else 0)
        if suites is None:
            run.unknown = "its `Test Suites:` line is missing"
            self.sum_up(run, backed=False)
        elif run.is_red or suites["passed"] + suites["skipped"] >= suites["total"]:
            # Anything else is a terminal's running total.
            self.sum_up(run)
            self._files.clear()

    def close(self) -> None:
        if self._files["FAIL"]:
            self.facts.fault = "a test file failed"
        elif self._files and self.named:
            self.facts.unfinished = STOPPED


_HEADER = r" *(?:RUN|DEV) +v\d+\.\d"
_TESTS = re.compile(rf" +Tests  (?:no tests|.* \(({NUMBER})\))$")
_JSON_COUNT = re.compile(rf'"num(\w+)":({NUMBER})')


class Vitest(Runner):
    """Errors outside any test have a line of their own under a green `Tests` line."""

    runner = "vitest"
    call = "vitest"
    passes_unexpectedly = "Expect test to fail"
    lists_only = "(?<=vitest )list|-v"
    stops_early = r"--bail(=\d+)?"
    keeps_journal = isolates_files = speaks_tap = True
    sign = rf'{_HEADER}| Test Files  |No test files found, |\{{"numTotalTestSuites"'

    def begin(self) -> None:
        self._files: Counter[str] | None = None
        self._saw_failure = self._summed_up = False

    def feed(self, line: str) -> None:
        if re.match(_HEADER, line):
            self.close()
            self.running, self._summed_up = True, False
        elif line.startswith("No test files found, "):
            self._end(Tally(nothing="found no test file"))
        elif line.startswith(" Test Files  "):
            self._files = counts_in(line)
        elif (found := _TESTS.match(line)) and self._files is not None:
            self._summary(self._files, counts_in(line), int(found[1] or 0))
        elif self._summed_up and re.match(r" +(?:Type )?Errors  \d+ (?:error|failed)", line):
            self.facts.fault = "caught an error outside any test"
        elif self.named and line.startswith('{"numTotalTestSuites"'):
            self._json(Counter({name: int(n) for name, n in _JSON_COUNT.findall(line)}))
        elif self.running and re.match(r" +(?:\u00d7 |\u276f .* \d+ failed\))", line):
            self._saw_failure = True

    def _summary(self, files: Counter[str], tests: Counter[str], total: int) -> None:
        self._files = None
        skipped = tests["skipped"] + tests["todo"] + tests["expected"]
        run = _run_of(tests["passed"], tests["failed"], skipped, files["failed"])
        if run.executed + run.skipped < total:
            run.unfinished = f"finished {run.executed + run.skipped} of {total} cases"
        self._end(run)

    def _json(self, counts: Counter[str]) -> None:
        passed, failed = counts["PassedTests"], counts["FailedTests"]
        skipped = counts["PendingTests"] + counts["TodoTests"]
        self._end(_run_of(passed, failed, skipped, counts["FailedTestSuites"]))

    def _end(self, run: Tally) -> None:
        self.sum_up(run, backed=self.running)
        self.running, self._saw_failure, self._summed_up = False, False, True

    def close(self) -> None:
        if self.running:
            self._end(Tally(unfinished=STOPPED, fault="a test failed" if self._saw_failure else ""))


_TICK = r"(?:  )+[✔✓√] (?!.*\(\d+\.\d+ms\)$)"
_DOTS = r"  [.\u2024,!]+$"
_TOTAL = re.compile(rf"  ({NUMBER}) (passing \(\d+(?:ms|[smh])\)|pending|failing)$")
_JSON_TOTAL = re.compile(rf'    "(passes|pending|failures)": ({NUMBER}),$')
_XUNIT_TOTAL = re.compile(rf' (tests|failures|errors|skipped)="({NUMBER})"')
_PROGRESS = re.compile(rf"(?P<tick>{_TICK})|(?P<dots>{_DOTS})|(?P<failure>(?:  )+\d+\) )")


class Mocha(Runner):
    """It has no header, so the ticks or dots before a summary are what back it."""

    runner = "mocha"
    call = "_?mocha"
    drops_cases = r"\b(?:describe|it|test|suite|context|specify)\s*\.only\b"
    lists_only = r"--dry-run|--list-\w+|-V"
    stops_early = r"--bail(=\d+)?"
    keeps_journal = speaks_tap = is_echoed = True
    sign = rf"{_TICK}|{_DOTS}|  \d+ passing \(| Exception during run: |Error: No test files found"

    def begin(self) -> None:
        self._ticks = self._failures = 0
        self._run: Tally | None = None
        """A summary whose `pending` and `failing` lines may follow."""
        self._is_backed = self._lists_failures = False

    def feed(self, line: str) -> None:
        if total := _TOTAL.match(line):
            self._total(total[2].partition(" ")[0], int(total[1]))
        elif self.named and (total := _JSON_TOTAL.match(line)):
            word = {"passes": "passing", "failures": "failing"}.get(total[1], total[1])
            self._total(word, int(total[2]))
        else:
            self._flush()
            self._other(line)

    def _other(self, line: str) -> None:
        if line.startswith(" Exception during run: "):
            self.facts.broken = "a test file did not load"
        elif line.startswith("Error: No test files found"):
            self.sum_up(Tally(nothing="found no test file"))
        elif self.named and line.startswith('<testsuite name="Mocha Tests"'):
            counts = {name: int(n) for name, n in _XUNIT_TOTAL.findall(line)}
            failed = counts.get("failures", 0) + counts.get("errors", 0)
            self.sum_up(Tally.out_of(counts.get("tests", 0), failed, counts.get("skipped", 0)))
        elif self.stream == "stdout" and (found := _PROGRESS.match(line)):
            dots = len(line.strip()) if found["dots"] else 0
            self._ticks += dots + bool(found["tick"])
            self._failures += bool(found["failure"]) and not self._lists_failures

    def _total(self, word: str, count: int) -> None:
        if word == "passing":
            self._flush()
            self._run = Tally(passed=count)
            self._is_backed = self._ticks >= count
            self._failures = 0
            self._ticks = 0 if self._is_backed else self._ticks
        elif self._run and word == "pending":
            self._run.skipped = count
        elif word == "failing":
            self._run = self._run or Tally()
            self._run.failed, self._lists_failures = count, count > 0

    def _flush(self) -> None:
        if self._run:
            self.sum_up(self._run, backed=self._is_backed)
            self._run = None

    def close(self) -> None:
        self._flush()
        if self.named and (self._ticks or self._failures):
            self.facts.failed += self._failures
            self.facts.unfinished = STOPPED


_NODE_TOTAL = re.compile(
    rf"(?:[#\u2139]|\s*<!--) (tests|suites|pass|fail|cancelled|skipped|todo|duration_ms) ({NUMBER})"
)
_SCRIPT = r"(?:/.*|\S+)\.[cm]?[jt]sx?"
_FILE_AS_TEST = re.compile(
    rf"(?:(?P<ok>ok \d+ -|✔)|not ok \d+ -|✖) {_SCRIPT}(?: \([\d.]+ms\))?$"
    rf'|\s*<testcase name="{_SCRIPT}" (?P<xml_ok>[^>]*/>$)?'
)
_NESTED = re.compile(r" +(?:(?:not )?ok \d|[✔✖﹣] )")
_TOP = re.compile(r"(?P<red>not ok \d+ -(?!.*# TODO)|✖ (?!.*# TODO|failing tests))|ok \d|[✔﹣] ")


class NodeTest(Runner):
    """`node --test`, as TAP or in its `spec` style.

    Node reports a file that holds no case, or that exited early, as one passing test named after
    the file. Those are taken off its totals.
    """

    runner = "node"
    passes_unexpectedly = "test was expected to fail but passed"
    call = r"(?:node|tsx) (?:\S+ )*?--test"
    keeps_journal = has_journal_per_file = isolates_files = speaks_tap = True
    sign = r"# Subtest: |[✔✖﹣] .*\([\d.]+ms\)|▶ |[#\u2139] tests \d"

    @staticmethod
    def only_files(paths: Sequence[str]) -> dict[str, str]:
        """Node starts every helper in a folder of tests. It takes each path for a pattern."""
        are_plain = all(re.fullmatch(r"[\w./@-]+", path) for path in paths)
        return {"REVERDICT_FILES": " ".join(paths)} if are_plain else {}

    def begin(self) -> None:
        self._totals: Counter[str] = Counter()
        self._empty_files = self._broken_files = self._points = 0
        self._has_children = self._saw_failure = False

    def feed(self, line: str) -> None:
        if total := _NODE_TOTAL.match(line):
            self._totals[total[1]] = int(total[2])
            if total[1] == "duration_ms":
                self._summary(is_tap=line.startswith("#"))
            return
        if (file := _FILE_AS_TEST.match(line)) and not self._has_children:
            self._empty_files += bool(file["ok"] or file["xml_ok"])
            self._broken_files += not (file["ok"] or file["xml_ok"])
        if top := _TOP.match(line):
            self._points += 1
            self._saw_failure |= bool(top["red"])
            self._has_children = False
        elif _NESTED.match(line):
            self._has_children = True

    def _summary(self, *, is_tap: bool) -> None:
        totals = self._totals
        if "fail" not in totals or "pass" not in totals:
            return
        run = Tally(skipped=totals["skipped"] + totals["todo"], is_tap=is_tap)
        run.passed = max(0, totals["pass"] - self._empty_files)
        run.failed = max(0, totals["fail"] + totals["cancelled"] - self._broken_files)
        if self._broken_files and totals["fail"] + totals["cancelled"]:
            run.broken = "a test file did not load, or crashed"
        elif self._saw_failure and is_tap:
            run.fault = "a suite failed"
        if self._empty_files:
            run.nothing = "a test file reported no case: it holds none, or exited early"
        self.end(run, backed=self._points > 0 or not run.executed)
