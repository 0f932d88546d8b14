"""Go's statements."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.grammar import (
    NO_TEST,
    TRACE_FILE,
    Grammar,
    at,
    mentions,
)
from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.syntax import text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TRACER = f"""

var NAMEseen NAMEsync.Map

func NAME(number int) {{
	if _, seen := NAMEseen.LoadOrStore(number, true); seen {{
		return
	}}
	flags := NAMEos.O_WRONLY | NAMEos.O_APPEND | NAMEos.O_CREATE
	if file, err := NAMEos.OpenFile("{TRACE_FILE}", flags, 0600); err == nil {{
		file.WriteString(NAMEconv.Itoa(number) + " {NO_TEST}\\n")
		file.Close()
	}}
}}
"""


class GoGrammar(Grammar):
    functions = ("function_declaration", "method_declaration", "func_literal")
    holders: ClassVar = {"method_declaration": "receiver"}
    blocks, lists, lone = ("block", "statement_list"), ("source_file",), ("if_statement",)
    strings = ("interpreted_string_literal", "raw_string_literal", "rune_literal")
    numbers = ("int_literal", "float_literal")
    effects = (
        *("call_expression", "assignment_statement", "inc_statement", "dec_statement"),
        *("send_statement", "continue_statement"),
    )
    declares = r"(package|import)\b|type \w+ interface\b|var \w+ [\w.*\[\]]+$"
    logs = r"(\w+\.)?(log|slog|logger|klog)\.(?!Fatal|Panic)\w+\("
    raises = r"panic\("
    wording = r"(errors\.New|Errorf)\(\s*$"
    words_an_error = (
        r"func \([^()]+\) Error\(\) string \{\s*return "
        r'("[^"]*"|\w+\.\w+|fmt\.Sprintf\("[^"]*"(,\s*\w+\.\w+)*,?\s*\))\s*\}'
    )
    crashes = r"(?:\A|\n)\s*panic: "

    def swallowed_in(self, node: Node) -> Node | None:
        test = text_of(node.child_by_field_name("condition")) if node.type == "if_statement" else ""
        body = node.child_by_field_name("consequence") if test == "err != nil" else None
        passes_on = r"(?i)\breturn\b.*err|=.*\berr|<- *err|panic|fatal|exit|\.error\("
        return None if body is None or mentions(body, passes_on) else body

    def empty(self, value: Node) -> str | None:
        function = value.parent
        while function and function.type not in self.functions:
            function = function.parent
        result = function and function.child_by_field_name("result")
        if result is None or result.type == "parameter_list" or text_of(value) == "nil":
            return None
        # The value is still worked out, or what it uses would be unused, which does not compile.
        kind = text_of(result)
        return f"func({kind}) {kind} {{ return *new({kind}) }}({text_of(value)})"

    def tracer(self, root: Node, name: str) -> list[Splice]:
        package = next(node for node in root.children if node.type == "package_clause")
        imports = f'; import ({name}os "os"; {name}sync "sync"; {name}conv "strconv")'
        return [at(package.end_byte, imports), at(root.end_byte, _TRACER.replace("NAME", name))]
