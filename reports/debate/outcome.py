"""A debate's outcome. The verdict in it is recomputed, never read from the log."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from reverdict.fsm.checks import CheckResult, CheckStatus
from reverdict.fsm.debate.answers import (
    ObjectionType,
    Ruling,
    RulingWord,
    Severity,
    Verdict,
    WriterFinding,
)
from reverdict.fsm.debate.arguments import Objection, Standing, Tag, Thesis
from reverdict.fsm.debate.measurements import Measurement
from reverdict.fsm.debate.plan import Pools, SandboxMode, Sizes
from reverdict.fsm.debate.probes import ProbeStatus
from reverdict.fsm.debate.reasons import Code, WordedReason, verdict_of
from reverdict.fsm.debate.rulings import Fate
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.project import Citation
from reverdict.fsm.record import Digest, Record
from reverdict.fsm.run import RunStatus
from reverdict.reports.debate.coherence import Coherence, coherence_of
from reverdict.reports.debate.experiments_outcome import (
    PatchEntry,
    ProbeEntry,
    patch_entries,
    probe_entry,
)
from reverdict.reports.debate.headline import confirmed_line, verdict_sentence
from reverdict.reports.debate.rulings_outcome import (
    LinkEntry,
    RulingEntry,
    Settled,
    link_entry,
    ruling_entries,
    settled_in,
)
from reverdict.reports.debate.warnings import plan_warnings, warnings_of
from reverdict.reports.messages.reasons import worded
from reverdict.reports.outcome import Outcome, copied, shared_fields
from reverdict.reports.plain import one_line
from reverdict.reports.review.limits import limits_of
from reverdict.reports.review.outcome import (
    ChangeEntry,
    ControlEntry,
    PartEntry,
    change_entry,
    control_entry,
    part_entries,
)

SCOPE = "The verdict covers the named checks on the named tree, and nothing else."


class GlobalVerdict(Record):
    outcome: Verdict
    reason: str
    """One line."""
    sentence: str = ""
    """The same for a person, as each report opens."""
    warnings: tuple[str, ...]
    reasons: tuple[WordedReason, ...]
    limits: tuple[str, ...] = ()
    """In a review, the parts of the change that no test was seen to notice."""
    settled: tuple[Settled, ...] = ()


class PlannedCheck(Record):
    id: str
    command: str
    gate: bool
    cwd: str


class CheckEntry(CheckResult, PlannedCheck):
    output: Digest
    """The blob that holds the start and the end of its output."""


class PlanEntry(Record):
    objective: str
    sizes: Sizes
    seats: Pools
    checks: tuple[PlannedCheck, ...]
    checks_from: str
    sandbox: SandboxMode
    context: tuple[str, ...]
    warnings: tuple[str, ...]


class FindingEntry(WriterFinding):
    citation: Citation
    tags: tuple[Tag, ...]


class ThesisEntry(Record):
    """Advice. The verdict never inherits it."""

    id: str
    seat: str
    thesis: str
    revised: bool
    findings: tuple[FindingEntry, ...]
    risks: tuple[str, ...]
    proof_measure: str


class ObjectionEntry(Record):
    id: str
    thesis_id: str
    critic: str
    type: ObjectionType
    severity: Severity
    problem: str
    evidence: str
    quote: str
    citation: Citation
    fix: str
    state: Standing | Literal["fixed"]
    response: str | None
    tags: tuple[Tag, ...]
    ruling: RulingWord | None
    ruling_reason: str | None
    ruled_by: str | None
    """A verifier's label, or the name of a person, whose ruling goes before the verifier's."""
    fate: Fate
    content: Digest
    """What a ruling on it is tied to."""
    probe: ProbeEntry | None

    @property
    def summary(self) -> str:
        return f"{self.problem} ({self.evidence})" if self.evidence else self.problem

    @property
    def is_shown_by_test(self) -> bool:
        return self.probe is not None and self.probe.result is ProbeStatus.REPRODUCED


class ObjectionCount(Record):
    total: int
    accepted: int
    rejected: int
    unanswered: int
    to_answer: int
    orphan: int
    fixed: int = Field(default=0, exclude_if=lambda count: not count)


class SealVerdict(Record):
    verifier: str
    seat: str
    verdict: Verdict
    rationale: str
    measurement_limit: str
    rulings: tuple[Ruling, ...]
    checks: tuple[CheckEntry, ...]


class DebateOutcome(Outcome):
    kind: Literal["debate"] = "debate"
    verdict_question: str
    global_verdict: GlobalVerdict | None
    scope: str
    tree: Digest
    commit: str | None
    plan: PlanEntry
    checks: tuple[CheckEntry, ...]
    change: ChangeEntry | None
    """Of a review."""
    parts: tuple[PartEntry, ...]
    """Each changed function, or run of statements outside one, with its grade."""
    controls: tuple[ControlEntry, ...]
    theses: tuple[ThesisEntry, ...]
    objections: tuple[ObjectionEntry, ...]
    objection_count: ObjectionCount
    verdict_review: tuple[Coherence, ...]
    seal_verdicts: tuple[SealVerdict, ...]
    patches: tuple[PatchEntry, ...]
    rulings: tuple[RulingEntry, ...]
    """Those of persons."""
    link: LinkEntry | None
    """Of a run that builds on another."""

    @property
    def settled(self) -> tuple[Settled, ...]:
        return self.global_verdict.settled if self.global_verdict else ()

    @property
    def own_reasons(self) -> list[WordedReason]:
        """Without those that only repeat another."""
        reasons = self.global_verdict.reasons if self.global_verdict else ()
        return [each for each in reasons if not self.only_echoes(each)] or list(reasons)

    @property
    def worst_checks_first(self) -> list[CheckEntry]:
        return sorted(self.checks, key=lambda check: check.status is CheckStatus.PASSED)

    @property
    def advice(self) -> list[ThesisEntry]:
        """Neither the author's claim nor, of a change, the rules' thesis says anything new."""
        written = (each for each in self.theses if each.thesis != self.verdict_question)
        return [each for each in written if not (self.change and self._is_rules(each.seat))]

    @property
    def regressions(self) -> list[ObjectionEntry]:
        """Those that are not fixed. Any that holds the change comes first."""
        found = (o for o in self.objections if o.probe and o.probe.regressed)
        return sorted(
            (o for o in found if o.fate is not Fate.FIXED), key=lambda o: not o.fate.stands
        )

    def only_echoes(self, reason: WordedReason) -> bool:
        """A rules verifier says what its checks already say."""
        seats = (each.seat for each in self.seal_verdicts if each.verifier == reason.subject)
        is_declared = reason.code in (Code.VERIFIER_REVISE, Code.VERIFIER_INCONCLUSIVE)
        return is_declared and any(map(self._is_rules, seats))

    def _is_rules(self, seat: str) -> bool:
        return any(each.name == seat and each.kind == "rules" for each in self.seats)


def debate_outcome(run: Debate, head: str, prompts: str) -> DebateOutcome:
    plan, is_finished = run.plan, run.status is RunStatus.FINISHED
    objections = [objection_entry(run, each) for each in run.objections.values()]
    standings = Counter(str(objection.state) for objection in objections)
    coherence = tuple(coherence_of(run))
    return DebateOutcome(
        **shared_fields(run, head, prompts, plan.worst_case),
        verdict_question=plan.question,
        global_verdict=_verdict(run, coherence) if is_finished else None,
        scope=SCOPE,
        tree=plan.tree,
        commit=plan.commit,
        plan=_plan(run),
        checks=tuple(map(_check, run.measurements)),
        change=change_entry(plan.review) if plan.review else None,
        parts=part_entries(run),
        controls=tuple(control_entry(each.result) for each in run.controls.values()),
        theses=tuple(map(_thesis, run.theses.values())),
        objections=tuple(objections),
        objection_count=ObjectionCount(
            total=standings.total(), **{str(each): standings[each] for each in (*Standing, "fixed")}
        ),
        verdict_review=coherence,
        seal_verdicts=tuple(_seal_verdicts(run)),
        patches=patch_entries(run),
        rulings=ruling_entries(run) if is_finished else (),
        link=link_entry(run, head),
    )


def _verdict(run: Debate, coherence: Sequence[Coherence]) -> GlobalVerdict:
    reasons = [worded(each, run.ruling_about(each)) for each in run.reasons]
    return GlobalVerdict(
        outcome=verdict_of(run.reasons),
        reason=one_line(reasons[0].detail, most=300) if reasons else confirmed_line(run),
        sentence=verdict_sentence(run),
        warnings=tuple(warnings_of(run, coherence)),
        reasons=tuple(reasons),
        limits=tuple(limits_of(run, run.plan.review)) if run.plan.review else (),
        settled=tuple(settled_in(run)),
    )


def _plan(run: Debate) -> PlanEntry:
    plan = run.plan
    return copied(
        PlanEntry,
        plan,
        seats=plan.pools,
        checks=[copied(PlannedCheck, check) for check in plan.checks],
        context=[file.path for file in plan.context],
        warnings=tuple(plan_warnings(plan)),
    )


def _check(measured: Measurement) -> CheckEntry:
    return copied(CheckEntry, measured.check, **dict(measured.result), output=measured.output)


def _thesis(thesis: Thesis) -> ThesisEntry:
    return ThesisEntry(
        id=thesis.id,
        seat=thesis.seat,
        thesis=thesis.text,
        revised=thesis.revised,
        findings=tuple(
            FindingEntry(
                **vars(finding),
                citation=citation,
                tags=() if citation is Citation.FOUND else (Tag.UNSUBSTANTIATED,),
            )
            for finding, citation in zip(thesis.first.findings, thesis.citations, strict=True)
        ),
        risks=thesis.first.risks,
        proof_measure=thesis.first.proof_measure,
    )


def objection_entry(run: Debate, objection: Objection) -> ObjectionEntry:
    fate, content, person = run.decisions[objection.id]
    ruling = person or objection.ruling
    return copied(
        ObjectionEntry,
        objection.attack,
        id=objection.id,
        thesis_id=objection.thesis_id,
        critic=objection.critic,
        citation=objection.citation,
        state="fixed" if fate is Fate.FIXED else objection.standing,
        response=objection.response.reason if objection.response else None,
        tags=objection.tags,
        ruling=ruling.ruling if ruling else None,
        ruling_reason=ruling.reason if ruling else None,
        ruled_by=person.by if person else objection.ruled_by,
        fate=fate,
        content=content,
        probe=probe_entry(objection),
    )


def _seal_verdicts(run: Debate) -> list[SealVerdict]:
    return [
        SealVerdict(
            verifier=each.verifier,
            seat=each.seat,
            **vars(each.answer),
            checks=tuple(_check(run.measured[id_]) for id_ in each.checks),
        )
        for each in run.opinions
        if each.answer
    ]
