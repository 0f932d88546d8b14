"""A recheck may ask one verifier which objections are fixed, where no probe can tell."""

from dataclasses import replace

from reverdict.fsm.calls import Assignment
from reverdict.fsm.debate.answers import Role, Verdict, VerifierAnswer
from reverdict.fsm.debate.arguments import Closing, Objection
from reverdict.fsm.debate.phases import Phase
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.rules.v2.reviewing import is_red

_READ_AFRESH = ("its templates", "its schemas", "its context")


def docket(run: Debate) -> list[Objection]:
    """What a person upheld is theirs to withdraw, and a failing probe speaks for itself."""
    unproved = (each for each in run.objections.values() if not each.is_reproduced)
    decided = ((each, run.decisions[each.id]) for each in unproved)
    return [] if is_red(run) else [o for o, d in decided if d.fate.stands and not d.person]


def verifiers(run: Debate) -> list[Assignment]:
    seat = min(run.plan.pools.verifier, key=lambda name: run.plan.seats[name].is_rules)
    assigned = {"theses": (), "objections": tuple(each.id for each in docket(run)), "checks": ()}
    return [Assignment("seal-1", Phase.SEAL, Role.VERIFIER, seat, assigned)]


def take(run: Debate) -> Debate:
    """The earlier rulings stay, for any other tree. A doubt that names nothing closes nothing."""
    objections = dict(run.objections)
    for answer in (agent.answer for agent in run.calls.current.values()):
        if not isinstance(answer, VerifierAnswer):
            continue
        gone = [each for each in answer.rulings if each.ruling == "dismissed"]
        is_explained = any(each.ruling == "upheld" for each in answer.rulings)
        for each in gone if answer.verdict is Verdict.CONFIRM or is_explained else ():
            closed = Closing(run.plan.tree, each.reason)
            objections[each.objection] = replace(objections[each.objection], closed=closed)
    return replace(run, objections=objections, calls=run.calls.close_phase())


def may_differ(old: DebatePlan, new: DebatePlan) -> tuple[str, ...]:
    """The verifier reads the same documents as they are today."""
    is_same = [file.path for file in old.context] == [file.path for file in new.context]
    is_recheck = new.carried is not None and new.carried.how == "recheck"
    return (*["its closes"] * is_recheck, *_READ_AFRESH * (new.asks_closer and is_same))
