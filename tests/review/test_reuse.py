"""What was measured is not measured again, unless it may have changed."""

import pytest

from reverdict.api import driving, turns
from reverdict.api.review import ReviewOptions
from reverdict.api.rulings import recheck
from tests.review.repos import BASE, BROKEN, FIXED, HONEST, TEST_ODD, TESTS, UNITTEST, Reviewed

DOCS = {"README.md": "One line.\n"}


def taken_from(outcome):
    return {control.measured_in for control in outcome.controls}


def test_a_recheck_after_an_edit_to_documents_runs_only_the_checks(repo):
    first = repo.change({**BASE, **DOCS}, HONEST).review().outcome
    for text in ("Two lines.\n", "Three lines.\n"):
        again = Reviewed(recheck(first.run, repo=repo.write({"README.md": text}).root))
        assert again.confirmed and again.grades() == {"half": "witnessed"}
        assert taken_from(again.outcome) == {first.run}
        assert not any(control.runs for control in again.outcome.controls)


READS = "            open('README.md').close()\n"
SKIPS = "            __import__('os').getenv('SKIP') and self.skipTest('')\n"


@pytest.mark.parametrize(
    ("more", "edit", "confirmed"),
    [
        ("", {"calc.py": FIXED + "\n    def unused():\n        return 1\n"}, False),
        (
            "",
            {"calc.py": BROKEN, "test_calc.py": TESTS.replace("2), 3", "2), -1") + TEST_ODD},
            False,
        ),
        (READS, {"README.md": "Two lines.\n"}, True),
        (SKIPS, {}, False),
    ],
    ids=["source", "tests", "a document that a test reads", "the check gives other results"],
)
def test_anything_else_is_measured_again(repo, monkeypatch, more, edit, confirmed):
    change = {**HONEST, "test_calc.py": TESTS + TEST_ODD + more}
    first = repo.change({**BASE, **DOCS}, change).review()
    monkeypatch.setenv("SKIP", "1")
    again = Reviewed(recheck(first.outcome.run, repo=repo.write(edit).root))
    assert (first.confirmed, again.confirmed) == (True, confirmed)
    assert taken_from(again.outcome) == {None}


def test_what_an_adopted_run_measured_is_measured_again(repo, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "stranger"))
    first = repo.change(BASE, HONEST).review().outcome
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "me"))
    fingerprint = driving.preview_adoption(first.run, repo=repo.root).fingerprint
    driving.adopt(first.run, fingerprint, repo=repo.root)
    assert taken_from(recheck(first.run, repo=repo.root)) == {None}


def test_a_turn_that_edits_only_documents_takes_the_last_turns_controls(repo):
    repo.commit("Start", BASE)
    outcomes = []
    for edit in (HONEST, DOCS):
        turns.begin_turn("a session", repo=repo.root)
        repo.write(edit)
        stop = turns.end_turn("a session", ReviewOptions(seal=UNITTEST), repo=repo.root)
        outcomes.append(stop.outcome)
    assert Reviewed(outcomes[1]).confirmed and taken_from(outcomes[1]) == {outcomes[0].run}
