"""The statements of JavaScript and TypeScript."""

from __future__ import annotations

from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.grammar import (
    NO_TEST,
    TRACE_FILE,
    Around,
    Grammar,
    at,
    mentions,
)
from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.syntax import Syntax, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_TRACER = f"""
function NAME(n) {{
  try {{
    const p = globalThis.process, seen = NAME.seen || (NAME.seen = {{}});
    if (seen[n]) return;
    seen[n] = true;
    const fs = p.getBuiltinModule ? p.getBuiltinModule("fs") : require("fs");
    fs.appendFileSync("{TRACE_FILE}", n + " {NO_TEST}\\n");
  }} catch (e) {{}}
}}
"""
_WHOLE_CALL = (
    "void (() => { try { const g = globalThis; if (!g.NAME) { g.NAME = true; "
    f'g.process.getBuiltinModule("fs").appendFileSync("{TRACE_FILE}", "NUMBER {NO_TEST}\\n"); '
    "} } catch (e) {} })()"
)
_EMPTIED = "v => !v ? 1 : Array.isArray(v) ? [] : Object(v) === v ? {} : v.constructor('')"
"""Never null, which even `toBeDefined` or `not.toBeNull` would notice."""


class JavaScriptGrammar(Grammar):
    functions = (
        *("function_declaration", "generator_function_declaration", "method_definition"),
        *("function_expression", "generator_function", "arrow_function"),
    )
    holders: ClassVar = {
        **{"class_declaration": "name", "abstract_class_declaration": "name", "pair": "key"},
        **{"variable_declarator": "name", "assignment_expression": "left"},
        **{"field_definition": "property", "public_field_definition": "name"},
    }
    wrappers = (
        *("export_statement", "expression_statement", "lexical_declaration"),
        *("variable_declaration",),
    )
    blocks = ("program", "statement_block", "switch_case", "switch_default")
    lists = ("class_body",)
    lone = ("if_statement", "else_clause", "for_statement", "for_in_statement", "while_statement")
    clauses = ("else_clause", "hash_bang_line")
    strings, numbers = ("string", "template_string", "regex"), ("number",)
    effects = (
        *("call_expression", "await_expression", "augmented_assignment_expression"),
        *("assignment_expression", "update_expression", "throw_statement", "continue_statement"),
    )
    nothing, negation = ";", "(!({}))"
    declares = (
        r"""import[\s{*"']|export\s+(\{|\*)|["']use \w+["']|(break|debugger)\b"""
        r"|(const|let|var)\s[^=]*=\s*require\([^()]*\)[\w.]*;?$|(let|var) [\w, ]+;?$"
        r"|(module\.exports[\w.]*|exports\.\w+)\s*=\s*(\w+|\{[\w\s,]*\});?$|export default \w+;?$"
    )
    logs = r"(this\.)?(console|log|logger)\.\w+\(|debug\("
    raises = r"throw\b"
    wording = r"(Error\(|\b(description|describe|help|message): *)\s*$"
    crashes = r"\A(?!.*(?i:assert|expect))\w*Error\b|\A(Cannot read prop|\S+ is not iterable)"

    _is_in_component = False
    """Its scripts have no scope in common, in which a function could be defined for all."""

    @classmethod
    def in_components(cls, *languages: Syntax) -> dict[str, Grammar]:
        grammars = {each.name: cls(each.root, each.is_inert) for each in languages}
        for grammar in grammars.values():
            grammar._is_in_component = True
        return {**grammars}

    def is_statement(self, node: Node, parent: Node) -> bool:
        if parent.type == "switch_case":
            return node.is_named and node != parent.child_by_field_name("value")
        return super().is_statement(node, parent)

    def swallowed_in(self, node: Node) -> Node | None:
        is_caught = node.type == "catch_clause"
        if node.type in self.functions and (call := node.parent and node.parent.parent):
            is_caught = text_of(call.child_by_field_name("function")).endswith(".catch")
        passes_on = r"\b(throw|reject|next|done|callback|cb)\b"
        return (
            node.child_by_field_name("body")
            if is_caught and not mentions(node, passes_on)
            else None
        )

    def empty(self, value: Node) -> str | None:
        # By `eval`, whose type is `any`, so that a runner that checks types still runs it.
        is_empty = value.type in ("undefined", "null")
        return None if is_empty else f'eval("{_EMPTIED}")(({text_of(value)}))'

    def result_of(self, statement: Node) -> Node | None:
        if statement.parent and statement.parent.type == "arrow_function":
            return statement
        first = statement.named_children[0] if statement.named_children else None
        is_declared = first is not None and first.type == "variable_declarator"
        return (
            first.child_by_field_name("value")
            if first and is_declared
            else super().result_of(statement)
        )

    def call(self, name: str, number: int) -> str:
        if not self._is_in_component:
            return super().call(name, number)
        return _WHOLE_CALL.replace("NAME", f"{name}_{number}").replace("NUMBER", str(number))

    def tracer(self, root: Node, name: str) -> list[Splice]:
        if self._is_in_component:
            return []
        code = (node for node in root.children if node.type not in ("comment", "hash_bang_line"))
        start = next((node.start_byte for node in code), root.end_byte)
        unchecked = at(start, "\n/* eslint-disable */\n// @ts-nocheck\n")
        return [unchecked, at(root.end_byte, _TRACER.replace("NAME", name))]

    def before(self, statement: Node, call: str) -> Around | None:
        if statement.parent and statement.parent.type == "arrow_function":
            return at(statement.start_byte, f"({call}, "), at(statement.end_byte, ")")
        return super().before(statement, call)
