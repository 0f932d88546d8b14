"""A language in which only functions are known to be defined, each in its class if it has one.

Whatever else a change takes out of such a file is an edit, which needs a witness.
"""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING

from reverdict.ecosystems.language import Binding, Definition
from reverdict.ecosystems.syntax import Syntax, above, line_of, name_of, text_of, walk
from reverdict.workspace.text import decode

if TYPE_CHECKING:
    from tree_sitter import Node

    from reverdict.ecosystems.grammar import Grammar

_QUOTED_PATH = re.compile(r"""["'<]/?([\w./-]+?)(?:\.\w+)?["'>]""")


class Members(Syntax):
    statements: type[Grammar]
    directives = "(?!)"
    """Found in a comment that a compiler or a framework acts on."""
    loading = "(?!)"
    """Found in a line that loads the files whose paths it quotes."""
    has_namespaces = False
    """A file is used by naming its folder as a namespace, and itself as a class."""

    def __init__(self, name: str, *suffixes: str, grammar: str = "") -> None:
        super().__init__(name, *suffixes, grammar=grammar)
        self.grammar = self.statements(self.root, self.is_inert)
        self.functions = tuple(self.grammar.functions)
        self.declarations = (*self.declarations, *self.functions)
        self.strings = tuple(self.grammar.strings)

    def is_inert(self, node: Node) -> bool:
        if "comment" in node.type:
            return not re.search(self.directives, text_of(node))
        return super().is_inert(node)

    def declared(self, node: Node, path: str) -> list[Binding]:
        if not (self.grammar.body_of(node) or self.grammar.only_declares(node)):
            return []
        *outer, name = self.grammar.name_of(node).split(".")
        owner = ".".join([*self.owners_of(node), *outer])
        return [Binding(name, "" if self.is_private(node) else None, owner)]

    def bindings(self, content: bytes, path: str) -> list[Binding]:
        """An overload can go while its name stays, so each further one has a tick on its owner."""
        found, seen = [], Counter[str]()
        for each in super().bindings(content, path):
            found.append(replace(each, owner=each.owner + "'" * seen[each.qualified]))
            seen[each.qualified] += 1
        return found

    def owners_of(self, node: Node) -> list[str]:
        holders = (each for each in above(node) if each.type in self.grammar.holders)
        return [name for name in map(name_of, holders) if name][::-1]

    def is_private(self, function: Node) -> bool:
        """And can be reached only by code that spells its name."""
        return False

    def header_of(self, function: Node) -> str:
        body = self.grammar.body_of(function)
        return decode((function.text or b"")[: body and body.start_byte - function.start_byte])

    def imports(self, content: bytes) -> set[str]:
        lines = (line for line in decode(content).splitlines() if re.search(self.loading, line))
        return {path for line in lines for path in _QUOTED_PATH.findall(line)}

    def modules_meant(self, imported: str, importer: str) -> list[str]:
        """The search path is the build's to set, so any folder above the file may be on it."""
        names = importer.split("/")
        folders = ("/".join(names[:depth]) or "." for depth in range(len(names)))
        places = (f"{top}/{below}" for top in folders for below in (".", "lib", "src", "include"))
        return [posixpath.normpath(f"{place}/{imported}") for place in places]

    def imports_module(self, content: bytes, importer: str, module: str) -> bool:
        folder, name = (re.escape(each) for each in ["", *module.split("/")][-2:])
        if not (self.has_namespaces and folder):
            return False
        text = decode(content)
        used = rf"(?m)^\s*(?:import|using|use)\b.*[ .\\]{folder}(?:[.\\](?:{name}\b|[*{{])|;)"
        return bool(re.search(used, text) and re.search(rf"\b{name}\b", text))

    def tests(self, content: bytes) -> list[Definition]:
        nodes = walk(self.root(content), lambda node: node.type in self.functions)
        return [
            Definition(name, owner, line_of(node), text_of(node))
            for node in nodes
            if node.type in self.functions and (name := self.test_name(node))
            for owner in [".".join(self.owners_of(node))]
        ]

    def test_name(self, function: Node) -> str:
        """As its runner ends its id. Empty if it is no test."""
        return ""


def grammars_of(*languages: Members) -> dict[str, Grammar]:
    return {each.name: each.grammar for each in languages}
