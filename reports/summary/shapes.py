"""The parts of a summary. Prose may set code between backticks; all else is verbatim."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import dedent
from typing import NamedTuple

from reverdict.reports.page import Tone
from reverdict.reports.places import Place


class Quote(NamedTuple):
    """A line of code or of output. A `bad` one is old, and a `good` one new."""

    text: str
    tag: str = ""
    tone: Tone = "plain"


@dataclass(frozen=True)
class Item:
    """A test, a function or a finding."""

    name: str = ""
    text: str = ""
    """Prose."""
    tag: str = ""
    tone: Tone = "quiet"
    quotes: Sequence[Quote] = ()
    place: Place | None = None


@dataclass(frozen=True)
class Section:
    heading: str
    items: Sequence[Item]
    unlisted: int = 0
    """So many more exist, of which the log has only the number."""


@dataclass(frozen=True)
class Ground:
    """A reason, with its evidence."""

    id: str
    tone: Tone
    evidence: Section
    """Its heading says in a sentence what is wrong."""
    settle: str
    events: Sequence[int]
    places: Sequence[Place]
    is_obvious: bool
    """The evidence and the commands say how to settle it."""

    @property
    def subject(self) -> str:
        return self.id.partition(":")[2]


class NextStep(NamedTuple):
    when: str
    command: str


@dataclass(frozen=True)
class Summary:
    """In the order of its fields, after the headline."""

    grounds: Sequence[Ground]
    steps: Sequence[NextStep]
    """The first two matter most."""
    grades: Section
    notes: Sequence[Section]
    arguments: Sequence[Section]
    """What models said beyond the reasons, and the runs that led here."""
    machinery: Sequence[Section]


def quoted(text: str, tag: str = "", tone: Tone = "plain") -> list[Quote]:
    return [Quote(line, tag, tone) for line in dedent(text).splitlines() if line.strip()]


def ends_of(quotes: Sequence[Quote], most: int) -> Sequence[Quote]:
    """A pair's new side and a traceback's last frame are at the end."""
    if len(quotes) <= most + 1:
        return quotes
    cut = Quote(f"… {len(quotes) - most} more lines", tone="quiet")
    return [*quotes[: most - most // 2], cut, *quotes[-(most // 2) :]]
