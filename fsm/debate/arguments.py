"""Theses and objections, as a debate holds them and as a linked run carries them over."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from reverdict.fsm.debate.answers import (
    Attack,
    Response,
    Ruling,
    Severity,
    WriterAnswer,
)
from reverdict.fsm.debate.probes import ProbeResult
from reverdict.fsm.project import Citation
from reverdict.fsm.record import Digest

PROBE_OUTPUT_CHARS = 4_000
"""How much of what a probe printed goes to the verifier."""


class Standing(StrEnum):
    TO_ANSWER = "to_answer"
    ACCEPTED = "accepted"
    REJECTED = "rejected"
    UNANSWERED = "unanswered"
    ORPHAN = "orphan"


class Tag(StrEnum):
    UNSUBSTANTIATED = "unsubstantiated"
    OUT_OF_PARTITION = "out_of_partition"
    REPEATED = "repeated"
    EARLIER = "earlier"
    """It stood at the end of the run that this review follows."""


@dataclass(frozen=True)
class Thesis:
    id: str
    seat: str
    text: str
    """The latest revision."""
    first: WriterAnswer
    citations: tuple[Citation, ...]
    """One for each of the first answer's findings."""
    revised: bool = False
    patch: str | None = None
    """The latest that the writer attached."""


@dataclass(frozen=True)
class Closing:
    """A verifier's finding, in a recheck, that the defect is gone. It holds for that tree."""

    tree: Digest
    reason: str


@dataclass(frozen=True)
class Objection:
    id: str
    critic: str
    thesis_id: str
    attack: Attack
    citation: Citation
    standing: Standing
    tags: tuple[Tag, ...]
    events: tuple[int, ...]
    response: Response | None = None
    ruling: Ruling | None = None
    ruled_by: str | None = None
    probe: ProbeResult | None = None
    """What its probe first showed."""
    retry: ProbeResult | None = None
    """What a reproduced probe shows in a later run."""
    failed_on: tuple[Digest, ...] = ()
    """The trees on which its probe has failed."""
    is_carried: bool = False
    """It was raised, and its probe first run, on an earlier tree."""
    outlives_probe: bool = False
    """In an earlier debate, a person upheld it though its probe had passed."""
    cited: str | None = None
    """The content id of the file that it cites."""
    must_be_heard: bool = False
    """It needs a ruling, though its critic did not call it blocking."""
    closed: Closing | None = None

    @property
    def summary(self) -> str:
        attack = self.attack
        return f"{attack.problem} ({attack.evidence})" if attack.evidence else attack.problem

    @property
    def is_blocking(self) -> bool:
        is_grave = self.attack.severity is Severity.BLOCKING or self.must_be_heard
        return is_grave or Tag.EARLIER in self.tags

    @property
    def is_reproduced(self) -> bool:
        return bool(self.probe and self.probe.shown)

    @property
    def is_regression(self) -> bool:
        return bool(self.probe and self.probe.regressed)

    @property
    def is_fixed(self) -> bool:
        return bool(self.probe and self.probe.is_fixed_in(self.retry)) and not self.outlives_probe

    @property
    def needs_ruling(self) -> bool:
        return (self.is_blocking or self.is_reproduced) and not self.is_fixed

    @property
    def is_upheld(self) -> bool:
        return self.ruling is not None and self.ruling.ruling == "upheld"

    @property
    def least_chars(self) -> int:
        """The room that it needs in a prompt. One that needs a ruling cannot be trimmed."""
        attack, reason = self.attack, self.response.reason if self.response else ""
        parts = (attack.problem, attack.evidence, attack.quote, attack.fix, reason)
        whole = 200 + sum(map(len, parts))
        if attack.probe and self.probe and self.probe.runs:
            whole += PROBE_OUTPUT_CHARS + len(attack.probe.model_dump_json())
        return whole if self.needs_ruling else min(whole, 400)


Theses = Mapping[str, Thesis]
Objections = Mapping[str, Objection]
