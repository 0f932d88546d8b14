"""Guesses by name which tests concern a part. They are asked before the rest of a large suite."""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from typing import TypeVar

from reverdict.checks.cases import Case
from reverdict.ecosystems.syntax import above, name_of
from reverdict.review.change.suite import Focus, Suite, focus_of
from reverdict.review.parts.finding import ChangedPart

_MOST_WRITTEN, _MOST_CASES = 40, 100
_WORD = re.compile(r"[A-Z]?[a-z]{2,}|[A-Z]{3,}(?![a-z])")

T = TypeVar("T")


def tests_spelling(suite: Suite, function: str) -> Focus:
    """Some of those that spell its name, or else its class's, in any case."""
    tests = [(path, test) for path, some in suite.tests.items() for test in some]
    for word in (each for each in reversed(function.split(".")) if not each.endswith("__")):
        if found := [each for each in tests if _run_together(word) in _run_together(each[1].text)]:
            return focus_of(_sample(found, _MOST_WRITTEN))
    return {}


def cases_named_after(cases: Collection[Case], path: str, part: ChangedPart) -> tuple[Case, ...]:
    """For a table, which tests seldom spell: those whose id has the rarest word of its name."""
    for name in _names_of(path, part):
        words = (word.lower() for word in _WORD.findall(name))
        having = ([case for case in cases if word in case.id.lower()] for word in words)
        if found := min(filter(None, having), key=len, default=None):
            return tuple(_sample(found, _MOST_CASES))
    return ()


def _names_of(path: str, part: ChangedPart) -> Iterator[str]:
    """Its class, then its file, then its own first word."""
    for statement in part.statements[:1]:
        yield from filter(None, map(name_of, above(statement.node)))
    yield posixpath.splitext(posixpath.basename(path))[0]
    yield part.name


def _run_together(text: str) -> str:
    return text.lower().replace("_", "")


def _sample(items: Sequence[T], most: int) -> Sequence[T]:
    return items[:: len(items) // most + 1]
