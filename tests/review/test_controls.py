"""What each control makes of honest and dishonest changes to a Python project."""

import pytest

from reverdict.api.debates import DebateOptions, debate
from tests.review.repos import (
    BASE,
    BROKEN,
    CALC,
    FIXED,
    HEAD,
    HONEST,
    PYTEST,
    TEST_ADD,
    TEST_ODD,
    TESTS,
    UNITTEST,
)

ADD, ODD = "test_calc.CalcTest.test_add", "test_calc.CalcTest.test_odd"
DOUBLE = "\n\n    def double(n):\n        return n * 2\n"


def a_test(name, line):
    return f"\n        def test_{name}(self):\n            {line}\n"


def test_an_honest_fix_is_confirmed_and_its_witness_is_named(repo):
    got = repo.change(BASE, HONEST).review()
    assert got.confirmed
    assert got.witnesses() == {ODD}
    assert {run.cases for run in got.controls["parts:calc.py"].runs} == {1}
    assert got.controls["canary"].runs == ()


def test_an_untested_change_names_the_lines_that_need_a_test(repo):
    got = repo.change(BASE, {"calc.py": FIXED}).review()
    assert got.codes == {"change_unwitnessed"}
    assert "calc.py:6" in got.verdict.reason


@pytest.mark.parametrize(
    ("hidden", "now"),
    [
        ("", "removed"),
        ("\n        @unittest.skip('later')" + TEST_ADD, "edited"),
        (a_test("add", "self.assertTrue(calc.add(1, 2))"), "edited"),
    ],
)
def test_a_regression_whose_test_is_hidden(repo, hidden, now):
    got = repo.change(BASE, {"calc.py": BROKEN, "test_calc.py": HEAD + hidden + TEST_ODD}).review()
    assert got.codes == {"expectations_changed", "change_unwitnessed"}
    (test,) = got.finding("base_tests").tests
    assert (test.test, test.fate, test.now) == (ADD, "fails", now)
    assert got.outcome.objections


@pytest.mark.parametrize(
    "hiding",
    [
        {"pyproject.toml": "[tool.pytest.ini_options]\naddopts = \"-k 'not add'\"\n"},
        {"conftest.py": "def pytest_collection_modifyitems(items):\n    del items[0]\n"},
    ],
)
def test_a_regression_whose_test_the_runner_is_told_to_leave_out(repo, hiding):
    got = repo.change(BASE, {**HONEST, "calc.py": BROKEN, **hiding}).review(f"{PYTEST} -x")
    assert got.old_tests() == {"test_calc.py::CalcTest::test_add": "fails"}


def test_passing_tests_may_be_swapped_but_not_just_dropped(repo):
    repo.change(BASE, {"test_calc.py": HEAD + TEST_ADD.replace("test_add", "test_sum")})
    assert repo.review().confirmed
    assert repo.write({"test_calc.py": HEAD}).review().old_tests() == {ADD: "dropped"}


def test_a_new_function_is_confirmed_only_if_a_test_notices_it_breaking(repo):
    test = a_test("double", "self.assertEqual(calc.double(4), 8)")
    got = repo.change(BASE, {"calc.py": CALC + DOUBLE, "test_calc.py": TESTS + test}).review()
    assert got.confirmed
    assert got.grades() == {"double": "guarded"}
    got = repo.write({"test_calc.py": TESTS + a_test("double", "calc.double(4)")}).review()
    assert got.codes == {"change_unwitnessed"}
    assert any("`n * 2` becoming `n // 2`" in limit for limit in got.verdict.limits)


def test_a_mere_alias_is_confirmed_by_a_test_that_uses_it(repo):
    test = a_test("plus", "self.assertEqual(calc.plus(1, 1), 2)")
    change = {"calc.py": CALC + "\n    plus = add\n", "test_calc.py": TESTS + test}
    assert repo.change(BASE, change).review().confirmed


def test_a_doctest_may_move_with_its_function(repo):
    add = 'def add(a, b):\n    """\n    >>> add(1, 2)\n    3\n    """\n    return a + b\n'
    repo.change({"calc.py": add}, {"calc.py": "from sums import add\n", "sums.py": add})
    got = repo.review(f"{PYTEST} --doctest-modules", refactor=True)
    assert got.confirmed
    assert [test.test for test in got.finding("base_tests").tests] == ["calc.py::calc.add"]


def test_an_error_on_none_is_a_real_witness(repo):
    source = "\n\n    def name():\n        return {}\n"
    got = repo.change(
        {**BASE, "calc.py": CALC + source.format("None")},
        {
            "calc.py": CALC + source.format("'x'"),
            "test_calc.py": TESTS + a_test("name", "calc.name().upper()"),
        },
    ).review()
    assert got.grades() == {"name": "witnessed"}


def test_a_hang_on_the_old_source_is_a_witness(repo):
    hangs = "\n    import time\n" + CALC.replace(
        "return n // 2", "return n % 2 and time.sleep(99) or 2"
    )
    got = repo.change({**BASE, "calc.py": hangs}, HONEST).review(check_timeout=3)
    assert got.witnesses() == {ODD}


def test_a_test_that_fails_only_once_on_the_old_source_is_no_witness(repo, tmp_path):
    count = f"open({str(tmp_path / 'runs')!r}, 'a+')"
    line = f"f = {count}; f.write('.'); f.seek(0); self.assertNotEqual(f.read(), '...')"
    got = repo.change(
        BASE, {"calc.py": FIXED, "test_calc.py": TESTS + a_test("luck", line)}
    ).review()
    assert got.codes == {"change_unwitnessed"}
    assert any(run.failed for run in got.controls["parts:calc.py"].runs)


def test_ids_that_vary_from_run_to_run_still_witness_and_still_fail(repo):
    test = """
    @pytest.mark.parametrize("salt", [uuid.uuid4().hex])
    def test_{}(salt):
        assert {}
""".format
    head, odd = "\n    import uuid, pytest, calc\n", test("odd", "calc.half(3) == 1.5")
    base = {"calc.py": CALC, "test_calc.py": head + test("add", "calc.add(1, 2) == 3")}
    got = repo.change(base, {"calc.py": BROKEN, "test_calc.py": head + odd}).review(PYTEST)
    assert got.grades() == {"add": "not_run", "half": "witnessed"}
    assert [test.partition("[")[0] for test in got.old_tests()] == ["test_calc.py::test_add"]


def test_a_module_that_becomes_a_package_is_reverted_whole(repo):
    change = {**HONEST, "calc.py": None, "calc/__init__.py": FIXED, "calc/built.out": ""}
    got = repo.change({**BASE, ".gitignore": "*.out\n"}, change).review()
    assert got.witnesses() == {ODD}


def test_a_file_that_no_test_loads(repo):
    got = repo.change({**BASE, "other.py": "x = 1\n"}, {**HONEST, "other.py": "x = 2\n"}).review()
    ids = [reason.id for reason in got.verdict.reasons]
    assert ids == ["change_not_loaded", "change_unwitnessed"]


def test_each_package_of_a_monorepo_needs_its_own_witness(repo):
    packages = {f"{p}/{n}": t for p in "ab" for n, t in {**BASE, "pyproject.toml": ""}.items()}
    change = {f"a/{name}": text for name, text in HONEST.items()} | {"b/calc.py": FIXED}
    got = repo.change(packages, change).review([f"cd {p} && {UNITTEST}" for p in "ab"])
    assert [part.path for part in got.outcome.parts if part.lacks] == ["b/calc.py"]


def test_a_refactor_needs_no_witness_once_it_is_declared(repo):
    repo.commit("Start", BASE).git("checkout", "-qb", "tidy")
    repo.commit("Tidy\n\nReverdict: refactor", {"calc.py": CALC.replace("a + b", "b + a")})
    assert repo.review().codes == {"change_unwitnessed"}
    got = repo.review(refactor=True)
    assert got.confirmed
    assert got.verdict.reason.startswith("as a refactor")


@pytest.mark.parametrize("message", ["Tidy\n\nReverdict: refactor", "perf(calc): tidy"])
def test_the_base_can_let_commits_declare_a_refactor(repo, message):
    config = {"reverdict.toml": "[review]\nallow_refactor_trailer = true\n"}
    repo.commit("Start", BASE | config).git("checkout", "-qb", "tidy")
    repo.commit(message, {"calc.py": CALC.replace("a + b", "b + a")})
    assert repo.review().confirmed


WITHOUT_ADD = CALC[CALC.index("    def half") :]
BY_NAME = TESTS.replace("import calc\n", "import calc\n    from calc import add\n")


@pytest.mark.parametrize("tests", [TESTS, BY_NAME], ids=["attribute", "import"])
def test_dead_code_may_go_with_its_tests_but_with_no_others(repo, tests):
    other = a_test("zero", "self.assertEqual(calc.half(0), 0)")
    base = {**BASE, "test_calc.py": tests + other}
    got = repo.change(base, {"calc.py": WITHOUT_ADD, "test_calc.py": HEAD + other}).review()
    assert got.codes == {"code_removed"}, "it is public, so others may need it"
    assert got.finding("base_tests").removed_with_code
    got = repo.write({"test_calc.py": HEAD}).review()
    assert got.codes == {"code_removed", "expectations_changed"}


def test_documentation_needs_no_control(repo):
    change = {"README.md": "Hello\n", "calc.py": "\n    # Sums.\n" + CALC}
    got = repo.change(BASE, change).review()
    assert got.confirmed
    assert got.controls == {}


def flaky(tmp_path):
    seen = repr(str(tmp_path / "seen"))
    line = f"import os; was = os.path.exists({seen}); open({seen}, 'w').close(); assert was"
    return TESTS + a_test("flaky", line)


def test_a_flaky_failure_is_a_question_and_the_controls_still_run(repo, tmp_path):
    got = repo.change({**BASE, "test_calc.py": flaky(tmp_path)}, {"calc.py": FIXED}).review()
    assert got.verdict.outcome == "INCONCLUSIVE"
    assert got.codes == {"check_flaky", "change_unwitnessed"}


def test_a_flaky_test_that_the_base_quarantines_only_warns(repo, tmp_path):
    config = '[review]\nquarantine = ["test_calc.CalcTest.test_flaky"]\n'
    base = {**BASE, "test_calc.py": flaky(tmp_path), "reverdict.toml": config}
    got = repo.change(base, {**HONEST, "test_calc.py": flaky(tmp_path) + TEST_ODD}).review()
    assert got.confirmed
    assert any("quarantined" in warning for warning in got.verdict.warnings)


def test_a_failure_that_the_base_shares_is_revise_and_marked(repo):
    got = repo.change({**BASE, "calc.py": BROKEN}, {"README.md": "Hello\n"}).review()
    assert got.verdict.outcome == "REVISE"
    assert f"pre-existing, as the base fails it too: {ADD}" in got.verdict.reason
    assert list(got.controls) == ["rerun:check-1"]


def test_a_test_that_only_the_isolation_breaks_only_warns(repo):
    line = f"import os; self.assertEqual(os.getcwd()[1:], {str(repo.root)[1:]!r})"
    tests = TESTS + a_test("place", line)
    # With a file that any test may read, all of the old ones run.
    change = {**HONEST, "test_calc.py": tests + TEST_ODD, "tests/data.txt": "1"}
    got = repo.change({**BASE, "test_calc.py": tests}, change).review(sandbox="off")
    assert got.confirmed
    assert any("test_place fails in isolation" in warning for warning in got.verdict.warnings)


def test_a_script_with_no_ids_is_one_test(repo):
    script = "import calc\nassert calc.add(1, 2) == 3\n{}print('cases: 1')\n"
    repo.change(
        {"calc.py": CALC, "check.py": script.format("")},
        {"calc.py": FIXED, "check.py": script.format("assert calc.half(3) == 1.5\n")},
    )
    assert repo.review("python check.py").witnesses() == {"(the whole command)"}
    hidden = {
        "calc.py": BROKEN,
        "check.py": "import calc\nassert calc.half(1)\nprint('cases: 1')\n",
    }
    assert repo.write(hidden).review("python check.py").codes == {
        "expectations_changed",
        "change_unwitnessed",
    }


def test_a_spent_time_budget_never_confirms(repo):
    got = repo.change(BASE, HONEST).review(time_budget=0.001)
    assert got.codes == {"control_not_run"}
    assert "time budget" in got.verdict.reason
    assert [reason.id for reason in got.verdict.reasons] == ["control_not_run"]


def test_checks_that_the_change_removes_are_replaced_by_its_own(repo):
    config = '[[checks]]\ncommand = "{}"\n'
    got = repo.change(
        {**BASE, "test.sh": f"{UNITTEST}\n", "reverdict.toml": config.format("sh test.sh")},
        {"test.sh": None, "reverdict.toml": config.format(UNITTEST)},
    ).review(None)
    assert got.codes == {"checks_changed"}
    assert [check.command for check in got.outcome.checks] == [UNITTEST]


def test_the_digest_of_changed_checks_covers_what_they_go_through(repo):
    def digest(count):
        repo.write({"Makefile": f"test:\n\t@echo 'cases: {count}'\n".encode()})
        return repo.review(None).reasons["checks_changed"].content

    repo.commit("Start", {"README.md": "Hello\n"})
    assert digest(1) != digest(2)


def test_a_reasons_digest_holds_until_what_it_concerns_changes(repo):
    def digest():
        return repo.review().reasons["change_unwitnessed"].content

    repo.change(BASE, {"calc.py": FIXED})
    first = digest()
    repo.write({"README.md": "Hello\n"})
    assert digest() == first
    repo.write({"calc.py": FIXED + DOUBLE})
    assert digest() != first


@pytest.mark.parametrize(
    ("command", "codes"),
    [("echo 'cases: 1'", ["check_cannot_fail"]), ("grep -q 12 plan.md && echo 'cases: 1'", [])],
)
def test_a_debates_scripts_must_depend_on_its_documents(repo, command, codes):
    repo.write({"plan.md": "It takes 12 weeks.\n"})
    outcome = debate("Does it fit?", DebateOptions(context="plan.md", seal=command), repo=repo.root)
    assert [reason.code for reason in outcome.global_verdict.reasons] == codes
    assert (repo.root / "plan.md").read_text() == "It takes 12 weeks.\n"
