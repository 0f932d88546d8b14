"""Java's source and statements."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.braces import Braces
from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.grammar import LEVEL, NO_TEST, TRACE_FILE, Around, at
from reverdict.ecosystems.language import Binding, Splice
from reverdict.ecosystems.members import Members
from reverdict.ecosystems.syntax import field_of, name_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TRACER = f"""
final class NAME {{
    private static final java.util.BitSet SEEN = new java.util.BitSet();

    static synchronized void ran(int number) {{
        if (SEEN.get(number)) return;
        SEEN.set(number);
        try (java.io.OutputStream file = new java.io.FileOutputStream("{TRACE_FILE}", true)) {{
            file.write((number + " {NO_TEST}\\n").getBytes("UTF-8"));
        }} catch (java.io.IOException ignored) {{
        }}
    }}
}}
"""
_NUMBERS = {
    **{name: name.lower() for name in words("Long Short Byte Double Float")},
    **{name: name for name in words("int long short byte double float char")},
    "Integer": "int",
}
_EMPTY = {
    **dict.fromkeys(words("List Collection Iterable"), "java.util.Collections.emptyList()"),
    **{name: f"java.util.Collections.empty{name}()" for name in ("Set", "Map")},
    **{"Optional": "java.util.Optional.empty()", "Stream": "java.util.stream.Stream.empty()"},
}
_FOR_THE_COMPILER = words("Override SuppressWarnings SafeVarargs")
_TEST = r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b|\bvoid test"
_CALLED_UNNAMED = r"@|\b(read|write)(Object\w*|Resolve|Replace)\("


class JavaGrammar(Braces):
    functions = words("method_declaration constructor_declaration compact_constructor_declaration")
    holders: ClassVar = {
        **{f"{kind}_declaration": "name" for kind in words("class interface enum record")},
        "enum_constant": "name",
    }
    blocks = words("block constructor_body switch_block_statement_group")
    lists = words("program class_body interface_body enum_body enum_body_declarations")
    lone = words("if_statement for_statement enhanced_for_statement while_statement do_statement")
    clauses = words("switch_label enum_body_declarations")
    strings = words("string_literal character_literal")
    numbers = words("""decimal_integer_literal hex_integer_literal octal_integer_literal
        binary_integer_literal decimal_floating_point_literal hex_floating_point_literal""")
    constants = words("true false null_literal")
    effects = words("""method_invocation assignment_expression update_expression throw_statement
        continue_statement""")
    declares = r"(package|import)\b|[\w ]* serialVersionUID\b"
    logs = (
        rf"(this\.)?(?i:log|logger)\.(log|(at)?{LEVEL})\("
        r"|System\.err\.print|\w+\.printStackTrace\(|assert\b"
        r"|[\w ]* (Logger|Log) \w+ ="
    )
    wording = rf"{Braces.wording}|requireNonNull\(\w+, *$"
    crashes = r"\A([a-z]\w*\.)+[A-Z][\w$]+(: |\Z)"

    def is_statement(self, node: Node, parent: Node) -> bool:
        is_arm = parent.type == "switch_rule" and node.type.endswith("_statement")
        return is_arm or super().is_statement(node, parent)

    def only_declares(self, statement: Node) -> bool:
        """An annotation may be all that a framework makes an abstract method from."""
        is_abstract = statement.type == "method_declaration" and not self.body_of(statement)
        is_plain = is_abstract and "@" not in text_of(statement)
        return is_plain or super().only_declares(statement)

    def empty_of(self, holder: Node, value: str) -> str | None:
        kind = re.sub(r"<.*>$", "", text_of(field_of(holder, "type"))).rpartition(".")[2]
        if kind in _NUMBERS:
            return f"({_NUMBERS[kind]}) ({value} == 0 ? 1 : 0)"
        if kind.lower() == "boolean":
            return f"!{value}"
        if kind == "String":
            return f'("".equals({value}) ? "X" : "")'
        is_empty = re.search(r"\b(empty\w*|of)\(\)\)$", value)
        return None if is_empty or kind == "var" else _EMPTY.get(kind, "null")

    def tracer(self, root: Node, name: str) -> list[Splice]:
        return [at(root.end_byte, _TRACER.replace("NAME", name))]

    def call(self, name: str, number: int) -> str:
        return f"{name}.ran({number})"

    def before(self, statement: Node, call: str) -> Around | None:
        if statement.type == "explicit_constructor_invocation":  # which must come first
            return at(statement.end_byte, f" {call}; "), None
        if self._is_value_of_a_switch(statement):
            return at(statement.start_byte, f"{{ {call}; yield "), at(statement.end_byte, " }")
        return super().before(statement, call)

    def on_entry(self, body: Node, call: str) -> Around | None:
        first = (n for n in body.named_children if n.type == "explicit_constructor_invocation")
        return next((self.before(each, call) for each in first), super().on_entry(body, call))

    def _is_value_of_a_switch(self, statement: Node) -> bool:
        arm = statement.parent
        if not (arm and arm.type == "switch_rule" and statement.type == "expression_statement"):
            return False
        switch = arm.parent and arm.parent.parent
        return not (switch and switch.parent and self.is_statement(switch, switch.parent))


class Java(Members):
    compiled = needs_test_files = has_namespaces = True
    statements = JavaGrammar
    declarations = ("import_declaration",)
    directives = r"\\u+00(0[aAdD]|2[aAfF])|^//(DEPS|JAVA|SOURCES|FILES)|^///usr"
    """The compiler reads escapes first, so one can end a comment. JBang reads the others."""

    def is_inert(self, node: Node) -> bool:
        if node.type == "modifiers":
            return all(map(self.is_inert, node.children))
        is_hint = node.type.endswith("annotation") and name_of(node) in _FOR_THE_COMPILER
        return is_hint or super().is_inert(node)

    def declared(self, node: Node, path: str) -> list[Binding]:
        if node.type != "import_declaration":
            return super().declared(node, path)
        text = " ".join(text_of(node).rstrip("; ").split())
        name = text if text.endswith("*") else text.rpartition(".")[2]
        return [Binding(name, path, text=text)]

    def is_private(self, function: Node) -> bool:
        header = self.header_of(function)
        is_method = function.type == "method_declaration" and not re.search(_CALLED_UNNAMED, header)
        return is_method and "private" in header.split()

    def test_name(self, function: Node) -> str:
        return name_of(function) if re.search(_TEST, self.header_of(function)) else ""
