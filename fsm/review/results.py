"""What the controls measured. These are facts; `fsm/rules/` judges them."""

from collections import Counter
from enum import StrEnum
from typing import Annotated, Literal

from pydantic import Field

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.record import Digest, Record
from reverdict.fsm.review.parts import Parts

WHOLE_COMMAND = "(the whole command)"
"""The one test id of a check that reports none."""


class Control(StrEnum):
    RERUN = "rerun"
    REVERT = "revert"
    BASE_TESTS = "base_tests"
    CANARY = "canary"
    MUTANTS = "mutants"
    BLANK_CONTEXT = "blank_context"
    PARTS = "parts"
    EXPECTATIONS = "expectations"
    BUILD_GATES = "build_gates"


class NotRun(Record):
    kind: Literal["not_run"] = "not_run"
    cause: str
    fix: str


class Rerun(Record):
    """A check's failed tests, run once more."""

    kind: Literal["rerun"] = "rerun"
    flaky: tuple[str, ...] = ()
    """All of the failed ids if all passed then, else none."""
    preexisting: tuple[str, ...] = ()
    """Those that fail on the base too."""
    base_error: str = ""
    """If all do, what the first says there."""


class Failure(StrEnum):
    """How a test that passes on the new source fails on the old."""

    FAILS = "fails"
    HANGS = "hangs"
    MISSING_NAME = "missing_name"
    DOES_NOT_LOAD = "does_not_load"

    @property
    def is_strong(self) -> bool:
        return self in (Failure.FAILS, Failure.HANGS)


class Witness(Record):
    check: str
    test: str
    how: Failure
    message: str = ""


class Revert(Record):
    """The new tests on one package's old source."""

    kind: Literal["revert"] = "revert"
    witnesses: tuple[Witness, ...] = ()
    needed: tuple[str, ...] = ()
    """The source files that a red test is known to need."""

    @property
    def outcome(self) -> Literal["red", "weak", "green"]:
        if any(witness.how.is_strong for witness in self.witnesses):
            return "red"
        return "weak" if self.witnesses else "green"


class OldTestFate(StrEnum):
    """What the change did to an old test."""

    FAILS = "fails"
    """It fails, or does not load, on the new source."""
    LOST = "lost"
    """It ran on the base, and the new source makes it skip or vanish."""
    DROPPED = "dropped"
    """It still passes, but the change's checks no longer run it."""
    WEAKENED = "weakened"
    """It noticed a break that the change's version of it does not."""


class OldTest(Record):
    check: str
    test: str
    fate: OldTestFate
    message: str = ""
    place: str = ""
    """Where it was on the base, as `path:line`."""
    now: Literal["edited", "removed", "unchanged", "unknown"] = "unknown"
    """What became of its text."""
    old: str = ""
    """Its lines that the change replaced."""
    new: str = ""
    content: Digest | None = None
    """Of its whole text, old and new."""


class BaseTests(Record):
    """The base's tests on the new source."""

    kind: Literal["base_tests"] = "base_tests"
    passed: int = 0
    tests: tuple[OldTest, ...] = ()
    added: dict[str, int] = Field(default_factory=dict)
    """For each check, the tests that run now and did not then, parameters ignored."""
    removed_with_code: tuple[str, ...] = ()
    cannot_run: tuple[str, ...] = ()
    """Why the base's way of running a check no longer starts, for each such check."""

    def having(self, *fates: OldTestFate) -> list[OldTest]:
        return [test for test in self.tests if test.fate in fates]

    @property
    def in_question(self) -> list[OldTest]:
        """All of `tests`, less those that a check dropped while it added as many."""
        dropped = Counter(test.check for test in self.having(OldTestFate.DROPPED))
        return [
            test
            for test in self.tests
            if test.fate is not OldTestFate.DROPPED
            or dropped[test.check] > self.added.get(test.check, 0)
        ]


class Concern(Record):
    """A changed thing on which the result of an old test in question rests."""

    path: str
    name: str = ""
    content: Digest
    diff: str = ""
    """The start of it."""


class Expectations(Record):
    """Old tests that the change edits or removes, against its own, on breaks of what they run."""

    kind: Literal["expectations"] = "expectations"
    compared: int = 0
    breaks: int = 0
    untried: int = 0
    weakened: tuple[OldTest, ...] = ()
    concerns: tuple[Concern, ...] = ()
    """Of these tests, and of those that `base_tests` has in question."""


class Cause(StrEnum):
    NEVER_REACHED = "never_reached"
    OTHER_COPY = "other_copy"
    NOT_INSTALLED = "not_installed"
    IGNORED_IMPORT = "ignored_import"


class Unloaded(Record):
    path: str
    cause: Cause
    detail: str = ""


class Canary(Record):
    kind: Literal["canary"] = "canary"
    loaded: tuple[str, ...] = ()
    unloaded: tuple[Unloaded, ...] = ()


class Mutant(Record):
    path: str
    line: int
    before: str
    after: str
    killed_by: str | None = None


class Mutants(Record):
    """Small breaks of one package's changed lines. Those that merely break a name are left out."""

    kind: Literal["mutants"] = "mutants"
    mutants: tuple[Mutant, ...] = ()
    untried: int = 0

    @property
    def killed(self) -> list[Mutant]:
        return [mutant for mutant in self.mutants if mutant.killed_by]

    @property
    def survivors(self) -> list[Mutant]:
        return [mutant for mutant in self.mutants if not mutant.killed_by]


class BlankContext(Record):
    """The user's scripts, with the context files emptied."""

    kind: Literal["blank_context"] = "blank_context"
    noticed_by: tuple[str, ...] = ()
    files: dict[str, str | None] = Field(default_factory=dict)
    """For each file: a check that fails with it alone emptied, if any does."""
    untried: tuple[str, ...] = ()


class BuildGates(Record):
    """The base's type-check and build commands, on the change. Each is named by its command."""

    kind: Literal["build_gates"] = "build_gates"
    passed: tuple[str, ...] = ()
    failed: dict[str, str] = Field(default_factory=dict)
    """Those that pass on the base and fail now, each with what it said."""
    unusable: tuple[str, ...] = ()
    """Those that fail on the base too, and so show nothing."""


Finding = (
    NotRun
    | Rerun
    | Revert
    | BaseTests
    | Canary
    | Mutants
    | BlankContext
    | BuildGates
    | Parts
    | Expectations
)


class TrialRun(Record):
    """One run of a check in isolation."""

    purpose: str
    check: str
    status: CheckStatus
    cases: int | None
    failed: int | None
    duration_s: float
    worker: str | None = None


class ControlResult(Record):
    control: Control
    scope: str = ""
    """The package for `revert` and `mutants`, the check for `rerun`, the file for `parts`."""
    finding: Annotated[Finding, Field(discriminator="kind")]
    route: Literal["overlay", "copy"] | None = None
    """None when nothing had to run."""
    runs: tuple[TrialRun, ...] = ()
    marks: tuple[str, ...] = ()
    """The changed files that these runs were seen to load."""
    warnings: tuple[str, ...] = ()
    duration_s: float = 0.0
    measured_in: str | None = None
    """The earlier run from which it is taken, if it is."""

    @property
    def id(self) -> str:
        return control_id(self.control, self.scope)


def control_id(control: Control, scope: str) -> str:
    return str(control) if scope in ("", ".") else f"{control}:{scope}"
