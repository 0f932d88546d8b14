"""A recheck starts from today's merge base."""

import pytest

from reverdict.api import reading
from reverdict.engine.debate.follow_ups import draft_recheck
from reverdict.engine.paths import Paths
from reverdict.fsm.rules.v2 import bases
from reverdict.review.change.base import base_today, open_repository
from tests.review.repos import BASE, FIXED, UNITTEST
from tests.support.probe_cases import said
from tests.support.project import GREEN

FEE = {"fee.py": "def fee():\n    return 1\n"}
THEIRS = {
    "fee.py": "def fee():\n    return 2\n",
    "test_fee.py": """
        import unittest, fee
        class Fee(unittest.TestCase):
            def test_fee(self):
                self.assertEqual(fee.fee(), 2)
    """,
}


def branch(repo, base, change):
    repo.commit("Start", base).git("checkout", "-qb", "change")
    repo.commit("Change", change)


def take_in(repo, files, how=("merge", "--no-edit")):
    repo.git("checkout", "-q", "main")
    repo.commit("Theirs", files).git("checkout", "-q", "change")
    repo.git(*how, "main")


@pytest.mark.parametrize("how", [("merge", "--no-edit"), ("rebase",)])
def test_another_persons_test_witnesses_nothing(case, how):
    branch(case, BASE | FEE, {"calc.py": FIXED})
    first = case.review().outcome
    take_in(case, THEIRS, how)
    later = case.recheck(first)
    assert said(later) == ["INCONCLUSIVE", "change_unwitnessed"]
    assert later.change.base == case.git("rev-parse", "main")
    assert reading.verify(later.run, **case.at).ok


def test_the_checks_are_the_new_bases_and_the_callers(case):
    kept = f'[[checks]]\ncommand = "{UNITTEST}"\n'
    branch(
        case,
        BASE | {"reverdict.toml": '[[checks]]\ncommand = "exit 1"\n' + kept},
        {"README.md": "Hi\n"},
    )
    first = case.review(GREEN).outcome
    more = '[[checks]]\ncommand = "true"\ngate = true\n[review]\nquarantine = ["x"]\n'
    take_in(case, {"reverdict.toml": kept + more})
    later = case.recheck(first)
    checks = {check.id: check.command for check in later.checks}
    assert checks == {"check-2": UNITTEST, "check-3": GREEN, "check-4": "true"}
    assert said(later) == ["CONFIRM"]
    assert reading.verify(later.run, **case.at).ok

    new = draft_recheck(Paths.find(case.root), later.run)[1].planned.plan
    assert new.review.quarantine == ("x",)
    old = new.but(review=new.review.but(change=new.review.change.but(base="earlier")))
    assert not list(bases.departures(old, new, ["its checks", "its review"]))
    assert list(bases.departures(old, new.but(checks=new.checks[:2]), ())) == ["its checks"]
    with_mutants = new.but(review=new.review.but(mutants=True))
    assert list(bases.departures(old, with_mutants, ())) == ["its review"]


def test_only_another_branch_moves_the_base(repo):
    branch(repo, BASE, {"calc.py": FIXED})
    start = repo.git("rev-parse", "main")
    take_in(repo, FEE)
    repo.git("update-ref", "refs/remotes/origin/HEAD", "main")
    repo.git("update-ref", "refs/remotes/origin/trunk", "main")
    repository, tip = open_repository(repo.root), repo.git("rev-parse", "main")
    for name in ("main", "trunk", "origin/trunk", "refs/heads/main"):
        assert base_today(repository, name, start) == tip
    for name in ("HEAD", "HEAD~1", "main~0", "@", start[:8], "change", "deleted"):
        assert base_today(repository, name, start) == start
