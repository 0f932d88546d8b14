"""The source and statements of C and C++. A file whose macros the grammar cannot read has none."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from typing import TYPE_CHECKING, ClassVar

from reverdict.ecosystems.braces import Braces
from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.grammar import (
    LEVEL,
    NO_TEST,
    TRACE_FILE,
    Around,
    at,
    mentions,
    next_number,
)
from reverdict.ecosystems.language import Definition, Splice
from reverdict.ecosystems.members import Members
from reverdict.ecosystems.syntax import above, field_of, name_of, parse, text_of
from reverdict.workspace.text import decode

if TYPE_CHECKING:
    from tree_sitter import Node

_WARNINGS = words("""pragmas unknown-warning-option pedantic declaration-after-statement
    misleading-indentation reserved-identifier unsafe-buffer-usage""")
_QUIET = "".join(f'#pragma GCC diagnostic ignored "-W{name}"\n' for name in _WARNINGS)
_TRACER = f"""
#ifndef NAME_traced
#define NAME_traced
{_QUIET}#define NAME_text(word) #word
#define NAME_symbol(prefix, name) __asm__(NAME_text(prefix) name)
extern int NAME_open(const char *, int, ...) NAME_symbol(__USER_LABEL_PREFIX__, "open");
extern long NAME_write(int, const void *, unsigned long) NAME_symbol(__USER_LABEL_PREFIX__, "write");
extern int NAME_close(int) NAME_symbol(__USER_LABEL_PREFIX__, "close");
__attribute__((weak, visibility("hidden"))) void NAME(unsigned, const char *, unsigned long);
void NAME(unsigned NAME_number, const char *NAME_line, unsigned long NAME_size) {{
    static char NAME_seen[1 << 18];
    int NAME_file;
    if (NAME_number < sizeof NAME_seen
        && __atomic_test_and_set(&NAME_seen[NAME_number], __ATOMIC_RELAXED)) return;
    NAME_file = NAME_open("{TRACE_FILE}", {os.O_WRONLY | os.O_APPEND | os.O_CREAT}, 0600);
    if (NAME_file < 0) return;
    NAME_write(NAME_file, NAME_line, NAME_size);
    NAME_close(NAME_file);
}}
#endif
"""  # noqa: E501
"""It includes no header, which would fix the feature macros before the file has set them."""
_CONDITIONALS = words("preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef")
_LINKAGE = re.compile(
    rb"(?m)^#\s*if(?:def\s+__cplusplus|\s+defined\s*\(__cplusplus\))\s*"
    rb'(?:extern\s+"C"\s*\{|\})[ \t]*(?:/\*[^*\n]*\*/|//[^\n\\]*)?\s*#\s*endif\b'
)
"""The brackets in it pair across conditionals, which no grammar can follow, so it is skipped."""
_ARITHMETIC = r"(\w+::)?(\w*(int|char|long|short|signed|size)[\w ]*|[bB]ool|_Bool|double|float)"
_MACRO_TEST = re.compile(
    r'(?ms)^(?:\w*TEST\w*|Test|SCENARIO)\s*\(\s*(?:(\w+)\s*,\s*)?(?:(\w+)|"([^"\n]+)")[^{};]*\{'
    r"(?:[^\n]*\}$|.*?^\})"
)


class CGrammar(Braces):
    functions, wrappers = ("function_definition",), ("template_declaration",)
    holders: ClassVar = dict.fromkeys(words("class_specifier struct_specifier"), "name")
    blocks = words("compound_statement case_statement")
    lists = words("translation_unit declaration_list field_declaration_list enumerator_list")
    lone = words("""if_statement else_clause for_statement for_range_loop while_statement
        do_statement""")
    clauses = words("else_clause access_specifier")
    strings = words("string_literal raw_string_literal char_literal")
    numbers = words("number_literal preproc_arg")
    effects = words("""call_expression assignment_expression update_expression throw_statement
        continue_statement goto_statement""")
    declares = r"#\s*(include|pragma\s+once)\b|using\s+(namespace\s+)?[\w:]+;|_?[sS]tatic_assert\b"
    logs = (
        r"(fprintf\(\s*stderr|perror\(|syslog\(|assert\(|(std::)?(cerr|clog)\b|spdlog::)"
        rf"|(\w+_)?(LOG|log)_?{LEVEL}\s*\(|[DV]?LOG\(|\(void\) *\w+;"
    )
    raises = r"throw\b|(abort|errx?|die|fatal)\("
    crashes = r"\AException: |Segmentation fault|Floating point exception|terminate called after"

    def is_statement(self, node: Node, parent: Node) -> bool:
        if parent.type not in _CONDITIONALS:
            return super().is_statement(node, parent)
        is_heading = node in map(parent.child_by_field_name, ("name", "condition"))
        return node.is_named and not is_heading and node.type not in self.blocks

    def name_of(self, function: Node) -> str:
        name = field_of(_declarator(function), "declarator") or field_of(function, "declarator")
        return re.sub(r"<[^<>]*>(?=::)|\s", "", text_of(name)).replace("::", ".")

    def body_of(self, function: Node) -> Node | None:
        tries = (each for each in function.named_children if each.type == "try_statement")
        return field_of(next(tries, function), "body")

    def only_declares(self, statement: Node) -> bool:
        if statement.type == "preproc_def":  # an include guard
            guard = statement.parent
            is_guard = guard is not None and name_of(guard) == name_of(statement)
            return is_guard and not field_of(statement, "value")
        named = field_of(_declarator(statement), "declarator")
        is_function = named is not None and named.type != "parenthesized_declarator"
        is_prototype = is_function and "declaration" in statement.type
        if is_prototype and not self.function_around(statement):
            return not mentions(statement, r"=(?! *0;)|\bvirtual\b(?!.*= *0;)")
        return super().only_declares(statement)

    def is_directive(self, statement: Node) -> bool:
        if statement.type in _CONDITIONALS:
            return True
        is_flag = statement.type == "preproc_def" and not field_of(statement, "value")
        is_directive = is_flag or statement.type in ("preproc_call", "comment")
        return is_directive and not self.only_declares(statement)

    def can_leave_out(self, statement: Node) -> bool:
        """No ordinary test can notice that memory is not freed."""
        return super().can_leave_out(statement) and not mentions(statement, r"\Afree\(")

    def condition_of(self, branch: Node) -> Node | None:
        test = super().condition_of(branch)
        inner = field_of(test, "value") if test and test.type == "condition_clause" else test
        return None if inner and inner.type == "declaration" else inner

    def other_literal(self, literal: Node) -> str | None:
        if literal.type != "preproc_arg":
            return super().other_literal(literal)
        if not literal.parent or literal.parent.type == "preproc_call":
            return None
        text = text_of(literal)
        for found in re.finditer(r'"|(?<![\w.])\d\w*|(?<= )\S{1,2}(?= )', text):
            if (
                other := '"X'
                if found[0] == '"'
                else next_number(found[0]) or self.swaps.get(found[0])
            ):
                return text[: found.start()] + other + text[found.end() :]
        return None

    def empty_of(self, holder: Node, value: str) -> str | None:
        kind, declarator = (
            text_of(field_of(holder, "type")),
            text_of(field_of(holder, "declarator")),
        )
        if declarator.startswith("*"):
            return '(char *)""' if kind == "char" else "0"
        if declarator.startswith("&") or kind in ("auto", "void"):
            return None
        if re.fullmatch(_ARITHMETIC, kind):
            return f"!{value}"
        return "{}" if re.search(r"::|<", kind) else f"({kind}){{0}}"

    def tracer(self, root: Node, name: str) -> list[Splice]:
        line = f"#line {root.start_point[0] + 1}\n"
        return [at(root.start_byte, _TRACER.replace("NAME", name) + line)]

    def call(self, name: str, number: int) -> str:
        line = f"{number} {NO_TEST}"
        return f'{name}({number}, "{line}\\n", {len(line) + 1})'

    def before(self, statement: Node, call: str) -> Around | None:
        parent = statement.parent
        if not parent or re.match("preproc|comment", statement.type) or not self._runs(statement):
            return None
        if statement.type == "labeled_statement" and parent.type in self.blocks:
            return at(statement.children[1].end_byte, f" {call}; "), None
        if parent.type in _CONDITIONALS:
            return at(statement.start_byte, f"{call}; "), None
        return super().before(statement, call)

    def on_entry(self, body: Node, call: str) -> Around | None:
        return super().on_entry(body, call) if self._runs(body) else None

    def _runs(self, node: Node) -> bool:
        """Whether it is in a function, which the compiler is not the one to run."""
        function = self.function_around(node)
        around = next((each for each in above(node) if each.type not in _CONDITIONALS), node)
        if function is None or around.type in self.lists:
            return False
        return not any(each.text in (b"constexpr", b"consteval") for each in function.children)


def _declarator(node: Node) -> Node | None:
    """That of a function, behind any `*` and `&`."""
    inner = field_of(node, "declarator")
    while inner and inner.type in ("pointer_declarator", "reference_declarator"):
        inner = inner.named_children[-1]
    return inner if inner and inner.type == "function_declarator" else None


class C(Members):
    compiled = needs_test_files = True
    statements = CGrammar
    directives = r"\\\s*$|\?\?/"
    """A comment that may go on into the next line."""
    loading = r"^\s*#\s*include"

    def root(self, content: bytes) -> Node:
        """A header does not say which of the two languages it is in."""
        edges = [
            0,
            *(at for each in _LINKAGE.finditer(content) for at in each.span()),
            len(content),
        ]
        spans = tuple(zip(edges[::2], edges[1::2], strict=True))
        root = parse(self._grammar, content, spans)
        return parse("tree_sitter_cpp:language", content, spans) if root.has_error else root

    def shape(self, content: bytes, without: Collection[str] = ()) -> str | None:
        shape = super().shape(content, without)
        return shape and f"{shape} {len(_LINKAGE.findall(content))}"

    def is_inert(self, node: Node) -> bool:
        """Not a last comma, which gives a macro one more argument."""
        is_in_call = node.type == "," and node.parent and node.parent.type == "argument_list"
        return not is_in_call and super().is_inert(node)

    def is_private(self, function: Node) -> bool:
        """`##` can make its name, and an attribute can have it called."""
        header, file = self.header_of(function), [*above(function)][-1]
        is_local = "static" in header.split() and not self.owners_of(function)
        return (
            is_local
            and not re.search(r"__attribute|\[\[|inline", header)
            and not mentions(file, "##")
        )

    def tests(self, content: bytes) -> list[Definition]:
        """Those that a macro makes are found in the text, as the grammar reads few of them."""
        text = decode(content)
        return super().tests(content) + [
            Definition(t[2] or t[3], t[1] or "", text.count("\n", 0, t.start()) + 1, t[0])
            for t in _MACRO_TEST.finditer(text)
        ]

    def test_name(self, function: Node) -> str:
        name = self.grammar.name_of(function)
        return name if name.startswith("test") else ""
