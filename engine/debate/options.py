"""What a caller may choose about a debate."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

from reverdict.fsm.debate.plan import SandboxMode


@dataclass(frozen=True, kw_only=True)
class DebateOptions:
    """Each field is the flag of the same name. None leaves it to reverdict.toml or the default."""

    objective: str = ""
    context: Sequence[str] = ()
    seal: Sequence[str] = ()
    seal_file: Sequence[str | os.PathLike[str]] = ()
    gate: Sequence[str] = ()
    thesis: int | None = None
    critics: int | None = None
    seals: int | None = None
    rounds: int | None = None
    seat: Sequence[str] = ()
    max_calls: int | None = None
    max_cost: float | None = None
    max_tokens: int | None = None
    jobs: int | None = None
    check_jobs: int | None = None
    check_timeout: float | None = None
    sandbox: SandboxMode = "auto"
    overrides: Sequence[str] = ()
    """`--set`, each as `key=value`."""
    after: str | None = None
    """The run whose objections and rulings the critics are shown."""

    def __post_init__(self) -> None:
        # A lone string is a sequence too, and would be read letter by letter.
        for name in ("context", "seal", "seal_file", "gate", "seat", "overrides"):
            if isinstance(value := getattr(self, name), str | os.PathLike):
                object.__setattr__(self, name, (value,))
