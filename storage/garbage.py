"""Python's cycle collector, while a run is folded."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_NEW_OBJECTS = 50_000


@contextmanager
def collecting_rarely() -> Iterator[None]:
    """A run's state only grows, and by default the collector walks it again and again.

    A program that has raised the threshold itself, or set it to 0, keeps its own.
    """
    usual = gc.get_threshold()
    if is_ours := 0 < usual[0] < _NEW_OBJECTS:
        gc.set_threshold(_NEW_OBJECTS)
    try:
        yield
    finally:
        if is_ours:
            gc.set_threshold(*usual)
