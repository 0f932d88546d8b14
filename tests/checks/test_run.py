"""`run_check` on real processes: setup, gates, hooks and reports."""

import hashlib
import os
import shlex
import sys

import pytest

from tests.checks.running import run, seen

PASSES = "def test_a(): pass\n"
JUNIT = '<testsuite><testcase classname="a" name="b"/>{}</testsuite>'


def outcomes(measured):
    return {case.id: case.outcome for case in measured.tests}


def test_the_record_of_a_run(tmp_path):
    measured = run(tmp_path, "echo cases: 2; echo note >&2")
    assert measured.output == "cases: 2\n[stderr]\nnote\n"
    assert measured.result.output_bytes == 14
    digest = hashlib.sha256(b"cases: 2\nnote\n").hexdigest()
    assert measured.result.output_digest == f"sha256:{digest}"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("command", "options", "status"),
    [
        ("true", {}, "uncounted"),
        ("(echo cases: 1; exit 1) | cat", {}, "failed"),
        ("no-such-runner", {}, "not_run"),
        ("python -m no_such_runner", {}, "not_run"),
        ("echo cases: 1", {"cwd": "nowhere"}, "not_run"),
        ("echo cases: 1; kill -9 $$", {}, "incomplete"),
        ("echo cases: 1; sleep 600", {"timeout_s": 0.3}, "timeout"),
        ("cat built", {"setup": "echo cases: 1 >built"}, "passed"),
        ("true", {"setup": f"echo cases: 1; echo '{JUNIT}' >$REVERDICT_JUNIT"}, "uncounted"),
        ("echo cases: 1", {"setup": "exit 1"}, "not_run"),
        ("echo not ok 1", {"gate": True}, "passed"),
        ("echo cases: 1; false", {"gate": True}, "failed"),
        ("no-such-linter", {"gate": True}, "not_run"),
    ],
)
def test_status(command, options, status, tmp_path):
    result = run(tmp_path, command, **options).result
    assert result.status == status, result
    assert result.detail


def test_wrap_gets_the_argv_and_the_folder_of_reports(tmp_path):
    def wrap(argv, shared):
        return ["env", f"SHARED={shared}", *argv]

    command = '[[ $REVERDICT_JUNIT == "$SHARED"/* ]] && echo cases: 1'
    assert seen(run(tmp_path, command, wrap=wrap)) == ("passed", 1)


@pytest.mark.parametrize(
    ("report", "status", "cases"),
    [
        (JUNIT.format('<testcase name="c"><skipped/></testcase>'), "passed", 1),
        (JUNIT.format('<testcase name="c"><error/></testcase>'), "failed", 2),
        ('<testsuites tests="9"><testsuite tests="9"/></testsuites>', "empty", 0),
        ('<testsuite failures="1"><testcase name="a"/></testsuite>', "failed", 1),
        ('<testsuite><testcase name="a" status="notrun"/></testsuite>', "empty", 0),
        (JUNIT.format("")[:-3], "uncounted", None),
        ("", "uncounted", None),
        ('<html><testcase name="a"/></html>', "uncounted", None),
        ('<!DOCTYPE t [<!ENTITY a "b">]>' + JUNIT.format(""), "uncounted", None),
    ],
)
def test_own_junit_report(report, status, cases, tmp_path):
    measured = run(tmp_path, 'cp r.xml "$REVERDICT_JUNIT"; echo cases: 7', {"r.xml": report})
    assert seen(measured) == (status, cases)


@pytest.mark.parametrize("make", ["mkfifo", "truncate -s 600M", "mkdir", "ln -s /dev/zero"])
def test_a_report_that_cannot_be_read_says_why(make, tmp_path):
    result = run(tmp_path, f'{make} "$REVERDICT_JUNIT"').result
    assert result.status == "uncounted"
    assert "cannot be read as JUnit XML: it is" in result.detail


def test_only_fresh_build_reports_count(tmp_path):
    report = "target/surefire-reports/TEST-a.xml"
    files = {"pom.xml": "", report: JUNIT.format("")}
    assert seen(run(tmp_path, "true", files)) == ("uncounted", None)
    assert seen(run(tmp_path, "true", setup=f"touch {report}")) == ("uncounted", None)
    assert seen(run(tmp_path, f"sleep 0.02; touch {report}")) == ("passed", 1)
    os.utime(tmp_path / report, (2**32, 2**32))
    assert seen(run(tmp_path, "true")) == ("uncounted", None)


def test_a_gradle_report_restored_from_a_cache_does_not_count(tmp_path):
    old = '<testsuite name="a" timestamp="2020-01-01T00:00:00"><testcase name="a"/></testsuite>'
    files = {"build.gradle": "", "build/test-results/test/TEST-a.xml": old}
    assert seen(run(tmp_path, "sleep 0.02; touch build/*/*/*", files)) == ("uncounted", None)


def test_pytest_ids_select_their_tests_from_the_folder_of_the_check(tmp_path):
    files = {
        "pytest.ini": "",
        "app/src/a.py": "",
        "app/test_a.py": "import a, pytest\n@pytest.mark.xfail\ndef test_x(): 1 / 0\n"
        "def test_a(): a.gone\ndef test_b(): assert 1 == 2\n",
        "app/test_b.py": "import nowhere\n",
    }
    command = "PYTHONPATH=src pytest -qq --continue-on-collection-errors"
    measured = run(tmp_path, command, files, cwd="app")
    assert [(case.id, case.outcome, case.message) for case in measured.tests] == [
        ("test_b.py", "load_error", "ModuleNotFoundError: No module named 'nowhere'"),
        ("test_a.py::test_x", "skipped", ""),
        ("test_a.py::test_a", "failed", "AttributeError: module 'a' has no attribute 'gone'"),
        ("test_a.py::test_b", "failed", "AssertionError: assert 1 == 2"),
    ]


def test_a_second_pytest_hides_no_failure_and_the_users_report_is_written(tmp_path):
    files = {"test_a.py": PASSES, "test_b.py": "def test_b(): assert 0\n"}
    command = "pytest test_b.py >/dev/null; pytest test_a.py --junitxml=$REVERDICT_JUNIT"
    assert seen(run(tmp_path, f"{command} && test -s $REVERDICT_JUNIT", files)) == ("failed", 2)


@pytest.mark.parametrize(
    ("command", "test", "status"),
    [
        ("pytest", "def test_b(): __import__('pytest').exit('bye', 0)", "incomplete"),
        ("pytest || true", "import nowhere", "error"),
        ("pytest --co", "", "empty"),
        ("pytest -k nothing", "", "empty"),
        ("pytest --no-such-flag", "", "failed"),
        ("env -u PYTHONPATH pytest", "", "passed"),
        ("pytest -k a; env -u PYTHONPATH pytest -k b || true", "def test_b(): 1 / 0", "failed"),
    ],
)
def test_pytest_status(command, test, status, tmp_path):
    assert run(tmp_path, command, {"test_a.py": f"{PASSES}{test}\n"}).result.status == status


def test_a_runner_that_a_test_starts_is_not_counted(tmp_path):
    test = """import subprocess
def test_a(): assert subprocess.run(["pytest", "inner.py"]).returncode == 1
"""
    files = {"test_a.py": test, "inner.py": "def test_b(): assert 0\n"}
    assert seen(run(tmp_path, "pytest -q -s", files)) == ("passed", 1)


@pytest.mark.parametrize("text", ["  ✔ a\n  1 passing (1ms)", "1..1\nok 1", "cases: 1"])
def test_what_a_test_prints_does_not_count_behind_a_wrapper(text, tmp_path):
    test = f"import pytest\ndef test_a():\n    print({text!r})\n    print()\n    pytest.skip()\n"
    files = {"test_a.py": test, "check": "pytest -qq -s"}
    assert seen(run(tmp_path, "sh check", files)) == ("empty", 0)


def test_an_argument_that_looks_like_a_hooked_call_is_left_alone(tmp_path):
    assert run(tmp_path, "echo PYTHONPATH=a gradle b").output == "PYTHONPATH=a gradle b\n"


def test_a_check_inside_a_check_is_counted_apart(tmp_path):
    test = """from reverdict.api.measure import measure
def test_outer():
    assert [case.id for case in measure("pytest", "inner").tests] == ["test_b.py::test_b"]
"""
    files = {"test_a.py": test, "inner/test_b.py": "def test_b(): assert 0\n"}
    assert outcomes(run(tmp_path, "pytest test_a.py", files)) == {"test_a.py::test_outer": "passed"}


def test_unittest_counts_a_case_once_whatever_its_subtests_do(tmp_path):
    test = """import unittest
class T(unittest.TestCase):
    def each(self, *steps):
        for step in steps:
            with self.subTest(): step()
    def test_fails(self): self.each(self.fail, self.fail, int)
    def test_passes(self): self.each(int, lambda: self.skipTest(""))
    def test_skips(self): self.each(lambda: self.skipTest(""))
"""
    measured = run(tmp_path, "python -m unittest", {"test_a.py": test, "test_b.py": "import no"})
    assert outcomes(measured) == {
        "test_a.T.test_fails": "failed",
        "test_a.T.test_passes": "passed",
        "test_a.T.test_skips": "skipped",
        "test_b": "load_error",
    }


def test_stale_bytecode_is_not_run(tmp_path):
    source = tmp_path / "a.py"
    source.write_text("print('cases: 1')")
    run(tmp_path, "env -u PYTHONPYCACHEPREFIX python -m py_compile a.py")
    before = source.stat()
    source.write_text("print('cases: 2')")
    os.utime(source, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert seen(run(tmp_path, "python -c 'import a'")) == ("passed", 2)


def test_the_projects_own_sitecustomize_still_loads(tmp_path):
    files = {"lib/sitecustomize.py": "print('cases: 5')"}
    measured = run(
        tmp_path, f"{shlex.quote(sys.executable)} -c ''", files, env={"PYTHONPATH": "lib"}
    )
    assert seen(measured) == ("passed", 5)


@pytest.mark.runners
def test_a_pass_on_retry_is_marked(tmp_path):
    python = os.environ.get("REVERDICT_RUNNERS_PYTHON")
    if not python:
        pytest.skip("needs pytest-rerunfailures; `make test-runners` installs it")
    test = "tries = []\ndef test_a():\n    tries.append(1)\n    assert len(tries) == 2\n"
    command = f"{shlex.quote(python)} -m pytest -p pytest_rerunfailures --reruns 1"
    (case,) = run(tmp_path, command, {"test_a.py": test}).tests
    assert (case.outcome, case.retried) == ("passed", True)
