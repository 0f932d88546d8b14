"""The tests that Node's runner lets a test make while it runs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from reverdict.ecosystems.syntax import name_of, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node


def callbacks(call: Node) -> Iterator[Node]:
    return (each for each in arguments_of(call) if "function" in each.type)


def has_subtests(body: Node, root: Node) -> bool:
    """`body` is a test's function. A helper that is given the test's context may make some."""
    return b"node:test" in (root.text or b"") and _makes_in(body, _parameter(body, 0), root)


def subtests_may_vary(body: Node, root: Node) -> bool:
    """Not if each is a statement of its own, which nothing but a failure can keep from running."""
    if not has_subtests(body, root):
        return False
    block = body.child_by_field_name("body") or body
    for statement in block.named_children if block.type == "statement_block" else [body]:
        call = statement
        while call.type in ("expression_statement", "await_expression"):
            call = call.named_children[0]
        if _is_subtest(call, _parameter(body, 0)):
            if any(subtests_may_vary(each, root) for each in callbacks(call)):
                return True
        elif _makes_in(statement, _parameter(body, 0), root) or _may_leave(statement):
            return True
    return False


def _makes_in(code: Node, context: str, root: Node | None) -> bool:
    """With `root`, a helper of that file is looked into."""
    for call in (each for each in walk(code) if each.type == "call_expression"):
        given = [text_of(each) for each in arguments_of(call)]
        if _is_subtest(call, context):
            return True
        if context in given:
            helper = root and _function_named(text_of(call.child_by_field_name("function")), root)
            if not helper or _makes_in(helper, _parameter(helper, given.index(context)), None):
                return True
    return False


def _is_subtest(node: Node, context: str) -> bool:
    callee = text_of(node.child_by_field_name("function"))
    return node.type == "call_expression" and callee in ("it", "test", f"{context}.test")


def _may_leave(statement: Node) -> bool:
    inside = walk(statement, lambda node: "function" in node.type)
    return "function" not in statement.type and any(node.type == "return" for node in inside)


def _function_named(name: str, root: Node) -> Node | None:
    declared = (each for each in root.named_children if each.type == "function_declaration")
    return next((each for each in declared if name_of(each) == name), None)


def _parameter(function: Node, position: int) -> str:
    listed = function.child_by_field_name("parameters")
    given = listed.named_children if listed else function.children_by_field_name("parameter")
    return text_of(given[position]).partition(":")[0] if position < len(given) else "(none)"


def arguments_of(call: Node) -> list[Node]:
    arguments = call.child_by_field_name("arguments")
    return arguments.named_children if arguments else []
