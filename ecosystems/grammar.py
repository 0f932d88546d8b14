"""What a review must know of a tree-sitter grammar to find, trace and break a file's statements.

Most of it is tables of node types. The defaults suit a language with braces.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.syntax import Syntax, name_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

TRACE_FILE = "<the file that " + "Reverdict traces into>"
"""Stands for a path that only the machine which runs the trial knows."""
TEST_VARIABLE = "REVERDICT_TEST"
"""In a traced run, a runner's hook may keep the id of the current test here."""
NO_TEST = "-"

LEVEL = "(?i:trace|debug|info|notice|warn|warning|err|error|critical|fatal|fine|severe|verbose)"
"""What tells a logger's method from that of a log which is the program's data."""

Around = tuple[Splice, Splice | None]
"""What goes before a statement, and what after it."""


class Grammar:
    functions: ClassVar[Collection[str]] = ()
    holders: ClassVar[Mapping[str, str]] = {}
    """Nodes that give a name to the functions in them, each with the field that holds it."""
    wrappers: ClassVar[Collection[str]] = ()
    """Nodes around a function that belong to it, such as an export."""
    blocks: ClassVar[Collection[str]] = ()
    """Their children are statements, and code can go before any of them."""
    lists: ClassVar[Collection[str]] = ()
    """Their children are declarations, between which no code can go."""
    lone: ClassVar[Collection[str]] = ()
    """Nodes whose body may be one statement with no block around it."""
    clauses: ClassVar[Collection[str]] = ()
    """Children of a block or of a lone body that are no statements."""
    strings: ClassVar[Collection[str]] = ()
    numbers: ClassVar[Collection[str]] = ()
    constants: ClassVar[Collection[str]] = (
        *("true", "false", "none", "null", "nil", "undefined", "boolean_literal"),
    )
    branches: ClassVar[Collection[str]] = ("if", "elif", "?")
    """The words that bring a condition."""
    has_stubs: ClassVar[bool] = True
    """A method that does nothing is an interface, and its header does nothing either."""
    quotes_matter: ClassVar[str] = "(?!)"
    """Found in a string that would mean something else between the other kind of quotes."""
    effects: ClassVar[Collection[str]] = ()
    """Statements, or the expressions in them, that can be left out and leave every name bound."""
    nothing: ClassVar[str] = ""
    negation: ClassVar[str] = "!({})"
    swaps: ClassVar[Mapping[str, str]] = {
        **{"==": "!=", "!=": "==", "===": "!==", "!==": "===", "&&": "||", "||": "&&"},
        **{"<": "<=", "<=": "<", ">": ">=", ">=": ">", "+": "-", "-": "+", "*": "/", "/": "*"},
        **{"%": "*", "true": "false", "false": "true"},
    }
    # Each of these is matched at the start of a statement's text.
    declares: ClassVar[str] = "(?!)"
    """It does nothing when it runs, and neither does anything in it."""
    logs: ClassVar[str] = "(?!)"
    raises: ClassVar[str] = "(?!)"
    """It reports an error, and the strings in it are wording."""
    wording: ClassVar[str] = "(?!)"
    """Matches just before a string that only people read, such as an option's help."""
    words_an_error: ClassVar[str] = "(?!)"
    """Matches the whole of a function that only gives an error its wording, and cannot fail."""
    crashes: ClassVar[str] = "(?!)"
    """Found in the message of a test that failed by an error, and by no assertion."""

    def __init__(self, root: Callable[[bytes], Node], is_inert: Callable[[Node], bool]) -> None:
        self.root, self.is_inert = root, is_inert

    @classmethod
    def of(cls, *languages: Syntax) -> dict[str, Grammar]:
        return {each.name: cls(each.root, each.is_inert) for each in languages}

    def is_statement(self, node: Node, parent: Node) -> bool:
        if not node.is_named or node.type in self.clauses or node.type in self.blocks:
            return False
        if parent.type in self.blocks or parent.type in self.lists:
            return True
        bodies = map(parent.child_by_field_name, ("consequence", "alternative", "body", "value"))
        return parent.type in self.lone and (node in bodies or parent.type == "else_clause")

    def name_of(self, function: Node) -> str:
        return name_of(function)

    def body_of(self, function: Node) -> Node | None:
        return function.child_by_field_name("body")

    def is_name(self, token: Node) -> bool:
        return "identifier" in token.type

    def only_declares(self, statement: Node) -> bool:
        return re.match(self.declares, text_of(statement)) is not None

    def is_directive(self, statement: Node) -> bool:
        """Whether it changes what the code around it means."""
        return "comment" in statement.type

    def condition_of(self, branch: Node) -> Node | None:
        """For the node around one of `branches`."""
        test = branch.child_by_field_name("condition")
        if not test and branch.type == "conditional_expression" and branch.named_child_count == 3:
            return branch.named_children[1]
        return None if test and test.type.startswith("let") else test

    def can_leave_out(self, statement: Node) -> bool:
        is_wrapped = statement.type == "expression_statement" and statement.named_children
        inner = statement.named_children[0] if is_wrapped else statement
        return inner.type in self.effects and self.result_of(statement) != statement

    def other_literal(self, literal: Node) -> str | None:
        text = text_of(literal)
        if literal.type in self.numbers:
            return next_number(text)
        if literal.type in self.strings:
            quote = re.match(r"""[\w$@]*#*("{3}|'{3}|["'`/])""", text)
            return quote and f"{quote[0]}X{text[quote.end() :]}"
        return self.swaps.get(text)

    def swallowed_in(self, node: Node) -> Node | None:
        """If this node catches an error and does not pass it on, the block in which it does so."""
        return None

    def empty(self, value: Node) -> str | None:
        """A value with nothing in it, that compiles in place of this one."""
        return None

    def result_of(self, statement: Node) -> Node | None:
        """The value that a statement returns or assigns."""
        inner = statement.named_children[0] if statement.named_children else None
        return inner if "return" in statement.type else None

    def tracer(self, root: Node, name: str) -> list[Splice]:
        """Defines the function `name`, which notes each number in `TRACE_FILE`."""
        return []

    def call(self, name: str, number: int) -> str:
        return f"{name}({number})"

    def before(self, statement: Node, call: str) -> Around | None:
        """None where no code can go."""
        parent = statement.parent
        if parent is None or parent.type in self.lists or "comment" in statement.type:
            return None
        if parent.type in self.blocks:
            return at(statement.start_byte, f"{call}; "), None
        return at(statement.start_byte, f"{{ {call}; "), at(statement.end_byte, " }")

    def on_entry(self, body: Node, call: str) -> Around | None:
        if text_of(body).startswith("{"):
            return at(body.start_byte + 1, f" {call}; "), None
        return self.before(body, call)


def at(offset: int, text: str) -> Splice:
    return Splice(offset, offset, text.encode())


def next_number(text: str) -> str | None:
    """For a text that starts with a decimal number."""
    number = re.match(r"-?(0|[1-9]\d{0,15})(?![\dxXoObB])", text)
    return number and f"{int(number[0]) + 1}{text[number.end() :]}"


def mentions(node: Node, pattern: str) -> bool:
    return re.search(pattern, text_of(node)) is not None
