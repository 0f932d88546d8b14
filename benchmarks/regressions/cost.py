"""What a review of each merged commit costs, in plain runs of its tests: cost.py REPOS [PYTHON]

REPOS holds a clone of each project, as OWNER+NAME. PYTHON has their tests' dependencies. Cost is
CPU time, in a new checkout. Exits 0 when the median is within the limit.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from statistics import median

from benchmarks.regressions.commits import LIST, check_out, chosen, source_of
from benchmarks.review.timing import timed

MOST_PLAIN_RUNS = 3.5
PROGRAM = [sys.executable, "-I", str(Path(sys.executable).with_name("reverdict"))]


def main(repos: str, python: str = "") -> int:
    first = [str(Path(python).absolute().parent)] if python else []
    env = os.environ | {
        "PATH": os.pathsep.join([*first, os.environ["PATH"]]),
        "PYTHONPATH": "src:.",
    }
    costs, plain, found = [], [], Counter[str]()
    for row in chosen(LIST, "merged", None):
        with tempfile.TemporaryDirectory() as name:
            check_out(source_of(Path(repos).resolve(), row), row.commit, folder := Path(name, "it"))
            plain.append(timed(["bash", "-c", row.check], folder, env, ok=(0, 1))[0].cpu_s)
            subprocess.run(["git", "clean", "-qfd"], cwd=folder, check=True)
            review = [*PROGRAM, "review", "--base=HEAD^", f"--seal={row.check}", "--json"]
            took, printed = timed(review, folder, env, ok=(0, 1, 3))
        verdict = json.loads(printed)["global_verdict"]
        said = [verdict["outcome"], *sorted({reason["code"] for reason in verdict["reasons"]})]
        found.update(said)
        costs.append(took.cpu_s / plain[-1])
        print(f"{row}: {costs[-1]:.1f} plain runs, {' '.join(said)}", flush=True)
    print(f"\n{dict(found)}\nMedian: {median(costs):.2f} plain runs, of {median(plain):.1f} s")
    return int(median(costs) > MOST_PLAIN_RUNS)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (2, 3) else __doc__)
