"""A debate's state, and what one version of the rules must say about it.

The state holds facts. Whatever follows from them is asked of the rules that the plan names, so
nothing outside `fsm/rules/` needs to know which version a run has.
"""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from reverdict.fsm.checks import CheckStatus
from reverdict.fsm.debate.answers import Verdict
from reverdict.fsm.debate.arguments import Objection, Objections, Theses
from reverdict.fsm.debate.carried import Carried, EarlierRun, How
from reverdict.fsm.debate.events import CheckStarted, TreeObserved
from reverdict.fsm.debate.jobs import RunControl
from reverdict.fsm.debate.measurements import Measurement
from reverdict.fsm.debate.opinions import Opinion
from reverdict.fsm.debate.patches import PatchResult
from reverdict.fsm.debate.phases import Phase, Stage
from reverdict.fsm.debate.plan import DebatePlan
from reverdict.fsm.debate.reasons import Code, Reason, verdict_of
from reverdict.fsm.debate.rulings import Decision, PersonRuling, given_last
from reverdict.fsm.phases import Table
from reverdict.fsm.record import Digest
from reverdict.fsm.review.parts import Part, Parts
from reverdict.fsm.review.results import Control, ControlResult, Finding
from reverdict.fsm.run import Rules, Run

_RAN_TO_ITS_END = (CheckStatus.PASSED, CheckStatus.UNCOUNTED, CheckStatus.EMPTY)


class Controlled(NamedTuple):
    result: ControlResult
    seq: int


@dataclass(frozen=True)
class ControlRule:
    scopes: Callable[["Debate"], Iterable[str]]
    """What the control must be run for, given the results of those before it."""
    reasons: Callable[["Debate", Controlled], Iterable[Reason]] = lambda *_: ()
    """Those that follow from one result of it."""


@dataclass(frozen=True, kw_only=True)
class DebateRules(Rules["Debate"]):
    stages: Table[Stage]
    controls: Mapping[Control, ControlRule]
    """In the order in which they run."""
    reasons: Sequence[Callable[["Debate"], Iterable[Reason]]]
    """Each can only add reasons, and CONFIRM is the absence of reasons."""
    waivable: Collection[Code]
    decision: Callable[["Debate", Objection], Decision]
    opinions: Callable[["Debate"], Sequence[Opinion]]
    has_lapsed: Callable[["Debate", Opinion], bool]
    carry: Callable[["Debate", str, How], Carried]
    """What a run takes over from a parent that ends at this head, of whatever version."""
    inherited_rulings: Callable[["Debate"], tuple[PersonRuling, ...]]
    departures: Callable[["Debate", "Debate"], Iterable[str]]
    """The parts of a child's plan that its parent does not bear out."""
    dissent: Callable[["Debate"], Sequence[Objection]] = lambda _: ()
    """What the headline of a CONFIRM must own up to."""


@dataclass(frozen=True, kw_only=True)
class Debate(Run):
    plan: DebatePlan
    rules: DebateRules = field(repr=False)
    phase: Phase = Phase.PLANNED
    theses: Theses = field(default_factory=dict)
    objections: Objections = field(default_factory=dict)
    stand_ins_called: bool = False
    started: Mapping[str, CheckStarted] = field(default_factory=dict)
    """The checks that were started and are not yet measured."""
    measured: Mapping[str, Measurement] = field(default_factory=dict)
    controls: Mapping[RunControl, Controlled] = field(default_factory=dict)
    patches: Mapping[str, PatchResult] = field(default_factory=dict)
    critics_patches: Mapping[str, str] = field(default_factory=dict)
    looks: tuple[tuple[int, TreeObserved], ...] = ()
    verifiers_called: bool = False

    @cached_property
    def stage(self) -> Stage | None:
        is_sealing = self.phase is Phase.SEAL
        return self.rules.stages.furthest(Stage.CHECKS, self) if is_sealing else None

    @property
    def measurements(self) -> list[Measurement]:
        """In the plan's order, whichever check ended first."""
        return [self.measured[check.id] for check in self.plan.checks if check.id in self.measured]

    @property
    def controllable(self) -> list[Measurement]:
        """The counted checks that a control can learn from."""
        return [m for m in self.measurements if not m.check.gate and m.status in _RAN_TO_ITS_END]

    @property
    def controls_due(self) -> list[RunControl]:
        """For a run whose checks are all measured. The first is next, and may call for more."""
        rules = self.rules.controls.items()
        needed = (RunControl(control, scope) for control, r in rules for scope in r.scopes(self))
        return [job for job in needed if job not in self.controls]

    def controlled(self, control: Control, scope: str = "") -> Controlled:
        return self.controls[RunControl(control, scope)]

    def finding(self, control: Control, scope: str = "") -> Finding | None:
        found = self.controls.get(RunControl(control, scope))
        return found.result.finding if found else None

    @property
    def parts(self) -> list[Part]:
        found = (each.result.finding for each in self.controls.values())
        return [part for each in found if isinstance(each, Parts) for part in each.parts]

    @property
    def proposed_patches(self) -> dict[str, str]:
        """By the label of the writer or the critic."""
        of_writers = {id_: each.patch for id_, each in self.theses.items() if each.patch}
        return {**of_writers, **self.critics_patches}

    @property
    def last_tree(self) -> Digest:
        return self.looks[-1][1].tree if self.looks else self.plan.tree

    @property
    def debate_id(self) -> str:
        """The run in which the agents spoke: this one, unless it only carries that on."""
        carried = self.plan.carried
        return carried.argued.run if carried and carried.argued else self.id

    @property
    def debated_tree(self) -> Digest:
        carried = self.plan.carried
        return carried.argued.tree if carried and carried.argued else self.plan.tree

    @cached_property
    def decisions(self) -> Mapping[str, Decision]:
        """By the objection's id."""
        return {id_: self.rules.decision(self, each) for id_, each in self.objections.items()}

    @cached_property
    def opinions(self) -> Sequence[Opinion]:
        return self.rules.opinions(self)

    @cached_property
    def all_reasons(self) -> Sequence[Reason]:
        """Those for REVISE first. Those that a person has waived are among them."""
        found = (each for source in self.rules.reasons for each in source(self))
        return sorted(found, key=lambda each: each.code.verdict is not Verdict.REVISE)

    @property
    def contents(self) -> set[Digest | None]:
        """All that a ruling could be about."""
        return {d.content for d in self.decisions.values()} | {r.content for r in self.all_reasons}

    def is_waivable(self, reason: Reason) -> bool:
        return reason.code in self.rules.waivable and reason.content is not None

    def ruling_about(self, reason: Reason) -> PersonRuling | None:
        """The latest, on a reason that a person may waive. It holds for that very content."""
        rulings = reversed(self.plan.rulings) if self.is_waivable(reason) else ()
        key = (reason.id, reason.content)
        return next((each for each in rulings if (each.id, each.content) == key), None)

    @property
    def reasons(self) -> list[Reason]:
        """Those that stand."""
        ruled = ((each, self.ruling_about(each)) for each in self.all_reasons)
        return [r for r, ruling in ruled if (ruling.upholds if ruling else not self._warns(r))]

    @property
    def warned(self) -> list[Reason]:
        """Those that would stand but for the policy. A person's uphold goes before that."""
        return [r for r in self.all_reasons if self._warns(r) and not self.ruling_about(r)]

    def _warns(self, reason: Reason) -> bool:
        review = self.plan.review
        return review is not None and reason.code in review.warn and self.is_waivable(reason)

    @property
    def waivers(self) -> list[tuple[Reason, PersonRuling]]:
        ruled = ((each, self.ruling_about(each)) for each in self.all_reasons)
        return [(each, ruling) for each, ruling in ruled if ruling and not ruling.upholds]

    def in_history(self, head: str) -> EarlierRun:
        """A finished run, as the runs that build on it list it."""
        plan, reasons = self.plan, self.reasons
        how = plan.carried.how if plan.carried else None
        given = given_last(plan.rulings) if how == "rule" else []
        return EarlierRun(
            run=self.id,
            head=head,
            how=how or ("review" if plan.review else "debate"),
            tree=plan.tree,
            outcome=verdict_of(reasons),
            reasons=tuple(reason.id for reason in reasons),
            ruling=given[-1] if given else None,
            ruled_too=tuple(each.id for each in given[:-1]),
        )
