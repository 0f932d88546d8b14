"""What a linked run takes over from its parent.

It is part of the plan, so the run replays from its own events alone. It holds facts, never a
verdict: the reasons are worked out again from them.
"""

from collections.abc import Iterator
from typing import Literal

from pydantic import Field

from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.debate.arguments import Objection, Thesis
from reverdict.fsm.debate.measurements import Measurement
from reverdict.fsm.debate.opinions import Opinion
from reverdict.fsm.debate.patches import PatchResult
from reverdict.fsm.debate.reasons import Reason, WordedReason
from reverdict.fsm.debate.rulings import PersonRuling
from reverdict.fsm.project import Drift
from reverdict.fsm.record import Digest, Record
from reverdict.fsm.review.results import ControlResult

PLAN = 1
"""The event that everything carried over rests on."""

How = Literal["rule", "recheck", "after"]


class EarlierRun(Record):
    """An earlier run of the same history."""

    run: str
    head: str
    how: How | Literal["debate", "review"]
    tree: Digest
    outcome: Verdict
    reasons: tuple[str, ...]
    ruling: PersonRuling | None = None
    ruled_too: tuple[str, ...] = ()
    """What else that ruling was given on."""


class SettledPoint(Record):
    """Something that an earlier debate or a person has assigned with."""

    what: str
    fate: str
    why: str = ""


class CarriedArguments(Record):
    """What the agents did, for a run that calls none."""

    run: str
    tree: Digest
    scratch: dict[str, Digest]
    """These two are what the agents could read."""
    theses: tuple[Thesis, ...]
    opinions: tuple[Opinion, ...]
    silence: tuple[Reason | WordedReason, ...]
    """`phase_silent` and `thesis_unreviewed`."""
    critics_patches: dict[str, str] = Field(default_factory=dict)


class CarriedMeasurements(Record):
    """What the engine saw, for a run that runs nothing."""

    checks: tuple[Measurement, ...]
    controls: tuple[ControlResult, ...]
    drifts: tuple[Drift, ...]
    last_tree: Digest
    patches: dict[str, PatchResult]


class Carried(Record):
    how: How
    story: tuple[EarlierRun, ...]
    objections: tuple[Objection, ...]
    points: tuple[SettledPoint, ...] = ()
    argued: CarriedArguments | None = None
    measured: CarriedMeasurements | None = None

    def blobs(self) -> Iterator[Digest]:
        probes = (probe for each in self.objections for probe in (each.probe, each.retry) if probe)
        yield from (blob for probe in probes for blob in probe.blobs())
        if self.argued:
            yield self.argued.tree
        if measured := self.measured:
            yield measured.last_tree
            for check in measured.checks:
                yield from filter(None, (check.output, check.tests, *check.scratch.values()))
            yield from (blob for patch in measured.patches.values() for blob in patch.blobs())
