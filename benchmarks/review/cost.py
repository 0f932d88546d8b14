#!/usr/bin/env python3
"""What a review costs, as ratios of CPU time within one run: cost.py OUTDIR [ROW...]

The fixes are real patch releases. Each review is timed between two plain runs of the suite, so that
a change in the machine's load shows. Exits 0 when each gives its verdict within its row's limit.
"""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import build_cases
from timing import Time, timed

PROGRAM = str(Path(sys.executable).with_name("reverdict"))
JS_PACKAGE, JS_VERSIONS = "fast-json-stringify", ("7.3.11", "7.3.12")
JS_NEEDS = """@fastify/merge-json-schemas@0.2.2 typebox@1.4.5 ajv@8.21.0 ajv-formats@3.0.1
    fast-uri@4.2.4 json-schema-ref-resolver@3.0.1 rfdc@1.4.1 webpack@5.114.5"""
PYGMENTS_NEEDS = "wcag-contrast-ratio==0.9"
TABLE_TEST = """from table import TABLE

def test_size():
    assert len(TABLE) == {}
"""
ROWS_TEST = """
def test_every_row():
    assert sum(TABLE[n] != n * 7 + n % 2 for n in TABLE) == 0
"""


class Row(NamedTuple):
    work: str
    unit: Time
    cost: Time
    most: float


class Project:
    def __init__(self, out: Path, name: str, command: str) -> None:
        self.out, self.root, self.command = out, out / "cost" / name, command
        self.exit_codes = [0]
        shutil.rmtree(self.root, ignore_errors=True)

    def timed(self, *argv: str) -> tuple[Time, bytes]:
        env = os.environ | {"PATH": f"{self.out}/venv/bin:{os.environ['PATH']}"}
        return timed(argv, self.root, env, self.exit_codes)

    def plain(self) -> Time:
        return self.timed("sh", "-c", self.command)[0]

    def review(self, *flags: str) -> Time:
        return self.timed(PROGRAM, "review", "--seal", self.command, *flags)[0]

    def rows(self, most: float, reviews: dict[str, list[str]]) -> Iterator[Row]:
        before = self.plain()
        for work, flags in reviews.items():
            cost, after = self.review(*flags), self.plain()
            yield Row(
                work, Time(*((a + b) / 2 for a, b in zip(before, after, strict=True))), cost, most
            )
            before = after


def released(out: Path, package: str, old: str, new: str, command: str) -> Project:
    project = Project(out, package, command)
    for branch, version in (("main", old), ("change", new)):
        tree = build_cases.fetch({"package": package}, version, out)
        build_cases.commit(project.root, branch, tree, version)
    return project


def python_fix(out: Path) -> Iterator[Row]:
    command = "python -m pytest -q tests/test_unit.py tests/test_simple_unit.py"
    project = released(out, "pyparsing", "3.2.2", "3.2.3", command)
    reviews = {"A fix in pyparsing 3.2.3": [], "The same, on a copy": ["--sandbox", "off"]}
    *_, last = rows = list(project.rows(1.5, reviews))
    yield from rows
    with (project.root / "README.rst").open("a") as readme:
        readme.write("\nOne more line.\n")
    cost, printed = project.timed(PROGRAM, "recheck", "--json")
    checks_s = sum(check["duration_s"] for check in json.loads(printed)["checks"])
    beyond = Time(max(cost.cpu_s - last.unit.cpu_s, 0), cost.clock_s - checks_s)
    yield Row("`recheck` after an edit to the README, beyond its checks", last.unit, beyond, 0.2)


def hang_fix(out: Path) -> Iterator[Row]:
    project = released(out, "pygments", "2.19.1", "2.19.2", "python -m pytest -q")
    project.exit_codes.append(3)  # the release also moves tables that no test looks at
    yield from project.rows(2.5, {"The fix for a hang in pygments 2.19.2": []})


def javascript_fix(out: Path) -> Iterator[Row]:
    project, store = Project(out, JS_PACKAGE, "node --test"), out / "npm"
    store.mkdir(exist_ok=True)
    for branch, version in zip(("main", "change"), JS_VERSIONS, strict=True):
        subprocess.run(
            ["npm", "pack", "-s", f"{JS_PACKAGE}@{version}"],
            cwd=store,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        tree = build_cases.unpacked(store / f"{JS_PACKAGE}-{version}.tgz")
        build_cases.commit(
            project.root, branch, tree | {".gitignore": b"node_modules/\n.cache/\n"}, version
        )
    (store / "package.json").write_text("{}")
    subprocess.run(
        ["npm", "install", "-s", "--ignore-scripts", *JS_NEEDS.split()], cwd=store, check=True
    )
    (store / "node_modules").rename(project.root / "node_modules")
    (project.root / "node_modules" / JS_PACKAGE).symlink_to("..")  # it depends on itself
    yield from project.rows(1.5, {f"A fix in {JS_PACKAGE} {JS_VERSIONS[1]}": []})


def long_diff(out: Path) -> Iterator[Row]:
    def cost_of(lines: int) -> Time:
        project = Project(out, f"table-{lines}", "python -m pytest -q")
        for branch, bump in (("main", 0), ("change", 1)):
            rows = "".join(f"    {n}: {n * 7 + n % 2 * bump},\n" for n in range(2 * lines))
            files = {
                "table.py": f"TABLE = {{\n{rows}}}\n",
                "test_table.py": TABLE_TEST.format(2 * lines) + ROWS_TEST * bump,
                ".gitignore": "__pycache__/\n.pytest_cache/\n",
            }
            build_cases.commit(
                project.root, branch, {p: t.encode() for p, t in files.items()}, branch
            )
        return project.review()

    yield Row("A diff of 20,000 lines, against one of 2,000", cost_of(2000), cost_of(20000), 11)


ROWS: dict[str, Callable[[Path], Iterator[Row]]] = {
    each.__name__: each for each in (python_fix, javascript_fix, hang_fix, long_diff)
}


def main(out: Path, names: list[str]) -> int:
    if not (out / "venv/bin/pytest").exists():
        subprocess.run([sys.executable, "-m", "venv", out / "venv"], check=True)
    subprocess.run(
        [out / "venv/bin/pip", "install", "-qq", build_cases.PYTEST, PYGMENTS_NEEDS], check=True
    )
    print(f"| Work | Unit, CPU | Ratio, CPU | Ratio, clock | At most |\n{'| --- ' * 5}|")
    is_over = False
    for work, unit, cost, most in (row for name in names for row in ROWS[name](out)):
        cpu, clock = (a / b for a, b in zip(cost, unit, strict=True))
        print(f"| {work} | {unit.cpu_s:.1f} s | {cpu:.2f} | {clock:.2f} | {most} |", flush=True)
        is_over |= cpu > most
    return int(is_over)


if __name__ == "__main__":
    if len(sys.argv) < 2 or not ROWS.keys() >= set(sys.argv[2:]):
        sys.exit(f"{__doc__}\nThe rows are {', '.join(ROWS)}.")
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:] or [*ROWS]))
