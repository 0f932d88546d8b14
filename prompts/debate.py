"""What each role of a debate is shown.

No prompt names a seat or a model. Writers see no other thesis, and critics only their own slice.
An objection that needs a ruling is shown whole or, on the board of earlier ones, only counted.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, assert_never

from reverdict.fsm.calls import Assignment
from reverdict.fsm.debate.answers import Role, Severity
from reverdict.fsm.debate.arguments import PROBE_OUTPUT_CHARS, Objection, Tag, Thesis
from reverdict.fsm.debate.measurements import Measurement
from reverdict.fsm.debate.phases import Phase
from reverdict.fsm.debate.state import Debate
from reverdict.fsm.project import Citation
from reverdict.prompts.findings import in_words
from reverdict.prompts.rendering import Prompt, ReadBlob, Renderer
from reverdict.prompts.review import shown_change
from reverdict.prompts.trimming import Trimmer
from reverdict.reports.messages.probes import on_the_base, probe_detail

_THESES_FOR_VERIFIER = 8
_OTHER_THESES = 2
"""A verifier reads those that its objections attack, and these few."""
_NOTES_FOR_VERIFIER = 20
_EARLIER_POINTS = 100


class DebatePrompts:
    """For one run. What a group is shown alike is worked out once, so large groups are cheap."""

    def __init__(self, renderer: Renderer, text_at: Callable[[str], str] = lambda _: "") -> None:
        """`text_at` gives what stands at a cited place."""
        self._renderer, self._text_at = renderer, text_at
        self._shared: dict[tuple[str, bool, str], tuple[dict[str, Any], Trimmer]] = {}

    def prompt(self, run: Debate, agent: Assignment) -> Prompt:
        # In a review, each agent has its own share of the change.
        group = (agent.phase, run.seat_of(agent).is_host, agent.label if run.plan.dossier else "")
        if group not in self._shared:
            self._shared[group] = self._for_group(run, agent, trimmer := Trimmer()), trimmer
        shared, trimmed_for_all = self._shared[group]
        own = _for_role(run, agent, self._renderer.read, trimmer := Trimmer())
        if agent.role == Role.VERIFIER:
            own["cited"] = self._cited(run, agent, trimmer)
        is_returned = agent.role == Role.CRITIC and agent.assigned["objections"]
        template = "closer" if run.plan.asks_closer else "returned" if is_returned else ""
        text = self._renderer.render(run, agent, template, **shared, **own)
        return Prompt(text, (*trimmed_for_all.trimmed, *trimmer.trimmed))

    def _cited(self, run: Debate, agent: Assignment, trimmer: Trimmer) -> dict[str, str]:
        ids = agent.assigned["objections"]
        texts = {f"what {i} cites": self._text_at(run.objections[i].attack.evidence) for i in ids}
        return dict(
            zip(ids, trimmer.share(texts, run.plan.section_chars // 2).values(), strict=True)
        )

    def _for_group(self, run: Debate, agent: Assignment, trimmer: Trimmer) -> dict[str, Any]:
        """Nothing here changes between a phase's first call and its last."""
        plan, read = run.plan, self._renderer.read
        commands = {check.id: check.command for check in plan.checks}
        commands = trimmer.share(commands, plan.section_chars // 4)
        dossier = plan.dossier if plan.has_agents else None
        brief = self._renderer.brief(
            run,
            agent,
            objective=plan.objective,
            profile={key: value for key, value in plan.profile if value and value != "unknown"},
            outline=plan.outline,
            exclude=plan.exclude,
            guidelines=[(file, read(file.text)) for file in plan.guidelines],
            checks=[(check, commands[check.id]) for check in plan.checks],
            **(
                shown_change(run, dossier, agent, read, trimmer)
                if dossier
                else _change(run, read, trimmer)
            ),
        )
        values = {"brief": brief, "runs_probes": plan.sandbox != "off"}
        values["is_split"] = bool(dossier and len(dossier.shares) > 1)
        if agent.role in (Role.CRITIC, Role.VERIFIER):
            values["earlier"] = _earlier(run, trimmer)
        is_weighing = agent.role == Role.VERIFIER and not dossier
        return values | _findings(run, trimmer) if is_weighing else values


def _findings(run: Debate, trimmer: Trimmer) -> dict[str, Any]:
    room = run.plan.section_chars
    major = [each for each in run.objections.values() if each.attack.severity is Severity.MAJOR]
    notes = [each for each in major if not (each.needs_ruling or each.is_fixed)]
    return {
        "results": [(each.check, each.result) for each in run.measurements],
        "flaky": [each.check.id for each in run.measurements if each.was_flaky],
        "controls": trimmer.share(_controls(run), room // 3),
        "thesis_count": len(run.theses),
        "notes": _objections(notes[:_NOTES_FOR_VERIFIER], trimmer, room // 6),
        "major_count": len(major),
    }


def _change(run: Debate, read: ReadBlob, trimmer: Trimmer) -> dict[str, Any]:
    review = run.plan.review
    if review is None:
        return {"review": None}
    files = [f"{f.path}: {f.status}; {', '.join(f.kinds)}" for f in review.change.files]
    lists = {"the changed files": "\n".join(files), "the unseen files": "\n".join(review.unseen)}
    files_text, unseen = trimmer.share(lists, run.plan.section_chars // 6).values()
    (diff,) = trimmer.share({"the diff": read(review.diff)}, 2 * run.plan.section_chars).values()
    return {"review": review, "changed_files": files_text, "unseen": unseen, "diff": diff}


def _controls(run: Debate) -> dict[str, str]:
    return {each.result.id: in_words(each.result.finding) for each in run.controls.values()}


def _for_role(run: Debate, agent: Assignment, read: ReadBlob, trimmer: Trimmer) -> dict[str, Any]:
    room = run.plan.section_chars
    mine = [run.objections[id_] for id_ in agent.assigned["objections"]]
    match role := Role(agent.role):
        case Role.WRITER:
            return {}
        case Role.CRITIC if mine:
            probes = {o.id: _probe_text(o, read, trimmer)[1] for o in mine}
            return {"returned": [(each.attack, probes[each.id]) for each in mine]}
        case Role.CRITIC:
            is_claim = run.plan.sizes.thesis == 0  # which the brief has already
            return {
                "theses": {} if is_claim else _theses(run, agent.assigned["theses"], trimmer, room),
                "second_round": agent.phase == Phase.ANTITHESIS_2,
                **_board(run, agent, trimmer),
            }
        case Role.SYNTHESIS:
            return {
                "theses": _theses(run, agent.assigned["theses"], trimmer, room),
                "objections": _objections(mine, trimmer, room),
            }
        case Role.VERIFIER:
            attacked = [each.thesis_id for each in mine if each.thesis_id in run.theses]
            shown = list(dict.fromkeys([*attacked, *islice(run.theses, _OTHER_THESES)]))
            measured = [run.measured[id_] for id_ in agent.assigned["checks"]]
            return {
                "evidence": _evidence(measured, read, trimmer, room),
                "objections": _objections(mine, trimmer, room),
                "probes": {o.id: _probe_text(o, read, trimmer) for o in mine if o.attack.probe},
                "theses": _theses(run, shown[:_THESES_FOR_VERIFIER], trimmer, room // 4),
            }
        case _:
            assert_never(role)


def _theses(run: Debate, ids: Iterable[str], trimmer: Trimmer, room: int) -> Mapping[str, str]:
    return trimmer.share({id_: _thesis_text(run.theses[id_]) for id_ in ids}, room)


def _thesis_text(thesis: Thesis) -> str:
    lines = [thesis.text, ""]
    heading = "Finding (from before the revision)" if thesis.revised else "Finding"
    for finding, citation in zip(thesis.first.findings, thesis.citations, strict=True):
        lines.append(f"{heading}: {finding.claim}")
        lines.append(f"  {_cited(finding.evidence, finding.quote, citation)}")
    lines += [f"Risk: {risk}" for risk in thesis.first.risks]
    return "\n".join([*lines, f"Proof measure: {thesis.first.proof_measure}"])


def _cited(evidence: str, quote: str, citation: Citation) -> str:
    checked = "citation found" if citation is Citation.FOUND else f"UNSUBSTANTIATED, {citation}"
    return f"Evidence ({checked}): {evidence} {quote}".rstrip()


def _objection_text(objection: Objection) -> str:
    attack, is_earlier = objection.attack, Tag.EARLIER in objection.tags
    target = "left from an earlier debate" if is_earlier else f"against {objection.thesis_id}"
    lines = [
        f"{attack.severity} {attack.type}, {target}",
        f"Problem: {attack.problem}",
        _cited(attack.evidence, attack.quote, objection.citation),
        f"Proposed fix: {attack.fix}",
    ]
    if response := objection.response:
        lines.append(f"The writer {response.outcome} it: {response.reason}")
    return "\n".join(lines)


def _objections(objections: Sequence[Objection], trimmer: Trimmer, room: int) -> Mapping[str, str]:
    texts = {each.id: _objection_text(each) for each in objections}
    lesser = {each.id: texts[each.id] for each in objections if not each.needs_ruling}
    taken = sum(len(text) for id_, text in texts.items() if id_ not in lesser)
    return texts | trimmer.share(lesser, max(room - taken, 200 * len(lesser)))


def _probe_text(objection: Objection, read: ReadBlob, trimmer: Trimmer) -> tuple[str, str]:
    """What the engine found, and what the critic wrote and its test printed."""
    probe, first = objection.attack.probe, objection.probe
    result = objection.retry or first
    if not (probe and first and result):
        return "not_run", "(nothing)"
    found = result.status + (f", and {base}" if (base := on_the_base(first)) else "")
    found += " (it was reproduced on an earlier version)" * (objection.retry is not None)
    parts = [probe_detail(result)]
    files = "\n".join(f"--- {file.path}\n{file.content}" for file in probe.files)
    if result.invalid:
        parts.append(trimmer.cut(f"the probe of {objection.id}", files, PROBE_OUTPUT_CHARS))
    if result.runs:
        output = trimmer.cut(
            f"the probe of {objection.id}", read(result.runs[0].output), PROBE_OUTPUT_CHARS
        )
        parts += [files, f"--- $ {probe.command}\n{output}"]
    if result.base and not result.regressed:
        said = "; ".join(f"{case.test}: {case.message}" for case in result.base.failed[:5])
        parts.append(f"--- on the base: {said or result.base.result.detail}")
    return found, "\n".join(parts)


def _earlier(run: Debate, trimmer: Trimmer) -> str:
    """What earlier debates raised and what became of it, and the rulings that a file brought."""
    carried, rulings = run.plan.carried, run.plan.rulings
    points = [(each.fate, each.what, each.why) for each in (carried.points if carried else ())]
    filed = (each for each in rulings if each.about and each.debate is None)
    points += [(f"{each.ruling} by a person", each.about, each.reason) for each in filed]
    texts = {
        f"earlier point {number}": f"[{fate}] {what}" + f"\n  Because: {why}" * bool(why)
        for number, (fate, what, why) in enumerate(points[-_EARLIER_POINTS:], start=1)
    }
    return "\n".join(trimmer.share(texts, run.plan.section_chars // 2).values())


def _board(run: Debate, agent: Assignment, trimmer: Trimmer) -> dict[str, Any]:
    """Earlier objections to this critic's theses: the gravest first, then by id."""
    mine = set(agent.assigned["theses"])
    earlier = [each for each in run.objections.values() if each.thesis_id in mine]
    shown: list[Objection] = []
    left = run.plan.section_chars
    for objection in sorted(earlier, key=lambda each: each.attack.severity.rank):
        if objection.least_chars <= left:
            shown.append(objection)
            left -= objection.least_chars
    if left_out := len(earlier) - len(shown):
        trimmer.note(f"the board of {agent.label}")
    return {"board": _objections(shown, trimmer, run.plan.section_chars), "left_out": left_out}


def _evidence(
    measured: Sequence[Measurement], read: ReadBlob, trimmer: Trimmer, room: int
) -> Mapping[str, str]:
    texts = {}
    for each in measured:
        texts[f"output of {each.check.id}"] = read(each.output) or "(no output)"
        for path, digest in each.scratch.items():
            texts[f"{path!r}, which {each.check.id} names"] = read(digest)
    return trimmer.share(texts, room)
