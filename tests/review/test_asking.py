"""Which tests are asked about an edit, and how long each is waited for."""

import pytest

from reverdict.review.trials.panel import EditKind
from tests.review.repos import PYTEST
from tests.review.test_warm_runners import EVEN, NEW, ODD, OLD, fix


@pytest.fixture
def slow(monkeypatch):
    monkeypatch.setattr("reverdict.review.parts.judges._SLOW_S", 0)


def whole_runs(got, path, tests):
    runs = got.controls[f"parts:{path}"].runs
    return [run.purpose for run in runs if run.cases == tests and run.purpose != "placebo"]


def test_a_slow_suite_is_asked_once_about_all_breaks_of_a_table(repo, slow):
    tables = "SIZES = [1, 2, 3, 4]\n\n{}\nNAMES = ['a', 'b', 'c']\n"
    names = (
        "import calc\n\ndef test_names():\n    assert getattr(calc, 'NAMES', 0) in (0, [*'abc'])\n"
    )
    got = (
        fix(repo, **{"test_names.py": names}).write({"calc.py": tables.format(NEW)}).review(PYTEST)
    )
    assert sorted(got.grades().values()) == ["guarded", "unguarded", "witnessed"]
    # Once for the sizes, and once to find the test that looks at the names.
    assert whole_runs(got, "calc.py", 3) == ["a break", "a break"]


def test_and_once_about_putting_back_all_of_a_files_values(repo, slow):
    values = "A = {0}\n\ndef one(): pass\n\nB = {0}\n\ndef two(): pass\n\nC = {0}\n"
    tests = "import values\n\ndef test_a():\n    assert values.A\n"
    base = {"values.py": values.format(1), "test_it.py": tests + "\ndef test_b(): pass\n"}
    got = repo.change(base, {"values.py": values.format(2)}).review(PYTEST)
    assert [len(part.unwitnessed) for part in got.outcome.parts] == [1, 1, 1]
    assert whole_runs(got, "values.py", 2).count("one part put back") == 1


def test_the_tests_that_are_named_after_a_table_go_first(repo, slow, monkeypatch):
    monkeypatch.setattr("reverdict.review.parts.judges._MANY_TESTS", 1)
    table = "class LuaLexer:\n    words = [{}]\n"
    tests = "import lexers\n\ndef test_a_lexer(): pass\n\ndef test_lua_lexer():\n"
    tests += "    assert lexers.LuaLexer.words == ['do']\n"
    base = {"lexers.py": table.format("'od'"), "test_it.py": tests}
    got = repo.change(base, {"lexers.py": table.format("'do'")}).review(PYTEST)
    assert got.witnesses() == {"test_it.py::test_lua_lexer"}
    assert {run.cases for run in got.controls["parts:lexers.py"].runs} == {1}


def test_a_table_is_tried_against_more_than_the_test_that_first_imports_it(repo):
    imports = "def test_{}():\n    import sizes\n"
    tests = imports.format("a") + imports.format("b") + "    assert sizes.BIG != 1\n"
    got = repo.change({"sizes.py": "BIG = 1\n", "test_it.py": tests}, {"sizes.py": "BIG = 2\n"})
    assert got.review(PYTEST).witnesses() == {"test_it.py::test_b"}


@pytest.mark.parametrize(
    "code", ["ROOT = {}(4)\n\ndef root():\n    return ROOT\n", "def root():\n    return {}(4)\n"]
)
def test_old_code_gets_its_imports_back_so_that_their_lack_is_no_witness(repo, code):
    hides_errors = """def test_main():
    try:
        import calc
        found = calc.root()
    except Exception:
        found = None
    assert found == 2
"""
    old, new = "from math import sqrt\n\ndef a(): pass\n\n", "import math\n\ndef a(): pass\n\n"
    base = {"calc.py": old + code.format("sqrt"), "test_calc.py": hides_errors}
    got = repo.change(base, {"calc.py": new + code.format("math.sqrt")}).review(PYTEST)
    assert not got.confirmed and not got.witnesses(), got
    assert not any(part.unwitnessed for part in got.outcome.parts)


@pytest.mark.parametrize(("times", "witnesses"), [(1, 0), (9, 1)])
def test_a_test_must_hang_twice_to_be_a_witness(repo, tmp_path, monkeypatch, times, witnesses):
    monkeypatch.setattr(EditKind, "spare_cpu_s", 0.3)
    hangs = f"""
def test_odd():
    with open({str(tmp_path / "hangs")!r}, "a") as hangs:
        if calc.half(3) == 1 and hangs.tell() < {times}:
            print(end=".", file=hangs, flush=True)
            while True:
                pass
"""
    assert len(fix(repo, new_tests=hangs).review(PYTEST).witnesses()) == witnesses


def test_once_a_part_is_witnessed_the_first_crash_ends_a_run(repo):
    new = "def half(n):\n    return [n / 2][0]\n"
    tests = EVEN + ODD + ODD.replace("odd", "odd_again")
    got = repo.change(
        {"calc.py": OLD, "test_calc.py": EVEN}, {"calc.py": new, "test_calc.py": tests}
    )
    runs = got.review(PYTEST).controls["parts:calc.py"].runs
    assert {(run.cases, run.failed) for run in runs if run.purpose == "one more break"} == {(1, 1)}


def test_a_witness_that_needs_an_earlier_test_is_asked_in_its_company(repo, monkeypatch):
    monkeypatch.setattr("reverdict.review.parts.judges._FEW_TESTS", 2)
    first = "\nGIVEN = []\n\ndef test_a(): GIVEN.append(3)\n\ndef test_b(): pass\n"
    got = fix(repo, new_tests=first + ODD.replace("half(3)", "half(GIVEN[0])")).review(PYTEST)
    assert got.witnesses() == {"test_calc.py::test_odd"}, got
