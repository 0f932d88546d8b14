"""Ruby's source. No method is taken for private, since `send` and callbacks reach any."""

from __future__ import annotations

import re
from collections import Counter
from typing import TYPE_CHECKING

from reverdict.ecosystems.grammar import at
from reverdict.ecosystems.language import Definition, spliced
from reverdict.ecosystems.members import Members
from reverdict.ecosystems.ruby.grammar import RubyGrammar, start_of_code
from reverdict.ecosystems.syntax import above, field_of, line_of, name_of, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_EXAMPLE = re.compile(r"[xf]?(it|specify|example|scenario)|its|test")
_GROUP = re.compile(r"[xf]?(describe|context|feature)|it_(behaves|should_behave)_like")
_PRAGMA = r"(?i)\A#[ \t*-]*(frozen.string.literal|shareable.constant.value|warn.indent)\s*:"
_NO_GROUP = re.compile(r"shared_\w+")


class Ruby(Members):
    statements = RubyGrammar
    directives = rf"{_PRAGMA}|\A#!|\A#.*coding\s*[:=]"
    loading = r"\b(require|require_relative|load|autoload)\b"

    def parts(self, node: Node) -> list[Node | str]:
        if node.type == "comment" and re.search("^#!|coding", text_of(node)):
            return [f"{line_of(node)}: {text_of(node)}"]  # which counts only at the very top
        return super().parts(node)

    def is_inert(self, node: Node) -> bool:
        """Not a last comma in `a, = list` or `|a,|`, which unpacks."""
        if node.type == "comment" and line_of(node) > 2 and not re.search(_PRAGMA, text_of(node)):
            return True  # a line of `#!`, or an encoding, counts only at the top
        unpacks = node.type == "," and node.parent and re.search("assign|param", node.parent.type)
        return not unpacks and (node.type == ";" or super().is_inert(node))

    def test_name(self, function: Node) -> str:
        return name_of(function) if name_of(function).startswith("test_") else ""

    def tests(self, content: bytes) -> list[Definition]:
        """RSpec knows an example by its place, such as `[1:2]`, and Minitest by its title."""
        found, is_rspec = (
            super().tests(content),
            not re.search(rb"(?i)minitest|test_helper", content),
        )
        places, taken = dict["Node", str](), Counter[str]()
        for node in walk(self.root(content), lambda n: _calls(n, _EXAMPLE) or _calls(n, _NO_GROUP)):
            if not (_calls(node, _EXAMPLE) or _calls(node, _GROUP)):
                continue
            group = next((places[each] for each in above(node) if each in places), "")
            taken[group] += 1
            places[node] = f"{group}:{taken[group]}"
            if _calls(node, _EXAMPLE) and field_of(node, "block"):
                title = re.sub(r"""^[("' ]+|["') ]+$""", "", text_of(field_of(node, "arguments")))
                if text_of(field_of(node, "method")) == "test":
                    title = f"test_{'_'.join(title.split())}"
                elif is_rspec:
                    title = f"[{places[node][1:]}]"
                owner = ".".join(self.owners_of(node))
                found += [Definition(title, owner, line_of(node), text_of(node))] * bool(title)
        return found

    def marked(self, content: bytes, mark: str) -> bytes | None:
        quoted = re.sub(r"['\\]", r"\\\g<0>", mark)
        code = f"\n::IO.write('{quoted}', '')\n"
        return spliced(content, [at(start_of_code(self.root(content)), code)])


def _calls(node: Node, method: re.Pattern[str]) -> bool:
    if node.type != "call" or text_of(field_of(node, "receiver")) not in ("", "RSpec"):
        return False
    return method.fullmatch(text_of(field_of(node, "method"))) is not None
