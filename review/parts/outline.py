"""A file as functions, each with its own statements, each with its own tokens.

What is nested belongs to the innermost function or statement alone. A function with no name
belongs to the function around it, if there is one.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property, lru_cache
from typing import NamedTuple

from tree_sitter import Node

from reverdict.ecosystems.grammar import Grammar
from reverdict.ecosystems.syntax import line_of, text_of

_HAS_OPERATOR = re.compile(
    "binary|comparison|boolean_op|unary|not_op|augmented|compound|update|range_exp|decorator"
    "|(inc|dec|assignment)_statement|assignment_expression|operator_assignment|^range$"
)
_PUNCTUATION = (",", ";", "(", ")")


class Sort(Enum):
    NAME = auto()
    LITERAL = auto()
    OPERATOR = auto()
    WORDING = auto()
    """A string that only people read."""
    OTHER = auto()


class Token(NamedTuple):
    node: Node
    sort: Sort
    text: str
    """The same for a string in either kind of quotes."""


@dataclass(eq=False)
class Statement:
    node: Node
    depth: int
    declares: bool = False
    logs: bool = False
    raises: bool = False
    tokens: list[Token] = field(default_factory=list)
    has_inner: bool = False
    stands_for: "Function | None" = None
    """It only keeps that function's place among the statements."""

    @cached_property
    def key(self) -> tuple[str, ...]:
        if self.stands_for:
            return ("function", self.stands_for.name)
        return tuple(token.text for token in self.tokens if token.text not in _PUNCTUATION[:2])

    @property
    def line(self) -> int:
        return line_of(self.node)

    @property
    def last_line(self) -> int:
        return self.node.end_point[0] + 1


@dataclass(eq=False)
class Function:
    """Or the file's top level, which has no name."""

    name: str
    node: Node
    """With its decorators, and whatever names it."""
    body: Node | None
    header: Statement
    statements: list[Statement] = field(default_factory=list)
    handlers: list[Node] = field(default_factory=list)
    """The blocks in which it swallows an error."""

    @cached_property
    def words(self) -> list[str]:
        return [word for each in (self.header, *self.statements) for word in each.key]


@dataclass(frozen=True)
class Outline:
    content: bytes
    top: Function
    functions: dict[str, Function]
    """By name. A name that comes again gets a tick."""

    def statements(self) -> Iterator[Statement]:
        for function in (self.top, *self.functions.values()):
            yield from (each for each in function.statements if not each.stands_for)


@lru_cache(maxsize=128)
def outline_of(grammar: Grammar, content: bytes) -> Outline | None:
    """None if it does not parse."""
    root = grammar.root(content)
    if root.has_error:
        return None
    top = Function("", root, None, Statement(root, 0))
    found = Outline(content, top, {})
    waiting = [(child, root, top, top.header, "") for child in reversed(root.children)]
    while waiting:  # not recursion, which a long chain of calls would overflow
        node, parent, function, statement, prefix = waiting.pop()
        if grammar.is_inert(node):
            continue
        inner = _function_in(grammar, node, prefix, is_nested=function is not top)
        if inner and node.start_byte >= _start_of_body(function):
            statement.has_inner = True
            function.statements.append(Statement(node, statement.depth + 1, stands_for=inner))
            key = inner.name
            while key in found.functions:
                key += "'"
            found.functions[key] = function = inner
            statement, prefix = inner.header, f"{inner.name}."
        elif grammar.is_statement(node, parent) or _is_bare_body(grammar, node, function):
            statement.has_inner = True
            statement = _statement(grammar, node, statement)
            function.statements.append(statement)
        if handler := grammar.swallowed_in(node):
            function.handlers.append(handler)
        if node.type in grammar.strings or not (node.is_named and node.children):
            statement.tokens.append(_token(grammar, content, node, parent, statement))
            continue
        if node.start_byte >= _start_of_body(function) and node.type not in grammar.functions:
            prefix += f"{name}." if (name := _given_name(grammar, node)) else ""
        waiting += [(child, node, function, statement, prefix) for child in reversed(node.children)]
    return found


def _start_of_body(function: Function) -> int:
    return function.body.start_byte if function.body else 0


def _is_bare_body(grammar: Grammar, node: Node, function: Function) -> bool:
    return node == function.body and node.type not in grammar.blocks


def _function_in(grammar: Grammar, node: Node, prefix: str, *, is_nested: bool) -> Function | None:
    """If this node is a function, or does nothing but wrap and name one."""
    inner, names = node, []
    while inner.type not in grammar.functions:
        if not (inner.type in grammar.wrappers or inner.type in grammar.holders):
            return None
        children = [child for child in inner.named_children if child.type != "comment"]
        is_shared = sum(child.type == children[-1].type for child in children) > 1
        if not children or (is_shared and children[-1].type in grammar.holders):
            return None
        names.append(_given_name(grammar, inner))
        inner = children[-1]
    names += [_given_name(grammar, inner), grammar.name_of(inner)]
    name = ".".join(dict.fromkeys(filter(None, names)))
    body = grammar.body_of(inner)
    if body is None or (is_nested and not name):
        return None
    return Function(prefix + (name or _called_by(inner)), node, body, Statement(node, 0))


def _given_name(grammar: Grammar, node: Node) -> str:
    if node.type not in grammar.holders:
        return ""
    named = node.child_by_field_name(grammar.holders[node.type])
    words = re.findall(r"[\w.$]+", re.sub(r"<.*|\[.*", "", text_of(named)))
    return re.sub(r"^(module\.)?exports(\.|$)", "", words[-1]) if words else ""


def _called_by(function: Node) -> str:
    """Such as `app.get('/orders', …)`."""
    call = function.parent and function.parent.parent
    start = (call.text or b"")[: function.start_byte - call.start_byte] if call else b""
    return " ".join(start.decode(errors="replace").split())[-40:] + "…"


def _statement(grammar: Grammar, node: Node, around: Statement) -> Statement:
    text = text_of(node)
    declares = around.declares or grammar.only_declares(node)
    logs = around.logs or bool(re.match(grammar.logs, text))
    return Statement(node, around.depth + 1, declares, logs, bool(re.match(grammar.raises, text)))


def _token(grammar: Grammar, content: bytes, node: Node, parent: Node, within: Statement) -> Token:
    text = text_of(node)
    if grammar.is_name(node):
        return Token(node, Sort.NAME, text)
    if node.type in grammar.strings:
        before = content[max(node.start_byte - 40, 0) : node.start_byte].decode(errors="replace")
        is_wording = any(token.sort is Sort.WORDING for token in within.tokens[-1:])
        is_wording |= within.raises or bool(re.search(grammar.wording, before))
        sort = Sort.WORDING if is_wording or within.logs else Sort.LITERAL
        if re.search(grammar.quotes_matter, text):
            return Token(node, sort, text)
        return Token(node, sort, text.replace("\\'", "'").replace("'", '"'))
    if node.type in grammar.numbers or node.type in grammar.constants or "comment" in node.type:
        return Token(node, Sort.LITERAL, text)
    is_operator = text not in (*_PUNCTUATION, "=") and _HAS_OPERATOR.search(parent.type)
    return Token(node, Sort.OPERATOR if is_operator else Sort.OTHER, " ".join(text.split()))
