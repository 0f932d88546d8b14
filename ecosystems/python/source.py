"""A Python file, parsed, with the means to rewrite parts of it and leave the rest as it is."""

import ast
import io
import tokenize
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from reverdict.ecosystems.language import Splice, spliced
from reverdict.ecosystems.tree_cache import tree_cache

Function = ast.FunctionDef | ast.AsyncFunctionDef
Scope = ast.Module | ast.ClassDef | Function
Node = ast.stmt | ast.expr


@dataclass(frozen=True, eq=False)
class Source:
    utf8: bytes
    """`ast` counts columns in UTF-8, whatever the file's encoding."""
    encoding: str
    tree: ast.Module
    """Shared, so never to be changed."""
    line_starts: tuple[int, ...]

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return list(ast.walk(self.tree))

    def fresh_tree(self) -> ast.Module:
        return _parse(self.utf8.decode())

    def fresh(self, definition: ast.ClassDef | Function) -> ast.AST:
        start, end = self.span(definition)
        lines = self.utf8[self.utf8.rfind(b"\n", 0, start) + 1 : end]
        return next(definitions(_parse(standing_alone(lines).decode())))[1]

    def span(self, node: Node) -> tuple[int, int]:
        """With its decorators."""
        start = self.line_starts[node.lineno - 1] + node.col_offset
        if decorators := getattr(node, "decorator_list", None):
            start = self.utf8.rindex(b"@", 0, self.span(decorators[0])[0])
        last = node.end_lineno or node.lineno
        return start, self.line_starts[last - 1] + (node.end_col_offset or 0)

    def text(self, node: Node) -> str:
        start, end = self.span(node)
        return self.utf8[start:end].decode()

    def replacing(self, node: Node, text: str) -> Splice:
        return Splice(*self.span(node), text.encode())

    def rewritten(self, splices: Iterable[Splice]) -> bytes:
        return spliced(self.utf8, splices).decode().encode(self.encoding, "backslashreplace")


@tree_cache
def parse(content: bytes) -> Source | None:
    try:
        encoding, _ = tokenize.detect_encoding(io.BytesIO(content).readline)
        text = content.decode(encoding)
        tree = _parse(text)
    except (SyntaxError, ValueError, RecursionError):
        return None
    utf8 = text.encode()
    starts = accumulate(map(len, utf8.splitlines(keepends=True)), initial=0)
    return Source(utf8, encoding, tree, tuple(starts))


def standing_alone(lines: bytes) -> bytes:
    """They may be indented."""
    return b"if True:\n" + lines if lines.startswith((b" ", b"\t")) else lines


def docstring(scope: Scope) -> ast.Expr | None:
    first = scope.body[0] if scope.body else None
    return first if isinstance(first, ast.Expr) and is_bare_string(first) else None


def is_bare_string(node: ast.AST) -> bool:
    value = node.value if isinstance(node, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def definitions(node: ast.AST, above: str = "") -> Iterator[tuple[str, ast.ClassDef | Function]]:
    """Classes, functions and methods by dotted name, those under `if` and `try` too."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ClassDef | Function):
            yield above + child.name, child
            if isinstance(child, ast.ClassDef):
                yield from definitions(child, f"{above}{child.name}.")
        elif isinstance(child, ast.stmt | ast.ExceptHandler):
            yield from definitions(child, above)


def statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth. Far quicker than a walk, as it enters no expression."""
    for field in ("body", "handlers", "cases", "orelse", "finalbody"):
        for child in getattr(node, field, ()):
            yield child
            yield from statements(child)


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):  # such as for an invalid escape
        return ast.parse(text)
