"""One run of a check on a swapped tree: what to run, as plain data, and what came of it."""

import posixpath
import re
import signal
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from reverdict.checks.cases import Case, CaseOutcome
from reverdict.checks.failures import without_frames
from reverdict.checks.measured import Measured
from reverdict.ecosystems import runner_named
from reverdict.fsm.checks import Check, CheckResult, CheckStatus
from reverdict.fsm.review.results import WHOLE_COMMAND
from reverdict.review.trials.picks import Picks
from reverdict.workspace.edits import Edits

_BEST_FIRST = (CaseOutcome.SKIPPED, CaseOutcome.PASSED, CaseOutcome.LOAD_ERROR, CaseOutcome.FAILED)
_AS_ONE_TEST = {
    CheckStatus.PASSED: CaseOutcome.PASSED,
    CheckStatus.UNCOUNTED: CaseOutcome.PASSED,
    CheckStatus.FAILED: CaseOutcome.FAILED,
    CheckStatus.ERROR: CaseOutcome.LOAD_ERROR,
    CheckStatus.EMPTY: CaseOutcome.SKIPPED,
}
_TAIL_CHARS = 600
_NAMES_AN_ERROR = re.compile(r"(?m)^.*(?:\berror|Error|ERROR|Exception)\b.*")
_VARYING = re.compile(r"\b[\w.-]*\d[\w.-]*(?!.* > )")


@dataclass(frozen=True)
class Trial:
    check: Check
    edits: Edits = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    """Words to add to these variables."""
    marks: tuple[str, ...] = ()
    """Files that are to leave a mark when they are loaded."""
    timeout_s: float = 900
    purpose: str = field(default="", compare=False)
    is_traced: bool = False
    """Its edits hold statements that note when they run."""
    picks: Picks | None = None
    # The rest only tell how it can be run sooner.
    start: "Trial | None" = field(default=None, compare=False)
    """A traced run, which this one is the same as until its first test."""
    places: frozenset[int] = field(default=frozenset(), compare=False)
    """Where its edits differ from that one's, one of these traced places runs first."""
    is_repeat: bool = field(default=False, compare=False)


@dataclass(frozen=True)
class Observation:
    result: CheckResult
    output: str
    tests: Sequence[Case]
    """With their files from the top of the folder."""
    marks: frozenset[str] = frozenset()
    trace: Mapping[int, Collection[str]] = field(default_factory=dict)
    """For each traced statement that ran, the tests under which it did, as hooks name them."""
    saved_s: float = 0
    """How much longer it would have taken in a runner of its own."""

    @classmethod
    def of(
        cls, check: Check, measured: Measured, marks: frozenset[str] = frozenset()
    ) -> "Observation":
        tests = [_tidied(case, check.cwd) for case in measured.tests]
        return cls(measured.result, measured.output, tests, marks)

    @property
    def names_its_tests(self) -> bool:
        return bool(self.tests) and len(self.tests) >= (self.result.cases or 0)

    def as_one_test(self) -> "Observation":
        outcome = _AS_ONE_TEST.get(self.result.status)
        whole = [Case(WHOLE_COMMAND, outcome, message=self.complaint)] if outcome else []
        return replace(self, tests=whole)

    def named_as_in(self, other: "Observation", *, is_sure: bool = False) -> "Observation":
        """For two runs of the same tests, whose ids may hold a time, an address or a random value.

        Ids that only one run has are paired in order, where both have as many of one pattern. If
        it `is_sure` that the tests are the same, as many in one file will do.
        """
        renamed: dict[str, str] = {}
        for group in (_pattern_of, lambda case: case.file or "")[: 1 + is_sure]:
            ours = self._grouped(group, {*other.cases, *renamed})
            theirs = other._grouped(group, {*self.cases, *renamed.values()})
            for key, ids in ours.items():
                if len(ids) == len(theirs.get(key, ())):
                    renamed.update(zip(ids, theirs[key], strict=True))
        if not renamed:
            return self
        return replace(self, tests=[replace(c, id=renamed.get(c.id, c.id)) for c in self.tests])

    def _grouped(self, group: Callable[[Case], str], but: Collection[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for id_, case in self.cases.items():
            # A file that does not load, or is skipped whole, is no test under another name.
            if id_ not in but and id_ != case.file and case.outcome is not CaseOutcome.LOAD_ERROR:
                found.setdefault(group(case), []).append(id_)
        return found

    @property
    def complaint(self) -> str:
        """What the command said went wrong, when no case says it."""
        if self.result.status in (CheckStatus.FAILED, CheckStatus.PASSED):
            return self.output.strip()[-_TAIL_CHARS:] or self.result.detail
        return self.result.detail

    @property
    def cause(self) -> str:
        """For a person: what a failed test said, or else the lines that name an error."""
        said = (case.message for id_, case in self.red.items() if id_ != WHOLE_COMMAND)
        errors = "\n".join(_NAMES_AN_ERROR.findall(without_frames(self.output)))
        found = next(said, "") or errors or self.result.ending or self.complaint
        return " ".join(found.split())[:_TAIL_CHARS]

    @cached_property
    def cases(self) -> dict[str, Case]:
        """By id. Where an id repeats, the worst result stands for it."""
        worst: dict[str, Case] = {}
        for case in self.tests:
            if case.id not in worst or _badness(case) > _badness(worst[case.id]):
                worst[case.id] = case
        return worst

    def having(self, *outcomes: CaseOutcome) -> dict[str, Case]:
        return {id_: case for id_, case in self.cases.items() if case.outcome in outcomes}

    @cached_property
    def passed(self) -> dict[str, Case]:
        return self.having(CaseOutcome.PASSED)

    @cached_property
    def red(self) -> dict[str, Case]:
        return self.having(CaseOutcome.FAILED, CaseOutcome.LOAD_ERROR)

    @cached_property
    def ran(self) -> Counter[str]:
        """How many tests of each name were executed, parameters ignored."""
        executed = [c for c in self.tests if c.outcome in (CaseOutcome.PASSED, CaseOutcome.FAILED)]
        repeats, names = Counter(case.id for case in executed), Counter[str]()
        for case in executed:
            names[name_of(case)] = max(names[name_of(case)], repeats[case.id])
        return names

    @cached_property
    def files(self) -> set[str]:
        return {case.file for case in self.tests if case.file}

    @property
    def duration_s(self) -> float:
        return self.result.duration_s + self.saved_s

    @property
    def timed_out(self) -> bool:
        return self.result.status is CheckStatus.TIMEOUT

    def hangs(self, healthy: "Observation") -> bool:
        """A limit that a healthy run comes close to shows nothing."""
        return self.spins or (self.timed_out and self.duration_s > 2 * healthy.duration_s)

    @property
    def spins(self) -> bool:
        """A hook ended it for the CPU time of one test, which no other program's load adds to."""
        is_signalled = self.result.exit_code == 128 + signal.SIGPROF
        return is_signalled or "Profiling timer expired" in self.output

    @property
    def is_green(self) -> bool:
        return self.result.status in (CheckStatus.PASSED, CheckStatus.UNCOUNTED, CheckStatus.EMPTY)


def name_of(case: Case) -> str:
    """Its id without parameters or subtests."""
    return runner_named(case.runner).without_parameters(case.id)


def _pattern_of(case: Case) -> str:
    """Only JavaScript's titles are free text. Elsewhere a digit is part of a name."""
    name = name_of(case)
    return _VARYING.sub("#", name) if " > " in name else name


def _tidied(case: Case, cwd: str) -> Case:
    case = runner_named(case.runner).tidied(case)
    return replace(case, file=posixpath.normpath(f"{cwd}/{case.file}")) if case.file else case


def _badness(case: Case) -> tuple[int, bool]:
    return _BEST_FIRST.index(case.outcome), case.retried
