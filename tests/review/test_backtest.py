"""`backtest`: which commits it takes, how it counts them, and the policy that it suggests."""

import json
import subprocess
import tomllib

import pytest

from reverdict.api.review import ReviewOptions, backtest
from reverdict.fsm.debate.reasons import WordedReason
from reverdict.fsm.errors import Refusal
from reverdict.reports.review.backtest import Backtest, PastCommit, backtest_page
from reverdict.reports.review.outcome import PartEntry
from reverdict.review.backtest import CommitSpan, _history
from reverdict.review.change.base import open_repository
from reverdict.review.suggestions import suggest
from tests.review.repos import BASE, BROKEN, FIXED, HEAD, HONEST, TEST_ODD, UNITTEST, snapshot


def test_it_reviews_first_parent_commits_and_touches_nothing(repo):
    repo.commit("Start", BASE).git("checkout", "-qb", "fix")
    repo.commit("Fix", {"calc.py": FIXED}).commit("Test", HONEST).git("checkout", "-q", "main")
    repo.git("merge", "-q", "--no-ff", "fix", "-m", "Merge")
    repo.commit("Nothing").commit("Hide", {"calc.py": BROKEN, "test_calc.py": HEAD + TEST_ODD})
    before = snapshot(repo.write({"test_draft.py": "raise SystemExit(1)\n"}).root)
    options, first = ReviewOptions(seal=UNITTEST), []

    def interrupt(past):
        first.append(past)
        raise InterruptedError

    with pytest.raises(InterruptedError):
        backtest(9, options, repo=repo.root, on_commit=interrupt)
    found = backtest(9, options, repo=repo.root)
    assert found.commits[0] == first[0]  # down to its durations, so it was not reviewed again
    verdicts = [(past.subject, past.verdict) for past in found.commits]
    assert verdicts == [("Hide", "INCONCLUSIVE"), ("Nothing", None), ("Merge", "CONFIRM")]
    assert found.verdicts == {"INCONCLUSIVE": 1, "not reviewed": 1, "CONFIRM": 1}
    assert found.reasons == {"change_unwitnessed": 1, "expectations_changed": 1}
    assert "they would notice if this change broke" in found.commits[2].why
    assert snapshot(repo.root) == before
    assert not (repo.root / ".reverdict").exists()


def test_a_commit_that_cannot_run_is_counted_apart_in_lines_of_json(repo):
    repo.commit("Start", BASE | {"calc.py": "import long_gone\n"}).commit("Say", {"README": "x"})
    argv = ["reverdict", "backtest", "HEAD~1..", "--jsonl"]
    done = subprocess.run(argv, cwd=repo.root, capture_output=True, check=True)
    past, totals = map(json.loads, done.stdout.splitlines())
    assert "long_gone" in past["error"]
    assert totals == {"verdicts": {"could not run": 1}, "reasons": {}, "suggestions": []}


def test_which_commits_a_span_takes(repo):
    repo.commit("Start", BASE).commit("Fix", HONEST).commit("Say", {"README": "x"})
    repo.commit("Test", {"test_calc.py": HEAD}).commit("Break", {"calc.py": BROKEN})

    def taken(*span):
        return [subject for *_, subject in _history(open_repository(repo.root), CommitSpan(*span))]

    assert taken("HEAD~3..HEAD~1") == ["Test", "Say"]
    assert taken("HEAD~1", 1) == ["Test"]
    assert taken("HEAD", 2, True) == ["Break", "Fix"]
    for span, said in {
        ("v9..HEAD",): "no commit or range",
        ("--all",): "no commit or range",
        ("HEAD..HEAD~1",): "older end comes first",
        ("HEAD~3..HEAD~1", None, True): "changes source",
    }.items():
        with pytest.raises(Refusal, match=said):
            taken(*span)


def held(*paths, code="change_unwitnessed", runs=False):
    reason = WordedReason(id=code, code=code, detail="", settle="", events=(), content="sha256:0")
    part = {"name": "", "first": 1, "last": 1, "state": "edited", "grade": "not_run", "summary": ""}
    parts = [PartEntry(path=path, runs=runs, lacks=["not_run"], **part) for path in paths]
    return PastCommit(commit="", subject="", verdict="INCONCLUSIVE", reasons=[reason], parts=parts)


FILES = {"shop/a.py", "shop/b.py", "shop/mail/hi.txt", "deploy/up.py", "orders/c.py", "lib/d.py"}
UNWITNESSED = {"warn": ["change_unwitnessed"]}


@pytest.mark.parametrize(
    ("commits", "policy"),
    [
        ([held("deploy/up.py")] * 2, {"no_test_needed": ["/deploy/"]}),
        ([held("shop/mail/hi.txt")] * 2, {"no_test_needed": ["/shop/mail/*.txt"]}),
        ([held('a "b" [c]/x.py')] * 2, {"no_test_needed": ['/a "b" \\[c\\]/']}),
        ([held("deploy/up.py", "shop/a.py")] * 2, {"no_test_needed": ["/deploy/"]} | UNWITNESSED),
        ([held("deploy/up.py"), held(code="code_removed")], {}),
        ([held("deploy/up.py"), held("deploy/up.py", runs=True)], UNWITNESSED),
        ([held("shop/a.py")] * 2, UNWITNESSED),
        ([held("orders/c.py")] * 2, UNWITNESSED),
        ([held("lib/d.py")] * 2, UNWITNESSED),
        ([held("deploy/up.py").but(error="no network")] * 2, {}),
    ],
)
def test_the_policy_that_clears_repeated_holds(commits, policy):
    commits = [past.but(commit=str(number)) for number, past in enumerate(commits)]
    found = suggest(commits, FILES, lambda word: ["shop/a.py"] * (word == "orders"))
    lines = str(backtest_page(Backtest.of(commits, found))).partition("[review]")[2]
    assert tomllib.loads(lines) == policy
