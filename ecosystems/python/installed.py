"""Whether what a check's Python has installed is what the project states, and no other copy."""

import json
import os
import posixpath
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from reverdict.ecosystems.ecosystem import Ask, Checkout
from reverdict.ecosystems.python.language import PYTHON
from reverdict.ecosystems.tables import Table, load, lookup, table
from reverdict.fsm.checks import Check
from reverdict.fsm.review.change import ChangedFile, Kind
from reverdict.workspace.text import decode

_ASK_ORIGIN = """
import importlib.util, os, sys
sys.path[:] = filter(None, sys.path)
origin = getattr(importlib.util.find_spec(sys.argv[1]), "origin", None) or ""
is_other = origin.endswith(".py") and not os.path.samefile(origin, sys.argv[2])
print(json.dumps(origin if is_other else ""))
"""
_ASK_VERSIONS = """
import importlib.metadata, platform
found = {d.metadata["Name"]: d.version for d in list(importlib.metadata.distributions())[::-1]}
print(json.dumps({"versions": found, "python": platform.python_version()}, separators=",:"))
"""
_INSTALLS_FOR_ITSELF = re.compile(r"\b(tox|nox|hatch|poetry run|pipenv run|pdm run|docker)\b")
_QUOTED = r"""(['"])[/.$][^;&|'"]*/{}\1"""
"""A whole path in quotes, as it must be if it holds a space."""
_NAME = r"(?:python[\d.]*|pytest)"
_PYTHON = re.compile(rf"""{_QUOTED.format(_NAME)}|(?:\\ |[^\s;&|()'"=])*\b{_NAME}(?=\s|$)""")
_ACTIVATE = re.compile(rf"{_QUOTED.format('bin/activate')}|(?:\\ |\S)+/bin/activate")
_NEEDED = re.compile(r"(^|/)(requirements|[-_/.]|base|common|main|prod\w*|test\w*)+\.(txt|in)$")
"""Other lists are for tools, such as a type checker, that the tests can do without."""

_Stated = tuple[str, bool]
"""A PEP 508 line, and whether it may be missing. It must not be there in another version."""


async def other_copy(tree: Checkout, file: ChangedFile) -> str | None:
    if not file.path.endswith(".py"):
        return None
    top = PYTHON.top_of_package(file.path, tree.files)
    module = PurePosixPath(top).parent.name if top else PurePosixPath(file.path).stem
    for check in tree.checks if top not in tree.loaded else ():
        if origin := await _origin(tree.ask, check, module, top or file.path):
            return str(origin)
    return None


async def shadowed(ask: Ask, check: Check, kinds: Mapping[str, Kind]) -> str | None:
    """Asks after each of the project's top packages and modules."""
    tops = {}
    for path, kind in kinds.items():
        file = PurePosixPath(path)
        place = file.parent if file.name == "__init__.py" else file.with_suffix("")
        is_top = posixpath.normpath(f"{place.parent}/__init__.py") not in kinds and (
            file.name == "__init__.py" or place.parent.name in ("", "src", "lib")
        )
        if file.suffix == ".py" and is_top and kind is Kind.SOURCE:
            tops[place.name] = path
    for module, path in tops.items():
        if origin := await _origin(ask, check, module, path):
            return f"its Python has another copy of {module}, at {origin}"
    return None


async def unmet(tree: Checkout, path: str, old: bytes, new: bytes) -> list[str]:
    before = set(_stated(path, old))
    added = [each for each in dict.fromkeys(_stated(path, new)) if each not in before]
    asked = [await _ask(tree.ask, check, _ASK_VERSIONS) for check in tree.checks if added]
    whys = ([_why_unmet(*each, answer) for answer in asked if answer] for each in added)
    return [str(why[0]) for why in whys if why and all(why)]


async def _origin(ask: Ask, check: Check, module: str, file: str) -> Any:
    """Where the check's Python finds that module, if that is not this file of the folder."""
    if not module.isidentifier() or module in sys.stdlib_module_names:
        return None
    return await _ask(ask, check, _ASK_ORIGIN, module, os.path.relpath(file, check.cwd))


async def _ask(ask: Ask, check: Check, code: str, *args: str) -> Any:
    """In isolation, as the interpreter and its start-up files may have come with the change."""
    if _INSTALLS_FOR_ITSELF.search(check.command):
        return None
    command = f"{python_of(check.command)} {shlex.join(['-c', f'import json{code}', *args])}"
    output = await ask(Check(id=check.id, command=command, cwd=check.cwd, gate=True))
    for line in reversed(output.splitlines()):
        with suppress(ValueError):
            return json.loads(line)
    return None


def _why_unmet(line: str, optional: bool, answer: Mapping[str, Any]) -> str | None:
    from packaging import requirements, utils

    try:
        wanted = requirements.Requirement(line.strip())
    except requirements.InvalidRequirement:  # an option, a path or a blank line
        return None
    python = answer["python"]
    here = {"python_full_version": python, "python_version": ".".join(python.split(".")[:2])}
    try:
        if wanted.marker and not wanted.marker.evaluate({**here, "extra": ""}):
            return None
    except (KeyError, ValueError):  # it depends on which groups were asked for
        return None
    versions = {utils.canonicalize_name(name): v for name, v in answer["versions"].items()}
    version = versions.get(utils.canonicalize_name(wanted.name))
    if version is None:
        return None if optional else f"{wanted}, which is not installed"
    if wanted.specifier.contains(version, prereleases=True):
        return None
    return f"{wanted}, but {version} is installed"


def python_of(command: str) -> str:
    """The shell word for the Python that a command runs."""
    if activated := _ACTIVATE.search(command):
        return activated[0].replace("/bin/activate", "/bin/python")
    if "uv run" in command:
        return ".venv/bin/python"
    named = _PYTHON.search(command)
    word = named[0] if named else "python3"
    is_pytest = word.rstrip("'\"").endswith("pytest")
    return f'"$(dirname "$(command -v {word})")/python3"' if is_pytest else word


def _stated(path: str, content: bytes) -> Iterator[_Stated]:
    name = posixpath.basename(path)
    if name in ("pyproject.toml", "setup.cfg"):
        yield from _in_project(load(path, content))
    elif name in ("uv.lock", "poetry.lock", "pdm.lock"):
        yield from _in_lock(load(path, content).get("package", []))
    elif name.startswith("pylock."):
        yield from _in_lock(load(path, content).get("packages", []))
    elif name.endswith((".txt", ".in")):
        optional = not _NEEDED.search(path) or bool(re.search(r"(^|/)(docs?|examples?)/", path))
        for line in decode(content).splitlines():
            yield re.sub(r"(^|\s)(#|--|\\).*", "", line), optional


def _in_project(project: Table) -> Iterator[_Stated]:
    needed = lookup(project, "project", "dependencies") or []
    needed = needed or (lookup(project, "options", "install_requires") or "").splitlines()
    yield from ((line, False) for line in needed if isinstance(line, str))
    for key in (("project", "optional-dependencies"), ("dependency-groups",)):
        for group in table(project, *key).values():
            yield from ((line, True) for line in group if isinstance(line, str))
    for name, allowed in table(project, "tool", "poetry", "dependencies").items():
        if name != "python" and isinstance(allowed, str):
            specifier = re.sub(r"^[\^~](?!=)", ">=", re.sub(r"^(?=\d)", "==", allowed))
            yield name + specifier.removeprefix("*"), False


def _in_lock(packages: list[Table]) -> Iterator[_Stated]:
    names = [package.get("name") for package in packages]
    for package in packages:
        is_local = {"editable", "virtual", "directory"} & table(package, "source").keys()
        # One that is locked twice has a version for each Python or platform.
        marker = _marker_of(package)
        if (
            (marker or names.count(package.get("name")) == 1)
            and "version" in package
            and not is_local
        ):
            yield f"{package['name']}=={package['version']}{marker and '; '}{marker}", True


def _marker_of(package: Table) -> str:
    """uv lists them, Poetry may give one for each group, and PDM gives one."""
    given = package.get("resolution-markers") or package.get("markers") or package.get("marker")
    given = [*given.values()] if isinstance(given, dict) else given
    return " or ".join(f"({each})" for each in ([given] if isinstance(given, str) else given or ()))


def packages(root: Path) -> Iterator[str]:
    program = shutil.which("python") or shutil.which("python3")
    own = [root / name for name in (".venv", "venv") if (root / name / "pyvenv.cfg").is_file()]
    for prefix in [*own, *([Path(program).parents[1]] if program else [])][:1]:
        for record in prefix.glob("lib/python3*/*-packages/*.dist-info"):
            yield " ".join(record.stem.rsplit("-", 1))
