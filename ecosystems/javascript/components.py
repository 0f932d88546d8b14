"""Vue and Svelte files: scripts, which are read as any other; markup; and styles, which are not."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import TYPE_CHECKING

from reverdict.ecosystems.javascript.grammar import JavaScriptGrammar
from reverdict.ecosystems.javascript.language import JavaScript
from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.syntax import above, name_of, parse, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_BLOCK = re.compile(
    rb"""(?ms)<!--.*?-->"""
    rb"""|(?:^|(?<=\A\xef\xbb\xbf))<(script|style)((?:\s(?:[^>"']|"[^"]*"|'[^']*')*)?)(?<!/)>"""
    rb"""(.*?)</\1\s*>"""
)
"""A block that does not start a line is taken for markup, which has more to show."""
_COMMENT = re.compile(rb"\s*(<!--((?!-->).)*-->\s*)?")
_TYPED = {b"ts": "tree_sitter_typescript:language_typescript"}
_TYPED |= {b"tsx": "tree_sitter_typescript:language_tsx"}
_MACRO = r"\bdefine(?:Props|Emits|Model)<"
_BREAKS = (
    (rb'(\bv-(?:if|else-if|show)=")([^"]+)', rb"\1!(\2)"),
    (rb"(\{(?:#if|:else if) )([^{}]+)(?=\})", rb"\1!(\2)"),
    (rb"((?:>|^)[^<>{}=\"']*\{\{?)(?![#:/@])([^{}]+)(?=\})", rb"\1'X'"),
    (rb"((?<! )>\s*)(?=\w[^<>=\"]*(?:<|$))", rb"\1X"),
)


class Component(JavaScript):
    def root(self, content: bytes) -> Node:
        scripts = [block for block in _blocks(content) if block[1] == b"script"]
        dialects = re.findall(rb"""\blang=["']?(tsx?)\b""", b" ".join(each[2] for each in scripts))
        grammar = _TYPED[dialects[0]] if dialects else "tree_sitter_javascript:language"
        spans = tuple(each.span(3) for each in scripts)
        return parse(grammar, content if spans else b"", spans)

    def markup(self, content: bytes) -> list[Splice]:
        edges = [at for each in _blocks(content) for at in each.span(3 * (each[1] == b"script"))]
        spans = zip([0, *edges[1::2]], [*edges[::2], len(content)], strict=True)
        lines = (line for span in spans for line in re.compile(rb".+\n?").finditer(content, *span))
        return [Splice(*line.span(), line[0]) for line in lines if not _COMMENT.fullmatch(line[0])]

    def broken_markup(self, line: bytes) -> Iterator[bytes]:
        edits = (re.sub(pattern, other, line, count=1) for pattern, other in _BREAKS)
        return (each for each in edits if each != line)

    def shape(self, content: bytes, without: Collection[str] = ()) -> str | None:
        code, lines = super().shape(content, without), self.markup(content)
        markup = b"\n".join(line.text.rstrip(b"\r\n") for line in lines)
        return None if code is None else f"{code}\n{markup.decode('latin-1')}"

    def is_inert(self, node: Node) -> bool:
        is_type = "type" in node.type or node.type == "interface_declaration"
        return super().is_inert(node) and not (is_type and _is_compiled_in(node))

    def marked(self, content: bytes, mark: str) -> bytes | None:
        """It may have no script to leave a mark."""
        return None

    def poisoned(self, content: bytes) -> bytes:
        return b"<script>%s</script>\n" % super().poisoned(b"") + content


@lru_cache(maxsize=16)
def _blocks(content: bytes) -> list[re.Match[bytes]]:
    return [block for block in _BLOCK.finditer(content) if block[1]]


def _is_compiled_in(node: Node) -> bool:
    """Vue makes a component's props and events from their types."""
    *_, statement, script = [node, node, *above(node)]
    name = name_of(statement)
    is_given = name and re.search(rf"{_MACRO}[^(]*\b{re.escape(name)}\b", text_of(script))
    return bool(is_given or re.search(_MACRO, text_of(statement)))


COMPONENTS = (Component("vue", ".vue"), Component("svelte", ".svelte"))
COMPONENT_GRAMMARS = JavaScriptGrammar.in_components(*COMPONENTS)
