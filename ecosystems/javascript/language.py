"""JavaScript and TypeScript. Types are erased before the code runs, so they are no behaviour."""

from __future__ import annotations

import json
import re
from collections.abc import Collection
from functools import lru_cache, partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

import reverdict.ecosystems.javascript.bindings as bindings
from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.javascript.generated import all_skipped, makes_tests, makes_them_alone
from reverdict.ecosystems.javascript.subtests import arguments_of, callbacks
from reverdict.ecosystems.language import Binding, Definition, Splice, spliced
from reverdict.ecosystems.syntax import Syntax, line_of, replacing, text_of, walk

if TYPE_CHECKING:
    from tree_sitter import Node

_TYPES = {
    *("type_annotation", "type_arguments", "type_parameters", "type_alias_declaration"),
    *("interface_declaration", "ambient_declaration", "implements_clause", "function_signature"),
    *("method_signature", "abstract_method_signature", "index_signature", "asserts_annotation"),
    *("type_predicate_annotation", "override_modifier"),
}
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression")
_TEST_CALL = re.compile(r"[xf]?(it|test|specify)(\.(only|skip|todo|concurrent|serial|failing))*")
_SUITE_CALL = re.compile(r"[xf]?(describe|context|suite)(\.\w+)*")
_DIRECTIVE = re.compile(
    r"@jsx|@(no)?flow\b|\b(webpack|turbopack)[A-Z]\w+\s*:|@vite-ignore|[@#]__[A-Z_]+__|@ngInject"
    r"|@refresh |[#@] source(Mapping)?URL=|^//\s*#(if|else|endif)|==UserScript==|^// @bun\b"
)
_TYPE_COMMENT = re.compile(r"@ts-|^///\s*<|@\w+\s*\{")
_LOOKS = r"(?:className|data-(?:test-?id|test|cy|qa))="
"""With the names by which tests find an element."""
_MARK = """/* eslint-disable */
// prettier-ignore
// @ts-ignore
try { const p = globalThis.process; (p.getBuiltinModule ? p.getBuiltinModule("fs") : require("fs")).writeFileSync(%s, ""); } catch (e) {}
"""  # noqa: E501 (the comments before it cover one line)


class JavaScript(Syntax):
    index_name, has_modules = "index", True
    import_endings = words(".js .mjs .cjs .jsx .ts .tsx .json /index.js /index.ts")
    strings = ("string", "template_string")
    functions = ("function_declaration", "method_definition")
    declarations = bindings.DECLARATIONS

    def is_inert(self, node: Node) -> bool:
        if node.type == "comment":
            return not _DIRECTIVE.search(text_of(node))
        if node.type in (";", "empty_statement"):
            return node.parent is None or node.parent.type != "for_statement"
        if super().is_inert(node):
            return True
        if _is_vitest_block(node):
            return True
        if node.type == "export_statement" and (inner := node.child_by_field_name("declaration")):
            return inner.type in _TYPES
        if node.type in ("import_statement", "export_statement", "import_specifier"):
            return any(child.type == "type" for child in node.children)
        if node.type == "accessibility_modifier":  # on a parameter it makes a field
            return node.parent is not None and "parameter" not in node.parent.type
        return node.type in _TYPES and not _is_decorated(node)

    def parts(self, node: Node) -> list[Node | str]:
        inner = [child for child in node.named_children if not self.is_inert(child)]
        if node.type in (*_WRAPPERS, "non_null_expression") and inner:
            directives = [child for child in inner if child.type == "comment"]
            return [*directives, *[child for child in inner if child.type != "comment"][:1]]
        if node.type == "string":
            return [json.dumps(re.sub(r"""\\(["'])""", r"\1", text_of(node)[1:-1]))]
        if node.type in ("required_parameter", "optional_parameter"):
            return [child for child in node.children if child.type != "?"]
        if node.type in ("formal_parameters", "named_imports", "export_clause", "object"):
            # Without commas, so that an entry can be left out. `x => x` is `(x) => x`.
            in_arrow = node.parent is not None and node.parent.type == "arrow_function"
            is_bare = in_arrow and node.type == "formal_parameters"
            return [*inner] if is_bare else [f"({node.type}", *inner, ")"]
        return super().parts(node)

    def declared(self, node: Node, path: str) -> list[Binding]:
        return bindings.declared(node, path)

    def only_defines(self, content: bytes) -> bool:
        root = self.root(content)
        statements = (node for node in root.children if not self.is_inert(node))
        return not root.has_error and all(map(bindings.only_defines, statements))

    def types(self, content: bytes) -> object:
        """In TypeScript any word bears on them. Elsewhere they are written in comments."""
        leaves = (node for node in walk(self.root(content)) if not node.children)
        return [
            node.text
            for node in leaves
            if (_TYPE_COMMENT.search(text_of(node)) if node.type == "comment" else self._is_typed)
        ]

    @property
    def _is_typed(self) -> bool:
        return self.name != "javascript"

    def modules_meant(self, imported: str, importer: str) -> list[str]:
        """No package can have a name such as `@/`, so it is an alias that a bundler sets."""
        found = re.fullmatch(r"(?:[@~#]+/|\$(?=\w+/))(.+?)(?:/index)?", imported)
        if not found:
            return super().modules_meant(imported, importer)
        roots = PurePosixPath(importer).parents
        return [str(root / below / found[1]) for root in roots for below in ("", "src")]

    def imports(self, content: bytes) -> set[str]:
        found = set()
        for node in walk(self.root(content), self.is_inert):
            source = None if self.is_inert(node) else node.child_by_field_name("source")
            if _is_require(node):
                source = next((each for each in arguments_of(node) if each.type != "comment"), None)
            if source and source.type in self.strings:
                found.add(bindings.module_in(source))
        return found

    def tests(self, content: bytes) -> list[Definition]:
        return [
            Definition(title, _suite_of(node), line_of(node), text_of(node))
            for node in walk(self.root(content))
            if (title := _title(node, _TEST_CALL))
        ]

    def keeping(self, content: bytes, kept: Collection[Definition]) -> bytes:
        lines = {test.line for test in kept}
        others = [
            callee
            for node in walk(self.root(content), lambda node: bool(_title(node, _TEST_CALL)))
            if (callee := node.child_by_field_name("function")) and callee.text in (b"it", b"test")
            if line_of(node) not in lines and (_title(node, _TEST_CALL) or any(callbacks(node)))
        ]
        return spliced(content, [Splice(c.end_byte, c.end_byte, b".skip") for c in others])

    def makes_tests(self, content: bytes) -> bool:
        is_test, is_suite = (partial(_title, callee=each) for each in (_TEST_CALL, _SUITE_CALL))
        return makes_tests(self.root(content), is_test, is_suite)

    def makes_tests_alone(self, content: bytes) -> bool:
        return makes_them_alone(self.root(content))

    def listing(self, content: bytes) -> bytes:
        return all_skipped(self.root(content), content)

    def without_styles(self, content: bytes) -> bytes:
        nodes = walk(self.root(content)) if re.search(_LOOKS.encode(), content) else ()
        given = (node for node in nodes if node.type == "jsx_attribute")
        styles = (n for n in given if re.fullmatch(rf"""{_LOOKS}("[^"]*"|'[^']*')""", text_of(n)))
        return spliced(content, [replacing(node, b"") for node in styles])

    def inner_tests(self, content: bytes) -> object:
        return [text_of(node).split() for node in self._in_source_tests(content)]

    def with_tests(self, code: bytes, tests: bytes) -> bytes:
        bare = spliced(code, [replacing(node, b"") for node in self._in_source_tests(code)])
        return b"\n".join([bare, *(node.text or b"" for node in self._in_source_tests(tests))])

    def _in_source_tests(self, content: bytes) -> list[Node]:
        return [node for node in self.root(content).children if _is_vitest_block(node)]

    def marked(self, content: bytes, mark: str) -> bytes | None:
        root = self.root(content)
        # After the leading comments and directives, which only count when they come first.
        first = next((node for node in root.children if not _is_preamble(node)), None)
        at = first.start_byte if first else len(content)
        text = "\n" + _MARK % json.dumps(mark)
        return spliced(content, [Splice(at, at, text.encode())])


def _is_require(node: Node | None) -> bool:
    if node is None or node.type != "call_expression":
        return False
    return text_of(node.child_by_field_name("function")) in ("require", "import")


def _is_vitest_block(node: Node) -> bool:
    condition = node.child_by_field_name("condition") if node.type == "if_statement" else None
    return text_of(condition) == "(import.meta.vitest)"


def _is_preamble(node: Node) -> bool:
    is_directive = node.type == "expression_statement" and node.children[0].type == "string"
    return is_directive or node.type in ("comment", "hash_bang_line")


def _is_decorated(node: Node) -> bool:
    """Decorators can read the types of a class's members at run time."""
    above = node.parent
    while above and above.type not in ("class_declaration", "statement_block"):
        above = above.parent
    if above is None or above.type == "statement_block":
        return False
    exported = above.parent and above.parent.type == "export_statement"
    whole = above.parent if exported and above.parent else above
    return _has_decorator(whole)


@lru_cache(maxsize=16)
def _has_decorator(node: Node) -> bool:
    return b"@" in (node.text or b"") and any(each.type == "decorator" for each in walk(node))


def _title(node: Node, callee: re.Pattern[str]) -> str | None:
    if node.type != "call_expression":
        return None
    if not callee.fullmatch(text_of(node.child_by_field_name("function"))):
        return None
    first = next(iter(arguments_of(node)), None)
    if first is None or first.type not in ("string", "template_string"):
        return None
    return None if "${" in text_of(first) else re.sub(r"\\(.)", r"\1", text_of(first)[1:-1])


def _suite_of(node: Node) -> str:
    above = node.parent
    while above and not _title(above, _SUITE_CALL):
        above = above.parent
    return (_title(above, _SUITE_CALL) or "") if above else ""
