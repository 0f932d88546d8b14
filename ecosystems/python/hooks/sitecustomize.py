"""Loaded by every Python that a check starts. It imports nothing until a test runner is imported.

It runs in the project's interpreter, so it keeps to Python 3.7 and its standard library.
"""

# ruff: noqa: PTH100, PTH118, PTH119, PTH120
from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
CODE = os.environ.get("REVERDICT_CACHE", "")
IS_TRIAL = "REVERDICT_TRIAL" in os.environ
OPEN = open
WATCHED = {"_pytest.config": "watch_pytest", "unittest.runner": "watch_unittest"}


class Finder:
    """Lets the usual finders load a runner, then hands its module to `python_journal.py`."""

    def __init__(self) -> None:
        self.busy = False
        self.journal: dict[str, Any] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in WATCHED or self.busy:
            return None
        from importlib.util import find_spec

        self.busy = True
        try:
            spec: Any = find_spec(name)
        finally:
            self.busy = False
        if spec and hasattr(spec.loader, "path"):  # a loader of this one file, not a shared one
            execute = spec.loader.exec_module

            def execute_and_watch(module: Any) -> None:
                execute(module)
                self.watch(name, module)

            spec.loader.exec_module = execute_and_watch
        return spec

    def watch(self, name: str, module: Any) -> None:
        self.journal = self.journal or loaded("python_journal.py")
        self.journal[WATCHED[name]](module)


def loaded(hook: str) -> dict[str, Any]:
    """What a file beside this one defines. It is no module, so that no test can see it."""
    path = os.path.join(HERE, hook)
    names = {"__name__": hook, "__file__": path, "compiled_once": compiled_once, "loaded": loaded}
    with OPEN(path, "rb") as stream:
        source = stream.read()
    exec(compiled_once(source, hook, lambda: compile(source, hook, "exec")), names)
    return names


def keep_library_bytecode() -> None:
    """The project's bytecode is cached afresh for each check. Installed libraries keep theirs."""
    machinery: Any = sys.modules["_frozen_importlib_external"]
    usual = machinery.cache_from_source
    standard = os.path.dirname(os.__file__) + os.sep

    def cache_from_source(path: Any, *args: Any, **kwargs: Any) -> Any:
        cached, source = usual(path, *args, **kwargs), os.fspath(path)
        if (
            source.startswith(standard)
            or "/site-packages/" in source
            or "/dist-packages/" in source
        ):
            return os.path.join(os.path.dirname(source), "__pycache__", os.path.basename(cached))
        return cached

    machinery.cache_from_source = cache_from_source


def compiled_once(source: bytes, name: str, compile_it: Any) -> Any:
    """Trials use the code that was compiled before, by its content. A check itself only adds."""
    if not CODE:
        return compile_it()
    import _imp
    import marshal

    key = b"\0".join((os.fsencode(f"{name} {sys.version} {sys.flags.optimize}"), source))
    file = os.path.join(CODE, _imp.source_hash(1, key).hex() + _imp.source_hash(2, key).hex())
    try:
        if IS_TRIAL:
            with OPEN(file, "rb") as kept:
                return marshal.loads(kept.read())
    except (OSError, ValueError, EOFError):  # not there, or still being written
        pass
    code = compile_it()
    try:
        with OPEN(file, "xb") as new:
            new.write(marshal.dumps(code))
    except (OSError, ValueError):
        pass
    return code


def share_code_between_trials() -> None:
    loader: Any = sys.modules["_frozen_importlib_external"].SourceFileLoader
    usual = loader.source_to_code

    def source_to_code(self: Any, data: Any, path: Any, *args: Any, **kwargs: Any) -> Any:
        if type(data) is not bytes or kwargs.get("_optimize", -1) != -1:
            return usual(self, data, path, *args, **kwargs)
        return compiled_once(data, str(path), lambda: usual(self, data, path, *args, **kwargs))

    loader.source_to_code = source_to_code


def load_the_one_we_shadow() -> None:
    """The copy route's `sitecustomize` takes this text too, so it needs only `os` and `sys`."""
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != here]
    ours = sys.modules.pop(__name__)
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if error.name != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault(__name__, ours)


if __name__ == "sitecustomize":
    if "REVERDICT_SERVES" in os.environ:  # until its first test, it only builds up what it keeps
        __import__("gc").disable()
    keep_library_bytecode()
    if CODE:
        share_code_between_trials()
    if not os.environ.get("REVERDICT_INSIDE"):
        sys.meta_path.insert(0, Finder())
    load_the_one_we_shadow()
