"""Python's cycle collector, while a run is folded."""

import gc
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_NEW_OBJECTS = 100_000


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


def collects_rarely(
    work: Callable[P, Coroutine[Any, Any, T]],
) -> Callable[P, Coroutine[Any, Any, T]]:
    """Until its locals are gone, or the collector would walk them all just before they go."""

    @wraps(work)
    async def working(*args: P.args, **options: P.kwargs) -> T:
        with collecting_rarely():
            return await work(*args, **options)

    return working
