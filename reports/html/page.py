"""Fills the page's templates.

Every value is escaped and made printable as it is written, so text from a model or a check stays
text. The page's own policy forbids any request, and any script but its own. It leaves out the
prompts, the context files, and the seats' endpoints and commands.
"""

import base64
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from reverdict.fsm.debate.arguments import Tag
from reverdict.fsm.debate.rulings import Fate
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.events import AgentFell, AnswerRecorded, AttemptFailed
from reverdict.fsm.record import to_json
from reverdict.reports.data import ReportData, TimedEvent
from reverdict.reports.debate.outcome import DebateOutcome, ObjectionEntry, ThesisEntry
from reverdict.reports.event_lines import describe, has_model, is_by_rules
from reverdict.reports.html.diffs import file_diffs
from reverdict.reports.html.machine import diagram, path_taken
from reverdict.reports.html.timeline import timeline
from reverdict.reports.messages.checks import status_tone, tally
from reverdict.reports.messages.verdicts import TONES, without_echoes
from reverdict.reports.outcome import CallReceipt, SeatEntry
from reverdict.reports.page import counted
from reverdict.reports.plain import listed, one_line, printable
from reverdict.reports.problems import problems_of
from reverdict.reports.summary.building import summary_of
from reverdict.reports.summary.shapes import ends_of
from reverdict.reports.summary.steps import next_steps

_MOST_PAYLOAD_CHARS = 6000
_MOST_PAYLOADS = 200
_GRAVEST = (Fate.UPHELD, Fate.DISPUTED, Fate.OPEN, Fate.FIXED, Fate.NOTED, Fate.DISMISSED)


class EventLine(NamedTuple):
    entry: TimedEvent
    told: str
    kind: str
    is_trouble: bool
    counts: str
    """For the slider: calls, answers, falls and tokens so far."""
    payload: str | None
    """Of an event that a reason cites."""


class Argument(NamedTuple):
    thesis: ThesisEntry | None
    """None for the objections that name no surviving thesis, or come from an earlier review."""
    objections: list[ObjectionEntry]


@dataclass(frozen=True)
class SeatTotal:
    seat: SeatEntry
    receipts: list[CallReceipt]

    def total(self, field: str) -> float | None:
        known = [value for each in self.receipts if (value := getattr(each, field)) is not None]
        return sum(known) if known else None

    @property
    def served(self) -> Counter[tuple[str, str]]:
        return Counter((each.status, each.observed_model or "") for each in self.receipts)


def html(data: ReportData) -> str:
    outcome, run, entries = data.outcome, data.run, data.entries
    problems, script = problems_of(data), _asset("page.js")
    own = (each for each in problems if not each.echoes)
    cited = [*dict.fromkeys(seq for each in own for seq in each.events)][:_MOST_PAYLOADS]
    values: dict[str, Any] = {
        "o": outcome,
        "run": run,
        "headline": data.headline,
        "problems": problems,
        "steps": next_steps(outcome),
        "started": entries[0].at,
        "text": data.text,
        "events": _event_rows(entries, set(cited)),
        "diagrams": [diagram(entries, upright=upright) for upright in (False, True)],
        "path": path_taken(entries),
        "timeline": timeline(entries),
        "seats": [
            SeatTotal(seat, [each for each in outcome.receipts if each.seat == seat.name])
            for seat in outcome.seats
        ],
        "style": Markup(_asset("page.css")),
        "script": Markup(script),
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    if outcome.kind == "debate" and isinstance(run, Debate):
        summary = summary_of(outcome, diff=data.diff)
        places = [place for ground in summary.grounds for place in ground.places]
        diffs = {each.file.path: each for each in file_diffs(run, outcome, data.diff, places)}
        values |= {
            "summary": summary,
            "arguments": _arguments(outcome) if outcome.has_model else [],
            "diffs": [*diffs.values()],
            "link_to": lambda at: at and at.path in diffs and diffs[at.path].anchor(at),
            "anchors": {*run.measured, *(_argued(run) if outcome.has_model else ())},
        }
    template = _environment().get_template(f"{outcome.kind}.html")
    return data.anonymous(template.render(values))


def _argued(run: Debate) -> list[str]:
    return [*run.objections, *run.theses, *(each.verifier for each in run.opinions if each.answer)]


def _asset(name: str) -> str:
    return files("reverdict.reports.html").joinpath("templates", name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("reverdict.reports.html"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_finalize,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        prose=_prose,
        line=one_line,
        duration=_duration,
        number="{:,.0f}".format,
        dollars=_dollars,
        words=lambda name: str(name).replace("_", " "),
        anchor=lambda name: re.sub(r"[^\w-]", lambda c: f".{ord(c[0]):x}", name, flags=re.ASCII),
        counted=counted,
        ends=ends_of,
        listed=listed,
        without_echoes=without_echoes,
        tally=tally,
        status_tone=status_tone,
        verdict_tone=lambda word: TONES.get(word, "unsure"),
    )
    return environment


def _finalize(value: object) -> object:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return printable(value.replace("\r\n", "\n"))


def _prose(text: str) -> Markup:
    """What its author put between backticks is set as code. Nothing else is markup."""
    parts = re.split(
        r"(?<![^\s(])`([^`\n]+)`(?![^\s.,:;)])", printable(text.replace("\r\n", "\n").strip())
    )
    as_code = Markup("<code>{}</code>")
    return Markup().join(as_code.format(p) if n % 2 else escape(p) for n, p in enumerate(parts))


def _dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 1 else re.sub(r"0{1,2}$", "", f"${amount:.4f}")


def _duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 90:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 5400 else f"{seconds / 3600:.1f} h"


def _event_rows(entries: Sequence[TimedEvent], cited: set[int]) -> list[EventLine]:
    rows, answers, falls = [], 0, 0
    for entry in entries:
        event, calls = entry.event, entry.run.calls
        answers += isinstance(event, AnswerRecorded)
        falls += isinstance(event, AgentFell)
        payload = None
        if entry.seq in cited and entry.seq > 1:  # the plan names endpoints and the folder
            payload = to_json(event.model_dump(mode="json", exclude_none=True), indent=2)
            if len(payload) > _MOST_PAYLOAD_CHARS:
                payload = f"{payload[:_MOST_PAYLOAD_CHARS]}\n… `reverdict log --json` has the rest"
        told = one_line(describe(event, entry.run), most=240)
        counts = f"{calls.charged} {answers} {falls} {calls.tokens}"
        kind = "" if is_by_rules(event, entry.run) else event.TYPE
        is_trouble = isinstance(event, AgentFell | AttemptFailed)
        counts = counts if has_model(entry.run) else ""
        rows.append(EventLine(entry, told, kind, is_trouble, counts, payload))
    return rows


def _arguments(outcome: DebateOutcome) -> list[Argument]:
    """The theses that drew the gravest objections come first."""

    def gravity(objection: ObjectionEntry) -> tuple[int, int]:
        return _GRAVEST.index(objection.fate), objection.severity.rank

    found = {thesis.id: Argument(thesis, []) for thesis in outcome.theses}
    orphans = Argument(None, [])
    for objection in sorted(outcome.objections, key=gravity):
        thesis_id = "" if Tag.EARLIER in objection.tags else objection.thesis_id
        found.get(thesis_id, orphans).objections.append(objection)
    arguments = [*found.values(), *([orphans] if orphans.objections else [])]
    return sorted(
        arguments, key=lambda a: gravity(a.objections[0]) if a.objections else (len(_GRAVEST), 0)
    )
