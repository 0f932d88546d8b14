"""How a finished phase's answers, read in label order, become theses and objections."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from reverdict.fsm.calls import Assignment
from reverdict.fsm.debate.answers import (
    CriticAnswer,
    SynthesisAnswer,
    VerifierAnswer,
    WriterAnswer,
)
from reverdict.fsm.debate.arguments import Objection, Objections, Standing, Tag, Theses, Thesis
from reverdict.fsm.debate.probes import ProbeResult
from reverdict.fsm.project import Citation
from reverdict.fsm.record import Digest, replaced


def take_theses(agents: Iterable[Assignment]) -> Theses:
    return {
        agent.label: Thesis(
            agent.label,
            agent.seat,
            agent.answer.thesis,
            agent.answer,
            agent.recorded.citations,
            patch=agent.answer.patch,
        )
        for agent in agents
        if isinstance(agent.answer, WriterAnswer) and agent.recorded
    }


def take_objections(
    earlier: Objections, theses: Theses, agents: Iterable[Assignment]
) -> Objections:
    """Number the new objections. One that repeats an earlier round's is merged into it."""
    objections = dict(earlier)
    known = {_gist(objection): objection.id for objection in earlier.values()}
    carried = sum(objection.is_carried for objection in earlier.values())
    for raised in _raised(theses, agents):
        same = known.get(_gist(raised)) if known else None
        if same and _adds_no_probe(objections[same], raised):
            objections[same] = _merge(objections[same], raised)
        else:
            new_id = f"objection-{len(objections) - carried + 1}"
            objections[new_id] = replaced(raised, id=new_id)
    return objections


def _raised(theses: Theses, agents: Iterable[Assignment]) -> Iterator[Objection]:
    for agent in agents:
        if not (isinstance(agent.answer, CriticAnswer) and agent.recorded):
            continue
        for attack, citation in zip(agent.answer.objections, agent.recorded.citations, strict=True):
            target = attack.thesis_id.strip().lower()
            tags = [] if citation is Citation.FOUND else [Tag.UNSUBSTANTIATED]
            if target in theses and target not in agent.assigned["theses"]:
                tags.append(Tag.OUT_OF_PARTITION)
            yield Objection(
                id="",
                critic=agent.label,
                thesis_id=target if target in theses else attack.thesis_id,
                attack=attack,
                citation=citation,
                standing=Standing.TO_ANSWER if target in theses else Standing.ORPHAN,
                tags=tuple(tags),
                events=(agent.seq,),
            )


def _gist(objection: Objection) -> tuple[str, ...]:
    """Only the same words about the same place are a repeat, or a merge could hide a defect."""
    parts = (objection.thesis_id, objection.attack.problem, objection.attack.evidence)
    return tuple(" ".join(part.casefold().split()).rstrip(".") for part in parts)


def _adds_no_probe(first: Objection, repeat: Objection) -> bool:
    """Beyond the one that they can share. An earlier run's probe may be fixed, and hide it."""
    probes = {first.attack.probe, repeat.attack.probe} - {None}
    return len(probes) <= 1 and not (first.is_carried and first.attack.probe)


def _merge(first: Objection, repeat: Objection) -> Objection:
    """The writer must answer it again, and it keeps the graver of the two severities."""
    severity = min(first.attack.severity, repeat.attack.severity, key=lambda each: each.rank)
    probe = first.attack.probe or repeat.attack.probe
    return replace(
        first,
        attack=first.attack.model_copy(update={"severity": severity, "probe": probe}),
        standing=repeat.standing,
        tags=tuple(dict.fromkeys((*first.tags, Tag.REPEATED))),
        events=tuple(dict.fromkeys((*first.events, *repeat.events))),
    )


def take_revisions(theses: Theses, agents: Iterable[Assignment]) -> Theses:
    revised = dict(theses)
    for agent in agents:
        if isinstance(agent.answer, SynthesisAnswer):
            (thesis_id,) = agent.assigned["theses"]
            text, patch = (
                agent.answer.revised_thesis,
                agent.answer.patch or revised[thesis_id].patch,
            )
            revised[thesis_id] = replace(theses[thesis_id], text=text, revised=True, patch=patch)
    return revised


def take_responses(objections: Objections, agents: Iterable[Assignment]) -> Objections:
    responses = {
        response.objection: (response, agent.seq)
        for agent in agents
        if isinstance(agent.answer, SynthesisAnswer)
        for response in agent.answer.responses
    }

    def answered(objection: Objection) -> Objection:
        if objection.standing is not Standing.TO_ANSWER:
            return objection
        if objection.id not in responses:
            return replace(objection, standing=Standing.UNANSWERED)
        response, seq = responses[objection.id]
        standing, events = Standing(response.outcome), (*objection.events, seq)
        return replace(objection, standing=standing, response=response, events=events)

    return {objection.id: answered(objection) for objection in objections.values()}


def take_rulings(objections: Objections, agents: Iterable[Assignment]) -> Objections:
    ruled = dict(objections)
    for agent in agents:
        for ruling in agent.answer.rulings if isinstance(agent.answer, VerifierAnswer) else ():
            objection = ruled[ruling.objection]
            events = (*objection.events, agent.seq)
            ruled[objection.id] = replaced(
                objection, ruling=ruling, ruled_by=agent.label, events=events
            )
    return ruled


def take_probe(objection: Objection, result: ProbeResult, tree: Digest, seq: int) -> Objection:
    if tree in objection.failed_on:
        result = result.but(failed_here_before=True)
    elif any(run.failed for run in result.runs):
        objection = replace(objection, failed_on=(*objection.failed_on, tree))
    objection = replace(objection, events=(*objection.events, seq))
    return replace(objection, retry=result) if objection.probe else replace(objection, probe=result)


def take_cited(objections: Objections, cited: Mapping[str, str]) -> Objections:
    if not cited:
        return objections
    return {id_: replace(each, cited=cited.get(id_)) for id_, each in objections.items()}
