"""C and C++. CTest's `100% tests passed` includes skipped tests, so each test's line counts."""

import re
from dataclasses import replace

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import NUMBER, STOPPED
from reverdict.checks.tally import MOST_IDS, Tally
from reverdict.ecosystems.c.language import C
from reverdict.ecosystems.ecosystem import Ecosystem, words
from reverdict.ecosystems.members import grammars_of
from reverdict.ecosystems.runner import Runner

_START = r" {4,}Start +\d+: "
_TEST = r" *(?:\d+/\d+ )?Test +#(\d+): (.+?) \.*(?:   |\*\*\*)([A-Z].*\d sec)$"
_SUMMARY = rf"\d+% tests passed(?:, ({NUMBER}) tests? failed)? out of ({NUMBER})$"
_COMPILE_ERROR = (
    r"\S+\.(?:[ch](?:c|h|pp|xx)?):\d+:\d+: (?:fatal )?error: "
    r"|(?:collect2|clang\S*): error: (?:ld returned|linker command failed)"
)


class Ctest(Runner):
    runner = "ctest"
    call = "ctest"
    lists_only = r"-N|--show-only\S*|--print-labels"
    sign = rf"{_START}| *\d+/\d+ Test +#|{_SUMMARY}|No tests were found!!!|No test configuration f"

    def begin(self) -> None:
        self._cases: dict[str, Case] = {}

    def feed(self, line: str) -> None:
        if line.startswith(("No tests were found!!!", "No test configuration file found")):
            self.end(Tally(nothing="found no test"), backed=True)
        elif re.match(_START, line):
            self.running = True
        elif line.endswith(" sec") and (found := re.match(_TEST, line)):
            self._test(found[1], found[2], found[3])
        elif found := re.match(_SUMMARY, line):
            self._summary(int(found[1] or 0), int(found[2]))
        elif line.startswith("The following tests FAILED:"):
            self.facts.fault = "some tests failed"

    def _test(self, number: str, name: str, status: str) -> None:
        if status.startswith("Passed"):
            outcome = CaseOutcome.PASSED
        elif status.startswith(("Skipped", "Not Run (Disabled)")):
            outcome = CaseOutcome.SKIPPED
        else:
            outcome = CaseOutcome.LOAD_ERROR if status.startswith("Not Run") else CaseOutcome.FAILED
        before = self._cases.get(number)
        retried = bool(
            before and before.outcome is CaseOutcome.FAILED and outcome is CaseOutcome.PASSED
        )
        if len(self._cases) < MOST_IDS:
            crash = status.rsplit(maxsplit=2)[0] if status.startswith("Exception") else ""
            self._cases[number] = Case(name, outcome, message=crash, retried=retried)

    def _summary(self, failed: int, total: int) -> None:
        run = self._seen()
        if len(self._cases) < total:
            run.unknown = "the lines of some tests are missing, and its total includes skips"
        if failed and not run.is_red:
            run.failed = failed
        self.end(run, backed=True)

    def _seen(self) -> Tally:
        run = Tally()
        for case in self._cases.values():
            run.count(case)
        return run

    def close(self) -> None:
        if self.running or self._cases:
            self.end(replace(self._seen(), unfinished=STOPPED), backed=True)


_LANGUAGES = (C("c", ".c", ".h"), C("cpp", *words(".cc .cpp .cxx .hh .hpp .hxx")))
ECOSYSTEM = Ecosystem(
    languages=_LANGUAGES,
    grammars=grammars_of(*_LANGUAGES),
    test_files=words("*_test.cc *_test.cpp *_unittest.cc"),
    load_errors=(_COMPILE_ERROR,),
    missing_names=(_COMPILE_ERROR, "undefined (reference to|symbol: )"),
    skip_markers=(r"\bGTEST_SKIP\(|\bDISABLED_\w+\)",),
    uncopied=("CMakeCache.txt", "CMakeFiles"),  # which would lead a build back to the original
    runners=(Ctest,),
    build_files=("cmakelists.txt", "meson.build"),
    generated=(r"\.([ch](pp)?|[ao])$",),
    passed_variables=("CC", "CXX"),
)
