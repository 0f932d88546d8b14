"""A review with a model: who is asked, what each ruling does, and what holds for any agents."""

from dataclasses import dataclass
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from reverdict.fsm.catalog import decode, open_run
from reverdict.fsm.core import evolve
from reverdict.fsm.debate.dossier import Dossier, Share
from reverdict.fsm.debate.events import DebatePlanned, PatchMeasured, ProbeMeasured
from reverdict.fsm.debate.jobs import RunProbe, TryPatch
from reverdict.fsm.debate.patches import PatchResult
from reverdict.fsm.debate.probes import ProbeResult
from reverdict.fsm.seats import Fault
from reverdict.reports.kinds import outcome_of
from reverdict.reports.stats import records_of
from tests.fsm.rules import histories
from tests.fsm.rules.histories import GREEN, PROBE, RED, World, after, linked, ran, recheck, rule
from tests.fsm.rules.test_debate_properties import RANK, without_positions
from tests.support.answers import critique, objection, synthesis, thesis, verification
from tests.support.debates import BLOB, RESULTS, Table, plan_of, played

MISNAMED = ran("failed", ["p"], lacks_name=True)
PROBES = histories.PROBES | {
    "regression": ProbeResult(runs=[RED, RED], base=GREEN),
    "old": ProbeResult(runs=[RED, RED], base=RED),
    "new code": ProbeResult(runs=[RED, RED], base=MISNAMED),
    "misnamed": ProbeResult(runs=[MISNAMED] * 2, base=MISNAMED),
}
WORDS = ["upheld", "dismissed", "pre_existing", "minor"]


@dataclass
class Project(World):
    """A probe does what its command says, until the source is edited."""

    def play(self, plan, id_, script=None, pick=lambda work: work[0]):
        plan = decode("debate_planned", 1, DebatePlanned(plan=plan).as_json().encode()).plan
        self.table = Table(plan, script or {}, self.checks, id=id_, other_jobs=self.finish)
        return self.table.play(pick)

    def finish(self, job):
        if isinstance(job, TryPatch):
            return PatchMeasured(thesis=job.thesis, result=PatchResult(not_run="no sandbox"))
        if isinstance(job, RunProbe):
            command = self.table.run.objections[job.objection].attack.probe.command
            result = PROBES["passes" if self.source else command]
            return ProbeMeasured(objection=job.objection, result=result)
        return super().finish(job)


def planned(world, shares=1, **more):
    share = Share(files=["a.py"], diff=BLOB, callers=BLOB)
    dossier = Dossier(messages=BLOB, shares={f"share-{n + 1}": share for n in range(shares)})
    sizes = {"thesis": 0, "critics": shares, "seals": 1} | more
    return plan_of(more=world.plan | {"dossier": dossier}, **sizes)


def review(script=None, world=None, **more):
    world = world or Project()
    return world.play(planned(world, **more), "r", script)


def raised(severity="major", probe=None, **more):
    return objection(severity=severity, probe=probe and PROBE | {"command": probe}, **more)


def ruled(word, *objections):
    verdict = "REVISE" if word == "upheld" else "CONFIRM"
    verifier = verification(verdict, {"objection-1": word} if word else {})
    return {"critic": critique(*objections), "verifier": verifier}


def headline(table):
    return table.outcome["global_verdict"]["reason"]


def test_a_clean_change_costs_one_call():
    table = review()
    assert (table.verdict, table.asked) == (["CONFIRM"], ["critic-1"])
    assert table.outcome["theses"][0]["id"] == "thesis-1"
    assert headline(table).endswith("no critic objected")


@pytest.mark.parametrize("status", ["failed", "error"])
def test_a_red_change_costs_none_and_its_recheck_still_wants_a_critic(status):
    table = review(world=Project(checks={"check-1": status}), thesis=2, rounds=3)
    assert (table.verdict, table.asked) == (["REVISE", "check_failed:check-1"], [])
    again = recheck(table, Project(source=1))
    assert again.verdict == ["INCONCLUSIVE", "thesis_unreviewed:thesis-1"]
    assert after(again, Project(source=1)).verdict == ["CONFIRM"]


def test_a_finding_costs_two_calls_and_leads_the_reasons():
    table = review(ruled("upheld", raised(probe="regression")), Project(revert="green"))
    assert table.asked == ["critic-1", "seal-1"]
    assert headline(table).startswith("regression: p passed before the change, and fails now")
    settle = table.outcome["global_verdict"]["reasons"][0]["settle"]
    assert "`reverdict probes r objection-1 --write`" in settle
    assert recheck(table, Project(source=1)).verdict == ["CONFIRM"]


@pytest.mark.parametrize(
    ("severity", "probe", "fates"),
    [  # upheld, dismissed, pre_existing, minor, and no ruling
        ("major", "regression", "upheld disputed disputed disputed disputed"),
        ("minor", "regression", "upheld disputed disputed minor disputed"),
        ("major", "new code", "upheld disputed pre_existing disputed disputed"),
        ("blocking", "old", "upheld dismissed pre_existing open open"),
        ("minor", "old", "upheld dismissed pre_existing minor open"),
        ("major", "passes", "upheld dismissed pre_existing open open"),
        ("major", None, "upheld dismissed pre_existing open open"),
    ],
)
def test_what_each_ruling_does(severity, probe, fates):
    for word, fate in zip([*WORDS, None], fates.split(), strict=True):
        table = review(ruled(word, raised(severity, probe)))
        assert table.outcome["objections"][0]["fate"] == fate
        assert getattr(records_of([table.run])[0], word or "objections") == 1
        verdict = {"upheld": "REVISE", "disputed": "INCONCLUSIVE", "open": "INCONCLUSIVE"}
        assert table.verdict[0] == verdict.get(fate, "CONFIRM")
        if table.verdict == ["CONFIRM"]:
            assert headline(table).startswith("despite 1 objection (objection-1: ")
        else:
            assert rule(table, "objection-1").verdict == ["CONFIRM"]


def test_a_minor_objection_calls_no_verifier_and_still_shows_in_the_headline():
    table = review({"critic": critique(raised("minor", thesis_id="the change"))})
    assert (table.verdict, table.asked) == (["CONFIRM"], ["critic-1"])
    assert headline(table).startswith("despite 1 objection (objection-1: minor, with no ruling)")
    assert table.outcome["objections"][0]["thesis_id"] == "thesis-1"


def test_a_debates_verifier_has_only_two_rulings():
    table = played(ruled("minor", raised("blocking")), thesis=1, seals=1)
    assert "verifier_fallen:seal-1" in table.verdict


@pytest.mark.parametrize("probe", ["unloadable", "misnamed"])
def test_a_probe_that_does_not_load_goes_back_once(probe):
    script = ruled("upheld", raised(probe=probe))
    mended = raised("minor", "regression", problem="In other words.")
    table = review(script | {"critic-1r": critique(mended)})
    assert table.asked == ["critic-1", "critic-1r", "seal-1"]
    (entry,) = table.outcome["objections"]
    assert (entry["severity"], entry["problem"]) == ("major", "It is wrong.")
    assert entry["probe"]["regressed"] == ["p"]
    stubborn = review(script | {"critic-1r": critique(raised(probe="unloadable"))})
    assert stubborn.asked == table.asked
    assert review(script, max_calls=2).asked == ["critic-1", "seal-1"]


def test_a_critic_that_falls_over_its_returned_probe_costs_a_fourth_call_and_no_more():
    script = ruled("dismissed", raised(probe="unloadable")) | {"critic-1r": Fault.TIMEOUT}
    table = review(script)
    assert (table.verdict, len(table.asked)) == (["CONFIRM"], 4)


def test_a_dead_critic_of_one_share_is_no_agreement():
    script = {"critic-2": Fault.REPORTED, "critic-2b": Fault.REPORTED}
    table = review(script, shares=2, seats=("a", "rules"))
    assert table.assignment("critic-2b").seat == "a"
    assert table.verdict == ["INCONCLUSIVE", "thesis_unreviewed:thesis-1"]
    assert table.assignment("critic-2b").assigned["shares"] == ("share-2",)
    assert recheck(table, Project(source=1)).verdict == table.verdict


def test_a_second_round_is_held_only_if_something_stands():
    assert review({"critic": critique(raised("minor"))}, rounds=3).asked == ["critic-1"]
    table = review(ruled("upheld", raised()), rounds=2, thesis=2)
    assert table.asked == ["thesis-1", "thesis-2", "critic-1", "synthesis-1", "seal-1"]


def test_another_vendor_rules_where_there_is_one():
    table = review(ruled("upheld", raised()), seats=("a", "b"))
    assert [table.assignment(label).seat for label in table.asked] == ["a", "b"]


def test_a_critics_patch_outlives_a_ruling():
    script = ruled("upheld", raised())
    table = review(script | {"critic": script["critic"] | {"patch": "a diff"}})
    (patch,) = rule(table, "objection-1").outcome["patches"]
    assert (patch["thesis_id"], patch["diff"]) == ("critic-1", "a diff")


def ask(parent, world, verifier):
    return linked(parent, "recheck", world, {"verifier": verifier}, closes=True, **world.plan)


@pytest.mark.parametrize("start", [review, histories.review])
def test_one_call_closes_a_fixed_objection_for_that_tree_alone(start):
    first = start(ruled("upheld", raised("blocking")))
    gone = verification("CONFIRM", {"objection-1": "dismissed"})
    closed = ask(first, Project(source=1), gone)
    assert (closed.verdict, closed.asked) == (["CONFIRM"], ["seal-1"])
    assert "objection-1 fixed, by a verifier's reading" in headline(closed)
    undone = linked(closed, "recheck", Project(), closes=False, **Project().plan)
    assert (undone.verdict, undone.asked) == (first.verdict, [])
    for unsure in (Fault.REPORTED, verification(), gone | {"verdict": "REVISE"}):
        assert ask(first, Project(source=1), unsure).verdict[0] == "REVISE"
    assert ask(rule(first, "objection-1", "upheld"), Project(source=1), gone).asked == []


def moody(seed):
    """Agents whose answer depends on the seed, their label and their attempt alone."""

    def answer(agent):
        dice = Random(f"{seed} {agent.label} {agent.attempt}")
        ids = [id_ for id_ in agent.assigned["objections"] if dice.random() < 0.9]
        if dice.random() < 0.15:
            return dice.choice([Fault.TIMEOUT, Fault.REPORTED, "no JSON"])
        if agent.role == "writer":
            return thesis()
        if agent.role == "synthesis":
            return synthesis({id_: dice.choice(["accepted", "rejected"]) for id_ in ids})
        if agent.role == "verifier":
            return verification("CONFIRM", {id_: dice.choice(WORDS) for id_ in ids})
        severities, probes = ["blocking", "major", "minor"], [None, *PROBES, "regression"]
        attacks = (
            raised(
                dice.choice(severities), dice.choice(probes), problem=f"No. {dice.randint(1, 4)}"
            )
            for _ in range(dice.randint(0, 2))
        )
        return critique(*attacks) | {"patch": dice.choice([None, "a diff"])}

    return dict.fromkeys(["writer", "critic", "synthesis", "verifier"], answer)


@st.composite
def reviews(draw):
    status = draw(st.sampled_from(["passed"] * 20 + list(RESULTS)))
    world = Project({"check-1": status}, revert=draw(st.sampled_from(["red"] * 4 + ["green"])))
    sizes = {"thesis": draw(st.integers(0, 2)), "critics": draw(st.integers(2, 3))}
    sizes |= {"seals": draw(st.integers(1, 2)), "rounds": draw(st.integers(1, 3))}
    max_calls = plan_of(**sizes).sizes.worst_case + draw(st.integers(0, 4))
    plan = planned(world, 2, seats=("a", "b"), max_calls=max_calls, **sizes)
    return world, plan, moody(draw(st.integers()))


@given(reviews(), st.integers())
@settings(max_examples=60)
def test_arrival_order_changes_nothing_and_nor_does_replay(drawn, seed):
    world, plan, script = drawn
    in_order, table = (
        world.play(plan, "r", script),
        world.play(plan, "r", script, Random(seed).choice),
    )
    assert without_positions(table.outcome) == without_positions(in_order.outcome)
    first, *rest = (decode(e.TYPE, e.VERSION, e.as_json().encode()) for e in table.events)
    run = open_run("r", first)
    for event in rest:
        run = evolve(run, event)
    assert outcome_of(run, "").to_json() == outcome_of(table.run, "").to_json()


@given(reviews())
@settings(max_examples=120)
def test_no_answer_lifts_a_verdict_above_the_measurements(drawn):
    world, plan, script = drawn
    table, status = world.play(plan, "r", script), world.checks["check-1"]
    outcome, is_red = table.outcome, status in ("failed", "error")
    is_sound = (status, world.revert) == ("passed", "red")
    ceiling = "REVISE" if is_red else "CONFIRM" if is_sound else "INCONCLUSIVE"
    assert table.run.is_over
    assert RANK[table.verdict[0]] <= RANK[ceiling]
    assert len(table.asked) <= (0 if is_red else plan.limits.max_calls)
    if table.verdict == ["CONFIRM"]:
        answered = [a for a in table.run.calls if a.phase == "ANTITHESIS" and a.answer]
        assert {agent.assigned["shares"] for agent in answered} == {("share-1",), ("share-2",)}
        assert headline(table).startswith("despite") == bool(outcome["objections"])
        for each in outcome["objections"]:
            if each["probe"] and each["probe"]["regressed"]:
                assert (each["severity"], each["ruling"]) == ("minor", "minor")
            elif each["severity"] != "minor":
                assert each["ruling"] in ("dismissed", "pre_existing")
    assert recheck(table, world).verdict == table.verdict
