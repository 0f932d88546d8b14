"""Runs a check on a tree with some files swapped, and leaves the user's own files as they are."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from reverdict.sandbox.copy import Copy
from reverdict.sandbox.overlay import find_overlay
from reverdict.sandbox.route import Isolation
from reverdict.sandbox.scratch import scratch_folder

__all__ = ["Isolation", "isolate"]


@contextmanager
def isolate(
    root: Path, env: Mapping[str, str], *, overlay: bool = True, is_lazy: bool = False
) -> Iterator[Isolation]:
    """An overlay where bubblewrap offers one, else a copy."""
    with scratch_folder() as scratch:
        found = find_overlay(root, env, scratch) if overlay else None
        yield found or Copy(root, env, scratch, is_lazy=is_lazy)
