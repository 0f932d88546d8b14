"""The Action's steps, on a checkout of a pull request's merge."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml

from reverdict.api import Refusal, bundles
from reverdict.api.review import review
from reverdict.integrations.github import steps
from tests.integrations import programs
from tests.integrations.github import ACTION, BOT, READ, WORKFLOW, WRITE, GitHub, Job, PullRequest
from tests.integrations.pages import ROOT, block
from tests.integrations.test_hook import CHECKED, DISHONEST
from tests.live.installs import CACHE
from tests.review.repos import FIXED, HONEST

HOSTILE = "--base=x\"; touch pwned; echo '$(touch pwned)' `touch pwned` ##[error]@everyone #1"
DIGEST = f"sha256:{'0' * 64}"


@pytest.fixture
def github():
    with GitHub() as server:
        yield server


@pytest.fixture
def in_job(tmp_path, github, monkeypatch):
    """Makes this process a step of a job on that pull request."""

    def enter(change=HONEST, token=WRITE, base=CHECKED, **options):
        pull = PullRequest(tmp_path, github, base, change)
        variables = pull.variables(tmp_path / "temp", **options) | {"GITHUB_TOKEN": token}
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        return pull

    return enter


def test_a_pull_request_from_its_first_push_to_a_maintainer_s_ruling(tmp_path, github):
    pull = PullRequest(tmp_path, github, CHECKED, DISHONEST, title=HOSTILE)
    for login in ("stranger", "reader", "owner"):
        github.say(login, f"<!-- reverdict -->\n<!-- folder . -->\n{HOSTILE}")
    no_token = f'--gate "! env | grep {READ[:-1]}[s]"'
    first = Job("review", pull, flags=f"{no_token} --verbose")
    assert (first.code, first.read("output")) == (3, "verdict=INCONCLUSIVE\n"), first.log
    outcome = json.loads(first.read("reverdict/outcome.json"))
    assert outcome["verdict_question"] == HOSTILE
    assert outcome["plan"]["objective"] == f"Why: {HOSTILE}".strip()
    assert [file["path"] for file in outcome["change"]["files"]] == ["calc.py", "test_calc.py"]
    assert ("##[error]" in first.log, first.commands) == (True, [])

    assert Job("publish", pull).log == ""
    (comment,), (upload,) = github.posted, github.uploads
    assert comment.strip() == first.read("summary").strip()
    assert (upload["commit_sha"], upload["ref"]) == (pull.merge, "refs/pull/7/merge")
    assert upload["sarif"]["runs"][0]["results"][0]["ruleId"] == "expectations_changed"

    github.say("writer", re.search(r"(?m)^/reverdict .*", comment)[0] + HOSTILE)
    second = Job("review", pull)
    assert second.code == 0, second.log
    (ruling,) = json.loads(second.read("reverdict/outcome.json"))["rulings"]
    assert (ruling["by"], ruling["reason"]) == ("writer", HOSTILE)

    from_a_fork = Job("publish", pull, fork=True)
    assert (from_a_fork.code, len(from_a_fork.commands), github.posted) == (0, 2, [comment])
    assert all(line.startswith("::warning") and "403" in line for line in from_a_fork.commands)
    Job("publish", pull)
    (comment,) = github.posted
    assert "Reverdict: CONFIRM" in comment
    assert not list(tmp_path.rglob("pwned"))

    pull.push({"test_calc.py": DISHONEST["test_calc.py"].replace("test_even", "even")})
    assert Job("review", pull, flags="--seal 'unclosed").code == 4
    Job("publish", pull)
    (comment,) = github.posted
    assert "no verdict" in comment and "CONFIRM" not in comment


def test_only_a_maintainer_s_own_first_lines_are_rulings(in_job, github, tmp_path):
    in_job(token=READ)
    line = f"/reverdict dismiss change_unwitnessed:my app {DIGEST}"
    for login in ("stranger", "reader", BOT["login"]):
        github.say(login, f"{line} trust me")
    for quoting in (f"> {line} no", f"```\n{line} no\n```", f"Look <!--\n{line} no\n-->", line):
        github.say("owner", quoting)
    github.comments.append({"id": 99, "user": None, "body": f"{line} deleted"})
    github.say(
        "writer", f"\r\n {line}\u00a0 It's meant. \r\n\r\n/reverdict uphold o-1 {DIGEST} Yes\r\nBye"
    )
    warnings = steps.fetch_rulings(file := tmp_path / "rulings.json")
    rulings = json.loads(file.read_text())["rulings"]
    found = [(r["id"], r["ruling"], r["reason"], r["by"]) for r in rulings]
    assert found == [
        ("change_unwitnessed:my app", "dismissed", "It's meant.", "writer"),
        ("o-1", "upheld", "Yes", "writer"),
    ]
    assert ["no maintainer" in warning for warning in warnings] == [True, True, True, False]

    github.faults = [502]
    assert steps.fetch_rulings(file) == warnings
    github.faults = [403]
    (warning,) = steps.fetch_rulings(file)
    assert (json.loads(file.read_text())["rulings"], "403" in warning) == ([], True)


def test_what_is_posted_is_about_this_commit_and_this_folder(in_job, github, tmp_path):
    inside = {f"my app/{path}": text for path, text in CHECKED.items()}
    pull = in_job({"my app/calc.py": FIXED}, base=inside)
    pull.checkout(tmp_path / "work")
    folder, bundle = tmp_path / "work/my app", tmp_path / "results" / steps.BUNDLE
    bundles.export(review(repo=folder).run, bundle, repo=folder)

    github.head = "a later push"
    assert (steps.publish(bundle.parent, "./my app/", sarif=False), github.posted) == ([], [])
    github.head = pull.head
    steps.publish(bundle.parent, "./my app/")
    (result, *_) = github.uploads[0]["sarif"]["runs"][0]["results"]
    assert (
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "my%20app/calc.py"
    )
    steps.publish(tmp_path / "nothing", "other")
    assert ["INCONCLUSIVE" in comment for comment in github.posted] == [True, False]

    pull.push({"my app/README.md": "More."})
    os.environ.update(pull.variables(tmp_path / "temp"))
    steps.publish(bundle.parent, "my app")
    assert "another commit" in github.posted[0]
    bundle.write_bytes(bundle.read_bytes()[:-100])
    steps.publish(bundle.parent, "my app")
    assert (len(github.posted), len(github.uploads)) == (2, 1)
    assert "no verdict" in github.posted[0] and "another commit" not in github.posted[0]


@pytest.mark.slow
def test_an_alert_keeps_its_fingerprint_when_its_lines_change(tmp_path, github):
    pull = PullRequest(tmp_path, github, CHECKED, {"calc.py": FIXED, "new.py": "x = 1"})
    for _ in range(2):
        Job("review", pull)
        Job("publish", pull)
        pull.push({"calc.py": FIXED.replace("n / 2", f"n / 2 + 0 * {len(github.uploads)}")})
    first, second = (
        [result["partialFingerprints"]["primaryLocationLineHash"] for result in run["results"]]
        for upload in github.uploads
        for run in upload["sarif"]["runs"]
    )
    assert first == second
    assert len(set(first)) == len(first) > 1


def test_no_action_that_we_use_targets_node_20():
    first_on_node_24 = {
        "checkout": 5,
        "setup-python": 6,
        "upload-artifact": 6,
        "download-artifact": 7,
    }
    for workflow in (ROOT / "examples/ci/github.yml", *ROOT.glob(".github/workflows/*")):
        for name, major in re.findall(r"actions/([\w-]+)@v(\d+)", workflow.read_text()):
            assert int(major) >= first_on_node_24[name]


def test_no_change_is_run_where_it_would_get_secrets(in_job):
    in_job(event_name="pull_request_target")
    with pytest.raises(Refusal, match="secrets"):
        steps.subject("rulings.json")
    reviewing, posting = WORKFLOW["jobs"].values()
    assert set(reviewing["permissions"].values()) == {"read"}
    assert "secrets." not in json.dumps(WORKFLOW["jobs"])
    assert "checkout" not in json.dumps(posting)
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


@pytest.mark.slow
def test_a_ruling_counts_in_the_queue_for_its_own_pull_request(tmp_path, github):
    assert "merge_group" in WORKFLOW[True]  # YAML reads `on` as true
    pull = PullRequest(tmp_path, github, CHECKED, DISHONEST, title=HOSTILE)
    offered = re.search(r"(?m)^/reverdict .*", Job("review", pull).read("summary"))[0]
    github.say("writer", f"{offered} It is meant")
    pull.enqueue({"untested.py": "x = 1"})
    queued = Job("review", pull)
    assert (queued.code, queued.commands) == (0, []), queued.log
    assert json.loads(queued.read("reverdict/outcome.json"))["verdict_question"] == HOSTILE
    assert (Job("publish", pull).log, github.posted, github.uploads) == ("", [], [])

    pull.enqueue({"untested.py": "x = 1"}, number=8, target="release/pr-7-abc")
    another = Job("review", pull)
    assert (another.code, another.commands) == (3, []), another.log


@pytest.mark.slow
def test_the_label_declares_a_refactor_in_the_queue_too(tmp_path, github):
    tidied = {"calc.py": CHECKED["calc.py"].replace("a + b", "b + a")}
    pull = PullRequest(tmp_path, github, CHECKED, tidied)
    github.labels = ["Refactor"]
    assert Job("review", pull).code == 0
    pull.enqueue({"untested.py": "x = 1"})
    assert Job("review", pull).code == 0
    github.labels = ["no refactor"]
    assert Job("review", pull).code == 3


@pytest.mark.parametrize(
    ("branch", "label", "faults", "counts", "warns"),
    [
        ("gh-readonly-queue/main/pr-7-abc", "refactor", [], True, False),
        ("gh-readonly-queue/main/pr-7-abc", "", [], False, False),
        ("gh-readonly-queue/main/pr-7-abc", "refactor", [403], False, True),
        ("gh-readonly-queue/main/pr-7-def", "refactor", [], False, False),  # on another entry
        ("gh-readonly-queue/main/pr-8-abc", "refactor", [], False, False),
        ("main/pr-7-abc", "refactor", [], False, True),
    ],
)
def test_a_label_covers_no_other_change(
    in_job, github, tmp_path, branch, label, faults, counts, warns
):
    in_job(event_name="merge_group")
    group = {"base_sha": "abc", "head_ref": f"refs/heads/{branch}"}
    Path(os.environ["GITHUB_EVENT_PATH"]).write_text(json.dumps({"merge_group": group}))
    github.labels, github.faults = ["refactor"], list(faults)
    warnings = steps.fetch_rulings(file := tmp_path / "rulings.json")
    target = steps.subject(file, label)
    assert (target.base, target.refactor, bool(warnings)) == ("abc", counts, warns)


@pytest.mark.parametrize("installs", [False, pytest.param(True, marks=pytest.mark.live)])
def test_actionlint_and_shellcheck_pass(tmp_path, installs):
    tools = programs.actionlint() if installs else CACHE / "actionlint/bin"
    env = os.environ | {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
    if not all(shutil.which(name, path=env["PATH"]) for name in ("actionlint", "shellcheck")):
        pytest.skip("needs actionlint and shellcheck")
    workflows = tmp_path / ".github/workflows"
    shutil.copytree(ROOT / ".github/workflows", workflows)
    (tmp_path / ".git").mkdir()
    shutil.copy(ROOT / "action.yml", tmp_path)
    # As a local action, its metadata and the inputs that it is given are checked too.
    example = (ROOT / "examples/ci/github.yml").read_text()
    (workflows / "example.yml").write_text(example.replace("OWNER/reverdict@main", "./"))
    shown = yaml.safe_load(
        block("docs/ci.md", "yaml", "flags:").replace("OWNER/reverdict@main", "./")
    )
    scripts = [{"run": step["run"]} for step in ACTION["runs"]["steps"]]
    job = {"runs-on": "ubuntu-latest", "steps": shown + scripts}
    (workflows / "steps.yml").write_text(json.dumps({"on": "push", "jobs": {"steps": job}}))
    subprocess.run(["actionlint"], cwd=tmp_path, env=env, check=True)
    launchers = [*ROOT.glob("plugin/bin/*"), *ROOT.glob(".agents/skills/*/scripts/*")]
    launchers += ROOT.glob("integrations/github/*.sh")
    subprocess.run(["shellcheck", *launchers], env=env, check=True)


@pytest.mark.live
def test_the_action_installs_itself_on_a_machine_without_uv(tmp_path, github):
    source = programs.publish_source(tmp_path / "action")
    shutil.rmtree(source / ".git")
    env = programs.fresh_user(tmp_path / "home")
    (tmp_path / "home/bin/uv").unlink()
    planted = {"venv.py": "raise SystemExit(9)", "uv.toml": "broken ="}
    pull = PullRequest(tmp_path, github, CHECKED | planted, HONEST)
    reviewed = Job("review", pull, source=source, env=env)
    assert reviewed.code == 0, reviewed.log
    assert Job("publish", pull, source=source, env=env).code == 0
    assert "CONFIRM" in github.posted[0]
