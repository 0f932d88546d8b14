#!/usr/bin/env python3
"""Time each break that a review tries, beside three mutation testers: breaks.py OUTDIR [PEER...]

The change is a real release. Each peer gets the same tests, and the functions that the review
broke. Every tool runs twice in a new copy, with few breaks and with all: the difference gives the
time of a break without the tool's start-up. Few is a review without `--mutants`, or one function.
Exits 0 when a whole review takes no longer for each break, by the clock, than the fastest peer.
"""

import io
import json
import os
import re
import shutil
import subprocess
import sys
import tokenize
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import build_cases
from timing import timed

# The omitted tests start new interpreters, each of which would import mutmut at its cost.
PAIR = {"package": "tabulate", "old": "0.8.9", "new": "0.8.10", "omit": ["test/test_cli.py"]}
SOURCE, TESTS, COMMAND = "tabulate.py", "test", "python -m pytest -q"
ONE_FUNCTION = "_expand_iterable"
OURS = "reverdict"
# By default a peer waits 15 s or more for each endless loop. The whole suite takes about one.
PATIENCE_S = 3
# Cosmic Ray starts the whole suite for every break, so all of them would take many minutes.
COSMIC_RAY_SAMPLE = 30
KEEP_A_SAMPLE = """
import json, random, sys
from cosmic_ray.work_db import use_db
from cosmic_ray.work_item import WorkerOutcome, WorkResult

lines, most = json.loads(sys.argv[1])
with use_db("session.sqlite") as db:
    jobs = sorted(db.pending_work_items, key=lambda job: repr(job.mutations))
    kept = [job.job_id for job in jobs if job.mutations[0].start_pos[0] in lines]
    kept = random.Random(0).sample(kept, min(most, len(kept)))
    others = [job.job_id for job in jobs if job.job_id not in kept]
    db.set_multiple_results(others, WorkResult(worker_outcome=WorkerOutcome.SKIPPED))
print(len(kept))
"""

Functions = dict[str, range]
"""The lines of each, by its qualified name."""


class Cost(NamedTuple):
    breaks: int
    clock_s: float
    cpu_s: float


class Copy:
    """A new copy of the repository, and the time that a tool's commands have spent in it."""

    def __init__(self, out: Path, tool: str) -> None:
        self.root, self.bin = out / "breaks/copy", out / "breaks" / tool / "bin"
        self.clock_s = self.cpu_s = 0.0
        shutil.rmtree(self.root, ignore_errors=True)
        shutil.copytree(out / "breaks/repo", self.root)

    def run(self, *argv: str, ok: tuple[int, ...] = (0,)) -> str:
        env = os.environ | {"PATH": f"{self.bin}:{os.environ['PATH']}"}
        took, printed = timed(argv, self.root, env, ok)
        self.clock_s += took.clock_s
        self.cpu_s += took.cpu_s
        return printed.decode()

    def mark_the_rest(self, functions: Functions, comment: str) -> None:
        """End every line of code outside those functions with the comment."""
        text = (self.root / SOURCE).read_text("utf-8")
        tokens = tokenize.generate_tokens(io.StringIO(text).readline)
        ends = {t.start[0] for t in tokens if t.type in (tokenize.NEWLINE, tokenize.NL)}
        lines = text.split("\n")
        for number in ends.difference(*functions.values()):
            if lines[number - 1].partition("#")[0].strip():
                lines[number - 1] += f"  # {comment}"
        (self.root / SOURCE).write_text("\n".join(lines), "utf-8")

    def cost(self, breaks: int) -> Cost:
        return Cost(breaks, self.clock_s, self.cpu_s)


def review(copy: Copy, *flags: str) -> tuple[Cost, Functions]:
    """A break counts once, however many runs it took."""
    program = str(Path(sys.executable).with_name("reverdict"))
    printed = copy.run(program, "review", "--seal", COMMAND, "--json", *flags, ok=(0, 3))
    parts = [part for part in json.loads(printed)["parts"] if part["breaks"]]
    functions = {
        part["name"]: range(part["first"], part["last"] + 1)
        for part in parts
        if re.fullmatch(r"[\w.]+", part["name"])
    }
    return copy.cost(sum(len(part["breaks"]) for part in parts)), functions


def mutmut(copy: Copy, functions: Functions) -> Cost:
    """It forks a warm process on every core, and runs only the tests that reach the function."""
    copy.mark_the_rest(functions, "pragma: no mutate")
    (copy.root / "pyproject.toml").write_text(
        f'[tool.mutmut]\nsource_paths = ["{SOURCE}"]\n'
        f'pytest_add_cli_args_test_selection = ["{TESTS}"]\n'
        f"timeout_multiplier = 1.0\ntimeout_constant = {PATIENCE_S:.1f}\n"
    )
    names = (f"xǁ{name.replace('.', 'ǁ')}" if "." in name else f"x_{name}" for name in functions)
    copy.run("mutmut", "run", *(f"{Path(SOURCE).stem}.{name}__mutmut_*" for name in names))
    codes = json.loads((copy.root / f"mutants/{SOURCE}.meta").read_bytes())["exit_code_by_key"]
    not_checked, no_tests = None, 33
    return copy.cost(sum(code not in (not_checked, no_tests) for code in codes.values()))


def gremlins(copy: Copy, functions: Functions) -> Cost:
    """On every core, with only the tests that cover the line."""
    copy.mark_the_rest(functions, "gremlin: pardon[out_of_scope] unchanged")
    flags = [f"--gremlin-targets={SOURCE}", f"--gremlin-mutant-timeout={PATIENCE_S}"]
    copy.run(*COMMAND.split(), "--gremlins", "--gremlin-parallel", "--gremlin-report=json", *flags)
    summary = json.loads((copy.root / "coverage/gremlins/gremlins.json").read_bytes())["summary"]
    return copy.cost(summary["total"] - summary["pardoned"])


def cosmic_ray(copy: Copy, functions: Functions) -> Cost:
    """On one core, as it needs servers for more. The suite stops at its first failure."""
    (copy.root / "cosmic.toml").write_text(
        f'[cosmic-ray]\nmodule-path = "{SOURCE}"\ntimeout = {PATIENCE_S}\nexcluded-modules = []\n'
        f'test-command = "{COMMAND} -x"\n[cosmic-ray.distributor]\nname = "local"\n'
    )
    lines = [line for span in functions.values() for line in span]
    most = COSMIC_RAY_SAMPLE if len(functions) > 1 else 1
    copy.run("cosmic-ray", "init", "cosmic.toml", "session.sqlite")
    kept = copy.run("python", "-c", KEEP_A_SAMPLE, json.dumps([lines, most]))
    copy.run("cosmic-ray", "exec", "cosmic.toml", "session.sqlite")
    return copy.cost(int(kept))


PEERS: dict[str, tuple[str, Callable[[Copy, Functions], Cost]]] = {
    "mutmut": ("3.10.0", mutmut),
    "pytest-gremlins": ("1.12.2", gremlins),
    "cosmic-ray": ("8.9.0", cosmic_ray),
}


def install(folder: Path, *wanted: str) -> None:
    if not (folder / "bin/pip").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    subprocess.run([folder / "bin/pip", "install", "-qq", build_cases.PYTEST, *wanted], check=True)


def build(out: Path, peers: tuple[str, ...]) -> None:
    install(out / "venv")
    install(out / "breaks" / OURS)
    for peer in peers:
        install(out / "breaks" / peer, f"{peer}=={PEERS[peer][0]}")
    shutil.rmtree(out / "breaks/repo", ignore_errors=True)
    for branch, version in (("main", PAIR["old"]), ("change", PAIR["new"])):
        tree = build_cases.fetch(PAIR, version, out)
        build_cases.commit(out / "breaks/repo", branch, tree, version)


def report(tool: str, few: Cost, whole: Cost) -> tuple[float, ...]:
    """Prints a row. Gives the seconds for each break, as in its last four columns."""
    added = Cost(*(a - b for a, b in zip(whole, few, strict=True)))
    each = tuple(seconds / cost.breaks for cost in (whole, added) for seconds in cost[1:])
    cells = [tool, str(whole.breaks), f"{whole.clock_s:.1f} s", f"{whole.cpu_s:.1f} s"]
    print(f"| {' | '.join([*cells, *(f'{s * 1000:.0f} ms' for s in each)])} |", flush=True)
    return each


def main(out: Path, peers: tuple[str, ...]) -> int:
    build(out, peers)
    print("| Tool | Breaks | Clock | CPU | Each, clock | Each, CPU ", end="")
    print(f"| Without start-up, clock | Without start-up, CPU |\n{'| --- ' * 8}|")
    few, _ = review(Copy(out, OURS))
    whole, functions = review(Copy(out, OURS), "--mutants")
    ours, theirs = report(OURS, few, whole), []
    for peer in peers:
        version, run = PEERS[peer]
        few = run(Copy(out, peer), {ONE_FUNCTION: functions[ONE_FUNCTION]})
        theirs.append(report(f"{peer} {version}", few, run(Copy(out, peer), functions)))
    ratios = [own / min(others) for own, *others in zip(ours, *theirs, strict=True)]
    print(f"| Ours, against the fastest | | | | {' | '.join(f'{r:.2f}' for r in ratios)} |")
    return int(ratios[0] > 1)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not PEERS.keys() >= set(sys.argv[2:]):
        sys.exit(__doc__)
    sys.exit(main(Path(sys.argv[1]).resolve(), tuple(sys.argv[2:] or PEERS)))
