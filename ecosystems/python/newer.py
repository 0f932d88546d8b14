"""Python that is newer than the one that runs us, spelled so that ours can read it.

The result is for reading only, and would not run. `lowered` differs wherever the original does, so
it can be compared. `located` keeps every position, so the original can be rewritten.
"""

from __future__ import annotations

import re
from codecs import BOM_UTF8
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from reverdict.ecosystems.language import Splice, spliced
from reverdict.ecosystems.python.source import Source, parse
from reverdict.ecosystems.syntax import Syntax, replacing, text_of, walk
from reverdict.ecosystems.tree_cache import tree_cache

if TYPE_CHECKING:
    from tree_sitter import Node

_GRAMMAR = Syntax("python")


@lru_cache(maxsize=256)
def lowered(content: bytes) -> bytes:
    """The file itself, if it parses as it is."""
    if parse(content):
        return content
    splices, parameters = [], []
    whole = ("string", "type_alias_statement", "type_parameter")
    for node in walk(_GRAMMAR.root(content), lambda node: node.type in whole):
        text = text_of(node)
        if node.type == "type_alias_statement":
            name = text.split(None, 1)[1].partition("=")[0].partition("[")[0]
            splices.append(replacing(node, f"{name} = ...,{text!a}".encode()))
        elif node.type == "string" and _is_formatted(node):
            plain = text.replace("{", "{{").replace("}", "}}")
            splices.append(replacing(node, f"f{plain!a}".encode()))
        elif node.parent and node == node.parent.child_by_field_name("type_parameters"):
            parameters.append(text_of(node.prev_sibling) + text)
            splices.append(replacing(node, b""))
        elif (
            node.type == "except_clause" and len(caught := node.children_by_field_name("value")) > 1
        ):
            start, end = caught[0].start_byte, caught[-1].end_byte
            splices += [Splice(start, start, b"("), Splice(end, end, b")")]
    return spliced(content, splices) + f"\n{parameters!a}\n".encode()


@tree_cache
def located(content: bytes) -> Source | None:
    """With the file's own text, and a tree in which what is too new is blank."""
    if source := parse(content):
        return source
    splices = []
    whole = ("string", "concatenated_string", "type_alias_statement", "type_parameter")
    for node in walk(_GRAMMAR.root(content), lambda node: node.type in whole):
        if node.type == "type_alias_statement" or _is_formatted(node):
            splices.append(_emptied(node, b"(", b")"))
        elif node.parent and node == node.parent.child_by_field_name("type_parameters"):
            joined = re.sub(rb" (?=\r?\n)", rb"\\", _blank(node))
            splices.append(replacing(node, joined))
        elif node.type == "except_clause":
            splices += [replacing(each, b"|") for each in node.children if each.type == ","]
    source = parse(spliced(content, splices))
    is_plain = source and source.encoding.startswith("utf-8") and _is_utf8(content)
    return replace(source, utf8=content.removeprefix(BOM_UTF8)) if source and is_plain else None


def root_of(content: bytes) -> Node:
    """The grammar knows no default of a type parameter, so a list with one is left empty."""
    root = _GRAMMAR.root(content)
    nodes = walk(root, lambda node: not node.has_error or node.type == "type_parameter")
    lists = [each for each in nodes if each.type == "type_parameter" and each.has_error]
    return (
        _GRAMMAR.root(spliced(content, [_emptied(n, b"[", b"]") for n in lists])) if lists else root
    )


def _is_formatted(node: Node) -> bool:
    if node.type == "concatenated_string":
        return any(map(_is_formatted, node.children))
    return node.type == "string" and bool({*text_of(node.children[0]).lower()} & {"f", "t"})


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def _blank(node: Node) -> bytes:
    return re.sub(rb"[^\r\n]", b" ", node.text or b"")


def _emptied(node: Node, start: bytes, end: bytes) -> Splice:
    """It takes up the same lines and bytes."""
    return replacing(node, start + _blank(node)[1:-1].replace(b" ", b"_", 1) + end)
