"""What the languages that we read with tree-sitter have in common."""

from __future__ import annotations

import pkgutil
import re
from collections.abc import Callable, Collection, Iterator
from typing import TYPE_CHECKING

from reverdict.ecosystems.language import Binding, Language, Splice
from reverdict.ecosystems.tree_cache import tree_cache

if TYPE_CHECKING:
    from tree_sitter import Node


class Syntax(Language):
    # The types of node that the grammar has for each of these.
    strings: tuple[str, ...] = ()
    functions: tuple[str, ...] = ()
    declarations: tuple[str, ...] = ()
    """Those that `declared` is asked about."""

    def __init__(self, name: str, *suffixes: str, grammar: str = "") -> None:
        """`grammar` is `module:function`. It is loaded only by a change that needs it."""
        super().__init__(name, *suffixes)
        self._grammar = grammar or f"tree_sitter_{name}:language"

    def root(self, content: bytes) -> Node:
        return parse(self._grammar, content)

    def parses(self, content: bytes) -> bool:
        return not self.root(content).has_error

    def shape(self, content: bytes, without: Collection[str] = ()) -> str | None:
        root = self.root(content)
        if root.has_error:
            return None
        words, waiting = [], list["Node | str"](reversed(root.children))
        while waiting:  # not recursion, which a long chain of calls would overflow
            node = waiting.pop()
            if isinstance(node, str):
                words.append(node)
            elif not self.is_inert(node):
                waiting += reversed(self._parts_without(node, without))
        return " ".join(words)

    def _parts_without(self, node: Node, without: Collection[str]) -> list[Node | str]:
        bound = self.declared(node, "") if node.type in self.declarations else []
        kept = [each for each in bound if each.qualified not in without]
        if bound and all(each.text for each in kept):  # however the imports are grouped
            return [*sorted(each.text for each in kept)]
        return self.parts(node)

    def bindings(self, content: bytes, path: str) -> list[Binding]:
        def is_closed(node: Node) -> bool:
            return node.type in self.functions or self.is_inert(node)

        nodes = (n for n in walk(self.root(content), is_closed) if n.type in self.declarations)
        return [each for n in nodes if not self.is_inert(n) for each in self.declared(n, path)]

    def poisoned(self, content: bytes) -> bytes:
        """At its end, so that a build constraint at its top still holds."""
        return content + b"\n" + super().poisoned(content)

    def is_inert(self, node: Node) -> bool:
        """Whether the node makes no difference to what the shipped code does."""
        if node.type == ",":
            following = node.next_sibling
            while following and "comment" in following.type:
                following = following.next_sibling
            return following is None or following.type in (")", "]", "}")
        return "comment" in node.type

    def declared(self, node: Node, path: str) -> list[Binding]:
        """The names that this node binds, if that is all it is there for."""
        return []

    def parts(self, node: Node) -> list[Node | str]:
        is_text = node.type in self.strings or node.type.endswith(("string_literal", "comment"))
        if is_text or not node.children:
            return [text_of(node)] if text_of(node).strip() or node.is_named else []
        return [f"({node.type}", *node.children, ")"]


def walk(root: Node, stop_at: Callable[[Node], bool] = lambda _: False) -> Iterator[Node]:
    """Every node in order, but none below those to stop at."""
    waiting = list(reversed(root.children))
    while waiting:
        node = waiting.pop()
        yield node
        if not stop_at(node):
            waiting += reversed(node.children)


def above(node: Node) -> Iterator[Node]:
    """The nodes around it, the nearest first."""
    parent = node.parent
    while parent:
        yield parent
        parent = parent.parent


def field_of(node: Node | None, *fields: str) -> Node | None:
    """The child in the first of these fields that it has."""
    return next(filter(None, map(node.child_by_field_name, fields)), None) if node else None


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def name_of(node: Node) -> str:
    return text_of(node.child_by_field_name("name"))


def is_named_again(node: Node, name: str) -> bool:
    """Whether the file has that identifier outside this node."""
    root = node
    while root.parent:
        root = root.parent
    word = re.compile(rb"(?<![\w$])%s(?![\w$])" % re.escape(name.encode()))
    for found in word.finditer(root.text or b""):
        start, end = (root.start_byte + at for at in found.span())
        other = root.descendant_for_byte_range(start, end)
        if other and "identifier" in other.type and not node.start_byte <= start < node.end_byte:
            return True
    return False


def line_of(node: Node) -> int:
    return node.start_point[0] + 1


def replacing(node: Node, text: bytes) -> Splice:
    return Splice(node.start_byte, node.end_byte, text)


@tree_cache
def parse(grammar: str, content: bytes, spans: tuple[tuple[int, int], ...] = ()) -> Node:
    """With `spans`, only those bytes of it."""
    import tree_sitter as ts

    def point(at: int) -> tuple[int, int]:
        return content.count(b"\n", 0, at), at - content.rfind(b"\n", 0, at) - 1

    parser = ts.Parser(ts.Language(pkgutil.resolve_name(grammar)()))
    parser.included_ranges = [ts.Range(point(a), point(b), a, b) for a, b in spans]
    return parser.parse(content).root_node
