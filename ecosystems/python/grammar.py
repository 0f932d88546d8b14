"""Python's statements. Tree-sitter reads them, as the syntax may be newer than our own Python."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.grammar import (
    NO_TEST,
    TEST_VARIABLE,
    TRACE_FILE,
    Around,
    Grammar,
    at,
    mentions,
)
from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.python.newer import root_of
from reverdict.ecosystems.syntax import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TRACER = f"""\
def NAME(number, seen=set(), posix=__import__("posix")):
    key = number, posix.environ.get(b"{TEST_VARIABLE}", b"{NO_TEST}")
    if key not in seen:
        seen.add(key)
        file = posix.open("{TRACE_FILE}", posix.O_WRONLY | posix.O_APPEND | posix.O_CREAT)
        posix.write(file, b"%d %s\\n" % key)
        posix.close(file)
"""
"""It uses `posix`, as tests patch `open` and `os`."""
_EMPTIED = "lambda v: ... if v.__class__.__module__ != 'builtins' else v.__class__() if v else 1"
"""Never None, which even `is not None` would notice."""


class PythonGrammar(Grammar):
    functions = ("function_definition",)
    holders: ClassVar = {"class_definition": "name"}
    wrappers = ("decorated_definition",)
    blocks = ("module", "block")
    clauses = ("case_clause",)
    strings, numbers = ("string",), ("integer", "float")
    effects = (
        *("call", "await", "yield", "augmented_assignment", "raise_statement", "delete_statement"),
        *("break_statement", "continue_statement"),
    )
    nothing, negation = "pass", "not ({})"
    swaps: ClassVar = {
        **Grammar.swaps,
        **{"and": "or", "or": "and", "is": "is not", "is not": "is", "in": "not in"},
        **{"not in": "in", "*": "//", "//": "*", "True": "False", "False": "True"},
    }
    declares = (
        r"(import|from|global|nonlocal) |type \w+.*=|(pass|\.\.\.)$|raise NotImplementedError"
        r"|if (\w+\.)?TYPE_CHECKING:|__(all|slots|version\w*|author\w*)__\b"
        r"|\w+ *(: *[\w.]*TypeAlias *=|= *([\w.]+\.)?(TypeVar|ParamSpec|getLogger)\()"
    )
    logs = (
        r"(self\.)?_?(?i:log|logger|logging)\.\w+\(|warnings\.warn\(|[\w.]+\.print_(help|usage)\("
    )
    raises = r"(raise|assert) "
    wording = r"\b(help|description|epilog|metavar|msg|message) *= *\(?\s*$"
    crashes = r"\A(?!AssertionError|Failed|Error:)(\w+\.)*[A-Z]\w+(: |:?\Z)"

    def __init__(self) -> None:
        super().__init__(root_of, _is_inert)

    def is_statement(self, node: Node, parent: Node) -> bool:
        return node.type == "elif_clause" or super().is_statement(node, parent)

    def swallowed_in(self, node: Node) -> Node | None:
        is_swallowed = node.type == "except_clause" and not mentions(node, r"\braise\b")
        return node.named_children[-1] if is_swallowed else None

    def empty(self, value: Node) -> str | None:
        return None if value.type == "none" else f"({_EMPTIED})(({text_of(value)}))"

    def result_of(self, statement: Node) -> Node | None:
        inner = statement.named_children[0] if statement.named_children else None
        is_assigned = inner is not None and inner.type == "assignment"
        return (
            inner.child_by_field_name("right")
            if inner and is_assigned
            else super().result_of(statement)
        )

    def tracer(self, root: Node, name: str) -> list[Splice]:
        body = (node for node in root.named_children if not _comes_first(node))
        start = next((node.start_byte for node in body), root.end_byte)
        return [at(start, "\n# flake8: noqa\n# fmt: off\n" + _TRACER.replace("NAME", name))]

    def before(self, statement: Node, call: str) -> Around | None:
        if statement.type == "elif_clause" and (test := statement.child_by_field_name("condition")):
            return at(test.start_byte, f"{call} or ("), at(test.end_byte, ")")
        if _comes_first(statement):
            return None
        if statement.children and any(_opens_block(child) for child in statement.children):
            return at(statement.start_byte, f"{call}\n{_indent(statement)}"), None
        return at(statement.start_byte, f"{call}; "), None

    def on_entry(self, body: Node, call: str) -> Around | None:
        first = next((node for node in body.named_children if not _comes_first(node)), None)
        return first and self.before(first, call)


def _opens_block(node: Node) -> bool:
    return node.type in ("block", "decorator")


def _root_of(node: Node) -> Node:
    while node.parent:
        node = node.parent
    return node


def _indent(node: Node) -> str:
    root = _root_of(node)
    end = node.start_byte - root.start_byte
    return (root.text or b"")[max(end - node.start_point[1], 0) : end].decode()


def _is_bare_string(node: Node) -> bool:
    return node.type == "expression_statement" and [c.type for c in node.children] == ["string"]


def _comes_first(node: Node) -> bool:
    return node.type in ("comment", "future_import_statement") or _is_bare_string(node)


def _is_inert(node: Node) -> bool:
    if node.type == "type":  # in a class, an annotation may declare a field
        return node.parent is None or node.parent.type != "assignment" or not _is_in_class(node)
    if _is_bare_string(node):
        return not _reads_its_docstring(_root_of(node))
    return node.type in ("comment", "line_continuation")


def _reads_its_docstring(root: Node) -> bool:
    return re.search(rb"__doc__(?<![.\w]__doc__)", root.text or b"") is not None


def _is_in_class(node: Node) -> bool:
    above = node.parent
    while above and not above.type.endswith("_definition"):
        above = above.parent
    return above is not None and above.type == "class_definition"
