"""Reviews past commits, one by one, in a copy of the folder.

Each commit is checked out in the copy, beside today's installed packages. The review runs in a
process of its own, which gives it the copy's environment: `python -m reverdict.review.backtest`.
"""

import json
import os
import pickle
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Self

from reverdict.checks.process import run_process
from reverdict.checks.secrets import Masker
from reverdict.ecosystems import language_of
from reverdict.ecosystems.paths import kind_by_path, package_of
from reverdict.fsm.errors import Refusal
from reverdict.fsm.record import digest_of
from reverdict.fsm.review.change import Kind
from reverdict.reports.debate.outcome import DebateOutcome
from reverdict.reports.review.backtest import Backtest, PastCommit
from reverdict.review.change.base import is_shallow, open_repository
from reverdict.review.change.versions import folders_of
from reverdict.review.suggestions import suggest
from reverdict.sandbox.copy import Copy
from reverdict.sandbox.scratch import remove, scratch_folder
from reverdict.workspace.git import Repository, split_names
from reverdict.workspace.listing import untracked
from reverdict.workspace.profile.layers import STORED
from reverdict.workspace.settings import FILE_NAME, Settings, load_settings

MOST_COMMITS = 1000
_USUAL_COMMITS = 20
_CAUSE = re.compile(r"(?m)\b\w*(?:[eE]rror|Exception)(?: ?\[\w+\])?: (?!Failed to import).*")
_A_WEEK_S = 7 * 24 * 3600


@dataclass(frozen=True)
class PastReview:
    """One commit, checked out in `root`."""

    root: Path
    db: Path
    claim: str
    base: str
    seals: Sequence[str]
    settings: Settings | None


Reviewer = Callable[[PastReview], tuple[DebateOutcome, str]]
"""It also gives a failed check's output. It travels to another process, so it must be picklable."""


@dataclass(frozen=True)
class CommitSpan:
    """Which first-parent commits to review."""

    revisions: str = "HEAD"
    """A range such as `v1.0..main`, or the newest commit."""
    last: int | None = None
    source_only: bool = False


@dataclass(frozen=True)
class Unfinished:
    """The commits that an unfinished backtest has reviewed, for the same one to go on from."""

    file: Path

    @classmethod
    def of(cls, folder: Path, root: Path, *terms: object) -> Self:
        """Named after all that the verdicts depend on, but for what is installed."""
        files = (root / name for name in (FILE_NAME, STORED))
        settings = [file.read_bytes() if file.is_file() else None for file in files]
        return cls(folder / f"{digest_of(ascii((root, settings, terms)).encode())[-32:]}.jsonl")

    def read(self) -> dict[str, PastCommit]:
        found = {}
        for line in self.file.read_bytes().splitlines() if self.file.exists() else ():
            with suppress(ValueError):  # a kill can cut a line short
                past = PastCommit.model_validate(json.loads(line))
                found[past.commit] = past
        return found

    def keep(self, past: PastCommit) -> None:
        """One that could not run is tried again, as what it lacked may be installed by then."""
        if not past.error:
            self.file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            with self.file.open("ab") as stream:
                stream.write(f"\n{past.as_json()}".encode())

    def forget(self) -> None:
        self.file.unlink(missing_ok=True)


async def backtest(
    root: Path,
    span: CommitSpan,
    seals: Sequence[str],
    reviewer: Reviewer,
    on_commit: Callable[[PastCommit], None],
    progress: Unfinished,
    key_names: Iterable[str] = (),
) -> Backtest:
    repository = open_repository(root)
    commits = _history(repository, span)
    # The question is what the gate as it is set up today would have said.
    settings = load_settings(root) if (root / FILE_NAME).exists() else None
    done = progress.read()
    reviewed, masker = [], Masker.of_folder(root, key_names)
    with scratch_folder() as scratch:
        copy = Copy(root, os.environ, scratch)
        seals, db = [copy.moved(command) for command in seals], scratch / "log.db"
        for commit, parent, subject in commits:
            if commit not in done:
                review = PastReview(
                    copy.root, db, subject.strip() or commit, parent, seals, settings
                )
                done[commit] = masker.masked(await _review(copy, reviewer, review, commit, subject))
                progress.keep(done[commit])
            reviewed.append(done[commit])
            on_commit(done[commit])
    progress.forget()
    files = set(split_names(repository.run("ls-files", "-z")))
    suggestions = suggest(reviewed, files, partial(_mentions, repository))
    return Backtest.of(reviewed, [masker.masked(each) for each in suggestions])


def _history(repository: Repository, span: CommitSpan) -> list[tuple[str, str, str]]:
    """Newest first: each commit that touches the folder, its first parent and its subject."""
    is_range = ".." in span.revisions
    most = span.last or (MOST_COMMITS + 1 if is_range else _USUAL_COMMITS)
    known = repository.call("rev-list", "-1", "--end-of-options", span.revisions, "--", ok=(0, 128))
    if known.returncode:
        raise Refusal(f"{span.revisions} is no commit or range here; write one such as v1.0..main")
    asked = ["log", "-z", "--first-parent", "--min-parents=1", "--format=%H %P%n%s"]
    asked += [] if span.source_only else [f"-{most}"]
    asked += ["--end-of-options", span.revisions, "--", *["."] * bool(repository.prefix)]
    entries = [entry.partition("\n") for entry in split_names(repository.fetching(*asked))]
    if not entries and is_range:
        raise Refusal(f"{span.revisions} holds no commit to review; the older end comes first")
    if not entries and is_shallow(repository):
        raise Refusal("this shallow clone has no history to review; run `git fetch --unshallow`")
    if not entries:
        raise Refusal("no commit here has a parent, so there is no past change to review")
    commits = ((ids.split()[0], ids.split()[1], subject) for ids, _, subject in entries)
    wanted = (c for c in commits if not span.source_only or _changes_source(repository, *c[:2]))
    chosen = list(islice(wanted, most))
    if not chosen:
        raise Refusal("none of these commits changes source code; leave out --source-only")
    if len(chosen) > MOST_COMMITS:
        raise Refusal(
            f"{span.revisions} holds over {MOST_COMMITS} commits; narrow it, or add --last"
        )
    return chosen


def _changes_source(repository: Repository, commit: str, parent: str) -> bool:
    asked = ("diff-tree", "-r", "-z", "--name-only", "--relative", parent, commit)
    if not (code := [*filter(language_of, split_names(repository.fetching(*asked)))]):
        return False
    files = set(split_names(repository.fetching("ls-tree", "-r", "-z", "--name-only", commit)))
    return any(kind_by_path(path, package_of(path, files)) is Kind.SOURCE for path in code)


def _mentions(repository: Repository, word: str) -> list[str]:
    return split_names(repository.run("grep", "-z", "-l", "-I", "-w", "-F", "-e", word, ok=(0, 1)))


async def _review(
    copy: Copy, reviewer: Reviewer, review: PastReview, commit: str, subject: str
) -> PastCommit:
    copy.refresh()
    try:
        _check_out(open_repository(copy.copy), commit)
    except Refusal as refusal:
        return PastCommit(commit=commit, subject=subject, error=str(refusal))
    request = (reviewer, review, copy.env, commit, subject)
    return await _in_own_process(request, commit, subject, copy.scratch)


def _keep_ignoring(repository: Repository) -> None:
    """What is ignored today, such as generated code, is no part of any past change."""
    asked = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    rules = "".join(f"\n/{path}" for path in split_names(repository.run(*asked)))
    exclude = repository.top / ".git/info/exclude"
    exclude.parent.mkdir(exist_ok=True)
    with exclude.open("ab") as stream:
        stream.write(os.fsencode(rules))


def _check_out(repository: Repository, commit: str) -> None:
    """Ignored files stay, but not in a folder that the commit does not have."""
    _keep_ignoring(repository)
    today = folders_of(split_names(repository.run("ls-files", "-z")))
    repository.fetching("checkout", "-q", "--force", "--detach", "--no-recurse-submodules", commit)
    then = split_names(repository.run("ls-files", "-z"))
    for path in (*untracked(repository), *sorted(today - folders_of(then) - set(then))):
        remove(repository.folder / path)


async def _in_own_process(request: object, commit: str, subject: str, scratch: Path) -> PastCommit:
    stdout, stderr = scratch / "outcome", scratch / "errors"
    for file in (stdout, stderr):
        file.unlink(missing_ok=True)
    code = await run_process(
        [sys.executable, "-P", "-m", __name__],
        cwd=scratch,
        env=os.environ,
        timeout_s=_A_WEEK_S,  # each check has a limit of its own
        stdin=pickle.dumps(request),
        stdout=stdout,
        stderr=stderr,
    )
    if code != 0:
        said = stderr.read_text(errors="replace").strip().rpartition("\n")[2] or f"exit code {code}"
        return PastCommit(commit=commit, subject=subject, error=f"the review crashed: {said}")
    past: PastCommit = pickle.loads(stdout.read_bytes())
    return past


def _review_one() -> None:
    reviewer, review, env, commit, subject = pickle.load(sys.stdin.buffer)
    os.environ.update(env)
    try:
        outcome, output = reviewer(review)
        past = PastCommit.of(commit, subject, outcome)
        if past.error and (cause := _CAUSE.search(output)) and cause[0] not in past.error:
            past = past.but(error=f"{past.error}; {cause[0]}")
    except Refusal as refusal:
        difference = ("diff-tree", "-r", "--name-only", "--relative", review.base, commit)
        error = str(refusal) if open_repository(review.root).run(*difference) else None
        past = PastCommit(commit=commit, subject=subject, refused=str(refusal), error=error)
    pickle.dump(past, sys.stdout.buffer)


if __name__ == "__main__":
    _review_one()
