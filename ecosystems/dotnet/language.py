"""The source and statements of C#."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.braces import Braces
from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.grammar import LEVEL, NO_TEST, TRACE_FILE, Around, at, mentions
from reverdict.ecosystems.language import Splice
from reverdict.ecosystems.members import Members
from reverdict.ecosystems.syntax import above, field_of, name_of, text_of

if TYPE_CHECKING:
    from tree_sitter import Node

_QUIET = "\n#pragma warning disable\n"
_TRACER = f"""{_QUIET}
internal static class NAME
{{
    static readonly global::System.Collections.Hashtable Seen = new global::System.Collections.Hashtable();

    internal static void Ran(int number)
    {{
        lock (Seen)
            for (var tries = 0; tries < 200 && !Seen.Contains(number); tries++)
                try
                {{
                    var line = global::System.Text.Encoding.ASCII.GetBytes(number + " {NO_TEST}\\n");
                    using (var file = new global::System.IO.FileStream("{TRACE_FILE}",
                        global::System.IO.FileMode.Append, global::System.IO.FileAccess.Write,
                        global::System.IO.FileShare.None))
                        file.Write(line, 0, line.Length);
                    Seen[number] = true;
                }}
                catch (global::System.IO.IOException) {{ global::System.Threading.Thread.Sleep(5); }}
    }}
}}
"""  # noqa: E501
"""It locks the file, as .NET appends by seeking, and two test projects may run at once."""
_ARROW = "arrow_expression_clause"
_PROPERTIES = ("property_declaration", "indexer_declaration")
_NUMBERS = words("int uint long ulong short ushort byte sbyte double float decimal")
_TEST = r"[\[,]\s*[\w.]*(Fact|Theory|Test|TestCase\w*|TestMethod)\b"


class CSharpGrammar(Braces):
    functions = (
        *words("""method_declaration constructor_declaration destructor_declaration
        operator_declaration conversion_operator_declaration local_function_statement"""),
        *("accessor_declaration", *_PROPERTIES),
    )
    lambdas = words("lambda_expression anonymous_method_expression")
    holders: ClassVar = {f"{k}_declaration": "name" for k in words("class struct interface record")}
    blocks = words("block switch_section global_statement")
    lists = words("compilation_unit declaration_list enum_member_declaration_list")
    lone = words("""if_statement for_statement foreach_statement while_statement do_statement
        using_statement""")
    strings = words("""string_literal verbatim_string_literal raw_string_literal character_literal
        interpolated_string_expression""")
    numbers = words("integer_literal real_literal")
    constants = words("true false boolean_literal null_literal")
    effects = words("""invocation_expression assignment_expression postfix_unary_expression
        prefix_unary_expression await_expression throw_statement continue_statement""")
    declares = r"(global )?using (static )?[\w.]+;|namespace [\w.]+;"
    logs = (
        rf"(this\.)?_?(?i:log|logger)\??\.(Log|(Log)?({LEVEL}|Information))\("
        r"|(Debug|Trace|Console\.Error)\.\w+\("
    )
    raises = r"throw\b|\w+Exception\.ThrowIf"
    crashes = r"\A[\w.]+Exception : |\ATest method \S+ threw exception"

    def name_of(self, function: Node) -> str:
        if function.type == "accessor_declaration":
            owner = function.parent and function.parent.parent
            return f"{(owner and name_of(owner)) or 'this'}.{name_of(function)}"
        if "operator" in function.type:
            return f"operator {text_of(field_of(function, 'operator', 'type'))}"
        return "~" * function.type.startswith("destructor") + (name_of(function) or "this")

    def body_of(self, function: Node) -> Node | None:
        arrows = (each for each in function.children if each.type == _ARROW)
        arrow = next(arrows, None)
        return arrow.named_children[-1] if arrow else field_of(function, "body")

    def only_declares(self, statement: Node) -> bool:
        is_abstract = statement.type == "method_declaration" and not self.body_of(statement)
        is_plain = is_abstract and not mentions(statement, r"^\[|=")
        return is_plain or super().only_declares(statement)

    def is_directive(self, statement: Node) -> bool:
        return statement.type.startswith("preproc")

    def result_of(self, statement: Node) -> Node | None:
        function = _function_of_arrow(statement)
        if function is None:
            return super().result_of(statement)
        return statement if _returns(function) and "throw" not in statement.type else None

    def can_leave_out(self, statement: Node) -> bool:
        return not _function_of_arrow(statement) and super().can_leave_out(statement)

    def empty_of(self, holder: Node, value: str) -> str | None:
        kind = _type_of(holder)
        if kind in _NUMBERS:
            return f"({kind})({value} == 0 ? 1 : 0)"
        if kind == "bool":
            return f"!{value}"
        if kind.rstrip("?") == "string":
            return f'({value} == "" ? "X" : "")'
        if found := re.fullmatch(r"I?(?:ReadOnly)?(?:List|Collection|Enumerable)<(.*)>", kind):
            return f"new global::System.Collections.Generic.List<{found[1]}>()"
        return None if kind in ("var", "void", "Task", "ValueTask") else "default!"

    def tracer(self, root: Node, name: str) -> list[Splice]:
        return [at(root.start_byte, _QUIET), at(root.end_byte, _TRACER.replace("NAME", name))]

    def call(self, name: str, number: int) -> str:
        return f"{name}.Ran({number})"

    def before(self, statement: Node, call: str) -> Around | None:
        if statement.type.startswith("preproc"):
            return None
        function, arrow = _function_of_arrow(statement), statement.parent
        if not (function and arrow):
            return super().before(statement, call)
        opening, closing = ("{ get { ", " } }") if function.type in _PROPERTIES else ("{ ", " }")
        start = f"{opening}{call}; {'return ' * bool(self.result_of(statement))}"
        return Splice(*arrow.children[0].byte_range, start.encode()), at(function.end_byte, closing)

    def on_entry(self, body: Node, call: str) -> Around | None:
        return None if _function_of_arrow(body) else super().on_entry(body, call)


def _function_of_arrow(node: Node) -> Node | None:
    """If the node is all of its body, as in `int Twice(int n) => 2 * n;`."""
    return node.parent.parent if node.parent and node.parent.type == _ARROW else None


def _type_of(holder: Node) -> str:
    if holder.type == "accessor_declaration":
        owner = holder.parent and holder.parent.parent
        return _type_of(owner) if owner and name_of(holder) == "get" else "void"
    kind = text_of(field_of(holder, "returns", "type")) or "void"
    if not any(each.text == b"async" for each in holder.children):
        return kind
    return kind.partition("<")[2][:-1] or "void"


def _returns(function: Node) -> bool:
    return _type_of(function) != "void"


class CSharp(Members):
    compiled = needs_test_files = has_namespaces = True
    statements = CSharpGrammar

    def is_inert(self, node: Node) -> bool:
        if node.type == "preproc_pragma":
            return mentions(node, r"pragma\s+warning")
        return node.type in ("#", "preproc_region", "preproc_endregion") or super().is_inert(node)

    def is_private(self, function: Node) -> bool:
        """A framework may call it by an attribute, or by its name for a base class's sake."""
        owner = next((each for each in above(function) if each.type in self.grammar.holders), None)
        is_derived = owner is None or any(each.type == "base_list" for each in owner.children)
        header = self.header_of(function)
        is_method = function.type == "method_declaration" and name_of(function) != "Main"
        return is_method and not is_derived and bool(re.match(r"private (?!protected)", header))

    def test_name(self, function: Node) -> str:
        return name_of(function) if re.search(_TEST, self.header_of(function)) else ""
