"""The example goes from an objection to a regression test on a real project."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from reverdict.api import reading
from reverdict.sandbox.strict import NoSandbox, find_strict

DEMO = Path(__file__).parents[2] / "examples/probe/demo.py"


@pytest.mark.slow
def test_a_planted_bug_is_shown_mended_and_kept_out(tmp_path):
    if isinstance(found := find_strict(), NoSandbox):
        pytest.skip(found.why)
    env = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "GITHUB_BASE_REF": ""}
    done = subprocess.run([sys.executable, DEMO, tmp_path], env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr

    root = tmp_path / "inflection"
    last = reading.show(repo=root)
    first = reading.show(last.link.parent, repo=root)
    assert [earlier.outcome for earlier in last.link.story] == ["REVISE", "CONFIRM"]
    assert [reason.code for reason in first.global_verdict.reasons] == [
        "objection_upheld",
        "verifier_revise",
    ]
    probe = first.objections[0].probe
    assert (probe.result, probe.preexisting) == ("reproduced", False)
    assert [(p.checks[0].result, p.probes[0].result) for p in first.patches] == [
        ("failed", "passed"),
        ("passed", "passed"),
    ]
    assert (last.objections[0].state, last.budget.executed) == ("fixed", 0)
    assert (root / "test_float_ordinal.py").read_text() == probe.files[0].content
    assert done.stdout.index("Regression: ") < done.stdout.index("reverdict probes")
    assert "History" in done.stdout
