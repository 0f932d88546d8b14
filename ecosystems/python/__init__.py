"""Python, with pytest and unittest, and the tools that install, build and wrap them."""

import os
import re
import shlex
from pathlib import Path

import reverdict.ecosystems.python.environments as environments
import reverdict.ecosystems.python.user_site as user_site
from reverdict.ecosystems.ecosystem import Ecosystem, Names, Read, words
from reverdict.ecosystems.projects import Stack
from reverdict.ecosystems.python.grammar import PythonGrammar
from reverdict.ecosystems.python.installed import other_copy, packages, shadowed, unmet
from reverdict.ecosystems.python.language import PYTHON, examples
from reverdict.ecosystems.python.package import builds, dead_ends, type_checks
from reverdict.ecosystems.python.profile import tools
from reverdict.ecosystems.python.pytest import Pytest
from reverdict.ecosystems.python.tasks import tasks_in
from reverdict.ecosystems.python.unittest import Unittest
from reverdict.ecosystems.runner import CALL, Invocation
from reverdict.ecosystems.tasks import Purpose
from reverdict.ecosystems.unparsed import by_suffix
from reverdict.fsm.review.change import Kind
from reverdict.workspace.text import decode

_WEAK_MARKERS = ("requirements.txt", "setup.cfg", "tox.ini", "pytest.ini")
_MARKERS = ("pyproject.toml", "setup.py", "Pipfile", *_WEAK_MARKERS)
_MANIFESTS = ("pyproject.toml", "setup.py", "setup.cfg")
_PYTEST_CONFIGS = ("pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml", "pytest.toml")
_OWN_PYTHONPATH = re.compile(rf"{CALL}PYTHONPATH=(?=[^\s;])")
_THROUGH_TOX = "testenv.pass_env+=PYTHONPATH,PYTHONPYCACHEPREFIX,REVERDICT_*"
_OTHER_TABLES = (
    rb"(?ms)^\[(tool\.(?!setuptools|hatch\.build|poetry|flit|pdm)|flake8|mypy).*?(?=^\[|\Z)"
)
"""Those of linters and the like, which name what they leave out."""
_PICKING = r"--(?:lf|last-failed|sw|stepwise|testmon|picked|impacted)\b"
_VALUES = "NoneType|str|bytes|int|float|bool|list|tuple|dict|set"


def _prepare(run: Invocation) -> None:
    # A .pyc file outlives an edit that keeps the size within the same second.
    run.env["PYTHONPYCACHEPREFIX"] = str(run.shared / "pycache")
    if not run.env.get("PYTHONPATH"):  # the user's own must stay out of tox's environments
        run.add("TOX_OVERRIDE", ";", _THROUGH_TOX)
    run.add("PYTHONPATH", os.pathsep, str(run.hooks), first=True)
    if run.counted:
        hooks = shlex.quote(str(run.hooks))
        run.command = _OWN_PYTHONPATH.sub(lambda found: f"{found[0]}{hooks}:", run.command)


def _python_files(read: Read) -> list[str]:
    text = "\n".join(decode(read(name)) for name in _PYTEST_CONFIGS)
    settings = re.findall(r"(?m)^python_files\s*=(.*(?:\n[ \t]+.*)*)", text)
    return [name for name in re.findall(r"[\w*?.-]+\.py", " ".join(settings)) if name != "*.py"]


def _library_suffixes(read: Read) -> Names:
    return (".py",) if read("setup.py") or b"[build-system]" in read("pyproject.toml") else ()


ECOSYSTEM = Ecosystem(
    languages=(PYTHON, *by_suffix(".pyx")),
    grammars={PYTHON.name: PythonGrammar()},
    stacks=(Stack("python", _MARKERS, (".py",), tools, weak_markers=_WEAK_MARKERS),),
    runners=(Pytest, Unittest),
    manifests=_MANIFESTS,
    test_files=words("test_*.py *_test.py *_tests.py tests.py test.py *.ambr"),
    runner_files=words("""conftest.py pytest.ini .pytest.ini pytest.toml .pytest.toml tox.ini
        tox.toml noxfile.py .coveragerc"""),
    dependency_files=words("""*requirements*.txt *requirements*.in constraints*.txt pipfile
        pylock*.toml environment.y*ml"""),
    build_files=words("""setup.py manifest.in hatch.toml hatch_build.py uv.toml ruff.toml mypy.ini
        pylintrc pyrightconfig.json py.typed fabfile.py towncrier.toml"""),
    stub_files=("*.pyi",),
    mixed_files={
        "pyproject.toml": {
            Kind.TESTS: """tool/pytest tool/tox tool/coverage tool/hatch/envs tool/pdm/scripts
                tool/poe tool/taskipy project/entry-points/pytest11""",
            Kind.DEPENDENCIES: """project/dependencies project/optional-dependencies tool/uv
                dependency-groups tool/poetry/dependencies tool/poetry/dev-dependencies
                tool/poetry/group""",
            Kind.COSMETIC: "project/version tool/poetry/version",
        },
        "setup.cfg": {
            Kind.TESTS: "tool:pytest pytest tox:* testenv* coverage:* nosetests",
            Kind.DEPENDENCIES: "options/install_requires options.extras_require",
            Kind.COSMETIC: "metadata/version bumpversion/current_version",
        },
    },
    build_settings=("hatch.toml",),
    configured_tests=(_python_files,),
    doc_tests=(examples,),
    cache_folders=words("""__pycache__ __pypackages__ .pytest_cache .mypy_cache .ruff_cache
        .hypothesis .tox .nox .eggs .ipynb_checkpoints .pytype .pyre"""),
    cache_suffixes=(".egg-info",),
    cache_markers=("pyvenv.cfg", "conda-meta/history"),
    litter_files=(".coverage", ".coverage.*", ".dmypy.json"),
    entry_keys=words("""project/scripts project/gui-scripts project/entry-points
        tool/poetry/scripts options.entry_points"""),
    library_suffixes=(_library_suffixes,),
    shipping_lists=(lambda read: (re.sub(_OTHER_TABLES, b"", read(name)) for name in _MANIFESTS),),
    packaging_files=(*_MANIFESTS, *words("manifest.in hatch.toml mypy.ini pyrightconfig.json")),
    type_checks=(type_checks,),
    builds=(builds,),
    dead_ends=dict.fromkeys(_MANIFESTS, dead_ends),
    commented_json=("pyrightconfig.json",),
    launchers=(r"(?:uv|poetry|pipenv|pdm) run(?: -\S+)*",),
    task_files={"invoke": ("tasks.py",), "setup.py": ("setup.py",)},
    missing={
        r"(?:/[^:]*|\S*)python[\d.]*: (?:No module named ([\w.]+)$|can't open file '([^']+)')": "",
        r"error: Failed to spawn: `(\S+)`": "",
    },
    load_errors=(r"(?:Syntax|Indentation|Import|ModuleNotFound)Error\b",),
    idle_unless_echoed={r"  congratulations :\)": "tox ran no command"},
    echoes=(r"\S+: commands\[\d+\]> ",),
    hooks=(Path(__file__).with_name("hooks"),),
    hook_variables=("PYTHONPATH",),
    prepare=(_prepare, user_site.prepare),
    missing_names=(
        r"\b(ImportError|ModuleNotFoundError|NameError)\b|No module named",
        rf"(module '[^']*'|type object '\w+'|'(?!(?:{_VALUES})')\w+' object) has no attribute",
        r"does not have the attribute|\bhasattr\(|where False = callable\(",
        r"unexpected keyword argument|takes .{1,40} arguments? but|takes no arguments",
        r"missing \d+ required .{1,20} argument",
    ),
    skip_markers=(
        r"\b(mark\.(skip|xfail)|pytest\.(skip|xfail|importorskip)|unittest\.skip|skipTest)",
        r"\bexpectedFailure|^\s*@skip",
    ),
    assertions=(r"\braises\(",),
    test_words=("tox",),
    packages=(packages,),
    unmet=(unmet,),
    other_copy=(other_copy,),
    shadowed=(shadowed,),
    environments=(environments,),
    environment_files=("pyvenv.cfg",),
    isolated_env=(user_site.isolated_env,),
    uncopied=("__pycache__", ".tox", ".nox"),
    is_linked=(environments.is_conda,),
    installed_folders=("__pypackages__",),
    generated=(r"\.(pyi?|pyd)$|\.(egg|dist)-info/",),
    passed_variables=words("""VIRTUAL_ENV CONDA_PREFIX PYENV_ROOT PYENV_VERSION PYTHONPATH
        PYTHONHASHSEED PYTHONWARNINGS PYTHONUTF8 PYTHONIOENCODING PYTEST_ADDOPTS PYTEST_PLUGINS
        PYTEST_DISABLE_PLUGIN_AUTOLOAD DJANGO_SETTINGS_MODULE"""),
    offline={"UV_NO_SYNC": "1", "UV_OFFLINE": "1"},
    prefix_variables=("VIRTUAL_ENV",),
    install_parts=("pyvenv.cfg", "conda-meta", "pyenv.d"),
    marked_parts={"pyvenv.cfg": ("share",), "conda-meta": ("share",)},
    stores=(("HOME", ".", (".cache/pypoetry/virtualenvs", ".local/share/virtualenvs")),),
    tasks_in=(tasks_in,),
    task_programs=words("python python3 hatch pdm poe pixi"),
    checkers={
        r"mypy|(?:based)?pyright|pytype|(?:ty|pyre|pyrefly) check": Purpose.TYPES,
        r"ruff(?! format)|flake8|pylint|pyflakes|pycodestyle|pydocstyle|bandit": Purpose.LINT,
        r"(?:black|isort|ruff format)(?=.* --(?:check|diff))|lint-imports": Purpose.LINT,
        r"nosetests|nose2|doctest|unittest|coverage(?= report.* --fail-under)": Purpose.TESTS,
        r"tox|nox|pre-commit(?= run|/action)(?:/action)?": Purpose.ANY,
    },
    lenient_flags=(
        r"--exit-zero|--suppress-(?:no-test|tests-failed)-exit-code|--no-cov",
        r"pytest (?:\S+ )*?(?:--deselect|--ignore|--ignore-glob|-k)",
    ),
    lenient_settings=(r"--suppress-(?:no-test|tests-failed)-exit-code",),
    floors=(r"""(fail[-_]under)["']?[ =:,]+["']?([\d.]+)""",),
    focus_code=(r"pytest\.mark\.only\b",),
    picking_flags=(_PICKING,),
    picking_settings=(rf"addopts(?:.|\n[ \t])*{_PICKING}",),
)
