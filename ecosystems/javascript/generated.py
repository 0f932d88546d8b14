"""Tests that are made at run time: in a loop, from a table, or by a helper."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from reverdict.ecosystems.language import Splice, spliced
from reverdict.ecosystems.syntax import text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST = re.compile(r"(it|test|specify)(\.concurrent)?(?=$|\.each$|\.for$)")
_MAKES_NONE = re.compile(r"(before|after)\w*|(jest|vi|expect|chai|this)\.[\w.]+")
_DECLARATION = re.compile(r"comment|.*_declaration|(import|export|empty)_statement|hash_bang_line")


def makes_tests(
    root: Node, is_test: Callable[[Node], object], is_suite: Callable[[Node], object]
) -> bool:
    """Unless every statement is a test or a suite with a written title, or plainly makes none."""
    waiting = list(root.named_children)
    while waiting:
        statement = waiting.pop()
        node = (
            statement.named_children[0] if statement.type == "expression_statement" else statement
        )
        body = next(callbacks(node), node).child_by_field_name("body")
        if is_suite(node) and body:
            waiting += body.named_children if body.type == "statement_block" else [body]
        elif is_test(node):
            if _has_subtests(node, root):
                return True
        elif not (
            _DECLARATION.fullmatch(node.type)
            or node.type in ("string", "assignment_expression")
            or _MAKES_NONE.fullmatch(text_of(node.child_by_field_name("function")))
        ):
            return True
    return False


def all_skipped(root: Node, content: bytes) -> bytes:
    """But for a test with subtests, which are named only if it runs."""
    ends = [
        callee.start_byte + found.end()
        for node in walk(root)
        if node.type == "call_expression" and (callee := node.child_by_field_name("function"))
        if (found := _TEST.match(text_of(callee))) and not _has_subtests(node, root)
    ]
    return spliced(content, [Splice(end, end, b".skip") for end in ends])


def callbacks(call: Node) -> Iterator[Node]:
    arguments = call.child_by_field_name("arguments")
    return (
        each for each in (arguments.named_children if arguments else ()) if "function" in each.type
    )


def _has_subtests(test: Node, root: Node) -> bool:
    """Node's runner has them. A helper that is given the test's context may make some."""
    for callback in callbacks(test) if b"node:test" in (root.text or b"") else ():
        given = callback.child_by_field_name("parameters") or callback.child_by_field_name(
            "parameter"
        )
        name = re.escape(text_of(given).strip("()")) or "(?!)"
        makes = rf"\b{name}\.test\(|[(,]\s*{name}\s*[,)]|(?<![\w.])(it|test)\("
        if re.search(makes, text_of(callback.child_by_field_name("body"))):
            return True
    return False
