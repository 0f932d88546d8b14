"""For each reason's code: what is wrong, and what would settle it.

Each function takes the reason's subject, and its values by name.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from reverdict.fsm.checks import CheckResult, CheckStatus
from reverdict.fsm.debate.answers import VerifierAnswer
from reverdict.fsm.debate.arguments import Objection
from reverdict.fsm.debate.opinions import Opinion
from reverdict.fsm.debate.reasons import Code, Reason, WordedReason
from reverdict.fsm.debate.rulings import PersonRuling
from reverdict.fsm.project import Drift
from reverdict.reports.messages import review
from reverdict.reports.messages.probes import why_not_fixed
from reverdict.reports.messages.review import Words
from reverdict.reports.messages.runs import last_failure
from reverdict.reports.plain import listed

_NEW_DEBATE = "Mend the cause, then start a new debate."
_GUESSED = (
    "This command is a guess, and may be wrong. Name another with --seal CMD, or under [[checks]] "
    "in reverdict.toml."
)
_CHECKS = {
    CheckStatus.FAILED: ("failed", "Fix what fails, then run it again."),
    CheckStatus.ERROR: (
        "could not load the code under test",
        "Make the code compile and load, then run it again.",
    ),
    CheckStatus.EMPTY: (
        "executed no case",
        "Make it run at least one case: look at its filters, its skips and where it finds tests.",
    ),
    CheckStatus.UNCOUNTED: (
        "gave no count that can be trusted",
        "End its output with a line `cases: N`, print TAP, or write JUnit XML to "
        "$REVERDICT_JUNIT. If it is a linter, pass it as --gate.",
    ),
    CheckStatus.INCOMPLETE: (
        "stopped before its cases finished",
        "Find what ends the run early, such as a call to exit in a test.",
    ),
    CheckStatus.NOT_RUN: ("could not start", "Install what is missing, or correct the command."),
    CheckStatus.TIMEOUT: (
        "was killed at its time limit",
        "Fix what hangs, or raise --check-timeout.",
    ),
}


def worded(reason: Reason, upheld: PersonRuling | None = None) -> WordedReason:
    detail, settle = MESSAGES[reason.code](reason.subject, **reason.values)
    return WordedReason(
        id=reason.id,
        code=reason.code,
        detail=f"{detail}; upheld by {upheld.by}: {upheld.reason}" if upheld else detail,
        settle=settle,
        events=reason.events,
        content=reason.content,
    )


def _check(
    _: str,
    command: str,
    status: CheckStatus,
    result: CheckResult,
    preexisting: Sequence[str],
    doubt: str | None = None,
) -> Words:
    """`doubt` is given of a command that may be a wrong guess: what it says on the base."""
    happened, settle = _CHECKS[status]
    detail = f"`{command}` {happened}"
    detail += "" if result.exit_code is None else f" (exit {result.exit_code})"
    detail += f": {result.detail}" if result.detail else ""
    if preexisting:
        detail += f"; pre-existing, as the base fails it too: {listed(preexisting)}"
    if doubt is not None:
        detail += f"; there it says: {doubt}" if doubt else ""
        settle = f"{_GUESSED} If it is right: {settle[0].lower()}{settle[1:]}"
    return detail, settle


def _no_counted_check(_: str) -> Words:
    detail = "the plan has no counted check, so nothing was measured that could confirm"
    return detail, "Name a command that fails if the answer is no, with --seal."


def _objection(
    code: Code,
    id_: str,
    objection: Objection,
    person: PersonRuling | None,
    verifier: Opinion | None,
    run: str = "",
    is_red: bool = False,
) -> Words:
    """Version 1 of the rules gives no `run`, and knows no regression."""
    said, word = "blocks and has no ruling", objection.ruling.ruling if objection.ruling else None
    if code is Code.OBJECTION_UPHELD:
        said = f"was upheld by {person.by}" if person else "was upheld"
        settle = objection.attack.fix or "Remove the defect."
    elif word == "minor":
        said = f"is {objection.attack.severity} to its critic, but minor to the verifier"
        settle = "Remove the defect, or have a person decide whether it matters."
    elif code is Code.PROBE_DISPUTED:
        said = "is shown by a test, but no verifier upheld it"
        settle = "A failing test shows a difference, not always a bug: a person must rule."
    elif verifier is None and is_red:
        settle = "No verifier is asked while a check is red. Mend that, then review with --after."
    elif verifier is None:
        settle = "The budget had no call left to send it to a verifier: raise --max-calls."
    elif verifier.by_rules:
        settle = "Rules give no rulings: seat a model with --seat verifier=NAME."
    else:
        settle = "Remove the defect, or start a new debate so that a verifier rules on it."
    detail = f"{id_} {said}: {objection.summary}{_shown_by(objection)}"
    if run and objection.probe and (cases := objection.probe.regressed):
        now = "failed with it" if objection.retry and not objection.retry.shown else "fails now"
        detail = f"regression: {cases[0].test} passed before the change, and {now}; {detail}"
        settle = f"Keep the test with `reverdict probes {run} {id_} --write`. {settle}"
    return detail, settle


def _shown_by(objection: Objection) -> str:
    probe, first, retry = objection.attack.probe, objection.probe, objection.retry
    if not (probe and first and first.shown) or first.is_fixed_in(retry):
        return ""
    if retry and not retry.shown:
        return f"; its probe does not show it fixed ({why_not_fixed(retry)})"
    return f"; its probe fails under `{probe.command}`"


def _tree_changed(_: str, drifts: Sequence[Drift]) -> Words:
    named = [change for drift in drifts for change in drift.changed][:5]
    more = sum(drift.changed_count for drift in drifts) - len(named)
    return (
        f"the folder changed during the run: {', '.join(named)}" + f" and {more} more" * (more > 0),
        "Start a new debate, and leave the folder alone until it ends. Drafts and answers go in "
        ".reverdict/scratch/.",
    )


def _fell(
    form: str,
    subject: str,
    agent: str = "",
    why: str = "",
    unfunded: bool = False,
    worded: str = "",
) -> Words:
    """`worded` is the whole sentence, where a plan of protocol 1 stored one."""
    why = last_failure(why, unfunded=unfunded)
    return worded or form.format(subject=subject, agent=agent, why=why), _NEW_DEBATE


def _unreviewed(subject: str, was_red: bool = False, **fell: Any) -> Words:
    if was_red:
        detail = "no critic has read the change, as a check was red when it was reviewed"
        return detail, "Review it again, now that the checks pass."
    return _fell("{subject} was not reviewed, because {agent} fell: {why}", subject, **fell)


def _verifier_revise(label: str, answer: VerifierAnswer, can_lapse: bool) -> Words:
    anew = "Address this and start a new debate, or have a person rule on it."
    settle = "Address this, then recheck." if can_lapse else anew
    return f"{label} declared REVISE: {answer.rationale}", settle


def _verifier_inconclusive(label: str, answer: VerifierAnswer) -> Words:
    settle = f"Add a check for what is not measured: {answer.measurement_limit}"
    return f"{label} declared INCONCLUSIVE: {answer.rationale}", settle


def _ruling_unverified(id_: str, ruling: PersonRuling) -> Words:
    return (
        f"the log says that {ruling.by} upheld {id_} ({ruling.reason}), but that ruling was not "
        "made with this user's key, so it can be neither applied nor passed over",
        f"Rule on {id_} yourself, with `reverdict rule`.",
    )


MESSAGES: dict[Code, Callable[..., Words]] = {
    **{code: _check for code in Code if code.removeprefix("check_") in _CHECKS},
    **{code: partial(_objection, code) for code in Code if code.is_of_objection},
    Code.NO_COUNTED_CHECK: _no_counted_check,
    Code.TREE_CHANGED: _tree_changed,
    Code.PHASE_SILENT: partial(_fell, "no agent answered in {subject}; {agent}: {why}"),
    Code.THESIS_UNREVIEWED: _unreviewed,
    Code.VERIFIER_FALLEN: partial(_fell, "{subject} fell: {why}"),
    Code.VERIFIER_REVISE: _verifier_revise,
    Code.VERIFIER_INCONCLUSIVE: _verifier_inconclusive,
    Code.RULING_UNVERIFIED: _ruling_unverified,
    **review.MESSAGES,
}
