"""The parts of a terminal report that every kind of run shares."""

from collections import Counter
from collections.abc import Sequence

from reverdict.fsm.plan import Estimate
from reverdict.fsm.run import RunStatus
from reverdict.reports.outcome import Outcome, spent
from reverdict.reports.page import Page, counted
from reverdict.reports.summary.shapes import NextStep


def add_unfinished(page: Page, outcome: Outcome) -> None:
    """Why there is no result."""
    detail = outcome.waiting_detail or "it has no result yet"
    if outcome.status is RunStatus.CANCELLED:
        detail = "it has no result, and cannot be resumed"
    page.add(detail, tag=outcome.status.upper(), tone="unsure", indent=0, most=2000)
    for call in page.section(
        "Give each prompt to an agent of its own", outcome.pending or (), None
    ):
        page.add(call.prompt_file, tag=call.label)
        page.fact("answer:", call.answer_file, indent=4)


def add_steps(page: Page, steps: Sequence[NextStep]) -> None:
    """Each command has a line of its own, so that it can be copied."""
    if steps:
        page.gap()
    for step in steps:
        page.add(f"{step.when}:", tone="heading", indent=0)
        page.add(step.command, most=200_000)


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


def add_use(page: Page, outcome: Outcome, *, indent: int = 2) -> None:
    """Which models answered, and what that cost."""
    if not outcome.has_model:
        return
    budget = outcome.budget
    for seat in outcome.seats:
        served = Counter(
            receipt.served
            for receipt in outcome.receipts
            if receipt.seat == seat.name and seat.kind != "rules"
        )
        receipts = ", ".join(f"{count} {what}" for what, count in served.items())
        text = f"{seat.description} (receipts: {receipts})" if served else seat.description
        page.fact("seat:", text, indent=indent)
    used = [f"{counted(budget.executed, 'call')} of at most {budget.max_calls}"]
    used += [f"{budget.lost} lost in a crash"] if budget.lost else []
    used += spent(budget.tokens, budget.cost_usd)
    page.fact("used:", ", ".join(used), indent=indent)


def add_record(page: Page, outcome: Outcome) -> None:
    add_use(page, outcome)
    page.facts({"run:": outcome.run, "head:": outcome.head})
