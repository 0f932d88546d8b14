"""Keeps the journal (see `checks/journal.py`) of a pytest or unittest run.

A runner that a test starts is that test's business, and gets no journal. Tests may patch `open`,
`os` or `json`, so what is needed of them is bound before any test runs.
"""

# ruff: noqa: PTH110, PTH116, PTH118, PTH120, PTH123
from __future__ import annotations

import os
import sys
from contextlib import suppress
from gc import callbacks
from json import dumps, loads
from os import getpid, write
from os.path import dirname, join, relpath
from signal import ITIMER_PROF, setitimer
from time import process_time, time_ns
from typing import Any

SHARED = dirname(dirname(__file__))
INSIDE = "REVERDICT_INSIDE"
MESSAGE_CHARS = 2000
MOST_FRAMES = 8
TEST = "REVERDICT_TEST"
ENVIRON = os.environ
IS_TRIAL = "REVERDICT_TRIAL" in ENVIRON
COMPILED_ONCE: Any = globals().get("compiled_once")
LOADED: Any = globals().get("loaded")
"""These two are of `sitecustomize.py`."""
# The options of pytest and its plugins with which it takes all its tests, as a control needs.
NO_PICKING = {
    **dict.fromkeys(("lf", "stepwise", "stepwise_skip", "testmon", "picked", "impacted"), False),
    "no-testmon": True,
}


class Recorder:
    is_open = False

    def __init__(self, runner: str) -> None:
        with open(join(SHARED, "folder"), "rb") as folder:
            self.folder = os.fsdecode(folder.read())
        self.pid = getpid()
        self.path = join(SHARED, "reports", f"{time_ns()}-{self.pid}.jsonl")
        self.file = os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        self.add(runner=runner)

    def add(self, **entry: object) -> None:
        if getpid() == self.pid:  # a test may fork
            write(self.file, dumps(entry).encode() + b"\n")

    def end(self, **entry: object) -> None:
        self.add(**entry)
        os.close(self.file)


def enter() -> bool:
    if Recorder.is_open or not os.access(join(SHARED, "reports"), os.W_OK):
        return False
    Recorder.is_open = True
    os.environ[INSIDE] = "1"
    return True


def leave() -> None:
    Recorder.is_open = False
    os.environ.pop(INSIDE, None)


class Watch:
    """What a trial asks for around each test. A check's own run asks for nothing."""

    def __init__(self) -> None:
        self.is_traced = TEST in ENVIRON
        self.stops_at = ENVIRON.get("REVERDICT_STOP")
        self.patience = float(ENVIRON.get("REVERDICT_PATIENCE") or 0)
        self.file = join(ENVIRON.get("REVERDICT_CACHE", os.devnull), "seconds")
        self.took: dict[str, float] = {}
        self.began = self.left = 0.0
        if self.patience:
            callbacks.append(self.around_collection)
        if self.patience and os.path.exists(self.file):
            with open(self.file) as lines:
                for run in (loads(line) for line in lines if line.endswith("}\n")):
                    self.took.update({t: s for t, s in run.items() if s > self.took.get(t, -1)})

    def now_running(self, test: str = "-") -> None:
        """Traced statements note this, in child processes too. A star marks a test's fixtures."""
        if self.is_traced:
            ENVIRON[TEST] = dumps(test) if test != "-" else test

    def start(self, test: str) -> None:
        """With `patience`, the process ends once a test takes far more CPU time than it did."""
        self.began = process_time()
        if self.patience and test in self.took:
            setitimer(ITIMER_PROF, self.patience + 5 * self.took[test])

    def around_collection(self, phase: str, info: dict[str, int]) -> None:
        """A full one goes over all that came before, which is not this test's work."""
        if info["generation"] == 2:
            self.left = setitimer(ITIMER_PROF, self.left if phase == "stop" else 0)[0]

    def stop(self, test: str) -> None:
        if self.patience:
            setitimer(ITIMER_PROF, 0)
        elif self.is_traced:
            self.took[test] = round(process_time() - self.began, 3)
        self.now_running()

    def end(self) -> None:
        if self.is_traced and self.took:
            with suppress(OSError), open(self.file, "a") as lines:
                lines.write(f"{dumps(self.took)}\n")


def is_crash(message: str) -> bool:
    """It begins with the name of an error. A plugin may word an assertion as it likes."""
    name = message.partition(":")[0].rpartition(".")[2]
    return name.isidentifier() and name[0].isupper() and name not in ("AssertionError", "Failed")


def describe(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"[:MESSAGE_CHARS]
    except Exception:
        return type(error).__name__


def trace_of(frames: Any) -> str:
    """`frames` yields each place with its code, innermost last. No test fails for want of it."""
    with suppress(Exception):
        lines = [
            f"{place}: {code.strip()}".rstrip(": ") for place, code in (() if IS_TRIAL else frames)
        ]
        return "\n".join(line[:MESSAGE_CHARS] for line in lines[-MOST_FRAMES:])
    return ""


def frames_in_report(longrepr: Any) -> Any:
    entries = [
        each for each in longrepr.reprtraceback.reprentries if getattr(each, "reprfileloc", 0)
    ]
    for entry in entries:
        marked = [line[1:] for line in entry.lines if line.startswith(">")]
        code = marked or [line for line in entry.lines if line.startswith(" ")] or [""]
        yield f"{entry.reprfileloc.path}:{entry.reprfileloc.lineno}", code[0]
    if not entries:  # in a style that has none
        yield f"{longrepr.reprcrash.path}:{longrepr.reprcrash.lineno}", ""


def frames_in_error(error: Any) -> Any:
    from linecache import getline
    from traceback import walk_tb

    for frame, line in walk_tb(error.__traceback__):
        if "__unittest" not in frame.f_globals:
            yield f"{frame.f_code.co_filename}:{line}", getline(frame.f_code.co_filename, line)


class PytestPlugin:
    def __init__(self, config: Any) -> None:
        self.config = config
        self.session: Any = None
        self.open: dict[tuple[str, int], dict[str, Any]] = {}
        self.retried: set[str] = set()
        self.files: dict[str, str] = {}
        self.ended = 0
        self.stopped = ""
        self.watch = Watch()

    def pytest_sessionstart(self, session: Any) -> None:
        self.session, self.journal = session, Recorder("pytest")
        self.root = str(getattr(self.config, "rootpath", None) or self.config.rootdir)

    def go_on_in_fork(self) -> None:
        self.journal.pid, self.watch = getpid(), Watch()

    def relative(self, path: str) -> str:
        if path not in self.files:
            self.files[path] = relpath(join(self.root, path), self.journal.folder)
        return self.files[path]

    def pytest_runtest_logstart(self, nodeid: str) -> None:
        # This also finds its file before a fixture can patch `os.path`.
        self.watch.now_running("*" + self.id_of(nodeid))
        self.watch.start(nodeid)

    def pytest_runtest_logfinish(self, nodeid: str) -> None:
        self.watch.stop(nodeid)

    def id_of(self, nodeid: str) -> str:
        path, colons, rest = nodeid.partition("::")
        return self.relative(path) + colons + rest

    def case(self, report: Any) -> dict[str, Any]:
        file = self.relative(report.nodeid.partition("::")[0])
        return {"id": self.id_of(report.nodeid), "file": file, "outcome": "skipped"}

    def pytest_collectreport(self, report: Any) -> None:
        if report.failed:
            lines = str(report.longrepr).splitlines()
            raised = [line[1:].strip() for line in lines if line.startswith("E ")] or lines
            message = "\n".join(raised)[-MESSAGE_CHARS:]
            trace = "\n".join(line[:MESSAGE_CHARS] for line in lines[-2 * MOST_FRAMES :])
            case = {**self.case(report), "outcome": "load_error"}
            self.journal.add(**case, message=message, trace=trace)
        elif report.skipped:
            self.journal.add(**self.case(report))

    def pytest_runtest_logreport(self, report: Any) -> None:
        self.watch.now_running("*" * (report.when != "setup") + self.id_of(report.nodeid))
        key = (report.nodeid, id(getattr(report, "node", None)))  # the xdist worker, if any
        if report.outcome in ("rerun", "retried"):
            self.retried.add(report.nodeid)
            self.open.pop(key, None)
            return
        if report.when == "teardown" and key not in self.open and not report.failed:
            return  # of an attempt that is being retried
        case = self.open.get(key) or self.open.setdefault(key, self.case(report))
        if report.failed and case["outcome"] != "failed":
            # At once, since the process may not live to see the teardown.
            case.update(outcome="failed", message=self.message(report))
            self.journal.add(**case, trace=trace_of(frames_in_report(report.longrepr)))
            is_wanted = self.watch.stops_at == "failure" or not is_crash(case["message"])
            if self.watch.stops_at and is_wanted:
                self.session.shouldfail = "a test noticed the break"
        elif report.when == "call" and case["outcome"] != "failed":
            # After those of its subtests, so the case's own report has the last word.
            passed = report.passed and not hasattr(report, "wasxfail")
            case["outcome"] = "passed" if passed else "skipped"
        if report.when == "teardown":
            self.ended += 1
            if self.open.pop(key)["outcome"] != "failed":
                retried = case["outcome"] == "passed" and report.nodeid in self.retried
                self.journal.add(**case, retried=retried)

    def message(self, report: Any) -> str:
        text = str(getattr(getattr(report.longrepr, "reprcrash", None), "message", report.longrepr))
        return ("AssertionError: " + text if text.startswith("assert ") else text)[:MESSAGE_CHARS]

    def pytest_keyboard_interrupt(self) -> None:
        self.stopped = "was told to exit before its last case"

    def pytest_unconfigure(self) -> None:
        if self.session is None:
            return
        self.watch.end()
        planned, option = self.session.testscollected, self.config.option
        if any(getattr(option, name, 0) for name in ("collectonly", "setuponly", "showfixtures")):
            self.journal.end(exit=0, nothing="was asked not to run its tests")
            return
        if self.ended < planned:
            self.stopped = f"ran {self.ended} of {planned} collected cases"
        code = int(self.session.exitstatus)
        no_tests = code in (4, 5) and not planned
        self.journal.end(exit=0 if no_tests else code, unfinished=self.stopped)


def keep_plugin_bytecode() -> None:
    """pytest caches the plugins that it rewrites by a rule of its own. See `sitecustomize.py`."""
    rewrite: Any = sys.modules.get("_pytest.assertion.rewrite")
    usual = getattr(rewrite, "get_cache_dir", None)
    if usual:
        rewrite.get_cache_dir = lambda path: (
            path.parent / "__pycache__" if "site-packages" in path.parts else usual(path)
        )


def share_rewritten_tests() -> None:
    rewrite: Any = sys.modules.get("_pytest.assertion.rewrite")
    usual: Any = getattr(rewrite, "_rewrite_test", None)

    def rewritten(file: Any, config: Any) -> Any:
        """With the source's hash. Older versions give the file's status in its place."""
        stamp, code = usual(file, config)
        return None if isinstance(stamp, os.stat_result) else stamp, code

    def rewrite_test(file: Any, config: Any) -> Any:
        with open(file, "rb") as source:
            name = f"{file} as {rewrite.PYTEST_TAG} rewrites it"
            stamp, code = COMPILED_ONCE(source.read(), name, lambda: rewritten(file, config))
        return stamp or os.stat(file), code

    code = getattr(usual, "__code__", None)
    if code and code.co_varnames[: code.co_argcount] == ("fn", "config"):
        rewrite._rewrite_test = rewrite_test


def watch_pytest(module: Any) -> None:
    prepare = getattr(module, "_prepareconfig", None)
    if prepare is None:
        return

    def prepare_with_journal(*args: Any, **kwargs: Any) -> Any:
        if not enter():
            return prepare(*args, **kwargs)
        keep_plugin_bytecode()
        if "REVERDICT_CACHE" in ENVIRON:
            share_rewritten_tests()
        plugin: Any = IS_TRIAL and LOADED("pytest_trial.py")["TrialPlugin"]
        trial = plugin and plugin(SHARED, LOADED, COMPILED_ONCE)
        try:
            config = prepare(*args, **kwargs)
        except BaseException:
            leave()
            raise
        config.add_cleanup(leave)
        if os.environ.get("REVERDICT_ALL_TESTS"):
            vars(config.option).update(NO_PICKING)
        journal = PytestPlugin(config)
        config.pluginmanager.register(journal, "reverdict-journal")
        if trial:
            trial.join(config, journal)
        return config

    module._prepareconfig = prepare_with_journal


class UnittestListener:
    """Hears the calls that a runner makes on its result object."""

    OUTCOMES = (
        ("startTest", "started"),
        ("addSuccess", "passed"),
        ("addSkip", "skipped"),
        ("addExpectedFailure", "skipped"),
        ("addFailure", "failed"),
        ("addError", "failed"),
        ("addUnexpectedSuccess", "failed"),
        ("addSubTest", "subtest"),
        ("stopTest", "stopped"),
    )

    def __init__(self) -> None:
        self.journal = Recorder("unittest")
        self.written: Any = None
        self.subtest_passed = False
        self.watch = Watch()

    def listen_to(self, result: Any) -> Any:
        for method, outcome in self.OUTCOMES:
            if hasattr(result, method):
                setattr(result, method, self.before(getattr(result, method), outcome))
        return result

    def before(self, method: Any, outcome: str) -> Any:
        def heard(test: Any, *args: Any, **kwargs: Any) -> Any:
            self.hear(outcome, test, args[-1] if args else None)
            return method(test, *args, **kwargs)

        return heard

    def hear(self, outcome: str, test: Any, detail: Any) -> None:
        error = detail[1] if isinstance(detail, tuple) else None
        if outcome == "started":
            self.watch.now_running(test.id())
            self.watch.start(test.id())
        elif outcome == "subtest" and error is None:
            self.subtest_passed = True
        elif outcome == "stopped":
            self.watch.stop(test.id())
            # A case with a skipped subtest gets no result of its own.
            self.write(test, "passed" if self.subtest_passed else "skipped", None)
            self.written, self.subtest_passed = None, False
        elif not (outcome == "skipped" and hasattr(test, "test_case")):
            self.write(test, "failed" if outcome == "subtest" else outcome, error)

    def write(self, test: Any, outcome: str, error: BaseException | None) -> None:
        if self.written is test:
            return
        self.written = test
        name, message = test.id(), describe(error) if error and outcome == "failed" else ""
        file = getattr(sys.modules.get(type(test).__module__), "__file__", None)
        if outcome == "failed" and not error:
            message = "unexpected success"
        trace = trace_of(frames_in_error(error)) if error and outcome == "failed" else ""
        if type(test).__name__ == "_FailedTest":
            trace = trace_of((line, "") for line in str(error).splitlines())
            name, outcome = test._testMethodName, "load_error"
            message = str(error).strip().rpartition("\n")[2][:MESSAGE_CHARS]
        file = file and relpath(file, self.journal.folder)
        file = None if not file or file.startswith("..") else file
        self.journal.add(id=name, outcome=outcome, file=file, message=message, trace=trace)


def watch_unittest(module: Any) -> None:
    run = module.TextTestRunner.run

    def run_with_journal(runner: Any, suite: Any) -> Any:
        if not enter():
            return run(runner, suite)
        listener, make_result = UnittestListener(), runner._makeResult
        runner._makeResult = lambda: listener.listen_to(make_result())
        try:
            result = run(runner, suite)
        finally:
            del runner._makeResult
            listener.watch.end()
            leave()
        stopped = "was stopped before its last case" if result.shouldStop else ""
        listener.journal.end(exit=int(not result.wasSuccessful()), unfinished=stopped)
        return result

    module.TextTestRunner.run = run_with_journal
