"""Which project a folder belongs to, for a command that was started somewhere inside it."""

import os
from pathlib import Path

from reverdict.ecosystems import known
from reverdict.workspace.profile.detection import project_folders
from reverdict.workspace.profile.layers import STORED
from reverdict.workspace.reading import entries_in
from reverdict.workspace.settings import FILE_NAME


def project_around(start: Path) -> Path:
    """The nearest folder that is set up for us, else the nearest project, else the work tree.

    Outside a work tree, it is `start` itself.
    """
    above = (start, *start.parents)
    top = next((folder for folder in above if os.path.lexists(folder / ".git")), start)
    folders = above[: above.index(top) + 1]
    for folder in folders:
        if folder == top == start or any(os.path.lexists(folder / n) for n in (FILE_NAME, STORED)):
            return folder
    files = [
        (folder / entry.name).relative_to(top).as_posix()
        for folder in folders
        for entry in entries_in(folder)
    ]
    projects = {top / path for stack in known().stacks for path in project_folders(files, stack)}
    return next((folder for folder in folders if folder in projects), top)
