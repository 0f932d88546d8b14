"""How long a command takes, with all that it starts."""

import resource
import subprocess
import sys
import time
from typing import NamedTuple


class Time(NamedTuple):
    cpu_s: float
    clock_s: float


def timed(argv, folder, env, ok=(0,)) -> tuple[Time, bytes]:
    """With its output. An exit code that is not `ok` ends the benchmark."""
    cpu_before, began = _cpu_s(), time.monotonic()
    done = subprocess.run(argv, cwd=folder, env=env, capture_output=True, check=False)
    if done.returncode not in ok:
        said = (done.stdout + done.stderr).decode(errors="replace")[-3000:]
        sys.exit(f"{' '.join(argv)} exited {done.returncode}:\n{said}")
    return Time(_cpu_s() - cpu_before, time.monotonic() - began), done.stdout


def _cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
