"""The two sides of a change: every file on the base, and in the working tree.

Nothing here writes to the folder. Only a partial clone's `.git` gains the old files that it lacks.
"""

import hashlib
import os
import posixpath
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from typing import Literal, Self

from reverdict.ecosystems import known, language_of
from reverdict.ecosystems.ecosystem import Package
from reverdict.ecosystems.paths import kind_by_path
from reverdict.fsm.errors import Refusal
from reverdict.fsm.review.change import Change, Kind
from reverdict.workspace.blobs import as_checked_out, filtered, stored
from reverdict.workspace.edits import LINK_MODE, File
from reverdict.workspace.git import Repository, find_repository, split_names
from reverdict.workspace.listing import SUBMODULE_MODE, in_home

MOST_TEXT_BYTES = 4_000_000
"""A larger file is swapped whole, and never parsed, searched or diffed."""

Side = Literal["old", "new"]


class Versions:
    def __init__(
        self, repository: Repository, old: Mapping[str, str], new: Mapping[str, str]
    ) -> None:
        self.repository = repository
        self.root = repository.folder
        self.ids: dict[Side, Mapping[str, str]] = {"old": old, "new": new}
        self.changed = sorted(p for p in old.keys() | new.keys() if old.get(p) != new.get(p))
        self._contents: dict[tuple[Side, str], bytes] = {}

    @classmethod
    def compare(
        cls, repository: Repository, base: str, tree: Mapping[str, str], skip: Collection[str] = ()
    ) -> Self:
        """`tree` is the working tree's manifest, which left out `skip`."""
        _fetch_old_files(repository, base)
        old = {path: id_ for path, id_ in _list(repository, base).items() if path not in skip}
        return cls(repository, old, _reconcile(repository, base, old, tree))

    @classmethod
    def of(cls, repository: Repository, change: Change) -> Self:
        """As a plan recorded them."""
        _fetch_old_files(repository, change.base)
        old = _list(repository, change.base)
        new = old | {file.path: file.new for file in change.files}
        return cls(repository, old, {path: id_ for path, id_ in new.items() if id_})

    def read(self, side: Side, path: str) -> bytes:
        """Empty for a file that this side lacks."""
        if path not in self.ids[side] or self.is_submodule(path):
            return b""
        if side == "old" and self.ids["old"][path] == self.ids["new"].get(path):
            side = "new"
        if (side, path) not in self._contents:
            self._contents[side, path] = self._old(path) if side == "old" else self._new(path)
        return self._contents[side, path]

    def text(self, side: Side, path: str) -> bytes:
        """As `read`, but empty too for what is binary or very large."""
        content = self.read(side, path)
        return content if is_text(content) else b""

    def searchable(self, path: str) -> bytes:
        """The new text, also of code that a sparse checkout leaves out. Nothing is kept."""
        if path not in self.ids["new"] or self.is_submodule(path):
            return b""
        try:
            is_large = (self.root / path).lstat().st_size > MOST_TEXT_BYTES
            content = b"" if is_large else self._new(path)
        except OSError:
            content = self._left_out.get(path, b"")
        return content if is_text(content) else b""

    @cached_property
    def _left_out(self) -> dict[str, bytes]:
        files = self.ids["new"]
        wanted = (p for p in files if language_of(p) or posixpath.basename(p) in known().manifests)
        absent = {p: files[p].split()[1] for p in wanted if not os.path.lexists(self.root / p)}
        blobs = stored(self.repository, absent.values())
        return {path: blobs.get(blob, b"") for path, blob in absent.items()}

    def package(self, side: Side, folder: str) -> Package:
        prefix = "" if folder == "." else f"{folder}/"
        files = {path.removeprefix(prefix) for path in self.ids[side] if path.startswith(prefix)}
        return Package(self.root / folder, files, lambda name: self.text(side, prefix + name))

    def file(self, side: Side, path: str, content: bytes | None = None) -> File | None:
        """The file as that side has it, or with other content."""
        if path not in self.ids[side]:
            return None
        mode = self.ids[side][path].split()[0]
        return File(self.read(side, path) if content is None else content, mode)

    def is_submodule(self, path: str) -> bool:
        return self._has_mode(path, SUBMODULE_MODE)

    def is_link(self, path: str) -> bool:
        return self._has_mode(path, LINK_MODE)

    def _has_mode(self, path: str, mode: str) -> bool:
        return any(ids.get(path, "").startswith(mode) for ids in self.ids.values())

    def _old(self, path: str) -> bytes:
        mode, blob = self.ids["old"][path].split()
        if mode == LINK_MODE:
            return self.repository.run("cat-file", "blob", blob)
        try:
            return as_checked_out(self.repository, path, blob)
        except Refusal:
            if kind_by_path(path, ".") is Kind.DOCS:  # no verdict rests on an old screenshot
                return b""
            raise

    def _new(self, path: str) -> bytes:
        file = self.root / path
        if file.is_symlink():
            return os.fsencode(file.readlink())
        return file.read_bytes() if file.is_file() else b""


def folders_of(paths: Iterable[str]) -> set[str]:
    """Every folder above these files, but the top."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return found


def checked_out(repository: Repository, submodule: str) -> Repository | None:
    folder = repository.folder / submodule
    return find_repository(folder) if os.path.lexists(folder / ".git") else None


def is_text(content: bytes) -> bool:
    return len(content) <= MOST_TEXT_BYTES and b"\0" not in content[:8000]


def _fetch_old_files(repository: Repository, base: str) -> None:
    """To count the lines that differ, git fetches those files, all in one request."""
    if repository.is_partial:
        repository.fetching("diff-index", "--shortstat", "--ignore-submodules", base, "--", ".")


def _list(repository: Repository, commit: str) -> dict[str, str]:
    files = {}
    for entry in split_names(repository.run("ls-tree", "-r", "-z", commit)):
        head, _, path = entry.partition("\t")
        mode, _, blob = head.split()
        if not in_home(path):
            files[path] = f"{mode} {blob}"
    return files


def _reconcile(
    repository: Repository, base: str, old: Mapping[str, str], tree: Mapping[str, str]
) -> dict[str, str]:
    """The manifest in the base's terms, which differ for submodules, sparse and LFS files."""
    # A submodule's commit counts whatever the settings say to ignore.
    options = ("-z", "--relative", "--raw", "--ignore-submodules=dirty")
    listing = repository.run("diff-index", *options, base, "--")
    fields = split_names(listing)
    differing = {path: raw.split() for raw, path in zip(fields[::2], fields[1::2], strict=True)}
    modules = {path: id_ for path, id_ in old.items() if id_.startswith(SUBMODULE_MODE)}
    for path, (_, mode, _, commit, _) in differing.items():
        modules.pop(path, None)
        if mode == SUBMODULE_MODE:
            inner = checked_out(repository, path)
            head = inner.run("rev-parse", "HEAD").decode().strip() if inner else commit
            modules[path] = f"{mode} {head}"
    inside = tuple(f"{path}/" for path in modules)
    new = {path: id_ for path, id_ in tree.items() if not path.startswith(inside)} | modules
    new |= {path: old[path] for path in old.keys() - new.keys() - differing.keys()}
    for path in filtered(repository, old.keys() & new.keys()):
        if path not in differing or _matches_pointer(repository, path, old[path]):
            new[path] = old[path]
    return new


def _matches_pointer(repository: Repository, path: str, old_id: str) -> bool:
    """Whether the base holds a Git LFS pointer to this very content."""
    pointer = repository.run("cat-file", "blob", old_id.split()[1])
    with (repository.folder / path).open("rb") as stream:
        return f"sha256:{hashlib.file_digest(stream, 'sha256').hexdigest()}".encode() in pointer
