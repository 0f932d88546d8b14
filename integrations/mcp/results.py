"""What the MCP tools return. Whatever the size of a run, every field here is bounded."""

from collections.abc import Sequence
from typing import Literal

from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.events import WaitingFor
from reverdict.fsm.record import Record
from reverdict.fsm.run import RunStatus
from reverdict.reports.kinds import AnyOutcome, page_of
from reverdict.reports.outcome import copied
from reverdict.reports.plain import one_line, printable

PAGE_BYTES = 12_000
MOST_ITEMS = 20

OutcomePart = Literal["report", "json", "events", "output", "prompt"]

_NEXT = {
    WaitingFor.START: "Call `poll` to start it.",
    WaitingFor.APPROVAL: "Nothing was sent. Show the plan to the user; then call `start_council`.",
    WaitingFor.BUDGET: "A cap was reached. The user can raise it with `reverdict resume`.",
    WaitingFor.PROVIDER: "Tell the user why it waits. Once that is mended, call `poll`.",
    WaitingFor.HOST: (
        "Give each pending prompt (its file, or `read`, part prompt) to a subagent of its own, and "
        "never answer one yourself. Unless an answer is written to its file, hand it in with "
        "`save`, or call `fall`. Then call `poll`."
    ),
}


class Pending(Record):
    label: str
    prompt_file: str
    answer_file: str
    model: str | None
    context_id: str | None


class RunReport(Record):
    run: str
    head: str
    """The hash that pins the run's log."""
    status: RunStatus
    verdict: Verdict | None
    """None for a council, and for any run that has not finished."""
    reasons: tuple[str, ...]
    recommendation: str | None
    waiting_for: WaitingFor | None
    pending: tuple[Pending, ...]
    changed_since: tuple[str, ...]
    """Files that have changed since the run, which its verdict does not cover."""
    next: str
    report: str
    report_next_offset: int | None
    """If the report is cut, where `read` goes on."""


class Excerpt(Record):
    text: str
    total_chars: int
    next_offset: int | None


class Listed(Record):
    run: str
    kind: str
    status: RunStatus
    outcome: str | None
    question: str


def excerpt(text: str, offset: int = 0) -> Excerpt:
    whole = printable(text)
    page = whole[offset : offset + PAGE_BYTES].encode()[:PAGE_BYTES].decode(errors="ignore")
    end = offset + len(page)
    return Excerpt(text=page, total_chars=len(whole), next_offset=end if end < len(whole) else None)


def standing(outcome: AnyOutcome, where: str, changed: tuple[str, ...] = ()) -> RunReport:
    verdict = None if outcome.kind == "council" else outcome.global_verdict
    advice = outcome.recommendation if outcome.kind == "council" else None
    is_waiting = outcome.status is RunStatus.WAITING
    pending = outcome.pending if is_waiting else None
    report = excerpt(str(page_of(outcome, where)))
    return RunReport(
        run=outcome.run,
        head=outcome.head,
        status=outcome.status,
        verdict=verdict.outcome if verdict else None,
        reasons=_few([reason.id for reason in verdict.reasons] if verdict else []),
        recommendation=advice and one_line(advice, most=500),
        waiting_for=outcome.waiting_for if is_waiting else None,
        pending=tuple(copied(Pending, call) for call in (pending or ())[:MOST_ITEMS]),
        changed_since=_few(changed),
        next=_next(outcome, is_stale=bool(changed)),
        report=report.text,
        report_next_offset=report.next_offset,
    )


def _few(texts: Sequence[str]) -> tuple[str, ...]:
    return tuple(one_line(text, most=120) for text in texts[:MOST_ITEMS])


def _next(outcome: AnyOutcome, *, is_stale: bool) -> str:
    if outcome.status is RunStatus.CANCELLED:
        return "It was cancelled, and has no result."
    if outcome.status is RunStatus.WAITING and outcome.waiting_for:
        return _NEXT[outcome.waiting_for]
    if outcome.status is not RunStatus.FINISHED:
        return "There is no result yet. Call `poll`."
    if outcome.kind == "council":
        return "Report the recommendation and its dissent. It is advice: implement nothing unasked."
    if is_stale:
        return "The folder has changed, so this verdict is not about it. Start a new run."
    advice = ", apart from the agents' advice" * outcome.has_model
    return f"Report the verdict with its scope{advice}."
