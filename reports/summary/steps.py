"""The exact commands that come next."""

import shlex
from collections.abc import Iterator, Sequence

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.events import WaitingFor
from reverdict.fsm.run import RunStatus
from reverdict.reports.council.commands import command_asking
from reverdict.reports.council.outcome import CouncilOutcome
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.messages.parts import could_be_a_refactor
from reverdict.reports.summary.shapes import NextStep

_CARRIED_OVER = (
    Code.PHASE_SILENT,
    Code.THESIS_UNREVIEWED,
    Code.VERIFIER_FALLEN,
    Code.VERIFIER_INCONCLUSIVE,
    Code.VERIFIER_REVISE,
    Code.NO_COUNTED_CHECK,
    Code.CHECKS_CHANGED,
    Code.CONTROL_NOT_RUN,
)
"""A recheck may keep these whatever is edited, as it keeps the answers and the terms."""


def next_steps(outcome: DebateOutcome | CouncilOutcome, where: str = "") -> list[NextStep]:
    if outcome.status is not RunStatus.FINISHED:
        return _to_go_on(outcome, f"{outcome.run}{where}")
    if outcome.kind == "council":
        revised = outcome.revised_plan
        return [NextStep("To preview a revised plan", revised)] if revised else []
    return [*_to_settle(outcome, where), *_to_look(outcome, where)]


def _to_go_on(outcome: DebateOutcome | CouncilOutcome, run: str) -> list[NextStep]:
    if outcome.status in (RunStatus.CANCELLED, RunStatus.RUNNING):
        return []
    if outcome.kind == "council" and outcome.waiting_for is WaitingFor.APPROVAL:
        approve = f"reverdict approve {run} --fingerprint {outcome.fingerprint}"
        return [
            NextStep("If a person approves exactly this plan", approve),
            NextStep("Then, to send it", f"reverdict run {run}"),
        ]
    if outcome.pending:
        return [
            NextStep("Once each answer is in its file", f"reverdict run {run}"),
            NextStep(
                "For one that is elsewhere", f"reverdict save {run} --label LABEL --file FILE"
            ),
            NextStep(
                "For an agent that failed", f"reverdict fall {run} --label LABEL --reason WHY"
            ),
        ]
    if outcome.waiting_for is WaitingFor.BUDGET:
        flag = (outcome.waiting_detail or "").rpartition(outcome.run)[2].strip(" `")
        return [NextStep("To raise the cap and go on", f"reverdict resume {run} {flag}")]
    is_planned = outcome.waiting_for in (WaitingFor.START, WaitingFor.HOST)
    return [NextStep("To go on", f"reverdict {'run' if is_planned else 'resume'} {run}")]


def _to_settle(outcome: DebateOutcome, where: str) -> Iterator[NextStep]:
    if not (reasons := outcome.own_reasons):
        return
    run, codes = f"{outcome.run}{where}", {each.code for each in reasons}
    if patch := next((each for each in outcome.patches if each.result == "passed"), None):
        command = f"reverdict apply {outcome.run} {shlex.quote(patch.thesis_id)}{where}"
        yield NextStep("To apply a proposed fix, with which the tests pass", command)
    yield _once_fixed(outcome, codes, where)
    lacks = [lack for part in outcome.parts for lack in part.lacks]
    if Code.CHANGE_UNWITNESSED in codes and lacks and could_be_a_refactor(lacks):
        yield NextStep("If no behaviour is meant to change", f"reverdict recheck {run} --refactor")
    ruled = [each for each in reasons if each.content and each.code is not Code.VERIFIER_REVISE]
    if ids := [each.subject if each.code.is_of_objection else each.code for each in ruled]:
        words = shlex.join([outcome.run, *dict.fromkeys(ids)])
        when = "To accept it as it is" if ruled == reasons else "To waive some of these reasons"
        yield NextStep(when, f"reverdict rule {words}{where} --dismiss --reason WHY")


def _once_fixed(outcome: DebateOutcome, codes: set[Code], where: str) -> NextStep:
    standing = [each for each in outcome.objections if each.fate.stands]
    is_unread = outcome.has_model and not (outcome.budget.executed or outcome.link)
    lasting = (codes - {Code.VERIFIER_REVISE} if standing else codes).intersection(_CARRIED_OVER)
    is_argued = any(not each.is_shown_by_test for each in standing)
    when = "Once it has tests" if codes == {Code.CHANGE_UNWITNESSED} else "Once it is fixed"
    if lasting or is_unread or (is_argued and not outcome.has_model):
        more = ["--seal", "COMMAND"] if Code.NO_COUNTED_CHECK in codes else []
        return NextStep(when, _anew(outcome, more, where))
    return NextStep(when, f"reverdict recheck {outcome.run}{where}{' --ask' * is_argued}")


def _anew(outcome: DebateOutcome, more: Sequence[str], where: str) -> str:
    """The same question, checks and seats."""
    plan, change = outcome.plan, outcome.change
    flags = ["--base", change.base_name, *["--refactor"] * change.refactor] if change else []
    for check in plan.checks if plan.checks_from == "flags" else ():
        flags += ["--gate" if check.gate else "--seal", check.command]
    flags += [word for path in plan.context for word in ("--context", path)]
    flags += ["--sandbox", plan.sandbox] if plan.sandbox != "auto" else []
    if outcome.has_model:
        pools = dict(plan.seats)
        pinned = [f"{role}={name}" for role, pool in pools.items() for name in pool]
        seats = pinned if len({*pools.values()}) > 1 else plan.seats.critic
        flags += [*(word for seat in seats for word in ("--seat", seat)), "--after", outcome.run]
    flags += [*more, *shlex.split(where)]
    if change and not outcome.has_model:  # nobody would read the claim
        return shlex.join(["reverdict", "review", *flags])
    return command_asking("review" if change else "debate", outcome.verdict_question, flags)


def _to_look(outcome: DebateOutcome, where: str) -> Iterator[NextStep]:
    shown = [
        o for o in outcome.objections if o.is_shown_by_test and o.fate not in ("fixed", "dismissed")
    ]
    if shown:
        probes = f"reverdict probes {shlex.join([outcome.run, *(o.id for o in shown)])}{where}"
        yield NextStep("To see the critic's test fail", f"{probes} --run")
        yield NextStep("To keep that test, once you have read it", f"{probes} --write")
    for check in outcome.worst_checks_first[:1]:
        if check.status is not CheckStatus.PASSED and check.output_bytes and outcome.own_reasons:
            command = f"reverdict show {outcome.run}{where} --output {shlex.quote(check.id)}"
            yield NextStep("To read the check's output", command)
