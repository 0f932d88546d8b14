"""Each part of a change gets a grade of its own, through real runs."""

import pytest

from tests.review.repos import BASE, CALC, FIXED, HONEST, PYTEST, TEST_ODD, TESTS, UNITTEST
from tests.review.test_controls import a_test


def beside_a_fix(repo, old, new, *lines, old_lines=()):
    """A witnessed fix, and more source. Each line is a test, old or new."""
    then = TESTS + "".join(a_test(f"old_{n}", line) for n, line in enumerate(old_lines))
    now = then + TEST_ODD + "".join(a_test(f"new_{n}", line) for n, line in enumerate(lines))
    base = {"calc.py": CALC + old, "test_calc.py": then}
    return repo.change(base, {"calc.py": FIXED + new, "test_calc.py": now})


REFUND = "\n    def refund(paid):\n        return paid\n"
POSTAGE = (
    "\n    def postage(total):\n        limit = 50\n        return 0 if total >= limit else 5\n"
)
FAR_APART = "self.assertEqual([calc.postage(10), calc.postage(90)], [5, 0])"


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
def test_a_fix_does_not_carry_a_function_that_no_test_runs(repo, sandbox, command):
    beside_a_fix(repo, REFUND, REFUND.replace("return paid", "return paid * 2"))
    got = repo.review(command, sandbox=sandbox)
    assert got.grades() == {"half": "witnessed", "refund": "not_run"}
    assert "refund (calc.py:9)" in got.reasons["change_unwitnessed"].detail


def test_a_fix_carries_a_renamed_local_but_no_moved_boundary(repo):
    renamed = POSTAGE.replace("limit", "free_from")
    got = beside_a_fix(repo, POSTAGE, renamed, old_lines=[FAR_APART]).review()
    assert got.confirmed
    assert "1 edited but only guarded" in got.verdict.reason
    got = repo.write({"calc.py": FIXED + renamed.replace(">=", ">")}).review()
    assert got.lacks() == {"postage": {"unwitnessed_edit"}}
    assert "--refactor" in got.reasons["change_unwitnessed"].settle


def test_a_fix_does_not_carry_a_moved_boundary_in_its_own_function(repo):
    new = POSTAGE.replace("else 5", "else 6").replace(">=", ">")
    beside_a_fix(repo, POSTAGE, new, "self.assertEqual(calc.postage(1), 6)")
    got = repo.review()
    assert (got.grades()["postage"], got.lacks()) == (
        "witnessed",
        {"postage": {"unwitnessed_edit"}},
    )


def test_a_fix_does_not_carry_a_dropped_guard(repo):
    guarded = REFUND.replace("return", "if paid < 0:\n            raise ValueError\n        return")
    got = beside_a_fix(repo, guarded, REFUND, old_lines=["assert calc.refund(2) == 2"]).review()
    assert "which lost `if paid < 0" in got.reasons["change_unwitnessed"].detail


def test_a_fix_does_not_carry_a_dropped_guard_in_its_own_function(repo):
    old = REFUND.replace("return", "if paid < 0:\n            raise ValueError\n        return")
    new = REFUND.replace("return paid", "return round(paid)")
    got = beside_a_fix(repo, old, new, "assert calc.refund(2.2) == 2").review()
    assert (got.grades()["refund"], got.lacks()) == ("witnessed", {"refund": {"unwitnessed_edit"}})


def test_a_new_parameter_is_witnessed_under_the_new_signature(repo):
    new = "\n    def refund(paid, fee=0):\n        return paid - fee\n"
    got = beside_a_fix(repo, REFUND, new, "self.assertEqual(calc.refund(5, fee=2), 3)").review()
    assert (got.confirmed, got.grades()["refund"]) == (True, "witnessed")


RATE = """
    def rate(n):
        if n > 100:
            raise ValueError
        return n * 3 + 1 - n // 7
"""


@pytest.mark.parametrize(
    ("lines", "lacks"),
    [
        (["self.assertTrue(callable(calc.rate))"], "not_run"),
        (["calc.rate(5)"], "unguarded"),
        (
            ["self.assertIsNotNone(calc.rate(5))", "self.assertRaises(ValueError, calc.rate, 900)"],
            "few_breaks",
        ),
        (["self.assertEqual(calc.rate(14), 41)"], "few_statements"),
        (
            [
                "self.assertEqual(calc.rate(14), 41)",
                "self.assertRaises(ValueError, calc.rate, 101)",
            ],
            None,
        ),
    ],
)
def test_new_code_needs_tests_that_run_it_and_look_at_it(repo, lines, lacks):
    got = beside_a_fix(repo, "", RATE, *lines).review()
    assert lacks in got.lacks()["rate"] if lacks else got.confirmed, got


@pytest.mark.parametrize(
    ("line", "is_confirmed"),
    [("assertIsNotNone(calc.count('a b'))", False), ("assertEqual(calc.count('a b'), 2)", True)],
)
def test_code_with_no_operator_needs_more_than_a_test_for_none(repo, line, is_confirmed):
    new = "\n    def count(text):\n        words = text.split()\n        return len(words)\n"
    assert beside_a_fix(repo, "", new, f"self.{line}").review().confirmed == is_confirmed


def test_a_new_handler_that_swallows_an_error_must_be_entered(repo):
    old = "\n    def tell(send):\n        send(1)\n        return 1\n"
    new = old.replace(
        "send(1)", "try:\n            send(1)\n        except OSError:\n            pass"
    )
    sent = "got = []; calc.tell(got.append); self.assertEqual(got, [1])"
    got = beside_a_fix(repo, old, new, old_lines=[sent]).review()
    assert "unentered_handler" in got.lacks()["tell"]


def test_logging_needs_no_break_and_an_interface_no_run(repo):
    interface = (
        "\n    class Store:\n        def save(self):\n            raise NotImplementedError\n"
    )
    logged = REFUND.replace(
        "return", "import logging\n        logging.debug('paid')\n        return"
    )
    got = beside_a_fix(repo, REFUND, logged + interface, old_lines=["calc.refund(1)"]).review()
    assert (got.confirmed, got.grades()["Store.save"]) == (True, "exempt"), got


@pytest.mark.parametrize(
    ("line", "is_confirmed"),
    [("self.assertEqual(calc.refund(3), 3)", True), ("calc.refund(3)", False)],
)
def test_a_refactor_is_measured_like_the_rest(repo, line, is_confirmed):
    base = {"calc.py": CALC + REFUND, "test_calc.py": TESTS + a_test("refund", line)}
    new = REFUND.replace("return paid", "amount = paid\n        return amount")
    assert (
        repo.change(base, {"calc.py": CALC + new}).review(refactor=True).confirmed == is_confirmed
    )


def test_a_test_that_fails_on_any_edit_witnesses_nothing(repo):
    status = "import subprocess; assert not subprocess.check_output('git diff'.split())"
    repo.commit("Start", {**BASE, "test_calc.py": TESTS + a_test("clean", status)})
    repo.git("checkout", "-qb", "change")
    got = repo.commit("Fix", {"calc.py": FIXED}).review()
    assert (got.witnesses(), got.codes) == (set(), {"change_unwitnessed"})
    tests = TESTS + a_test("clean", status) + TEST_ODD
    assert repo.commit("Test it", {"test_calc.py": tests}).review().confirmed


def test_a_child_process_counts_only_for_what_it_runs(repo):
    child = "import subprocess as s; out = s.check_output(['python', '-c', 'import calc; {}'])"
    beside_a_fix(repo, "", REFUND, child.format("calc.refund"))
    assert repo.review().grades()["refund"] == "not_run"
    calls = child.format("print(calc.refund(3))") + "; assert int(out) == 3"
    assert repo.write({"test_calc.py": TESTS + TEST_ODD + a_test("it", calls)}).review().confirmed


def test_code_that_a_fixture_runs_is_judged_by_all_that_use_the_fixture(repo):
    tests = """
        import pytest, calc

        @pytest.fixture(scope="module")
        def paid():
            return calc.refund(3)

        def test_first(paid):
            pass

        def test_second(paid):
            assert paid == 3
    """
    new = REFUND.replace("return paid", "amount = paid\n        return amount")
    repo.change({"calc.py": CALC + REFUND, "test_calc.py": tests}, {"calc.py": CALC + new})
    assert repo.review(PYTEST, refactor=True).confirmed


def test_a_check_that_rejects_traced_code_is_judged_by_breaks_alone(repo):
    strict = f"! grep -q _rv calc.py && {UNITTEST}"
    got = beside_a_fix(repo, REFUND, REFUND).review(strict)
    assert (got.confirmed, got.grades()) == (True, {"half": "witnessed"}), got
    got = repo.write({"calc.py": FIXED + REFUND.replace("return paid", "return 0")}).review(strict)
    assert "refund" in got.lacks()


def test_data_is_a_part(repo):
    reads = "\n    def table():\n        return open('table.txt').read()\n"
    base = {"calc.py": CALC + reads, "table.txt": "1", "test_calc.py": TESTS}
    repo.change(base, {**HONEST, "calc.py": FIXED + reads, "table.txt": "2", "drop.sql": "DROP;"})
    assert repo.review().lacks() == {"table.txt": {"unguarded"}, "drop.sql": {"unguarded"}}
    pinned = TESTS + TEST_ODD + a_test("table", "self.assertEqual(calc.table(), '2')")
    assert repo.write({"drop.sql": None, "test_calc.py": pinned}).review().confirmed


def test_every_figure_names_its_whole_and_mutants_tries_more(repo):
    exact = ["self.assertEqual(calc.rate(14), 41)", "self.assertRaises(ValueError, calc.rate, 101)"]
    usual, more = (beside_a_fix(repo, "", RATE, *exact).review(), repo.review(mutants=True))
    few, all_ = (got.outcome.parts[-1] for got in (usual, more))
    assert len(few.breaks) < len(few.breaks) + few.untried == len(all_.breaks)
    assert f"tests noticed 3 of 3 breaks, and {few.untried} more were not tried" in few.summary
    assert "4 of 4 changed statements ran" in usual.verdict.reason


def test_each_of_many_changed_literals_needs_a_test(repo):
    def table(*numbers):
        return f"\n    def table():\n        return [{', '.join(map(str, numbers))}]\n"

    old, new = table(*range(10)), table(*range(20, 30))
    got = beside_a_fix(repo, old, new, "assert calc.table()[:9] == list(range(20, 29))").review()
    assert got.lacks() == {"table": {"unwitnessed_edit"}}


def test_code_whose_usual_breaks_only_crash_has_its_result_broken_too(repo):
    new = "\n    def shout(s):\n        return getattr(getattr(s, 'strip')(), 'upper')()\n"
    got = beside_a_fix(repo, "", new, "assert calc.shout('a') is not None").review()
    assert got.lacks() == {"shout": {"unguarded"}}


def test_a_crash_of_the_old_code_does_not_witness_its_removal(repo):
    base = {"calc.py": "    import rates\n" + CALC + "\n    RATE = rates.get()\n"}
    base["rates.py"] = "def get():\n    return 1\n"
    lazy = "import unittest\n\nclass T(unittest.TestCase):\n    def test_it(self):\n"
    lazy += "        import calc, rates\n        assert calc.add(1, 2) == 3\n"
    change = {"calc.py": CALC, "rates.py": "def get(kind):\n    return 1\n"}
    got = repo.change(base | {"test_calc.py": lazy}, change).review()
    assert "RATE from calc.py" in got.reasons["code_removed"].detail


@pytest.mark.parametrize("command", [UNITTEST, PYTEST])
def test_a_break_that_loops_is_cut_off_and_counts_as_a_crash(repo, command):
    new = "\n    def up(n, at=0):\n        while at != n:\n            at += 1\n        return at\n"
    got = beside_a_fix(repo, "", new, "assert calc.up(3) == 3").review(command, mutants=True)
    (part,) = (each for each in got.outcome.parts if each.name == "up")
    assert next(each for each in part.breaks if each.before == "at += 1").notice.by == "crash"
    assert "timeout" not in {run.status for each in got.outcome.controls for run in each.runs}


@pytest.mark.slow
def test_of_a_generated_table_only_a_sample_is_put_back(repo):
    old, new = (f"\n    TABLE = {list(range(start, start + 600))}\n" for start in (0, 1000))
    got = beside_a_fix(repo, old, new, "assert calc.TABLE == list(range(1000, 1600))").review()
    assert got.confirmed
    assert len(got.controls["parts:calc.py"].runs) < 60
