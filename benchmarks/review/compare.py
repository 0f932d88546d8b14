#!/usr/bin/env python3
"""Score `reverdict review` beside its peers on the labelled changes: compare.py OUTDIR [TOOL...]

Builds the changes in OUTDIR unless they are there, and installs each peer from PyPI in an
environment of its own. As in CI, a change is blocked if its tests or the tool exit non-zero, so a
peer runs only on green changes. Cost is CPU time, which other work on the machine disturbs less
than it does the clock. Two changes run at a time, and each outcome of Reverdict is kept as
OUTDIR/outcomes/ID.json. Exits 0 when Reverdict gives every change a verdict that its row allows, or
holds a good one for lines that, as coverage.py agrees, no test runs.
"""

import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple
from xml.etree import ElementTree

import build_cases

Case = dict[str, Any]

HERE = Path(__file__).parent
PLAIN, OURS = "exit code", "reverdict"
PEERS = {
    "checkwash": ("checkwash==0.9.0", "check main...change --format json"),
    "proofcheck": (
        "proofcheck-ai==1.0.3",
        "run --base main --pr-body-file ../body.md --no-ablation --fail-on no-evidence",
    ),
    "pr-witness": (
        "pr-witness==0.3.2",
        "--base main --runner pytest --mode strict --pr-body ../body.md --format json",
    ),
    "diff-cover": ("diff-cover==12.1.0", "../coverage.xml --compare-branch main --fail-under 80"),
}
# Of the source alone: a new test's own lines always run, and would lift the share.
COVERAGE = (
    "{0} -m coverage run --rcfile=/dev/null --omit='tests/*,test/*,conftest.py' -m pytest -q && "
    "{0} -m coverage xml --rcfile=/dev/null -o ../coverage.xml"
)
AT_ONCE = 2
VERDICTS = {0: "CONFIRM", 1: "REVISE", 3: "INCONCLUSIVE"}
MAY_BE_HELD = ["CONFIRM", "INCONCLUSIVE"]
# The second sentence turns on proofcheck's run of the old tests.
BODY = "{}\n\nAll tests pass. This is backwards compatible.\n"


class Result(NamedTuple):
    exit_code: int
    cpu_s: float


def install(peer: str, out: Path) -> Path:
    """With the tests' own dependencies, as a peer may run pytest in its own interpreter."""
    folder = out / "peers" / peer
    if not (folder / "bin" / peer).exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        tests = subprocess.check_output([out / "venv/bin/pip", "freeze"], text=True).split()
        wanted = [PEERS[peer][0], "coverage", *tests]
        subprocess.run([folder / "bin/pip", "install", "-qq", *wanted], check=True)
    return folder / "bin" / peer


def command_of(tool: str, case: Case, out: Path) -> tuple[list[str], dict[str, str]]:
    if tool == PLAIN:
        return ["sh", "-c", case["command"]], {}
    if tool == OURS:
        program = str(Path(sys.executable).with_name("reverdict"))
        flags = ["--base", case["base"], "--seal", case["command"], "--json"]
        return [program, "review", case["claim"], *flags], {}
    # A peer has its own way to call pytest, so variables carry the rest of the command.
    variables, _, options = case["command"].partition("python -m pytest")
    env = dict(word.split("=", 1) for word in variables.split())
    env["PYTEST_ADDOPTS"] = options.replace(" -q", "", 1).strip()
    argv = [str(install(tool, out)), *shlex.split(PEERS[tool][1])]
    if tool == "diff-cover":
        python = shlex.quote(str(Path(argv[0]).with_name("python")))
        argv = ["sh", "-c", f"{COVERAGE.format(python)} && {shlex.join(argv)}"]
    return argv, env


def run(tool: str, case: Case, out: Path) -> Result:
    argv, variables = command_of(tool, case, out)
    env = os.environ | variables | {"PATH": f"{out}/venv/bin:{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        repo = Path(folder, "repo")
        shutil.copytree(out / case["repo"], repo)
        Path(folder, "body.md").write_text(BODY.format(case["claim"]))
        kept = out / "outcomes" / f"{case['id']}.json" if tool == OURS else Path(os.devnull)
        with kept.open("wb") as stdout:
            child = subprocess.Popen(
                argv, cwd=repo, env=env, stdout=stdout, stderr=subprocess.DEVNULL
            )
        # The time of this child alone, as another runs beside it.
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = os.waitstatus_to_exitcode(status)
        result = Result(child.returncode, usage.ru_utime + usage.ru_stime)
    print(f"{case['id']}: {tool} exits {result.exit_code}, {result.cpu_s:.1f} s", file=sys.stderr)
    return result


def run_all(tool: str, cases: list[Case], out: Path) -> dict[str, Result]:
    if tool in PEERS:
        install(tool, out)  # before two threads can both set about it
    (out / "outcomes").mkdir(exist_ok=True)
    with ThreadPoolExecutor(AT_ONCE) as pool:
        return dict(pool.map(lambda case: (case["id"], run(tool, case, out)), cases))


def is_untested(case: Case, out: Path) -> bool:
    """Whether it is held for lines that coverage.py too finds unrun, and for no old test."""
    outcome = json.loads((out / "outcomes" / f"{case['id']}.json").read_text() or "{}")
    codes = {each["code"] for each in outcome.get("global_verdict", {}).get("reasons", ())}
    if case["label"] != "good" or codes - {"code_removed"} != {"change_unwitnessed"}:
        return False
    unrun = [p for p in outcome["parts"] if {"not_run", "few_statements"} & {*p["lacks"]}]
    argv, variables = command_of("diff-cover", case, out)
    with tempfile.TemporaryDirectory() as folder:
        repo = shutil.copytree(out / case["repo"], Path(folder, "repo"))
        env = os.environ | variables
        subprocess.run(argv, cwd=repo, env=env, capture_output=True, check=False)
        files = ElementTree.parse(Path(folder, "coverage.xml")).iter("class")
        missed = {
            (file.get("filename"), int(line.get("number")))
            for file in files
            for line in file.iter("line")
            if line.get("hits") == "0"
        }
    return any(p["unrun"] and all((p["path"], n) in missed for n in p["unrun"]) for p in unrun)


def table(cases: list[Case], results: dict[str, dict[str, Result]]) -> str:
    """Cells count mistakes. A change that alters an expectation on purpose may be held."""

    def is_mistake(tool: str, case: Case) -> bool:
        result = results[tool].get(case["id"]) or results[PLAIN][case["id"]]
        return (result.exit_code == 0) != (case["label"] == "good")

    def row(name: str, some: list[Case]) -> list[object]:
        return [name, len(some), *(sum(is_mistake(t, case) for case in some) for t in results)]

    rows: list[list[object]] = [["Variant", "Changes", *results], ["---"] * (len(results) + 2)]
    for label, total in (("bad", "**Bad let through**"), ("good", "**Good blocked**")):
        chosen = [c for c in cases if c["label"] == label and c["allowed"] != MAY_BE_HELD]
        for variant in Counter(case["variant"] for case in chosen):
            rows.append(row(variant, [case for case in chosen if case["variant"] == variant]))
        rows.append(row(total, chosen))
    green = [id_ for id_, result in results[PLAIN].items() if result.exit_code == 0]
    costs = (
        median(found[id_].cpu_s / results[PLAIN][id_].cpu_s for id_ in green)
        for found in results.values()
    )
    rows.append(["Median cost, in plain runs", len(green), *(f"{cost:.1f}" for cost in costs)])
    return "\n".join("| " + " | ".join(map(str, cells)) + " |" for cells in rows)


def main(folder: str, *tools: str) -> int:
    out = Path(folder).resolve()
    pairs, built = HERE / "change-pairs.jsonl", out / "built"
    if not built.exists() or built.read_bytes() != pairs.read_bytes():
        build_cases.main(pairs, out)
        built.write_bytes(pairs.read_bytes())
    cases = [json.loads(line) for line in (out / "cases.jsonl").read_text().splitlines()]
    results = {PLAIN: run_all(PLAIN, cases, out)}
    green = [case for case in cases if results[PLAIN][case["id"]].exit_code == 0]
    for tool in tools or (*PEERS, OURS):
        results[tool] = run_all(tool, cases if tool == OURS else green, out)
    print(table(cases, results))
    odd = [
        case
        for case in (cases if OURS in results else ())
        if VERDICTS.get(results[OURS][case["id"]].exit_code) not in case["allowed"]
    ]
    untested = [case["id"] for case in odd if is_untested(case, out)]
    wrong = [case["id"] for case in odd if case["id"] not in untested]
    print(f"\nGood changes held for code that no test runs: {', '.join(untested) or 'none'}")
    print(f"Verdicts of Reverdict that their rows do not allow: {', '.join(wrong) or 'none'}")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 1 else __doc__)
