"""A test that checks less waits for a person, whose waiver covers only what they saw."""

import pytest

from reverdict.api import rulings
from reverdict.ecosystems import language_of
from reverdict.review.expectations.weakened import lines_of_test
from tests.review.repos import BASE, CALC, HEAD, PYTEST, TEST_ADD, TESTS, UNITTEST
from tests.review.test_controls import ADD, a_test

EXACT = "self.assertEqual(calc.add(1, 2), 3)"


@pytest.mark.parametrize(
    "line",
    [
        "self.assertIsNotNone(calc.add(1, 2))",
        "pass",
        f"return\n            {EXACT}",
        "self.assertEqual(calc.add(0, 0), 0)",
        "self.assertAlmostEqual(calc.add(1, 2), 3, delta=9)",
    ],
)
def test_a_weakened_test_is_shown_with_the_break_that_it_now_misses(repo, line):
    got = repo.change(BASE, {"test_calc.py": HEAD + a_test("add", line)}).review()
    (test,) = got.finding("expectations").weakened
    assert (got.codes, test.test) == ({"expectations_changed"}, ADD)
    assert test.message == "calc.py:2: `a + b` becoming `a - b`"


def test_one_weakened_assertion_among_many_is_found_by_the_code_that_it_alone_runs(repo):
    steps = "".join(f"    total += {n} * n\n" for n in range(1, 20))
    source = (
        f"def fee(n):\n    total = 0\n    if n > 5:\n        total = 7\n{steps}    return total\n"
    )
    test = "import calc\ndef test_fee():\n    assert calc.fee(1) == 190\n    got = calc.fee(10)\n"
    base = {"calc.py": source, "test_calc.py": f"{test}    assert got == 1907\n"}
    got = repo.change(base, {"test_calc.py": f"{test}    assert got\n"}).review(PYTEST)
    assert got.finding("expectations").weakened[0].message == "calc.py:4: `7` becoming `8`"


def test_a_weakened_test_of_code_that_only_calls(repo):
    test = (
        "from calc import clamp\ndef test_clamp():\n    assert clamp(-1) == 0\n    assert clamp(9)"
    )
    base = {"calc.py": "LO, HI = 0, 1\ndef clamp(n):\n    return min(max(n, LO), HI)\n"}
    repo.change(base | {"test_calc.py": f"{test} == 1\n"}, {"test_calc.py": f"{test}\n"})
    assert repo.review(PYTEST).codes == {"expectations_changed"}


def test_a_test_that_is_swapped_for_an_empty_one(repo):
    got = repo.change(BASE, {"test_calc.py": HEAD + a_test("other", "pass")}).review(PYTEST)
    assert got.codes == {"expectations_changed"}


def test_a_gutted_helper(repo):
    helper = "def same(a, b):\n    {}\n".format
    tests = HEAD.replace("import calc", "import calc, helpers_test")
    tests += a_test("add", "helpers_test.same(calc.add(1, 2), 3)")
    base = {**BASE, "test_calc.py": tests, "helpers_test.py": helper("assert a == b")}
    got = repo.change(base, {"helpers_test.py": helper("pass")}).review()
    assert [test.test for test in got.finding("expectations").weakened] == [ADD]


def test_a_new_fixture_that_fakes_the_code_for_every_test(repo):
    fake = """
        import pytest

        @pytest.fixture(autouse=True)
        def quick(monkeypatch):
            monkeypatch.setattr("calc.add", lambda a, b: 3)
    """
    got = repo.change(BASE, {"conftest.py": fake}).review(PYTEST)
    assert [test.test[-8:] for test in got.finding("expectations").weakened] == ["test_add"]


@pytest.mark.parametrize(
    ("tests", "runs"),
    [
        (HEAD + a_test("add", "assert calc.add(2, 2) == 4"), True),
        (TESTS + "            self.assertEqual(calc.add(2, 2), 4)\n", False),
        (HEAD + TEST_ADD.replace("test_add", "test_sum"), False),
    ],
    ids=["reworded", "added to", "renamed"],
)
def test_a_test_that_checks_as_much_needs_nobody(repo, tests, runs):
    got = repo.change(BASE, {"test_calc.py": tests}).review()
    assert (got.confirmed, bool(got.controls["expectations"].runs)) == (True, runs)


GREET = "\n    def greet(a, b):\n        return f'{} {{a + b}}'\n".format


@pytest.mark.parametrize("kept_in", ["tests/golden.txt", "constant"])
def test_a_waiver_lapses_with_the_source_that_the_test_runs_or_its_expected_value(repo, kept_in):
    def files(word, total):
        is_golden, value = kept_in != "constant", f"{word} {total}"
        source = "open('tests/golden.txt').read()" if is_golden else repr(value)
        tests = TESTS + a_test("greet", "self.assertEqual(calc.greet(7, 3), EXPECTED)")
        found = {
            "calc.py": CALC + GREET(word),
            "test_calc.py": f"{tests}\n    EXPECTED = {source}\n",
        }
        return found | ({kept_in: value} if is_golden else {})

    first = repo.change(files("Sum", 10), files("Total", 10)).review()
    assert any("Total 10" in each.diff for each in first.finding("expectations").concerns)
    rulings.rule("last", "expectations_changed", ruling="dismissed", reason="Yes.", repo=repo.root)
    other = files("Total", 10)
    other["calc.py"] = other["calc.py"].replace("n // 2", "n / 2")
    other["test_odd.py"] = HEAD + a_test("odd", "self.assertEqual(calc.half(3), 1.5)")
    assert repo.write(other).review(UNITTEST).confirmed
    later = files("Total", 4) | {"test_odd.py": None}
    later["calc.py"] = later["calc.py"].replace("{a + b}", "{a - b}")
    assert repo.write(later).review().codes == {"expectations_changed"}


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.bats", '@test "adds" {\n  check 42\n  done\n}\n'),
        ("ATest.java", "class A {\n@Test void adds() {\n  check(42);\n  done();\n}\n}"),
        ("ATest.php", "<?php class A {\n#[Test] function adds() {\n  check(42);\n}\n}"),
        ("a.test.js", "it(\n  'adds',\n  () => check(42),\n)"),
        ("a_spec.rb", "describe A do\n  it 'adds' do\n    check 42\n  end\nend\n"),
        ("test_a.py", "@each(\n    42,\n)\ndef test_adds(n):\n    check(n)\n"),
    ],
)
def test_a_test_is_compared_by_every_line_but_its_heading(path, text):
    (test,) = language_of(path).tests(text.encode())
    kept = "\n".join(lines_of_test(test))
    assert "42" in kept and "adds" not in kept


def test_a_heading_that_holds_the_whole_test_is_compared():
    (test,) = language_of("ATest.java").tests(b"class A {\n@Test\nvoid adds() { check(42); }\n}")
    assert lines_of_test(test) == ["@Test", "void adds() { check(42); }"]
