"""Each changed function: its grade, and the lines that lack a test."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.review.gaps import Lack
from reverdict.fsm.review.parts import EMPTIED, PartGrade, TriedEdit
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.messages.parts import could_be_a_refactor, is_left_out
from reverdict.reports.page import Tone
from reverdict.reports.places import Place, in_need
from reverdict.reports.review.outcome import PartEntry, concerns_in
from reverdict.reports.summary.shapes import Item, Quote, Section

_A_STATEMENT = re.compile(r"(?!.*(?:\boperator\b|[,(]…'*$|^[\w.]*\W{0,2}='*$)).*[\s=(;…]")
"""But not an operator, a setter, or a callback, which is named by the call that it is passed to."""
_BEFORE_A_TEST = re.compile(r"^(?:(?:[\w./-]+::)+|\S+ > |(?:\w+[.#])+(?=\w+$))")
"""Its file or its class."""
_LACKS = {
    Lack.NOT_RUN: "no passing test runs this",
    Lack.UNGUARDED: "the tests still pass when it is broken like this",
    Lack.UNWITNESSED_EDIT: "the tests still pass when this edit is undone",
    Lack.UNENTERED_HANDLER: "no test reaches this handler, which swallows an error",
    Lack.FEW_STATEMENTS: "no test reaches these lines",
    Lack.FEW_BREAKS: "the tests still pass when it is broken like this",
    Lack.NO_ASSERTION: "when it is broken, tests only crash; no assertion notices",
    Lack.NO_WITNESS: "the tests still pass without this change",
}


def function_name(name: str) -> str:
    """Statements outside any function are stored under the first one's text."""
    return "top level" if _A_STATEMENT.match(name) else name


def short_name(test: str) -> str:
    return _BEFORE_A_TEST.sub("", test) or test


def _label(part: PartEntry) -> str:
    return (part if part.state == "removed" else part.but(name=function_name(part.name))).place


def grades_of(outcome: DebateOutcome) -> Section:
    """Those that lack a test come first, and those that need none last."""
    parts = sorted(outcome.parts, key=lambda each: (not each.lacks, bool(each.exempt)))
    is_held = any(each.code is Code.EXPECTATIONS_CHANGED for each in outcome.own_reasons)
    doubted = {(each.path, each.name) for each in concerns_in(outcome.controls) if is_held}
    return Section("Changed code", [_graded(p, (p.path, p.name) in doubted) for p in parts])


def _graded(part: PartEntry, is_doubted: bool) -> Item:
    is_removal = part.state == "removed" and not (part.witnesses or part.exempt)
    is_good = part.grade in (PartGrade.WITNESSED, PartGrade.GUARDED)
    tone: Tone = (
        "unsure" if is_doubted or part.lacks or is_removal else "good" if is_good else "quiet"
    )
    word = "removed" if is_removal else part.grade.replace("_", " ")
    is_unshown = not part.witnesses and could_be_a_refactor(part.lacks)
    but = "none fails without this change" if is_unshown else "not all of it is tested"
    text = _meaning(part) + f", but {but}" * (is_good and bool(part.lacks))
    place = Place(part.path, None if part.state == "removed" else part.first or None)
    return Item(_label(part), text, word, tone, place=place)


def _meaning(part: PartEntry) -> str:
    if part.exempt or part.state == "removed":
        return part.summary
    match part.grade:
        case PartGrade.WITNESSED:
            return f"without this change, `{short_name(part.witnesses[0].test)}` fails"
        case PartGrade.GUARDED:
            return "a test fails when it is broken on purpose"
        case PartGrade.NOT_RUN:
            return "no passing test runs it"
        case _:
            return (
                "no assertion fails when it is broken" if part.is_breakable else "nothing can break"
            )


def gaps_in(parts: Sequence[PartEntry], code: Mapping[tuple[str, int], str]) -> Iterator[Item]:
    """`code` has the text of those lines that the diff holds."""
    for part in parts:
        is_partly_run = part.unrun and Lack.NOT_RUN not in part.lacks
        for lack in dict.fromkeys([*part.lacks, *[Lack.FEW_STATEMENTS] * bool(is_partly_run)]):
            quotes = [*_proof(part, lack, code)]
            text = _LACKS[lack] if quotes else _LACKS[lack].removesuffix(" like this")
            yield Item(_label(part), text, quotes=quotes, place=in_need(part)[0])


def _proof(part: PartEntry, lack: Lack, code: Mapping[tuple[str, int], str]) -> Iterable[Quote]:
    if lack in (Lack.UNGUARDED, Lack.FEW_BREAKS):
        missed = sorted((e for e in part.breaks if not e.is_noticed), key=lambda e: e.line)
        return [Quote(_broken(part, each), f"line {each.line}") for each in missed]
    if lack is Lack.UNWITNESSED_EDIT:
        return [quote for each in part.unwitnessed for quote in _edit(each)]
    is_unrun = lack in (Lack.NOT_RUN, Lack.FEW_STATEMENTS)
    lines = part.unrun if is_unrun else part.unentered if lack is Lack.UNENTERED_HANDLER else ()
    return [Quote(code.get((part.path, n), "").strip(), f"line {n}") for n in sorted({*lines})]


def _broken(part: PartEntry, edit: TriedEdit) -> str:
    if edit.before == part.path:
        return "(the whole file)  →  (emptied)"
    after = "(another value)" if edit.after == EMPTIED else edit.after
    return f"{edit.before}  →  {'(left out)' if is_left_out(edit) else after}"


def _edit(edit: TriedEdit) -> Iterator[Quote]:
    """Undoing it led from `before`, which is the change's text, to `after`."""
    if edit.after:
        yield Quote(edit.after, "was" if edit.before else "removed", "bad")
    if edit.before:
        yield Quote(edit.before, "now" if edit.after else "added", "good")
