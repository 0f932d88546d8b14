"""What a run's checks, controls, probes and patches are all measured with."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from reverdict.checks.secrets import Masker
from reverdict.fsm.record import Digest

CACHE_VARIABLE = "REVERDICT_CACHE"
"""A folder in which hooks may keep, by its content, what the next trial would work out again."""


class Surroundings(NamedTuple):
    root: Path
    env: Mapping[str, str]
    """Without the variables that hold seats' keys."""
    masker: Masker
    read: Callable[[Digest], bytes]
    """Gives a blob of the log."""
    cache: Path | None = None
    """Where the checks' hooks left what trials may use again."""
