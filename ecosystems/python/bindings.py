"""The names that a Python file binds, and whether binding them does anything else."""

import ast
import builtins
import re
import sys
from collections.abc import Iterator
from functools import lru_cache

from reverdict.ecosystems.ecosystem import words
from reverdict.ecosystems.language import Binding
from reverdict.ecosystems.python.shape import assigned, key_of, last_name, uses_in
from reverdict.ecosystems.python.source import Function, Source, is_bare_string

_OWN_TOOLS = words("getLogger get_logger TypeVar ParamSpec TypeVarTuple")
"""What these make is for the file's own use, whatever its name."""
_PURE = {
    *_OWN_TOOLS,
    *words("""property staticmethod classmethod cached_property abstractmethod setter deleter cache
        lru_cache contextmanager asynccontextmanager overload final total_ordering unique wraps
        runtime_checkable dataclass field auto NewType namedtuple compile frozenset set dict list
        tuple object range len int float str Path Decimal timedelta defaultdict Lock partial"""),
}
_MARKS = re.compile(r"(pytest|unittest|mock|patch|mark|fixture)\b(?!.*\.start\(\))")
_KEPT_ON_PURPOSE = re.compile(r"#.*(noqa(?!:)|F401|unused-import|side.effect)", re.IGNORECASE)


@lru_cache(maxsize=256)
def bindings(source: Source, path: str) -> tuple[Binding, ...]:
    return tuple(_Module(source, path).bound(source.tree, ""))


def only_defines(source: Source) -> bool:
    return all(map(_Module(source, "").only_defines, source.tree.body))


def acts_of_tests(source: Source) -> list[str]:
    return [ast.unparse(each) for each in _acts_in(source.tree, _Module(source, ""))]


def _acts_in(scope: ast.AST, module: "_Module") -> Iterator[ast.AST]:
    for node in getattr(scope, "body", ()):
        evaluated: list[ast.AST] = []
        if isinstance(node, ast.ClassDef):
            evaluated = [*node.bases, *node.keywords]
            yield from _acts_in(node, module)
        elif isinstance(node, Function):
            evaluated = [node.args]
        elif assigned(node) and assigned(node) != "pytest_plugins":
            evaluated = [node]
        elif assigned(node) or not module.only_defines(node):
            yield node
        decorators = getattr(node, "decorator_list", [])
        inner = (each for one in (*evaluated, *decorators) for each in ast.walk(one))
        calls = (*decorators, *(each for each in inner if isinstance(each, ast.Call)))
        yield from (each for each in calls if not _only_marks(each))


def _only_marks(call: ast.expr) -> bool:
    return last_name(call) in _PURE or bool(_MARKS.match(ast.unparse(call)))


def module_of(node: ast.ImportFrom) -> str:
    start = ["."] + [".."] * (node.level - 1) if node.level else []
    return "/".join(start + (node.module.split(".") if node.module else []))


class _Module:
    def __init__(self, source: Source, path: str) -> None:
        self.source, self.path, nodes = source, path, source.nodes
        self.uses, self.lines = uses_in(nodes), source.utf8.splitlines()
        self.attributes = {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        self.exported = {
            each.value
            for node in source.tree.body
            if assigned(node) == "__all__"
            for each in ast.walk(node)
            if isinstance(each, ast.Constant)
        }
        # As in `getattr(self, f"_on_{event}")`, which reaches a name without spelling it.
        texts = (node.value for node in nodes if isinstance(node, ast.Constant))
        starts = (re.match(r"\w*[^\W_]_(?=$|[%{])", t) for t in texts if isinstance(t, str))
        looks_up = {"getattr", "globals", "vars", "dir"} & self.uses.keys()
        self.starts = tuple(found[0] for found in starts if found and looks_up)
        # Classes that do not keep track of their subclasses.
        self.plain = {*dir(builtins)}
        for node in source.tree.body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                self.plain |= {key_of(a) for a in node.names if _is_standard(node, a)}
            elif isinstance(node, ast.ClassDef) and self.only_defines(node):
                is_watching = "__init_subclass__" in (getattr(n, "name", "") for n in node.body)
                self.plain |= set() if is_watching else {node.name}

    def bound(self, scope: ast.AST, owner: str) -> Iterator[Binding]:
        bases = [last_name(base) for base in scope.bases] if isinstance(scope, ast.ClassDef) else []
        for node in _statements_of(scope):
            if isinstance(node, ast.Import | ast.ImportFrom):
                if not owner and getattr(node, "module", "") != "__future__":
                    yield from (self._imported(node, alias) for alias in node.names)
                continue
            name = node.name if isinstance(node, ast.ClassDef | Function) else assigned(node)
            if name is None or name in ("__all__", "__author__", "__metaclass__", "TYPE_CHECKING"):
                continue
            value = getattr(node, "value", None)
            is_tool = isinstance(value, ast.Call) and last_name(value) in _OWN_TOOLS
            is_hidden = name.startswith("_") and not name.endswith("_")
            is_private = (is_hidden or is_tool) and name not in self.exported
            # A member may override one that a library calls. What the file names is there for that.
            acts = bool(bases) or not self.only_defines(node)
            acts = acts and not (self.uses[name] or name in self.attributes)
            acts = acts or name.startswith(self.starts) or name.endswith("__")
            stand_ins = tuple(f"{base}.{name}" for base in bases)
            binding = Binding(name, "" if is_private else None, owner, acts, stand_ins)
            yield binding
            if isinstance(node, ast.ClassDef):
                yield from self.bound(node, binding.qualified)

    def _imported(self, node: ast.Import | ast.ImportFrom, alias: ast.alias) -> Binding:
        name, is_standard = key_of(alias), _is_standard(node, alias)
        first, *rest = name.split(".")
        is_used = name == "*" or bool(self.uses[first] and self.attributes.issuperset(rest))
        lines = self.lines[node.lineno - 1 : node.end_lineno]
        is_kept = not is_used and bool(_KEPT_ON_PURPOSE.search(b"\n".join(lines).decode()))
        is_public = name in self.exported or alias.asname == alias.name
        if isinstance(node, ast.Import):
            module, member = alias.name.replace(".", "/"), ""
        else:
            module, member = module_of(node), alias.name
            is_offered = self.path.endswith("__init__.py") and (name == "*" or not is_used)
            is_public |= (is_offered or is_kept) and not (is_standard or name.startswith("_"))
        return Binding(
            f"{module}/*" if name == "*" else name,
            None if is_public else "",
            acts=is_kept,
            text=ast.unparse(type(node)(**{**vars(node), "names": [alias]})),
            module=module,
            member=member,
            is_used=is_used,
            may_act=not (is_used or is_standard or member or alias.asname),
        )

    def only_defines(self, node: ast.AST) -> bool:
        if isinstance(node, ast.ClassDef | Function):
            if any(last_name(each) not in _PURE for each in node.decorator_list):
                return False
            if not isinstance(node, ast.ClassDef):
                return _is_pure(node.args)
            roots = {re.split(r"[.\[]", ast.unparse(base))[0] for base in node.bases}
            is_plain = roots <= self.plain and not node.keywords
            return is_plain and all(map(self.only_defines, node.body))
        if isinstance(node, ast.If | ast.Try):
            test = getattr(node, "test", ast.Constant(True))
            is_main = ast.unparse(test) == "__name__ == '__main__'"
            return is_main or (_is_pure(test) and all(map(self.only_defines, _statements_of(node))))
        if isinstance(node, ast.Expr):
            return is_bare_string(node) or _is_pure(node)
        if isinstance(node, ast.stmt) and assigned(node):
            return _is_pure(node)
        return isinstance(node, ast.Import | ast.ImportFrom | ast.Pass)


def _statements_of(scope: ast.AST) -> Iterator[ast.stmt]:
    """Those under `if` and `try` too."""
    for node in ast.iter_child_nodes(scope):
        if isinstance(node, ast.If | ast.Try | ast.ExceptHandler):
            yield from _statements_of(node)
        elif isinstance(node, ast.stmt):
            yield node


def _is_pure(node: ast.AST) -> bool:
    return all(last_name(each) in _PURE for each in ast.walk(node) if isinstance(each, ast.Call))


def _is_standard(node: ast.Import | ast.ImportFrom, alias: ast.alias) -> bool:
    module = module_of(node) if isinstance(node, ast.ImportFrom) else alias.name
    return re.split(r"[./]", module)[0] in sys.stdlib_module_names
