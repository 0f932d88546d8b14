"""The statements that C has, and so have the languages that look like it."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.grammar import Grammar, mentions
from reverdict.ecosystems.syntax import above, field_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_PASSES_ON = r"(?i)\bthrow\b|rethrow|\b(exit|abort|terminate|die)\(|exceptionally\(|set_?exception"


class Braces(Grammar):
    lambdas: ClassVar[Collection[str]] = ("lambda_expression",)
    has_stubs = False
    quotes_matter = ""
    nothing, negation = "{}", "(!({}))"
    raises = r"throw\b"
    wording = r"(Exception|Error|_error|_argument)\(\s*$"

    def is_statement(self, node: Node, parent: Node) -> bool:
        following = node.next_sibling if parent.type in self.blocks else None
        is_label = following is not None and following.type in (":", "when_clause")
        return not is_label and super().is_statement(node, parent)

    def swallowed_in(self, node: Node) -> Node | None:
        body = field_of(node, "body") if node.type == "catch_clause" else None
        return None if body is None or mentions(body, _PASSES_ON) else body

    def other_literal(self, literal: Node) -> str | None:
        if literal.type.startswith("char"):
            return "'Y'" if text_of(literal) == "'X'" else "'X'"
        return super().other_literal(literal)

    def result_of(self, statement: Node) -> Node | None:
        inner = [each for each in statement.named_children if "comment" not in each.type]
        if statement.type == "return_statement":
            return inner[0] if inner else None
        if "declaration" not in statement.type or not self.function_around(statement):
            return None
        while inner and inner[-1].type in ("variable_declaration", "variable_declarator"):
            statement, inner = inner[-1], inner[-1].named_children
        statement = field_of(statement, "declarator") or statement
        has_value = statement.child_count > 2 and statement.children[-2].type == "="
        return statement.children[-1] if has_value else None

    def function_around(self, node: Node) -> Node | None:
        kinds = (*self.functions, *self.lambdas)
        return next((each for each in above(node) if each.type in kinds), None)

    def empty(self, value: Node) -> str | None:
        text, parent = text_of(value), value.parent
        is_literal = value.type in (*self.numbers, *self.strings, *self.constants)
        if (is_literal and self.other_literal(value)) or re.fullmatch(r"(?i)null(ptr)?", text):
            return None
        is_declared = parent is not None and parent.type.endswith("declarator")
        holder = parent and parent.parent if is_declared else self.function_around(value)
        if holder is None or holder.type in self.lambdas:
            return None
        return self.empty_of(holder, f"({text})")

    def empty_of(self, holder: Node, value: str) -> str | None:
        """For the type that this function returns, or that this declaration gives."""
        return None
