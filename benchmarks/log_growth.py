"""What each review of a large, changing tree adds to the log, and the peak memory of a review.

python -m benchmarks.log_growth [--files 50000] [--reviews 4] [--edits 10]

The last review is of a tested fix, so that it runs every control. Exits 1 above 200 MB.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from random import Random

from benchmarks.digest import build, git

MOST_MB = 200
BIN = Path(sys.executable).parent
TEST = "from calc import add\n\n\ndef test_add():\n    assert add(2, 0) == 2\n"


def review(root: Path, *flags: str, code: int) -> float:
    """The peak memory in MB, of the command or of any one program that it starts."""
    argv, quiet = [BIN / "reverdict", "review", *flags], subprocess.DEVNULL
    with subprocess.Popen(argv, cwd=root, stdout=quiet, stderr=quiet) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if (ended := os.waitstatus_to_exitcode(status)) != code:
        raise SystemExit(f"the review ended with exit code {ended}, not {code}")
    return usage.ru_maxrss * 1024 / 1e6


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=50_000)
    parser.add_argument("--reviews", type=int, default=4)
    parser.add_argument("--edits", type=int, default=10, help="files changed before each review")
    given, dice = parser.parse_args(), Random(1)
    with tempfile.TemporaryDirectory() as folder:
        root, size, peaks = Path(folder), 0, []
        (root / "calc.py").write_text("def add(a, b):\n    return a - b\n")
        (root / "test_calc.py").write_text(TEST)
        build(root, given.files)
        files, log = sorted(root.glob("package*/*/*.py")), root / ".reverdict" / "log.db"
        for number in range(1, given.reviews + 1):
            for file in dice.sample(files, given.edits):
                file.write_text(f"value = -{number}\n")
            peaks.append(review(root, "--seal", "exit 1", "--sandbox", "off", code=1))
            before, size = size, log.stat().st_size
            print(f"review {number}: {(size - before) / 1000:,.0f} KB more, {peaks[-1]:.0f} MB")
            git(root, "commit", "-q", "-a", "-m", "Edits")
        (root / "calc.py").write_text("def add(a, b):\n    return a + b\n")
        (root / "test_calc.py").write_text(f"{TEST}    assert add(2, 3) == 5\n")
        peaks.append(review(root, "--seal", f"{BIN / 'python'} -m pytest test_calc.py", code=0))
        print(f"a tested fix: {peaks[-1]:.0f} MB")
    print(f"peak memory on {given.files:,} files: {max(peaks):.0f} MB, of at most {MOST_MB}")
    return int(max(peaks) > MOST_MB)


if __name__ == "__main__":
    sys.exit(main())
