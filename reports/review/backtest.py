"""What `review` would have said of past commits."""

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import Literal, Self

from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.debate.reasons import Code, WordedReason
from reverdict.fsm.record import Record, to_json
from reverdict.fsm.review.results import Canary, Cause, Control, Rerun
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.messages.verdicts import TONES
from reverdict.reports.page import Page, counted
from reverdict.reports.plain import one_line
from reverdict.reports.review.outcome import ChangeEntry, ControlEntry, PartEntry

_ECHOES = (Code.VERIFIER_REVISE, Code.VERIFIER_INCONCLUSIVE)
"""With no model, a verifier only says again what the checks say."""
_NOT_REVIEWED, _COULD_NOT_RUN = "not reviewed", "could not run"
_MOST_REASONS = 5


class PastCommit(Record):
    commit: str
    subject: str
    verdict: Verdict | None = None
    why: str = ""
    """The headline of its review."""
    refused: str | None = None
    """Why there is no verdict, as for a commit that changes nothing."""
    error: str | None = None
    """Why it could not run here and today. Its verdict, if any, then says nothing of it."""
    reasons: tuple[WordedReason, ...] = ()
    change: ChangeEntry | None = None
    parts: tuple[PartEntry, ...] = ()
    controls: tuple[ControlEntry, ...] = ()

    @classmethod
    def of(cls, commit: str, subject: str, outcome: DebateOutcome) -> Self:
        verdict = outcome.global_verdict
        reasons = tuple(r for r in (verdict.reasons if verdict else ()) if r.code not in _ECHOES)
        return cls(
            commit=commit,
            subject=subject,
            verdict=verdict.outcome if verdict else None,
            why=verdict.sentence if verdict else "",
            error=next((r.detail for r in reasons if _is_of_today(r, outcome.controls)), None),
            reasons=reasons,
            change=outcome.change,
            parts=outcome.parts,
            controls=outcome.controls,
        )

    @property
    def result(self) -> str:
        return _COULD_NOT_RUN if self.error else str(self.verdict or _NOT_REVIEWED)

    @property
    def holds(self) -> tuple[WordedReason, ...]:
        return () if self.error else self.reasons


def _is_of_today(reason: WordedReason, controls: Sequence[ControlEntry]) -> bool:
    """Whether it comes of this machine and its packages, and not of the commit's change."""
    if reason.code in (Code.CHECK_NOT_RUN, Code.CHECK_TIMEOUT):
        return True
    if reason.code is Code.CHECK_FAILED:
        # Only an error in loading has no rerun, and most often a package is missing.
        reruns = [c.finding for c in controls if c.id == f"{Control.RERUN}:{reason.subject}"]
        return all(isinstance(each, Rerun) and each.preexisting for each in reruns)
    unloaded = [u for c in controls if isinstance(c.finding, Canary) for u in c.finding.unloaded]
    is_uninstalled = {each.cause for each in unloaded} == {Cause.NOT_INSTALLED}
    return reason.code is Code.CHANGE_NOT_LOADED and is_uninstalled


class Suggestion(Record):
    key: Literal["no_test_needed", "warn"]
    """Under `[review]`."""
    value: str
    commits: tuple[str, ...]
    """Those with a hold that it lifts, or lifts from some of their files."""


class Backtest(Record):
    commits: tuple[PastCommit, ...]
    """Newest first."""
    verdicts: dict[str, int]
    reasons: dict[str, int]
    """How many commits got each."""
    suggestions: tuple[Suggestion, ...] = ()
    """The policy that would have cleared the repeated holds."""

    @classmethod
    def of(cls, commits: Sequence[PastCommit], suggestions: Sequence[Suggestion] = ()) -> Self:
        verdicts = Counter(each.result for each in commits)
        codes = Counter(c for each in commits for c in sorted({str(r.code) for r in each.holds}))
        return cls(
            commits=tuple(commits),
            verdicts=dict(verdicts.most_common()),
            reasons=dict(codes.most_common()),
            suggestions=tuple(suggestions),
        )


def progress_line(past: PastCommit) -> str:
    codes = ", ".join(dict.fromkeys(reason.code for reason in past.holds))
    result = f"{past.result} ({codes})" if codes else past.result
    return one_line(f"{past.commit[:10]} {result}: {past.subject}", most=160)


def backtest_page(found: Backtest) -> Page:
    page = Page()
    for past in found.commits:
        tone = TONES[past.verdict] if past.verdict and not past.error else "quiet"
        tag = f"{past.result:<13}"
        page.add(f"{past.commit[:10]} {past.subject}", tag=tag, tone=tone, indent=0, most=120)
        for reason in past.holds[:_MOST_REASONS]:
            page.fact(reason.code, reason.detail, indent=4, most=300)
        page.more(len(past.holds) - _MOST_REASONS)
        if not past.holds:
            page.add(past.error or past.refused or past.why, tone="quiet", indent=4)
    page.heading(f"Of {counted(len(found.commits), 'commit')}")
    for name, count in (*found.verdicts.items(), *found.reasons.items()):
        page.fact(name, str(count))
    if found.suggestions:
        page.heading("To clear the repeated holds, add these to the lists in reverdict.toml")
        page.add("# Each checks less. Keep only those whose holds were of no use.", indent=0)
        page.add("[review]", indent=0)
    for key, group in groupby(found.suggestions, key=lambda each: each.key):
        page.add(f"{key} = [", indent=0)
        for each in group:
            page.add(f"{to_json(each.value)}, # {counted(len(each.commits), 'commit')}")
        page.add("]", indent=0)
    return page
