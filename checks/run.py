"""Runs one check and counts what it really ran."""

import asyncio
import errno
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from reverdict.checks.measured import Capture, Measured, read_capture
from reverdict.checks.process import run_process
from reverdict.checks.reporting import collect, prepare
from reverdict.checks.secrets import Masker
from reverdict.ecosystems.runner import Invocation
from reverdict.fsm.checks import Check, CheckStatus
from reverdict.workspace.temporary import temporary_folder

__all__ = ["Measured", "Wrap", "run_check"]

Wrap = Callable[[Sequence[str], Path], Sequence[str]]
"""Gets the argv and the folder of our hooks and reports, which must stay writable at its path."""

BASH = ("bash", "-o", "pipefail", "-c")
# One process for both, so that in a sandbox the command sees what the setup built.
_AFTER_SETUP = """
bash -o pipefail -c "$1" >"$3/setup.log" 2>&1 || { code=$?; cat "$3/setup.log" >&2; exit $code; }
rm -rf "$3/setup.log" "$3"/reports/*; touch "$3/started"
exec bash -o pipefail -c "$2"
"""


async def run_check(
    check: Check,
    root: Path,
    *,
    env: Mapping[str, str],
    timeout_s: float,
    masker: Masker,
    wrap: Wrap | None = None,
) -> Measured:
    """Raises OSError only for a fault of this machine, such as a full disk."""
    folder = (root / check.cwd).resolve()
    with temporary_folder() as spool:
        # The spool stays outside the folder that a sandboxed command can write to.
        stdout, stderr, shared = (spool / part for part in ("stdout", "stderr", "check"))
        run = prepare(check, folder, shared, env)
        argv: Sequence[str] = (*BASH, run.command)
        if check.setup:
            argv = ("bash", "-c", _AFTER_SETUP, "bash", check.setup, run.command, str(shared))
        began = time.monotonic()
        try:
            code = await run_process(
                wrap(argv, shared) if wrap else argv,
                cwd=folder,
                env=run.env,
                timeout_s=timeout_s,
                stdout=stdout,
                stderr=stderr,
            )
            cut_short = _cut_short(code, timeout_s, in_setup=(shared / "setup.log").exists())
        except OSError as error:
            code, cut_short = None, _not_finished(error)
        capture = Capture(stdout, stderr, code, time.monotonic() - began, cut_short, folder)
        return await asyncio.to_thread(read_run, check, run, capture, masker)


def read_run(check: Check, run: Invocation, capture: Capture, masker: Masker) -> Measured:
    code, cut_short = capture.exit_code, capture.cut_short
    if code is not None and code < 0:
        capture = replace(capture, exit_code=128 - code)  # as a shell reports a signal
    ran = not check.gate and (cut_short is None or cut_short[0] is CheckStatus.TIMEOUT)
    return read_capture(check, capture, masker, collect(run) if ran else [])


def _cut_short(
    code: int | None, timeout_s: float, *, in_setup: bool
) -> tuple[CheckStatus, str] | None:
    if code is None:
        where = ", still in its setup" if in_setup else ""
        return CheckStatus.TIMEOUT, f"killed after {timeout_s:g} s{where}"
    return (CheckStatus.NOT_RUN, f"its setup failed with exit {code}") if in_setup else None


def _not_finished(error: OSError) -> tuple[CheckStatus, str]:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EMFILE, errno.ENOMEM, errno.EAGAIN):
        raise error
    if error.errno in (errno.EFBIG, errno.EINTR):
        return CheckStatus.INCOMPLETE, f"stopped because {error.strerror}"
    return CheckStatus.NOT_RUN, f"could not start: {error.filename}: {error.strerror}"
