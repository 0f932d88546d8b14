"""Which order of work a run follows, and the stages of SEAL that all of them share.

A debate, and a review with no model, move as in version 1.
"""

from collections.abc import Sequence
from dataclasses import replace

from reverdict.fsm.answers import Answer
from reverdict.fsm.calls import Assignment
from reverdict.fsm.debate.answers import ANSWERS, REVIEW_ANSWERS
from reverdict.fsm.debate.carried import Carried, How
from reverdict.fsm.debate.events import VerifiersCalled
from reverdict.fsm.debate.jobs import TryPatch
from reverdict.fsm.debate.phases import Phase, Stage
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.events import Event, Step
from reverdict.fsm.phases import Move, Table
from reverdict.fsm.rules.v1 import assigning, folding, links, tables
from reverdict.fsm.rules.v2 import closing, reviewing
from reverdict.fsm.run import Job


def all_probes_and_patches_tried(run: Debate) -> bool:
    return not _experiments(run)


def verifiers_settled_or_not_needed(run: Debate) -> bool:
    if run.verifiers_called:
        return not run.calls.unsettled
    if run.plan.asks_closer:
        return not closing.docket(run)
    return not run.plan.has_agents or bool(run.plan.dossier and not reviewing.docket(run))


STAGES = Table(
    Stage,
    [
        Move(Stage.CHECKS, "skip", Stage.DONE, tables.only_a_ruling),
        Move(Stage.CHECKS, "next", Stage.CONTROLS, tables.all_checks_measured),
        Move(Stage.CONTROLS, "next", Stage.EXPERIMENTS, tables.no_control_due),
        Move(Stage.EXPERIMENTS, "next", Stage.VERIFIERS, all_probes_and_patches_tried),
        Move(Stage.VERIFIERS, "next", Stage.LAST_LOOK, verifiers_settled_or_not_needed),
        Move(Stage.LAST_LOOK, "next", Stage.DONE, tables.had_last_look),
    ],
)


def _experiments(run: Debate) -> list[Job]:
    patches = run.proposed_patches if run.plan.has_agents else ()
    untried = (TryPatch(id_) for id_ in patches if id_ not in run.patches)
    return [*reviewing.probes_due(run), *untried]


def table(run: Debate) -> Table[Phase]:
    return reviewing.PHASES if run.plan.dossier else tables.PHASES


def jobs(run: Debate) -> Sequence[Job]:
    if run.verifiers_called and run.calls.unsettled:  # the stage would take every objection to find
        return ()
    if run.stage is Stage.EXPERIMENTS:
        return _experiments(run)[:1]
    return (run.plan.dossier and reviewing.jobs(run)) or tables.jobs(run)


def own_step(run: Debate) -> Step | None:
    return reviewing.own_step(run) if run.plan.dossier else folding.own_step(run)


def enter(run: Debate, phase: Phase) -> Debate:
    run = closing.take(run) if run.plan.asks_closer else run
    return reviewing.enter(run, phase) if run.plan.dossier else folding.enter(run, phase)


def apply(run: Debate, event: Event) -> Debate:
    plan = run.plan
    if isinstance(event, VerifiersCalled) and (plan.asks_closer or plan.dossier):
        run = replace(run, verifiers_called=True)
        asked = closing.verifiers(run) if plan.asks_closer else reviewing.verifiers(run)
        return replace(run, calls=run.calls.assign(asked))
    return reviewing.apply(run, event) if plan.dossier else folding.apply(run, event)


def answer_type(run: Debate, agent: Assignment) -> type[Answer]:
    return (REVIEW_ANSWERS if run.plan.dossier and run.plan.has_agents else ANSWERS)[agent.role]


def later_calls(run: Debate) -> int:
    if not run.plan.has_agents:
        return int(run.plan.asks_closer and not run.verifiers_called)
    return reviewing.later_calls(run) if run.plan.dossier else assigning.later_calls(run)


def carry(parent: Debate, head: str, how: How) -> Carried:
    carried = links.carry(parent, head, how)
    argued = carried.argued and carried.argued.but(critics_patches=dict(parent.critics_patches))
    return carried.but(argued=argued)
