"""The statements of a shell script.

A shell goes on after a failure, with an empty variable or in the wrong folder. So no break takes
away an assignment or a `cd`, or changes a command's flags; and in a script that deletes by a glob
or below a variable, only what is printed and compared is broken.
"""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.grammar import LEVEL, NO_TEST, TRACE_FILE, Around, Grammar, at, mentions
from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.syntax import above, field_of, name_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TRACER = (
    'NAME() { set -- "$?" "$1"; case "${NAME_seen-}" in *" $2 "*) ;; '
    f"""*) NAME_seen="${{NAME_seen-}} $2 "; command echo "$2 {NO_TEST}" >>'{TRACE_FILE}' ;; """
    'esac; return "$1"; }\n'
)
"""It hands on the status of the command before it."""
_STARTS_AFTER = {"if_statement": "then", "elif_clause": "then", "case_item": ")"}
_STAYS = r"(cd|pushd|popd|set|shopt|shift|read|trap|exit|return|exec|true|umask|source)\b|[:.}@]"
_DELETES = r"""(?m)^[^#\n]*\b(rm|rsync|chmod|chown|find(?=.*-(delete|exec)))\b.*(\*|\$[\w{}]+"?/)"""
_PRINTS = ("echo", "printf")


class ShellGrammar(Grammar):
    functions = ("function_definition",)
    blocks = words("program compound_statement subshell do_group else_clause")
    clauses = ("elif_clause",)
    strings = words("string raw_string ansi_c_string heredoc_body concatenation expansion word")
    numbers, constants = ("number",), ()
    branches = words("if elif [ [[")
    has_stubs = False
    quotes_matter = r"[\\$`]|^[^'\"]"
    effects = words("command pipeline redirected_statement")
    nothing, negation = ":", "! {{ {}; }}"
    swaps: ClassVar = {
        **Grammar.swaps,
        **{"-eq": "-ne", "-ne": "-eq", "-lt": "-le", "-le": "-lt", "-gt": "-ge", "-ge": "-gt"},
    }
    declares = r"(source|\.) +\S+$"
    logs = (
        rf"(echo|printf)\b[^\n|;]*>&2$|>&2 +(echo|printf)\b|(log(ger|_{LEVEL})?|warn|debug) [^|&]*$"
    )
    raises = r"(die|fail|fatal|error|usage)\b|(exit|return) +[1-9]"

    def is_statement(self, node: Node, parent: Node) -> bool:
        if parent.type == "list":
            return node == parent.children[-1] and node.type not in self.blocks
        is_group = node.type in ("compound_statement", "subshell")
        if not (node.is_named or node.type == "&") or node.type in self.clauses:
            return False
        if node.type in self.blocks and not is_group:
            return False
        if parent.type in _STARTS_AFTER:
            word = next((n for n in parent.children if n.type == _STARTS_AFTER[parent.type]), node)
            return node.start_byte > word.start_byte
        return parent.type in self.blocks and parent.children[0].type != "(("

    def is_name(self, token: Node) -> bool:
        parent = token.parent if token.type == "word" else None
        is_called = parent is not None and parent.type in ("command_name", "function_definition")
        return is_called or token.type == "variable_name"

    def is_directive(self, statement: Node) -> bool:
        return statement.type in ("comment", "&") or mentions(statement, r"^(set [-+]|shopt )")

    def condition_of(self, branch: Node) -> Node | None:
        if _may_delete(branch):
            return None
        if branch.type == "test_command":
            return None if branch.parent and branch.parent.type == "negated_command" else branch
        test = branch.named_children[0] if branch.type in _STARTS_AFTER else None
        return None if test is None or mentions(test, r"^\[|<<") else test

    def can_leave_out(self, statement: Node) -> bool:
        stays = re.match(_STAYS, text_of(statement)) or _may_delete(statement)
        return super().can_leave_out(statement) and not stays and not _is_redirected(statement)

    def result_of(self, statement: Node) -> Node | None:
        """What a function prints is what it gives."""
        is_printed = statement.type == "command" and name_of(statement) in _PRINTS
        return statement if is_printed else None

    def empty(self, value: Node) -> str | None:
        """Not nothing, which even `[ -n "$output" ]` would notice."""
        return None if value.text == b"echo 0" else "echo 0"

    def other_literal(self, literal: Node) -> str | None:
        text, parent = text_of(literal), literal.parent
        around = [each.type for each in above(literal)]
        is_printed = parent is not None and name_of(parent) in _PRINTS
        is_compared = "test_command" in around or "arithmetic_expansion" in around
        is_risky = _may_delete(literal) or "command_substitution" in around
        if "file_redirect" in around or (is_risky and not (is_printed or is_compared)):
            return None
        if literal.type == "heredoc_body":
            return f"X{text}"
        if literal.type in ("word", "concatenation", "expansion"):
            is_value = is_printed or around[0] == "variable_assignment"
            return f"X{text}" if is_value and not text.startswith("-") else None
        return super().other_literal(literal)

    def swallowed_in(self, node: Node) -> Node | None:
        is_ignored = node.type == "list" and node.children[1].type == "||"
        return (
            node.children[-1] if is_ignored and node.children[-1].text in (b"true", b":") else None
        )

    def tracer(self, root: Node, name: str) -> list[Splice]:
        start = next((n.start_byte for n in root.children if n.type != "comment"), root.end_byte)
        return [at(start, _TRACER.replace("NAME", name))]

    def call(self, name: str, number: int) -> str:
        return f"{name} {number} && :"  # so that `set -e` takes no notice of its status

    def before(self, statement: Node, call: str) -> Around | None:
        is_code = statement.is_named and statement.type != "comment"
        if not is_code or mentions(statement, r"\A(@test|\})|\A.*PIPESTATUS"):
            return None
        if statement.parent and statement.parent.type == "list":
            if mentions(statement, "<<"):
                return None
            return at(statement.start_byte, f"{{ {call}; "), at(statement.end_byte, "; }")
        return at(statement.start_byte, f"{call}; "), None

    def on_entry(self, body: Node, call: str) -> Around | None:
        if body.parent and body.parent.type == "list":
            return self.before(body, call)
        is_group = body.children[0].type in ("{", "(") and not mentions(body, "PIPESTATUS")
        return (at(body.start_byte + 1, f" {call}; "), None) if is_group else None


def _is_redirected(statement: Node) -> bool:
    """The grammar gives the redirection in `a && b >file` to the whole list."""
    body = field_of(statement, "body")
    return body is not None and body.type != "command"


def _may_delete(node: Node) -> bool:
    return mentions([node, *above(node)][-1], _DELETES)
