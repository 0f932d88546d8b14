"""Each reason that stands, with the evidence that a reader needs to act on it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from reverdict.fsm.debate.reasons import Code, WordedReason
from reverdict.fsm.review.results import Concern, OldTest, OldTestFate
from reverdict.reports.debate.outcome import CheckEntry, DebateOutcome, ObjectionEntry
from reverdict.reports.failures import failed_tests, said_by, unnamed_failures
from reverdict.reports.messages.parts import tests_to_add
from reverdict.reports.messages.verdicts import TONES, as_sentence, plainly
from reverdict.reports.page import Tone
from reverdict.reports.places import Place, cited_place, old_test_place, places_of
from reverdict.reports.review.diff_lines import new_lines
from reverdict.reports.review.outcome import concerns_in, old_tests_in
from reverdict.reports.summary.parts import function_name, gaps_in
from reverdict.reports.summary.shapes import Ground, Item, Quote, Section, quoted

_OBVIOUS = (Code.EXPECTATIONS_CHANGED, Code.CHANGE_UNWITNESSED)
_FATES = {
    OldTestFate.FAILS: (
        "the old version of a test fails on the new code",
        "the old versions of {} tests fail on the new code",
    ),
    OldTestFate.WEAKENED: ("a test checks less than it did", "{} tests check less than they did"),
    OldTestFate.LOST: (
        "an old test is skipped or gone on the new code",
        "{} old tests are skipped or gone on the new code",
    ),
    OldTestFate.DROPPED: ("an old test no longer runs", "{} old tests no longer run"),
}
_NOW = {
    "edited": "the change edits it",
    "removed": "the change removes it",
    "unchanged": "its text is the same, but something that it uses has changed",
    "unknown": "",
}


def grounds_of(outcome: DebateOutcome, diff: str) -> list[Ground]:
    """A regression comes first."""
    regressed = {each.id for each in outcome.regressions}
    reasons = sorted(outcome.own_reasons, key=lambda each: each.subject not in regressed)
    return [
        Ground(
            each.id,
            TONES[each.code.verdict],
            *_shown(outcome, each, diff),
            each.events,
            places_of(outcome, each),
            each.code in _OBVIOUS and bool(outcome.parts),
        )
        for each in reasons
    ]


def warned_of(outcome: DebateOutcome, diff: str) -> Iterator[Section]:
    """What the policy reports without holding the change has the same evidence."""
    for each in (each for each in outcome.settled if each.how == "warned"):
        code = Code(each.id.partition(":")[0])
        reason = WordedReason(id=each.id, code=code, detail=each.detail, settle="", events=())
        shown = _shown(outcome, reason, diff)[0]
        items = [Item(text=shown.heading), *shown.items]
        yield Section(f"The policy only warns of {each.id}", items, shown.unlisted)


def _shown(outcome: DebateOutcome, reason: WordedReason, diff: str) -> tuple[Section, str]:
    """The evidence, and what would settle it."""
    upheld = "".join(
        f" Upheld by {each.by}: {each.reason}"
        for each in outcome.rulings
        if each.state == "applied" and each.upholds and each.content == reason.content
    )
    if reason.code is Code.EXPECTATIONS_CHANGED:
        tests = old_tests_in(outcome.controls)
        items = [*map(_old_test, tests), *map(_concern, concerns_in(outcome.controls))]
        settle = "Unless that is meant, restore the test and fix the code."
        return Section(_of_old_tests(tests) + upheld, items), settle
    if reason.code is Code.CHANGE_UNWITNESSED and (held := [p for p in outcome.parts if p.lacks]):
        parts = sum(not each.exempt and each.state != "removed" for each in outcome.parts)
        which = f"{len(held)} of the {parts} changed pieces" if parts > len(held) else "the change"
        heading = (
            f"The tests could miss a bug in {which}{' of code' * (parts > len(held))}.{upheld}"
        )
        settle = tests_to_add(lack for part in held for lack in part.lacks)
        return Section(heading, [*gaps_in(held, new_lines(diff))]), settle
    for each in outcome.objections if reason.code.is_of_objection else ():
        if each.id == reason.subject:
            settle = reason.settle
            if settle.startswith("Keep the test with"):  # which is among the commands
                settle = settle.partition("`. ")[2]
            return Section(_of_objection(each), [*evidence_for(outcome, each)]), settle
    heading = as_sentence(plainly(reason.detail))
    for check in outcome.checks:
        if check.id == reason.subject:
            return Section(heading, _failures(check), unnamed_failures(check)), reason.settle
    return Section(heading, ()), reason.settle


def _failures(check: CheckEntry) -> list[Item]:
    items = [Item(each.test, quotes=[*map(Quote, said_by(each))]) for each in failed_tests(check)]
    ending = [Item(text="Its output ends", quotes=quoted(check.ending))] if check.ending else []
    return [*items[:1], *ending, *items[1:]]


def _of_old_tests(tests: Sequence[OldTest]) -> str:
    fates = Counter(test.fate for test in tests)
    said = [_FATES[fate][count > 1].format(count) for fate, count in fates.items()]
    return as_sentence("; ".join(said))


def _old_test(test: OldTest) -> Item:
    said = quoted(test.message, "error" if test.fate is OldTestFate.FAILS else "")
    if test.fate is OldTestFate.WEAKENED:
        said = quoted(test.message, "misses")
    pair = [*quoted(test.old, "was", "bad"), *quoted(test.new, "now", "good")]
    became = "" if test.old and test.new else _NOW[test.now]
    if test.fate in (OldTestFate.LOST, OldTestFate.DROPPED) and test.now != "removed":
        became = "skipped or gone" if test.fate is OldTestFate.LOST else "no longer run"
    elif test.fate is OldTestFate.FAILS and test.now == "unchanged":
        became = "its text is the same"
    return Item(test.test, became, quotes=[*pair, *said], place=old_test_place(test))


def _concern(concern: Concern) -> Item:
    """A waiver lapses when any of these changes, so whoever gives one must have seen them."""
    tones: dict[str, Tone] = {"-": "bad", "+": "good"}
    lines = [Quote(s[1:], s[:1], tones.get(s[:1], "plain")) for s in concern.diff.splitlines()]
    name = f"{function_name(concern.name)} ({concern.path})" if concern.name else concern.path
    return Item(name, "the result depends on this edit", quotes=lines, place=Place(concern.path))


def _of_objection(objection: ObjectionEntry) -> str:
    is_regression = objection.probe and objection.probe.regressed
    return f"Regression: {objection.problem}" if is_regression else objection.problem


def evidence_for(outcome: DebateOutcome, objection: ObjectionEntry) -> Iterator[Item]:
    if (probe := objection.probe) and objection.is_shown_by_test:
        case = next((c for c in probe.failed if c.test in probe.regressed), probe.failed[0])
        text = "passed before the change, and fails now" if probe.regressed else "fails"
        text += ", as it does without the change" * probe.preexisting
        text += f"; tried again, {probe.recheck}" * bool(probe.recheck)
        yield Item(case.test, text, quotes=quoted(case.message))
    if objection.evidence:
        is_false = objection.citation != "found"
        text = "this quote was not found there" if is_false else ""
        quotes = quoted(objection.quote)
        yield Item(objection.evidence, text, quotes=quotes, place=cited_place(objection))
    is_verifier = objection.ruled_by in {each.verifier for each in outcome.seal_verdicts}
    if objection.ruling:
        who = "the verifier" if is_verifier else objection.ruled_by
        ruled = objection.ruling.replace("_", "-")
        yield Item(text=f"Ruled {ruled} by {who}: {objection.ruling_reason}")
    else:
        yield Item(text=f"Raised as {objection.severity}, and nobody has ruled on it.")
    for file in probe.files if probe and objection.is_shown_by_test else ():
        text = f"the test, which a model wrote; it runs as `{probe and probe.command}`"
        yield Item(file.path, text, quotes=quoted(file.content))
