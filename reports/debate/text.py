"""A debate for the terminal: the verdict, why, and what would settle it. The advice comes apart."""

import shlex
from collections import defaultdict

from reverdict.fsm.checks import CheckResult, CheckStatus
from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.events import WaitingFor
from reverdict.reports import sections
from reverdict.reports.debate import experiments_text
from reverdict.reports.debate.outcome import DebateOutcome, GlobalVerdict
from reverdict.reports.failures import failed_tests, said_by
from reverdict.reports.outcome import NO_MODEL
from reverdict.reports.page import MOST_ROWS, Page, Tone, counted
from reverdict.reports.review import text as review_text

TONES: dict[Verdict, Tone] = {
    Verdict.CONFIRM: "good",
    Verdict.REVISE: "bad",
    Verdict.INCONCLUSIVE: "unsure",
}
_MOST_THESES = 4


def debate_page(outcome: DebateOutcome, where: str = "") -> Page:
    page = Page()
    if verdict := outcome.global_verdict:
        page.add(verdict.reason, tag=verdict.outcome, tone=TONES[verdict.outcome], indent=0)
        page.fact("question:", outcome.verdict_question)
        experiments_text.add_reproduced(page, outcome, where)
        _add_reasons(page, outcome, verdict, where)
        experiments_text.add_patches(page, outcome, where)
        experiments_text.add_settled(page, outcome)
        experiments_text.add_story(page, outcome)
    else:
        sections.add_unfinished(page, outcome, where)
        if outcome.waiting_for is WaitingFor.START:
            add_plan(page, outcome)
    review_text.add_old_tests(page, outcome.controls)
    if outcome.change:
        review_text.add_change(page, outcome.change)
    review_text.add_parts(page, outcome.parts)
    _add_checks(page, outcome, where)
    review_text.add_controls(page, outcome.controls)
    if verdict:
        review_text.add_limits(page, verdict.limits)
        _add_objections(page, outcome)
        sections.add_warnings(page, verdict.warnings)
        _add_advice(page, outcome)
    page.heading(outcome.scope if verdict else "Record")
    commit = f" (HEAD was {outcome.commit[:12]})" if outcome.commit else ""
    page.fact("tree", f"{outcome.tree[:19]}{commit}")
    sections.add_record(page, outcome)
    return page


def add_plan(page: Page, outcome: DebateOutcome) -> None:
    plan, sizes = outcome.plan, outcome.plan.sizes
    page.heading(f"Plan of run {outcome.run}")
    page.fact("question", outcome.verdict_question)
    describe = {
        seat.name: NO_MODEL if seat.kind == "rules" else seat.name for seat in outcome.seats
    }
    groups = [
        f"{counted(size, role)} ({', '.join(describe[name] for name in pool)})"
        for (role, pool), size in zip(
            plan.seats, (sizes.thesis, sizes.critics, sizes.seals), strict=True
        )
        if size
    ]
    agents = f"{counted(sizes.rounds, 'round')}: {', '.join(groups)}"
    if outcome.link and outcome.link.how != "after":
        agents = f"none; what they said in run {outcome.link.debate} carries over"
        agents = agents.replace("none", "one verifier", 1) if outcome.budget.planned else agents
    page.facts({"agents": agents, "context": ", ".join(plan.context)})
    source = f"  (from {plan.checks_from})" if plan.checks_from != "flags" else ""
    for check in plan.checks[:MOST_ROWS]:
        note = "  (gate)" if check.gate else source
        page.fact(check.id, f"{check.command}{note}")
    page.more(len(plan.checks) - MOST_ROWS)
    if plan.sandbox == "strict":
        page.fact("sandbox", "strict: no network, no secrets, no lasting writes")
    if (budget := outcome.budget).planned:
        calls = f"up to {counted(budget.planned, 'call')} before retries"
        estimate = f"; {sections.estimate_text(budget.estimate)}" if budget.estimate else ""
        page.fact("budget", f"{calls}, capped at {budget.max_calls}{estimate}")
    for warning in plan.warnings[:MOST_ROWS]:
        page.add(warning, tag="warning", tone="unsure")


def _add_reasons(page: Page, outcome: DebateOutcome, verdict: GlobalVerdict, where: str) -> None:
    reasons = [reason for reason in verdict.reasons if not outcome.only_echoes(reason)]
    for reason in page.section("Why, and what would settle it", reasons):
        page.add(reason.detail, tag=reason.code, tone=TONES[reason.code.verdict])
        page.fact("→", reason.settle, indent=4)
    ruled = (each for each in reasons if each.content and each.code is not Code.VERIFIER_REVISE)
    if ids := [each.subject if each.code.is_of_objection else each.code for each in ruled]:
        words = shlex.join([outcome.run, *dict.fromkeys(ids)])
        page.fact(
            "or", f"reverdict rule {words}{where} --dismiss --reason WHY", indent=4, most=2000
        )


def tally(result: CheckResult) -> str:
    parts = [] if result.cases is None else [counted(result.cases, "case")]
    parts += [f"{result.failed} failed"] if result.failed else []
    parts += [f"{result.skipped} skipped"] if result.skipped else []
    parts += [] if result.exit_code is None else [f"exit {result.exit_code}"]
    parts += [f"{result.duration_s:.1f} s"]
    parts += [f"on {result.worker}"] if result.worker else []
    parts += [f"run here, as {result.kept_here}"] if result.kept_here else []
    return ", ".join(parts)


def status_tone(status: CheckStatus) -> Tone:
    return "good" if status is CheckStatus.PASSED else "bad" if status.is_red else "unsure"


def _add_checks(page: Page, outcome: DebateOutcome, where: str) -> None:
    for check in page.section("Checks", outcome.worst_checks_first):
        gate = "gate, " if check.gate else ""
        text = f"{check.command}  ({gate}{tally(check)})"
        page.add(text, tag=check.status, tone=status_tone(check.status))
        for test in failed_tests(check)[:5]:
            page.fact("failed:", test.test, indent=4)
            for line in said_by(test, 4):
                page.add(line, indent=6)
        if check.status is not CheckStatus.PASSED and check.output_bytes:
            command = f"reverdict show {outcome.run}{where} --output {check.id}"
            page.fact("output:", command, indent=4)


def _add_objections(page: Page, outcome: DebateOutcome) -> None:
    others = (each for each in outcome.objections if not each.is_shown_by_test)
    objections = sorted(others, key=lambda each: each.severity.rank)
    for each in page.section("Objections", objections):
        state = each.ruling or ("" if each.state == "to_answer" else each.state)
        probe = f"probe {each.probe.result}" if each.probe else ""
        facts = ", ".join(filter(None, (each.id, each.evidence, state, probe, *each.tags)))
        tone: Tone = "bad" if each.ruling == "upheld" else "quiet"
        page.add(each.problem, tag=each.severity, tone=tone)
        page.add(facts, tone="quiet", indent=4)


def _add_advice(page: Page, outcome: DebateOutcome) -> None:
    seats = {seat.name: seat.description for seat in outcome.seats}
    alike: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for thesis in outcome.advice:
        alike[thesis.seat, thesis.thesis].append(thesis.id)
    heading = "The agents' advice, which is no part of the verdict"
    for (seat, text), ids in page.section(heading, list(alike.items()), _MOST_THESES):
        others = f" and {counted(len(ids) - 1, 'other')}" if len(ids) > 1 else ""
        page.add(f"{ids[0]}{others} ({seats[seat]})", tone="quiet")
        page.add(text, indent=4, most=1200)
