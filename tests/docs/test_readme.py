"""Every command in the README and the getting-started page runs.

A local path is the repository, and stand-ins play the model and GitHub.
"""

import os
import re
import shlex
import subprocess
from textwrap import indent

import pytest

from reverdict.api import reading
from tests.integrations.github import GitHub, Job, PullRequest
from tests.integrations.pages import ROOT, block, blocks
from tests.seats.standin import StandIn

ADDRESS = "https://github.com/OWNER/reverdict"
START = "docs/getting-started.md"
SETUP = [block("README.md", "sh", words) for words in ("git clone", "uv tool install")]
USE, STEPS = ([b for b in blocks(page, "sh") if b not in SETUP] for page in ("README.md", START))
EXITS = {"CONFIRM": 0, "REVISE": 1, "INCONCLUSIVE": 3}
AUTHOR = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "T"), ("EMAIL", "t@t.invalid"))
}
TEST = """import unittest
from cents import half

class Half(unittest.TestCase):
    def test_even(self):
        self.assertEqual(half(4), 2)
"""
ODD = "\n    def test_odd(self):\n        self.assertEqual(half(5), 3)\n"


def shell(script, cwd, **env):
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=cwd,
        env=os.environ | AUTHOR | env,
        capture_output=True,
        text=True,
    )
    return done.returncode, done.stdout + done.stderr


@pytest.fixture
def fix(project):
    """A repository with an honest fix that is not yet committed."""
    (project.root / "cents.py").write_text("def half(n):\n    return n // 2\n")
    (project.root / "test_cents.py").write_text(TEST)
    assert shell("git init -b main; git add .; git commit -m a", project.root)[0] == 0
    (project.root / "cents.py").write_text("def half(n):\n    return (n + 1) // 2\n")
    (project.root / "test_cents.py").write_text(TEST + ODD)
    return project.root


def test_the_commands_for_using_it(fix):
    with StandIn() as model:
        env = {"OPENAI_BASE_URL": model.base_url("openai"), "OPENAI_API_KEY": "stand-in-key"}
        for script in USE:
            code, said = shell(script, fix, **env)
            assert code == (2 if "reverdict council" in script else 0), said
        assert "Is the rounding right?" in model.everything_received
        assert "Should we rewrite it?" not in model.everything_received
    assert "Should we rewrite it?" in (fix / ".reverdict" / "run.html").read_text()


@pytest.mark.slow
def test_getting_started_gives_the_verdict_in_each_comment(tmp_path):
    said, promises = "", []
    for script in STEPS:
        promised = re.search(r"# ([A-Z]+)(?:: (\w+))?$", script, re.MULTILINE)
        verdict, reason = promised.groups() if promised else (None, None)
        code, output = shell(script, tmp_path)
        assert code == EXITS.get(verdict, 0), output
        said += output
        if promised:
            given = reading.show("last", repo=tmp_path).global_verdict
            assert given.outcome == verdict
            assert [each.code for each in given.reasons] == ([reason] if reason else [])
            promises.append(verdict)
    assert promises == ["INCONCLUSIVE", "CONFIRM"] * 2
    assert re.search(r"CONFIRM.* Ship an order of exactly 5000", said), "the backtest's line"
    assert "no_test_needed" in (tmp_path / "reverdict.toml").read_text()


def test_the_pull_request_that_adds_the_workflow_is_confirmed(tmp_path):
    workflow = (ROOT / "examples/ci/github.yml").read_text()
    set_up = re.search(r"(?s)```yaml\n(.*?) *```", (ROOT / START).read_text())[1]
    assert indent(set_up, "   ") in workflow
    shop = dict(re.findall(r"(?s)cat > (\S+) <<'EOF'\n(.*?)EOF", STEPS[0]))
    with GitHub() as github:
        pull = PullRequest(tmp_path, github, shop, {".github/workflows/reverdict.yml": workflow})
        job = Job("review", pull)
    assert (job.code, job.read("output")) == (0, "verdict=CONFIRM\n"), job.log


@pytest.mark.install
def test_the_commands_for_a_fresh_clone(tmp_path):
    script = SETUP[0].replace(ADDRESS, f"{shlex.quote(str(ROOT))} reverdict")
    as_at_home = {"MAKEFLAGS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": ""}
    code, said = shell(script, tmp_path, ARGS="tests/reports/test_plain.py", **as_at_home)
    assert (code, " passed in " in said) == (0, True), said


@pytest.mark.install
def test_the_command_for_installing_it(fix, tmp_path):
    script = SETUP[1].replace(ADDRESS, ROOT.as_uri()) + f"{tmp_path}/bin/{USE[0]}"
    code, said = shell(script, fix, UV_TOOL_DIR=tmp_path / "tool", UV_TOOL_BIN_DIR=tmp_path / "bin")
    assert (code, "CONFIRM" in said) == (0, True), said
