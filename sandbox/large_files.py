"""Spares the copy route an ignored folder of data, until a test reads from it.

Each large file in it is at first a hollow one of the same size. The time of its last access tells
whether a run looked at it. If so, the folder is copied after all, and that run is made again.
"""

import os
import shutil
from pathlib import Path

from reverdict.workspace.git import Repository, split_names

_LEAST_FOLDER_BYTES, _LEAST_FILE_BYTES = 32 << 20, 64 << 10
_REAL_BYTES = 4096
"""A program that copies a file may pass over one that is all hole."""


class LargeFiles:
    def __init__(self, repository: Repository | None, scratch: Path) -> None:
        self._ignored: set[Path] = set()
        self._is_large: dict[Path, bool] = {}
        self._hollow: dict[Path, tuple[Path, int]] = {}
        """For each, what it lies in of the ignored, and the time of its last change."""
        if repository and _records_reads(scratch):
            asked = ("--others", "--ignored", "--exclude-standard", "--directory", "-z")
            names = split_names(repository.run("ls-files", *asked, "--full-name", "--", ":/"))
            self._ignored = {repository.top / name for name in names}

    def hollow_copy(self, original: Path, twin: Path) -> bool:
        """Whether it made one."""
        size = original.stat().st_size
        above = (original, *original.parents) if size >= _LEAST_FILE_BYTES else ()
        home = next((each for each in above if each in self._ignored), None)
        if home and home not in self._is_large:
            self._is_large[home] = _size_of(home) >= _LEAST_FOLDER_BYTES
        if not (home and self._is_large[home]):
            return False
        with original.open("rb") as source, twin.open("wb") as target:
            target.write(source.read(_REAL_BYTES))
            target.truncate(size)
        shutil.copymode(original, twin)
        os.utime(twin, ns=(0, original.stat().st_mtime_ns))
        self._hollow[twin] = home, twin.stat().st_ctime_ns
        return True

    def needed(self) -> list[Path]:
        """The hollow files that must now give way to real copies."""
        used = {home for twin, (home, at) in self._hollow.items() if not _is_untouched(twin, at)}
        self._is_large |= dict.fromkeys(used, False)
        twins = [twin for twin, (home, _) in self._hollow.items() if home in used]
        for twin in twins:
            del self._hollow[twin]
        return twins


def _is_untouched(file: Path, changed_ns: int) -> bool:
    try:
        status = file.lstat()
    except OSError:
        return False
    return (status.st_atime_ns, status.st_ctime_ns) == (0, changed_ns)


def _records_reads(folder: Path) -> bool:
    probe = folder / "read-probe"
    probe.write_bytes(b".")
    os.utime(probe, (0, 1))
    probe.read_bytes()
    return probe.stat().st_atime_ns > 0


def _size_of(place: Path) -> int:
    files = (Path(folder, name) for folder, _, names in os.walk(place) for name in names)
    return sum(each.lstat().st_size for each in (place, *files))
