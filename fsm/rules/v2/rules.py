"""Version 2 of the rules: version 1, but for what is replaced here.

- Each part of a change gets a grade of its own, and nothing may be checked less than before.
- Marks and fingerprints cover the plan as it is stored, whatever today's classes make of it.
- A linked run adds no sentence of ours, so all that it carries over is compared.
- An uphold that cannot be authenticated rules out CONFIRM.
- A recheck may start from a new merge base, and declare a refactor.
- The base's policy may exempt files, ask for a person, and turn reasons into warnings.
- A review with a model measures first, and has two rulings that only warn.
- A recheck may ask one verifier to close what no probe can, and a host may mend a false citation.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.events import RunFinished
from reverdict.fsm.rules.v1 import council, debate, links, reasons
from reverdict.fsm.rules.v2 import (
    bases,
    closing,
    controls,
    expectations,
    fates,
    guesses,
    moves,
    parts,
    project,
    reviewing,
    unverified,
)
from reverdict.fsm.run import Run

WAIVABLE = (
    *debate.DEBATE.waivable,
    *(Code.FILE_BROKEN, Code.CODE_REMOVED, Code.CONTROL_NOT_RUN, Code.NEEDS_PERSON),
)


def _as_stored(run: Run) -> Mapping[str, Any]:
    return dict(json.loads(run.stored)["plan"])


def _departures(parent: Debate, child: Debate) -> Iterator[str]:
    on_one_base = links.departures(parent, child, facts=lambda carried: carried)
    found = bases.departures(parent.plan, child.plan, on_one_base)
    yield from (what for what in found if what not in closing.may_differ(parent.plan, child.plan))
    if unverified.dropped(parent.plan, child.plan):
        yield "its unverified rulings"


def _conclusion(run: Debate) -> RunFinished:
    return debate.DEBATE.conclusion(run).but(warned=tuple(each.id for each in run.warned))


DEBATE = replace(
    debate.DEBATE,
    table=moves.table,
    stages=moves.STAGES,
    jobs=moves.jobs,
    own_step=moves.own_step,
    enter=moves.enter,
    apply=moves.apply,
    answer_type=moves.answer_type,
    later_calls=moves.later_calls,
    carry=moves.carry,
    decision=fates.decision,
    opinions=fates.opinions_of,
    dissent=fates.dissent,
    mends_citations=True,
    covered=_as_stored,
    departures=_departures,
    controls=controls.CONTROLS,
    reasons=(
        guesses.from_checks,
        fates.from_objections,
        reasons.from_tree,
        controls.from_controls,
        reviewing.from_silence,
        reasons.from_verifiers,
        expectations.from_old_tests,
        parts.from_parts,
        project.from_files,
        unverified.from_upholds,
    ),
    waivable=WAIVABLE,
    conclusion=_conclusion,
)
COUNCIL = replace(council.COUNCIL, covered=_as_stored)
