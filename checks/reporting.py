"""Asks runners for fresh machine-readable reports, and collects them.

Each check gets a new folder, so nothing in it can be stale. Every ecosystem's hooks are copied
there and write beside themselves. A hook that a command shuts out costs only its ids: the console
is read instead.
"""

import os
import re
import shutil
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from reverdict.checks.journal import read_journal
from reverdict.checks.junit import read_junit
from reverdict.checks.readers.tap import Tap
from reverdict.checks.spool import lines_of
from reverdict.checks.tally import Tally
from reverdict.ecosystems import known, runner_named
from reverdict.ecosystems.runner import Invocation
from reverdict.fsm.checks import Check

_OUTER_HOOK = r"[^\s:\"]*/reverdict-[^/\s]+/check/hooks"
"""The hooks of a check that is itself running Reverdict."""


def prepare(check: Check, folder: Path, shared: Path, inherited: Mapping[str, str]) -> Invocation:
    env, hooks, reports = _without_outer_run(inherited), shared / "hooks", shared / "reports"
    reports.mkdir(parents=True)
    for source in known().hooks:
        for hook in source.rglob("*.*"):  # not copytree, which keeps an install's read-only modes
            if hook.suffix != ".pyc":
                copy = hooks / hook.relative_to(source)
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(hook, copy)
    (shared / "folder").write_bytes(os.fsencode(folder))
    (shared / "started").touch()
    run = Invocation(check.command, env, folder, not check.gate, shared, hooks, reports)
    if run.counted:
        env["REVERDICT_JUNIT"] = str(reports / "junit.xml")
    for step in known().prepare:
        step(run)
    return run


def collect(run: Invocation) -> list[Tally]:
    reports = [read_journal(path) for path in sorted(run.reports.glob("*.jsonl"))]
    if os.path.lexists(own := run.reports / "junit.xml"):
        reports.append(read_junit(own, "junit"))
    reports += [_read_tap(*each) for find in known().tap_reports for each in find(run)]
    return reports + [_read_xml(run, *each) for find in known().junit_reports for each in find(run)]


def _read_xml(run: Invocation, path: Path, runner: str) -> Tally:
    return replace(read_junit(path, runner), doubt=runner_named(runner).doubt_of_reports(run))


def _read_tap(path: Path, runner: str) -> Tally:
    reader = Tap(named=True)
    for line in lines_of(path):
        reader.feed(line)
    tally = reader.tally(once=False, trust_bare=True) or Tally()
    tally.runner, tally.runs = runner, 0
    return tally


def _without_outer_run(inherited: Mapping[str, str]) -> dict[str, str]:
    env = {k: v for k, v in inherited.items() if k not in ("REVERDICT_JUNIT", "REVERDICT_INSIDE")}
    for name in env.keys() & known().hook_variables:
        env[name] = re.sub(
            rf'(?:--require "|-r){_OUTER_HOOK}/[\w.]+"?|{_OUTER_HOOK}:?', "", env[name]
        )
    return env
