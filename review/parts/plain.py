"""Which edits to old code plainly change what it does, each with the way to put it back.

An edit is plain if a literal, an operator, a condition or a default differs, or if something is
simply added or left out. It is not if it brings in a name that the change defines, as renaming a
local or extracting a helper does, or if the code only moved.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from typing import NamedTuple

from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.syntax import text_of
from reverdict.review.change.hunks import line_hunks
from reverdict.review.parts.edits import Edit, lines_of
from reverdict.review.parts.outline import Outline, Sort, Statement, Token

_ALIKE = 0.5
_MOST_PAIRS = 400
_LONG = 500
_LOCAL = "(a name that only one side has)"
_VALUES = (Sort.LITERAL, Sort.OPERATOR)
_NOISE = {",", ";", "(", ")", "{", "}"}


class Hunk(NamedTuple):
    old: Sequence[Statement]
    new: Sequence[Statement]
    at: int
    """Where in the new file the old statements would go, if there are no new ones."""


class PlainEdit(NamedTuple):
    edit: Edit
    stands_alone: bool
    """It needs a witness of its own: a literal or an operator is swapped, or a guard is dropped."""


@dataclass(frozen=True)
class Differences:
    old: Outline
    new: Outline
    local: Collection[str]
    """The names that one side defines and the other lacks."""
    unbound: Collection[str]
    """Those, and the names that one side has only after a dot."""

    def plain_edits(self, hunk: Hunk) -> Iterator[PlainEdit]:
        old, new = ([s for s in side if _acts(s)] for side in (hunk.old, hunk.new))
        pairs = self._paired(old, new)
        for before, after in pairs:
            yield from self.between(before, after)
        gone = [each for each in old if all(each is not before for before, _ in pairs)]
        come = [each for each in new if all(each is not after for _, after in pairs)]
        is_replaced = any(each.stands_for for each in hunk.new)  # as a lambda by a function
        if gone and not (come or is_replaced) and self._are_plain(gone, self.new):
            start, end = lines_of(self.old, gone)
            later = (after for before, after in pairs if before.line > gone[-1].line)
            at = next((lines_of(self.new, [each])[0] for each in later), hunk.at)
            splice = Splice(at, at, self.old.content[start:end])
            line = self.new.content.count(b"\n", 0, at) + 1
            # A guard that was moved, or only reworded, still raises here.
            was, now = (sum(s.raises for s in side.statements()) for side in (self.old, self.new))
            is_guard = any(each.raises for each in gone) and now < was
            yield PlainEdit(Edit(line, "", text_of(gone[0].node), (splice,)), is_guard)
        elif come and not gone and self._are_plain(come, self.old):
            splice = Splice(*lines_of(self.new, come), b"")
            yield PlainEdit(
                Edit(come[0].line, text_of(come[0].node), "", (splice,), come[0]), False
            )

    def between(self, before: Statement, after: Statement) -> Iterator[PlainEdit]:
        old, new = _significant(before), _significant(after)
        runs = _differing(self._words(old), self._words(new))
        runs = [run for run in runs if not self._only_qualifies(old, new, *run)]
        edits = [pair for was, now in runs for pair in _one_by_one(old[was], new[now])]
        differing = [token for pair in edits for side in pair for token in side]
        if all(token.sort is Sort.WORDING for token in differing):
            return
        are_swaps = all(len(was) == len(now) == 1 for was, now in edits)
        for (was,), (now,) in edits if are_swaps else ():
            value = self._constants.get(now.text) if now.text in self.local else None
            if value and was.sort is Sort.LITERAL and _value(was.text) != _value(value):
                splice = Splice(*now.node.byte_range, was.node.text or b"")
                yield PlainEdit(self._shown(after, (splice,), now.node.start_point[0] + 1), True)
        if any(token.text in self.local for token in differing):
            return
        for (was,), (now,) in edits if are_swaps else ():
            if was.sort is not Sort.WORDING:
                splice = Splice(*now.node.byte_range, was.node.text or b"")
                edit = self._shown(after, (splice,), now.node.start_point[0] + 1)
                yield PlainEdit(edit, was.sort in _VALUES and now.sort in _VALUES)
        if not are_swaps and self._differs_plainly(after, edits):
            (start, end), (first, last) = _own_span(after), _own_span(before)
            splice = Splice(start, end, self.old.content[first:last])
            if splice.text != self.new.content[start:end]:  # else only a later clause differs
                yield PlainEdit(self._shown(after, (splice,), after.line), False)

    def _only_qualifies(
        self, old: Sequence[Token], new: Sequence[Token], was: slice, now: slice
    ) -> bool:
        """As when `sqrt` becomes `math.sqrt`, and its import follows."""
        less, more = sorted("".join(t.text for t in side) for side in (old[was], new[now]))
        name = next((token.text for token in new[now.stop : now.stop + 1]), "")
        return not less and name in self.unbound and re.fullmatch(r"(\w+\.)+", more) is not None

    @cached_property
    def _constants(self) -> dict[str, str]:
        """The names that stand for one literal, which may differ from the one that they replace."""
        ends = ((constant_in(s), _significant(s)[-2:]) for s in self.new.statements())
        return {name: end[1].text for name, end in ends if name and end[0].text in ("=", name)}

    def _differs_plainly(
        self, after: Statement, edits: Sequence[tuple[Sequence[Token], Sequence[Token]]]
    ) -> bool:
        was, now = ([token for pair in edits for token in pair[side]] for side in (0, 1))
        if _interpolates(was) != _interpolates(now):
            return False  # as when a format becomes an interpolated string
        values = [Counter(t.text for t in side if t.sort in _VALUES) for side in (was, now)]
        is_test = after.node.child_by_field_name("condition") is not None
        words = [sorted(token.text for token in side) for side in (was, now)]
        is_reordered = words[0] == words[1] and not {"=", ":"}.intersection(words[0])
        return is_test or is_reordered or values[0] != values[1] or not (was and now)

    def _shown(self, statement: Statement, splices: tuple[Splice, ...], line: int) -> Edit:
        (splice,), content = splices, self.new.content
        start = content.rfind(b"\n", 0, splice.start) + 1
        rest = content[splice.end :].partition(b"\n")[0]
        texts = (content[splice.start : splice.end], splice.text)
        now, was = (b"".join((content[start : splice.start], text, rest)) for text in texts)
        edit = Edit(line, now.decode(errors="replace"), was.decode(errors="replace"), splices)
        return replace(edit, within=statement)

    def _words(self, tokens: Sequence[Token]) -> list[str]:
        return [_LOCAL if token.text in self.local else token.text for token in tokens]

    def _paired(
        self, old: Sequence[Statement], new: Sequence[Statement]
    ) -> list[tuple[Statement, Statement]]:
        if len(old) == len(new) == 1:
            return [(old[0], new[0])]
        pairs, left = [], list(old)
        for after in new if len(old) * len(new) <= _MOST_PAIRS else ():
            words = self._words(_significant(after))
            likeness = {
                before: SequenceMatcher(None, self._words(_significant(before)), words).ratio()
                for before in left
                if before.node.type == after.node.type
            }
            best = max(likeness, key=likeness.__getitem__, default=None)
            if best and likeness[best] >= _ALIKE:
                pairs.append((best, after))
                left.remove(best)
        return pairs

    def _are_plain(self, statements: Sequence[Statement], other: Outline) -> bool:
        """Whether statements that one side lacks did not move, and serve no name of one side."""
        if any(token.text in self.local for each in statements for token in each.tokens[:2]):
            return False
        own = self.old if other is self.new else self.new
        there, here = (Counter(map(_skeleton, side.statements())) for side in (other, own))
        return any(there[_skeleton(each)] < here[_skeleton(each)] for each in statements)


def _differing(old: Sequence[str], new: Sequence[str]) -> list[tuple[slice, slice]]:
    """Git is worth starting only for a long statement, such as a table."""
    if len(old) > _LONG:
        return [(slice(a.start, a.stop), slice(b.start, b.stop)) for a, b in line_hunks(old, new)]
    runs = SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return [(slice(a, b), slice(c, d)) for tag, a, b, c, d in runs if tag != "equal"]


def _one_by_one(
    old: Sequence[Token], new: Sequence[Token]
) -> list[tuple[Sequence[Token], Sequence[Token]]]:
    """Literals that stand side by side, as in a table, are each an edit of their own."""
    if len(old) == len(new) and all(token.sort is Sort.LITERAL for token in (*old, *new)):
        return [([was], [now]) for was, now in zip(old, new, strict=True)]
    return [(old, new)]


def local_names(old: Sequence[str], new: Sequence[str], names: Collection[str]) -> set[str]:
    """A name that is defined is also used, so it comes at least twice."""
    before, after = Counter(old), Counter(new)
    return {
        n for n in names if (before[n] > 1 and not after[n]) or (after[n] > 1 and not before[n])
    }


def constant_in(statement: Statement) -> str:
    """The name that it gives to a value made of literals alone, if that is all it does."""
    words = [token.text for token in statement.tokens]
    if [token.sort for token in statement.tokens] == [Sort.OTHER, Sort.NAME, Sort.LITERAL]:
        return words[1]  # a macro
    at = words.index("=") if "=" in words else 0
    named = (token for token in statement.tokens[:at] if token.sort is Sort.NAME)
    names = [token.text for token in named if "type" not in token.node.type]
    value = statement.tokens[at + 1 :]
    return names[0] if names and value and all(t.sort is not Sort.NAME for t in value) else ""


def _value(literal: str) -> str:
    return literal.replace("_", "").removesuffix(".0") if literal[:1].isdigit() else literal


def _acts(statement: Statement) -> bool:
    return not (statement.declares or statement.logs or statement.stands_for)


def _significant(statement: Statement) -> list[Token]:
    return [token for token in statement.tokens if token.text not in _NOISE]


def _skeleton(statement: Statement) -> tuple[str, ...]:
    return tuple("" if token.sort is Sort.NAME else token.text for token in _significant(statement))


def _interpolates(tokens: Sequence[Token]) -> bool:
    kinds = (child.type for token in tokens for child in token.node.named_children)
    return any("interpolation" in kind or "substitution" in kind for kind in kinds)


def _own_span(statement: Statement) -> tuple[int, int]:
    """Up to its block, if it has one. Or from it, as in `return if done`."""
    node = statement.node
    blocks = [*filter(None, map(node.child_by_field_name, ("consequence", "body")))]
    if blocks and blocks[0].start_byte == node.start_byte and statement.has_inner:
        return blocks[0].end_byte, node.end_byte
    limit = next((block.start_byte for block in blocks), node.end_byte)
    own = [token.node for token in statement.tokens if token.node.end_byte <= limit]
    return node.start_byte, own[-1].end_byte if own else limit
