"""The order of work in a review with a model: measure first, then argue.

THESIS runs the checks and the controls, and a red one goes to SEAL with nobody asked. Critics
attack the change. Their probes run within their own phase, and one that does not load goes back
once. A writer defends the change, and a verifier is called, only if something needs a ruling.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from reverdict.fsm.calls import Assignment
from reverdict.fsm.checks import startable
from reverdict.fsm.debate.answers import (
    CriticAnswer,
    ReviewCriticAnswer,
    Role,
    Severity,
    WriterAnswer,
)
from reverdict.fsm.debate.arguments import Objection, Standing, Tag, Thesis
from reverdict.fsm.debate.events import (
    ObjectionsTaken,
    ProbesReturned,
    StandInsCalled,
    WritersCalled,
)
from reverdict.fsm.debate.jobs import RunCheck, RunProbe
from reverdict.fsm.debate.phases import CRITIC_PHASES, SYNTHESIS_PHASES, Phase, Trigger, route
from reverdict.fsm.debate.probes import ProbeStatus
from reverdict.fsm.debate.reasons import Code, Reason, reason
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.events import Event, Step
from reverdict.fsm.phases import CANCEL, Move, Table
from reverdict.fsm.review.results import BuildGates, Control
from reverdict.fsm.rules.v1 import arguments, assigning, folding, reasons, tables
from reverdict.fsm.run import Job

CLAIM = "thesis-1"
RETURNED = "r"
"""The suffix of the label under which a critic gets its probes back."""


def is_red(run: Debate) -> bool:
    built = run.finding(Control.BUILD_GATES)
    is_broken = isinstance(built, BuildGates) and bool(built.failed)
    return is_broken or any(each.status.is_red for each in run.measurements)


def docket(run: Debate) -> list[Objection]:
    """All that needs a ruling. Nobody is paid to rule on a change that is red."""
    return [] if is_red(run) else [each for each in run.objections.values() if each.needs_ruling]


def measured_and_red(run: Debate) -> bool:
    return measured(run) and is_red(run)


def measured(run: Debate) -> bool:
    return not jobs(run)


def probes_tried(run: Debate) -> bool:
    return not jobs(run)


def more_rounds_and_something_stands(run: Debate) -> bool:
    return run.plan.sizes.rounds >= 2 and something_stands(run)


def something_stands(run: Debate) -> bool:
    return probes_tried(run) and bool(_to_answer(run))


PHASES = Table(
    Phase,
    [
        Move(Phase.PLANNED, Trigger.START, Phase.THESIS, tables.has_agents),
        Move(Phase.PLANNED, Trigger.CARRY, Phase.SEAL),
        Move(Phase.THESIS, Trigger.RED, Phase.SEAL, measured_and_red),
        Move(Phase.THESIS, Trigger.ATTACK, Phase.ANTITHESIS, measured),
        Move(Phase.ANTITHESIS, Trigger.ANSWER, Phase.SYNTHESIS, more_rounds_and_something_stands),
        Move(Phase.ANTITHESIS, Trigger.SEAL, Phase.SEAL, probes_tried),
        Move(Phase.SYNTHESIS, Trigger.ATTACK, Phase.ANTITHESIS_2, tables.three_rounds),
        Move(Phase.SYNTHESIS, Trigger.SEAL, Phase.SEAL),
        Move(Phase.ANTITHESIS_2, Trigger.ANSWER, Phase.SYNTHESIS_2, something_stands),
        Move(Phase.ANTITHESIS_2, Trigger.SEAL, Phase.SEAL, probes_tried),
        Move(Phase.SYNTHESIS_2, Trigger.SEAL, Phase.SEAL),
        Move(Phase.SEAL, Trigger.CONCLUDE, Phase.FINISHED, tables.stages_done),
        *(move for move in tables.PHASES.moves if move.trigger == CANCEL),
    ],
)


def jobs(run: Debate) -> Sequence[Job]:
    """Of the phases before SEAL."""
    if run.phase is Phase.THESIS:
        due = [check for check in run.plan.checks if check.id not in run.measured]
        checks = [RunCheck(check) for check in startable(due, run.plan.check_jobs)]
        return checks or run.controls_due[:1]
    if run.phase in CRITIC_PHASES and not run.calls.current:
        return probes_due(run)[:1]
    return ()


def probes_due(run: Debate) -> list[Job]:
    def is_due(each: Objection) -> bool:
        if each.probe is None:
            return each.attack.probe is not None
        return each.is_reproduced and each.is_carried and each.retry is None

    due = sorted(filter(is_due, run.objections.values()), key=lambda o: o.attack.severity.rank)
    return [RunProbe(each.id) for each in due]


def later_calls(run: Debate) -> int:
    """Like a retry, a returned probe draws only on what is spare."""
    sizes, phases = run.plan.sizes, route(run.plan.sizes.rounds)
    if run.phase is Phase.SEAL:
        return 0 if run.verifiers_called else sizes.seals
    has_begun = run.phase in phases and (run.phase is not Phase.THESIS or bool(run.calls.current))
    return sum(map(sizes.group, phases[phases.index(run.phase) + 1 :] if has_begun else phases))


def own_step(run: Debate) -> Step | None:
    if jobs(run):
        return None
    if run.phase is Phase.THESIS:
        is_due = run.plan.sizes.thesis and not (run.calls.current or is_red(run))
        return WritersCalled() if is_due else None
    if run.phase in CRITIC_PHASES and run.calls.current:
        return folding.own_step(run) or ObjectionsTaken()
    if run.phase in CRITIC_PHASES:
        funded = list(_unloaded(run))[: max(run.spare_calls, 0)]
        return ProbesReturned(critics=tuple(funded)) if funded else None
    return folding.own_step(run)


def enter(run: Debate, phase: Phase) -> Debate:
    calls = run.calls.close_phase()
    run = replace(folding.enter(run, phase), calls=calls)
    if (carried := run.plan.carried) and carried.argued:
        return replace(run, critics_patches=carried.argued.critics_patches)
    asked: Sequence[Assignment] = ()
    if phase in CRITIC_PHASES:
        run = replace(run, theses=run.theses or {CLAIM: _claim(run)})
        asked = list(_critics(run))
    elif phase in SYNTHESIS_PHASES:
        asked = assigning.defenders(run.plan, phase, run.theses, _to_answer(run), run.spare_calls)
    return replace(run, calls=calls.assign(asked))


def apply(run: Debate, event: Event) -> Debate:
    match event:
        case WritersCalled():
            return replace(run, calls=run.calls.assign(assigning.writers(run.plan)))
        case StandInsCalled():  # the rules stand in for no model
            plan = run.plan.but(pools=run.plan.pools.but(critic=_critics_pool(run)))
            return replace(folding.apply(replace(run, plan=plan), event), plan=run.plan)
        case ObjectionsTaken():
            return replace(_take(run), calls=run.calls.close_phase(), stand_ins_called=True)
        case ProbesReturned():
            critics = (agent for agent in run.calls if agent.label in event.critics)
            unloaded = _unloaded(run)
            again = [_returned(run, agent, unloaded[agent.label]) for agent in critics]
            return replace(run, calls=run.calls.assign(again))
    return folding.apply(run, event)


def verifiers(run: Debate) -> list[Assignment]:
    """They only rule, so none gets a check. A seat, then a vendor, that was no critic is first."""
    plan = run.plan
    critics = {agent.seat for agent in run.calls if agent.role == Role.CRITIC}
    vendors = {plan.vendors.get(seat, seat) for seat in critics}
    pool = sorted(
        plan.pools.verifier, key=lambda s: (s in critics, plan.vendors.get(s, s) in vendors)
    )
    bench = plan.but(checks=(), pools=plan.pools.but(verifier=tuple(pool)))
    ruled = sorted(docket(run), key=lambda each: not each.is_regression)
    return assigning.verifiers(bench, {each.id: each for each in ruled}, run.spare_calls)


def from_silence(run: Debate) -> Iterator[Reason]:
    """A critic that falls over a returned probe has read the change all the same."""
    first = {id_: a for id_, a in run.calls.earlier.items() if not id_.endswith(RETURNED)}
    yield from reasons.from_silence(replace(run, calls=replace(run.calls, earlier=first)))
    if run.plan.dossier and not (run.theses or is_red(run)):
        yield reason(Code.THESIS_UNREVIEWED, CLAIM, [1], was_red=True)


def _claim(run: Debate) -> Thesis:
    said = WriterAnswer(thesis=run.plan.question, findings=(), risks=(), proof_measure="")
    return Thesis(CLAIM, run.plan.pools.writer[0], said.thesis, said, ())


def _critics_pool(run: Debate) -> tuple[str, ...]:
    pool = run.plan.pools.critic
    return tuple(seat for seat in pool if not run.plan.seats[seat].is_rules) or pool


def _critics(run: Debate) -> Iterator[Assignment]:
    """Each share has a critic. More critics than shares go round again."""
    plan = run.plan
    shares = list(plan.dossier.shares) if plan.dossier else []
    pool = _critics_pool(run)
    prefix = "critic" if run.phase is Phase.ANTITHESIS else "critic2"
    for index in range(plan.sizes.critics if plan.has_model(pool) else 1):
        seat = pool[index % len(pool)]
        assigned = {"theses": (*run.theses,), "objections": (), "checks": ()}
        assigned["shares"] = (shares[index % len(shares)],)
        yield Assignment(f"{prefix}-{index + 1}", run.phase, Role.CRITIC, seat, assigned)


def _to_answer(run: Debate) -> dict[str, Objection]:
    return {each.id: each for each in docket(run) if each.standing is Standing.TO_ANSWER}


def _take(run: Debate) -> Debate:
    objections, patches = dict(run.objections), dict(run.critics_patches)
    asked = run.calls.current.values()
    for agent in asked:
        if isinstance(agent.answer, ReviewCriticAnswer) and agent.answer.patch:
            patches[agent.label.removesuffix(RETURNED)] = agent.answer.patch
        if agent.label.endswith(RETURNED):
            objections |= {each.id: each for each in _mended(run, agent)}
    first = [agent for agent in asked if not agent.label.endswith(RETURNED)]
    taken = arguments.take_objections(objections, run.theses, first)
    placed = {id_: _against_the_change(run, each) for id_, each in taken.items()}
    return replace(run, objections=placed, critics_patches=patches)


def _against_the_change(run: Debate, objection: Objection) -> Objection:
    """So none is an orphan. What rules raise needs a ruling only if a model can give it."""
    plan = run.plan
    if objection.standing is Standing.ORPHAN and Tag.EARLIER not in objection.tags:
        objection = replace(objection, thesis_id=min(run.theses), standing=Standing.TO_ANSWER)
    is_major = objection.attack.severity is Severity.MAJOR
    has_model = plan.has_model((*plan.pools.critic, *plan.pools.verifier))
    return replace(objection, must_be_heard=is_major and has_model)


def _unloaded(run: Debate) -> dict[str, list[str]]:
    """For each critic who has not had its probes back: the objections whose probe did not load."""
    found: dict[str, list[str]] = {}
    for each in run.objections.values():
        probe = each.probe
        if probe and not (each.is_carried or run.calls.find(each.critic + RETURNED)):
            # A name that neither version has is most likely one that the critic guessed at.
            misnames = probe.shown and all(case.lacks_name for case in probe.shown)
            if probe.status is ProbeStatus.INVALID or (misnames and not probe.regressed):
                found.setdefault(each.critic, []).append(each.id)
    return found


def _returned(run: Debate, critic: Assignment, ids: Sequence[str]) -> Assignment:
    assigned = {**critic.assigned, "objections": tuple(ids)}
    return Assignment(critic.label + RETURNED, run.phase, critic.role, critic.seat, assigned)


def _mended(run: Debate, agent: Assignment) -> Iterator[Objection]:
    """Only the probe can change. An entry is known by its words, or else by its place."""
    said = agent.answer.objections if isinstance(agent.answer, CriticAnswer) else ()
    mine = [run.objections[id_] for id_ in agent.assigned["objections"]]
    known = {each.attack.problem for each in run.objections.values()}
    for place, old in enumerate(mine):
        same = [each for each in said if each.problem == old.attack.problem]
        if not same and len(said) == len(mine) and said[place].problem not in known:
            same = [said[place]]
        probes = [each.probe for each in same]
        if probes and probes[0] and old.attack.probe not in probes:
            attack = old.attack.model_copy(update={"probe": probes[0]})
            events = (*old.events, agent.seq)
            yield replace(old, attack=attack, probe=None, failed_on=(), events=events)
