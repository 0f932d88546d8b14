"""The GitLab example: which pipelines it joins, and its scripts in each kind."""

import json
import os
import re
import shutil
import subprocess
import sys
from types import SimpleNamespace

import pytest
import yaml
from junitparser import JUnitXml

from tests.integrations import programs
from tests.integrations.github import PullRequest
from tests.integrations.pages import ROOT, block
from tests.integrations.test_ci import HOSTILE
from tests.integrations.test_hook import CHECKED, DISHONEST
from tests.review.repos import Repo

EXAMPLE = yaml.safe_load((ROOT / "examples/ci/gitlab.yml").read_text())
JOB = EXAMPLE["reverdict"]

MAIN = {"CI_DEFAULT_BRANCH": "main", "CI_PIPELINE_SOURCE": "push", "CI_COMMIT_BRANCH": "main"}
BRANCH = MAIN | {"CI_COMMIT_BRANCH": "fix"}
EVENTS = {
    "request": {"CI_DEFAULT_BRANCH": "main", "CI_PIPELINE_SOURCE": "merge_request_event"},
    "branch": BRANCH,
    "by hand": BRANCH | {"CI_PIPELINE_SOURCE": "web"},
    "main": MAIN,
    "release": MAIN | {"CI_COMMIT_BRANCH": "release", "CI_COMMIT_REF_PROTECTED": "true"},
    "tag": {"CI_DEFAULT_BRANCH": "main", "CI_PIPELINE_SOURCE": "push", "CI_COMMIT_TAG": "v1"},
}
ON_REQUESTS = [{"if": '$CI_PIPELINE_SOURCE == "merge_request_event"'}]
ON_MAIN = [{"if": "$CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH"}]


def allows(rules, variables):
    def value(word):
        return variables.get(word[1:]) if word.startswith("$") else json.loads(word)

    def holds(term):
        left, right = re.fullmatch(r"(\S+)(?: == (\S+))?", term).groups()
        return value(left) == value(right) if right else value(left)

    matching = (rule for rule in rules if any(map(holds, rule["if"].split(" || "))))
    return next((rule.get("when") != "never" for rule in matching), False)


def pipeline(config, variables):
    """The jobs that GitLab would run, by its `Entry::Processable` and `Chain::Populate`."""
    jobs = dict(config)
    stages, workflow = jobs.pop("stages", ["test"]), jobs.pop("workflow", None)
    assert {job.get("stage", "test") for job in jobs.values()} <= {".pre", *stages, ".post"}
    if workflow and not allows(workflow["rules"], variables):
        return set()
    without_rules = workflow or variables["CI_PIPELINE_SOURCE"] != "merge_request_event"
    due = {
        name: job.get("stage", "test")
        for name, job in jobs.items()
        if (allows(job["rules"], variables) if "rules" in job else without_rules)
    }
    return set(due) if set(due.values()) - {".pre", ".post"} else set()


@pytest.mark.parametrize(
    ("own", "joined"),
    [
        ({"test": {}}, {"branch", "by hand"}),
        ({"stages": ["check"], "test": {"stage": "check"}}, {"branch", "by hand"}),
        ({"test": {}, "deploy": {"rules": ON_MAIN}}, {"branch", "by hand"}),
        ({"test": {"rules": ON_REQUESTS + ON_MAIN}}, {"request"}),
        ({"workflow": {"rules": ON_REQUESTS + ON_MAIN}, "test": {}}, {"request"}),
        ({"test": {}, "lint": {"rules": ON_REQUESTS}}, {"request", "branch", "by hand"}),
    ],
)
def test_it_joins_the_project_s_pipelines_and_starts_none(own, joined):
    for event, variables in EVENTS.items():
        added = {"reverdict"} if event in joined else set()
        assert pipeline(own | EXAMPLE, variables) == pipeline(own, variables) | added, event


@pytest.fixture
def pull(tmp_path):
    pull = PullRequest(tmp_path, SimpleNamespace(), CHECKED, DISHONEST)
    pull.checkout(tmp_path / "work")
    return pull


def run(pull, lines, **variables):
    env = {
        **os.environ,
        "REVERDICT_HOME": sys.prefix,
        "REVERDICT_DB": str(pull.folder / "log.db"),
        "CI_DEFAULT_BRANCH": "main",
        **variables,
    }
    script = ["bash", "-ec", "\n".join(lines)]
    return subprocess.run(script, cwd=pull.folder / "work", env=env).returncode


def outcome_of(pull, **variables):
    assert run(pull, JOB["script"], **variables) == 3
    assert run(pull, JOB["after_script"], **variables) == 0
    return json.loads((pull.folder / "work/reverdict-report/outcome.json").read_text())


@pytest.mark.parametrize("kind", ["branch", "request", "merged results", "train"])
def test_it_reviews_the_request_s_own_change(pull, kind):
    work, git = Repo(pull.folder / "work"), pull.origin.git
    request = {
        "CI_MERGE_REQUEST_TITLE": HOSTILE,
        "CI_MERGE_REQUEST_DIFF_BASE_SHA": git("merge-base", "main", "fix"),
        "CI_MERGE_REQUEST_TARGET_BRANCH_SHA": "",
    }
    is_merged = kind in ("merged results", "train")
    work.git("checkout", "-q", "origin/main" if is_merged else pull.head)
    if kind == "train":
        work.commit("The car ahead", {"ahead.py": "x = 1"})
    if is_merged:
        request["CI_MERGE_REQUEST_TARGET_BRANCH_SHA"] = work.git("rev-parse", "HEAD")
        work.git("merge", "-q", "--no-ff", "--no-edit", pull.head)
    outcome = outcome_of(pull, **({} if kind == "branch" else request))
    assert [file["path"] for file in outcome["change"]["files"]] == ["calc.py", "test_calc.py"]
    assert outcome["verdict_question"] == ("Work" if kind == "branch" else HOSTILE)


def test_a_new_branch_passes_but_a_missing_base_does_not(pull):
    Repo(pull.folder / "work").git("checkout", "-q", "origin/main~")
    assert run(pull, JOB["script"]) == 0
    assert run(pull, JOB["script"], CI_DEFAULT_BRANCH="gone") == 4


@pytest.mark.parametrize("installs", [False, pytest.param(True, marks=pytest.mark.live)])
@pytest.mark.slow
def test_a_reason_is_a_failed_test_until_a_maintainer_rules(pull, tmp_path, installs):
    variables = {}
    if installs:
        source = f"git+file://{programs.publish_source(tmp_path / 'source')}@main"
        variables = {"REVERDICT_HOME": str(tmp_path / "venv"), "REVERDICT_SOURCE": source}
        assert run(pull, JOB["before_script"][:2], **variables) == 0
    (reason,) = outcome_of(pull, **variables)["global_verdict"]["reasons"]
    assert JUnitXml.fromfile(str(tmp_path / "work" / JOB["artifacts"]["reports"]["junit"])).failures

    shutil.rmtree(tmp_path / "work/reverdict-report")
    ruling = block("docs/ci.md", "json", "dismissed").replace("sha256:DIGEST", reason["content"])
    (file := tmp_path / "rulings.json").write_text(ruling)
    assert run(pull, JOB["script"], REVERDICT_RULINGS=str(file), **variables) == 0
