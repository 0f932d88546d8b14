"""Who starts in each phase, on which seat, and with which slice of the work.

Nobody starts without work. Slices are assigned round-robin. A critic sits on another vendor's seat
than the writers it reads where the pool allows, else at least on another seat.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from reverdict.fsm.calls import Assignment
from reverdict.fsm.debate.answers import Role
from reverdict.fsm.debate.arguments import Objection, Objections, Standing, Theses
from reverdict.fsm.debate.phases import Phase, route
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.record import replaced

_PREFIX = {
    Phase.THESIS: "thesis",
    Phase.ANTITHESIS: "critic",
    Phase.SYNTHESIS: "synthesis",
    Phase.ANTITHESIS_2: "critic2",
    Phase.SYNTHESIS_2: "synthesis2",
    Phase.SEAL: "seal",
}
STAND_IN = "b"
"""The suffix of a stand-in's label."""


def _assignment(
    phase: Phase,
    number: int | str,
    role: Role,
    seat: str,
    *,
    theses: Iterable[str] = (),
    checks: Iterable[str] = (),
) -> Assignment:
    assigned = {"theses": tuple(theses), "objections": (), "checks": tuple(checks)}
    return Assignment(f"{_PREFIX[phase]}-{number}", phase, role, seat, assigned)


def later_calls(run: Debate) -> int:
    sizes = run.plan.sizes
    if not run.plan.has_agents:
        return 0
    if run.phase is Phase.SEAL:
        return 0 if run.verifiers_called else sizes.seals
    phases = route(sizes.rounds)
    later = phases[phases.index(run.phase) + 1 :] if run.phase in phases else phases
    theses = len(run.theses) or sizes.thesis
    return sum(
        sizes.seals if phase is Phase.SEAL else min(sizes.group(phase), theses) for phase in later
    )


def writers(plan: DebatePlan) -> list[Assignment]:
    pool = plan.pools.writer
    return [
        _assignment(Phase.THESIS, index + 1, Role.WRITER, pool[index % len(pool)])
        for index in range(plan.sizes.thesis)
    ]


def critics(plan: DebatePlan, phase: Phase, theses: Theses) -> list[Assignment]:
    ids = list(theses)
    count = min(plan.sizes.critics, len(ids))
    load: Counter[str] = Counter()
    agents = []
    for index in range(count):
        mine = ids[index::count]
        authors = {theses[thesis_id].seat for thesis_id in mine}
        seat = _pick(plan, _rotated(plan.pools.critic, index + 1), authors, load)
        load[seat] += 1
        agents.append(_assignment(phase, index + 1, Role.CRITIC, seat, theses=mine))
    return agents


def stand_in(plan: DebatePlan, fallen: Assignment, theses: Theses) -> Assignment:
    authors = {theses[thesis_id].seat for thesis_id in fallen.assigned["theses"]}
    others = [seat for seat in plan.pools.critic if seat != fallen.seat]
    models = [seat for seat in others if not plan.seats[seat].is_rules]
    seat = _pick(plan, models or others or [fallen.seat], authors, Counter())
    return Assignment(fallen.label + STAND_IN, fallen.phase, fallen.role, seat, fallen.assigned)


def _rotated(pool: Sequence[str], by: int) -> list[str]:
    return [pool[(by + offset) % len(pool)] for offset in range(len(pool))]


def _pick(plan: DebatePlan, pool: Sequence[str], authors: set[str], load: Counter[str]) -> str:
    vendors = {plan.vendors.get(author, author) for author in authors}
    return min(
        pool,
        key=lambda seat: (seat in authors, plan.vendors.get(seat, seat) in vendors, load[seat]),
    )


def defenders(
    plan: DebatePlan, phase: Phase, theses: Theses, objections: Objections, calls: int
) -> list[Assignment]:
    """One for each writer who was attacked, in at most `calls` calls."""
    against: defaultdict[str, list[Objection]] = defaultdict(list)
    for objection in objections.values():
        if objection.standing is Standing.TO_ANSWER:
            against[objection.thesis_id].append(objection)
    shares = [
        (
            _assignment(phase, id_.rpartition("-")[2], Role.SYNTHESIS, thesis.seat, theses=[id_]),
            sorted(against[id_], key=lambda objection: objection.attack.severity.rank),
        )
        for id_, thesis in theses.items()
        if against[id_]
    ]
    return _batched(plan, shares, calls)


def verifiers(plan: DebatePlan, objections: Objections, calls: int) -> list[Assignment]:
    """At least one, and no more than have a check to look at, or an objection to rule on."""
    checks = [check.id for check in plan.checks]
    blocking = [objection for objection in objections.values() if objection.needs_ruling]
    count = max(1, min(plan.sizes.seals, max(len(checks), len(blocking))))
    # Rules give no rulings and cannot weigh a question, so a model that is in the pool goes first.
    pool = sorted(plan.pools.verifier, key=lambda seat: plan.seats[seat].is_rules)
    seats = [pool[index % len(pool)] for index in range(count)]
    judges = [index for index, seat in enumerate(seats) if not plan.seats[seat].is_rules]
    judges = judges or list(range(count))
    dockets = {index: blocking[turn :: len(judges)] for turn, index in enumerate(judges)}
    shares = [
        (
            _assignment(Phase.SEAL, index + 1, Role.VERIFIER, seat, checks=checks[index::count]),
            dockets.get(index, []),
        )
        for index, seat in enumerate(seats)
        if index == 0 or checks[index::count] or dockets.get(index)
    ]
    return _batched(plan, shares, calls)


def _batched(
    plan: DebatePlan, shares: Sequence[tuple[Assignment, Sequence[Objection]]], calls: int
) -> list[Assignment]:
    """Give each agent its objections, in further calls (`seal-1.2`) where one prompt is too small.

    A batch that the budget cannot pay for is not sent, and its objections stay open.
    """
    spare = calls - len(shares)
    agents = []
    for agent, objections in shares:
        first, *more = _batches(objections, plan.section_chars)
        agents.append(replaced(agent, assigned={**agent.assigned, "objections": first}))
        for number, batch in enumerate(more[: max(spare, 0)], start=2):
            assigned = {**agent.assigned, "objections": batch}
            agents.append(replaced(agent, label=f"{agent.label}.{number}", assigned=assigned))
            spare -= 1
    return agents


def _batches(objections: Sequence[Objection], room: int) -> list[tuple[str, ...]]:
    batches: list[list[str]] = [[]]
    used = 0
    for objection in objections:
        size = objection.least_chars
        if batches[-1] and used + size > room:
            batches.append([])
            used = 0
        batches[-1].append(objection.id)
        used += size
    return [tuple(batch) for batch in batches]
