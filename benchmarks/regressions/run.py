"""Reviews real commits with a model, and counts the regressions caught and the others held.

Run it again until it prints the figures: each run takes every review as far as it can go. It exits
2 while any waits, as for a host's answers. Flags after `--` go to `reverdict review`.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path

from benchmarks.regressions.commits import LIST, Commit, check_out, chosen, source_of
from benchmarks.regressions.scoring import Json, report, score
from reverdict.reports.plain import one_line
from reverdict.workspace.writing import replace_file

OWN_BIN = Path(sys.executable).parent


class Bench:
    def __init__(self, work: Path, repos: Path, flags: list[str], python: Path | None) -> None:
        self.work, self.repos, self.flags = work, repos, flags
        path = [each for each in os.environ["PATH"].split(os.pathsep) if each != str(OWN_BIN)]
        first = [str(python.absolute().parent)] if python else []
        self.env = {k: v for k, v in os.environ.items() if k not in ("REVERDICT_DB", "VIRTUAL_ENV")}
        self.env |= {"PATH": os.pathsep.join([*first, *path]), "PYTHONPATH": "src:."}
        if (before := self._load("flags")) and before["flags"] != flags:
            raise SystemExit(f"{work} holds reviews with {before['flags']}; name another folder")
        self._keep("flags", {"flags": flags})

    def folder(self, row: Commit) -> Path:
        return self.work / "projects" / row.name

    def advance(self, row: Commit) -> Json:
        """The review's outcome, once it has gone as far as it can."""
        last = self._load(f"outcomes/{row.name}")
        if last and last["status"] == "finished":
            return last
        print(f"reviewing {row.name}", file=sys.stderr, flush=True)
        if not self.folder(row).exists():
            check_out(source_of(self.repos, row), row.commit, self.folder(row))
        has_log = (self.folder(row) / ".reverdict/log.db").exists()
        outcome = self._reverdict(row, "run", "last") if has_log else {}
        if not (last or "status" in outcome):
            outcome = self._reverdict(
                row, "review", "--base=HEAD^", f"--seal={row.check}", *self.flags
            )
        if "status" not in outcome:
            raise SystemExit(f"the review in {self.folder(row)} stopped: {outcome['error']}")
        return self._keep(f"outcomes/{row.name}", outcome)

    def score(self, row: Commit, outcome: Json) -> Json:
        name, source = f"scores/{row.name}", source_of(self.repos, row)
        return self._load(name) or self._keep(
            name, score(row, outcome, source, self.folder(row), self.env)
        )

    def _reverdict(self, row: Commit, *args: str) -> Json:
        # Isolated, as PYTHONPATH names the project, which may be one of our own dependencies.
        argv = [sys.executable, "-I", str(OWN_BIN / "reverdict"), *args, "--json"]
        done = subprocess.run(
            argv,
            cwd=self.folder(row),
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        return (
            dict(json.loads(done.stdout))
            if done.returncode in range(4) and done.stdout
            else {"error": done.stderr[-2000:]}
        )

    def _load(self, name: str) -> Json | None:
        file = self.work / f"{name}.json"
        return dict(json.loads(file.read_text())) if file.exists() else None

    def _keep(self, name: str, value: Json) -> Json:
        replace_file(self.work / f"{name}.json", json.dumps(value, indent=1))
        return value


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--seat", action="append", required=True, help="as for `reverdict review`")
    add("--repos", type=Path, required=True, help="holds a clone of each project, as OWNER+NAME")
    add("--work", type=Path, required=True, help="keeps the reviews between runs")
    add("--python", type=Path, help="has the projects' dependencies; default: the one on PATH")
    add("--regressions", type=int, metavar="N", help="default: all")
    add("--ordinary", type=int, metavar="N", help="default: all")
    add("--commits", type=Path, default=LIST, help="a list of your own, in the same form")
    add("flags", nargs="*")
    args = parser.parse_args()
    if min(args.regressions or 0, args.ordinary or 0) < 0:
        parser.error("a number of commits cannot be negative")
    if args.python and not args.python.is_file():
        parser.error(f"there is no program {args.python}")
    return args


def main() -> int:
    args = _arguments()
    rows = chosen(args.commits, "regression", args.regressions)
    rows += chosen(args.commits, "merged", args.ordinary)
    for row in rows:
        source_of(args.repos.resolve(), row)
    flags = [*(f"--seat={seat}" for seat in args.seat), *args.flags]
    bench = Bench(args.work.resolve(), args.repos.resolve(), flags, args.python)
    outcomes = {row: bench.advance(row) for row in sorted(rows, key=lambda row: row.name)}
    waiting = {row: each for row, each in outcomes.items() if each["status"] != "finished"}
    for row, outcome in waiting.items():
        print(
            f"{bench.folder(row)}: {one_line(outcome.get('waiting_detail') or outcome['status'])}"
        )
        for call in outcome.get("pending", ()):
            print(f"  prompt  {call['prompt_file']}\n  answer  {call['answer_file']}")
    if waiting:
        print(f"\n{len(waiting)} of {len(rows)} reviews wait. Answer them, and run this again.")
        return 2
    print("\n".join(report({row: bench.score(row, outcomes[row]) for row in rows})))
    return 0


if __name__ == "__main__":
    sys.exit(main())
