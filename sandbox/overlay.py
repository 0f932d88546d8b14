"""The overlay route: the check sees the folder at its own path, and every write to it is dropped.

So an editable install, a workspace link or an absolute path all lead to the swapped files. The
rest of the machine is as in the user's shell.
"""

import os
import subprocess
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from reverdict.sandbox.bubblewrap import Bubblewrap, find_bubblewrap
from reverdict.sandbox.route import Isolation, active_environments


class Overlay(Isolation):
    route = "overlay"

    def __init__(self, root: Path, env: Mapping[str, str], scratch: Path, program: str) -> None:
        super().__init__(root, env, scratch)
        self._program = program

    def enter(self, argv: Sequence[str], reports: Path) -> Sequence[str]:
        words = [self._program, "--dev-bind", "/", "/", "--unshare-pid", "--proc", "/proc"]
        for folder in map(str, self.covered):
            words += ["--overlay-src", folder, "--tmp-overlay", folder]
        for folder in map(str, (self.scratch, reports)):
            words += ["--bind", folder, folder]
        for pair in (self.originals() or {}).items():
            words += ["--ro-bind", *map(str, pair)]
        return [*words, "--die-with-parent", "--", *argv]

    def originals(self) -> Mapping[Path, Path] | None:
        if any(self.scratch.is_relative_to(folder) for folder in self.covered):
            return None  # cleaning the tree would take our own files
        return {folder: self.scratch / f"original-{n}" for n, folder in enumerate(self.covered)}

    @cached_property
    def covered(self) -> list[Path]:
        """The work tree, and what belongs to it but lies elsewhere."""
        others = {*(self.git_folders or ())[1:], *active_environments(self.env)}
        apart = (
            f for f in others if not (f.is_relative_to(self.top) or self.top.is_relative_to(f))
        )
        return [self.top, *sorted(apart)]


def find_overlay(root: Path, env: Mapping[str, str], scratch: Path) -> Overlay | None:
    found = find_bubblewrap()
    if not isinstance(found, Bubblewrap) or not found.has_overlays:
        return None
    if not os.access(root, os.W_OK):  # an overlay keeps the modes, so no file could be swapped
        return None
    overlay = Overlay(root, env, scratch, found.path)
    # An overlay hides what is mounted below it, such as a container's node_modules volume.
    mounts = os.fsdecode(Path("/proc/self/mounts").read_bytes())
    if " " + f"{overlay.top}/".replace(" ", r"\040") in mounts:
        return None
    trial = subprocess.run(overlay.enter(["true"], scratch), capture_output=True, check=False)
    return overlay if trial.returncode == 0 else None
