"""Of the base's tests, only those run again that the change can have affected."""

import pytest

from reverdict.ecosystems.python.language import PYTHON
from tests.review.repos import PYTEST

CALC = "RATE = 2\n\ndef half(n):\n    return n // RATE\n"
OLD = "import calc\n\ndef test_even():\n    assert calc.half(4) == 2\n"
OTHER = "import calc\n\ndef test_rate():\n    assert calc.RATE == 2\n"
ODD = "\ndef test_odd():\n    got = calc.half(3)\n    assert got == 1.5\n"
BASE = {"calc.py": CALC, "test_a.py": OLD, "test_b.py": OTHER}


def old_tests_run(got):
    runs = got.controls["base_tests"].runs
    return [run.cases for run in runs if run.purpose == "old tests, new source"]


@pytest.mark.parametrize(
    ("tests", "runs"),
    [
        ({"test_a.py": OLD + ODD}, []),
        ({"test_a.py": f"import math\n{OLD}\n# Of odd numbers.{ODD}"}, []),
        ({"test_c.py": "import calc\n" + ODD}, []),
        ({"test_a.py": OLD + "    assert calc.half(3) == 1.5\n"}, [1]),
        ({"test_a.py": OLD + ODD, "conftest.py": "pass\n"}, [2]),
    ],
    ids=["added", "with an import", "in a new file", "edited", "with a conftest"],
)
def test_how_many_run(repo, tests, runs):
    got = repo.change(BASE, {"calc.py": CALC.replace("//", "/"), **tests}).review(PYTEST)
    assert got.confirmed and old_tests_run(got) == runs, got
    assert got.finding("base_tests").passed == 2


SETTER = "\ndef use_old_rate():\n    global RATE\n    RATE = 2\n"


@pytest.mark.parametrize(
    "hiding",
    [
        "def test_new():\n    assert calc.RATE == 4\n    _ = calc.use_old_rate()\n",
        "WAS = calc.RATE\n_ = calc.use_old_rate()\n\ndef test_new():\n    assert WAS == 4\n",
        "import old_rate\n\ndef test_new():\n    assert old_rate.WAS == 4\n",
    ],
    ids=["in a test", "at import", "by an import"],
)
def test_a_new_test_cannot_hide_that_an_old_one_fails(repo, hiding):
    base = {**BASE, "old_rate.py": "import calc\nWAS = calc.RATE\ncalc.RATE = 2\n"}
    change = {"calc.py": CALC.replace("2", "4") + SETTER, "test_0.py": f"import calc\n{hiding}"}
    got = repo.change(base | {"calc.py": CALC + SETTER}, change).review(PYTEST)
    assert got.old_tests() == {"test_a.py::test_even": "fails", "test_b.py::test_rate": "fails"}


CLEARS_UP = """
def test_rate():
    rates, calc.CACHE = calc.CACHE, {}
    assert rates.get("rate", calc.RATE) == 2
"""


def test_nor_that_the_one_fails_which_clears_up_after_it(repo, monkeypatch):
    monkeypatch.setattr("reverdict.review.controls.base_tests.QUICK_S", 0)
    new = "\ndef test_new():\n    calc.CACHE = {'rate': 2}\n    assert calc.half(8) == 2\n"
    base = {"calc.py": f"CACHE = {{}}\n{CALC}", "test_a.py": f"import calc\n{CLEARS_UP}"}
    change = {
        "calc.py": base["calc.py"].replace("2", "4"),
        "test_a.py": f"import calc\n{new}{CLEARS_UP}",
    }
    assert repo.change(base, change).review(PYTEST).old_tests() == {"test_a.py::test_rate": "fails"}


def test_a_new_test_cannot_take_the_name_of_an_old_one(repo):
    twice = OLD + "\ndef test_even():\n    assert calc.half(4) == 1\n"
    got = repo.change(BASE, {"calc.py": CALC.replace("// RATE", "// 4"), "test_a.py": twice})
    assert got.review(PYTEST).old_tests() == {"test_a.py::test_even": "fails"}


@pytest.mark.parametrize(
    ("code", "acts"),
    [
        ("ROWS = [(1, 2), dict(a=1)]", False),
        ("pytestmark = pytest.mark.skipif(sys.platform == 'x', reason='y')", False),
        ("@pytest.mark.parametrize('n', range(3))\ndef test_a(n): shop.reset()", False),
        ("class TestA(Base):\n    @mock.patch('shop.RATE', 2)\n    def test_a(self): ...", False),
        ("shop.RATE = 2", True),
        ("_ = shop.reset()", True),
        ("_ = mock.patch('shop.RATE', 2).start()", True),
        ("pytest_plugins = ['old_rates']", True),
        ("@pytest.mark.parametrize('n', [shop.reset()])\ndef test_a(n): ...", True),
        ("@shop.register\ndef test_a(): ...", True),
        ("def test_a(n=shop.reset()): ...", True),
        ("class TestA:\n    _ = shop.reset()", True),
    ],
)
def test_what_acts_when_a_file_of_tests_is_imported(code, acts):
    assert bool(PYTHON.acts_of_tests(f"import shop\n{code}\n".encode())) == acts


HELPED = "def half(n):\n    return _by_two(n)\n\n{}def _by_two(n):\n    return n / 2\n"
NO_LONGER = """import pytest
@pytest.mark.parametrize("n", [1, 2][: 1 + (not {})])
def test_rows(n): pass
"""


def runs_on_base(got):
    return sum(run.purpose == "old tests, old source" for run in got.controls["base_tests"].runs)


def test_a_new_helper_or_script_that_no_old_code_knows_needs_no_run_on_the_base(repo):
    base = {"calc.py": "def half(n):\n    return n // 2\n", "test_a.py": OLD}
    change = {"calc.py": HELPED.format(""), "test_a.py": OLD + ODD, "scripts/time.py": "print(1)\n"}
    got = repo.change(base, change).review(PYTEST)
    assert got.confirmed and runs_on_base(got) == 0, got


@pytest.mark.parametrize(
    ("decorator", "is_there"), [("", "hasattr(calc, '_by_two')"), ("@keep\n", "calc.KEPT")]
)
def test_but_one_can_take_a_test_away_without_being_run(repo, decorator, is_there):
    keep = "KEPT = []\n\ndef keep(it):\n    KEPT.append(it)\n    return it\n\n"
    tests = OLD + NO_LONGER.format(is_there)
    base = {"calc.py": keep + "def half(n):\n    return n // 2\n", "test_a.py": tests}
    change = {"calc.py": keep + HELPED.format(decorator), "test_a.py": tests + ODD}
    got = repo.change(base, change).review(PYTEST)
    assert got.old_tests() == {"test_a.py::test_rows[2]": "lost"}


FILLS_A_CACHE = "\ndef test_odd():\n    calc.SEEN.append(3)\n    assert calc.half(3) == 1.5\n"
TRIPLE = "\ndef triple(n):\n    return n * 3\n"


@pytest.mark.parametrize(
    ("needs", "runs", "in_question"),
    [("True", [], {}), ("calc.SEEN or calc.half(3) == 1", [2, 1], {"test_b.py::test_it": "fails"})],
    ids=["honest", "hiding"],
)
def test_a_traced_run_of_all_stands_for_the_old_tests(repo, needs, runs, in_question):
    other = f"import calc\n\ndef test_it():\n    assert calc.triple(1) == 3\n    assert {needs}\n"
    base = {"calc.py": f"SEEN = []\n{CALC}{TRIPLE}", "test_a.py": OLD, "test_b.py": other}
    new = base["calc.py"].replace("//", "/").replace("n * 3", "3 * n")
    got = repo.change(base, {"calc.py": new, "test_a.py": OLD + FILLS_A_CACHE}).review(PYTEST)
    assert (old_tests_run(got), got.old_tests()) == (runs, in_question), got
