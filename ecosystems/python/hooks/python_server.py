"""Keeps a runner up between trials, and forks it for each. `checks/server.py` is the other end.

It stops either before any of the project is imported, or once the tests are collected. In the
second case the functions of each edited file get their new code in place.
"""

# ruff: noqa: PTH109, PTH118, PTH123, PTH208
from __future__ import annotations

import gc
import marshal
import os
import sys
from collections import defaultdict
from importlib import invalidate_caches
from os.path import join, realpath
from types import CodeType, FunctionType
from typing import Any

CANNOT = 99
"""The exit code of a fork that could not take on its edits."""


class Forker:
    def __init__(self, shared: str, compiled_once: Any) -> None:
        """Before the runner takes hold of the output, and before the project can patch anything."""
        self.folder, self.compiled_once = join(shared, "server"), compiled_once
        with open(join(self.folder, "scripts"), "rb") as stream:
            self.launch, self.supervisor = map(self.script, marshal.load(stream))
        for number, name in enumerate(("stdout", "stderr"), start=1):
            file = os.open(join(self.folder, name), os.O_WRONLY | os.O_APPEND)
            os.dup2(file, number)
            os.close(file)

    def script(self, path: str) -> dict[str, Any]:
        names = {"__name__": "reverdict_script"}
        with open(path, "rb") as source:
            exec(self.compiled(source.read(), path), names)
        return names

    def compiled(self, source: bytes, name: str) -> Any:
        return self.compiled_once(
            source, name, lambda: compile(source, name, "exec", dont_inherit=True)
        )

    def serve(self, *, swaps: bool) -> bool:
        """Returns True in each fork, and at last False in this process."""
        if len(os.listdir("/proc/self/task")) > 1 or self.supervisor["reap"]()[1]:
            return False  # a fork would have none of its threads or children
        self.supervisor["adopt_orphans"]()
        loaded, cwd = live_functions() if swaps else loaded_files(), os.getcwd()
        gc.freeze()
        with open(join(self.folder, "begin"), "rb", 0) as begin:
            self.say("ready")
            while begin.read(1):
                with open(join(self.folder, "orders"), "rb") as stream:
                    tree, env, changed = marshal.load(stream)
                self.launch["lay_again"](tree)
                pid = os.fork()
                if pid == 0:
                    self.become_trial(cwd, env)
                    if not self.take_on(changed, loaded, swaps=swaps):
                        os._exit(CANNOT)
                    return True
                code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
                self.supervisor["kill_all"](pid)
                self.say("cannot" if code == CANNOT else str(code))
        return False

    def say(self, word: str) -> None:
        with open(join(self.folder, "done"), "wb", 0) as done:
            done.write(word.encode())

    def become_trial(self, cwd: str, env: dict[str, str | None]) -> None:
        os.setsid()
        os.chdir(cwd)
        invalidate_caches()
        for name, value in env.items():
            os.environ.pop(name, None)
            if value is not None:
                os.environ[name] = value

    def take_on(
        self, changed: dict[str, tuple[bytes, bytes]], loaded: dict[str, Any], *, swaps: bool
    ) -> bool:
        """`changed` has the content that each file was loaded with, and what it now holds."""
        if not swaps:
            folders = tuple(f"{path}/" for path in changed)
            return not any(file in changed or file.startswith(folders) for file in loaded)
        for path, contents in changed.items():
            for name, functions in loaded.get(path, {}).items():
                try:
                    new_code = dict(paired(*(self.compiled(each, name) for each in contents)))
                except Exception:
                    return False
                for function in functions:
                    function.__code__ = new_code.get(function.__code__, function.__code__)
        return True


def loaded_files() -> dict[str, Any]:
    files = (getattr(module, "__file__", None) for module in list(sys.modules.values()))
    return dict.fromkeys(realpath(file) for file in files if file)


def live_functions() -> dict[str, Any]:
    """By the real path of their file, and then by the name under which that was compiled."""
    by_name = defaultdict(list)
    for each in gc.get_objects():
        if type(each) is FunctionType:
            by_name[each.__code__.co_filename].append(each)
    found: dict[str, Any] = defaultdict(dict)
    for name, functions in by_name.items():
        found[realpath(name)][name] = functions
    return found


def paired(old: CodeType, new: CodeType) -> Any:
    """Each code object with the one that can take its place. One that has none stays as it is."""
    before, after = inner_code(old), inner_code(new)
    for name, codes in before.items():
        for number, was in enumerate(codes if len(codes) == len(after[name]) else ()):
            now = after[name][number]
            if signature(was) == signature(now):
                yield was, now
            yield from paired(was, now)


def inner_code(code: CodeType) -> dict[str, list[CodeType]]:
    found = defaultdict(list)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            found[constant.co_name].append(constant)
    return found


def signature(code: CodeType) -> object:
    arguments = code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]
    return code.co_flags, code.co_freevars, arguments
