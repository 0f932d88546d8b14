"""PHP's source and statements."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.braces import Braces
from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.grammar import LEVEL, NO_TEST, TRACE_FILE, Around, at, mentions
from reverdict.ecosystems.language import spliced
from reverdict.ecosystems.members import Members
from reverdict.ecosystems.syntax import above, field_of, name_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_EMPTIED = (
    r"(static fn($v) => \is_bool($v) ? !$v : (\is_array($v) ? ($v ? [] : [1]) : (\is_string($v)"
    r" ? ($v === '' ? 'X' : '') : (\is_object($v) ? new \stdClass : ($v ? 0 : 1)))))"
)
_NO_CODE_BEFORE = re.compile(r"text|php_|namespace|declare|.*_declaration$|function_definition")
_PROSE_TAGS = """param return var throws see since deprecated author copyright license link todo
    package subpackage internal api example inheritdoc property method template extends implements
    mixin uses version category phpstan psalm phpcs codecoverageignore noinspection"""


class PhpGrammar(Braces):
    functions = words("function_definition method_declaration")
    lambdas = words("anonymous_function arrow_function")
    holders: ClassVar = {f"{k}_declaration": "name" for k in words("class trait interface enum")}
    blocks = words("program compound_statement colon_block case_statement default_statement")
    lists = words("declaration_list enum_declaration_list")
    lone = words("""if_statement else_clause else_if_clause for_statement foreach_statement
        while_statement do_statement""")
    clauses = words("else_clause else_if_clause php_tag")
    strings = words("string encapsed_string heredoc nowdoc shell_command_expression text")
    numbers, constants = words("integer float"), words("boolean null")
    branches = words("if elseif ?")
    quotes_matter = r"[\\$]|^[^'\"]"
    effects = words("""function_call_expression member_call_expression scoped_call_expression
        nullsafe_member_call_expression assignment_expression augmented_assignment_expression
        update_expression throw_expression echo_statement unset_statement continue_statement""")
    swaps: ClassVar = {**Braces.swaps, "and": "or", "or": "and"}
    declares = r"namespace [\w\\]+;|(require|include)_once\b"
    logs = (
        rf"((\$this->|\$|self::\$)log(ger)?\??->|\\?Log::)(log|{LEVEL})\(|\\?(error_log|assert)\("
    )
    raises = r"throw\b|\\?trigger_error\("
    crashes = r"\A(?!PHPUnit\\)(\w+\\)+\w+: |\nTests: \d+, Assertions: \d+, Errors: \d+(?!\d|, F)"

    def is_name(self, token: Node) -> bool:
        return token.type == "name"

    def only_declares(self, statement: Node) -> bool:
        is_abstract = statement.type == "method_declaration" and not self.body_of(statement)
        is_import = statement.type == "namespace_use_declaration"
        return is_abstract or is_import or super().only_declares(statement)

    def is_directive(self, statement: Node) -> bool:
        return statement.type in ("comment", "declare_statement", "text", "text_interpolation")

    def can_leave_out(self, statement: Node) -> bool:
        return not _is_echoed(statement) and super().can_leave_out(statement)

    def other_literal(self, literal: Node) -> str | None:
        text = text_of(literal)
        if any(each.type == "declare_statement" for each in above(literal)):
            return None
        if literal.type in ("heredoc", "nowdoc"):
            return re.sub(r"\n[ \t]*", r"\g<0>X", text, count=1) if text.count("\n") > 1 else None
        return f"X{text}" if literal.type == "text" else super().other_literal(literal)

    def result_of(self, statement: Node) -> Node | None:
        first = statement.named_children[0] if statement.named_children else None
        if first and first.type == "assignment_expression":
            return field_of(first, "right")
        return first if _is_echoed(statement) else super().result_of(statement)

    def empty(self, value: Node) -> str | None:
        is_literal = value.type in (*self.numbers, *self.strings, *self.constants)
        return None if is_literal else f"{_EMPTIED}({text_of(value)})"

    def call(self, name: str, number: int) -> str:
        """Whole in each place, as no function can be declared before a namespace is."""
        write = rf"""\file_put_contents('{TRACE_FILE}', "{number} {NO_TEST}\n", \FILE_APPEND)"""
        return rf"\defined('{name}_{number}') || \define('{name}_{number}', {write})"

    def before(self, statement: Node, call: str) -> Around | None:
        is_barred = _NO_CODE_BEFORE.match(statement.type) or _is_echoed(statement)
        return None if is_barred else super().before(statement, call)


def _is_echoed(statement: Node) -> bool:
    """As in `<?= $name ?>`."""
    return text_of(statement.prev_sibling).endswith("<?=")


class Php(Members):
    has_namespaces = True
    statements = PhpGrammar
    directives = rf"(?is)\A/\*\*.*?(?<![\w{{])@(?!(?:{'|'.join(words(_PROSE_TAGS))})(?![\w\\(]))\w"
    """Frameworks read routes, columns and tests from tags in a doc comment."""
    loading = r"\b(require|include)(_once)?\b"

    def shape(self, content: bytes, without: Collection[str] = ()) -> str | None:
        """With the white space outside its tags, which is printed and which the grammar skips."""
        shape, outside = (
            super().shape(content, without),
            re.findall(rb"(?:\A|\?>\n?)(\s*)", content),
        )
        return shape and f"{shape} {outside}"

    def is_private(self, function: Node) -> bool:
        file = [*above(function)][-1]
        is_called_unnamed = name_of(function).startswith("__") or mentions(file, r"(->|::)[${]")
        return self.header_of(function).startswith("private ") and not is_called_unnamed

    def test_name(self, function: Node) -> str:
        name, header = name_of(function), self.header_of(function)
        is_marked = re.search(r"#\[[\w\\]*Test\]", header) or "@test" in text_of(
            function.prev_sibling
        )
        return name if name.startswith("test") or is_marked else ""

    def marked(self, content: bytes, mark: str) -> bytes | None:
        quoted = re.sub(r"['\\]", r"\\\g<0>", mark)
        code, start = rf" \touch('{quoted}'); ", None
        for node in self.root(content).children:
            if node.type == "namespace_definition" and (body := field_of(node, "body")):
                start = body.start_byte + 1
            elif (
                node.type in ("declare_statement", "namespace_definition") or node.text == b"<?php"
            ):
                start = node.end_byte
                continue
            if node.type not in ("comment", "text"):
                break
        if start is None:  # a closing tag takes the line break after it
            return f"<?php{code}?>\n".encode() + content
        return spliced(content, [at(start, code)])
