"""What follows the reasons and the grades. None of it holds the verdict."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from reverdict.fsm.debate.carried import EarlierRun
from reverdict.fsm.debate.reasons import Code
from reverdict.fsm.review.change import Kind
from reverdict.fsm.review.parts import Parts
from reverdict.fsm.review.results import BaseTests, Revert, Witness
from reverdict.reports.debate.experiments_outcome import PatchEntry
from reverdict.reports.debate.outcome import CheckEntry, DebateOutcome, ObjectionEntry
from reverdict.reports.messages.checks import status_tone, tally
from reverdict.reports.messages.verdicts import plainly, tone_of, without_echoes
from reverdict.reports.page import counted
from reverdict.reports.places import cited_place
from reverdict.reports.plain import listed
from reverdict.reports.review.outcome import ChangeEntry, ControlEntry, old_tests_in
from reverdict.reports.summary.grounds import evidence_for
from reverdict.reports.summary.shapes import Item, Section

_SOURCE_FIRST = (Kind.SOURCE, Kind.REMOVAL, Kind.TESTS)
_LIMITS = "What no test would notice"


def notes_of(outcome: DebateOutcome) -> Iterator[Section]:
    if (verdict := outcome.global_verdict) is None:
        return
    for each in outcome.objections:
        if each.is_shown_by_test and not (each.fate.stands or each.fate == "fixed"):
            heading = f"Shown by a test, but ruled {each.fate.replace('_', '-')}: {each.problem}"
            yield Section(heading, [*evidence_for(outcome, each)])
    left_out = ("warned",) if outcome.has_model else ("warned", "lapsed")
    told = (each for each in verdict.settled if each.how not in left_out)
    settled = (Item(e.id, plainly(e.detail), e.how, tone_of(e.how)) for e in told)
    yield Section("No longer in the way", [*settled])
    lapsed = (each for each in outcome.rulings if each.state == "lapsed")
    heading = "Rulings that no longer apply, as what they concern has changed"
    yield Section(heading, [Item(r.id, f"{r.ruling} by {r.by}: {r.reason}") for r in lapsed])
    if not _shows_gaps(outcome):
        yield _texts(_LIMITS, verdict.limits)
    found = (each.finding for each in outcome.controls)
    old = [each for each in found if isinstance(each, BaseTests) and not each.in_question]
    gone = [id_ for each in old for id_ in (*(t.test for t in each.tests), *each.removed_with_code)]
    yield Section("Tests that stopped running", [*map(Item, gone)])
    yield _texts("Warnings", map(plainly, verdict.warnings))
    if not outcome.has_model:
        shown = {test.place.rpartition(":")[0] for test in old_tests_in(outcome.controls)}
        smells = (o for o in _others(outcome) if o.evidence.rpartition(":")[0] not in shown - {""})
        items = (Item(o.evidence, o.problem, place=cited_place(o)) for o in smells)
        yield Section("Worth a look", [*items])


def _shows_gaps(outcome: DebateOutcome) -> bool:
    """Then that reason's evidence has the limits that matter."""
    return any(each.code is Code.CHANGE_UNWITNESSED for each in outcome.own_reasons)


def _texts(heading: str, texts: Iterable[str]) -> Section:
    return Section(heading, [Item(text=text) for text in texts])


def _others(outcome: DebateOutcome) -> list[ObjectionEntry]:
    others = (o for o in outcome.objections if not (o.is_shown_by_test or o.fate.stands))
    return sorted(others, key=lambda each: each.severity.rank)


def arguments_of(outcome: DebateOutcome) -> Iterator[Section]:
    if not (outcome.has_model and outcome.global_verdict):
        return
    patches = sorted(outcome.patches, key=lambda each: each.result != "passed")
    yield Section("Proposed fixes, which are no part of the verdict", [*map(_patch, patches)])
    yield Section("Other objections", [*map(_objection, _others(outcome))])
    yield _advice(outcome, "The agents' advice, which is no part of the verdict")
    yield _story(outcome)
    unread = outcome.link.unread if outcome.link else ()
    yield Section("Edits that no agent has read", [*map(Item, unread)])


def _patch(patch: PatchEntry) -> Item:
    names = [f"{f.path} (a test, or its setup)" if f.judges else f.path for f in patch.files]
    text = patch.detail + f"; it edits {listed(names, 6)}" * bool(names)
    return Item(patch.thesis_id, text, patch.result, tone_of(patch.result))


def _objection(each: ObjectionEntry) -> Item:
    state = each.ruling or ("" if each.state == "to_answer" else each.state)
    probe = f"its test: {each.probe.result}" if each.probe else ""
    facts = ", ".join(filter(None, (each.id, each.evidence, state, probe, *each.tags)))
    return Item(text=f"{each.problem} ({facts})", tag=each.severity)


def _advice(outcome: DebateOutcome, heading: str) -> Section:
    seats = {seat.name: seat.description for seat in outcome.seats}
    alike: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for thesis in outcome.advice:
        alike[thesis.seat, thesis.thesis].append(thesis.id)
    if not outcome.has_model:
        return _texts(heading, (text for _, text in alike))
    items = []
    for (seat, text), (first, *others) in alike.items():
        also = f" and {counted(len(others), 'other')}" if others else ""
        items.append(Item(text=f"{first}{also} ({seats[seat]}): {text}"))
    return Section(heading, items)


def _story(outcome: DebateOutcome) -> Section:
    story = reversed(outcome.link.story) if outcome.link else ()
    return Section("History, newest first", [_chapter(each, outcome) for each in story])


def _chapter(earlier: EarlierRun, outcome: DebateOutcome) -> Item:
    did: str = "review --after" if earlier.how == "after" else earlier.how
    if ruling := earlier.ruling:
        ids = listed([*earlier.ruled_too, ruling.id], 4)
        did = f"{ruling.by} {ruling.ruling} {ids} through {ruling.channel}"
    did += " (this run)" * (earlier.run == outcome.run)
    left = without_echoes(earlier.reasons, outcome.has_model)
    did += f", which left {listed(left, 4)}" if left else ""
    return Item(earlier.run, did, earlier.outcome, tone_of(earlier.outcome))


def machinery_of(outcome: DebateOutcome) -> Iterator[Section]:
    if outcome.global_verdict and _shows_gaps(outcome):
        yield _texts(_LIMITS, outcome.global_verdict.limits)
    if outcome.change:
        yield changed_files(outcome.change)
    figures = (Item(each.place, each.summary) for each in outcome.parts if not each.exempt)
    yield Section("What each grade rests on", [*figures])
    yield from controls_in(outcome.controls)
    if not outcome.has_model:
        yield _advice(outcome, "What the built-in rules found")
        yield _story(outcome)


def checks_in(checks: Sequence[CheckEntry]) -> Section:
    items = [
        Item(c.command, f"{'gate, ' * c.gate}{tally(c)}", c.status, status_tone(c.status))
        for c in checks
    ]
    return Section("Checks", items)


def changed_files(change: ChangeEntry) -> Section:
    items = []
    for kind in sorted(change.kinds, key=lambda each: (*_SOURCE_FIRST, each).index(each)):
        files = [file for file in change.files if kind in file.kinds]
        names = [f.path if f.state == "edited" else f"{f.path} ({f.state})" for f in files]
        items.append(Item(text=listed(names, most=6), tag=kind))
    names = [f"{each.name} ({each.path}) to {each.now} ({each.now_at})" for each in change.renames]
    items += [Item(text=listed(names, most=12), tag="renames")] if names else []
    return Section(f"Changed files, from {change.base_name} ({change.base[:10]})", items)


def controls_in(controls: Sequence[ControlEntry]) -> Iterator[Section]:
    route = min((each.route for each in controls if each.route), default=None)
    items, witnesses = [], list[Witness]()
    for each in (each for each in controls if not isinstance(each.finding, Parts)):
        workers = sorted({run.worker for run in each.runs if run.worker})
        where = f" (on {listed(workers, most=3)})" if workers else ""
        items.append(Item(text=each.summary + where, tag=each.id))
        if isinstance(found := each.finding, Revert):
            witnesses += [w for w in found.witnesses if w.how.is_strong] or found.witnesses
    yield Section(f"Controls, run in an isolated {route}" if route else "Controls", items)
    yield Section(
        "Tests that fail without the change", [Item(w.test, w.message) for w in witnesses]
    )
