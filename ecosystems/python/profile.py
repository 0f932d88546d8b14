"""Python: pytest if the project uses it, else unittest, through the project's own environment."""

import glob
import posixpath
import re
import shlex
from fnmatch import fnmatchcase

from reverdict.ecosystems.projects import Folder, InstalledTools, is_aside
from reverdict.ecosystems.python.django import django_arguments
from reverdict.ecosystems.tables import table

_MOST_TESTS_READ = 200
_PATTERNS = ("test*.py", "*_test.py")
_EXTENSIONS = (".cpython-*.so", ".abi3.so")
_MANAGERS = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock", "pipenv": "Pipfile"}
_CONFIG_FILES = ("pyproject.toml", "setup.cfg", "setup.py", "tox.ini", "Pipfile")
_PYTEST_FILES = ("pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml")
_NAMES_PYTEST = re.compile(r"(?m)^[^#\n]*?((?<![\w./-])|\[tool\.)pytest\b")
# unittest passes over plain test functions and classes without a word.
_NEEDS_PYTEST = re.compile(
    r"(?m)^(\s*(import|from) pytest\b|(async )?def test(?!s\(|_suite\()"
    r"|class Test\w*(\((object)?\))?:)"
)


def tools(folder: Folder) -> InstalledTools:
    tests = [file for file in folder.files if _pattern(file) and not is_aside(file)]
    sources = [folder.text(file) for file in tests[:_MOST_TESTS_READ]]
    needs_pytest = any(map(_NEEDS_PYTEST.search, sources))
    uses_pytest = needs_pytest or _declares_pytest(folder)
    by_django = django_arguments(folder, tests) if tests else None
    # To be among the requirements is not enough, as pytest alone loads no settings.
    if by_django and uses_pytest and not needs_pytest:
        uses_pytest = _has_django_for_pytest(folder)
    manager = _manager(folder)
    python = _interpreter(folder, manager, uses_pytest)
    # Without this, a src layout fails to import, or tests some installed copy.
    add_src = python.count(" ") == 0 and _has_plain_src_layout(folder)
    test = None
    if uses_pytest and (tests or not folder.members):
        test = _pytest(folder, python, add_src)
    elif by_django:
        # A script's own folder is on the path, and may not be the project's.
        places = [*["src"] * add_src, *["."] * ("/" in by_django[0])]
        test = f"{_on_path(places)}{python} {shlex.join(by_django)}"
    elif any("unittest" in source or "TestCase" in source for source in sources):
        path = _on_path(["src"] * add_src)
        test = " && ".join(
            f"{path}{python} -m unittest discover {shlex.join(arguments)}"
            for arguments in _discoveries(folder, tests)
        )
    if test and _is_built_in_place(folder):
        # Forced, as it may compare times by the whole second.
        test = f"{python} setup.py -q build_ext --inplace --force && {test}"
    buildable = "build-system" in folder.load("pyproject.toml") or folder.has("setup.py")
    build = f"{manager} build" if manager in ("uv", "poetry", "pdm") else f"{python} -m build"
    return InstalledTools(test, _lint(folder, python), build if buildable else None, manager)


def _on_path(places: list[str]) -> str:
    return f"PYTHONPATH={':'.join(places)}${{PYTHONPATH:+:$PYTHONPATH}} " if places else ""


def _has_django_for_pytest(folder: Folder) -> bool:
    hooks = [file for file in folder.files if posixpath.basename(file) == "conftest.py"]
    declared = (place.text(*_CONFIG_FILES, *_requirements(place)) for _, place in folder.upward())
    if re.search(r"pytest[-_]django", "\n".join(declared)):
        return True
    settings = folder.text(*_PYTEST_FILES, "pyproject.toml", "setup.cfg", *hooks)
    return bool(re.search(r"DJANGO_SETTINGS_MODULE|--ds\b|django\.setup\(|\.configure\(", settings))


def _is_built_in_place(folder: Folder) -> bool:
    """Whether tests load extension modules that setuptools has built among the sources."""
    if "ext_modules" not in folder.text("setup.py"):
        return False
    places = {posixpath.dirname(file) or "." for file in folder.files if not is_aside(file)}
    built = (f"{glob.escape(place)}/*{end}" for place in places for end in _EXTENSIONS)
    return any(map(folder.is_installed, built))


def _requirements(place: Folder) -> list[str]:
    return [*place.find("*requirements*.txt"), *place.find("requirements/*.txt")]


def _pattern(file: str) -> str | None:
    name = posixpath.basename(file)
    return next((pattern for pattern in _PATTERNS if fnmatchcase(name, pattern)), None)


def _declares_pytest(folder: Folder) -> bool:
    if any(posixpath.basename(file) == "conftest.py" for file in folder.files):
        return True
    for _, place in folder.upward():
        declared = place.text(*_CONFIG_FILES, *_requirements(place))
        if place.has(*_PYTEST_FILES) or _NAMES_PYTEST.search(declared):
            return True
    return False


def _manager(folder: Folder) -> str | None:
    for _, place in folder.upward():
        configured = table(place.load("pyproject.toml"), "tool")
        locked = [manager for manager, lock in _MANAGERS.items() if place.has(lock)]
        # [tool.pdm] is often there for the build backend alone.
        if found := locked or [manager for manager in ("uv", "poetry") if manager in configured]:
            return found[0]
    return "pip" if folder.has(*_CONFIG_FILES, "*requirements*.txt") else None


def _interpreter(folder: Folder, manager: str | None, uses_pytest: bool) -> str:
    managed = manager in _MANAGERS
    for way, place in folder.upward():
        for name in (".venv", "venv", "env", ".env"):
            if not place.is_installed(f"{name}/bin/python"):
                continue
            has_pytest = place.is_installed(f"{name}/*/pytest*")
            if has_pytest or not (managed and uses_pytest):
                return f"{way}{name}/bin/python"
    if manager == "uv":
        return shlex.join(["uv", "run", *_uv_options(folder), "python"])
    return f"{manager} run python" if managed else "python3"


def _uv_options(folder: Folder) -> list[str]:
    """Leave the lock file as it is, and install the group or extra that holds pytest."""
    options = ["--frozen"] if any(place.has("uv.lock") for _, place in folder.upward()) else []
    project = folder.load("pyproject.toml")
    holders = [
        [flag, name]
        for flag, sets in (
            ("--group", table(project, "dependency-groups")),
            ("--extra", table(project, "project", "optional-dependencies")),
        )
        for name, packages in sets.items()
        if _NAMES_PYTEST.search(str(packages))
    ]
    return options if not holders or ["--group", "dev"] in holders else [*options, *holders[0]]


def _has_plain_src_layout(folder: Folder) -> bool:
    """Not one with compiled parts, which import only from where they were built."""
    suffixes = {posixpath.splitext(file)[1] for file in folder.files if file.startswith("src/")}
    compiled = suffixes & {".c", ".cpp", ".pyx", ".rs"}
    return ".py" in suffixes and not compiled


def _pytest(folder: Folder, python: str, add_src: bool) -> str:
    options = [f"--ignore={member}" for member in folder.members]
    if add_src and "pythonpath" not in folder.text(*_CONFIG_FILES, *_PYTEST_FILES):
        options += ["-o", "pythonpath=src"]
    return f"{python} -m pytest {shlex.join(options)}".strip()


def _discoveries(folder: Folder, tests: list[str]) -> list[list[str]]:
    """Discovery enters only packages, so each other folder of tests needs a run of its own."""
    packages = {posixpath.dirname(f) for f in folder.files if f.endswith("/__init__.py")}
    groups: dict[tuple[str, str | None], list[str]] = {}
    for test in tests:
        top = parent = posixpath.dirname(test)
        while top in packages:
            top = posixpath.dirname(top)
        if re.search(r"(?m)def test|unittest|TestCase", folder.text(test)):
            groups.setdefault((top, _pattern(test)), []).append(parent)
    runs = []
    for (top, pattern), parents in sorted(groups.items()):
        start = posixpath.commonpath(parents)
        arguments = ["-s", start or "."]
        arguments += ["-t", top or "."] if start != top else []
        arguments += ["-p", pattern] if pattern and pattern != _PATTERNS[0] else []
        runs.append(arguments)
    return runs


def _lint(folder: Folder, python: str) -> str | None:
    configured = table(folder.load("pyproject.toml"), "tool")
    if "ruff" in configured or folder.has("ruff.toml", ".ruff.toml"):
        return f"{python} -m ruff check ."
    if folder.has(".flake8") or "[flake8]" in folder.text("setup.cfg", "tox.ini"):
        return f"{python} -m flake8"
    return None
