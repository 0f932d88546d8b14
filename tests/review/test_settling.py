"""A held change takes one step to settle."""

import pytest

from reverdict.api import pruning, reading, rulings
from reverdict.review.trials.trial import Observation
from tests.checks.running import run
from tests.review.repos import BASE, CALC, HONEST, TESTS, Reviewed


def test_many_files_are_one_reason_and_one_ruling_settles_several_reasons(repo):
    unused = {f"new_{n}.py": f"def f():\n    return {n}\n" for n in range(3)}
    got = repo.change(BASE, unused).review()
    ids = [reason.id for reason in got.verdict.reasons]
    assert ids == ["change_not_loaded", "change_unwitnessed"]
    assert "never load new_0.py, new_1.py, new_2.py" in got.verdict.reason
    assert Reviewed(
        rulings.rule("last", ids, ruling="dismissed", reason="Ok", repo=repo.root)
    ).confirmed
    rulings.rule("last", ids[-1], ruling="dismissed", reason="Again", repo=repo.root)
    assert repo.review().confirmed
    pruning.prune(keep=1, repo=repo.root)
    assert repo.review().confirmed
    assert reading.verify(repo=repo.root).ok


def test_a_person_may_accept_what_could_not_be_measured(repo):
    repo.change(BASE, HONEST).review(time_budget=0.001)
    ruled = rulings.rule("last", "control_not_run", ruling="dismissed", reason="Ok", repo=repo.root)
    assert ruled.global_verdict.reason.startswith("on a person's waiver of control_not_run; the")
    assert (
        not repo.write({"calc.py": HONEST["calc.py"] + "    X = 1\n"})
        .review(time_budget=0.001)
        .confirmed
    )


def test_a_recheck_can_declare_a_refactor(repo):
    got = repo.change(BASE, {"calc.py": CALC.replace("a + b", "b + a")}).review()
    assert "`reverdict recheck --refactor`" in got.reasons["change_unwitnessed"].settle
    assert Reviewed(rulings.recheck(refactor=True, repo=repo.root)).confirmed
    assert Reviewed(rulings.recheck(repo=repo.root)).confirmed
    assert reading.verify(repo=repo.root).ok


def test_a_detected_command_that_fails_on_the_base_too_is_called_a_guess(repo):
    needs_settings = "    import os\n    os.environ['SHOP_SETTINGS']\n" + TESTS
    got = repo.change(BASE | {"test_calc.py": needs_settings}, {"README.md": "a"}).review(None)
    reason = got.reasons["check_failed"]
    assert "there it says: KeyError: 'SHOP_SETTINGS'" in reason.detail
    assert reason.settle.startswith("This command is a guess, and may be wrong. Name another with")
    assert "guess" not in repo.review().reasons["check_failed"].settle


@pytest.mark.parametrize(
    ("error", "frame"),
    [("Could not find gem 'rake'", "\tfrom /a/b.rb:1"), ("Error: no module b", "    at c (d.js)")],
)
def test_a_command_s_error_is_shown_though_a_long_stack_follows_it(tmp_path, error, frame):
    said = f"{error}\n" + f"{frame}\n" * 50
    result = run(tmp_path, "cat said; false", {"said": said}).result
    assert result.ending == f"{error}\n{frame}"
    assert Observation(result, said, ()).cause.startswith(error)
