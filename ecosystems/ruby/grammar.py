"""Ruby's statements. A block belongs to the method, or to the top level, that it is written in."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.grammar import LEVEL, NO_TEST, TRACE_FILE, Around, Grammar, at, mentions
from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.syntax import field_of, name_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TRACER = (
    "$NAME = ::Hash.new { |seen, number| "
    f"""::IO.write('{TRACE_FILE}', "#{{number}} {NO_TEST}\\n", mode: "a"); """
    "seen[number] = nil }\n"
)
_EMPTIED = (
    "->(v_) { case v_ when true, false then !v_ when nil, 0, '', [], {} then 1 "
    "when ::Numeric then 0 when ::String, ::Array, ::Hash then v_.class.new else ::Object.new end }"
)
_NO_CODE = words("comment heredoc_body uninterpreted empty_statement")
_BRANCHING = words("if unless elsif case when case_match in_clause begin rescue")
_MODIFIERS = words("if_modifier unless_modifier while_modifier until_modifier")
_VISIBILITY = r"(private|protected|public|module_function)(_constant|_class_method)?\b"


class RubyGrammar(Grammar):
    functions, wrappers = words("method singleton_method"), words("call argument_list")
    holders: ClassVar = {"class": "name", "module": "name"}
    blocks = words("program body_statement block_body then else do ensure begin end")
    lone, clauses = _MODIFIERS, ("rescue",)
    strings = words("""string regex simple_symbol delimited_symbol string_array symbol_array
        heredoc_body subshell character uninterpreted""")
    numbers = words("integer float")
    branches = words("if elsif unless ?")
    has_stubs = False
    quotes_matter = r"[\\#]|^[^'\"]"
    effects = words("call identifier assignment operator_assignment yield super next")
    nothing, negation = "::Object.new", "(!({}))"
    """Not nil, which even `refute_nil` would notice where it is a method's last statement."""
    swaps: ClassVar = {**Grammar.swaps, "and": "or", "or": "and", "..": "...", "...": ".."}
    declares = r"(require(_relative)?|autoload)\b|raise NotImplem"
    logs = rf"(Rails\.|@|self\.)?(log|logger)&?\.{LEVEL}\b|warn\b|(\$stderr|STDERR)\."
    raises = r"(raise|fail|abort)\b"
    wording = r"(Error\.new\(|\bdesc |\b(description|message): *)\s*$"
    crashes = r"\A(?!Minitest::Assertion|RSpec::|Test::Unit::|Mocha::)(\w+::)+\w+: "

    def is_statement(self, node: Node, parent: Node) -> bool:
        if node.type == "begin":
            return node.is_named and parent.type in self.blocks
        if parent.type in _MODIFIERS:
            return node == field_of(parent, "body")
        return super().is_statement(node, parent)

    def name_of(self, function: Node) -> str:
        return "self." * (function.type == "singleton_method") + name_of(function)

    def body_of(self, function: Node) -> Node | None:
        return field_of(function, "body") or function.children[-1]

    def is_name(self, token: Node) -> bool:
        return token.type in ("identifier", "constant") or token.type.endswith("_variable")

    def only_declares(self, statement: Node) -> bool:
        return statement.type == "call" and super().only_declares(statement)

    def can_leave_out(self, statement: Node) -> bool:
        """Nor a local's first value, without which its name would be missing."""
        left = field_of(statement, "left") if statement.type == "assignment" else None
        if (left and left.type in ("identifier", "constant")) or mentions(statement, "<<[-~A-Z]"):
            return False
        if statement.type == "identifier" and self._is_last(statement):
            return False  # most likely a local
        is_effect = statement.type in self.effects or _is_appending(statement)
        return is_effect and not re.match(_VISIBILITY, text_of(statement))

    def other_literal(self, literal: Node) -> str | None:
        text = text_of(literal)
        if literal.type == "heredoc_body":
            return re.sub(r"\n[ \t]*", r"\g<0>X", text, count=1) if text.count("\n") > 1 else None
        opening = re.match(r':"|:(?=\w)|%[a-zA-Z]?\W\s*(?=\w)', text)
        return (
            f"{opening[0]}X{text[opening.end() :]}" if opening else super().other_literal(literal)
        )

    def swallowed_in(self, node: Node) -> Node | None:
        if not node.is_named or node.type not in ("rescue", "rescue_modifier"):
            return None
        handler = node.children[-1]
        return None if mentions(handler, r"\b(raise|fail|throw|abort|exit|retry)\b") else handler

    def result_of(self, statement: Node) -> Node | None:
        if statement.type == "return":
            values = [each for child in statement.named_children for each in child.named_children]
            return values[0] if len(values) == 1 else None
        if statement.type in ("assignment", "operator_assignment"):
            value = field_of(statement, "right")
            return None if value and value.type.endswith("_list") else value
        is_value = statement.type not in (
            *_BRANCHING,
            *_MODIFIERS,
            *_NO_CODE,
            "while",
            "until",
            "for",
        )
        is_effect = _is_appending(statement) or re.match(self.raises, text_of(statement))
        return statement if is_value and not is_effect and self._is_last(statement) else None

    def _is_last(self, node: Node) -> bool:
        """Whether its value is that of a method."""
        while (parent := node.parent) and parent.type not in self.functions:
            if parent.type not in (*self.blocks, *_BRANCHING) or parent.type in ("do", "ensure"):
                return False
            later = (n for n in parent.named_children if n.start_byte >= node.end_byte)
            skipped = (*_NO_CODE, "rescue", "else", "ensure")
            if parent.type in self.blocks and any(each.type not in skipped for each in later):
                return False
            node = parent
        return parent is not None and name_of(parent) != "initialize"

    def empty(self, value: Node) -> str | None:
        is_literal = value.type in (*self.numbers, *self.strings, *self.constants)
        is_partial = re.search("splat|pair|heredoc|next|break|retry|redo", value.type)
        return None if is_literal or is_partial else f"{_EMPTIED}.(({text_of(value)}))"

    def tracer(self, root: Node, name: str) -> list[Splice]:
        return [at(start_of_code(root), _TRACER.replace("NAME", name))]

    def call(self, name: str, number: int) -> str:
        return f"${name}[{number}]"

    def before(self, statement: Node, call: str) -> Around | None:
        if statement.type in _NO_CODE or statement.parent is None:
            return None
        if statement.parent.type in self.blocks:
            return at(statement.start_byte, f"{call}; "), None
        return at(statement.start_byte, f"({call}; "), at(statement.end_byte, ")")

    def on_entry(self, body: Node, call: str) -> Around | None:
        if body.type in ("body_statement", "end"):
            return at(body.start_byte, f"{call}; "), None
        if not body.parent or body.parent.type != "rescue":
            return self.before(body, call)
        inner = body.named_children if body.type == "then" else []
        first = next((each for each in inner if each.type not in _NO_CODE), None)
        return self.before(first, call) if first else (at(body.end_byte, f"\n{call}"), None)


def _is_appending(node: Node) -> bool:
    return node.type == "binary" and text_of(field_of(node, "operator")) == "<<"


def start_of_code(root: Node) -> int:
    """After the comments that only count when they come first."""
    return next((n.start_byte for n in root.children if n.type != "comment"), root.end_byte)
