"""Real captures of every runner. Their truth is model-labelled from how each project was made."""

import json
from pathlib import Path

import pytest

from benchmarks.score_captures import is_right
from tests.checks.running import read, read_as_if_live

ROWS = [
    json.loads(line)
    for line in Path(__file__).with_name("runner-captures.jsonl").read_text("utf-8").splitlines()
]
SETTLED = [row for row in ROWS if "HIDDEN" not in row["why"]]
# Labelled `error` there, but nothing failed to load: what the command calls does not exist.
MISSING = {"pytest/command-not-found-masked", "npm/missing-script"}
# Labelled `passed`, but without -v they are the very text of a run that skipped every test.
UNKNOWABLE = {"prove/all-pass", "prove/fake-summary"}


def result_of(row, folder, change=lambda text: text):
    streams = change(row["stdout"]), change(row["stderr"])
    return read_as_if_live(folder, row["command"], *streams, row["exit_code"]).result


@pytest.mark.parametrize("row", SETTLED, ids=lambda row: row["id"])
def test_capture(row, tmp_path):
    result = result_of(row, tmp_path)
    if row["id"] in MISSING:
        assert result.status == "not_run"
    elif row["id"] in UNKNOWABLE:
        assert (result.status, result.cases) == ("uncounted", None)
    else:
        assert is_right(row, result.model_dump(mode="json")), result
    saved_on_windows = result_of(row, tmp_path, lambda text: "\ufeff" + text.replace("\n", "\r\n"))
    if "\r" not in row["stdout"]:
        assert (saved_on_windows.status, saved_on_windows.cases) == (result.status, result.cases)


@pytest.mark.parametrize("row", SETTLED, ids=lambda row: row["id"])
def test_capture_behind_a_script_with_its_streams_merged(row, tmp_path):
    """The command then names no runner, and only the text tells."""
    text = row["stdout"] + "\n" + row["stderr"]
    result = read_as_if_live(tmp_path, "./test.sh", text, "", row["exit_code"]).result
    if row["expect"] == "passed" and row["id"] not in UNKNOWABLE:
        assert (result.status, result.cases) == ("passed", row["truth"]["executed"]), result
    elif row["id"] != "rspec/dry-run":  # which only the flag, or a live run, gives away
        assert result.status != "passed"


@pytest.mark.parametrize("name", ["rspec/early-exit", "prove/all-skipped"])
@pytest.mark.parametrize("is_behind_a_script", [False, True])
def test_a_summary_that_may_overstate_is_uncounted(name, is_behind_a_script, tmp_path):
    (row,) = (row for row in ROWS if row["id"] == name)
    result = result_of(row | {"command": "./test.sh"} if is_behind_a_script else row, tmp_path)
    assert (result.status, result.cases) == ("uncounted", None)


@pytest.mark.parametrize(
    ("name", "status"),
    [
        ("mocha/only", "uncounted"),
        ("mocha/all-pass", "uncounted"),
        ("rspec/all-pass", "uncounted"),
        ("mocha/one-fails", "failed"),
        ("rspec/one-fails", "failed"),
    ],
)
def test_a_saved_capture_cannot_show_what_its_runner_left_out(name, status, tmp_path):
    (row,) = (row for row in ROWS if row["id"] == name)
    saved = read(tmp_path, row["command"], row["stdout"], row["stderr"], row["exit_code"])
    assert saved.result.status == status


RSPEC_END = "\n\nFinished in 0.1 seconds (files took 1 second to load)\n2 examples, 0 failures\n"
FOCUS = "Run options: include {:focus=>true}\n"


@pytest.mark.parametrize(
    ("stdout", "status"),
    [
        (".a test prints\n.", "passed"),
        ("a group\n  an example", "uncounted"),
        (f"{FOCUS}..", "uncounted"),
        (f"{FOCUS}\nAll examples were filtered out; ignoring\n..", "passed"),
    ],
)
def test_rspec_must_show_that_every_example_ended(stdout, status, tmp_path):
    assert read_as_if_live(tmp_path, "rspec", stdout + RSPEC_END).result.status == status


PLATFORM = """Running tests from /a/bin/A.dll (net10.0|x64)
{}Test run summary: {}
  total: 3
  failed: {}
  succeeded: {}
  skipped: 1
  duration: 1s 20ms
"""
"""Written from the sources of Microsoft.Testing.Platform, and not captured."""


@pytest.mark.parametrize(
    ("stdout", "status", "failed"),
    [
        (PLATFORM.format("", "Passed!", 0, 2), "passed", ()),
        (PLATFORM.format("failed A.b (12ms)\n", "Failed!", 1, 1), "failed", ("A.b",)),
        (PLATFORM.format("", "Zero tests ran", 0, 0), "empty", ()),
        (PLATFORM.partition("{")[0], "incomplete", ()),
    ],
)
def test_dotnet_s_newer_platform(stdout, status, failed, tmp_path):
    result = read(tmp_path, "dotnet test", stdout).result
    assert (result.status, result.failed_tests) == (status, failed)
