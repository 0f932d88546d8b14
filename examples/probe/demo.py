"""Takes a planted bug from a critic's objection to a regression test: demo.py [FOLDER]

The project is inflection 0.5.1 (MIT licence), which pip fetches once. With FOLDER, the project and
its log are kept there. Exits 0 when every command ends as the README says.
"""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "reverdict-dev")
SOURCE = CACHE / "inflection-0.5.1.tar.gz"
SHA256 = "1a29730d366e996aaacffb2f1f1cb9593dc38e2ddd30c91250c6dde09ea9b417"
STEPS = (
    ("reverdict review --seat scripted --thesis 2 --seal 'python -m pytest -q'", 1),
    ("reverdict apply last thesis-2", 0),
    ("reverdict recheck last", 0),
    ("reverdict probes last --write", 0),
    ("python -m pytest -q test_float_ordinal.py", 0),
)


def fetch(root: Path) -> None:
    if not SOURCE.exists():
        pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--dest", CACHE]
        subprocess.run([*pip, "--no-binary", "inflection", "inflection==0.5.1"], check=True)
    if hashlib.sha256(SOURCE.read_bytes()).hexdigest() != SHA256:
        sys.exit(f"{SOURCE} is not the release that this example was made for; remove it")
    with tarfile.open(SOURCE) as archive:
        archive.extractall(root.parent, filter="data")
    (root.parent / "inflection-0.5.1").rename(root)


def plant(root: Path) -> None:
    git = ["git", "-c", "user.name=Example", "-c", "user.email=example@example.invalid"]
    for step in (
        ["init", "-b", "main"],
        ["add", "."],
        ["commit", "-m", "inflection 0.5.1"],
        ["checkout", "-b", "commas"],
        ["apply", str(HERE / "change.patch")],
        ["commit", "-am", "Let ordinal take a number with commas, and break nothing"],
    ):
        env = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
        subprocess.run([*git, *step], cwd=root, env=env, check=True, capture_output=True)


def main(folder: Path) -> int:
    root, config = folder / "inflection", folder / "config.toml"
    fetch(root)
    plant(root)
    argv = json.dumps([sys.executable, str(HERE / "agent.py")])
    config.write_text(f'[seats.scripted]\nkind = "command"\nargv = {argv}\n')
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    env = os.environ | {"REVERDICT_CONFIG": str(config), "PATH": path}
    for command, code in STEPS:
        print(f"\n$ {command}", flush=True)
        if subprocess.run(shlex.split(command), cwd=root, env=env, check=False).returncode != code:
            return 1
    return 0


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        sys.exit(main(Path(sys.argv[1] if sys.argv[1:] else temporary).resolve()))
