"""What Maven and Gradle print of their tests."""

import re
from dataclasses import replace

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.readers.base import STOPPED, counts_in, labelled_counts_in
from reverdict.checks.tally import Tally
from reverdict.ecosystems.runner import Invocation, Runner

_LEVEL = re.compile(r"\[(?:INFO|WARNING|WARN|ERROR)\] ?")
_NONE_MATCHED = re.compile(r"No tests (?:were executed|matching pattern)|: No tests to run")
_ASSERTION = re.compile(
    r"\A(?:[\w.]+\.(?:\w*Assertion\w*Error|\w*ComparisonFailure|MultipleFailuresError)"
    r"|org\.mockito\.exceptions\.verification[\w.]+)\b"
)


class _JUnit(Runner):
    @staticmethod
    def without_parameters(id_: str) -> str:
        return re.sub(r"(?<=\w)[(\[{].*", "", id_)

    @staticmethod
    def tidied(case: Case) -> Case:
        """An exception's class at the start of a message stands for a crash."""
        return replace(case, message=_ASSERTION.sub("Failed", case.message))


class Maven(_JUnit):
    """Surefire and failsafe. A class's line and the total look alike; only totals add."""

    runner = "maven"
    call = r"mvn[wd]? (?:\S+ )*?(?:test|verify)"
    lists_only = r"-D(?:skipTests|maven\.test\.skip(?:\.exec)?)(?:=true)?"
    sign = (
        r"\[\w+\] (?:--- |No tests to|Tests are skipped|BUILD [SF]|COMPILATION)"
        r"|\[ERROR\] Failed to execute goal "
        r"|(?:\[\w+\] )?(?: T E S T S|Tests run: |Results ?:$)"
    )
    sums_up_once = False

    def begin(self) -> None:
        self._in_class = self._in_results = self._class_failed = False
        self._reached_tests = self._build_failed = self._none_matched = self._ended = False

    def feed(self, line: str) -> None:
        level = _LEVEL.match(line)
        text = line[level.end() :] if level else line
        if text == " T E S T S":
            self.running = True
        elif text.startswith("Running "):
            self._in_class = self.running
        elif text in ("Results:", "Results :"):
            self._in_results = not self._in_class
        elif text.startswith("Tests run: "):
            self._tests_run(text)
        elif level:
            self._build(text)

    def _build(self, text: str) -> None:
        if re.match(
            r"--- (?:maven-)?(?:surefire|failsafe)|Tests are skipped|No tests to run", text
        ):
            self._reached_tests = True
        elif text.startswith("COMPILATION ERROR") or "Compilation failure" in text:
            self.facts.broken = "the code did not compile"
        elif text == "BUILD SUCCESS":
            self._ended = True
        elif text == "BUILD FAILURE" or text.startswith("Failed to execute goal "):
            self._build_failed = self._ended = True
            self._none_matched |= bool(_NONE_MATCHED.search(text))

    def _tests_run(self, text: str) -> None:
        counts = labelled_counts_in(text)
        failed = counts["failures"] + counts["errors"]
        run = Tally.out_of(counts["tests run"], failed, counts["skipped"])
        if "Time elapsed" in text:
            self._in_class = False
            self._class_failed |= run.failed > 0
        elif self._in_results or not self.running:
            self.sum_up(run, backed=self._in_results)
            self.running = self._in_results = self._class_failed = False

    def close(self) -> None:
        if self._none_matched:
            self.facts.nothing = "no test matched"
        elif self._build_failed or self._class_failed:
            self.facts.fault = "the build failed"
        elif self.running:
            self.facts.unfinished = STOPPED
        elif self._ended and self._reached_tests:
            self.facts.nothing = "the build ran no test"


_TASK = re.compile(r"> Task \S*:(?!compile|process|jacoco)(?:test|\w*Test)(?: ([A-Z-]+))?$")
_EVENT = re.compile(r"(\S.* > .+) (PASSED|FAILED|SKIPPED)$")
_NONE_FOUND = re.compile(r"> (?:No tests found for given includes|.* did not discover any tests)")
_UNWATCHED = (
    "an early System.exit(0) would not show; call it in the check's own command, "
    'or give it -I "$REVERDICT_GRADLE_HOOK"'
)


class Gradle(_JUnit):
    """A green build prints no count unless it logs each test, so its XML reports matter."""

    runner = "gradle"
    call = r"gradlew? (?:\S+ )*?(?:\S*:)?(?:test|check)"
    lists_only = "--dry-run|-m|--test-dry-run|(?:-x|--exclude-task) :?test"
    sign = r"> Task :|\d+ tests? completed, |FAILURE: Build |BUILD FAILED in "
    sums_up_once = False

    @staticmethod
    def doubt_of_reports(run: Invocation) -> str:
        return "" if (run.reports / "gradle.watched").exists() else _UNWATCHED

    def begin(self) -> None:
        self._events = Tally()
        self._ran = self._build_failed = self._none_found = self._summed_up = False

    def feed(self, line: str) -> None:
        if task := _TASK.match(line):
            if task[1] in (None, "FAILED"):
                self._ran = True
            else:
                self.facts.nothing = f"its test task was {task[1]}"
        elif re.match(r"> Task \S*:compile\w* FAILED$|> Compilation (?:failed|error)", line):
            self.facts.broken = "the code did not compile"
        elif re.match(r"\d+ tests? completed, \d+ failed", line):
            counts = counts_in(line)
            total = counts["tests"] + counts["test"]
            self.sum_up(Tally.out_of(total, counts["failed"], counts["skipped"]))
            self._summed_up = True
        elif line.startswith(("FAILURE: Build ", "BUILD FAILED in ")):
            self._build_failed = True
        elif _NONE_FOUND.match(line):
            self._none_found = True
        elif line.endswith("ED") and (event := _EVENT.match(line)):
            self._events.count(Case(event[1], CaseOutcome(event[2].lower())))

    def close(self) -> None:
        events = self._events
        self.facts.add(Tally(cases=events.cases) if self._summed_up else events)
        self.facts.doubt = _UNWATCHED if events.passed else ""
        if self._none_found:
            self.facts.nothing = "no test matched"
        elif self._build_failed:
            self.facts.fault = "the build failed"
        elif self._ran and not events.passed and not self._summed_up:
            self.facts.unknown = "printed no count, and left no fresh report"
