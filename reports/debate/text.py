"""A debate or a review for the terminal. Long lists give way, so that the whole fits a screen."""

from collections.abc import Sequence
from typing import NamedTuple

from reverdict.fsm.events import WaitingFor
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.messages.verdicts import TONES
from reverdict.reports.outcome import NO_MODEL
from reverdict.reports.page import MOST_ROWS, Page, counted
from reverdict.reports.sections import add_record, add_steps, add_unfinished, add_use, estimate_text
from reverdict.reports.summary.building import summary_of
from reverdict.reports.summary.notes import changed_files, checks_in
from reverdict.reports.summary.shapes import Ground, Item, Section, Summary, ends_of


class Room(NamedTuple):
    items: int
    """Of each reason's evidence."""
    quotes: int
    notes: int
    says_the_obvious: bool = True
    has_gaps: bool = True


ALL = Room(1000, 200, 1000)
_ROOMS = (
    *(Room(12, 8, 12), Room(5, 6, 5), Room(3, 6, 3)),
    *(Room(3, 6, 3, False), Room(2, 4, 2, False), Room(1, 4, 1, False)),
    *(Room(2, 4, 1, False, False), Room(1, 4, 1, False, False), Room(1, 2, 1, False, False)),
)
_CONFIRMED_LINES, _HELD_LINES = 14, 24
_LINES_PER_PART = 4
_MOST_GRADES = 20


def debate_page(
    outcome: DebateOutcome, where: str = "", diff: str = "", *, verbose: bool = False
) -> Page:
    summary = summary_of(outcome, where, diff)
    lines = _HELD_LINES if summary.grounds else _CONFIRMED_LINES
    lines += _LINES_PER_PART * len(summary.grades.items[1:_MOST_GRADES])
    # What a model was paid to say is worth a second screen.
    rooms = _ROOMS[:1] if outcome.has_model or not outcome.global_verdict else _ROOMS
    for room in (ALL,) if verbose else rooms:
        page = _page(outcome, summary, where, room)
        if page.height() <= lines:
            break
    return page


def _page(outcome: DebateOutcome, summary: Summary, where: str, room: Room) -> Page:
    page, verbose = Page(is_tight=not room.has_gaps), room is ALL
    if verdict := outcome.global_verdict:
        tone = TONES[verdict.outcome]
        page.add(verdict.sentence, tag=verdict.outcome, tone=tone, indent=0, most=2000)
        if verbose or outcome.has_model or not outcome.change:
            page.fact("claim:" if outcome.change else "question:", outcome.verdict_question)
    else:
        add_unfinished(page, outcome)
        if outcome.waiting_for is WaitingFor.START:
            add_plan(page, outcome)
    grounds = summary.grounds if verbose else summary.grounds[:MOST_ROWS]
    for ground in grounds:
        _add_ground(page, ground, room)
    _add_rest(page, len(summary.grounds) - len(grounds), "reason", indent=0)
    add_steps(page, summary.steps)
    add_section(page, summary.grades, room._replace(notes=max(room.notes, _MOST_GRADES)))
    if outcome.change and not (outcome.parts or summary.grounds or verbose):
        add_section(page, changed_files(outcome.change), ALL)
    for section in (*summary.notes, *summary.arguments, *(summary.machinery if verbose else ())):
        add_section(page, section, room)
    _add_ending(page, outcome, where, room)
    return page


def _add_ground(page: Page, ground: Ground, room: Room) -> None:
    page.gap()
    evidence = ground.evidence
    page.add(f"{evidence.heading}  [{ground.id}]", tone=ground.tone, indent=0, most=4000)
    _add_items(page, evidence.items[: room.items], room)
    _add_rest(page, len(evidence.items[room.items :]))
    if evidence.unlisted:
        page.add(f"{evidence.unlisted:,} more failed, whose names were not kept", tone="quiet")
    if room.says_the_obvious or not ground.is_obvious:
        page.add(f"→ {ground.settle}", most=2000)


def add_section(page: Page, section: Section, room: Room = ALL) -> None:
    if section.items:
        page.heading(section.heading)
        _add_items(page, section.items[: room.notes], room)
        _add_rest(page, len(section.items[room.notes :]))


def _add_items(page: Page, items: Sequence[Item], room: Room) -> None:
    for item in items:
        text = ": ".join(filter(None, (item.name, item.text)))
        page.add(text, tag=item.tag, tone=item.tone if item.tag else "plain", most=2000)
        for text, tag, tone in ends_of(item.quotes, room.quotes):
            indent = 4 if tag else 4 + min(len(text) - len(text.lstrip(" ")), 24)
            tone = "quiet" if tag and tone == "plain" else tone
            page.add(text, tag=tag, tone=tone, indent=indent, most=600 if room is ALL else 150)


def _add_rest(page: Page, count: int, noun: str = "", *, indent: int = 2) -> None:
    if count:
        more = counted(count, f"more {noun}") if noun else f"{count:,} more"
        page.add(f"and {more}; --verbose shows all", tone="quiet", indent=indent)


def _add_ending(page: Page, outcome: DebateOutcome, where: str, room: Room) -> None:
    checks = checks_in(outcome.worst_checks_first)
    if room is ALL:
        add_section(page, checks)
        page.heading(outcome.scope if outcome.global_verdict else "Record")
        commit = f" (HEAD was {outcome.commit[:12]})" if outcome.commit else ""
        page.fact("tree:", f"{outcome.tree[:19]}{commit}")
        add_record(page, outcome)
        return
    page.gap()
    if outcome.global_verdict and (outcome.has_model or not outcome.change):
        page.add(outcome.scope, tone="quiet", indent=0)
    blamed = {each.subject for each in outcome.own_reasons}
    unsaid = [each for each in outcome.checks if each.id not in blamed]
    for check in unsaid[: room.notes]:
        page.fact("checked:", f"{check.command}  ({check.detail or check.status})", indent=0)
    _add_rest(page, len(unsaid[room.notes :]), "check", indent=0)
    add_use(page, outcome, indent=0)
    page.fact("more:", f"reverdict show {outcome.run}{where} --verbose", indent=0)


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
    page.facts({"agents": agents * outcome.has_model, "context": ", ".join(plan.context)})
    source = f"  (from {plan.checks_from})" if plan.checks_from != "flags" else ""
    for check in plan.checks[:MOST_ROWS]:
        note = "  (gate)" if check.gate else source
        page.fact(check.id, f"{check.command}{note}")
    page.more(len(plan.checks) - MOST_ROWS)
    if plan.sandbox == "strict":
        page.fact("sandbox", "strict: no network, no secrets, no lasting writes")
    if (budget := outcome.budget).planned and outcome.has_model:
        calls = f"up to {counted(budget.planned, 'call')} before retries"
        estimate = f"; {estimate_text(budget.estimate)}" if budget.estimate else ""
        page.fact("budget", f"{calls}, capped at {budget.max_calls}{estimate}")
    for warning in plan.warnings[:MOST_ROWS]:
        page.add(warning, tag="warning", tone="unsure")
