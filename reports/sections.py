"""The parts of a terminal report that every kind of run shares."""

from collections import Counter

from reverdict.fsm.events import WaitingFor
from reverdict.fsm.plan import Estimate
from reverdict.fsm.run import RunStatus
from reverdict.reports.outcome import Outcome, spent
from reverdict.reports.page import Page, counted


def add_unfinished(page: Page, outcome: Outcome, where: str) -> None:
    """Why there is no result, and the command that goes on. `where` holds --repo and --db."""
    run = f"{outcome.run}{where}"
    detail = outcome.waiting_detail or f"in {outcome.phase}"
    if outcome.status is RunStatus.CANCELLED:
        detail = "it has no result, and cannot be resumed"
    page.add(detail, tag=outcome.status.upper(), tone="unsure", indent=0, most=2000)
    if outcome.pending:
        page.heading("Give each prompt to an agent of its own")
        for call in outcome.pending:
            page.add(call.prompt_file, tag=call.label)
            page.fact("answer:", call.answer_file, indent=4)
        page.heading("Next, once each answer is in its file")
        page.add(f"reverdict save {run} --label LABEL --file ANSWER   (for one that is elsewhere)")
        page.add(f"reverdict fall {run} --label LABEL --reason WHY    (for an agent that failed)")
        page.add(f"reverdict run {run}")
    elif outcome.waiting_for in (WaitingFor.START, WaitingFor.HOST):
        page.fact("next:", f"reverdict run {run}")
    elif outcome.waiting_for is WaitingFor.PROVIDER or outcome.status is RunStatus.INTERRUPTED:
        page.fact("next:", f"reverdict resume {run}")


def add_warnings(page: Page, warnings: tuple[str, ...]) -> None:
    for warning in page.section("Warnings", warnings):
        page.add(warning)


def estimate_text(estimate: Estimate) -> str:
    if estimate.cost_usd is None:
        cost = " at an unknown price"
    else:
        cost = f" and ${estimate.cost_usd:.2f}" if estimate.cost_usd else ""
    tokens = round(estimate.tokens, -2)
    return f"roughly {tokens:,} tokens{cost}, more with retries, thinking or file tools"


def add_record(page: Page, outcome: Outcome) -> None:
    """Who answered, what it cost, and the hash that pins the log."""
    budget = outcome.budget
    for seat in outcome.seats:
        served = Counter(
            receipt.served
            for receipt in outcome.receipts
            if receipt.seat == seat.name and seat.kind != "rules"
        )
        receipts = ", ".join(f"{count} {what}" for what, count in served.items())
        text = f"{seat.description} (receipts: {receipts})" if served else seat.description
        page.fact("seat", text)
    used = [f"{counted(budget.executed, 'call')} of at most {budget.max_calls}"]
    used += [f"{budget.lost} lost in a crash"] if budget.lost else []
    used += spent(budget.tokens, budget.cost_usd)
    page.facts({"used": ", ".join(used), "run": outcome.run, "head": outcome.head})
