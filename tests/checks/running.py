"""Runs a check on a made-up project, or reads a made-up capture."""

import asyncio
import os
import sys
from pathlib import Path

from reverdict.api.measure import measure_capture
from reverdict.checks.measured import Capture, read_capture
from reverdict.checks.run import run_check
from reverdict.checks.secrets import Masker
from reverdict.fsm.checks import Check


def run(folder, command, files=None, *, env=None, timeout_s=300, wrap=None, **options):
    for name, text in (files or {}).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # Other plugins of this environment would only slow each run down.
    plugins = {} if " -n " in command or "rerun" in command else QUICK_PYTEST
    env = {**os.environ, "PATH": path, **plugins, **(env or {})}
    check = Check(id="check-1", command=command, **options)
    return asyncio.run(
        run_check(check, folder, env=env, timeout_s=timeout_s, masker=Masker(env), wrap=wrap)
    )


def read(folder, command, stdout="", stderr="", exit_code=0):
    for name, content in (("stdout", stdout), ("stderr", stderr)):
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return measure_capture(
        command, exit_code=exit_code, stdout=folder / "stdout", stderr=folder / "stderr"
    )


def read_as_if_live(folder, command, stdout="", stderr="", exit_code=0):
    """As from a container: there is no journal, but the project's files can be searched."""
    (folder / "stdout").write_bytes(stdout.encode())
    (folder / "stderr").write_bytes(stderr.encode())
    capture = Capture(folder / "stdout", folder / "stderr", exit_code, folder=folder)
    return read_capture(Check(id="check-1", command=command), capture, Masker({}))


def seen(measured):
    return measured.result.status, measured.result.cases


QUICK_PYTEST = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
