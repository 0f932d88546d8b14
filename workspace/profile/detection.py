"""Finds the projects in a folder, and joins their commands into one profile.

No program is run. With no runner in sight the test command is None, and a project that the test
command leaves out is named in the notes.
"""

import posixpath
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from reverdict.ecosystems import known
from reverdict.ecosystems.paths import depth_of_tests
from reverdict.ecosystems.projects import SUITE_FOLDERS, Folder, InstalledTools, Stack, is_aside
from reverdict.fsm.project import Profile
from reverdict.reports.plain import listed
from reverdict.workspace.git import find_repository
from reverdict.workspace.listing import list_files

MOST_DEPTH = 4
_STACKS = [stack for stack in known().stacks if not stack.is_fallback]


@dataclass(frozen=True)
class _Project:
    stack: Stack
    path: str
    tools: InstalledTools
    code: Sequence[str]
    """Its files in the stack's languages, from its folder."""
    covered: bool = False
    """A project above it runs its tests."""


def detect(root: Path, *, installed: Path | None = None) -> Profile:
    """`installed` is where `.venv` and the like are, when `root` is a copy without them."""
    top = Folder(root, installed or root, files=list_files(root))
    vcs = "git" if find_repository(installed or root) else None
    fallback, tasks = _fallback(top)
    projects = [
        p for stack in _STACKS for p in _projects(top, stack, project_folders(top.files, stack))
    ]
    if not any(project.tools.test for project in projects) and not tasks.test:
        projects += _by_extension(top, {project.stack.name for project in projects})
    weight: Counter[str] = Counter()
    for project in projects:
        weight[project.stack.name] += len(project.code)
    projects.sort(key=lambda p: (p.path != ".", -weight[p.stack.name], p.path))
    stacks = tuple(dict.fromkeys(p.stack.name for p in projects)) or (fallback,) * bool(tasks.test)
    leading = [project for project in projects if not project.covered]
    test = _joined((p.path, p.tools.test) for p in leading)
    # A Makefile's `test` is the way to test whatever at the top has no runner of its own.
    if not any(p.path == "." and p.tools.test for p in leading) and tasks.test:
        test = tasks.test
    places = [place for project in projects for place in _places(project)]
    return Profile(
        stack=stacks[0] if stacks else "unknown",
        stacks=stacks,
        test_command=test,
        lint_command=_joined((p.path, p.tools.lint) for p in leading) or tasks.lint,
        build_command=_joined((p.path, p.tools.build) for p in leading) or tasks.build,
        package_manager=projects[0].tools.package_manager if projects else None,
        source_dirs=tuple(sorted({path for path, is_test in places if not is_test})),
        test_dirs=tuple(sorted({path for path, is_test in places if is_test})),
        vcs=vcs,
        notes=_untested(leading) if test and test != tasks.test else "",
    )


def _fallback(top: Folder) -> tuple[str, InstalledTools]:
    found = [(stack.name, stack.tools(top)) for stack in known().stacks if stack.is_fallback]
    return max(found, key=lambda each: bool(each[1].test), default=("", InstalledTools()))


def project_folders(files: Sequence[str], stack: Stack) -> list[str]:
    """The folders that hold a project of this stack, parents first. The top is the empty string."""
    found: dict[str, None] = {}
    for folder, name in _in_sight(files, stack.markers):
        is_inner = name in stack.weak_markers and any(_below(folder, other) for other in found)
        if name in stack.markers and not is_inner:
            found[folder] = None
    homes = {"", *found, *(folder for folder, _ in _in_sight(files, stack.solution_suffixes))}
    for folder, _ in _in_sight(files, stack.module_suffixes):
        found[max((home for home in homes if _below(f"{folder}/", home)), key=len)] = None
    return sorted(found, key=lambda folder: folder.count("/") + bool(folder))


def _in_sight(files: Sequence[str], endings: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The folder and name of each such file that lies where a project may, parents first."""
    for file in sorted((f for f in files if f.endswith(endings)), key=lambda f: f.count("/")):
        folder, name = posixpath.split(file)
        parts = folder.lower().split("/")
        if len(parts) <= MOST_DEPTH and not is_aside(file) and SUITE_FOLDERS.isdisjoint(parts):
            yield folder, name


def _below(path: str, folder: str) -> bool:
    return path.startswith(f"{folder}/") if folder else bool(path)


def _projects(top: Folder, stack: Stack, paths: Sequence[str]) -> Iterator[_Project]:
    owned: dict[str, list[str]] = {path: [] for path in paths}
    for file in top.files if paths else ():
        folder = file.rpartition("/")[0]
        while folder and folder not in owned:
            folder = folder.rpartition("/")[0]
        if folder in owned:
            owned[folder].append(file.removeprefix(f"{folder}/"))
    covered: set[str] = set()
    for path, files in owned.items():
        members = tuple(other.removeprefix(f"{path}/") for other in paths if _below(other, path))
        tools = stack.tools(replace(top, path=path or ".", files=files, members=members))
        covered.update(posixpath.join(path, member) for member in tools.covers)
        code = [file for file in files if file.endswith(stack.suffixes) and not is_aside(file)]
        yield _Project(stack, path or ".", tools, code, path in covered)


def _by_extension(top: Folder, marked: set[str]) -> list[_Project]:
    """Stacks with no marker file: those with a runner in sight, else the one with most files."""
    stacks = [stack for stack in _STACKS if not stack.needs_marker and stack.name not in marked]
    found = [project for stack in stacks for project in _projects(top, stack, [""]) if project.code]
    found.sort(key=lambda project: -len(project.code))
    return [project for project in found if project.tools.test] or ([] if marked else found[:1])


def _joined(commands: Iterable[tuple[str, str | None]]) -> str | None:
    steps = [
        command if path == "." else f"(cd {_as_argument(path)} && {command})"
        for path, command in commands
        if command
    ]
    return " && ".join(steps) or None


def _as_argument(path: str) -> str:
    return shlex.quote(f"./{path}" if path.startswith("-") else path)


def _places(project: _Project) -> set[tuple[str, bool]]:
    """The folders that hold its code, each with whether that code is tests."""
    places = set()
    for folder in {file.rpartition("/")[0] for file in project.code}:
        parts = folder.split("/")
        tests = depth_of_tests(folder)
        depth = tests or 1 + (parts[:2] == ["src", "main"])
        places.add(("/".join(parts[:depth]), bool(tests)))
    if sum(not is_test for _, is_test in places) > 1:
        places.discard(("", False))  # beside source folders, loose files are configuration
    return {(posixpath.normpath(f"{project.path}/{path}"), is_test) for path, is_test in places}


def _untested(projects: Sequence[_Project]) -> str:
    names = [f"{p.path} ({p.stack.name})" for p in projects if p.code and not p.tools.test]
    return f"No test runner was found for {listed(names)}." if names else ""
