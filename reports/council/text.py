"""A council for the terminal: the preview before approval, and the report after."""

from collections.abc import Sequence

from reverdict.fsm.events import WaitingFor
from reverdict.reports import sections
from reverdict.reports.council.outcome import CouncilOutcome
from reverdict.reports.messages.runs import attachment_warning
from reverdict.reports.page import Page, Tone, counted
from reverdict.reports.summary.steps import next_steps

SCOPE = "A council measures nothing. This is advice, and never a CONFIRM."
_WHOLE = 20_000
_DIVERSITY = {
    "high": "three different models opened, by their providers' own word",
    "medium": "two different models are verified among the openings",
    "low": "at most one model is verified among the openings",
}


def council_page(outcome: CouncilOutcome, where: str = "") -> Page:
    if outcome.recommendation is not None:
        page = findings_page(outcome, with_names=True)
        if outcome.quorum:
            _add_list(page, "The answers", _views(outcome))
        _add_steps(page, outcome)
    else:
        page = Page()
        sections.add_unfinished(page, outcome)
        if is_unapproved := outcome.waiting_for is WaitingFor.APPROVAL:
            add_preview(page, outcome)
        sections.add_steps(page, next_steps(outcome, where))
        if is_unapproved:
            return page
    sections.add_warnings(page, outcome.warnings)
    page.heading(SCOPE if outcome.recommendation else "Record")
    page.fact("plan:", outcome.fingerprint)
    sections.add_record(page, outcome)
    return page


def add_preview(page: Page, outcome: CouncilOutcome) -> None:
    plan, budget = outcome.plan, outcome.budget
    page.heading(f"Plan of council {outcome.run}")
    files = [attachment_warning(file) or file.path for file in plan.files]
    files += [f"the findings of council {plan.after.run}"] if plan.after else []
    caps = [f"{plan.max_calls} calls with retries"]
    caps += [f"${budget.max_cost_usd:g}"] if budget.max_cost_usd else []
    caps += [counted(budget.max_tokens, "token")] if budget.max_tokens else []
    facts = {
        "question": outcome.question,
        "mode": _mode(outcome),
        "risks": ", ".join(plan.risks) or "none flagged",
        "lean": f"judges run on any of: {', '.join(plan.lean_triggers)}" * (plan.profile == "lean"),
        "files sent": "; ".join(files) or "none",
        "tools": plan.tools,
        "calls": f"{plan.base_calls}, and {plan.conditional_calls} more on a condition",
        "caps": ", ".join(caps),
        "estimate": sections.estimate_text(budget.estimate) if budget.estimate else "",
        "reply cap": f"{plan.reply_cap_tokens:,} tokens for each opening",
        "fingerprint": outcome.fingerprint,
    }
    page.facts(facts, most=10 * _WHOLE)
    page.heading("Seats")
    for seat in {role.seat: role for role in plan.roles}.values():
        checked = "; ".join(plan.preflight[seat.seat]) or "nothing to check"
        text = (
            f"model {seat.model or 'not named'}, provider {seat.provider}, route {seat.route}, "
            f"effort {seat.effort or 'default'}, receipt {seat.receipt_policy}. "
            f"Preflight: {checked}"
        )
        page.add(text, tag=seat.seat, most=_WHOLE)
    page.heading("Roles")
    for role in plan.roles:
        parts = (role.seat, role.stance, role.context_policy, role.condition)
        page.fact(role.label, ", ".join(filter(None, parts)))


def _mode(outcome: CouncilOutcome) -> str:
    plan = outcome.plan
    profile = f", profile {plan.profile}" if plan.mode == "poll" else ""
    return f"{plan.mode}{profile}{', with an adoption grade' * plan.adoption}"


def findings_page(outcome: CouncilOutcome, *, with_names: bool) -> Page:
    """Without names, it can be shown to a later council."""
    page = Page()
    tag = "RECOMMENDATION" if outcome.quorum else "NO QUORUM"
    tone: Tone = "heading" if outcome.quorum else "unsure"
    page.add(outcome.recommendation or "", tag=tag, tone=tone, indent=0, most=_WHOLE)
    diversity, score = outcome.diversity_confidence or "low", outcome.answer_confidence
    facts = {
        "question": outcome.question,
        "next step": outcome.next_step,
        "why": outcome.reasoning,
        "would reverse it": outcome.would_reverse,
        "answer confidence": None if score is None else f"{score} of 100, by its own account",
        "diversity confidence": f"{diversity}: {_DIVERSITY[diversity]}",
    }
    page.facts(facts, most=_WHOLE)
    if not outcome.quorum:
        _add_hold(page, outcome, with_names=with_names)
    _add_list(page, "Consensus", outcome.consensus)
    _add_list(page, "Dissent", outcome.dissent)
    for point in page.section("Where the judges are split", outcome.split_judges, most=None):
        page.add(point.text, tag="•", most=_WHOLE)
        for judge, ruling in point.rulings.items():
            page.add(ruling.reason, tag=f"{judge}, {ruling.ruling}", indent=5, most=_WHOLE)
    _add_list(page, "Blind spots", outcome.blind_spots)
    _add_list(page, "Evidence gaps", outcome.evidence_gaps)
    sourced = [f"{each.claim} (answer {each.source})" for each in outcome.attributions]
    _add_list(page, "What it rests on", sourced)
    heading = "Claims that a command could test (a model wrote each check: read it first)"
    for claim in page.section(heading, outcome.testable_claims, most=None):
        page.add(claim.command, most=_WHOLE)
    return page


def _add_list(page: Page, heading: str, texts: Sequence[str]) -> None:
    for text in page.section(heading, texts, most=None):
        page.add(text, tag="•", most=_WHOLE)


def _add_hold(page: Page, outcome: CouncilOutcome, *, with_names: bool) -> None:
    if with_names:
        page.heading("Lost, and not replaced")
        for fallen in outcome.fallen_agents:
            page.add(f"on {fallen.seat}: {fallen.reason}", tag=fallen.label, tone="unsure")
        page.heading("A revised plan, to preview and approve")
        page.add(outcome.revised_plan or "", most=10 * _WHOLE)
    _add_list(page, "The evidence so far", _views(outcome))


def _views(outcome: CouncilOutcome) -> list[str]:
    return [f"Answer {letter}: {said}" for letter, said in outcome.views.items()]


def _add_steps(page: Page, outcome: CouncilOutcome) -> None:
    risks = f"; risks: {', '.join(outcome.plan.risks)}" if outcome.plan.risks else ""
    page.heading(f"The approved plan ({_mode(outcome)}{risks}), and what ran")
    receipts = {receipt.label: receipt for receipt in outcome.receipts}
    for step, role in zip(outcome.steps, outcome.plan.roles, strict=True):
        status = "gave no usable answer" if step.status == "fallen" else step.status
        parts = [status, step.seat, role.stance, step.letter and f"answer {step.letter}"]
        if receipt := receipts.get(step.label):
            parts.append(receipt.served)
        page.fact(step.label, ", ".join(filter(None, parts)))
    if decision := outcome.lean_decision:
        fired = ", ".join(name for name, did in decision.triggers.items() if did)
        unneeded = "no trigger fired, so no judge was needed"
        page.fact("lean", f"the judges ran, for {fired}" if fired else unneeded)
        confidence, answer = decision.organizer_confidence, decision.organizer_answer
        page.add(f"the organizer's confidence was {confidence}, in {answer}", tag="evidence")
