"""What Ruby's runners print."""

import re

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import STOPPED, counts_in
from reverdict.checks.tally import Tally
from reverdict.ecosystems.runner import Runner

_TOTALS = r"\d+ examples?, \d+ failures?(?:, \d+ pending)?(?:, \d+ errors? occurred outside.*)?"
_RSPEC_SUMMARY = re.compile(rf'({_TOTALS})$|\{{"version":.*"summary_line":"({_TOTALS})"\}}$')
_RSPEC_FINISHED = r"Finished in .* \(files took "
_RSPEC_FOCUS = r"(?:Run options:| ) include \{.*\bfocus(?:=>|: )true"
_RSPEC_ENDED = re.compile(r'^[.*]+|"status":"(?:passed|pending)"')


class Rspec(Runner):
    """Errors outside of examples, such as a file that did not load, are not among `failures`.

    Its summary takes an example that called `exit 0` for a pass, so each must be seen to end.
    """

    runner = "rspec"
    call = "rspec"
    drops_cases = r"(?m)(?:^|[;{]|\bdo|Kernel\.)[ \t]*exit\b(?![!_?])"
    passes_unexpectedly = r"Expected (?:pending .*|example) to fail"
    lists_only = "--dry-run|-v"
    keeps_journal = is_echoed = True
    sign = rf"{_RSPEC_FINISHED}|{_TOTALS}$|{_RSPEC_FOCUS}|[.*]"

    def begin(self) -> None:
        self._finished = self._summed_up = self._is_focused = False
        self._marks = ""
        self._ended = 0

    def feed(self, line: str) -> None:
        if self.stream == "stdout":
            self._ended += sum(1 if s[0] == '"' else len(s) for s in _RSPEC_ENDED.findall(line))
        if found := _RSPEC_SUMMARY.match(line):
            counts = counts_in(found[1] or found[2])
            failed = counts["failure"] + counts["failures"]
            run = Tally.out_of(counts["example"] + counts["examples"], failed, counts["pending"])
            if counts["error"] + counts["errors"]:
                run.broken = "an error occurred outside of examples"
            if self._is_focused:
                run.doubt = "a focus may have left examples out; remove it"
            elif self._ended != run.passed + run.skipped:
                run.doubt = "an early exit would not show without a mark for each example"
            self.sum_up(run, backed=self._finished)
            self._marks, self._summed_up = "", self._finished
            self._ended = 0 if self._finished else self._ended
        elif re.match(rf"{_RSPEC_FOCUS}|All examples were filtered out; ignoring", line):
            self._is_focused = not line.startswith("All")
        elif (self._summed_up or self.named) and (
            found := re.match(r"rspec '?(\./[^\s']+)'? # ", line)
        ):
            self.facts.name(Case(found[1], CaseOutcome.FAILED))
            self.facts.fault = "listed a failed example"
        elif self.named and not self._summed_up and re.fullmatch(r"[.F*]+", line):
            self._marks = line if self.stream == "stdout" else self._marks
        self._finished = bool(re.match(_RSPEC_FINISHED, line))

    def close(self) -> None:
        if self._marks:
            self.facts.failed += self._marks.count("F")
            self.facts.unfinished = STOPPED


_START = r"# Running(?: tests)?(?: with run options.*)?:$|Started with run options "
_FINISHED = r"Finished(?: tests)? in [\d.]+s\b"
_SUMMARY = r"\d+ (?:runs|tests), \d+ assertions, \d+ failures, \d+ errors, \d+ skips$"
_VERBOSE = re.compile(r"(\S+#.+) = [\d.]+ s = ([.FES])$")
_OUTCOMES = {".": CaseOutcome.PASSED, "S": CaseOutcome.SKIPPED}


class Minitest(Runner):
    """Minitest, with its own reporter or with minitest-reporters."""

    runner = "minitest"
    keeps_journal = True
    sign = rf"{_START}|{_FINISHED}|{_SUMMARY}"

    def begin(self) -> None:
        self._finished = False
        self._failures = 0

    def feed(self, line: str) -> None:
        if re.match(_START, line):
            self.close()
            self.running = True
        elif re.match(_FINISHED, line):
            self._finished = True
        elif re.match(_SUMMARY, line) and (self._finished or not self.running):
            counts = counts_in(line)
            failed = counts["failures"] + counts["errors"]
            self.end(Tally.out_of(counts["runs"] + counts["tests"], failed, counts["skips"]))
        elif line.startswith("Interrupted. Exiting"):
            self.facts.unfinished = "was interrupted"
        elif self.running and (found := _VERBOSE.match(line)):
            self.facts.name(Case(found[1], _OUTCOMES.get(found[2], CaseOutcome.FAILED)))
            self._failures += found[2] in "FE"
        elif self.running and re.fullmatch(r"[.FES]+", line):
            self._failures += line.count("F") + line.count("E")

    def close(self) -> None:
        if self.running:
            self.end(Tally(failed=self._failures, unfinished=STOPPED))


_UNIT_SUMMARY = (
    r"\d+ tests, \d+ assertions, \d+ failures, \d+ errors, \d+ pendings, \d+ omissions, "
)


class TestUnit(Runner):
    """test-unit. Its summary counts failed assertions, of which one test may have several."""

    runner = "test-unit"
    keeps_journal = True
    sign = rf"Loaded suite |{_UNIT_SUMMARY}"

    @staticmethod
    def without_parameters(id_: str) -> str:
        return re.sub(r"\[.*\]$", "", id_)

    def feed(self, line: str) -> None:
        if line.startswith("Loaded suite "):
            self.close()
            self.running = True
        elif re.match(_UNIT_SUMMARY, line):
            counts = counts_in(line)
            failed = min(counts["failures"] + counts["errors"], max(counts["tests"], 1))
            skipped = min(counts["pendings"] + counts["omissions"], counts["tests"] - failed)
            self.end(Tally.out_of(counts["tests"], failed, max(skipped, 0)))

    def close(self) -> None:
        if self.running:
            self.end(Tally(unfinished=STOPPED))
