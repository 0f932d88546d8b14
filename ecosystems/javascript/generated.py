"""Tests that are made at run time: in a loop, from a table, or by a helper."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.javascript.subtests import callbacks, has_subtests, subtests_may_vary
from reverdict.ecosystems.language import Splice, spliced
from reverdict.ecosystems.syntax import above, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_TEST = re.compile(r"(it|test|specify)(\.concurrent)?(?=$|\.each$|\.for$)")
_MAKES_NONE = re.compile(r"(before|after)\w*|(jest|vi|expect|chai|this)\.[\w.]+")
_DECLARATION = re.compile(r"comment|.*_declaration|(import|export|empty)_statement|hash_bang_line")
_RUNS_LATER = re.compile(r"[xf]?(it|test|specify)(\.\w+)*(\(.*\))?|(before|after)(Each|All)?", re.S)
_OF_A_RUNNER = re.compile(r"""["'](node:test|vitest|@jest/globals|mocha)["']""")
_KNOW_NO_SOURCE = words("""it test specify describe context suite before after beforeEach afterEach
    beforeAll afterAll Array BigInt Boolean Buffer Date Error Infinity JSON Map Math NaN Number
    Object RegExp Set String Symbol""")
_NAMES = ("identifier", "shorthand_property_identifier", "shorthand_property_identifier_pattern")
_LEADS_OUT = ("import", "import_statement", "meta_property", "this", "await")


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
            if any(subtests_may_vary(each, root) for each in callbacks(node)):
                return True
        elif not (
            _DECLARATION.fullmatch(node.type)
            or node.type in ("string", "assignment_expression")
            or _MAKES_NONE.fullmatch(text_of(node.child_by_field_name("function")))
        ):
            return True
    return False


def makes_them_alone(root: Node) -> bool:
    """Whether the file's own text decides which tests it makes, so that no source can."""
    declarations: dict[str, list[Node]] = {}
    waiting = []
    for statement in root.named_children:
        if not _DECLARATION.fullmatch(statement.type) or statement.type == "export_statement":
            waiting.append(statement)
        elif not _OF_A_RUNNER.search(text_of(statement)):
            for name in _bound_by(statement):
                declarations.setdefault(name, []).append(statement)
    bound, used = {*_KNOW_NO_SOURCE, *declarations}, set[str]()
    while waiting:
        statement = waiting.pop()
        for node in (statement, *walk(statement, _runs_later)):
            is_later = _runs_later(node)
            if node.type in _LEADS_OUT or (is_later and subtests_may_vary(node, root)):
                return False
            bound.update(() if is_later else _bound_by(node))
            if node.type in _NAMES:
                used.add(text_of(node))
                waiting += declarations.pop(text_of(node), ())
    return used <= bound


def _runs_later(node: Node) -> bool:
    """The body of a test, or of a hook."""
    call = node.parent.parent if node.parent and "function" in node.type else None
    return bool(call and _RUNS_LATER.fullmatch(text_of(call.child_by_field_name("function"))))


def _bound_by(node: Node) -> list[str]:
    if node.type in ("lexical_declaration", "variable_declaration"):
        return [name for each in node.named_children for name in _bound_by(each)]
    if node.type == "import_statement":
        patterns = [node]
    elif node.type == "for_in_statement":
        patterns = node.children_by_field_name("left")
    elif re.search("function|_declarat", node.type):
        fields = ("name", "parameter", "parameters")
        patterns = [each for field in fields for each in node.children_by_field_name(field)]
    else:
        return []
    inside = (n for each in patterns for n in (each, *walk(each)) if n.type in _NAMES)
    return [text_of(each) for each in inside if not _is_a_default(each)]


def _is_a_default(name: Node) -> bool:
    """Whether it stands in the value that a pattern falls back on."""
    return any(
        each.start_byte <= name.start_byte
        for around in above(name)
        if "assignment_pattern" in around.type or around.type.endswith("_parameter")
        for field in ("right", "value")
        for each in around.children_by_field_name(field)
    )


def all_skipped(root: Node, content: bytes) -> bytes:
    """But for a test with subtests, which are named only if it runs."""
    ends = [
        callee.start_byte + found.end()
        for node in walk(root)
        if node.type == "call_expression" and (callee := node.child_by_field_name("function"))
        if (found := _TEST.match(text_of(callee)))
        if not any(has_subtests(each, root) for each in callbacks(node))
    ]
    return spliced(content, [Splice(end, end, b".skip") for end in ends])
