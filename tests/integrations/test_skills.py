"""A host that runs the very commands that each SKILL.md shows."""

import json
import re
import shlex
import shutil
import subprocess
import tomllib
from functools import partial
from pathlib import Path

import pytest
from click.testing import CliRunner

from reverdict.api import councils, debates, driving, reading
from reverdict.cli.main import reverdict
from tests.integrations.pages import ROOT, SKILLS, blocks
from tests.integrations.scripted import answer, define_seats
from tests.review.repos import BASE, HONEST, UNITTEST

pytestmark = pytest.mark.usefixtures("no_uv")

SCRIPT = "import sys\nassert 'x = 1' in open('a.py').read()\nprint('cases: 1')\n"
CHECK = "python .reverdict/scratch/check.py"
QUESTION = 'Is "x" right; $(touch pwned)?'


@pytest.fixture(params=[False, pytest.param(True, marks=pytest.mark.live)], ids=["quick", "shell"])
def hosting(request):
    return partial(Host, always_shell=request.param)


class Host:
    """Starting the command costs a second, so a quick host runs a verb's repeats in process."""

    def __init__(self, skill, root, *, always_shell=False):
        self.root, self.always_shell = root, always_shell
        page = SKILLS / skill / "SKILL.md"
        meaning = re.search(r"`reverdict` stands for `(.+?)`", page.read_text())[1]
        self.launcher = meaning.replace("SKILL", str(page.parent))
        lines = "".join(blocks(page, "sh")).splitlines()
        self.commands = {line.removeprefix("reverdict ").split()[0]: line for line in lines}
        self.unused = set(self.commands)

    def do(self, verb, codes=(0,), **words):
        line = re.sub(r"\b[A-Z_]{3,}\b", lambda m: shlex.quote(words[m[0]]), self.commands[verb])
        if verb in self.unused or self.always_shell:
            line = re.sub("^reverdict", self.launcher, line)
            done = subprocess.run(line, shell=True, cwd=self.root, capture_output=True, text=True)
        else:
            ran = CliRunner().invoke(
                reverdict, [*shlex.split(line)[1:], "--repo", self.root], catch_exceptions=False
            )
            done = subprocess.CompletedProcess(line, ran.exit_code, ran.stdout, ran.stderr)
        self.unused.discard(verb)
        assert done.returncode in codes, (done.stdout, done.stderr)
        return done

    def answer_all(self, run, output, falls=()):
        """Until there is a result. Returns the last command's exit code."""
        while output.returncode == 2:
            for call in reading.show(run, repo=self.root).pending:
                assert call.prompt_file in output.stdout
                if call.label in falls:
                    self.do("fall", RUN=run, LABEL=call.label, WHY="it crashed")
                    continue
                assert call.answer_file in output.stdout
                said = answer(call.label, call.role, call.assigned)
                Path(call.answer_file).write_text(json.dumps(said))
            output = self.do("run", range(4), RUN=run)
        return output.returncode


def run_in(output):
    return re.search(r"reverdict run (\S+)", output.stdout)[1]


@pytest.mark.slow
def test_a_three_round_debate_ends_as_it_does_on_command_seats(project, hosting):
    host = hosting("reverdict-debate", project.root)
    host.do("validate")
    host.do("mkdir")
    (project.root / ".reverdict/scratch/check.py").write_text(SCRIPT)
    started = host.do("debate", [2], QUESTION=QUESTION, FILES="a.py", CHECK=CHECK, ROUNDS="3")
    run = run_in(started)
    assert host.answer_all(run, started) == 1
    assert "REVISE" in host.do("show", RUN=run).stdout
    assert host.unused == {"review", "fall"}
    assert sorted(path.name for path in project.root.iterdir()) == [".reverdict", "a.py"]

    define_seats(project, "north")
    options = debates.DebateOptions(context="a.py", seal=CHECK, rounds=3, seat="north")
    seated = debates.debate(QUESTION, options, repo=project.root)
    hosted = reading.show(run, repo=project.root)
    assert hosted.objections == seated.objections
    assert {"critic2-1", "synthesis2-1"} <= {receipt.label for receipt in hosted.receipts}
    assert [(each.id, each.detail) for each in hosted.global_verdict.reasons] == [
        (each.id, each.detail) for each in seated.global_verdict.reasons
    ]


def test_a_review_whose_subagents_fall_is_never_confirmed(repo):
    repo.change(BASE | {"reverdict.toml": f'[[checks]]\ncommand = "{UNITTEST}"'}, HONEST)
    host = Host("reverdict-debate", repo.root)
    started = host.do("review", [2], CLAIM="half no longer rounds")
    assert host.answer_all(run_in(started), started, {"critic-1", "critic-1b"}) == 3


def test_a_poll_ends_as_it_does_on_command_seats(project, hosting):
    host, models = hosting("reverdict-council", project.root), ("north", "south", "east")
    host.do("seats")
    named = dict(zip(("MODEL_A", "MODEL_B", "MODEL_C"), models, strict=True))
    preview = host.do("council", [2], QUESTION=QUESTION, **named)
    run, fingerprint = re.search(r"approve (\S+) --fingerprint (\S+)", preview.stdout).groups()
    assert json.loads(host.do("run", [2], RUN=run).stdout)["waiting_for"] == "approval"
    host.do("approve", RUN=run, FINGERPRINT=fingerprint)
    assert host.answer_all(run, host.do("run", [2], RUN=run)) == 0
    assert "Trial" in host.do("show", RUN=run).stdout
    debate = Host("reverdict-debate", project.root)
    assert all(host.commands[verb] == debate.commands[verb] for verb in host.unused)

    define_seats(project, *models)
    planned = councils.preview(QUESTION, councils.CouncilOptions(seat=models), repo=project.root)
    councils.approve(planned.run, planned.fingerprint, repo=project.root)
    same = {"recommendation", "quorum", "answer_confidence", "consensus", "dissent", "next_step"}
    seated = driving.resume(planned.run, repo=project.root).model_dump(include=same)
    assert reading.show(run, repo=project.root).model_dump(include=same) == seated


@pytest.mark.parametrize("skill", sorted(SKILLS.iterdir()), ids=lambda skill: skill.name)
def test_each_skill_is_valid_and_works_as_a_link_or_a_copy(skill, tmp_path):
    subprocess.run(["agentskills", "validate", skill], check=True)
    (tmp_path / "link").symlink_to(skill)
    shutil.copytree(skill, tmp_path / "copy")
    for place in ("link", "copy"):
        done = subprocess.run(["sh", tmp_path / place / "scripts/reverdict", "nonsense"])
        assert done.returncode == 4
    shim = "scripts/reverdict"
    assert (skill / shim).read_text() == (SKILLS / "reverdict-debate" / shim).read_text()


def test_a_failure_of_uv_is_no_verdict(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (tmp_path / "bin/uvx").write_text("#!/bin/sh\necho no network >&2; exit 2\n")
    (tmp_path / "bin/uvx").chmod(0o755)
    done = subprocess.run([ROOT / "plugin/bin/reverdict", "review"], capture_output=True, text=True)
    assert (done.returncode, "no network" in done.stderr) == (4, True)


def test_the_slash_commands_run(project, monkeypatch):
    monkeypatch.setenv("CLAUDE_PLUGIN_ROOT", str(ROOT))
    debates.debate("Q", debates.DebateOptions(seal="echo 'cases: 1'"), repo=project.root)
    (project.root / "a.py").write_text("x = 2\n")
    script = "".join(
        blocks("plugin/commands/init.md", "sh") + blocks("plugin/commands/verdict.md", "sh")
    )
    done = subprocess.run(["sh", "-ec", script], cwd=project.root, capture_output=True, text=True)
    assert (done.returncode, "CONFIRM" in done.stdout, "a.py" in done.stderr) == (0, True, True)


def test_every_manifest_has_the_package_s_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    for manifest in (".claude-plugin/plugin.json", "package.json"):
        assert json.loads((ROOT / manifest).read_text())["version"] == version
