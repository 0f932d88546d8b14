"""Of the base's tests, only those run again that the change can have affected."""

import pytest

from reverdict.ecosystems import grammar_of
from reverdict.review.parts.outline import outline_of
from reverdict.review.trials.side_effects import has_side_effects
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


@pytest.mark.parametrize(
    "hiding",
    [
        "import calc\n\ndef test_new():\n    assert calc.RATE == 4\n    calc.RATE = 2\n",
        "import calc\nWAS = calc.RATE\ncalc.RATE = 2\n\ndef test_new():\n    assert WAS == 4\n",
    ],
    ids=["in a test", "at import"],
)
def test_a_new_test_cannot_hide_that_an_old_one_fails(repo, hiding):
    change = {"calc.py": CALC.replace("2", "4"), "test_0.py": hiding}
    got = repo.change(BASE, change).review(PYTEST)
    assert got.old_tests() == {"test_a.py::test_even": "fails", "test_b.py::test_rate": "fails"}


def test_a_new_test_cannot_take_the_name_of_an_old_one(repo):
    twice = OLD + "\ndef test_even():\n    assert calc.half(4) == 1\n"
    got = repo.change(BASE, {"calc.py": CALC.replace("// RATE", "// 4"), "test_a.py": twice})
    assert got.review(PYTEST).old_tests() == {"test_a.py::test_even": "fails"}


@pytest.mark.parametrize(
    ("suffix", "code", "lasts"),
    [
        ("py", "cart = Cart()\n    cart.add(1)\n    cart.items[0] = 2", False),
        ("py", "monkeypatch.setattr(shop, 'RATE', 0)", False),
        ("py", "with pytest.raises(ValueError):\n        shop.total(-1)", False),
        ("py", "with open('a') as file:\n        file.read()", False),
        ("py", "for a, b in pairs:\n        a.check(b)", False),
        ("py", "shop.RATE = 0", True),
        ("py", "database.rate = 0", True),
        ("py", "del shop.RATES['a']", True),
        ("py", "shop.use_old_rates()", True),
        ("py", "setattr(shop, 'RATE', 0)", True),
        ("py", "import shop as own\n    own.RATE = 0", True),
        ("py", "global RATE\n    RATE = 0", True),
        ("py", "fake = patch('shop.total')\n    fake.start()", True),
        ("js", "const { cart } = make(); cart.add(1); t.assert.ok(cart); expect(1).toBe(1)", False),
        ("js", "const shop = require('./shop'); shop.rate = 0", True),
        ("js", "Date.now = () => 0", True),
    ],
)
def test_what_may_outlast_a_test(suffix, code, lasts):
    test = {"py": "def test_a(monkeypatch, database):\n    {}\n", "js": "it('a', (t) => {{ {} }})"}[
        suffix
    ]
    grammar = grammar_of(f"a.{suffix}")
    none, one = (outline_of(grammar, text.encode()) for text in ("", test.format(code)))
    assert has_side_effects(none, one) == has_side_effects(one, none) == lasts
    assert not has_side_effects(one, one)
