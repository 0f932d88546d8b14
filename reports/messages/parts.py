"""What was measured of each part of a change. Every figure names its whole."""

from collections import Counter
from collections.abc import Iterable, Sequence

from reverdict.fsm.review.gaps import Gap, Lack, Totals
from reverdict.fsm.review.parts import EMPTIED, Part, PartGrade, TriedEdit
from reverdict.reports.page import counted
from reverdict.reports.plain import listed

_MOST_PARTS = 10
_SETTLE = {
    Lack.NOT_RUN: "call it and assert on the result",
    Lack.UNGUARDED: "assert on its exact result",
    Lack.UNWITNESSED_EDIT: "fail without that edit",
    Lack.UNENTERED_HANDLER: "raise the error that is swallowed",
    Lack.FEW_STATEMENTS: "reach those lines",
    Lack.FEW_BREAKS: "notice those breaks",
    Lack.NO_ASSERTION: "assert on its exact result",
    Lack.NO_WITNESS: "fail without the change",
}
_EXEMPT = {
    "declares": "it only declares",
    "wording": "it only words an error",
    "policy": "by policy, it needs no test",
}


def unwitnessed(gaps: Sequence[Gap], totals: Totals) -> tuple[str, str]:
    lacks = dict.fromkeys(gap.lack for gap in gaps)
    said = [_lack(lack, [g.part for g in gaps if g.lack is lack], totals) for lack in lacks]
    settle = tests_to_add(lacks)
    if could_be_a_refactor(lacks):
        settle += " The tests guard all of it, so if no behaviour is meant to change, run this: "
        settle += "`reverdict recheck --refactor`."
    return "; ".join(said), settle


def tests_to_add(lacks: Iterable[Lack]) -> str:
    return f"Add tests that {', and that '.join(dict.fromkeys(_SETTLE[each] for each in lacks))}."


def could_be_a_refactor(lacks: Iterable[Lack]) -> bool:
    return {*lacks} <= {Lack.UNWITNESSED_EDIT, Lack.NO_WITNESS}


def _lack(lack: Lack, parts: Sequence[Part], totals: Totals) -> str:
    def each(words: Sequence[str]) -> str:
        return listed(words, _MOST_PARTS)

    places = each([part.place for part in parts])
    match lack:
        case Lack.NOT_RUN:
            return f"no passing test runs {each([_unrun(part) for part in parts])}"
        case Lack.UNGUARDED:
            return f"no assertion notices a break of {each([_missed(part) for part in parts])}"
        case Lack.UNWITNESSED_EDIT:
            edits = [_edited(part, edit) for part in parts for edit in part.unwitnessed[:2]]
            return f"no test fails without the edit to {each(edits)}"
        case Lack.UNENTERED_HANDLER:
            handlers = [_at(part, part.unentered) for part in parts]
            return f"no test enters the new handler that swallows an error in {each(handlers)}"
        case Lack.FEW_STATEMENTS:
            unrun = each([_at(part, part.unrun) for part in parts])
            return f"only {_ran(totals.ran, totals.statements)}, and not those in {unrun}"
        case Lack.FEW_BREAKS:
            own = [(Totals.of([part]), _missed(part)) for part in parts]
            missed = each([f"{t.tried - t.noticed} of {t.tried} in {where}" for t, where in own])
            return f"{_noticed(totals.noticed, totals.tried, totals.untried)}; they miss {missed}"
        case Lack.NO_ASSERTION:
            return f"tests notice {places} breaking only by a crash, never by an assertion"
        case Lack.NO_WITNESS:
            return f"no test fails without the change to {places}"


def _at(part: Part, lines: Sequence[int]) -> str:
    numbers = listed([str(line) for line in dict.fromkeys(lines)], 8, ",")
    place = f"{part.path}:{numbers}"
    return part.place if not lines else f"{part.name} ({place})" if part.name else place


def _unrun(part: Part) -> str:
    return f"the change to {_at(part, part.unrun)}" if part.state == "edited" else part.place


def _missed(part: Part) -> str:
    missed = next((each for each in part.breaks if not each.is_noticed), None)
    if missed is None or missed.before == part.path:
        return part.place + " (it can even be emptied)" * bool(missed)
    return f"{_at(part, [missed.line])} with {broken(missed)}"


def _edited(part: Part, edit: TriedEdit) -> str:
    if not (edit.before or edit.after):
        return part.place
    what = f"now has `{edit.before}`" + f" for `{edit.after}`" * bool(edit.after)
    return f"{_at(part, [edit.line])}, which {what if edit.before else f'lost `{edit.after}`'}"


def broken(edit: TriedEdit) -> str:
    if edit.after == EMPTIED:
        return f"the value of `{edit.before}` replaced"
    return f"`{edit.before}` " + ("left out" if is_left_out(edit) else f"becoming `{edit.after}`")


def is_left_out(edit: TriedEdit) -> bool:
    return edit.after in ("", ";", "pass")


def removed(_: str, parts: Sequence[Part]) -> tuple[str, str]:
    gone = [f"{part.name} from {part.path}" if part.name else part.path for part in parts]
    return (
        f"the change removes {listed(gone, separator='; ')}, which something may still need",
        "If nothing outside the project uses it, a person must accept that. Or add a test that "
        "fails while it is there.",
    )


def evidence(part: Part) -> str:
    """All that a part's grade rests on."""
    if part.exempt:
        return _EXEMPT[part.exempt]
    said = [f"{part.witnesses[0].test} fails without it"] if part.witnesses else []
    if part.state == "removed":
        return (
            said[0].replace("without it", "with it back") if said else "no test fails with it back"
        )
    said += [f"no test needs the edit at line {each.line}" for each in part.unwitnessed[:1]]
    return "; ".join(filter(None, (*said, figures(Totals.of([part]))))) or "it has nothing to break"


def figures(totals: Totals) -> str:
    said = [_ran(totals.ran, totals.statements)] if totals.statements else []
    said += [_noticed(totals.noticed, totals.tried, totals.untried)] if totals.tried else []
    return "; ".join(said)


def _ran(ran: int, statements: int) -> str:
    return f"{ran} of {counted(statements, 'changed statement')} ran"


def _noticed(noticed: int, tried: int, untried: int) -> str:
    more = f", and {untried:,} more {'was' if untried == 1 else 'were'} not tried" * bool(untried)
    return f"tests noticed {noticed} of {counted(tried, 'break')}{more}"


def grades(parts: Sequence[Part]) -> str:
    """Such as `3 changed parts (2 witnessed, 1 guarded)`."""
    counts = Counter(_word(part) for part in parts)
    said = ", ".join(f"{count} {word}" for word, count in counts.most_common())
    return f"{counted(len(parts), 'changed part')} ({said})"


def _word(part: Part) -> str:
    if part.grade is PartGrade.GUARDED and part.state == "edited":
        return "edited but only guarded"
    if part.state == "removed" and not part.witnesses:
        return "removed"
    is_unbreakable = part.grade is PartGrade.UNGUARDED and not part.is_breakable
    return "with nothing to break" if is_unbreakable else part.grade.replace("_", " ")
