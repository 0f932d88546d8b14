"""Us, two durable-execution libraries and a raw sqlite3 floor, in one run: compare.py PEERS_PYTHON

Prints the figures of docs/performance.md beside their goals, and draws its plot.
"""

import json
import math
import random
import subprocess
import sys
from pathlib import Path
from statistics import median

from workload import JOBS, PHASES

HERE = Path(__file__).parent
PLOT = HERE.parents[1] / "docs" / "images" / "engine.svg"
REPEATS = 3
GROUP, SMALL_GROUP, SLOW_S = 500, 50, 0.2
NAMES = {
    "sqlite": "Raw sqlite3",
    "reverdict": "Reverdict",
    "langgraph": "LangGraph",
    "dbos": "DBOS",
}


def output_of(*argv, **options):
    return subprocess.run(argv, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def measured(peers_python):
    """The median of each figure, over runs in a shuffled order."""
    setups = [(system, *size) for system in NAMES for size in ((GROUP, 0), (SMALL_GROUP, SLOW_S))]
    setups.append(("reverdict", SMALL_GROUP, 0))
    order, samples = setups * REPEATS, {setup: [] for setup in setups}
    random.Random(1).shuffle(order)
    for setup in order:
        system, group, delay_s = setup
        python = sys.executable if system in ("reverdict", "sqlite") else peers_python
        printed = output_of(python, HERE / f"on_{system}.py", str(group), str(delay_s))
        samples[setup].append(json.loads(printed.splitlines()[-1]))
    return {
        setup: {key: median(each[key] for each in taken) for key in taken[0]}
        for setup, taken in samples.items()
    }


def main(peers_python):
    got, calls = measured(peers_python), PHASES * GROUP
    reading = json.loads(output_of(sys.executable, HERE / "reading.py"))
    ms = {system: 1000 * got[system, GROUP, 0]["wall_s"] / calls for system in NAMES}
    ideal_s = PHASES * math.ceil(SMALL_GROUP / JOBS) * SLOW_S
    slow = {system: got[system, SMALL_GROUP, SLOW_S]["wall_s"] / ideal_s for system in NAMES}

    print("| System | ms a call | KB a call | With 200 ms calls, against the ideal |")
    print("|---|---|---|---|")
    for system, name in NAMES.items():
        kb = got[system, GROUP, 0]["bytes"] / calls / 1000
        print(f"| {name} | {ms[system]:.2f} | {kb:.1f} | {slow[system]:.3f} |")

    large, small = got["reverdict", GROUP, 0], got["reverdict", SMALL_GROUP, 0]
    speed, start = reading["events_a_second"], reading["start_s"]
    ratios = [
        ("A call's cost, against LangGraph's", ms["reverdict"] / ms["langgraph"], 0.5),
        ("A call's cost, against DBOS's", ms["reverdict"] / ms["dbos"], 0.2),
        ("Wall time with 200 ms calls, against the ideal", slow["reverdict"], 1.02),
        ("500 agents a group against 50: time", large["wall_s"] / small["wall_s"], 11),
        ("The same: peak memory", large["peak_kb"] / small["peak_kb"], 11),
        ("The same: log size", large["bytes"] / small["bytes"], 11),
        ("Verifying, against a bare read-hash-parse loop", speed["bare"] / speed["verify"], 3),
        ("`--help`, against importing click", start["help"] / start["click"], 2),
        ("`show` on a log of 10,000 runs, against the same", start["show"] / start["click"], 15),
    ]
    print("\n| Ratio | Measured | Goal, at most | |\n|---|---|---|---|")
    for name, ratio, goal in ratios:
        print(f"| {name} | {ratio:.3g} | {goal} | {'met' if ratio <= goal else 'missed'} |")
    bars = json.dumps({NAMES[system]: cost for system, cost in ms.items()})
    output_of(peers_python, HERE / "plot.py", PLOT, input=bars)


if __name__ == "__main__":
    main(sys.argv[1])
