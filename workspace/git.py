"""The one way to call git.

No call runs a program that a config file names (hooks, fsmonitor, filters, diff drivers, signature
checks), reaches the network or refreshes the index. Variables that point git at another
repository, as they do inside a hook, are dropped. The one exception is `fetching`, which lets a
partial clone ask its own remote for what it lacks.
"""

import os
import shutil
import subprocess
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from reverdict.fsm.errors import Refusal

_SETTINGS = {
    "core.fsmonitor": "false",
    "core.hooksPath": os.devnull,
    "core.splitIndex": "false",  # or a private index would put its shared half into .git
    "core.untrackedCache": "false",
    "core.safecrlf": "false",
    # These two decide which edits git can notice.
    "core.checkStat": "default",
    "core.trustctime": "true",
    "gc.auto": "0",
    "log.showSignature": "false",
    "maintenance.auto": "false",
    "diff.autoRefreshIndex": "false",
}
_OFFLINE = {"GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_INHERITED = ("GIT_CONFIG_", "GIT_CEILING_DIRECTORIES", "GIT_EXEC_PATH")
_FOR_FETCHING = (*_OFFLINE, "GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_HTTP_", "GIT_PROXY_")
_DIFFING = {"diff", "diff-files", "diff-index", "diff-tree", "log", "show"}


@dataclass(frozen=True)
class Repository:
    """A folder that lies in a git work tree. Commands run in that folder."""

    folder: Path
    top: Path
    hash_name: str
    filters: frozenset[str] = frozenset()
    """The configured content filters, such as `lfs`. All are switched off."""
    converts_newlines: bool = False
    trusts_modes: bool = True
    """False on a disk that keeps no executable bit, such as a Windows drive under WSL."""
    is_partial: bool = False
    """Cloned with a `--filter`, so it may lack old files."""

    @property
    def prefix(self) -> str:
        """The folder's path from the top of the work tree: empty, or ending in a slash."""
        return "".join(f"{part}/" for part in self.folder.relative_to(self.top).parts)

    def call(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
    ) -> subprocess.CompletedProcess[bytes]:
        """Run `git ARGS`. An exit code outside `ok` is a Refusal that quotes git."""
        done = _call(self.folder, args, self.filters, stdin, env or {})
        if done.returncode not in ok:
            raise _failure(self.folder, done)
        return done

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: Collection[int] = (0,),
    ) -> bytes:
        """As `call`, for the output alone."""
        return self.call(*args, stdin=stdin, env=env, ok=ok).stdout

    def fetching(self, *args: str) -> bytes:
        """As `run`, but a partial clone fetches what it lacks, as for the user's own git."""
        done = _call(self.folder, args, self.filters, b"", {}, may_fetch=self.is_partial)
        if done.returncode and self.is_partial:
            raise Refusal(
                "this partial clone lacks old files, and could not fetch them; make its remote "
                f"reachable, or clone without --filter: {_failure(self.folder, done)}"
            )
        if done.returncode:
            raise _failure(self.folder, done)
        return done.stdout


def find_repository(folder: Path) -> Repository | None:
    """None when the folder is in no work tree, or git is not installed."""
    folder = folder.resolve()
    if not shutil.which("git") or not any(
        os.path.lexists(parent / ".git") for parent in (folder, *folder.parents)
    ):
        return None
    found = _call(folder, ("rev-parse", "--show-object-format", "--show-toplevel"), (), b"", {})
    if b"not a git repository" in found.stderr or b"must be run in a work tree" in found.stderr:
        return None
    if found.returncode:
        raise _failure(folder, found)
    hash_name, _, top_line = os.fsdecode(found.stdout).partition("\n")
    top = Path(top_line.removesuffix("\n")).resolve()
    if not folder.is_relative_to(top):  # core.worktree points elsewhere
        return None
    repository = Repository(folder, top, hash_name)
    partial = r"remote\..*\.promisor|extensions\.partialclone"
    keys = rf"^(filter\.|core\.(autocrlf|filemode)|{partial})"
    listed = repository.run("config", "-z", "--get-regexp", keys, ok=(0, 1))
    config = dict(entry.partition("\n")[::2] for entry in split_names(listed))
    autocrlf = config.pop("core.autocrlf", "false")
    file_mode = config.pop("core.filemode", "true")
    filters = [key for key in config if key.startswith("filter.")]
    return replace(
        repository,
        filters=frozenset(key.removeprefix("filter.").rpartition(".")[0] for key in filters),
        is_partial=len(filters) < len(config),
        converts_newlines=autocrlf.lower() != "false",
        trusts_modes=file_mode.lower() not in ("false", "no", "off", "0"),
    )


def split_names(output: bytes) -> list[str]:
    """The fields of a command's `-z` output."""
    return os.fsdecode(output).split("\0")[:-1]


def join_names(names: Collection[str]) -> bytes:
    """The input for a command's `-z --stdin`."""
    return os.fsencode("".join(f"{name}\0" for name in names))


def _call(
    folder: Path,
    args: tuple[str, ...],
    filters: Collection[str],
    stdin: bytes,
    env: Mapping[str, str],
    *,
    may_fetch: bool = False,
) -> subprocess.CompletedProcess[bytes]:
    options = [f"--config-env={key}=REVERDICT_EMPTY" for key in _filter_keys(filters)]
    for key, value in _SETTINGS.items():
        options += ["-c", f"{key}={value}"]
    if args[0] in _DIFFING:
        args = (args[0], "--no-ext-diff", "--no-textconv", *args[1:])
    kept, offline = (_INHERITED + _FOR_FETCHING, {}) if may_fetch else (_INHERITED, _OFFLINE)
    inherited = {
        name: value
        for name, value in os.environ.items()
        if not name.startswith("GIT_") or name.startswith(kept)
    }
    return subprocess.run(
        ["git", "--no-pager", *options, *args],
        cwd=folder,
        env={**inherited, **_VARIABLES, **offline, "REVERDICT_EMPTY": "", **env},
        input=stdin,
        capture_output=True,
        check=False,
    )


def _filter_keys(filters: Collection[str]) -> list[str]:
    # Emptied through --config-env, as `-c` cannot take a filter whose name holds `=`.
    parts = ("clean", "smudge", "process", "required")
    return [f"filter.{name}.{part}" for name in sorted(filters) for part in parts]


def _failure(folder: Path, done: subprocess.CompletedProcess[bytes]) -> Refusal:
    said = " ".join(os.fsdecode(done.stderr).split())[:400] or f"exit code {done.returncode}"
    return Refusal(f"git failed in {folder}: {said}")
