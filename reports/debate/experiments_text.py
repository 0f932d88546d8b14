"""Probes, patches, rulings and the history of linked runs, for the terminal."""

from reverdict.fsm.debate.carried import EarlierRun
from reverdict.fsm.debate.probes import ProbeStatus
from reverdict.reports.debate.outcome import DebateOutcome, ObjectionEntry
from reverdict.reports.page import MOST_ROWS, Page, Tone
from reverdict.reports.plain import listed

_TONES: dict[str, Tone] = {
    **{"passed": "good", "CONFIRM": "good", "fixed": "good"},
    **{"failed": "bad", "REVISE": "bad", "upheld": "bad"},
}


def add_reproduced(page: Page, outcome: DebateOutcome, where: str) -> None:
    regressions = outcome.regressions
    for each in page.section("Regressions", regressions):
        if probe := each.probe:
            page.add(
                f"{each.id}: {each.summary}", tag=each.fate, tone=_TONES.get(each.fate, "unsure")
            )
            command = f"reverdict probes {outcome.run} {each.id}{where}"
            facts = {
                "test": f"{listed(probe.regressed, 3)} passed before the change, and fails now",
                "shows": probe.recheck or probe.failed[0].message,
                "command": probe.command,
                "see it": f"{command} --run",
                "keep it": f"{command} --write",
            }
            page.facts(facts, indent=4, most=2000)
    shown = [each for each in outcome.objections if each.is_shown_by_test and each.fate != "fixed"]
    shown = [each for each in shown if each not in regressions]
    shown.sort(key=lambda each: not each.fate.stands)
    for each in page.section("Reproduced by a test", shown):
        if probe := each.probe:
            fate = "pre-existing" if probe.preexisting and not each.fate.stands else each.fate
            page.add(f"{each.id}: {each.summary}", tag=fate, tone=_TONES.get(fate, "unsure"))
            page.fact("shows", probe.recheck or probe.detail, indent=4, most=300)
            page.fact("command", probe.command, indent=4, most=2000)
            see = f"reverdict probes {outcome.run} {each.id}{where} --run"
            page.fact("see it", see, indent=4)


def add_patches(page: Page, outcome: DebateOutcome, where: str) -> None:
    patches = sorted(outcome.patches, key=lambda each: each.result != "passed")
    for each in page.section("Proposed fixes, which are no part of the verdict", patches):
        tone = _TONES.get(each.result, "unsure")
        page.add(f"{each.thesis_id}: {each.detail}", tag=each.result, tone=tone, most=300)
        names = [f"{f.path} (a test, or its setup)" if f.judges else f.path for f in each.files]
        trials = [f"{trial.id} {trial.result}" for trial in (*each.checks, *each.probes)]
        page.facts({"edits": listed(names, 6), "with it": listed(trials)}, indent=4)
        if each.result == "passed":
            page.fact("next", f"reverdict apply {outcome.run} {each.thesis_id}{where}", indent=4)


def add_settled(page: Page, outcome: DebateOutcome) -> None:
    lapsed = [each for each in outcome.rulings if each.state == "lapsed"]
    for each in page.section("Settled", outcome.settled):
        page.add(f"{each.id}, {each.detail}", tag=each.how, tone=_TONES.get(each.how, "quiet"))
    heading = "Rulings that do not apply, as what they concern has changed or gone"
    for ruling in page.section(heading, lapsed):
        page.fact(ruling.id, f"{ruling.ruling} by {ruling.by}: {ruling.reason}")


def add_story(page: Page, outcome: DebateOutcome) -> None:
    if (link := outcome.link) is None:
        return
    page.heading("History")
    page.more(len(link.story) - MOST_ROWS)
    for earlier in link.story[-MOST_ROWS:]:
        _add_chapter(page, earlier, " (this run)" * (earlier.run == outcome.run))
    if link.unread:
        page.heading("Edits that no agent has read")
        page.add(listed(link.unread, MOST_ROWS), most=2000)


def _add_chapter(page: Page, earlier: EarlierRun, note: str) -> None:
    did: str = "review --after" if earlier.how == "after" else earlier.how
    if ruling := earlier.ruling:
        ids = listed([*earlier.ruled_too, ruling.id], 4)
        did = f"{ruling.by} {ruling.ruling} {ids} through {ruling.channel}"
    left = f": {listed(earlier.reasons, 4)}" if earlier.reasons else ""
    tone = _TONES.get(earlier.outcome, "unsure")
    page.add(f"{earlier.run}{note}  {did}{left}", tag=earlier.outcome, tone=tone)


def probe_page(objection: ObjectionEntry) -> Page:
    page = Page()
    if probe := objection.probe:
        result = "fixed" if probe.fixed else probe.result or "not yet run"
        tone: Tone = "bad" if result == ProbeStatus.REPRODUCED else _TONES.get(result, "unsure")
        page.add(f"{objection.id}: {objection.summary}", tag=result, tone=tone, indent=0)
        page.fact("shows", probe.recheck or probe.detail)
        page.facts({"worker": probe.worker})
        page.fact("files", listed([file.path for file in probe.files]))
        page.fact("command", probe.command, most=2000)
    return page
