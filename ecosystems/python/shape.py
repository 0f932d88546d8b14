"""What a Python file does, with what makes no difference to that taken out."""

import ast
import re
from collections import Counter
from collections.abc import Collection, Iterable
from functools import lru_cache

from reverdict.ecosystems.python.source import (
    Function,
    Source,
    definitions,
    is_bare_string,
    statements,
)

_INERT_DECORATORS = {"property", "staticmethod", "classmethod", "cached_property", "abstractmethod"}
_DIRECTIVE = re.compile(r"(?m)\A#!.*|^# /// \w+\s(?:#.*\n)*?# ///|^#\s*(?:cython|distutils):.*")
_TYPE_MAKERS = {"TypeVar", "ParamSpec", "TypeVarTuple"}
_TYPING_MODULES = {"typing", "typing_extensions", "collections.abc", "__future__"}


@lru_cache(maxsize=8)
def shape(source: Source, without: frozenset[str]) -> str:
    return _directives(source) + ast.dump(_Plain(without).visit(source.fresh_tree()))


def names_and_strings(source: Source) -> str:
    """One on each line. What is looked up in something else comes after a dot."""
    lines = []
    for node in ast.walk(_Plain(()).visit(source.fresh_tree())):
        is_label = isinstance(node, ast.ImportFrom | ast.alias | ast.keyword)
        form = " . {} =" if is_label else " . {}" if isinstance(node, ast.Attribute) else "{}"
        for _, value in ast.iter_fields(node):
            values = value if isinstance(value, list) else [value]
            lines += [form.format(each) for each in values if isinstance(each, str)]
    return "".join(f"{line}\n" for line in lines)


def types(source: Source) -> list[str]:
    found = re.findall(r"#\s*(?:type|mypy|pyright):.*", source.utf8.decode())
    for node in statements(source.tree):
        arguments = ast.iter_child_nodes(node.args) if isinstance(node, Function) else ()
        hints = (getattr(each, "annotation", None) for each in (node, *arguments))
        found += map(ast.dump, filter(None, (*hints, getattr(node, "returns", None))))
        if isinstance(node, ast.If) and last_name(node.test) == "TYPE_CHECKING":
            found.append(ast.dump(node))
    return found


def _directives(source: Source) -> str:
    """The comments that say how the file is to be run."""
    encoding = source.encoding.removesuffix("-sig").replace("utf8", "utf-8")
    found = _DIRECTIVE.findall(source.utf8.decode().replace("\r\n", "\n"))
    return "".join(f"{line}\n" for line in found + [encoding] * (encoding != "utf-8"))


@lru_cache(maxsize=8)
def untyped_shape(source: Source) -> str:
    """Annotations in a class body or on a decorated function stay: libraries act on those."""
    plain = _Plain(()).visit(source.fresh_tree())
    used_before = uses_in(ast.walk(plain))
    tree = _Untyped().visit(plain)
    used = uses_in(ast.walk(tree))
    tree.body = [node for node in tree.body if not _only_for_types(node, used)]
    used = uses_in(ast.walk(tree))
    unused = {
        key_of(alias)
        for node in tree.body
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
        if not used[_bound(alias)] and (used_before[_bound(alias)] or _is_typing(node, alias))
    }
    return _directives(source) + ast.dump(_Plain(unused).visit(tree))


@lru_cache(maxsize=8)
def differ(old: Source, new: Source) -> bool:
    """Whether a function is new, or does something else than it did."""
    before = dict(definitions(old.tree))
    for name, node in dict(definitions(new.tree)).items():
        if name not in before:
            if node in new.tree.body:
                return True
        elif isinstance(node, Function) and new.text(node) != old.text(was := before[name]):
            both = new.fresh(node), old.fresh(was)
            bare = (_Untyped().visit(_Plain(()).visit(each)) for each in both)
            if len({ast.dump(_Plain(()).visit(each)) for each in bare if each}) > 1:
                return True
    return False


class _Plain(ast.NodeTransformer):
    """Drops docstrings, `pass`, and the named definitions. Sorts each run of imports."""

    def __init__(self, without: Collection[str]) -> None:
        self.without = without
        self.above = ""

    def generic_visit(self, node: ast.AST) -> ast.AST:
        outer = self.above
        if isinstance(node, ast.ClassDef | Function):
            self.above += f"{node.name}." if isinstance(node, ast.ClassDef) else "()."
        super().generic_visit(node)
        if isinstance(body := getattr(node, "body", None), list):
            kept = [each for each in body if not self._drops(each)]
            body[:] = self._with_sorted_imports(kept)
        self.above = outer
        return node

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        return ast.Constant(node.value)  # without the `u` of u"text"

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        if assigned(node) == "__all__" and isinstance(node.value, ast.List | ast.Tuple):
            listed = [e for e in node.value.elts if getattr(e, "value", None) not in self.without]
            node.value = ast.List(sorted(listed, key=ast.dump), ast.Load())
        return self.generic_visit(node)

    def _drops(self, node: ast.stmt) -> bool:
        if is_bare_string(node) or isinstance(node, ast.Pass):
            return True
        name = node.name if isinstance(node, ast.ClassDef | Function) else assigned(node)
        return name is not None and self.above + name in self.without

    def _with_sorted_imports(self, body: list[ast.stmt]) -> list[ast.stmt]:
        done: list[ast.stmt] = []
        run: list[ast.stmt] = []
        for node in body:
            if not isinstance(node, ast.Import | ast.ImportFrom):
                done += [*_in_order(run), node]
                run = []
                continue
            for alias in node.names:
                if self.above + key_of(alias) not in self.without:
                    run.append(type(node)(**{**vars(node), "names": [alias]}))
        return [*done, *_in_order(run)]


def _in_order(imports: list[ast.stmt]) -> list[ast.stmt]:
    """Sorted, unless the order decides which of two imports a name ends up with."""
    names = [alias.asname or alias.name for node in imports for alias in vars(node)["names"]]
    order_matters = "*" in names or len(set(names)) < len(names)
    return imports if order_matters else sorted(imports, key=ast.dump)


class _Untyped(ast.NodeTransformer):
    def __init__(self) -> None:
        self.in_class = False

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        return self._within(node, in_class=True)

    def visit_FunctionDef(self, node: Function) -> ast.AST | None:
        if "overload" in map(last_name, node.decorator_list):
            return None
        if _is_inert(node):
            node.returns = None
            for argument in ast.walk(node.args):
                if isinstance(argument, ast.arg):
                    argument.annotation = None
        return self._within(node, in_class=False)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST | None:
        return self.visit_FunctionDef(node)

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        if self.in_class:
            return node
        return ast.Assign([node.target], self.visit(node.value)) if node.value else None

    def visit_If(self, node: ast.If) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        return node.orelse if last_name(node.test) == "TYPE_CHECKING" else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        is_cast = ast.unparse(node.func) in ("typing.cast", "t.cast") and len(node.args) == 2
        return node.args[1] if is_cast else node

    def _within(self, node: ast.AST, *, in_class: bool) -> ast.AST:
        outer, self.in_class = self.in_class, in_class
        self.generic_visit(node)
        self.in_class = outer
        return node


def _only_for_types(node: ast.stmt, uses: Counter[str]) -> bool:
    if not isinstance(node, ast.Assign) or not (name := assigned(node)) or uses[name]:
        return False
    makes_type = isinstance(node.value, ast.Call) and last_name(node.value.func) in _TYPE_MAKERS
    return makes_type or name == "TYPE_CHECKING"


def _is_typing(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> bool:
    module = node.module if isinstance(node, ast.ImportFrom) else alias.name
    return module in _TYPING_MODULES and (module != "__future__" or alias.name == "annotations")


def _is_inert(node: ast.ClassDef | Function) -> bool:
    inert = {"dataclass"} if isinstance(node, ast.ClassDef) else _INERT_DECORATORS
    return all(last_name(decorator) in inert for decorator in node.decorator_list)


def last_name(node: ast.expr) -> str:
    return ast.unparse(node.func if isinstance(node, ast.Call) else node).rpartition(".")[2]


def key_of(alias: ast.alias) -> str:
    """`import a.b` and `import a.c` bind one name, but load two modules."""
    return alias.asname or alias.name


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.split(".")[0]


def assigned(node: ast.stmt) -> str | None:
    match node:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            return name
    return None


def uses_in(nodes: Iterable[ast.AST]) -> Counter[str]:
    names = (node for node in nodes if isinstance(node, ast.Name))
    return Counter(name.id for name in names if isinstance(name.ctx, ast.Load))
