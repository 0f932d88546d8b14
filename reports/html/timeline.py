"""When each call, check and control ran, as bars on one axis.

The time in which no driver was at work, such as a night spent waiting for approval, is shortened
so that the work can still be seen. A bar's own duration is always the true one.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

from reverdict.fsm import events
from reverdict.fsm.debate import events as debate
from reverdict.fsm.events import Event
from reverdict.fsm.review.results import control_id
from reverdict.reports.data import TimedEvent
from reverdict.reports.event_lines import is_by_rules
from reverdict.reports.messages.checks import status_tone

_MOST_ROWS = 28
_LONGEST_PAUSE = 0.08
"""As a share of the working time."""


@dataclass(frozen=True)
class Bar:
    name: str
    tone: str
    result: str
    first: int
    last: int
    """The events that began and ended it."""
    seconds: float
    left: float
    width: float
    """These two in percent."""


@dataclass(frozen=True)
class Band:
    phase: str
    left: float
    width: float


@dataclass(frozen=True)
class Timeline:
    rows: list[list[Bar]]
    is_packed: bool
    """Too many for a row each, so bars share rows, which have no names."""
    bands: list[Band]
    places: list[float]
    """Of each event, in percent."""
    seconds: float
    has_pauses: bool


def timeline(entries: Sequence[TimedEvent]) -> Timeline:
    places, has_pauses = _places(entries)
    bars = sorted(_bars(entries, places), key=lambda bar: bar.first)
    named: dict[str, list[Bar]] = {}
    for bar in bars:
        named.setdefault(bar.name, []).append(bar)
    is_packed = len(named) > _MOST_ROWS
    starts = [entry for entry in entries if isinstance(entry.event, events.PhaseChanged)]
    edges = [*(places[entry.seq - 1] for entry in starts), 100.0]
    return Timeline(
        rows=_packed(bars) if is_packed else list(named.values()),
        is_packed=is_packed,
        bands=[
            Band(entry.run.phase, left, right - left)
            for entry, (left, right) in zip(starts, pairwise(edges), strict=True)
            if right > left
        ],
        places=places,
        seconds=max((entries[-1].at - entries[0].at).total_seconds(), 0),
        has_pauses=has_pauses,
    )


def _places(entries: Sequence[TimedEvent]) -> tuple[list[float], bool]:
    gaps = [
        (
            max((now.at - before.at).total_seconds(), 0),
            before.run.suspended is not None or isinstance(now.event, events.AttemptLost),
        )
        for before, now in pairwise(entries)
    ]
    most = max(_LONGEST_PAUSE * sum(gap for gap, is_pause in gaps if not is_pause), 1.0)
    times = [0.0, *accumulate(min(gap, most) if is_pause else gap for gap, is_pause in gaps)]
    shortened = any(is_pause and gap > most for gap, is_pause in gaps)
    return [round(100 * time / (times[-1] or 1), 3) for time in times], shortened


def _bars(entries: Sequence[TimedEvent], places: Sequence[float]) -> Iterator[Bar]:
    def bar(name: str, tone: str, result: str, start: TimedEvent, end: TimedEvent) -> Bar:
        left, right = places[start.seq - 1], places[end.seq - 1]
        seconds = max((end.at - start.at).total_seconds(), 0)
        return Bar(name, tone, result, start.seq, end.seq, seconds, left, round(right - left, 3))

    running: dict[str, TimedEvent] = {}
    for entry in (each for each in entries if not is_by_rules(each.event, each.run)):
        if name := _begins(entry.event):
            running[name] = entry
        elif (ended := _ends(entry.event)) and ended[0] in running:
            yield bar(*ended, running.pop(ended[0]), entry)
    for name, start in running.items():
        yield bar(name, "unsure", "did not end", start, entries[-1])


def _begins(event: Event) -> str | None:
    match event:
        case events.CallReserved():
            return event.label
        case debate.CheckStarted():
            return event.check
        case debate.ControlStarted():
            return control_id(event.control, event.scope)
        case debate.ExperimentStarted():
            return _trial(event.of)
    return None


def _ends(event: Event) -> tuple[str, str, str] | None:
    """What it ends, with a tone and a word for how."""
    match event:
        case events.AnswerRecorded():
            return event.label, "call", "answered"
        case events.AttemptFailed():
            return event.label, "bad", f"failed ({event.fault})"
        case events.AttemptLost():
            return event.label, "unsure", "lost in a crash"
        case events.CallReleased():
            return event.label, "unsure", "turned away"
        case debate.CheckMeasured():
            return event.check, status_tone(event.result.status), event.result.status
        case debate.ControlMeasured():
            return event.result.id, "control", "measured"
        case debate.ProbeMeasured():
            return _trial(event.objection), "control", event.result.status
        case debate.PatchMeasured():
            return _trial(event.thesis), "control", "tried"
    return None


def _trial(of: str) -> str:
    """A patch has its agent's label, which names that agent's call too."""
    return f"patch of {of}" if of.startswith(("thesis", "critic")) else f"probe of {of}"


def _packed(bars: Sequence[Bar]) -> list[list[Bar]]:
    """Each bar goes in the first row that is free, so there are as many as ran at once."""
    rows: list[list[Bar]] = []
    for bar in bars:
        free = next((row for row in rows if row[-1].last < bar.first), None)
        if free is None:
            rows.append([bar])
        else:
            free.append(bar)
    return rows
