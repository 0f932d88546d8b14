"""Each real runner on a green, red, empty, all-skipped and early-exit project."""

import os

import pytest

from reverdict.ecosystems.go import saved_flags
from tests.checks.running import run, seen
from tests.ecosystems.projects import RUNNERS

QUICK = {"pytest", "unittest", "node", "prove", "ctest"}
BY_NAME = {runner.name: runner for runner in RUNNERS}


def installed(name):
    runner = BY_NAME[name]
    if name not in {"pytest", "xdist", "unittest"} and not runner.is_installed():
        if os.environ.get("REVERDICT_RUNNERS_PYTHON"):
            pytest.fail(f"{name} is not installed")
        pytest.skip(f"{name} is not installed; `make test-runners` installs it")
    return runner


@pytest.fixture(
    params=[
        pytest.param(name, marks=[] if name in QUICK else pytest.mark.runners) for name in BY_NAME
    ]
)
def runner(request):
    return installed(request.param)


def test_green(runner, tmp_path):
    measured = run(tmp_path, runner.command, runner.files("pass", "pass", "skip"))
    assert (*seen(measured), measured.result.skipped) == ("passed", 2, 1), measured
    passed = (case.id for case in measured.tests if case.outcome == "passed")
    assert min(passed, default=None) == runner.first_id


def test_red_though_the_exit_code_is_masked(runner, tmp_path):
    measured = run(tmp_path, f"{runner.command} || true", runner.files("pass", "fail", "pass"))
    assert (*seen(measured), measured.result.failed) == ("failed", 3, 1), measured
    (failure,) = measured.result.failures
    assert measured.result.failed_tests == (failure.test,)
    assert failure.message or failure.trace or runner.name in ("go", "ctest")  # which print nothing


def test_empty(runner, tmp_path):
    files = runner.files()
    if runner.name in ("jest", "maven", "gradle"):  # to which a file with no case is an error
        del files[runner.file]
    # A quiet Maven that leaves no report is only `uncounted`.
    measured = run(tmp_path, runner.command.replace(" -q ", " "), files)
    is_silent = runner.name == "test-unit"  # with no test, it does not even start
    assert seen(measured) == (("uncounted", None) if is_silent else ("empty", 0)), measured


def test_all_skipped(runner, tmp_path):
    measured = run(tmp_path, runner.command, runner.files("skip", "skip"))
    assert (*seen(measured), measured.result.skipped) == ("empty", 0, 2), measured


def test_early_exit(runner, tmp_path):
    measured = run(tmp_path, runner.command, runner.files("pass", "exit", "fail"))
    assert measured.result.status == runner.on_exit, measured


@pytest.mark.runners
def test_a_risky_test_passes_as_phpunit_says(tmp_path):
    runner = installed("phpunit")
    risky = runner.files("pass")[runner.file].replace("$this->assertTrue(true)", "")
    assert seen(run(tmp_path, runner.command, {runner.file: risky})) == ("passed", 1)


def test_node_fails_on_an_error_that_comes_after_its_test(tmp_path):
    test = "require('node:test')('a', () => { setTimeout(() => { throw Error('late') }, 20) })"
    measured = run(tmp_path, f"{installed('node').command} || true", {"a.test.js": test})
    assert measured.result.status.is_red, measured


@pytest.mark.runners
@pytest.mark.parametrize("name", ["go", "gradle"])
def test_a_second_run_is_not_taken_from_the_cache(name, tmp_path):
    runner = installed(name)
    run(tmp_path, runner.command, runner.files("pass"))
    assert seen(run(tmp_path, runner.command)) == ("passed", 1)


@pytest.mark.runners
def test_maven_reports_of_an_earlier_run_do_not_count(tmp_path):
    runner = installed("maven")
    assert seen(run(tmp_path, runner.command, runner.files("pass"))) == ("passed", 1)
    assert seen(run(tmp_path, f"{runner.command} -DskipTests")) == ("empty", 0)


@pytest.mark.runners
@pytest.mark.parametrize(
    ("name", "config"),
    [("mocha", {".mocharc.yml": "dry-run: true"}), ("rspec", {".rspec": "--dry-run"})],
)
def test_a_dry_run_set_in_a_config_file_is_empty(name, config, tmp_path):
    runner = installed(name)
    assert seen(run(tmp_path, runner.command, runner.files("pass") | config)) == ("empty", 0)


@pytest.mark.runners
@pytest.mark.parametrize("name", ["jest", "vitest", "mocha", "node"])
def test_a_failure_keeps_its_file_and_its_exception(name, tmp_path):
    runner = installed(name)
    (case,) = run(tmp_path, runner.command, runner.files("fail")).tests
    assert (case.id, case.file) == (runner.first_id, runner.file)
    assert case.message.startswith("TypeError: ")


@pytest.mark.runners
@pytest.mark.parametrize(
    "name", ["jest", "vitest", "mocha", "node", "rspec", "minitest", "test-unit", "phpunit"]
)
def test_a_file_that_does_not_load_is_an_error(name, tmp_path):
    runner = installed(name)
    files = runner.files("pass")
    files[runner.file] += "\n)(\n"
    measured = run(tmp_path, runner.command, files)
    assert measured.result.status == "error", measured


@pytest.mark.runners
@pytest.mark.parametrize(
    ("name", "focused", "config"),
    [
        ("mocha", "it.only(", ""),
        ("rspec", "fit(", "RSpec.configure { |c| c.filter_run_when_matching :focus }\n"),
    ],
)
def test_a_focus_that_drops_other_tests_is_uncounted(name, focused, config, tmp_path):
    runner = installed(name)
    for kinds, expected in ((["pass"], ("passed", 1)), (["pass", "fail"], ("uncounted", None))):
        text = config + runner.files(*kinds)[runner.file].replace("it(", focused, 1)
        # Where CI is set, Mocha itself refuses `.only`.
        assert seen(run(tmp_path, runner.command, {runner.file: text}, env={"CI": ""})) == expected


@pytest.mark.runners
@pytest.mark.parametrize(
    ("flags", "status"), [("", "uncounted"), ('-I "$REVERDICT_GRADLE_HOOK"', "passed")]
)
def test_gradle_behind_a_script_passes_only_with_the_hook(flags, status, tmp_path):
    runner = installed("gradle")
    files = runner.files("pass") | {"test.sh": f"{runner.command} {flags}"}
    assert run(tmp_path, "sh test.sh", files).result.status == status


@pytest.mark.parametrize("command", ["sh ./gradlew test", "timeout 9 bash gradlew test"])
def test_gradle_gets_its_hook_behind_a_launcher(command, tmp_path):
    measured = run(tmp_path, command, {"gradlew": 'test "$1" = -I && cat "$2"'})
    assert "class EarlyExit" in measured.output


@pytest.mark.parametrize(
    ("platform", "variable", "flags"),
    [
        ("linux", "UNUSED", "-tags=.config"),
        ("linux", "XDG_CONFIG_HOME", "-tags=xdg"),
        ("darwin", "XDG_CONFIG_HOME", "-tags=Library"),
    ],
)
def test_flags_are_read_where_go_saves_them(platform, variable, flags, tmp_path):
    for folder in (".config", "xdg", "Library/Application Support"):
        (tmp_path / folder / "go").mkdir(parents=True)
        (tmp_path / folder / "go/env").write_text(f"GOFLAGS=-tags={folder.split('/')[0]}\n")
    assert saved_flags({"HOME": str(tmp_path), variable: str(tmp_path / "xdg")}, platform) == flags
