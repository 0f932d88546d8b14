"""Trials in forks of one runner give what trials in runners of their own give."""

import sys

import pytest

from reverdict.checks.server import can_serve
from reverdict.fsm.checks import Check
from tests.review.repos import PYTEST

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="runners stay up only on Linux")

OLD, NEW = "def half(n):\n    return n // 2\n", "def half(n):\n    return n / 2\n"
EVEN = "import calc\n\ndef test_even():\n    assert calc.half(4) == 2\n"
ODD = "\ndef test_odd():\n    assert calc.half(3) == 1.5\n"
DOUBLE = "\ndef double(n):\n    return n * 2\n"


def fix(repo, tests=EVEN, new_tests=ODD, around="{}", **files):
    base = {"calc.py": around.format(OLD), "test_calc.py": tests, **files}
    return repo.change(base, {"calc.py": around.format(NEW), "test_calc.py": tests + new_tests})


def evidence(got):
    breaks = [each for part in got.outcome.parts for each in part.breaks]
    return got.grades(), got.witnesses(), [(b.after, b.notice.test, b.notice.by) for b in breaks]


def test_the_project_is_imported_a_few_times_and_the_evidence_is_the_same(
    repo, sandbox, tmp_path, monkeypatch
):
    imports = tmp_path / "imports"
    fix(repo, tests=f"open({str(imports)!r}, 'a').write('.')\n{EVEN}")
    warm = repo.review(PYTEST, sandbox=sandbox)
    # By the check, and by the runner that stays up.
    assert warm.confirmed and imports.read_text() == ".."
    monkeypatch.setenv("REVERDICT_NO_SHORTCUTS", "1")
    assert evidence(repo.review(PYTEST, sandbox=sandbox)) == evidence(warm)
    assert len(imports.read_text()) > 2 + 6


RECOMPILED = """import inspect

def recompiled(function):
    names = dict(globals(), recompiled=lambda same: same)
    exec(inspect.getsource(function), names)
    return names[function.__name__]

@recompiled
{}"""
IN_A_CHILD = """
def test_odd():
    import subprocess, sys
    said = subprocess.check_output([sys.executable, "-c", "import calc; print(calc.half(3))"])
    assert said == b"1.5\\n"
"""


@pytest.mark.parametrize(
    ("around", "test"),
    [
        ("{}\nOF_THREE = half(3)\n", "\ndef test_odd():\n    assert calc.OF_THREE == 1.5\n"),
        ("import functools\n\n@functools.cache\n{}\nhalf(3)\n", ODD),
        (RECOMPILED, ODD),
        ("{}", IN_A_CHILD),
        ("import threading\nthreading.Timer(0.5, int).start()\n{}", ODD),
    ],
    ids=["ran at import", "cached at import", "compiled anew", "in a child", "with a thread"],
)
def test_code_that_cannot_be_swapped_in_place_is_still_witnessed(repo, around, test):
    got = fix(repo, new_tests=test, around=around).review(PYTEST)
    assert got.grades() == {"half": "witnessed"}, got


def test_a_closure_that_was_made_at_import_gets_the_edit(repo):
    maker = (
        "def maker():\n    def half(n):\n        return n {} 2\n    return half\nhalf = maker()\n"
    )
    base = {"calc.py": maker.format("//"), "test_calc.py": EVEN}
    got = repo.change(base, {"calc.py": maker.format("/"), "test_calc.py": EVEN + ODD})
    assert got.review(PYTEST).grades() == {"maker.half": "witnessed"}


@pytest.mark.parametrize("folder", ["'.'", "tempfile.mkdtemp(dir={tmp!r})"], ids=["tree", "other"])
def test_what_an_earlier_trial_left_behind_notices_no_break(repo, sandbox, folder, tmp_path):
    shallow = f"""import os, tempfile, calc
FOLDER = {folder.format(tmp=str(tmp_path))}

def test_double():
    calc.double(2)
    assert not os.path.exists(FOLDER + "/seen")
    if os.environ.get("REVERDICT_TRIAL"):
        open(FOLDER + "/seen", "w").close()
"""
    fix(repo).write({"calc.py": NEW + DOUBLE, "test_double.py": shallow})
    got = repo.review(PYTEST, sandbox=sandbox)
    assert got.grades() == {"half": "witnessed", "double": "unguarded"}, got


def test_a_file_that_one_trial_spoils_is_whole_in_the_next(repo, sandbox):
    spoils = """
def test_double():
    import os, shutil
    calc.double(2)
    assert open("data/a.txt").read() == "a" and os.listdir("data/old") == ["b.txt"]
    if os.environ.get("REVERDICT_TRIAL"):
        open("data/a.txt", "w").write("b")
        shutil.rmtree("data/old")
"""
    files = {"data/a.txt": "a", "data/old/b.txt": "b"}
    fix(repo, new_tests=ODD + spoils, **files).write({"calc.py": NEW + DOUBLE})
    got = repo.review(PYTEST, sandbox=sandbox)
    assert got.grades() == {"half": "witnessed", "double": "unguarded"}, got
    assert (repo.root / "data/a.txt").read_text() == "a"


def test_a_suite_that_runs_on_workers_is_narrowed_without_them(repo):
    got = fix(repo).review(f"{PYTEST} -p xdist.plugin -n 2")
    assert got.confirmed and got.witnesses() == {"test_calc.py::test_odd"}, got


def test_an_inherited_test_is_picked_where_it_is_collected(repo):
    mixin = (
        "import calc\n\nclass Halves:\n    def test_even(self):\n        assert calc.half(4) == 2\n"
    )
    added = "    def test_odd(self):\n        assert calc.half(3) == 1.5\n"
    user = "from tests.mixins import Halves\n\nclass TestIt(Halves):\n    pass\n"
    base = {"calc.py": OLD, "tests/mixins.py": mixin, "tests/test_it.py": user + EVEN}
    got = repo.change(base, {"calc.py": NEW, "tests/mixins.py": mixin + added}).review(PYTEST)
    assert got.witnesses() == {"tests/test_it.py::TestIt::test_odd"}
    assert got.controls["parts:calc.py"].runs[0].cases == 1


@pytest.mark.parametrize(
    ("command", "stays_up"),
    [
        ('cd app && A=1 uv run pytest -k "not (slow or net*)"', True),
        ("pytest tests/test_*.py", False),
        ('pytest "$(cat list)"', False),
        ("make build && pytest", False),
        ("pytest a; pytest b", False),
        ("pytest | tail -1", False),
        ("pytest || true", False),
        ("coverage run -m pytest", False),
        ("python -m unittest", False),
    ],
)
def test_only_a_bare_call_of_the_runner_stays_up(command, stays_up):
    assert can_serve(Check(id="", command=command)) == stays_up
