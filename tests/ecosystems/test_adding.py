"""One module and one entry of the registry are all that a new language takes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

WITH_ACME = """
from reverdict.ecosystems import REGISTRY
REGISTRY.append("acme")
from reverdict.cli.main import main
main()
"""


@pytest.fixture
def cli(repo, tmp_path):
    repo.write({"acme": '#!/bin/sh\necho "acme: $ACME_GOOD good"\n'})
    (repo.root / "acme").chmod(0o755)
    repo.commit("Start", {"Acmefile": "1", "src/a.acme": "1", "src/a_check.acme": "1"})
    (tmp_path / "acme.py").symlink_to(Path(__file__).with_name("acme.py"))

    def run(*args):
        argv = [sys.executable, "-c", WITH_ACME, *args, "--json"]
        env = {**os.environ, "PYTHONPATH": str(tmp_path)}
        done = subprocess.run(argv, cwd=repo.root, env=env, capture_output=True, text=True)
        assert done.stdout, done.stderr
        return json.loads(done.stdout)

    return run


def test_its_project_is_detected_its_files_classified_and_its_runner_counted(repo, cli):
    repo.write({"Acmefile": "2", "src/a.acme": "2", "src/a_check.acme": "2", "acme_cache/a": ""})
    outcome = cli("review")
    (check,) = outcome["checks"]
    assert (check["command"], check["status"], check["cases"]) == ("./acme test", "passed", 3)
    assert {file["path"]: file["kinds"] for file in outcome["change"]["files"]} == {
        "Acmefile": ["dependencies"],
        "src/a.acme": ["source"],
        "src/a_check.acme": ["tests"],
    }
    # It has no parser, so the file is one part, and no test needs its edit.
    assert [part["lacks"] for part in outcome["parts"]] == [["unguarded"]]


def test_its_dry_run_is_empty(cli):
    assert cli("measure", "./acme test --plan")["status"] == "empty"
