"""Runs what a model wrote, in strict isolation and nowhere else.

A probe's files are always laid over the tree last, from the answer in the log. Whatever stands at
their paths today, and whatever a patch puts there, has no say.
"""

import asyncio
import posixpath
import re
from collections.abc import Callable, Collection, Mapping, Sequence, Set
from contextlib import ExitStack
from pathlib import Path

from reverdict.checks.cases import Case
from reverdict.checks.secrets import Masker
from reverdict.ecosystems import runner_named
from reverdict.ecosystems.paths import is_runner_configuration
from reverdict.fsm.checks import Check, CheckStatus
from reverdict.fsm.debate.answers import Probe
from reverdict.fsm.debate.probes import RUNS, FailedCase, ProbeRun
from reverdict.fsm.record import Digest
from reverdict.fsm.review.results import WHOLE_COMMAND
from reverdict.review.experiments.patches import Unfit, check_new
from reverdict.review.trials.context import Baseline
from reverdict.review.trials.failures import failure_of, gist
from reverdict.review.trials.trial import Observation, Trial, name_of
from reverdict.sandbox.route import Isolation, IsolationFailed
from reverdict.sandbox.strict import FOR_MODELS, NoSandbox, confine, find_strict
from reverdict.workspace.edits import Edits, File
from reverdict.workspace.settings import FILE_NAME

MOST_FILES = 8
MOST_BYTES = 64_000
MOST_COMMAND_CHARS = 2_000
_MOST_FAILED = 50
_MOST_PASSED = 200
_CONTROL_TESTS = 3

Keep = Callable[[str], Digest]
"""Puts a command's output among the blobs."""


def files_of(probe: Probe) -> dict[str, bytes]:
    return {file.path.strip().removeprefix("./"): file.content.encode() for file in probe.files}


def check_probe(root: Path, probe: Probe) -> None:
    """Raises `Unfit` for a probe that breaks a rule or a limit."""
    files = files_of(probe)
    if not (files and probe.command.strip()) or "\0" in probe.command:
        raise Unfit("it needs at least one new file, and a command")
    if len(probe.command) > MOST_COMMAND_CHARS:
        raise Unfit(f"its command is longer than {MOST_COMMAND_CHARS} characters")
    if len(probe.files) > MOST_FILES or sum(map(len, files.values())) > MOST_BYTES:
        raise Unfit(f"it is larger than {MOST_FILES} files or {MOST_BYTES // 1000} kB")
    check_new(root, files)
    folders = {str(folder) for path in files for folder in Path(path).parents}
    if len(files) < len(probe.files) or folders & files.keys():
        raise Unfit("two of its files have the same path")
    for path in files:
        # `probes --write` would put such a file in charge of the project's own tests.
        if is_runner_configuration(path) or path == FILE_NAME or "/." in f"/{path}":
            raise Unfit(f"{path} is hidden, or configures the tests; a probe may only add some")


class StrictExecutor:
    """One temporary copy of the folder. It is set up at the first run, and lasts until `close`."""

    def __init__(self, root: Path, env: Mapping[str, str], masker: Masker) -> None:
        self._masker = masker
        self._stack = ExitStack()
        self._setting_up = lambda: self._stack.enter_context(confine(root, env, FOR_MODELS))
        self._isolation: Isolation | None = None

    async def run(self, trial: Trial) -> Observation:
        """Raises `IsolationFailed` if the command never started."""
        self._isolation = self._isolation or await asyncio.to_thread(self._setting_up)
        check, edits = trial.check, trial.edits
        measured = await self._isolation.run(check, edits, trial.env, trial.timeout_s, self._masker)
        return Observation.of(check, measured)

    async def sandbox(self) -> str | NoSandbox:
        """Its name."""
        found = await asyncio.to_thread(find_strict)
        return found if isinstance(found, NoSandbox) else found.name

    async def run_probe(self, probe: Probe, under: Edits, timeout_s: float) -> Observation:
        files = {path: File(content) for path, content in files_of(probe).items()}
        check = Check(id="probe", command=probe.command)
        return await self.run(Trial(check, {**under, **files}, timeout_s=timeout_s))

    def close(self) -> None:
        self._stack.close()


async def try_sandbox(
    executor: StrictExecutor, baselines: Sequence[Baseline], timeout_s: float
) -> str | None:
    """Runs tests that passed in the folder, and names one that passes here too.

    None if the project has no passing test. Raises `IsolationFailed` if none passes here.
    """
    healthy = [(each, real) for each in baselines if (real := _by_case(each.real)).passed]
    if not healthy:
        return None
    baseline, real = min(healthy, key=lambda pair: pair[1].result.duration_s)
    env = _narrowed(list(real.passed.values()))
    seen = await executor.run(Trial(baseline.check, env=env, timeout_s=timeout_s))
    if again := next((id_ for id_ in _by_case(seen).passed if id_ in real.passed), None):
        return baseline.check.id if again == WHOLE_COMMAND else again
    raise IsolationFailed(f"the project's own passing tests do not pass in it: {gist(seen.cause)}")


def _narrowed(passed: Sequence[Case]) -> dict[str, str]:
    """Only to save time. Where a runner takes no such variable, the whole check runs."""
    spread = passed[:: -(-len(passed) // _CONTROL_TESTS)]
    names = [name_of(case).rpartition("::")[2] for case in spread]
    runners = {case.runner for case in passed}
    are_functions = all(re.fullmatch(r"[Tt]est\w+", name) for name in names)
    return runner_named(min(runners)).only(names) if are_functions and len(runners) == 1 else {}


def _by_case(seen: Observation) -> Observation:
    """Where the cases have no names, the whole command is one, provided that it counted some."""
    if seen.names_its_tests:
        return seen
    has_ended = seen.result.status in (CheckStatus.PASSED, CheckStatus.FAILED)
    is_counted = has_ended and seen.result.cases
    return seen.as_one_test() if is_counted else Observation(seen.result, seen.output, ())


class Prober:
    """The project's `files` and `baselines` tell a probe's cases from the project's own."""

    def __init__(
        self, executor: StrictExecutor, files: Set[str], baselines: list[Baseline], timeout_s: float
    ) -> None:
        self._executor, self._timeout_s, self._files = executor, timeout_s, files
        tests = (case for baseline in baselines for case in baseline.real.tests)
        self._ids = {case.id for case in tests if runner_named(case.runner).hides_files}

    async def twice(
        self, probe: Probe, keep: Keep, under: Edits, watched: Collection[str] = ()
    ) -> tuple[ProbeRun, ...]:
        """Once only, if that shows it to be unusable. `watched` names cases that failed before."""
        runs: list[ProbeRun] = []
        while len(runs) < RUNS and (not runs or runs[0].is_usable):
            runs.append(await self.once(probe, keep, under, watched))
        return tuple(runs)

    async def once(
        self, probe: Probe, keep: Keep, under: Edits, watched: Collection[str] = ()
    ) -> ProbeRun:
        files = files_of(probe)
        seen = _by_case(await self._executor.run_probe(probe, under, self._timeout_s))

        def is_own(case: Case) -> bool:
            file = posixpath.normpath(case.file or ".")
            is_projects = file in self._files or case.id in self._ids
            return case.id in watched or file in files or not is_projects

        failed = [case for case in seen.red.values() if is_own(case)]
        passed = [case.id for case in seen.passed.values() if is_own(case) and not case.retried]
        return ProbeRun(
            result=seen.result,
            failed=tuple(map(_failed, failed[:_MOST_FAILED])),
            passed=tuple(sorted(passed, key=lambda id_: id_ not in watched)[:_MOST_PASSED]),
            output=keep(seen.output),
        )


def _failed(case: Case) -> FailedCase:
    lacks_name = not failure_of(case).is_strong
    return FailedCase(test=case.id, message=gist(case.message), lacks_name=lacks_name)
