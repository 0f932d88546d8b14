"""Terminal text as plain data: rows of a short tag and a line. Only the screen adds colour.

Every string passes through `one_line` here, so nothing that an agent or a check wrote can start a
row of its own or move the cursor.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from math import ceil
from textwrap import wrap
from typing import Literal, NamedTuple, TypeVar

from reverdict.reports.plain import one_line

Tone = Literal["plain", "good", "bad", "unsure", "quiet", "heading"]
T = TypeVar("T")

MOST_ROWS = 12


class PageRow(NamedTuple):
    tag: str
    text: str
    tone: Tone
    indent: int

    @property
    def lead(self) -> int:
        return self.indent + len(self.tag) + 2 * bool(self.tag)

    def wrapped(self, columns: int) -> list[str]:
        """Only between words, and never in a command, so that what is copied still works."""
        if not self.text or self.text.startswith("reverdict "):
            return [self.text]
        width = max(columns - self.lead, 20)
        return wrap(self.text, width, break_long_words=False, break_on_hyphens=False) or [""]


@dataclass
class Page:
    rows: list[PageRow] = field(default_factory=list)
    is_tight: bool = False
    """With no blank lines."""

    def add(
        self, text: str, *, tag: str = "", tone: Tone = "plain", indent: int = 2, most: int = 600
    ) -> None:
        """The tone is that of the tag, or with no tag, of the text."""
        self.rows.append(PageRow(one_line(tag), one_line(text, most=most), tone, indent))

    def fact(self, tag: str, text: str, *, indent: int = 2, most: int = 600) -> None:
        self.add(text, tag=tag, tone="quiet", indent=indent, most=most)

    def facts(self, facts: Mapping[str, str | None], *, indent: int = 2, most: int = 600) -> None:
        """Those that have a text."""
        for tag, text in facts.items():
            if text:
                self.fact(tag, text, indent=indent, most=most)

    def section(
        self, heading: str, items: Sequence[T], most: int | None = MOST_ROWS
    ) -> Iterator[T]:
        """The items to add, between the heading and a count of the rest. No items, no heading."""
        if items:
            self.heading(heading)
        shown = items[:most]
        yield from shown
        self.more(len(items) - len(shown))

    def gap(self) -> None:
        if self.rows and not self.is_tight:
            self.add("", indent=0)

    def heading(self, text: str) -> None:
        self.gap()
        self.add(text, tone="heading", indent=0)

    def more(self, count: int) -> None:
        if count > 0:
            self.add(f"and {count} more; --json has them all", tone="quiet")

    def aligned(self) -> Iterator[PageRow]:
        """Neighbouring tags, padded to one width."""
        for _, block in groupby(self.rows, key=lambda row: (row.indent, bool(row.tag))):
            rows = list(block)
            width = max(len(row.tag) for row in rows)
            yield from (row._replace(tag=row.tag.ljust(width)) for row in rows)

    def height(self, columns: int = 80) -> int:
        """In lines. The terminal itself breaks a word or a command that is too long."""
        widths = (row.lead + len(line) for row in self.aligned() for line in row.wrapped(columns))
        return sum(ceil(width / columns) or 1 for width in widths)

    def __str__(self) -> str:
        return "\n".join(
            " " * row.indent + "  ".join(filter(None, (row.tag, row.text)))
            for row in self.aligned()
        )


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"
