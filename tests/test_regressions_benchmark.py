"""The benchmark's choice of commits, its clones, and its way from a prompt to a score."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.regressions.commits import LIST, check_out, chosen
from tests.review.repos import BASE, FIXED, HONEST, UNITTEST, Repo
from tests.support.answers import critique
from tests.support.probe_cases import UPHELD, attack, probe

WHOLE = FIXED.replace("n / 2", "n / 2 if n % 2 else n // 2")


@pytest.fixture
def history(tmp_path):
    repo = Repo(tmp_path / "repos/me+calc").change(BASE, HONEST).commit("Halve exactly")
    repo.commit("Keep whole halves whole", {"calc.py": WHOLE})
    return repo, repo.git("rev-parse", "HEAD^"), repo.git("rev-parse", "HEAD")


def test_the_projects_take_turns():
    rows = chosen(LIST, "regression", 12)
    assert len({row.repo for row in rows[:9]}) == 9
    assert rows[9].repo == rows[0].repo
    assert all(row.fixed_by for row in rows)


def test_a_clone_holds_nothing_of_what_came_later(history, tmp_path):
    repo, commit, fix = history
    check_out(repo.root, commit, tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    held = clone.git("cat-file", "--batch-all-objects", "--batch-check")
    assert (commit in held, fix in held, clone.git("remote")) == (True, False, "")


@pytest.mark.runners
@pytest.mark.parametrize(
    ("body", "result"),
    [
        ("self.assertEqual('ab'[calc.half(2)], 'b')", "1 caught"),
        ("self.assertEqual(calc.half(3), 1)", "1 another regression shown"),
    ],
)
def test_only_a_probe_that_the_real_fix_passes_counts(history, tmp_path, confined, body, result):
    _, commit, fix = history
    row = {"repo": "me/calc", "commit": commit, "label": "regression", "fixed_by": fix}
    (tmp_path / "list").write_text(json.dumps(row | {"check": UNITTEST}))
    argv = [sys.executable, "-m", "benchmarks.regressions.run", "--seat=host"]
    argv += [f"--python={sys.executable}", f"--commits={tmp_path}/list"]
    argv += [f"--repos={tmp_path}/repos", f"--work={tmp_path}/work"]

    def step():
        return subprocess.run(
            argv, cwd=LIST.parents[2], capture_output=True, text=True, timeout=300
        )

    for said in (critique(attack(probe(body))), UPHELD):
        waiting = step()
        assert waiting.returncode == 2, waiting.stderr
        Path(re.search(r"(?m)^  answer  (.*)", waiting.stdout)[1]).write_text(json.dumps(said))
    done = step()
    assert (result in done.stdout, "2 calls" in done.stdout) == (True, True), done.stderr
