"""What a released version stored still opens, says the same, and can be carried on."""

import json
import subprocess
import sys

import pytest

from tests.frozen import checks
from tests.frozen.stories import V1, become_owner, outcomes, pins, restore

CODES = {
    "change_not_loaded", "change_unwitnessed", "check_cannot_fail", "check_empty", "check_failed",
    "check_flaky", "check_incomplete", "check_not_run", "check_timeout", "check_uncounted",
    "checks_changed", "control_not_run", "expectations_changed", "no_counted_check",
    "objection_open", "objection_upheld", "phase_silent", "probe_disputed", "thesis_unreviewed",
    "tree_changed", "verifier_fallen", "verifier_inconclusive", "verifier_revise",
}  # fmt: skip
CONTROLS = {"base_tests", "blank_context", "canary", "mutants", "rerun", "revert"}
CAUSES = {"ignored_import", "never_reached", "not_installed", "other_copy"}
FATES = {"dropped", "fails", "lost"}


@pytest.fixture(autouse=True)
def _owner(tmp_path_factory, monkeypatch):
    become_owner(tmp_path_factory.mktemp("owner"), monkeypatch)


@pytest.mark.parametrize("story", pins())
def test_every_run_verifies_and_replays_to_what_was_stored(tmp_path, story):
    checks.check_replays(tmp_path, story)


@pytest.mark.parametrize("story", pins())
def test_every_run_can_be_exported_and_reported(tmp_path, story):
    checks.check_exports(tmp_path, story)


def test_the_signed_bundle_verifies_with_its_key(tmp_path):
    checks.check_signed_bundle(tmp_path)


@pytest.mark.parametrize("run", checks.ENDINGS)
def test_an_unfinished_run_resumes_to_its_end(tmp_path, run):
    checks.check_resumes(tmp_path, run)


def test_a_cancelled_run_stays_so(tmp_path):
    checks.check_stays_cancelled(tmp_path)


@pytest.mark.parametrize("check", checks.BUILDING_ON)
def test_new_runs_build_on_stored_ones(tmp_path, check):
    check(tmp_path)


@pytest.mark.parametrize(("story", "name"), [("probes", "reproduced"), ("councils", "lean")])
def test_the_command_lists_a_runs_events(tmp_path, story, name):
    stored = restore(story, tmp_path)
    argv = ["reverdict", "log", stored.id(name)]
    done = subprocess.run(argv, cwd=stored.root, capture_output=True, text=True, check=True)
    assert stored.pins[name]["head"] in done.stdout


@pytest.mark.slow
def test_all_of_it_holds_under_a_later_version_of_the_rules(tmp_path):
    argv = [sys.executable, "-m", "tests.frozen.next_version", tmp_path]
    done = subprocess.run(argv, cwd=V1.parents[2], capture_output=True, text=True)
    assert done.stdout == "23 checks hold\n", done.stderr


def test_the_first_log_keeps_the_pins_that_came_with_it():
    first = json.loads(V1.with_name("pins.json").read_text())
    assert not list(checks.departures(first, {p["run"]: p for p in pins()["first"].values()}))


def test_every_open_run_is_resumed():
    runs = ((name, pinned) for story in pins().values() for name, pinned in story.items())
    is_open = {name for name, pinned in runs if pinned["status"] not in ("finished", "cancelled")}
    assert is_open == set(checks.ENDINGS)


def test_the_logs_cover_every_reason_and_control():
    judged = [each for each in outcomes().values() if each.get("global_verdict")]
    assert {r["code"] for each in judged for r in each["global_verdict"]["reasons"]} == CODES
    findings = [control["finding"] for each in judged for control in each.get("controls", ())]
    assert {each["kind"] for each in findings} == CONTROLS | {"not_run"}
    assert {file["cause"] for each in findings for file in each.get("unloaded", ())} == CAUSES
    assert {test["fate"] for each in findings for test in each.get("tests", ())} == FATES


def test_an_outcome_may_gain_fields_and_nothing_else():
    stored = {"a": [{"b": 1}], "c": None}
    assert not list(checks.departures(stored, {"a": [{"b": 1, "new": 2}], "c": None}))
    for a in ([], [{}], [{"b": 2}], [{"b": True}], [{"b": 1}, {"b": 1}]):
        assert list(checks.departures(stored, {"a": a, "c": None}))
    assert list(checks.departures(stored, {"a": [{"b": 1}]}))
