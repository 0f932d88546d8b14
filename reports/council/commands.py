"""The commands that a council's report offers. Whatever a model wrote is quoted as one word."""

import shlex
from collections.abc import Sequence

from reverdict.fsm.council.answers import CouncilRole, TestableClaim
from reverdict.fsm.council.phases import CouncilPhase, Mode
from reverdict.fsm.council.state import Council
from reverdict.reports.plain import one_line

_PINNED = (CouncilRole.ORGANIZER, CouncilRole.JUDGE, CouncilRole.MODERATOR, CouncilRole.SYNTHESIS)


def command_asking(verb: str, question: str, flags: list[str]) -> str:
    question = one_line(question)
    words = [*flags, "--", question] if question.startswith("-") else [question, *flags]
    return shlex.join(["reverdict", verb, *words])


def debate_command(claim: TestableClaim) -> str:
    check = one_line(claim.command)
    return command_asking("debate", claim.claim, ["--seal", check] if check else [])


def revised_command(run: Council) -> str:
    """The same council with a spare seat for each lost one. With none to spare, the same seats."""
    plan = run.plan
    lost = dict.fromkeys(agent.seat for agent in run.lost)
    instead = dict(zip(lost, plan.spare_seats, strict=False))
    openings = list(dict.fromkeys(step.seat for step in plan.stages[0]))
    seats = [instead.get(seat, seat) for seat in openings]
    pins = {
        (s.label if s.role is CouncilRole.JUDGE else s.role): s
        for s in plan.steps
        if s.role in _PINNED
    }
    if any(step.seat not in openings for step in pins.values()):
        seats += [f"{step.role}={instead.get(step.seat, step.seat)}" for step in pins.values()]
    phases = [stage[0].phase for stage in plan.stages]
    options: dict[str, Sequence[str]] = {
        "--mode": [plan.mode],
        "--profile": ["lean"] if plan.profile == "lean" else [],
        "--rounds": [str(1 + phases.count(CouncilPhase.DIGEST))]
        if plan.mode is Mode.DEBATE
        else [],
        "--risk": plan.risks,
        "--context": [file.path for file in plan.context],
        "--after": [plan.parent.run] if plan.parent else [],
        "--max-cost": [f"{cap:g}"] if (cap := run.limits.max_cost_usd) else [],
        "--max-tokens": [str(run.limits.max_tokens)] if run.limits.max_tokens else [],
        "--seat": seats,
    }
    switches = {
        "--adoption": plan.adoption,
        "--tools": plan.tools,
        "--no-peer-review": plan.mode is Mode.PERSONAS and CouncilPhase.PEER_REVIEW not in phases,
    }
    flags = [word for flag, values in options.items() for value in values for word in (flag, value)]
    return command_asking(
        "council", plan.question, flags + [flag for flag, on in switches.items() if on]
    )
