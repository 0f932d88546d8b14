"""The events that only a debate has."""

from collections.abc import Iterable

from pydantic import Field

from reverdict.fsm.checks import CheckResult
from reverdict.fsm.debate.patches import PatchResult
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.debate.probes import ProbeResult
from reverdict.fsm.events import Event, FirstEvent, Step
from reverdict.fsm.project import Drift
from reverdict.fsm.record import Digest
from reverdict.fsm.review.results import Control, ControlResult


class DebatePlanned(FirstEvent):
    """The first event of a debate: a snapshot of all that it depends on."""

    TYPE = "debate_planned"
    plan: DebatePlan

    def blobs(self) -> Iterable[Digest | None]:
        return self.plan.blobs()


class StandInsCalled(Step):
    """The slices of these fallen critics go, once, to stand-ins."""

    TYPE = "stand_ins_called"
    fallen: tuple[str, ...]


class WritersCalled(Step):
    """A review's measurements are in, none is red, and its writers are assigned."""

    TYPE = "writers_called"


class ObjectionsTaken(Step):
    """A review's critics are all settled, and their probes can run."""

    TYPE = "objections_taken"


class ProbesReturned(Step):
    """The probes of these critics did not load, and go back to them, once."""

    TYPE = "probes_returned"
    critics: tuple[str, ...]


class CheckStarted(Event):
    """A check is about to run. The scratch files that its command names are kept."""

    TYPE = "check_started"
    check: str
    scratch: dict[str, Digest]

    def blobs(self) -> Iterable[Digest | None]:
        return self.scratch.values()


class CheckMeasured(Event):
    """What the engine saw when it ran a check."""

    TYPE = "check_measured"
    check: str
    result: CheckResult
    output: Digest
    tests: Digest | None = None
    """Where controls or probes follow, the blob that lists its cases."""

    def blobs(self) -> Iterable[Digest | None]:
        return (self.output, self.tests)


class ControlStarted(Event):
    """A control is about to run, in isolation."""

    TYPE = "control_started"
    control: Control
    scope: str = ""


class ControlMeasured(Event):
    """What a control found, with each run that it took."""

    TYPE = "control_measured"
    result: ControlResult


class ExperimentStarted(Event):
    """An objection's probe, or an agent's patch, is about to be tried in strict isolation."""

    TYPE = "experiment_started"
    of: str


class ProbeMeasured(Event):
    """What the runs of an objection's probe showed, or why it did not run."""

    TYPE = "probe_measured"
    objection: str
    result: ProbeResult

    def blobs(self) -> Iterable[Digest | None]:
        return self.result.blobs()


class PatchMeasured(Event):
    """What the checks and the reproduced probes did with a patch. No verdict reads it."""

    TYPE = "patch_measured"
    thesis: str
    """The label of the writer or the critic who gave it."""
    result: PatchResult

    def blobs(self) -> Iterable[Digest | None]:
        return self.result.blobs()


class TreeObserved(Event):
    """The folder was compared with the last look at it: around each check, and at the end."""

    TYPE = "tree_observed"
    tree: Digest
    drift: Drift
    final: bool = False
    cited: dict[str, str] = Field(default_factory=dict)
    """At the end: for each objection that cites a file, the content id that a ruling is tied to."""

    def blobs(self) -> Iterable[Digest | None]:
        return (self.tree,)


class VerifiersCalled(Step):
    """Everything is measured, and the verifiers are assigned their slices."""

    TYPE = "verifiers_called"
