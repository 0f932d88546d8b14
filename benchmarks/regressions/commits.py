"""The labelled commits, and clones of them that know nothing of what came later."""

import hashlib
import json
import shutil
import subprocess
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

LIST = Path(__file__).with_name("commits.jsonl")


@dataclass(frozen=True)
class Commit:
    repo: str
    commit: str
    label: str
    """`regression`, or `merged` for an ordinary commit."""
    check: str
    fixed_by: str | None = None

    @property
    def name(self) -> str:
        """Of its folder. It tells neither the label nor the place in the list."""
        return hashlib.sha256(self.commit.encode()).hexdigest()[:10]

    def __str__(self) -> str:
        return f"{self.repo} {self.commit[:10]}"


def chosen(listed: Path, label: str, most: int | None) -> list[Commit]:
    """The first in the list's order, taking the projects in turn."""
    rows = [Commit(**json.loads(line)) for line in listed.read_text().splitlines()]
    seen: Counter[str] = Counter()
    turns = {}
    for row in (row for row in rows if row.label == label):
        turns[row] = seen[row.repo]
        seen[row.repo] += 1
    projects = list(seen)
    return sorted(turns, key=lambda row: (turns[row], projects.index(row.repo)))[:most]


def source_of(repos: Path, row: Commit) -> Path:
    folder = repos / row.repo.replace("/", "+")
    source = folder / "repo" if (folder / "repo").is_dir() else folder
    for commit in filter(None, (row.commit, row.fixed_by)):
        asked = ["git", "-C", str(source), "cat-file", "-e", f"{commit}^{{commit}}"]
        if subprocess.run(asked, capture_output=True, check=False).returncode:
            raise SystemExit(f"{folder} must be a clone of {row.repo} that has commit {commit}")
    return source


def check_out(source: Path, commit: str, folder: Path) -> None:
    """With that commit and its past alone: no later object, and no remote, branch or tag."""
    draft = folder.with_suffix(".draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir(parents=True)
    for step in (
        ["init", "--template="],
        [
            "fetch",
            "--update-shallow",
            "--no-tags",
            "--no-write-fetch-head",
            source.as_uri(),
            commit,
        ],
        ["checkout", "--detach", commit],
    ):
        done = subprocess.run(
            ["git", *step], cwd=draft, capture_output=True, text=True, check=False
        )
        if done.returncode:
            raise SystemExit(f"cannot check out {commit} from {source}: {done.stderr.strip()}")
    draft.rename(folder)
