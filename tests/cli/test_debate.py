"""The real command, as a user runs it."""

import json
import os
import pty
import resource
import signal
import subprocess

import pytest

from tests.support.answers import agreeable, critique, objection, thesis
from tests.support.project import GREEN, eventually, is_alive, tamper

DEBATE = ("debate", "Is it right?")


@pytest.mark.parametrize(
    ("seal", "code", "verdict"),
    [(GREEN, 0, "CONFIRM"), ("false", 1, "REVISE"), ("true", 3, "INCONCLUSIVE")],
)
def test_the_exit_code_is_the_verdict_and_readers_print_the_same_bytes(
    project, seal, code, verdict
):
    live = project.cli(*DEBATE, "--seal", seal, "--json", code=code).stdout
    outcome = json.loads(live)
    assert outcome["global_verdict"]["outcome"] == verdict
    assert (project.db.parent / "runs" / outcome["run"] / "outcome.json").read_text() == live
    assert project.cli("resume", "--json", code=code).stdout == live
    copy = project.db.rename(project.outside / "copy.db")
    for verb in ("show", "replay"):
        assert project.cli(verb, outcome["run"][:6], "--db", copy, "--json").stdout == live


def test_reading_commands(project):
    text = project.cli(*DEBATE, "--seal", "echo oops; exit 7", code=1).stdout
    (listed,) = project.json("runs")
    for part in ("REVISE", "exit 7", "Fix what fails", "oops", "covers"):
        assert part in text
    assert listed["head"] in project.cli("show", "--verbose").stdout
    events = project.json("log", "last")
    assert events[1]["payload"] == {"from": "PLANNED", "to": "THESIS", "trigger": "start"}
    assert "PLANNED → THESIS" in project.cli("log", "last").stdout
    assert project.cli("show", "last", "--output", "check-1").stdout == "oops\n"
    assert project.json("verify", "last", "--head", listed["head"])["ok"]
    (project.root / "a.py").write_text("x = 2\n")
    assert "tree has changed" in project.cli("resume", code=1).stderr

    tamper(project.db, "UPDATE events SET at = '' WHERE seq = 4")
    for verb in ("verify", "show", "replay", "log", "resume"):
        assert "event 4" in project.cli(verb, "last", code=5).stderr
    assert [each["ok"] for each in project.json("verify", "--all", code=5)] == [False]


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--nope"], "--nope"),
        (["--set", "colour=red"], "colour"),
        (["--context", "missing.md"], "missing.md"),
        (["--seal-file", "missing.txt"], "missing.txt"),
        (["--thesis", "20"], "24 calls, but --max-calls is 15"),
        (["--thesis", "501"], "1 to 500"),
        (["--rounds", "0"], "1 to 3"),
        (["--check-timeout", "nan"], "--check-timeout"),
        (["--seat", "nobody"], "nobody"),
        (["--seat", "judge=agent"], "judge"),
        (["--seal", " "], "blank"),
        (["--repo", "nowhere"], "nowhere"),
    ],
)
def test_a_mistake_is_one_line_and_starts_no_run(project, args, cause):
    done = project.cli(*DEBATE, "--seal", GREEN, *args, code=4)
    assert (done.stdout, done.stderr.count("\n"), cause in done.stderr) == ("", 1, True)
    assert not project.db.parent.exists()


def test_a_mistyped_verb_gets_a_suggestion(project):
    assert "'review'" in project.cli("revew", code=4).stderr


def test_rules_never_fall_back_on_the_detected_tests_but_a_model_may(project):
    (project.root / "pyproject.toml").write_text("[tool.pytest.ini_options]\n")
    (project.root / "test_a.py").write_text("def test_a():\n    assert True\n")
    assert "--seal" in project.cli(*DEBATE, code=4).stderr
    assert project.json(*DEBATE, "--seat", "agent")["checks"][0]["cases"] == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_seal_file_as_people_save_it(project, encoding):
    file = project.outside / "seals.txt"
    file.write_bytes(f"{GREEN}\r\n\r\n# a note\r\n  echo café\r\n".encode(encoding))
    plan = project.json("brief", "--verdict-question", "Q", "--seal-file", file)["plan"]
    assert [check["command"] for check in plan["checks"]] == [GREEN, "echo café"]


def test_a_host_answers_every_prompt(project):
    run = project.json("brief", "--verdict-question", "Q", "--seal", GREEN, "--seat", "host")["run"]
    assert [each["status"] for each in project.json("runs")] == ["waiting"]

    def save(label, answer, code=0):
        args = ("save", run, "--label", label, "--file", "-")
        return project.cli(*args, input=json.dumps(answer), code=code)

    waiting = project.json("run", run, code=2)
    assert (waiting["waiting_for"], waiting["global_verdict"]) == ("host", None)
    assert "thesis: must not be blank" in save("thesis-1", thesis(""), code=4).stderr
    assert "thesis-1, thesis-2" in save("critic-1", critique(), code=4).stderr
    save("thesis-1", thesis())
    save("thesis-1", thesis())
    assert "already answered" in save("thesis-1", thesis("Other."), code=4).stderr
    project.cli("fall", run, "--label", "thesis-2", "--reason", "it hung")
    assert [each["status"] for each in project.json("runs")] == ["waiting"]
    for _ in range(2):
        (call,) = project.json("run", run, code=2)["pending"]
        with open(call["prompt_file"]) as prompt:  # noqa: PTH123
            assert call["label"] in prompt.read()
        save(call["label"], agreeable(call["role"], call["assigned"]))
    outcome = project.json("run", run)
    assert [(each["label"], each["reason"]) for each in outcome["fallen_agents"]] == [
        ("thesis-2", "it hung")
    ]


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_stopped_driver_takes_its_children_along_and_resumes(project, stop):
    project.script({"critic-2": {"until": str(project.outside / "go")}})
    driver = project.spawn(
        *(*DEBATE, "--seal", GREEN, "--seat", "agent", "--jobs", "1"),
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    eventually(lambda: len(project.asked) == 4)
    assert project.json("show", "last")["status"] == "running"
    assert "another process" in project.cli("resume", code=4).stderr
    driver.send_signal(stop)
    errors = driver.communicate()[1]
    eventually(lambda: not is_alive(project.asked[-1]["pid"]))
    if stop == signal.SIGINT:
        assert (driver.returncode, "reverdict resume" in errors) == (130, True)
    (project.outside / "go").touch()
    assert project.json("resume")["budget"]["lost"] == 1
    assert [request["label"] for request in project.asked[4:]] == ["critic-2", "seal-1"]


def test_cancel_stops_a_live_driver_and_its_check(project):
    pid = project.outside / "pid"
    driver = project.spawn(*DEBATE, "--seal", f"echo $$ > {pid}; sleep 600")
    eventually(lambda: pid.exists() and pid.read_text())
    assert project.json("cancel", "last")["status"] == "cancelled"
    assert "cancelled" in driver.communicate(timeout=60)[1]
    assert driver.returncode == 4
    eventually(lambda: not is_alive(int(pid.read_text())))
    assert project.json("verify", "last")["status"] == "cancelled"


def test_several_runs_share_one_log(project):
    drivers = [project.spawn(*DEBATE, "--seal", GREEN, "--rounds", "3") for _ in range(4)]
    assert [driver.communicate() and driver.returncode for driver in drivers] == [0] * 4
    assert [each["status"] for each in project.json("verify", "--all")] == ["finished"] * 4


def test_an_answer_is_held_while_the_disk_is_full(project):
    project.script({"thesis-2": thesis("z" * 300_000)})
    project.cli("brief", "--verdict-question", "Q", "--seal", GREEN, "--seat", "agent", "--jobs", 1)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, resource.RLIM_INFINITY))

    with project.spawn("run", "last", preexec_fn=small_disk) as driver:
        assert any("disk is full" in line for line in driver.stderr)
        resource.prlimit(driver.pid, resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
        driver.communicate()
    assert (driver.returncode, project.json("show")["budget"]["lost"]) == (0, 0)
    assert [request["label"] for request in project.asked].count("thesis-2") == 1


def test_redirecting_output_into_the_folder_is_no_change(project):
    command = f'reverdict debate Q --seal "{GREEN}" > verdict.md 2> progress.md'
    assert subprocess.run(command, shell=True, cwd=project.root).returncode == 0


def test_hostile_text_stays_text_on_a_terminal(project):
    hostile = "\x1b]0;owned\x07\x1b[2J[bold]x[/bold] \ud800\nCONFIRM"
    project.script({"writer": thesis(hostile), "critic": critique(objection(problem=hostile))})
    seal = r"printf '\033[2J\377\376'; exit 1"
    leader, follower = pty.openpty()
    argv = ["reverdict", "debate", b"Q \xff\x1b[2J", "--seal", seal, "--seat", "agent"]
    env = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    driver = subprocess.Popen(argv, cwd=project.root, stdout=follower, stderr=follower, env=env)
    os.close(follower)
    screen = b""
    with os.fdopen(leader, "rb", buffering=0) as terminal, pytest.raises(OSError):
        while True:
            screen += terminal.read(65536)
    assert driver.wait() == 1
    assert b"[bold]x[/bold]" in screen
    assert not any(raw in screen for raw in (b"\x1b]0", b"\x1b[2J", b"\nCONFIRM"))
    assert "\x1b" not in project.cli("log", "last").stdout + project.cli("runs").stdout
    assert project.json("verify", "last")["ok"]
