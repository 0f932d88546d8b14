"""What became of each objection, with the two rulings that only warn.

`pre_existing` never clears a regression, and `minor` clears only what its critic called minor too.
Where such a ruling does not clear an objection, a person decides.
"""

from collections.abc import Iterator

from reverdict.fsm.debate.answers import ReviewVerifierAnswer, Severity, VerifierAnswer
from reverdict.fsm.debate.arguments import Objection
from reverdict.fsm.debate.opinions import Opinion
from reverdict.fsm.debate.reasons import Reason
from reverdict.fsm.debate.rulings import Decision, Fate
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.rules.v1 import fates, opinions, reasons
from reverdict.fsm.rules.v2.reviewing import is_red


def decision(run: Debate, objection: Objection) -> Decision:
    decided = fates.decision(run, objection)
    if decided.person or objection.is_fixed:
        return decided
    if objection.closed and objection.closed.tree == run.plan.tree:
        return decided._replace(fate=Fate.FIXED)
    word = objection.ruling.ruling if objection.ruling else None
    if word == "pre_existing" and not objection.is_regression:
        return decided._replace(fate=Fate.PRE_EXISTING)
    if word == "minor" and objection.attack.severity is Severity.MINOR:
        return decided._replace(fate=Fate.MINOR)
    is_unheard = bool(run.plan.dossier) and word is None and objection.needs_ruling
    if not decided.fate.stands and (word in ("pre_existing", "minor") or is_unheard):
        return decided._replace(fate=Fate.OPEN)
    return decided


def from_objections(run: Debate) -> Iterator[Reason]:
    """Regressions first."""
    found = reasons.from_objections(run)
    for each in sorted(found, key=lambda each: not run.objections[each.subject].is_regression):
        more = {"run": run.id, "is_red": bool(run.plan.dossier) and is_red(run)}
        yield each.but(values=each.values | more)


def opinions_of(run: Debate) -> list[Opinion]:
    """Each answer as the log gives it back, so that a linked run can compare them."""
    return [
        each.but(answer=VerifierAnswer(**vars(each.answer)))
        if isinstance(each.answer, ReviewVerifierAnswer)
        else each
        for each in opinions.opinions_of(run)
    ]


def dissent(run: Debate) -> list[Objection]:
    """What a model held against the work, and is neither fixed nor a person's own waiver."""
    if not run.plan.has_model(run.plan.pools.critic):
        return []
    decided = ((each, run.decisions[each.id]) for each in run.objections.values())
    return [each for each, (fate, _, person) in decided if not (person or fate is Fate.FIXED)]
