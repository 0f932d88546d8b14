"""What each failed test said is kept, however much else the run prints."""

import shutil

import pytest

from reverdict.checks.cases import dump_cases
from reverdict.reports.failures import failures_in_full, said_by
from tests.checks.running import read, run

SECRET = "sk-4f9a8b7c6d5e4f3a2b1c"
NOISY = {
    "pytest -v": {
        "test_a.py": """import os
def short(): raise ValueError("short by 4217 " + os.environ["A_KEY"])
def test_a():
    print("noise\\n" * 20000)
    short()
"""
    },
    "python -m unittest": {
        "test_a.py": """import atexit, os, sys, unittest
atexit.register(print, "noise\\n" * 20000, file=sys.stderr)
def short(): raise ValueError("short by 4217 " + os.environ["A_KEY"])
class A(unittest.TestCase):
    def test_a(self):
        print("noise\\n" * 20000, file=sys.stderr)
        short()
"""
    },
    "node --test": {
        "a.test.js": """const short = () => { throw Error("short by 4217 " + process.env.A_KEY); };
require("node:test")("a", () => { console.log("noise\\n".repeat(200)); short(); });
"""
    },
}


@pytest.mark.parametrize("command", NOISY)
def test_the_message_and_the_frames_outlast_the_noise(command, tmp_path):
    if not shutil.which("node") and "node" in command:
        pytest.skip("needs node")
    measured = run(tmp_path, command, NOISY[command], env={"A_KEY": SECRET})
    (failure,) = measured.result.failures
    assert "short by 4217 [masked A_KEY]" in failure.message
    assert failure.trace.count(f"{next(iter(NOISY[command]))}:") == 2
    assert str(tmp_path) not in failure.trace
    assert "short by 4217" in failures_in_full(measured.result)
    assert "trace" not in dump_cases(measured.tests)


LOGS = "    a_test.go:5: row\n" * 500
PRINTED = {
    "go test -v": f"=== RUN   TestA\n{LOGS}    a_test.go:9: short by 4217\n"
    "--- FAIL: TestA (0.00s)\nFAIL\nFAIL\tshop\t0.1s\n",
    "cargo test": f"running 1 test\ntest a ... FAILED\n\nfailures:\n\n---- a stdout ----\n{LOGS}"
    'Error: "short by 4217"\n\nfailures:\n    a\n\ntest result: FAILED. 0 passed; 1 failed; '
    "0 ignored\n",
    "./tap.sh": f"1..2\nnot ok 1 - it adds\n#   expected 0, short by 4217\nok 2 - other\n{LOGS}",
}


@pytest.mark.parametrize("command", PRINTED)
def test_console_text_gives_it_too(command, tmp_path):
    (failure,) = read(tmp_path, command, PRINTED[command], exit_code=1).result.failures
    assert "short by 4217" in said_by(failure, 2)[-1]


def test_a_junit_report_gives_the_frames_up_to_the_test_s_own(tmp_path):
    frames = ["at lib.Assert"] * 20 + ["at shop.ATest.adds(ATest.java:9)"] + ["at run.It"] * 20000
    failure = f'<failure message="short by 4217">{chr(10).join(frames)}</failure>'
    report = (
        f'<testsuite><testcase classname="shop.ATest" name="adds">{failure}</testcase></testsuite>'
    )
    (failure,) = run(tmp_path, "cp a.xml $REVERDICT_JUNIT", {"a.xml": report}).result.failures
    assert (failure.message, failure.trace.rpartition("\n")[2]) == ("short by 4217", frames[20])


def test_many_failures_are_each_named_and_bounded(tmp_path):
    case = '<testcase name="t{0}"><failure message="said {0} {1}">{1}</failure></testcase>'
    report = f"<testsuite>{''.join(case.format(n, 'x' * 900) for n in range(1200))}</testsuite>"
    result = run(tmp_path, "cp a.xml $REVERDICT_JUNIT", {"a.xml": report}).result
    assert (result.failed, len(result.failures), len(result.failed_tests)) == (1200, 1000, 20)
    assert result.failures[-1].message.startswith("said 999")
    assert len(result.as_json()) < 350_000
