"""What one runner is known to have done. Every reader, of text or of a report, gives one."""

from dataclasses import dataclass, field, replace

from reverdict.checks.cases import Case, CaseOutcome

MOST_IDS = 200_000
"""Cases past this many are counted, but their ids are dropped."""
MESSAGE_CHARS = 2000
TRACE_LINES = 12
_MOST_CHARS = 20_000_000
"""Of ids and messages together. Messages are dropped once half of it is spent."""
REASONS = ("broken", "fault", "unfinished", "unknown", "doubt", "nothing")


def last_lines(*texts: str) -> str:
    """As many as a trace holds. No secret is cut short of where it would be masked."""
    lines = [line[:MESSAGE_CHARS] for text in texts for line in text.split("\n") if line.strip()]
    return "\n".join(lines[-TRACE_LINES:])


@dataclass
class Tally:
    runner: str = ""
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    runs: int = 0
    """How many runs of the runner these numbers add up."""
    cases: list[Case] = field(default_factory=list)
    """Those whose ids are known, which on a console may be only the failures."""
    is_tap: bool = False
    """The runner printed these cases as TAP, which must not be counted a second time."""
    # Each of the following is a reason in words, or empty.
    broken: str = ""
    """Code did not compile or load."""
    fault: str = ""
    """The runner reported a failure, though perhaps of no one case."""
    unfinished: str = ""
    unknown: str = ""
    """Cases may have run that these numbers lack."""
    doubt: str = ""
    """A run that deserves no pass could look the same. It matters only if all else is green."""
    nothing: str = ""
    """Why a run executed no case."""
    chars_kept: int = 0

    @classmethod
    def out_of(cls, total: int, failed: int, skipped: int) -> "Tally":
        """For a summary that gives no number of passes."""
        return cls(passed=max(0, total - failed - skipped), failed=failed, skipped=skipped)

    @property
    def executed(self) -> int:
        return self.passed + self.failed

    @property
    def is_red(self) -> bool:
        return bool(self.failed or self.broken or self.fault)

    def name(self, case: Case) -> None:
        """Keep the id of a case that is counted elsewhere."""
        if (case.message or case.trace) and self.chars_kept > _MOST_CHARS // 2:
            case = replace(case, message="", trace="")
        if len(self.cases) < MOST_IDS and self.chars_kept < _MOST_CHARS:
            self.chars_kept += len(case.id) + len(case.message) + len(case.trace)
            self.cases.append(case)

    def count(self, case: Case) -> None:
        self.name(case)
        self.passed += case.outcome is CaseOutcome.PASSED
        self.failed += case.outcome is CaseOutcome.FAILED
        self.skipped += case.outcome is CaseOutcome.SKIPPED
        if case.outcome is CaseOutcome.LOAD_ERROR:
            self.broken = self.broken or f"{case.id} did not load"

    def add(self, other: "Tally") -> None:
        self.passed += other.passed
        self.failed += other.failed
        self.skipped += other.skipped
        self.runs += other.runs
        self.is_tap |= other.is_tap
        for case in other.cases:
            self.name(case)
        for reason in REASONS:
            setattr(self, reason, getattr(self, reason) or getattr(other, reason))

    def drop_passes(self, why: str) -> None:
        """The runner reported passes that it did not execute."""
        self.passed = 0
        self.cases = [case for case in self.cases if case.outcome is not CaseOutcome.PASSED]
        self.nothing, self.doubt = why, ""
