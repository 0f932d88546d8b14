"""Where the time goes in the workload's debate, and in verifying its log: cProfile's shares."""

import cProfile
import pstats
import tempfile
from pathlib import Path

from on_reverdict import prepare

from reverdict.api import reading

DRIVING = {
    "rendering prompts": ("prompts/debate.py", "prompt"),
    "the core's rules": ("fsm/core.py", "evolve"),
    "inserting rows": ("storage/log.py", "append"),
    "commits": ("~", "<method 'commit' of 'sqlite3.Connection' objects>"),
    "building the outcome": ("engine/lifecycle.py", "keep_outcome"),
    "validating answers": ("engine/replies.py", "entry"),
    "encoding and hashing events": ("storage/journal.py", "_moment"),
    "the writers' lock": ("storage/locks.py", "_holding"),
}
VERIFYING = {
    "the core's rules": ("fsm/core.py", "evolve"),
    "fetching and hashing blobs": ("storage/history.py", "_check_blobs"),
    "fetching and hashing events": ("storage/history.py", "chain"),
    "parsing and validating events": ("fsm/catalog.py", "decode"),
}


def print_shares(title, work, parts):
    profile = cProfile.Profile()
    profile.runcall(work)
    stats = pstats.Stats(profile)
    print(title)
    for part, (file, function) in parts.items():
        spent = sum(
            cumulative
            for (path, _, name), (_, _, _, cumulative, _) in stats.stats.items()
            if path.endswith(file) and name == function
        )
        print(f"  {spent / stats.total_tt:4.0%}  {part}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="bench-") as name:
        print_shares("A debate of 1,500 calls", prepare(Path(name), 500, 0), DRIVING)
        print_shares("Verifying it", lambda: reading.verify(db=Path(name, "log.db")), VERIFYING)
