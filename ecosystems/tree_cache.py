"""Keeps parsed files, up to a size. Each trial may bring one more version of a file."""

from collections.abc import Callable, Hashable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

MOST_BYTES = 1_000_000
"""Of the files' text. Their trees take 30 to 70 times as much."""
AT_LEAST = 8
"""Files that are kept however long, or the versions of a long one would push each other out."""


def tree_cache(read: Callable[P, T]) -> Callable[P, T]:
    """When it is full, it starts again. Arguments that are bytes count as the file's text."""
    kept: dict[Hashable, T] = {}
    held = 0

    @wraps(read)
    def cached(*args: P.args, **kwargs: P.kwargs) -> T:
        nonlocal held
        key = (*args, *kwargs.items())
        try:
            return kept[key]
        except KeyError:
            size = sum(len(each) for each in args if isinstance(each, bytes))
        if held + size > MOST_BYTES and len(kept) >= AT_LEAST:
            kept.clear()
            held = 0
        held += size
        found = kept[key] = read(*args, **kwargs)
        return found

    return cached
