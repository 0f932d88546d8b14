"""Finds the parts of one changed file, with all that can be tried on each."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal

from tree_sitter import Node

from reverdict.ecosystems.grammar import Grammar
from reverdict.ecosystems.language import Language, Splice, spliced
from reverdict.ecosystems.syntax import text_of
from reverdict.review.parts.breaks import breaks_of
from reverdict.review.parts.edits import Edit, lines_of
from reverdict.review.parts.markup import markup_edits
from reverdict.review.parts.outline import Function, Outline, Sort, Statement, outline_of
from reverdict.review.parts.plain import Differences, Hunk, PlainEdit, constant_in, local_names

_RENAMED = 0.75
_MOST_RENAME_PAIRS = 400


@dataclass(eq=False)
class ChangedPart:
    name: str
    """Empty for a file that is one part."""
    first: int
    last: int
    state: Literal["added", "edited", "removed"]
    body: Node | None = None
    """Of a function."""
    statements: Sequence[Statement] = ()
    """The changed ones that do something."""
    handlers: Sequence[Node] = ()
    """The new ones that swallow an error."""
    put_backs: Sequence[Edit] = ()
    """Ways to have the old version, the most faithful first."""
    plain: Sequence[PlainEdit] = ()
    breaks: Sequence[Edit] = field(default_factory=list)
    only_declares: bool = False
    only_words_an_error: bool = False
    is_plainly_defined: bool = False
    """A new function whose header calls nothing, so that only its name is there until it runs."""
    only_names: bool = False
    """It gives names to values that changed functions use, so it needs no more than they do."""


def parts_of(
    language: Language, grammar: Grammar, old: bytes, new: bytes, lines: Collection[int]
) -> list[ChangedPart] | None:
    """None if either side does not parse. What is only removed is no part here."""
    before, after = outline_of(grammar, old), outline_of(grammar, new)
    if before is None or after is None:
        return None
    finder = _Finder(language, grammar, before, after, lines)
    outside, functions = list(finder.at_top_level()), list(finder.functions())
    used = {token.text for part in functions for each in part.statements for token in each.tokens}
    for part in outside:
        names = [constant_in(each) for each in {edit.within for edit in part.breaks} if each]
        part.only_names = part.state == "added" and bool(names) and used.issuperset(names)
    found = [*filter(finder.is_a_change, [*outside, *functions]), *_in_markup(language, old, new)]
    return sorted(found, key=lambda part: part.first)


def _in_markup(language: Language, old: bytes, new: bytes) -> Iterator[ChangedPart]:
    """No statement of it can be traced, so each run of changed lines needs a witness."""
    hunks, breaks = markup_edits(language, old, new)
    if hunks:
        last = hunks[-1].line + hunks[-1].before.count("\n")
        part = ChangedPart("markup", hunks[0].line, last, "edited" if old else "added")
        part.breaks = breaks
        if old:
            splices = tuple(splice for hunk in hunks for splice in hunk.splices)
            part.put_backs = [Edit(part.first, "", "", splices)]
            part.plain = [PlainEdit(hunk, True) for hunk in hunks]
        yield part


class _Finder:
    def __init__(
        self,
        language: Language,
        grammar: Grammar,
        old: Outline,
        new: Outline,
        lines: Collection[int],
    ) -> None:
        self.language, self.grammar, self.lines = language, grammar, lines
        self.old, self.new = old, new
        scopes = [(side.top, *side.functions.values()) for side in (old, new)]
        every = [each for side in scopes for f in side for each in (f.header, *f.statements)]
        self.names = {t.text for each in every for t in each.tokens if t.sort is Sort.NAME}
        was, now = ([word for function in side for word in function.words] for side in scopes)
        self.of_one_side = local_names(was, now, self.names)
        # As `sqrt` is, once it is spelled `math.sqrt`.
        bare = ([word for dot, word in pairwise(["", *side]) if dot != "."] for side in (was, now))
        self._unbound = self.of_one_side | local_names(next(bare), next(bare), self.names)

    def is_a_change(self, part: ChangedPart) -> bool:
        """Not if the language finds the file the same with the part put back."""
        for edit in part.put_backs[:1]:
            new, own = self.new.content, edit.splices[-1]
            line = new[new.rfind(b"\n", 0, own.start) + 1 : own.start]
            versions = line + own.text, line + new[own.start : own.end]
            if part.body and self.language.surely_differs(*versions):
                return True
            old = spliced(new, edit.splices)
            if not self.language.surely_differs(old, new) and self._shape is not None:
                return self.language.untyped_shape(old) != self._shape
        return True

    @cached_property
    def _shape(self) -> str | None:
        return self.language.untyped_shape(self.new.content)

    def functions(self) -> Iterator[ChangedPart]:
        old, new = self.old.functions.values(), self.new.functions.values()
        pairs = _namesakes(old, new)
        kept = set(pairs.values())
        gone = [function for function in old if function not in kept]
        may_be_renamed = len(gone) * (len(new) - len(pairs)) <= _MOST_RENAME_PAIRS
        for function in new:
            was = pairs.get(function) or (_renamed(function, gone) if may_be_renamed else None)
            if was is None:
                yield self._added(function)
            elif _keys(was, depth=True) != _keys(function, depth=True):
                yield self._edited(was, function)

    def _added(self, function: Function) -> ChangedPart:
        own = [each for each in function.statements if not each.stands_for]
        part = self._of_function(function, "added", [function.header, *own])
        part.handlers = function.handlers
        # Outside a class, a function that does nothing is a stub, and no interface.
        is_stub = "." in function.name and all(s.declares for s in function.statements)
        # An empty method may override one that does something. A constructor overrides nothing.
        owner, name = ["", *function.name.split(".")][-2:]
        is_idle = bool(function.statements) or (owner == name.lstrip("~") and not part.breaks)
        part.only_declares = is_stub and (self.grammar.has_stubs or is_idle)
        header = function.header.key
        part.is_plainly_defined = header.count("(") == 1 and "@" not in header
        text = text_of(function.node)
        part.only_words_an_error = re.fullmatch(self.grammar.words_an_error, text) is not None
        return part

    def _edited(self, old: Function, new: Function) -> ChangedPart:
        hunks = list(self._hunks(old, new)) or list(self._hunks(old, new, depth=True))
        is_same_header = old.header.key == new.header.key
        changed = [each for hunk in hunks for each in hunk.new if not each.stands_for]
        part = self._of_function(new, "edited", changed + [new.header] * (not is_same_header))
        local = self.of_one_side | local_names(old.words, new.words, self.names)
        comparison = Differences(self.old, self.new, local, self._unbound)
        plain = [each for hunk in hunks for each in comparison.plain_edits(hunk)]
        part.plain = [*comparison.between(old.header, new.header), *plain]
        if is_same_header and _keys(old, depth=False) == _keys(new, depth=False):
            moved = self._put_back(old, old.node, new.node)  # into a block, or out of one
            shown = text_of(changed[0].node) if changed else ""
            part.plain = [
                PlainEdit(replace(moved, before=shown, after=f"{shown} (as nested before)"), False)
            ]
        part.handlers = _new_handlers(old.handlers, new.handlers)
        # Callers may need the new signature, so the old body is tried under it too.
        ways = [(old.node, new.node), *[(old.body, new.body)] * bool(hunks and not is_same_header)]
        part.put_backs = [self._put_back(old, was, now) for was, now in ways if was and now]
        every = (*old.statements, *new.statements)
        is_stub = "." in new.name and all(each.declares for each in every)
        part.only_declares = is_stub and self.grammar.has_stubs
        return part

    def _put_back(self, function: Function, old: Node, new: Node) -> Edit:
        """With the new versions of the functions inside it, which are parts of their own."""
        inner = (each.stands_for for each in function.statements if each.stands_for)
        kept = ((each.node, self.new.functions.get(each.name)) for each in inner)
        splices = [
            Splice(
                was.start_byte - old.start_byte, was.end_byte - old.start_byte, now.node.text or b""
            )
            for was, now in kept
            if now
            and was.start_point[1] == now.node.start_point[1]
            and was.start_byte >= old.start_byte
        ]
        text = spliced(old.text or b"", splices)
        needs = self._needs({*function.words} - {function.name.rpartition(".")[2]})
        return Edit(new.start_point[0] + 1, "", "", (*needs, Splice(*new.byte_range, text)))

    def _needs(self, words: Collection[str], but: Collection[Statement] = ()) -> Iterator[Splice]:
        """The imports, constants and helpers that went with old code, which has those words."""
        gone = self._unbound.intersection(words)
        for hunk in self._top_hunks if gone else ():
            for each in hunk.old:
                names = [each.stands_for.name] if each.stands_for else each.key
                if each.depth == 1 and each not in but and not gone.isdisjoint(names):
                    yield Splice(hunk.at, hunk.at, b"\n%s\n" % (each.node.text or b""))

    @cached_property
    def _top_hunks(self) -> list[Hunk]:
        """Those before which a statement of the top level can go."""
        hunks = self._hunks(self.old.top, self.new.top)
        return [hunk for hunk in hunks if not self.new.content[hunk.at : hunk.at + 1].isspace()]

    def _of_function(
        self, function: Function, state: Literal["added", "edited"], changed: Sequence[Statement]
    ) -> ChangedPart:
        acting = [each for each in changed if not each.declares and each is not function.header]
        results_first = sorted(
            changed, key=lambda s: (s is function.header, "return" not in s.node.type)
        )
        breaks = breaks_of(self.grammar, results_first, self.lines)
        first, last = function.header.line, function.header.last_line
        return ChangedPart(function.name, first, last, state, function.body, acting, breaks=breaks)

    def at_top_level(self) -> Iterator[ChangedPart]:
        comparison = Differences(self.old, self.new, self.of_one_side, self._unbound)
        for hunk in self._hunks(self.old.top, self.new.top):
            old = [s for s in hunk.old if not s.stands_for and not self._is_removed(s)]
            runs = [list(run) for skip, run in groupby(hunk.new, _is_function) if not skip]
            if not runs and not all(each.declares for each in old):
                runs = [[]]
            for number, run in enumerate(runs):
                yield self._of_run(comparison, Hunk(old if number == 0 else [], run, hunk.at))

    def _of_run(self, comparison: Differences, hunk: Hunk) -> ChangedPart:
        old, new, at = hunk
        line = self.new.content.count(b"\n", 0, at) + 1
        acting = [each for each in new if not each.declares]
        first = (acting or [*new, *old])[0]
        name = " ".join(text_of(first.node).partition("\n")[0].split())
        last = max((token.node.end_point[0] + 1 for s in new for token in s.tokens), default=line)
        steers = bool(self.old.content) and any(self.grammar.is_directive(s.node) for s in new)
        is_new = all(each.declares for each in old) and not steers
        part = ChangedPart(
            name if len(name) <= 40 else f"{name[:39]}…",
            new[0].line if new else line,
            last,
            "added" if is_new else "edited",
            statements=acting,
            handlers=[
                b
                for b in self.new.top.handlers
                if any(b.parent and b.parent.parent == s.node for s in new)
            ],
            breaks=breaks_of(self.grammar, new, self.lines),
            only_declares=is_new and not acting,
        )
        if not is_new:
            part.plain = list(comparison.plain_edits(hunk))
            if not _has_blocks(hunk):
                text = self.old.content[slice(*lines_of(self.old, old))] if old else b""
                span = lines_of(self.new, new) if new else (at, at)
                needs = self._needs({word for each in old for word in each.key}, but=old)
                part.put_backs = [Edit(part.first, "", "", (*needs, Splice(*span, text)))]
        return part

    def _is_removed(self, statement: Statement) -> bool:
        """Whether it went with the top-level definition that holds it."""
        outer = (s for s in self.old.top.statements if s.node.end_byte >= statement.node.end_byte)
        name = next((token.text for token in next(outer).tokens if token.sort is Sort.NAME), "")
        is_gone = not re.search(rb"\b%s\b" % re.escape(name.encode()), self.new.content)
        return is_gone and name in self._removed

    @cached_property
    def _removed(self) -> set[str]:
        return self.language.removable(self.old.content) - self.language.removable(self.new.content)

    def _hunks(self, old: Function, new: Function, *, depth: bool = False) -> Iterator[Hunk]:
        was, now = (_keys(function, depth=depth)[1:] for function in (old, new))
        for tag, a, b, c, d in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
            if tag != "equal":
                later, earlier = new.statements[d : d + 1], new.statements[-1:]
                at = lines_of(self.new, later)[0] if later else self._end_of(new, earlier)
                yield Hunk(old.statements[a:b], new.statements[c:d], at)

    def _end_of(self, function: Function, last: Sequence[Statement]) -> int:
        return lines_of(self.new, last)[1] if last and function.name else function.node.end_byte


def _keys(function: Function, *, depth: bool) -> list[tuple[object, ...]]:
    return [(each.depth * depth, *each.key) for each in (function.header, *function.statements)]


def _namesakes(old: Collection[Function], new: Collection[Function]) -> dict[Function, Function]:
    """The old version of each. Of those that share a name, as overloads do, the likest go first."""
    pairs: dict[Function, Function] = {}
    for width in (None, 1, 0):  # all of its statements, its header, or its name alone
        taken, waiting = set(pairs.values()), defaultdict(list)
        for function in (each for each in old if each not in taken):
            waiting[function.name, *_keys(function, depth=False)[:width]].append(function)
        for function in (each for each in new if each not in pairs):
            if alike := waiting[function.name, *_keys(function, depth=False)[:width]]:
                pairs[function] = alike.pop(0)
    return pairs


def _renamed(function: Function, gone: list[Function]) -> Function | None:
    """Takes it out of `gone`."""
    for old in gone:
        if SequenceMatcher(None, old.words, function.words, autojunk=False).ratio() >= _RENAMED:
            gone.remove(old)
            return old
    return None


def _new_handlers(old: Sequence[Node], new: Sequence[Node]) -> list[Node]:
    """One that catches what an old one did is that one, however its block was edited."""

    def caught(block: Node) -> bytes:
        clause = block.parent or block
        return b"".join((clause.text or b"")[: block.start_byte - clause.start_byte].split())

    room, texts, found = Counter(map(caught, old)), {text_of(block) for block in old}, []
    for block in sorted(new, key=lambda each: text_of(each) not in texts):
        room[caught(block)] -= 1
        found += [block] * (room[caught(block)] < 0)
    return found


def _is_function(statement: Statement) -> bool:
    return statement.stands_for is not None


def _has_blocks(hunk: Hunk) -> bool:
    """Whether its lines may hold statements that did not change, as a class's do."""
    return any(each.has_inner for each in (*hunk.old, *hunk.new))
