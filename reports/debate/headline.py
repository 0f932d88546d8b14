"""A finished run in one line. It claims nothing that was waived, and no assent that nobody gave."""

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.debate.arguments import Objection
from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.debate.rulings import Fate
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.review.change import Review
from reverdict.fsm.review.parts import PartGrade
from reverdict.reports.debate.rulings_outcome import rests_on, unread_edits
from reverdict.reports.messages.verdicts import as_sentence, held_sentence
from reverdict.reports.page import counted
from reverdict.reports.plain import listed
from reverdict.reports.review.outcome import exceptions, not_measured, shown_of


def verdict_sentence(run: Debate) -> str:
    if not run.reasons:
        return _confirmed_sentence(run)
    echoes = {each.verifier for each in run.opinions if each.by_rules}
    reasons = [each for each in run.reasons if each.subject not in echoes] or run.reasons
    standing = (o for o in run.objections.values() if run.decisions[o.id].fate.stands)
    return held_sentence(
        [each.code for each in reasons],
        checks_pass={each.status for each in run.measurements} == {CheckStatus.PASSED},
        failed=sum(each.result.failed or 0 for each in run.measurements if each.status.is_red),
        has_regression=any(each.is_regression for each in standing),
    )


def _confirmed_sentence(run: Debate) -> str:
    review, has_model = run.plan.review, run.plan.has_model(tuple(run.plan.seats))
    said = [f"this holds {each}" for each in _despite(run)]
    said += [f"this holds {e}" if e.startswith(("on ", "despite ")) else e for e in rests_on(run)]
    said += unread_edits(run) if has_model else []
    if review is None:
        return " ".join(map(as_sentence, [_passed(run).replace("named ", ""), *said]))
    first = "the checks pass"
    if _is_all_shown(run):
        first += _what_is_shown(run, review)
        said += exceptions(review)
        guarded = [p for p in run.parts if (p.state, p.grade) == ("edited", PartGrade.GUARDED)]
        if guarded and not review.refactor:
            said.append(f"no test needs the edit to {counted(len(guarded), 'guarded function')}")
    said += ["it is declared a refactor"] if review.refactor and "refactor" not in first else []
    said += _left_out(run, review)
    said += [_passed(run).partition("; ")[2]] if run.plan.dossier else []
    return " ".join(map(as_sentence, [first, *said]))


def _what_is_shown(run: Debate, review: Review) -> str:
    if not run.parts:
        return f": {shown_of(run, review)}"
    if any(each.grade in (PartGrade.WITNESSED, PartGrade.GUARDED) for each in run.parts):
        return ", and they would notice if this change broke"
    return ", and the change has no behaviour that a test could check"


def confirmed_line(run: Debate) -> str:
    """With the figures, for programs."""
    review, parts = run.plan.review, [*_despite(run), *rests_on(run), *unread_edits(run)]
    if review and _is_all_shown(run):
        parts += [shown_of(run, review), *exceptions(review)]
    elif review and review.refactor:
        parts.append("as a refactor")
    return "; ".join([*parts, *(_left_out(run, review) if review else ()), _passed(run)])


def _passed(run: Debate) -> str:
    opinions = run.opinions
    if run.plan.dossier:
        is_read = run.plan.has_model(run.plan.pools.critic)
        found = "nothing that the critics raised stands" if run.objections else "no critic objected"
        return f"the named checks passed; {found if is_read else 'no model was a critic'}"
    if all(each.by_rules for each in opinions):
        return "the named checks passed; no model assessed the question"
    if all(each.answer and each.answer.verdict is Verdict.CONFIRM for each in opinions):
        return "the named checks passed, and the verifiers found that they answer the question"
    return "the named checks passed, and nothing that the verifiers held against it stands"


def _is_all_shown(run: Debate) -> bool:
    lifted = {each.code for each in (*run.warned, *(reason for reason, _ in run.waivers))}
    return lifted <= {Code.VERIFIER_REVISE, Code.NEEDS_PERSON}


def _left_out(run: Debate, review: Review) -> list[str]:
    unread = not_measured(run, review)
    said = [f"{counted(len(unread), 'file')} not measured ({listed(unread, 3)})"] if unread else []
    return [*said, *["the caller chose the checks"] * review.caller_chose_checks]


def _despite(run: Debate) -> list[str]:
    def how(each: Objection) -> str:
        fate = run.decisions[each.id].fate
        ruled = f"{each.attack.severity}, with no ruling" if fate is Fate.NOTED else f"ruled {fate}"
        return f"{each.id}: {'a regression, ' * each.is_regression}{ruled}"

    against = sorted(
        run.rules.dissent(run), key=lambda o: (not o.is_regression, o.attack.severity.rank)
    )
    said = listed([*map(how, against)], 3, "; ")
    return [f"despite {counted(len(against), 'objection')} ({said})"] if against else []
