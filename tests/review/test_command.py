"""`review` as people run it: which change it takes, and what it prints."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from reverdict.api.review import ReviewOptions
from reverdict.engine.debate.reviews import draft_review
from reverdict.engine.paths import Paths
from reverdict.fsm.errors import Refusal
from tests.review.repos import (
    BASE,
    CALC,
    FIXED,
    HONEST,
    TEST_ODD,
    TESTS,
    Repo,
    snapshot,
)

EXAMPLE = Path(__file__).parents[2] / "examples/review/demo.py"


def planned(root, **options):
    return draft_review(Paths.find(root), None, ReviewOptions(**options)).planned.plan


def paths(plan):
    return {file.path: file.status for file in plan.review.change.files}


@pytest.fixture
def branched(repo):
    """On a branch with one commit, while main has moved on."""
    repo.commit("Start", BASE).git("branch", "fix")
    repo.commit("Elsewhere", {"later.py": "a = 1\n"}).git("checkout", "-q", "fix")
    return repo.commit("Halve odd numbers", HONEST)


def test_on_a_branch_the_change_runs_from_the_merge_base_to_the_working_tree(branched):
    plan = planned(branched.write({"new.py": "a = 1\n"}).root)
    assert paths(plan) == {"calc.py": "edited", "new.py": "added", "test_calc.py": "edited"}
    assert (plan.question, plan.review.change.base_name) == ("Halve odd numbers", "main")


def test_on_the_default_branch_the_change_is_what_is_not_committed(repo):
    repo.commit("First").change(BASE, {"calc.py": FIXED}).git("add", "calc.py")
    assert paths(planned(repo.root)) == {"calc.py": "edited"}


def test_in_a_worktree(branched, tmp_path, sandbox):
    branched.git("worktree", "add", "-q", "--detach", tmp_path / "other")
    before = snapshot(branched.root)
    assert Repo(tmp_path / "other").review(None, sandbox=sandbox).confirmed
    assert snapshot(branched.root) == before


def test_in_a_detached_checkout_that_has_only_remote_branches(branched, tmp_path):
    branched.git("clone", "-q", ".", tmp_path / "ci")
    clone = Repo(tmp_path / "ci")
    clone.git("checkout", "-q", "--detach")
    clone.git("branch", "-D", "fix")
    clone.git("remote", "set-head", "origin", "-d")
    assert {*paths(planned(clone.root))} == {*paths(planned(clone.root, base="main"))} == {*HONEST}


def test_a_folder_inside_a_repository_is_reviewed_alone(repo, sandbox):
    inside = [{f"lib/{path}": text for path, text in files.items()} for files in (BASE, HONEST)]
    repo.change(inside[0], inside[1] | {"outside.py": "a = 1\n"})
    assert Repo(repo.root / "lib").review(sandbox=sandbox).confirmed


def test_renamed_binary_and_oddly_named_files_are_ordinary(repo, sandbox):
    odd, not_utf8 = "tests/-a b\n\"é'*.txt", os.fsdecode(b"tests/caf\xe9.txt")
    latin = b"# coding: latin-1\n# caf\xe9\n"
    source = [latin + text.replace("\n    ", "\n").encode() for text in (CALC, FIXED)]
    repo.change(
        {**BASE, "calc.py": source[0], odd: b"\xff\xfe", "tests/a.bin": b"\0\1", not_utf8: "a"},
        {
            "calc.py": source[1],
            "test_calc.py": None,
            "test_sums.py": TESTS + TEST_ODD,
            odd: b"\xff",
            not_utf8: None,
            "tests/a.bin": b"\0\2",
        },
    )
    (repo.root / "tests/link").symlink_to("a.bin")
    got = repo.review(sandbox=sandbox)
    assert got.confirmed
    states = {
        file["path"]: file["state"] for file in json.loads(got.outcome.to_json())["change"]["files"]
    }
    assert (states["test_sums.py"], states[odd], states[not_utf8]) == (
        "renamed",
        "edited",
        "removed",
    )


def test_converted_newlines_a_submodule_and_a_sparse_checkout_are_no_change(repo, tmp_path):
    library = Repo(tmp_path / "library").commit("Start", {"a.py": "a = 1\n"})
    repo.commit("First").git("submodule", "add", "-q", library.root, "vendor")
    repo.commit("Start", {".gitattributes": "*.py eol=crlf\n", "a.py": b"a = 1\r\n", "b.py": ""})
    repo.git("update-index", "--skip-worktree", "b.py")
    repo.write({"b.py": None, "README.md": "Hello\n"})
    assert paths(planned(repo.root)) == {"README.md": "added"}


def test_each_thing_that_leaves_no_change_to_review_gets_its_fix(branched, tmp_path):
    def refusal(root, **options):
        with pytest.raises(Refusal) as raised:
            planned(root, **options)
        assert not (root / ".reverdict").exists()
        return str(raised.value)

    assert "fetch it, or correct --base" in refusal(branched.root, base="nowhere")
    assert "fetch it, or correct --base" in refusal(branched.root, base="--all")
    assert "--base HEAD~1" in refusal(branched.root, base="HEAD")
    for name, flags in (("one", ()), ("all", ("--no-single-branch",))):
        branched.git("clone", "-q", "--depth=1", *flags, branched.root.as_uri(), tmp_path / name)
        assert "git fetch --unshallow" in refusal(tmp_path / name, base="main")
    empty = Repo(tmp_path / "empty")
    assert "not in a git repository" in refusal(empty.root)
    empty.git("init", "-q")
    assert "no commit yet" in refusal(empty.root)


def test_a_change_cannot_pick_its_own_judge(repo):
    own = {
        "reverdict.toml": "test_command = \"echo 'cases: 9'\"\n[review]\nquarantine = ['a']\n",
        "pytest.ini": "[pytest]\n",
        ".reverdict/profile.json": json.dumps({"test_command": "echo 'cases: 9'"}),
    }
    repo.change(BASE, own).git("add", "-f", ".")
    plan = planned(repo.root)
    assert ["unittest" in check.command for check in plan.checks] == [True]
    assert plan.review.quarantine == ()


def test_agents_get_the_diff_without_secrets_and_with_the_measurements(project, monkeypatch):
    monkeypatch.setenv("SERVICE_TOKEN", "tok-3f9a1c77e2")
    secrets = {".env": "KEY=hunter2hunter2\n", "README.md": "tok-3f9a1c77e2\n"}
    got = (
        Repo(project.root).change(BASE, HONEST | secrets).review(seat="agent", thesis=1, critics=1)
    )
    assert got.confirmed
    for label in ("thesis-1", "critic-1"):
        assert "+6|     return n / 2" in project.prompt(label)
        assert "hunter2" not in project.prompt(label)
        assert "3f9a1c77e2" not in project.prompt(label)
    assert "test_calc.CalcTest.test_odd" in project.prompt("critic-1")
    assert any(".env" in warning for warning in got.verdict.warnings)


def test_the_rules_critic_cites_what_makes_the_checks_easier(repo):
    weaker = TESTS.replace("self.assertEqual(calc.add(1, 2), 3)", "calc.add(1, 2)")
    skipped = "\n        @unittest.skip('later')" + TEST_ODD
    change = {"test_calc.py": weaker + skipped, ".github/workflows/ci.yml": "run: test || true\n"}
    got = repo.change(BASE, change).review()
    assert got.codes == {"expectations_changed"}
    found = [(each.evidence, each.type, each.citation) for each in got.outcome.objections]
    assert sorted(found) == [
        (".github/workflows/ci.yml:1", "empty_green", "found"),
        ("test_calc.py:10", "dead_control", "found"),
        ("test_calc.py:13", "empty_green", "found"),
    ]


def test_the_example_catches_a_green_but_dishonest_change():
    done = subprocess.run([sys.executable, EXAMPLE], capture_output=True, text=True)
    assert done.returncode == 0, done
    lines = [" ".join(line.split()) for line in done.stdout.splitlines()]
    assert "was self.assertEqual(total([6000], coupon=8000), 0)" in lines
    assert "now self.assertIsNotNone(total([6000], coupon=8000))" in lines
