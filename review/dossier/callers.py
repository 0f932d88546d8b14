"""The code that names a changed function. It is found by the name alone, so some is unrelated."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from reverdict.ecosystems import language_of
from reverdict.ecosystems.paths import is_test_path
from reverdict.review.change.diff import lines_of, quoted
from reverdict.review.change.versions import Versions
from reverdict.review.dossier.excerpts import functions_in
from reverdict.workspace.keys import holds_private_key
from reverdict.workspace.text import decode

MOST_CHARS = 16_000
_IN_SOURCE, _IN_TESTS = 4, 1
_REACH = 20
"""The most lines that are shown on each side of a call."""
_WORD = re.compile(r"[\w$]+")


class Mention(NamedTuple):
    path: str
    line: int
    is_call: bool


class Callers:
    """`changed` has the names of each file's changed functions, and `shown` the lines in view."""

    def __init__(
        self,
        versions: Versions,
        changed: Mapping[str, Sequence[str]],
        shown: Mapping[str, Collection[int]],
        withheld: Callable[[str], str | None],
    ) -> None:
        self._versions, self._changed = versions, changed
        self._mentions: defaultdict[str, list[Mention]] = defaultdict(list)
        wanted = {word for names in changed.values() for name in names for word in _words(name)}
        for path in sorted(filter(language_of, versions.ids["new"])) if wanted else ():
            text = decode(versions.searchable(path))
            if wanted.isdisjoint(_WORD.findall(text)) or withheld(path) or holds_private_key(text):
                continue
            for number, line in enumerate(lines_of(text)):
                for word in wanted.intersection(_WORD.findall(line)):
                    if number not in shown.get(path, ()):
                        self._mentions[word].append(Mention(path, number, f"{word}(" in line))

    def of(self, paths: Sequence[str]) -> str:
        """Each function gets its first caller before any gets its second."""
        found = [self._best(path, name) for path in paths for name in self._changed.get(path, ())]
        turns = sorted((turn, *each) for best in found for turn, each in enumerate(best))
        seen: set[tuple[str, int]] = set()
        blocks, room, left_out = [], MOST_CHARS, 0
        for _, path, line, _ in turns:
            if (path, line) in seen:
                continue
            rows = dict(self._around(path, line))
            block = "\n".join([f"=== {quoted(path)}", *rows.values(), ""])
            if len(block) > room:
                left_out += 1
                continue
            seen |= {(path, number) for number in rows}
            blocks.append(block)
            room -= len(block)
        return "".join(blocks) + f"[{left_out} more did not fit]\n" * bool(left_out)

    def _best(self, path: str, name: str) -> list[Mention]:
        """A constructor or an operator is never called by name, so its class stands for it."""
        own = ([m for m in self._mentions[word] if m.is_call] for word in _words(name))
        found = next(filter(None, own), None) or self._mentions[next(iter(_words(name)), "")]
        found = sorted(found, key=lambda each: each.path != path)
        source = [each for each in found if not is_test_path(each.path)]
        tests = [each for each in found if is_test_path(each.path)]
        return [*source[:_IN_SOURCE], *tests[:_IN_TESTS]]

    def _around(self, path: str, line: int) -> Iterator[tuple[int, str]]:
        content = self._versions.searchable(path)
        lines = lines_of(decode(content))
        around = [each.lines for each in functions_in(path, content) if line in each.lines]
        span = max(around, key=len, default=range(max(line - 2, 0), line + 3))
        near = range(max(span.start, line - _REACH), min(span.stop, line + _REACH + 1, len(lines)))
        return (
            (number, f" {number + 1}| {lines[number]}") for number in sorted({span.start, *near})
        )


def _words(name: str) -> list[str]:
    """Its own name, and then that of what holds it."""
    return _WORD.findall(name)[::-1][:2]
