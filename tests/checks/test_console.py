"""Console text that the captures lack: other versions, wrappers, and text that only looks right."""

import pytest

from tests.checks.running import read, read_as_if_live, seen

HEADER = "===== test session starts =====\n"
PYTEST_SKIPS = (
    f"{HEADER}collected 1 item\n\ntest_a.py \nPRINTED\ns\n\n==== 1 skipped in 0.1s ====\n"
)
JEST = "PASS ./a.test.js\nTest Suites: 1 passed, 1 total\nTests:       2 passed, 2 total\n"
MOCHA = "  ✔ one\n  ✔ two\n\n  2 passing (3ms)\n"
UNITTEST = f"..\n{'-' * 70}\nRan 2 tests in 0.1s\n\nOK\n"
CARGO_RESULT = "test result: ok. 1 passed; 0 failed; 0 ignored; 0 measured; 0 filtered out\n"
FAKES = [JEST, MOCHA, UNITTEST, "1..1\nok 1\n", "cases: 9\n", "=== 1 passed in 0.1s ===\n"]


def prefixed(prefix, text):
    return "".join(f"{prefix}{line}\n" for line in text.splitlines())


@pytest.mark.parametrize("fake", FAKES)
@pytest.mark.parametrize("command", ["pytest -s", "make test"])
def test_what_a_test_prints_never_counts(fake, command, tmp_path):
    assert seen(read(tmp_path, command, PYTEST_SKIPS.replace("PRINTED", fake))) == ("empty", 0)


@pytest.mark.parametrize("fake", FAKES)
def test_nor_does_what_it_prints_on_the_other_stream_or_at_exit(fake, tmp_path):
    assert seen(read(tmp_path, "pytest -s", PYTEST_SKIPS + fake, fake)) == ("empty", 0)


@pytest.mark.parametrize(
    ("command", "stdout", "status", "cases"),
    [
        ("./check", "fine\ncases: 4\n\n", "passed", 4),
        ("./check", "cases: 4\nfine\n", "uncounted", None),
        ("./check", "cases: 0\n", "empty", 0),
        ("./check", "cases: -1\n", "uncounted", None),
        ("./check", "running 2 tests\nok - a\ncases: 2\n", "passed", 2),
        ("./check", "ok - a\nok - b\ncases: 2\n", "passed", 2),
        ("./check", "[INFO] BUILD SUCCESS\ncases: 2\n", "passed", 2),
        ("./check", "running 2 tests\nnot ok 1\ncases: 2\n", "failed", 1),
        ("./check", "ok\n", "uncounted", None),
        ("./check", "3 passed in 0.1s\n", "uncounted", None),
        ("cat old.log", MOCHA, "uncounted", None),
        ("./check", "ok 1\nok 2\n1..2\n", "passed", 2),
        ("./check", "1..2\nok\nok - b\n1..1\nok 1\n", "passed", 3),
        ("./check", "1..2\nok 1\nnot ok 2 # TODO later\n", "passed", 1),
        ("./check", "1..1\nok 1 - issue \\# skip is no directive\n", "passed", 1),
        ("./check", "1..2\nok 1\nnot ok 2 # SKIP\n", "passed", 1),
        ("vitest", "1..1\nok 1 - a.js {\n    1..2\n    ok 1\n    ok 2\n}\n", "passed", 2),
        ("./check", "1..3\nok 1\n", "incomplete", 1),
        ("./check", "ok 1\nok 2\n", "incomplete", 2),
        ("./check", "1..2\nok 1\nok 1\n", "uncounted", None),
        ("./check", "1..1\nok 1\nok 2\n", "failed", 2),
        ("./check", "1..1\nok 1\nBail out! no database\n", "incomplete", 1),
        ("./check", "1..0 # SKIP no database\n", "empty", 0),
        ("./check", "1..1\n    ok 1 # SKIP\n    1..1\nok 1 - outer\n", "empty", 0),
        ("./check", "1..1\n    not ok 1\n    1..1\nok 1 - outer\n", "failed", 1),
        ("./check", "not ok 1\n1..1\ncases: 5\n", "failed", 1),
        ("pytest", f"{HEADER}collected 2 items\n=== 2 passed in 0.1 seconds ===\n", "passed", 2),
        ("pytest -q", "..  [100%]\n2 passed, 1 warning in 65.1s (0:01:05)\n", "passed", 2),
        ("pytest -q; mocha", "..  [100%]\n2 passed in 0.1s\n", "uncounted", None),
        ("for d in a b; do jest $d; done", JEST * 2, "passed", 4),
        ("turbo test", prefixed("a:test: ", JEST) + prefixed("b:test: ", MOCHA), "passed", 4),
        ("pnpm -r test", prefixed("packages/a test: ", MOCHA), "passed", 2),
        ("turbo test", prefixed("a:test: ", f"cache hit, replaying logs\n{JEST}"), "empty", 0),
        ("nx test a", f"> nx run a:test  [local cache]\n{JEST}", "empty", 0),
        ("npm test", f"> a@1.0.0 test\n> mocha --dry-run\n{MOCHA}", "empty", 0),
        ("npm test", f"> jest --version\n> jest\n{JEST}", "passed", 2),
        ("cargo test", f"running 1 test\ntest a ... \n{CARGO_RESULT}", "incomplete", None),
        (
            "cargo nextest run",
            "     Summary [   0.01s] 3 tests run: 3 passed, 1 skipped\n",
            "passed",
            3,
        ),
        (
            "go test -v ./...",
            "=== RUN   TestA\n--- PASS: TestA (0.00s)\nPASS\nok  \ta\t(cached)\n"
            "=== RUN   TestB\nno newline--- PASS: TestB (0.00s)\nPASS\nok  \tb\t0.1s\n",
            "passed",
            1,
        ),
        (
            "./gradlew test",
            "> Task :a:test\nATest > one() PASSED\nATest > two() SKIPPED\nBUILD SUCCESSFUL in 1s\n",
            "uncounted",  # as it prints when the second calls System.exit(0)
            None,
        ),
        ("./gradlew test", "> Task :test FROM-CACHE\nBUILD SUCCESSFUL in 1s\n", "empty", 0),
        (
            "phpunit",
            "PHPUnit 11.5.3 by Sebastian Bergmann and contributors.\n\n..S  3 / 3 (100%)\n\n"
            "Time: 00:00.1, Memory: 8.00 MB\n\nOK, but some tests were skipped!\n"
            "Tests: 3, Assertions: 2, PHPUnit Deprecations: 1, Skipped: 1.\n",
            "passed",
            2,
        ),
    ],
)
def test_exit_zero(command, stdout, status, cases, tmp_path):
    measured = read_as_if_live(tmp_path, command, stdout)
    assert seen(measured) == (status, cases), measured.result


@pytest.mark.parametrize(
    ("stdout", "exit_code", "status"),
    [
        ("cases: 3\n", 1, "failed"),
        (MOCHA, 1, "failed"),
        ("", 127, "not_run"),
        (f"{HEADER}collected 2 items\n\ntest_a.py .", 137, "incomplete"),
        (f"{HEADER}collected 2 items\n\ntest_a.py .", 139, "failed"),
        ("ModuleNotFoundError: No module named 'a'\n", 1, "error"),
        ("./check: line 2: jq: command not found\nAssertionError\n", 1, "failed"),
    ],
)
def test_other_exit_codes(stdout, exit_code, status, tmp_path):
    assert read(tmp_path, "./check", stdout, "", exit_code).result.status == status


def test_a_failure_in_the_middle_of_long_binary_output_counts(tmp_path):
    noise = b"\xff\x00" * 400_000 + b"\n"
    measured = read(tmp_path, "./check", b"1..2\n" + noise + b"not ok 1\n" + noise + b"ok 2\n")
    assert seen(measured) == ("failed", 2)
    assert measured.output.startswith("1..2\n")
    assert measured.output.endswith("ok 2\n")
    assert "bytes left out" in measured.output
    assert len(measured.output) < 33_000


def test_a_missing_module_is_named_by_a_python_whose_path_holds_a_space(tmp_path):
    said = "/my project/.venv/bin/python: No module named pytest\n"
    assert read(tmp_path, "python -m pytest", "", said, 1).result.status == "not_run"
