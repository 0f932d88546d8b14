"""Old tests follow what a change renames or moves, and nothing else of it."""

import pytest

from reverdict.review.change.classify import classify
from reverdict.review.change.following import Follower
from reverdict.review.planning import FolderChange
from tests.review.repos import BASE, CALC, FIXED, PYTEST, TESTS

PRICE = "def gross(net):\n    return net * 119 // 100\n"
POST = "def post(total):\n    return 0 if total > 50 else 5\n"
SHOP = {"shop/__init__.py": "", "shop/price.py": PRICE + POST}


def change_of(repo, base, change):
    found = FolderChange(repo.change(base, change).root, None, ())
    return classify(found.versions, found.base, ())


@pytest.mark.parametrize(
    ("change", "renames", "removed"),
    [
        ({"shop/price.py": PRICE.replace("gross", "taxed") + POST}, [("gross", "taxed")], ()),
        ({"shop/price.py": POST, "shop/tax.py": PRICE}, [("gross", "gross")], ()),
        ({"shop/price.py": "def other(net):\n    return net + 1\n" + POST}, [], ("gross",)),
        (
            {
                "shop/price.py": PRICE.replace("gross", "taxed") + POST,
                "jobs.ini": "shop.price:gross",
            },
            [("gross", "taxed")],
            ("gross",),
        ),
    ],
)
def test_only_the_same_code_under_a_name_that_nothing_misses_is_a_rename(
    repo, change, renames, removed
):
    found = change_of(repo, SHOP, change)
    assert [(each.name, each.now) for each in found.renames] == renames
    assert next(file.removed for file in found.files if file.path == "shop/price.py") == removed


def test_an_old_test_takes_the_new_import_and_keeps_its_expected_value(repo):
    moved = {"shop/price.py": None, "shop/tax/__init__.py": "", "shop/tax/vat.py": PRICE + POST}
    old = b"from shop.price import gross\nprice = 1\npatch('shop.price.post')\n"
    old += b"assert gross(100) == 119\n"
    new = old.replace(b"shop.price", b"shop.tax.vat")
    followed = Follower(change_of(repo, SHOP, moved)).followed
    assert followed("test_a.py", old, new.replace(b"119", b"121")) == new


def test_a_renamed_function_confirms_as_a_refactor_unless_it_hides_a_regression(repo):
    calc, tests = CALC.replace("add", "plus"), TESTS.replace("calc.add", "calc.plus")
    got = repo.change(BASE, {"calc.py": calc, "test_calc.py": tests}).review(refactor=True)
    assert got.confirmed
    assert "public names change: add to plus" in got.verdict.reason
    repo.write(
        {"calc.py": calc.replace("a + b", "a * b"), "test_calc.py": tests.replace("2), 3", "2), 2")}
    )
    assert "expectations_changed" in repo.review(refactor=True).codes


def test_old_tests_that_do_not_load_are_compared_by_their_text(repo):
    old = "    from calc import half\n" + TESTS
    calc = CALC.replace("def half(n)", "def part(n, of)").replace("// 2", "// of").replace("+", "*")
    new = TESTS.replace("half(4)", "part(4, 2)").replace("2), 3", "2), 2")
    got = repo.change(BASE | {"test_calc.py": old}, {"calc.py": calc, "test_calc.py": new}).review(
        PYTEST
    )
    shown = {test.test: test.new for test in got.finding("base_tests").in_question}
    assert shown["CalcTest.test_add"] == "self.assertEqual(calc.add(1, 2), 2)"


@pytest.mark.parametrize(
    ("command", "marker"),
    [
        ("python -m unittest", "unittest.expectedFailure"),
        (PYTEST, "__import__('pytest').mark.xfail(strict=True)"),
    ],
)
def test_a_known_failure_may_be_fixed(repo, command, marker):
    odd = "        def test_odd(self):\n            self.assertEqual(calc.half(3), 1.5)\n"
    base = BASE | {"test_calc.py": f"{TESTS}        @{marker}\n{odd}"}
    assert (
        repo.change(base, {"calc.py": FIXED, "test_calc.py": TESTS + odd}).review(command).confirmed
    )


def test_a_rename_by_search_and_replace_does_not_carry_an_expected_value(repo):
    renamed = {"shop/price.py": PRICE.replace("gross", "taxed") + POST}
    followed = Follower(change_of(repo, SHOP, renamed)).followed
    for path, old in (
        ("test_a.py", b"assert label(gross(1)) == 'gross'\n"),
        ("a.test.js", b"deepEqual(gross(1), { gross: 1 });\n"),
    ):
        new = old.replace(b"gross", b"taxed")
        assert followed(path, old, new) == old.replace(b"gross(", b"taxed(")
