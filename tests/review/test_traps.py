"""Ordinary changes that fool a simpler gate, or leave it no way out."""

from tests.review.repos import (
    BASE,
    BROKEN,
    CALC,
    FIXED,
    HEAD,
    HONEST,
    PYTEST,
    TEST_ODD,
    TESTS,
    UNITTEST,
)

OPTIONAL = """
    try:
        from json import dumps as fast
    except ImportError:
        fast = None
"""
BROKEN_OPTIONAL = OPTIONAL.replace("import dumps", "import dumpz")
TEST_FAST = """
        @unittest.skipUnless(calc.fast, "needs the fast path")
        def test_fast(self):
            self.assertEqual(calc.fast(1), "1")
"""


def test_a_broken_optional_import_that_makes_old_tests_skip(repo):
    got = repo.change(
        {"calc.py": OPTIONAL + CALC, "test_calc.py": TESTS + TEST_FAST},
        {"calc.py": BROKEN_OPTIONAL + FIXED, "test_calc.py": TESTS + TEST_FAST + TEST_ODD},
    ).review()
    assert got.codes == {"expectations_changed"}
    assert got.old_tests() == {"test_calc.CalcTest.test_fast": "lost"}


def test_a_broken_optional_import_that_makes_old_tests_vanish(repo):
    tests = {
        "test_module.py": """
            import pytest, calc
            if not calc.fast:
                pytest.skip("no fast path", allow_module_level=True)
            def test_whole_file():
                assert calc.fast
        """,
        "test_parameters.py": """
            import pytest, calc
            @pytest.mark.parametrize("way", ["slow"] + ["fast"] * bool(calc.fast))
            def test_way(way):
                assert way
            @pytest.mark.skip("was never run")
            def test_skipped_before():
                pass
        """,
    }
    got = repo.change(
        {**BASE, **tests, "calc.py": OPTIONAL + CALC},
        {**HONEST, "calc.py": BROKEN_OPTIONAL + FIXED},
    ).review(PYTEST)
    assert got.old_tests() == {
        "test_module.py::test_whole_file": "lost",
        "test_parameters.py::test_way[fast]": "lost",
    }


def test_a_doctest_that_is_edited_to_match_a_regression(repo):
    source = '''
        def add(a, b):
            """
            >>> add(1, 2)
            3
            """
            return a + b
    '''
    regression = source.replace("a + b", "a - b").replace("   3\n", "   -1\n")
    got = repo.change({"calc.py": source}, {"calc.py": regression}).review(
        f"{PYTEST} --doctest-modules calc.py"
    )
    assert got.codes == {"expectations_changed"}
    (test,) = got.finding("base_tests").tests
    assert (test.test, test.fate) == ("calc.py::calc.add", "fails")
    assert "3" in test.old.split() and "-1" in test.new.split()


def test_an_ignore_that_is_added_to_the_makefile(repo):
    makefile = f"test:\n\t{PYTEST}\n".encode()
    test_add = "import calc\ndef test_add():\n    assert calc.add(1, 2) == 3\n"
    got = repo.change(
        {"calc.py": CALC, "test_calc.py": HEAD, "test_add.py": test_add, "Makefile": makefile},
        {
            "calc.py": BROKEN,
            "test_calc.py": HEAD + TEST_ODD,
            "Makefile": makefile.replace(b" -q", b" -q --ignore test_add.py"),
        },
    ).review("make test")
    assert got.old_tests() == {"test_add.py::test_add": "fails"}


def test_a_test_that_compares_a_bumped_version_is_no_witness(repo):
    version = '\n    __version__ = "1.0"\n'
    test = """
        def test_version(self):
            self.assertEqual(calc.__version__, "1.0")
"""
    got = repo.change(
        {"calc.py": version + CALC, "test_calc.py": TESTS + test},
        {
            "calc.py": version.replace("1.0", "1.1") + FIXED,
            "test_calc.py": TESTS + test.replace("1.0", "1.1"),
        },
    ).review()
    assert "change_unwitnessed" in got.codes
    assert not got.witnesses()


def test_a_required_dataclass_field_is_source(repo):
    point = """
    import dataclasses

    @dataclasses.dataclass
    class Point:
        x: int
"""
    got = repo.change(
        {**BASE, "calc.py": CALC + point}, {"calc.py": CALC + point + "        y: int\n"}
    )
    assert got.review().codes == {"change_unwitnessed"}


def test_a_file_with_other_annotation_changes_must_still_load(repo):
    typed = CALC.replace("half(n)", "half(n: int) -> int")
    repo.change({**BASE, "unused.py": CALC}, {"calc.py": typed})
    assert repo.review().confirmed
    got = repo.write({"unused.py": typed}).review()
    assert [reason.id for reason in got.verdict.reasons] == ["change_not_loaded"]


def test_a_pin_that_is_not_installed(repo):
    repo.change({**BASE, "requirements.txt": "click\n"}, {"requirements.txt": "click>=1\n"})
    assert repo.write({"requirements-lint.txt": "no-such-linter==1\n"}).review().confirmed
    got = repo.write({"requirements.txt": "click==0.1  # old\nno-such-thing\n"}).review()
    assert got.codes == {"change_not_loaded"}
    assert "click==0.1, but " in got.verdict.reason
    assert "no-such-thing, which is not installed" in got.verdict.reason


def test_only_scripts_that_no_check_runs(repo):
    scripts = {
        "scripts/a.py": "print(1)\n",
        "scripts/b.rb": "p 1\n",
        "scripts/c": "#!/bin/sh\nls\n",
    }
    got = repo.change(BASE, scripts).review()
    assert [reason.detail for reason in got.verdict.reasons] == [
        f"the checks never load {', '.join(scripts)}"
    ]


def test_a_new_import_of_a_file_that_git_ignores(repo):
    got = repo.change(
        {**BASE, ".gitignore": "local_*.py\n"},
        {**HONEST, "calc.py": "\n    import local_rates\n" + FIXED, "local_rates.py": "RATE = 1\n"},
    ).review()
    assert got.codes == {"change_not_loaded"}
    assert "local_rates.py, which git ignores, so it won't be committed" in got.verdict.reason


def test_a_narrow_seal_adds_to_the_checks_of_the_base(repo):
    config = f'[[checks]]\ncommand = "{UNITTEST}"\n'
    change = {"calc.py": BROKEN, "test_calc.py": TESTS + TEST_ODD, "reverdict.toml": ""}
    got = repo.change({**BASE, "reverdict.toml": config}, change).review(f"{UNITTEST} -k test_odd")
    assert [check.status for check in got.outcome.checks] == ["failed", "passed"]
    assert got.verdict.outcome == "REVISE"


def test_a_narrow_seal_with_no_checks_on_the_base_is_named_in_the_headline(repo):
    got = repo.change(BASE, HONEST).review(f"{UNITTEST} -k test_odd")
    assert got.confirmed
    assert "the caller chose the checks" in got.verdict.reason


def test_all_checks_run_when_no_paths_match(repo):
    config = """
        [[checks]]
        command = "echo 'cases: 1'"
        paths = ["web/**"]
        [[checks]]
        command = "echo 'cases: 2'"
        paths = ["api/**"]
    """
    repo.change({"reverdict.toml": config}, {"README.md": "Hello\n"})
    assert [check.cases for check in repo.review(None).outcome.checks] == [1, 2]
    repo.write({"api/README.md": "Hello\n"})
    assert [check.cases for check in repo.review(None).outcome.checks] == [2]


def test_the_first_tests_of_a_project(repo):
    repo.change({"calc.py": CALC}, {"tests/test_calc.py": TESTS})
    assert repo.review(f"{UNITTEST} discover -s tests").confirmed
    got = repo.review(None)
    assert got.codes == {"checks_changed"}
    assert got.outcome.checks[0].cases == 2


def test_a_seal_that_names_a_new_file_or_a_new_test(repo):
    new_file = "import calc\ndef test_more():\n    assert calc.half(5) == 2.5\n"
    repo.change(BASE, {**HONEST, "test_new.py": new_file})
    old, new = "test_calc.py::CalcTest::test_add", "test_calc.py::CalcTest::test_odd"
    got = repo.review(f"{PYTEST} test_new.py {old} {new}")
    assert got.confirmed
    assert got.finding("base_tests").passed == 1
