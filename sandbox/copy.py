"""The copy route, for machines with no overlay.

A plain copy tests the wrong source: editable installs, workspace links, variables and absolute
paths all lead back to the original. Each of them is pointed at the copy here. Ignored files are
copied too, as generated code lives there, and caches are left out. The files of installed packages
are hard links, since a package may find the project from its own real path.
"""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from reverdict.ecosystems import known
from reverdict.ecosystems.ecosystem import Environments
from reverdict.fsm.checks import Check
from reverdict.sandbox.large_files import LargeFiles
from reverdict.sandbox.route import Isolation, active_environments
from reverdict.sandbox.scratch import remove

_LEFT_OUT = (".git", ".reverdict", *known().uncopied)
_COPIED_FROM_GIT = ("config", "refs", "packed-refs", "reftable", "shallow", "info")

_Stamp = tuple[int, int, int]


class Copy(Isolation):
    route = "copy"

    def __init__(
        self, root: Path, env: Mapping[str, str], scratch: Path, *, is_lazy: bool = False
    ) -> None:
        """If it `is_lazy`, whoever runs a check must then ask whether it `lacked_files`."""
        super().__init__(root, env, scratch)
        self._large = LargeFiles(self.repository if is_lazy else None, scratch)
        self._lacked = False
        self.copy = scratch / "tree" / (self.top.name or "root")
        self.root = self.copy / self.original.relative_to(self.top)
        outside = [each for each in active_environments(env) if not each.is_relative_to(self.top)]
        self._moves = {each: scratch / f"env-{n}" for n, each in enumerate(outside)}
        self._moves[self.top] = self.copy
        self.env = {name: self.moved(value) for name, value in self.env.items()}
        self._stamps: dict[str, _Stamp] = {}
        self._is_made = False

    def originals(self) -> Mapping[Path, Path]:
        return {}

    def lacked_files(self) -> bool:
        self._drop_hollow_files()
        lacked, self._lacked = self._lacked, False
        return lacked

    def _drop_hollow_files(self) -> None:
        for twin in self._large.needed():
            self._stamps.pop(str(twin), None)
            self._lacked = True

    def prepare(self, check: Check) -> Check:
        self.refresh()
        setup = check.setup and self.moved(check.setup)
        return check.but(command=self.moved(check.command), setup=setup)

    def enter(self, argv: Sequence[str], reports: Path) -> Sequence[str]:
        return argv

    def refresh(self) -> None:
        """Make the copy, or undo all that the last run did to it but fill build caches."""
        if not self._is_made:
            self._make()
        # Pruning looks into no installed package, and git may track one.
        above = {folder for path in self.laid for folder in (self.root / path).parents}
        for folder in filter(_is_installed, above):
            self._stamps.pop(str(folder), None)
        self._drop_hollow_files()
        self._prune(self.copy)
        self._fill(self.top, self.copy)
        if folders := self.git_folders:
            self._share_history(*folders)
        self._is_made = True

    def _make(self) -> None:
        self.copy.mkdir(parents=True)
        for kind in known().environments:
            self.env |= kind.redirected(self.env, self.scratch, self.top, self.copy)
        for real, stand_in in self._moves.items():
            if real != self.top and (maker := _kind_of_environment(real)):
                maker.make_stand_in(real, stand_in, self.top, self.copy)

    def _share_history(self, own: Path, common: Path) -> None:
        """A `.git` of its own, which reads the original's objects and writes none."""
        git = self.copy / ".git"
        remove(git)
        (git / "objects/info").mkdir(parents=True)
        for part in (common / name for name in _COPIED_FROM_GIT):
            if part.is_dir():
                shutil.copytree(part, git / part.name)
            elif part.exists():
                shutil.copyfile(part, git / part.name)
        (git / "objects/info/alternates").write_bytes(os.fsencode(common / "objects"))
        for file in (own / "HEAD", own / "index", *own.glob("sharedindex.*")):
            if file.exists():
                shutil.copy2(file, git)
        config = (git / "config").read_bytes()
        (git / "config").write_bytes(re.sub(rb"(?mi)^\s*(worktree|bare) *=.*$", b"", config))

    def _prune(self, folder: Path) -> None:
        for entry in entries_to_copy(folder):
            path = Path(entry.path)
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder and (_kind_of_environment(path) or _is_cache(path)):
                continue
            if self._stamps.get(entry.path) != _stamp(path):
                remove(path)
            elif is_folder and not _is_installed(path):
                self._prune(path)

    def _fill(self, source: Path, target: Path) -> None:
        for entry in entries_to_copy(source):
            original, twin = Path(entry.path), target / entry.name
            is_folder = entry.is_dir(follow_symlinks=False)
            if is_folder and (kind := _kind_of_environment(original)):
                if not twin.exists():
                    kind.make_stand_in(original, twin, self.top, self.copy)
            elif not (entry.name == ".git" or original == self.scratch or _is_cache(original)):
                if not os.path.lexists(twin):
                    self._duplicate(original, twin, is_folder=is_folder)
                if is_folder and not _is_installed(original):
                    self._fill(original, twin)

    def _duplicate(self, original: Path, twin: Path, *, is_folder: bool) -> None:
        if original.is_symlink():
            twin.symlink_to(self._target_of(original))
        elif is_folder and _is_installed(original):
            if any(kind.interpreters(original) is not None for kind in known().environments):
                twin.symlink_to(original)  # it works only at its own path
            else:
                shutil.copytree(original, twin, symlinks=True, copy_function=_link_or_copy)
        elif is_folder:
            twin.mkdir()
        elif original.is_file() and os.access(original, os.R_OK):
            if not self._large.hollow_copy(original, twin):
                # One that is put back must look new, or a build tool would keep what it last built.
                (shutil.copy if self._is_made else shutil.copy2)(original, twin)
                twin.chmod(twin.stat().st_mode | stat.S_IWUSR)  # a checkout may be read-only
        else:
            return
        self._stamps[str(twin)] = _stamp(twin)

    def _target_of(self, link: Path) -> Path:
        target = link.readlink()
        place = Path(os.path.normpath(link.parent / target))
        if not place.is_relative_to(self.top):
            return place
        return self.copy / place.relative_to(self.top) if target.is_absolute() else target

    def moved(self, text: str) -> str:
        """The text, with each path into the original leading into the copy."""
        moves = {str(real): str(twin) for real, twin in self._moves.items()}
        moves = {a.replace(" ", r"\ "): b.replace(" ", r"\ ") for a, b in moves.items()} | moves
        either = "|".join(map(re.escape, sorted(moves, key=len, reverse=True)))
        return re.sub(rf"(?<![\w./-])({either})(?![\w.-])", lambda found: moves[found[1]], text)


def entries_to_copy(folder: Path) -> Iterator[os.DirEntry[str]]:
    """A folder that may not be entered has none. Any other fault stops the copy."""
    if os.access(folder, os.R_OK | os.X_OK):
        with os.scandir(folder) as entries:
            yield from list(entries)


def _link_or_copy(original: str, twin: str) -> None:
    try:
        os.link(original, twin)
    except OSError:  # another disk, or another user's file
        if os.access(original, os.R_OK):
            shutil.copy2(original, twin)


def _is_installed(folder: Path) -> bool:
    return any(is_linked(folder) for is_linked in known().is_linked)


def _stamp(path: Path) -> _Stamp:
    found = path.lstat()
    if stat.S_ISDIR(found.st_mode) and not _is_installed(path):
        return found.st_mode, 0, 0
    return found.st_mode, found.st_size, found.st_ctime_ns


def _is_cache(path: Path) -> bool:
    if path.name in known().uncopied_in.get(path.parent.name, _LEFT_OUT):
        return True
    return os.path.lexists(path / "CACHEDIR.TAG")


def _kind_of_environment(folder: Path) -> Environments | None:
    return next((kind for kind in known().environments if kind.is_environment(folder)), None)
